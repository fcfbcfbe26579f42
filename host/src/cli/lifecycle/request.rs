//! `purrser lifecycle request`: a request as JSON on standard input.

use std::{path::Path, time::Duration};

use clap::Command;
use purrser::{Envelope, Project, catalog::LIFECYCLE_CONTRACT_VERSION};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::invalid;
use crate::input;

pub const NAME: &str = "request";
/// An orchestrator may send these with every request. One that has no use for them leaves them aside.
const STANDING_CONTEXT: [&str; 5] = ["task_id", "current_phase", "files", "checkpoint_id", "token_usage_percent"];
const PATIENCE: Duration = Duration::from_secs(30);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Request {
    request_type: String,
    #[serde(default)]
    context: Map<String, Value>,
    contract_version: Option<String>,
}

pub fn command() -> Command {
    Command::new(NAME)
        .about("Reads a request from standard input, as JSON with `request_type`, `context` and `contract_version`")
}

/// Gives the request's type too.
pub fn answer(project: &Project) -> (String, Envelope) {
    let text = input::read(Path::new(input::STDIN), project.options().timeout.unwrap_or(PATIENCE));
    match text.map(|text| serde_json::from_str::<Request>(&text)) {
        Ok(Ok(request)) => (request.request_type.clone(), call(project, request)),
        Ok(Err(error)) => (NAME.into(), invalid(format!("Standard input is not a lifecycle request: {error}."))),
        Err(error) => {
            (NAME.into(), invalid(error.into_envelope(NAME).data["message"].as_str().unwrap_or_default().into()))
        }
    }
}

fn call(project: &Project, Request { request_type, mut context, contract_version }: Request) -> Envelope {
    let major = |version: &str| version.split('.').next().map(str::to_owned);
    if let Some(given) = contract_version.filter(|given| major(given) != major(LIFECYCLE_CONTRACT_VERSION)) {
        return invalid(format!("`contract_version` is {given}, and this is {LIFECYCLE_CONTRACT_VERSION}."));
    }
    let Some(verb) = super::verb_named(&request_type.replace('_', "-")) else {
        let known: Vec<_> = super::requests().map(|(name, _)| name).collect();
        return invalid(format!("`request_type` is `{request_type}`. It must be one of {}.", known.join(", ")));
    };
    context.retain(|name, _| verb.field(name).is_some() || !STANDING_CONTEXT.contains(&name.as_str()));
    project.invoke(verb, context.into())
}
