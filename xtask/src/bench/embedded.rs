//! Programs that embed Purrser, and time each call themselves.

use std::{
    io::{BufReader, Write},
    path::Path,
    process::{Child, ChildStdout, Command, Stdio},
};

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::{Settings, callers::Caller, fixture, wire::line};

pub struct Embedded {
    child: Child,
    replies: BufReader<ChildStdout>,
}

impl Embedded {
    pub fn in_rust(settings: &Settings, root: &Path) -> Result<Self> {
        Self::start(fixture::command(settings.binaries.join("examples/call"), root).arg(root).arg("--timed"))
    }

    /// `place` is `disk`, which is read-only, or `memory`.
    pub fn in_node(place: &str, root: &Path) -> Result<Self> {
        let script = ["--import", "tsx", "bench/caller.ts", place];
        let mut node = Self::start(fixture::command("node", Path::new("web")).args(script).arg(root))?;
        line(&mut node.replies).context("the npm package did not start")?;
        Ok(node)
    }

    fn start(command: &mut Command) -> Result<Self> {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        Ok(Self { replies: BufReader::new(child.stdout.take().context("no pipe")?), child })
    }

    /// Brings a project in memory up to date with its folder, apart from its tasks.
    pub fn reload(&mut self) -> Result<()> {
        self.ask(json!({"reload": true})).map(drop)
    }

    fn ask(&mut self, message: Value) -> Result<Value> {
        self.child.stdin.as_mut().context("no pipe")?.write_all(format!("{message}\n").as_bytes())?;
        Ok(serde_json::from_str(&line(&mut self.replies)?)?)
    }
}

impl Caller for Embedded {
    fn send(&mut self, verb: &str, request: &Value) -> Result<Value> {
        Ok(self.time(verb, request)?.0)
    }

    fn time(&mut self, verb: &str, request: &Value) -> Result<(Value, f64)> {
        let mut answer = self.ask(json!({"verb": verb, "request": request}))?;
        Ok((answer["reply"].take(), answer["ms"].as_f64().context("no time")?))
    }

    fn is_local(&self) -> bool {
        true
    }
}

impl Drop for Embedded {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it.
        let _ = self.child.wait();
    }
}
