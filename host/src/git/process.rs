//! Runs one git command to its end, or ends it at the deadline.

use std::{
    env,
    ffi::OsStr,
    fs::File,
    io::{self, Read, Seek, Write},
    path::Path,
    process::Command,
    thread,
    time::{Duration, Instant},
};

use super::Result;
use crate::{os, sandbox::wit::git::GitError};

/// Set when Purrser is called from a git hook. They would point every command at that hook's checkout.
const INHERITED: [&str; 9] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_PREFIX",
    "GIT_CONFIG",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_QUARANTINE_PATH",
];
/// Housekeeping would carry on in the background, after the reply. And all of our text is UTF-8.
const SETTINGS: [&str; 3] = ["maintenance.auto=false", "gc.auto=0", "i18n.commitEncoding=UTF-8"];
/// What git exits with when it does not know an option.
const USAGE_EXIT: i32 = 129;
/// They change what a path means.
const PATHSPEC_MODES: [&str; 4] =
    ["GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS", "GIT_LITERAL_PATHSPECS"];
/// A lock on the index that lasts longer than this is probably what a crash left, and git's message says so.
const INDEX_WAIT: Duration = Duration::from_secs(10);
/// How much of a failed command's output goes into a reply.
const MOST_DETAIL: usize = 4000;

pub struct Invocation<'a> {
    locks: Vec<&'a File>,
    command: Command,
    input: Vec<u8>,
    patience: Instant,
}

pub struct Finished {
    pub code: Option<i32>,
    pub output: Vec<u8>,
    complaint: String,
}

impl<'a> Invocation<'a> {
    pub fn new(folder: &Path, arguments: &[&str], patience: Instant, locks: impl Iterator<Item = &'a File>) -> Self {
        let mut command = Command::new("git");
        command.args(SETTINGS.iter().flat_map(|setting| ["-c", setting])).args(arguments);
        command.current_dir(folder).env("GIT_TERMINAL_PROMPT", "0");
        // A few of its complaints are told apart by their words.
        command.env("LANGUAGE", "en");
        for name in INHERITED.iter().chain(&PATHSPEC_MODES) {
            command.env_remove(name);
        }
        if env::var_os("GIT_INDEX_FILE").is_some() {
            forget_author(&mut command);
        }
        os::isolate(&mut command);
        Self { locks: locks.collect(), command, input: Vec::new(), patience }
    }

    pub fn arguments(mut self, more: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(more);
        self
    }

    /// Names paths on the command line.
    pub fn paths<'b>(self, paths: impl IntoIterator<Item = &'b String>) -> Self {
        self.arguments(["--"]).arguments(paths.into_iter().map(literal))
    }

    /// Names any number of paths, on standard input.
    pub fn many_paths<'b>(self, paths: impl IntoIterator<Item = &'b String>) -> Self {
        let list: String = paths.into_iter().map(|path| literal(path) + "\0").collect();
        self.arguments(["--pathspec-from-file=-", "--pathspec-file-nul"]).input(list)
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn input(mut self, input: impl Into<Vec<u8>>) -> Self {
        self.input = input.into();
        self
    }

    /// The output of a command that must succeed.
    pub fn output(self) -> Result<String> {
        self.finish()?.into_output()
    }

    pub fn line(self) -> Result<String> {
        Ok(self.output()?.trim_end().to_owned())
    }

    /// The output of a query that exits with 1 when it finds nothing.
    pub fn line_if_found(self) -> Result<Option<String>> {
        let finished = self.finish()?;
        if finished.code == Some(1) { Ok(None) } else { Ok(Some(finished.into_output()?.trim_end().to_owned())) }
    }

    /// Runs the command, again and again while another git holds the index.
    pub fn finish(mut self) -> Result<Finished> {
        let patience = self.patience.min(Instant::now() + INDEX_WAIT);
        loop {
            let finished = self.attempt()?;
            let says = |words| finished.complaint.contains(words);
            let is_held = says("index.lock") && !says("No space left") && !says("Out of diskspace");
            if finished.code == Some(0) || !is_held {
                return Ok(finished);
            }
            let pause = Duration::from_millis(20);
            if Instant::now() + 5 * pause >= patience {
                return Ok(finished);
            }
            thread::sleep(pause);
        }
    }

    fn attempt(&mut self) -> Result<Finished> {
        if Instant::now() >= self.patience {
            return Err(GitError::TimedOut);
        }
        // Files, not pipes: a hook's background job would keep a pipe open after git has ended.
        let (mut input, output, complaint) = (os::scratch_file()?, os::scratch_file()?, os::scratch_file()?);
        input.write_all(&self.input)?;
        input.rewind()?;
        self.command.stdin(input).stdout(output.try_clone()?).stderr(complaint.try_clone()?);
        let child = os::spawn_holding(&mut self.command, &self.locks);
        let child = child.map_err(|error| GitError::Failed(format!("git cannot be started: {error}")))?;
        let status = os::wait_or_end(child, self.patience, os::Leftovers::Spare)?.ok_or(GitError::TimedOut)?;
        Ok(Finished { code: status.code(), output: read(output)?, complaint: text(&read(complaint)?) })
    }
}

impl Finished {
    pub fn into_output(self) -> Result<String> {
        if self.code == Some(0) {
            return Ok(text(&self.output));
        }
        if let Some(first) = self.complaint.lines().next().filter(|_| self.code == Some(USAGE_EXIT)) {
            return Err(GitError::Failed(format!("this git seems too old. Install 2.40 or later ({first})")));
        }
        let said = format!("{}\n{}", self.complaint.trim(), text(&self.output).trim());
        let detail = said[said.ceil_char_boundary(said.len().saturating_sub(MOST_DETAIL))..].trim();
        Err(GitError::Failed(
            if detail.is_empty() { "git, or a hook, failed and did not say why" } else { detail }.to_owned(),
        ))
    }
}

/// A commit's hook is told who wrote that commit and when, which says nothing about ours.
fn forget_author(command: &mut Command) {
    for part in ["NAME", "EMAIL", "DATE"] {
        match env::var_os(format!("GIT_COMMITTER_{part}")) {
            Some(value) => command.env(format!("GIT_AUTHOR_{part}"), value),
            None => command.env_remove(format!("GIT_AUTHOR_{part}")),
        };
    }
}

fn literal(path: &String) -> String {
    format!(":(literal){path}")
}

fn read(mut file: File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}
