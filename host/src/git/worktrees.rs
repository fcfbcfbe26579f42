use std::{
    fs,
    path::{Path, PathBuf},
    thread,
};

use super::{Git, Result, branch_reference, object, repository::read_line};
use crate::{sandbox::wit::git::GitError, store::layout::WORKTREES};

const REMOVALS_AT_ONCE: usize = 4;

impl Git<'_> {
    pub fn add_worktree(&self, name: &str, branch: &str, start: Option<&str>) -> Result<()> {
        let path = self.worktree_path(name)?;
        branch_reference(branch)?;
        let parent = self.repository.folder.join(WORKTREES);
        if parent.is_symlink() || path.is_symlink() {
            return Err(GitError::Failed(format!("{} is behind a symbolic link", path.display())));
        }
        // Git would find this out only after it had made the branch.
        if path.is_file() || fs::read_dir(&path).is_ok_and(|mut entries| entries.next().is_some()) {
            return Err(GitError::Failed(format!(
                "{} is in the way, and is not a worktree. If the project has moved, run `git worktree repair .worktrees/*`",
                path.display()
            )));
        }
        if !parent.exists() {
            fs::create_dir(&parent)?;
            // A project that never ran `init` would otherwise show its worktrees as untracked.
            fs::write(parent.join(".gitignore"), "*\n")?;
        }
        if !path.exists() && self.is_registered(&path) {
            // The folder was deleted by hand, and git still counts its branch as checked out.
            self.command(&["worktree", "remove"]).arguments([&path]).output()?;
        }
        let add = self.command(&["worktree", "add", "--quiet"]);
        let added = match start {
            Some(start) => add.arguments(["--no-track", "-b", branch]).arguments([&path]).arguments([object(start)?]),
            None => add.arguments([&path]).arguments([branch]),
        }
        .output();
        // Git passes on the exit code of a post-checkout hook, although the worktree is made.
        let is_made =
            |error: &GitError| matches!(error, GitError::Failed(_)) && self.repository.linked(&path).is_some();
        added.map(drop).or_else(|error| if is_made(&error) { Ok(()) } else { Err(error) })
    }

    fn is_registered(&self, path: &Path) -> bool {
        let mut records = fs::read_dir(self.repository.common_dir.join("worktrees")).into_iter().flatten().flatten();
        // The record may name the worktree from its own folder, and only the worktree's parent is left to resolve.
        let names_it = |record: PathBuf| {
            let marker = record.join(read_line(&record.join("gitdir"))?);
            let folder = marker.parent()?;
            Some(folder.parent()?.canonicalize().ok()?.join(folder.file_name()?) == path)
        };
        records.any(|record| names_it(record.path()) == Some(true))
    }

    /// Removes a few at a time, since most of the work is waiting for the disk.
    pub fn remove_worktrees(&self, names: &[String]) -> Vec<Result<()>> {
        let together = |names: &[String]| {
            let first_tries: Vec<_> = thread::scope(|scope| {
                let removals: Vec<_> = names.iter().map(|name| scope.spawn(|| self.remove_worktree(name))).collect();
                removals.into_iter().map(|removal| matches!(removal.join(), Ok(Ok(())))).collect()
            });
            // Git reads every worktree's records, and may trip over one that is just going.
            let settle =
                |(name, is_removed): (&String, bool)| if is_removed { Ok(()) } else { self.remove_worktree(name) };
            names.iter().zip(first_tries).map(settle).collect::<Vec<_>>()
        };
        names.chunks(REMOVALS_AT_ONCE).flat_map(together).collect()
    }

    /// Git itself refuses if there is uncommitted work.
    fn remove_worktree(&self, name: &str) -> Result<()> {
        // An ignored folder is taken for build output. A lone ignored file, such as `.env`, may be someone's only copy.
        let list = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"];
        let ignored = self.command_in(&self.worktree_path(name)?, &list).output()?;
        if let Some(file) = ignored.split_terminator('\0').find(|path| !path.ends_with('/')) {
            return Err(GitError::Failed(format!("{file} is ignored by git, and would be lost")));
        }
        // With untracked files hidden by the user's configuration, git would delete them.
        let remove = self.command(&["-c", "status.showUntrackedFiles=all", "worktree", "remove"]);
        remove.arguments([self.worktree_path(name)?]).output().map(drop)
    }
}
