//! Commits named files, and leaves everything else in the index as it was.

use std::collections::BTreeSet;

use super::{Git, Repository, Result};
use crate::sandbox::wit::git::{ChangedFile, GitError};

impl Git<'_> {
    pub fn changed_files(&self, checkout: &Repository, under: &[String]) -> Result<Vec<ChangedFile>> {
        let status = ["--no-optional-locks", "status", "--porcelain", "-z", "--untracked-files=all", "--no-renames"];
        let ignored = (!under.is_empty()).then_some("--ignored=matching");
        let listing = self.command_in(&checkout.folder, &status).arguments(ignored).paths(under).output()?;
        let file = |entry: &str| {
            let (state, path) = entry.split_at_checked(3)?;
            Some(ChangedFile {
                path: path.strip_prefix(&checkout.prefix).unwrap_or(path).to_owned(),
                untracked: state == "?? ",
                ignored: state == "!! ",
            })
        };
        Ok(listing.split_terminator('\0').filter_map(file).collect())
    }

    pub fn commit_files(&self, checkout: &Repository, files: &[ChangedFile], message: &str) -> Result<String> {
        let before = self.head(checkout)?.commit;
        let new: Vec<_> = files.iter().filter(|file| file.untracked).map(|file| &file.path).collect();
        let run = |arguments| self.command_in(&checkout.folder, arguments);
        let commit = ["commit", "--quiet", "--only", "--message", message];
        let added = if new.is_empty() { Ok(String::new()) } else { run(&["add"]).many_paths(new.clone()).output() };
        let outcome = added.and_then(|_| run(&commit).many_paths(files.iter().map(|file| &file.path)).output());

        let tidy = self.tidying();
        let after = tidy.head(checkout)?.commit.filter(|after| Some(after) != before.as_ref());
        match (outcome, after) {
            (Ok(_), Some(commit)) => {
                if let Some(before) = before.filter(|_| checkout.may_have_commit_hook()) {
                    // The commit stands whatever becomes of this.
                    let _ = tidy.adopt_hook_edits(checkout, files, &before, &commit);
                }
                Ok(commit)
            }
            (Ok(_), None) => Err(GitError::Failed("git reported a commit, but HEAD did not move".into())),
            // A post-commit hook hung, after the commit was made.
            (Err(GitError::TimedOut), Some(commit)) if tidy.is_committed(checkout, files) => Ok(commit),
            (Err(error), _) => {
                if !new.is_empty() {
                    // If this fails too, the files stay staged and the next commit takes them.
                    let _ = tidy.command_in(&checkout.folder, &["reset", "--quiet"]).many_paths(new).output();
                }
                Err(error)
            }
        }
    }

    /// What a hook stages goes into the commit but not into the real index, which then seems to undo it.
    fn adopt_hook_edits(&self, checkout: &Repository, ours: &[ChangedFile], before: &str, after: &str) -> Result<()> {
        let unlike_index = |commit| {
            let diff = ["diff", "--cached", "--name-only", "-z", "--no-renames", "--relative", commit];
            let listing = self.command_in(&checkout.folder, &diff).output()?;
            Ok::<BTreeSet<_>, GitError>(listing.split_terminator('\0').map(String::from).collect())
        };
        let mut behind = unlike_index(after)?;
        if !behind.is_empty() {
            let staged = unlike_index(before)?;
            behind.retain(|path| !staged.contains(path) || ours.iter().any(|file| file.path == *path));
        }
        if behind.is_empty() {
            Ok(())
        } else {
            self.command_in(&checkout.folder, &["reset", "--quiet"]).many_paths(&behind).output().map(drop)
        }
    }

    fn is_committed(&self, checkout: &Repository, files: &[ChangedFile]) -> bool {
        let paths: Vec<_> = files.iter().map(|file| file.path.clone()).collect();
        self.changed_files(checkout, &paths).is_ok_and(|left| left.iter().all(|file| file.ignored))
    }
}
