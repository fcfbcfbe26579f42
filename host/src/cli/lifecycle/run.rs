//! `purrser lifecycle run`: asks the component for each step, and starts the agents that it calls for.

use anyhow::Result;
use clap::{ArgMatches, Command};
use purrser::{
    Envelope, ErrorCode, Project,
    agents::{Agents, Run},
    catalog::Verb,
    requests::{LifecycleStatus, LifecycleStep, Request},
};
use serde_json::json;

use super::{invalid, progress};
use crate::flags;

pub const NAME: &str = "run";

pub fn command() -> Command {
    let step: &Verb = LifecycleStep::verb();
    let fields = ["task_id", "approved_by"].into_iter().filter_map(|name| step.field(name));
    Command::new(NAME)
        .about("Drives a task, by starting each phase's agent from .agent/lifecycle.toml")
        .args(fields.flat_map(flags::arguments))
}

pub fn run(project: &Project, matches: &ArgMatches) -> Envelope {
    let text = |name| matches.get_one::<String>(name).cloned();
    let task_id = text("task_id").unwrap_or_default();
    let mut status = project.call(&LifecycleStatus { task_id: task_id.clone(), current_phase: None });
    if !status.success {
        if let Some(request_type) = status.data.pointer_mut("/error/request_type") {
            *request_type = json!(NAME);
        }
        return status;
    }
    drive(project, &task_id, text("approved_by")).unwrap_or_else(|error| invalid(format!("{error:#}.")))
}

fn drive(project: &Project, task_id: &str, approved_by: Option<String>) -> Result<Envelope> {
    // Read once, so that an agent cannot change what runs after it.
    let agents = Agents::read(project)?;
    let run = Run::begin(&agents, project, task_id)?;
    let mut step = LifecycleStep { task_id: task_id.into(), approved_by, phases: agents.staffing(), report: None };
    while !run.was_interrupted() {
        let reply = project.call(&step);
        progress::clear();
        let next = &reply.data["data"]["run"];
        step.report = match next["phase"].as_str().zip(next["attempt"].as_u64()) {
            _ if next.is_null() => return Ok(reply),
            Some((phase, attempt)) => Some(run.start_agent(phase, attempt)?),
            None => None,
        };
    }
    Ok(Envelope::failure(
        NAME,
        ErrorCode::ErrPhaseFailed,
        "The run was interrupted. The attempt does not count: run again to resume.",
    ))
}
