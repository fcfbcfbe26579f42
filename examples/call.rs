//! Calls verbs by name through the Rust API: one JSON line in, one envelope out.
//! With `--timed` after the project, each line is `{"reply": ENVELOPE, "ms": TIME}`.
//!
//!     echo '{"verb": "list-missions", "request": {}}' | cargo run --example call -- PROJECT

use std::{
    env,
    io::{self, Write},
    time::Instant,
};

use anyhow::{Context, Result};
use purrser::{Envelope, ErrorCode, Project};
use serde::Deserialize;
use serde_json::{Map, Value, json};

#[derive(Deserialize)]
struct Call {
    verb: String,
    #[serde(default)]
    request: Map<String, Value>,
}

fn main() -> Result<()> {
    let project = Project::open(env::args_os().nth(1).context("usage: call PROJECT [--timed]")?)?;
    let is_timed = env::args_os().nth(2).is_some_and(|flag| flag == "--timed");
    for line in io::stdin().lines() {
        let (call, began) = (serde_json::from_str(&line?), Instant::now());
        let reply = match call {
            Ok(Call { verb, request }) => project.call_json(&verb, request.into()),
            Err(error) => Envelope::failure("unknown", ErrorCode::UsageError, format!("Not a call: {error}.")),
        };
        let ms = began.elapsed().as_secs_f64() * 1000.0;
        let line = if is_timed { json!({"reply": reply, "ms": ms}) } else { json!(reply) };
        io::stdout().write_all(format!("{line}\n").as_bytes())?;
    }
    Ok(())
}
