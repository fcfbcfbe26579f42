//! Starts a task's agents, one at a time, and says how each one ended.

use std::{
    fs::{File, TryLockError},
    io::{self, Read},
    path::Path,
    process::{Command, Stdio},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail, ensure};
use cap_std::{
    ambient_authority,
    fs::{Dir, OpenOptions},
};
use serde_json::{Value, json};

use super::{Agent, Agents, DEFAULT_SECONDS};
use crate::{
    Project,
    os::{self, signals},
    store::{folders, layout::TASKS},
};

const RUN_LOCK: &str = "run.lock";
const MOST_RESULT_BYTES: u64 = 1 << 20;

/// One `lifecycle run`.
pub struct Run<'a> {
    agents: &'a Agents,
    project: &'a Project,
    task: &'a str,
    _lock: File,
}

impl<'a> Run<'a> {
    /// Takes charge of a task that exists. Only one run at a time may.
    pub fn begin(agents: &'a Agents, project: &'a Project, task: &'a str) -> Result<Self> {
        let root = Dir::open_ambient_dir(&project.root, ambient_authority())?;
        let folder = folders::open(&root, &format!("{TASKS}/{task}"))?.context("the task is gone")?;
        let lock =
            folder.open_with(RUN_LOCK, OpenOptions::new().create(true).append(true)).context(RUN_LOCK)?.into_std();
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => bail!("task `{task}` is being run already"),
            locked => locked?,
        }
        signals::relay()?;
        Ok(Self { agents, project, task, _lock: lock })
    }

    /// Whether a signal has asked the run to stop.
    pub fn was_interrupted(&self) -> bool {
        signals::was_interrupted()
    }

    /// Runs a phase's agent to its end, and gives the `report` of the next `lifecycle-step` request.
    pub fn start_agent(&self, phase: &str, attempt: u64) -> Result<Value> {
        let Some(Agent { command: Some(words), timeout, .. }) = self.agents.phases.get(phase) else {
            bail!("`{phase}` has no command")
        };
        let folder = tempfile::tempdir().context("there is no room for the agent's result file")?;
        let (result_file, seconds) = (folder.path().join("result.json"), timeout.unwrap_or(DEFAULT_SECONDS));
        let mut command = Command::new(&words[0]);
        // Our own stdout holds the reply and nothing else.
        command.args(&words[1..]).current_dir(self.project.root()).stdin(Stdio::null()).stdout(io::stderr());
        command
            .env("PURRSER_PROJECT", self.project.root())
            .env("PURRSER_TASK_ID", self.task)
            .env("PURRSER_PHASE", phase);
        command.env("PURRSER_ATTEMPT", attempt.to_string()).env("PURRSER_RESULT_FILE", &result_file);
        os::isolate(&mut command);

        // A job that outlived these two could write after a checkpoint or a rollback. A deployment may start a server.
        let leftovers = if matches!(phase, "execute" | "verify") { os::Leftovers::End } else { os::Leftovers::Spare };
        let ended = command.spawn().and_then(|child| {
            signals::adopt(Some(&child));
            os::wait_or_end(child, Instant::now() + Duration::from_secs_f64(seconds), leftovers)
        });
        signals::adopt(None);
        let broke = |how: String| json!({"phase": phase, "ending": {"broke": how}});
        Ok(match ended.map(|status| status.map(|status| (status.code(), status))) {
            Err(error) => broke(format!("`{}` cannot be started: {error}", words[0])),
            Ok(None) => broke(format!("ran for more than {seconds} s, and was ended")),
            Ok(Some((None, status))) => broke(format!("was ended ({status})")),
            Ok(Some((Some(code), _))) => match read_result(&result_file) {
                Ok(result) => json!({"phase": phase, "ending": {"exited": code}, "result": result}),
                Err(error) => broke(format!("left a result file that cannot be read: {error}")),
            },
        })
    }
}

fn read_result(path: &Path) -> Result<Option<String>> {
    let Ok(found) = path.metadata() else { return Ok(None) };
    ensure!(found.is_file() && found.len() <= MOST_RESULT_BYTES, "it must be a file of at most 1 MiB");
    let mut bytes = Vec::new();
    File::open(path)?.take(MOST_RESULT_BYTES).read_to_end(&mut bytes)?;
    Ok(Some(encoding_rs::UTF_8.decode(&bytes).0.into_owned()))
}
