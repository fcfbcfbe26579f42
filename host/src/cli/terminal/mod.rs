//! Views for a person at a terminal. They lay out what the verbs reply, and work nothing out themselves.

mod board;
mod completions;
mod graph;
mod schema;

use std::{
    io::{self, Write},
    process::ExitCode,
};

use anyhow::{Result, anyhow};
use clap::{Arg, ArgMatches};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Map, Value, json};

pub use self::{board::BOARD, completions::COMPLETIONS, graph::GRAPH, schema::SCHEMA};
use crate::settings;

/// What the views use of `mission-state`.
#[derive(Deserialize)]
struct MissionState {
    mission_slug: String,
    /// Its keys are the states, in their order.
    summary: Map<String, Value>,
    work_packages: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    wp_id: String,
    lane: String,
    title: Option<String>,
    dependencies: Vec<String>,
    last_actor: Option<String>,
}

fn mission_argument() -> Arg {
    Arg::new("mission").long("mission").value_name("MISSION").help("The mission, by any of its handles")
}

fn mission_state(matches: &ArgMatches) -> Result<MissionState> {
    ask(matches, "mission-state", json!({"mission": matches.get_one::<String>("mission")}))
}

fn ask<T: DeserializeOwned>(matches: &ArgMatches, verb: &str, request: Value) -> Result<T> {
    let reply = settings::project(matches)?.call_json(verb, request);
    Ok(serde_json::from_value(reply.into_data().map_err(|refusal| anyhow!(inert(&refusal.to_string())))?)?)
}

/// A mission's text on one line, with nothing left that a terminal would obey or that reorders what follows.
fn inert(text: &str) -> String {
    let harmless = |c: char| match c {
        _ if c.is_whitespace() => ' ',
        '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => '\u{fffd}',
        _ if c.is_control() => '\u{fffd}',
        _ => c,
    };
    text.chars().map(harmless).collect()
}

/// A reader that leaves early, such as `head`, is no failure.
fn show(text: impl AsRef<[u8]>) -> Result<ExitCode> {
    match io::stdout().write_all(text.as_ref()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(ExitCode::SUCCESS),
    }
}
