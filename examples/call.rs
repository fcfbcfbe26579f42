//! Calls verbs by name through the Rust API: one JSON line in, one envelope out.
//!
//!     echo '{"verb": "list-missions", "request": {}}' | cargo run --example call -- PROJECT

use std::{
    env,
    io::{self, Write},
};

use anyhow::{Context, Result};
use purrser::{Envelope, ErrorCode, Project};
use serde::Deserialize;
use serde_json::{Map, Value};

#[derive(Deserialize)]
struct Call {
    verb: String,
    #[serde(default)]
    request: Map<String, Value>,
}

fn main() -> Result<()> {
    let project = Project::open(env::args_os().nth(1).context("usage: call PROJECT")?)?;
    for line in io::stdin().lines() {
        let reply = match serde_json::from_str(&line?) {
            Ok(Call { verb, request }) => project.call_json(&verb, request.into()),
            Err(error) => Envelope::failure("unknown", ErrorCode::UsageError, format!("Not a call: {error}.")),
        };
        writeln!(io::stdout(), "{}", serde_json::to_string(&reply)?)?;
    }
    Ok(())
}
