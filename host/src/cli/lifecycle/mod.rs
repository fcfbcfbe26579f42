//! `purrser lifecycle REQUEST`: the lifecycle's verbs, with their replies printed bare.

mod progress;
mod reply;
mod request;
mod run;

use std::{env, ffi::OsString, io, path::PathBuf, process::ExitCode};

use clap::{ArgMatches, Command};
use purrser::{
    Envelope, ErrorCode, Options, Project,
    catalog::{VERBS, Verb},
};
use serde_json::Value;

use crate::{flags, output, settings, verbs};

/// Also the verbs' group, and the start of each one's name.
pub const NAME: &str = "lifecycle";

fn requests() -> impl Iterator<Item = (&'static str, &'static Verb)> {
    let offered = VERBS.iter().filter(|verb| verb.group == NAME && !verb.local);
    offered.map(|verb| (&verb.name[NAME.len() + 1..], verb))
}

fn verb_named(request: &str) -> Option<&'static Verb> {
    requests().find_map(|(name, verb)| (name == request).then_some(verb))
}

pub fn command() -> Command {
    Command::new(NAME)
        .about("Takes an agent task through seven phases, with checkpoints to go back to")
        .subcommand_required(true)
        .subcommands(requests().map(|(name, verb)| verbs::command(verb).name(name)))
        .subcommands([run::command(), request::command()].map(|command| command.args(settings::arguments())))
}

/// `arguments` begin with the request's name.
pub fn main(arguments: Vec<OsString>) -> ExitCode {
    let typed = arguments.first().map(|word| word.to_string_lossy().into_owned()).unwrap_or_default();
    let parser = command().bin_name(format!("purrser {NAME}")).no_binary_name(true).args_override_self(true);
    let (request_type, envelope) = match parser.try_get_matches_from(arguments).as_ref().map(ArgMatches::subcommand) {
        Ok(Some((name, matches))) => match project(matches) {
            Ok(project) if name == request::NAME => request::answer(&project),
            Ok(project) if name == run::NAME => (typed, run::run(&project, matches)),
            Ok(project) => (typed, call(&project, verb_named(name).expect("the parser offers no other"), matches)),
            Err(error) => (typed, invalid(format!("No project: {error}."))),
        },
        Ok(None) => unreachable!("a request is required"),
        Err(error) => (typed, invalid(output::complaint(error))),
    };
    progress::clear();
    let success = envelope.success;
    output::finish(&reply::bare(&request_type, envelope), success)
}

/// The folder whose files a task covers. Unlike for missions, a worktree is a project of its own.
pub fn project(matches: &ArgMatches) -> io::Result<Project> {
    let project = match matches.get_one::<PathBuf>("project") {
        Some(folder) => Project::open_for_tasks(folder),
        None => Project::discover_for_tasks(env::current_dir()?),
    };
    Ok(project?.with(Options { progress: progress::on_terminal(), ..settings::options(matches) }))
}

fn call(project: &Project, verb: &'static Verb, matches: &ArgMatches) -> Envelope {
    match flags::request(verb, matches, verb.default_timeout()) {
        Ok(request) => project.invoke(verb, anchor_paths(request, matches)),
        Err(error) => error.into_envelope(verb.name),
    }
}

/// A path on the command line starts from the working directory, unless `--project` is given.
pub fn anchor_paths(mut request: Value, matches: &ArgMatches) -> Value {
    let Some(here) = env::current_dir().ok().filter(|_| !matches.contains_id("project")) else { return request };
    for field in ["files", "scope"] {
        for path in request.get_mut(field).and_then(Value::as_array_mut).into_iter().flatten() {
            if let Some(typed) = path.as_str().filter(|typed| !typed.is_empty()) {
                *path = here.join(typed).to_string_lossy().into();
            }
        }
    }
    request
}

fn invalid(message: String) -> Envelope {
    Envelope::failure(NAME, ErrorCode::ErrInvalidRequest, message)
}
