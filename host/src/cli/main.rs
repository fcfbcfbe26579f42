//! The command line: flags in, one envelope out.

mod flags;
mod input;
mod lifecycle;
#[cfg(feature = "mcp")]
mod mcp;
mod output;
#[cfg(feature = "serve")]
mod serve;
#[cfg(any(feature = "mcp", feature = "serve"))]
mod service;
mod settings;
mod spec_kitty;
mod terminal;
mod tools;
mod verbs;

use std::{env, ffi::OsString, process::ExitCode};

use clap::Command;
use purrser::catalog::{VERBS, Verb};

/// The prefix that hosts of Spec Kitty put before a verb.
const API: &str = "orchestrator-api";

fn main() -> ExitCode {
    let code = dispatch();
    purrser::telemetry::flush();
    code
}

fn dispatch() -> ExitCode {
    let mut arguments = env::args_os();
    let program = arguments.next().unwrap_or_default();
    let mut arguments: Vec<OsString> = arguments.collect();

    let (start, is_api) = command_position(&arguments);
    let rest = arguments.split_off(start);
    let word = |position: usize| rest.get(position).and_then(|word| word.to_str()).unwrap_or_default();
    arguments.retain(|argument| argument != API);
    let after = |words: usize| [&arguments[..], &rest[words..]].concat();

    if spec_kitty::is_our_name(&program) && !is_api && !spec_kitty::serves([word(0), word(1), word(2)]) {
        return spec_kitty::hand_over(&after(0));
    }
    if let Some(form) = spec_kitty::AgentCommand::named([word(0), word(1), word(2)]) {
        return form.run(after(3));
    }
    if word(0) == lifecycle::NAME && !is_api {
        return lifecycle::main([&rest[1..], &arguments[..]].concat());
    }
    match (Verb::named(word(0)), tools::named(word(0))) {
        (Some(verb), _) => verbs::run(verb, word(0), is_api, after(1)),
        (None, Some(tool)) if !is_api => tool.main(after(1)),
        _ => match whole_command().no_binary_name(true).try_get_matches_from(after(0)) {
            Ok(_) => output::usage_error("Name the verb first, then its flags. `purrser --help` lists the verbs."),
            Err(error) => output::parser_error(&error),
        },
    }
}

/// Where the command's name is, past any shared flags, and whether `orchestrator-api` came before it.
fn command_position(arguments: &[OsString]) -> (usize, bool) {
    let (mut position, mut is_api) = (0, false);
    while let Some(word) = arguments.get(position).and_then(|word| word.to_str()) {
        let flag = word.strip_prefix("--").and_then(|flag| flag.split('=').next());
        match flag.filter(|flag| settings::FLAGS.contains(flag)) {
            Some(_) => position += if word.contains('=') { 1 } else { 2 },
            None if word == API => (position, is_api) = (position + 1, true),
            None => break,
        }
    }
    (position.min(arguments.len()), is_api)
}

/// Every subcommand, for help and completions. A call builds only its own, which is much faster.
fn whole_command() -> Command {
    Command::new("purrser")
        .bin_name("purrser")
        .version(env!("CARGO_PKG_VERSION"))
        .about(env!("CARGO_PKG_DESCRIPTION"))
        .after_help("`purrser orchestrator-api VERB` is the same as `purrser VERB`.")
        .subcommands(VERBS.iter().map(|verb| verbs::command(verb).hide(verb.local || verb.group == lifecycle::NAME)))
        .subcommand(lifecycle::command())
        .subcommands(tools::TOOLS.iter().map(|tool| (tool.command)()))
}
