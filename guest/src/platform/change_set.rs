use serde::Serialize;

use super::{Doubt, Project, files, receipt::Receipt};
use crate::{
    host::writes::{self, Change, Edit},
    refusal::Result,
};

const RUNTIME: &str = ".kittify/runtime/";
const RUNTIME_IGNORE: &str = ".kittify/runtime/.gitignore";

/// Everything that a verb writes. It lands whole or not at all.
#[derive(Default)]
pub struct ChangeSet {
    changes: Vec<Change>,
    doubt: Doubt,
}

impl ChangeSet {
    fn push(&mut self, path: impl Into<String>, edit: Edit) {
        self.changes.push(Change { path: path.into(), edit });
    }

    pub fn write(&mut self, path: impl Into<String>, content: impl Into<Vec<u8>>) {
        self.push(path, Edit::Write(content.into()));
    }

    pub fn append(&mut self, path: impl Into<String>, content: impl Into<Vec<u8>>) {
        self.push(path, Edit::Append(content.into()));
    }

    /// Appends whole lines, even to a file whose last line lacks its newline.
    pub fn append_lines(&mut self, path: &str, lines: &str) -> Result<()> {
        if !lines.is_empty() {
            let is_open = files::tail(path, 1)?.is_some_and(|last| !matches!(last[..], [] | [b'\n']));
            self.append(path, if is_open { format!("\n{lines}") } else { lines.to_owned() });
        }
        Ok(())
    }

    pub fn ensure_lines(&mut self, path: &str, lines: &[&str]) {
        self.push(path, Edit::EnsureLines(lines.iter().map(|line| (*line).to_owned()).collect()));
    }

    pub fn make_folder(&mut self, path: impl Into<String>) {
        self.push(path, Edit::MakeFolder);
    }

    pub fn remove(&mut self, path: impl Into<String>) {
        self.push(path, Edit::Remove);
    }

    /// How to report it if these changes turn out not to be on disk.
    pub fn if_unconfirmed(&mut self, doubt: Doubt) {
        self.doubt = doubt;
    }

    pub fn is_empty(&self) -> bool {
        self.changes.is_empty()
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.changes.iter().map(|change| change.path.as_str())
    }

    /// Makes the changes, and believes only the disk about whether they were made. Says whether
    /// any file differs for it. `reply` is what to answer if the call is cut short after they land.
    pub fn apply(mut self, project: &Project, reply: &impl Serialize) -> Result<bool> {
        if self.is_empty() {
            return Ok(false);
        }
        self.hide_runtime_files()?;
        let receipt = Receipt::new(project, &self.changes, self.doubt, reply);
        let outcome = writes::apply(&self.changes, &receipt.to_text());
        files::forget_folders();
        receipt.settle(project, outcome)
    }

    /// For changes that are not all that the verb does, so that no reply can be promised for them.
    pub fn apply_as_step(self) -> Result<()> {
        Ok(writes::apply(&self.changes, "").map(drop)?)
    }

    /// For housekeeping after a verb's own change, whose failure must not fail the verb.
    pub fn apply_quietly(mut self) {
        if self.hide_runtime_files().is_ok() {
            let _ = writes::apply(&self.changes, "");
        }
    }

    /// A project that never ran `init` has no ignore rule for them.
    fn hide_runtime_files(&mut self) -> Result<()> {
        if self.paths().any(|path| path.starts_with(RUNTIME)) && !files::is_file(RUNTIME_IGNORE)? {
            self.write(RUNTIME_IGNORE, "*\n");
        }
        Ok(())
    }
}
