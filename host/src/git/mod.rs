//! Git, by its own command, so that hooks, signing and configuration apply.

mod branches;
mod commits;
mod debris;
mod drivers;
mod objects;
mod process;
mod references;
mod repository;
mod worktrees;

use std::{
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

pub use repository::Repository;

use crate::{
    sandbox::wit::git::GitError,
    store::{
        Store,
        layout::{self, WORKTREES},
    },
};

type Result<T> = std::result::Result<T, GitError>;

/// The time to clear up after a command that failed, which may be needed after the deadline.
const TIDYING: Duration = Duration::from_millis(150);

/// A repository, and how long its commands may take.
#[derive(Clone, Copy)]
pub struct Git<'a> {
    pub repository: &'a Repository,
    pub patience: Instant,
    /// The call's locks. A git that outlives a killed call keeps them, so the next call waits for it.
    pub store: &'a Store,
}

impl Git<'_> {
    fn tidying(&self) -> Self {
        Self { patience: self.patience.max(Instant::now() + TIDYING), ..*self }
    }

    fn worktree_path(&self, name: &str) -> Result<PathBuf> {
        if !layout::is_plain_name(name) {
            return Err(GitError::Failed(format!("`{name}` is not a plain folder name")));
        }
        Ok(self.repository.folder.join(WORKTREES).join(name))
    }

    /// The project's own checkout, or its counterpart in a worktree if that exists.
    pub fn checkout(&self, name: Option<&str>) -> Result<Option<Repository>> {
        let Some(name) = name else { return Ok(Some(self.repository.clone())) };
        Ok(self.repository.linked(&self.worktree_path(name)?))
    }

    fn command(&self, arguments: &[&str]) -> process::Invocation<'_> {
        self.command_in(&self.repository.folder, arguments)
    }

    fn command_in(&self, folder: &Path, arguments: &[&str]) -> process::Invocation<'_> {
        process::Invocation::new(folder, arguments, self.patience, self.store.held_locks())
    }
}

/// The branch's full name, if git could not mistake it for an option, a range or a path.
fn branch_reference(branch: &str) -> Result<String> {
    let part_is_plain = |part: &str| !part.is_empty() && !part.starts_with('.') && !part.ends_with(".lock");
    let is_plain = branch.split('/').all(part_is_plain)
        && !branch.starts_with('-')
        && !branch.ends_with('.')
        && !matches!(branch, "@" | "HEAD")
        && !["..", "@{"].iter().any(|pair| branch.contains(pair))
        && !branch.contains(|c: char| c.is_control() || " ~^:?*[\\".contains(c));
    is_plain
        .then(|| format!("refs/heads/{branch}"))
        .ok_or_else(|| GitError::Failed(format!("`{branch}` is not a valid branch name")))
}

fn object(id: &str) -> Result<&str> {
    let is_id = matches!(id.len(), 40 | 64) && id.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_id.then_some(id).ok_or_else(|| GitError::Failed(format!("`{id}` is not an object id")))
}

impl From<std::io::Error> for GitError {
    fn from(error: std::io::Error) -> Self {
        Self::Failed(error.to_string())
    }
}

impl GitError {
    pub fn into_reason(self) -> String {
        match self {
            Self::TimedOut => "time ran out".to_owned(),
            Self::Failed(reason) | Self::Interrupted(reason) => reason,
        }
    }
}
