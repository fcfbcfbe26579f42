//! Runs one verb from its flags.

use std::{env, ffi::OsString, fs, path::PathBuf, process::ExitCode, thread, time::Duration};

use clap::{Arg, ArgAction, ArgMatches, Command};
use purrser::{
    Envelope, ErrorCode, Project,
    catalog::{Source, Verb},
};
use serde_json::{Value, json};

use crate::{flags, lifecycle, output, settings, spec_kitty};

/// How often `history --follow` looks for new events.
const FOLLOW_INTERVAL: Duration = Duration::from_millis(100);

pub fn command(verb: &'static Verb) -> Command {
    let switch =
        |name: &'static str, help: &'static str| Arg::new(name).long(name).action(ArgAction::SetTrue).help(help);
    let extra = match verb.name {
        "next" => Some(switch("json", "Print the step alone, with no envelope. No policy is needed")),
        "history" => Some(switch("follow", "Keep running, and print an envelope for each batch of new events")),
        _ => None,
    };
    let fields = verb.fields.iter().flat_map(flags::arguments);
    Command::new(verb.name)
        .about(verb.doc)
        .visible_aliases(verb.aliases)
        .args(fields)
        .args(extra)
        .args(settings::arguments())
}

/// `name` is the verb as it was typed.
pub fn run(verb: &'static Verb, name: &str, is_api: bool, arguments: Vec<OsString>) -> ExitCode {
    let parser = command(verb).bin_name(format!("purrser {name}")).no_binary_name(true).args_override_self(true);
    let matches = match parser.try_get_matches_from(arguments) {
        Ok(matches) => matches,
        Err(error) => return output::parser_error(&error),
    };
    let (project, request) = match prepare(verb, &matches) {
        Ok(prepared) => prepared,
        Err(failure) => return output::envelope(&failure),
    };
    match verb.name {
        "next" if matches.get_flag("json") && !is_api => spec_kitty::bare_next(&project, request),
        "history" if matches.get_flag("follow") => follow(&project, request),
        _ if verb.fields.iter().any(|field| field.source == Source::PositionalFile) => {
            merge_driver(&project.invoke(verb, request), &matches)
        }
        _ => output::envelope(&project.call_json(name, request)),
    }
}

fn prepare(verb: &Verb, matches: &ArgMatches) -> Result<(Project, Value), Box<Envelope>> {
    let is_lifecycle = verb.group == lifecycle::NAME;
    let project = if is_lifecycle { lifecycle::project(matches) } else { settings::project(matches) };
    let project = project.or_else(|error| match verb.name {
        // It reads nothing, so it may run anywhere, the home folder too.
        "contract-version" => Project::open(env::temp_dir()),
        _ => Err(error),
    });
    let project = project
        .map_err(|error| Envelope::failure(verb.name, ErrorCode::UsageError, format!("No project: {error}.")))?;
    let patience = project.options().timeout.unwrap_or(verb.default_timeout());
    let request = flags::request(verb, matches, patience).map_err(|error| error.into_envelope(verb.name))?;
    Ok((project, if is_lifecycle { lifecycle::anchor_paths(request, matches) } else { request }))
}

fn follow(project: &Project, mut request: Value) -> ExitCode {
    let mut is_first = true;
    loop {
        let reply = project.call_json("history", request.clone());
        if (is_first || reply.data["events"] != json!([])) && (output::print(&reply).is_err() || !reply.success) {
            return ExitCode::FAILURE;
        }
        (request["after"], is_first) = (reply.data["cursor"].clone(), false);
        thread::sleep(FOLLOW_INTERVAL);
    }
}

/// Git wants the result in the file of "ours", and no output.
fn merge_driver(reply: &Envelope, matches: &ArgMatches) -> ExitCode {
    let written = match (reply.data["content"].as_str(), matches.get_one::<PathBuf>("ours")) {
        (Some(content), Some(ours)) => fs::write(ours, content).map_err(|error| format!("{}: {error}", ours.display())),
        _ => Err(reply.to_string()),
    };
    written.map_or_else(
        |why| {
            eprintln!("purrser: {why}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
