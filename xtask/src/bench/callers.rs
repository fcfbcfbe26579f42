//! The interfaces that a verb can be called through.

use std::{
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::{
    Settings,
    embedded::Embedded,
    fixture,
    timing::timed,
    wire::{Http, Mcp},
};

pub trait Caller {
    /// Gives the envelope.
    fn send(&mut self, verb: &str, request: &Value) -> Result<Value>;

    /// Gives the envelope, and the milliseconds that it took.
    fn time(&mut self, verb: &str, request: &Value) -> Result<(Value, f64)> {
        timed(|| self.send(verb, request))
    }

    /// Gives the data of a success, and the milliseconds that it took.
    fn call(&mut self, verb: &str, request: &Value) -> Result<(Value, f64)> {
        let (mut reply, time) = self.time(verb, request)?;
        ensure!(reply["success"] == true, "{verb} failed: {reply}");
        Ok((reply["data"].take(), time))
    }

    /// Whether it offers the verbs that servers withhold.
    fn is_local(&self) -> bool {
        false
    }
}

/// A column's name, and how to reach a project through it.
pub type Interface = (&'static str, fn(&Settings, &Path) -> Result<Box<dyn Caller>>);

pub const INTERFACES: &[Interface] = &[
    ("CLI", |settings, root| Ok(Box::new(CommandLine::new(&settings.purrser(), root)))),
    ("Rust API", |settings, root| Ok(Box::new(Embedded::in_rust(settings, root)?))),
    ("HTTP", |settings, root| Ok(Box::new(Http::start(settings, root)?))),
    ("MCP", |settings, root| Ok(Box::new(Mcp::start(settings, root)?))),
];

/// A merge driver takes these as files, which are expected beside the project.
pub const DRIVER_FILES: [&str; 3] = ["base", "ours", "theirs"];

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
            if DRIVER_FILES.contains(&name.as_str()) {
                command.arg(self.root.with_file_name(name));
                continue;
            }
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
        if verb.starts_with("merge-driver-") {
            return Ok(json!({"success": output.status.success()}));
        }
        // Spec Kitty may print git's output before its envelope.
        let last_line = output.stdout.trim_ascii_end().rsplit(|byte| *byte == b'\n').next().unwrap_or_default();
        serde_json::from_slice(last_line)
            .with_context(|| format!("{verb}: {}", String::from_utf8_lossy(&output.stderr)))
    }

    fn is_local(&self) -> bool {
        true
    }
}
