//! The interfaces that a verb can be called through.

use std::{
    io::{BufRead, BufReader, Write},
    path::{Path, PathBuf},
    process::{Child, ChildStdout, Command, Stdio},
};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::{
    Settings, fixture,
    timing::timed,
    wire::{Http, Mcp},
};

pub trait Caller {
    /// Gives the envelope.
    fn send(&mut self, verb: &str, request: &Value) -> Result<Value>;

    /// Gives the data of a success, and the milliseconds that it took.
    fn call(&mut self, verb: &str, request: &Value) -> Result<(Value, f64)> {
        let (mut reply, time) = timed(|| self.send(verb, request))?;
        ensure!(reply["success"] == true, "{verb} failed: {reply}");
        Ok((reply["data"].take(), time))
    }
}

/// A column's name, and how to reach a project through it.
pub type Interface = (&'static str, fn(&Settings, &Path) -> Result<Box<dyn Caller>>);

pub const INTERFACES: &[Interface] = &[
    ("CLI", |settings, root| Ok(Box::new(CommandLine::new(&settings.purrser(), root)))),
    ("Rust API", |settings, root| Ok(Box::new(Embedded::start(settings, root)?))),
    ("HTTP", |settings, root| Ok(Box::new(Http::start(settings, root)?))),
    ("MCP", |settings, root| Ok(Box::new(Mcp::start(settings, root)?))),
];

/// A whole process for each call: Purrser's, or Spec Kitty's.
pub struct CommandLine {
    program: PathBuf,
    root: PathBuf,
}

impl CommandLine {
    pub fn new(program: &Path, root: &Path) -> Self {
        Self { program: program.to_owned(), root: root.to_owned() }
    }

    pub fn command(&self, verb: &str, request: &Value) -> Command {
        let mut command = fixture::command(&self.program, &self.root);
        command.args(["orchestrator-api", verb]).stdin(Stdio::null());
        for (name, value) in request.as_object().into_iter().flatten() {
            // Spec Kitty takes a report only from a file.
            if name == "body" {
                command.arg("--input-file").arg(self.root.with_file_name(fixture::REPORT_FILE));
                continue;
            }
            command.arg(format!("--{}", name.replace('_', "-")));
            match value {
                Value::Bool(_) => &mut command,
                Value::String(text) => command.arg(text),
                Value::Array(items) => command.args(items.iter().filter_map(Value::as_str)),
                other => command.arg(other.to_string()),
            };
        }
        command
    }
}

impl Caller for CommandLine {
    fn send(&mut self, verb: &str, request: &Value) -> Result<Value> {
        let output = self.command(verb, request).output()?;
        // Spec Kitty may print git's output before its envelope.
        let last_line = output.stdout.trim_ascii_end().rsplit(|byte| *byte == b'\n').next().unwrap_or_default();
        serde_json::from_slice(last_line)
            .with_context(|| format!("{verb}: {}", String::from_utf8_lossy(&output.stderr)))
    }
}

/// The `call` example, which stays running. Its times include a round trip through two pipes.
struct Embedded {
    child: Child,
    replies: BufReader<ChildStdout>,
}

impl Embedded {
    fn start(settings: &Settings, root: &Path) -> Result<Self> {
        let mut command = fixture::command(settings.binaries.join("examples/call"), root);
        let mut child = command.arg(root).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        Ok(Self { replies: BufReader::new(child.stdout.take().context("no pipe")?), child })
    }
}

impl Caller for Embedded {
    fn send(&mut self, verb: &str, request: &Value) -> Result<Value> {
        let mut line = format!("{}\n", json!({"verb": verb, "request": request}));
        self.child.stdin.as_mut().context("no pipe")?.write_all(line.as_bytes())?;
        line.clear();
        self.replies.read_line(&mut line)?;
        Ok(serde_json::from_str(&line)?)
    }
}

impl Drop for Embedded {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it.
        let _ = self.child.wait();
    }
}
