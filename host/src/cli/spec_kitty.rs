//! Standing in for `spec-kitty`: its commands outside `orchestrator-api` that clients and git call.

use std::{
    env,
    ffi::{OsStr, OsString},
    fs,
    path::Path,
    process::{self, ExitCode},
};

use clap::{Arg, ArgAction, Command};
use purrser::{Envelope, ErrorCode, Project, catalog::Verb, program};
use serde_json::{Value, json};

use crate::{output, settings};

const NAME: &str = "spec-kitty";

pub fn is_our_name(called: &OsStr) -> bool {
    Path::new(called).ends_with(NAME)
}

/// Whether Purrser answers this command itself when it is linked as `spec-kitty`.
pub fn serves(words: [&str; 3]) -> bool {
    words[0] == "next" || AgentCommand::named(words).is_some() || Verb::named(words[0]).is_some_and(|verb| verb.local)
}

/// Becomes the next `spec-kitty` on `PATH`. If there is none, runs the command as `purrser`.
pub fn hand_over(arguments: &[OsString]) -> ExitCode {
    let Ok(ourselves) = env::current_exe() else { return output::usage_error("Purrser cannot find its own program.") };
    let path = env::var_os("PATH").unwrap_or_default();
    let on_path: Vec<_> =
        env::split_paths(&path).map(|folder| folder.join(NAME)).filter(|file| file.is_file()).collect();
    let is_ours = |file: &Path| fs::canonicalize(file).is_ok_and(|file| file == ourselves);
    // Only what comes after our last place counts, so that two copies of Purrser cannot call each other forever.
    let later = on_path.iter().rposition(|file| is_ours(file)).map_or(0, |ours| ours + 1);
    let error = match on_path.get(later) {
        Some(other) => program::replace_with(process::Command::new(other).args(arguments), None),
        None => program::replace_with(process::Command::new(&ourselves).args(arguments), Some("purrser")),
    };
    output::envelope(&Envelope::failure(
        "unknown",
        ErrorCode::InternalError,
        format!("{NAME} cannot be started: {error}."),
    ))
}

/// These commands take no policy, because a person or an agent inside the project types them.
fn local_policy() -> Value {
    json!({
        "orchestrator_id": "purrser-cli", "orchestrator_version": env!("CARGO_PKG_VERSION"), "agent_family": "local",
        "approval_mode": "local", "sandbox_mode": "local", "network_mode": "local", "dangerous_flags": [],
    })
}

/// Prints a success's data alone, and a failure as its envelope.
fn print_bare(reply: &Envelope) -> ExitCode {
    if reply.success { output::finish(&reply.data, reply.data["kind"] != "blocked") } else { output::envelope(reply) }
}

pub fn bare_next(project: &Project, mut request: Value) -> ExitCode {
    if request["policy"].is_null() {
        request["policy"] = local_policy();
    }
    print_bare(&project.call_json("next", request))
}

#[derive(Clone, Copy)]
pub enum AgentCommand {
    FinalizeTasks,
    MarkStatus,
}

impl AgentCommand {
    pub fn named(words: [&str; 3]) -> Option<Self> {
        match words {
            ["agent", "mission", "finalize-tasks"] => Some(Self::FinalizeTasks),
            ["agent", "tasks", "mark-status"] => Some(Self::MarkStatus),
            _ => None,
        }
    }

    fn command(self) -> Command {
        let switch = |name: &'static str| Arg::new(name).long(name).action(ArgAction::SetTrue);
        let command = match self {
            Self::FinalizeTasks => Command::new("purrser agent mission finalize-tasks")
                .about("The verb `tasks`")
                .arg(switch("validate-only")),
            Self::MarkStatus => Command::new("purrser agent tasks mark-status")
                .about("The verb `mark-subtask`")
                .arg(Arg::new("subtask").required(true).num_args(1..))
                .arg(Arg::new("status").long("status").required(true)),
        };
        command.arg(Arg::new("mission").long("mission").required(true)).arg(switch("json")).args(settings::arguments())
    }

    pub fn run(self, arguments: Vec<OsString>) -> ExitCode {
        let matches = match self.command().no_binary_name(true).try_get_matches_from(arguments) {
            Ok(matches) => matches,
            Err(error) => return output::parser_error(&error),
        };
        let text = |name| matches.get_one::<String>(name);
        let (verb, request) = match self {
            Self::FinalizeTasks => (
                "tasks",
                json!({"mission": text("mission"), "dry_run": matches.get_flag("validate-only"), "policy": local_policy()}),
            ),
            Self::MarkStatus => {
                let subtasks: Vec<_> = matches.get_many::<String>("subtask").into_iter().flatten().collect();
                (
                    "mark-subtask",
                    json!({"mission": text("mission"), "subtask": subtasks, "status": text("status"), "actor": "user"}),
                )
            }
        };
        match settings::project(&matches) {
            Ok(project) => print_bare(&project.call_json(verb, request)),
            Err(error) => output::usage_error(&format!("No project: {error}.")),
        }
    }
}
