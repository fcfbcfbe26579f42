//! Merges commits without touching a branch or a file, so that a conflict changes nothing.

use super::history::History;
use crate::{
    host::git::{self, CommitMessage},
    mission::{Mission, coordination::Coordination, file},
    refusal::{Code, Result},
};

pub struct Merger {
    /// The status files, under a coordination topology. Lanes carry stale copies, which must never win.
    pinned: Vec<String>,
    on_conflict: Code,
}

impl Merger {
    pub fn new(mission: &Mission, on_conflict: Code) -> Result<Self> {
        let is_coordinated = mission.coordination()? != Coordination::None;
        Ok(Self {
            pinned: file::STATUS.iter().filter(|_| is_coordinated).map(|name| mission.path(name)).collect(),
            on_conflict,
        })
    }

    /// A commit that has both. It is one of the two, if that already has the other.
    pub fn merge(&self, ours: &str, theirs: &str, message: &str) -> Result<String> {
        let new = History::above(ours, &[theirs])?;
        if new.commits().is_empty() {
            return Ok(ours.to_owned());
        }
        self.take(ours, theirs, new.builds_on_base(&[theirs]), message)
    }

    /// For a caller who knows that `theirs` has something new, and whether it is simply ahead.
    pub fn take(&self, ours: &str, theirs: &str, is_ahead: bool, message: &str) -> Result<String> {
        if is_ahead && self.pinned.is_empty() {
            return Ok(theirs.to_owned());
        }
        let tree = self.tree(ours, theirs, None, message)?;
        Ok(git::make_commit(&tree, &[ours.to_owned(), theirs.to_owned()], &CommitMessage::Text(message.to_owned()))?)
    }

    /// `doing` says, for a refusal, which merge this was.
    pub fn tree(&self, ours: &str, theirs: &str, base: Option<&str>, doing: &str) -> Result<String> {
        let mut merged = git::merge_trees(ours, theirs, base)?;
        merged.conflicts.retain(|path| !self.pinned.contains(path));
        if !merged.conflicts.is_empty() {
            let message = format!(
                "{doing}: conflicts in {}. Nothing was changed. Resolve them in the lane's worktree.",
                merged.conflicts.join(", ")
            );
            return Err(self.on_conflict.because(message).with("conflicts", merged.conflicts));
        }
        if self.pinned.is_empty() { Ok(merged.tree) } else { Ok(git::replace_paths(&merged.tree, ours, &self.pinned)?) }
    }
}
