use std::{fmt::Write, path::PathBuf};

use super::{Git, Result, branch_reference, debris::Moment, object};
use crate::sandbox::wit::git::GitError;

impl Git<'_> {
    pub fn create_branch(&self, branch: &str, at: &str) -> Result<()> {
        self.command(&["update-ref", &branch_reference(branch)?, object(at)?, ""]).output().map(drop)
    }

    pub fn start_branch(&self, branch: &str) -> Result<()> {
        branch_reference(branch)?;
        self.command(&["switch", "--quiet", "--no-track", "--create", branch]).output().map(drop)
    }

    pub fn advance_branch(&self, branch: &str, old: &str, new: &str) -> Result<()> {
        let (reference, old, new) = (branch_reference(branch)?, object(old)?, object(new)?);
        if self.branch_tip(branch)?.as_deref() != Some(old) {
            return Err(GitError::Failed(format!("{branch} moved meanwhile")));
        }
        if self.repository.is_rebasing(&reference) {
            return Err(GitError::Failed(format!("{branch} is being rebased. Finish or abort that first")));
        }
        let (checkout, began) = (self.checkout_of(branch)?, Moment::now()?);
        let moved = if let Some(checkout) = &checkout {
            // The branch's own merge options, or `pull.twohead`, could turn this into a squash or a new commit.
            let merge =
                self.command_in(checkout, &["-c", &format!("branch.{branch}.mergeOptions="), "merge", "--quiet"]);
            merge.arguments(["--ff-only", "--strategy=ort", "--no-autostash", "--no-overwrite-ignore", new]).output()
        } else if self.is_ancestor(old, new)? {
            self.command(&["update-ref", "-m", "purrser: fast-forward", &reference, new, old]).output()
        } else {
            Err(GitError::Failed(format!("{branch} would lose commits")))
        };
        // The branch says what happened, and not the exit code: a post-merge hook may hang after it has moved.
        let tidy = self.tidying();
        let error = match (tidy.branch_tip(branch)?, moved) {
            (Some(tip), _) if tip == new => return Ok(()),
            (Some(tip), Ok(_)) if tidy.is_ancestor(new, &tip)? => return Ok(()),
            (_, Ok(_)) => GitError::Failed(format!("git reported no fault, but {branch} is not at {new}")),
            // Git says this when it finds the user's files in the way, before it has touched any.
            (_, Err(GitError::Failed(why))) if why.lines().any(|line| line == "Aborting") => {
                return Err(GitError::Failed(why));
            }
            (_, Err(error)) => error,
        };
        match checkout.map(|checkout| tidy.clear_failed_checkout(&checkout, old, new, began)) {
            None | Some(Ok(false)) => Err(error),
            Some(Ok(true) | Err(_)) => Err(GitError::Interrupted(error.into_reason())),
        }
    }

    fn is_ancestor(&self, older: &str, newer: &str) -> Result<bool> {
        Ok(self.command(&["merge-base", "--is-ancestor", older, newer]).line_if_found()?.is_some())
    }

    /// Where the branch is checked out.
    fn checkout_of(&self, branch: &str) -> Result<Option<PathBuf>> {
        if self.head(self.repository)?.branch.as_deref() == Some(branch) {
            return Ok(Some(self.repository.folder.clone()));
        }
        Ok(self.checked_out_branches()?.into_iter().find(|(name, _)| name == branch).map(|(_, folder)| folder))
    }

    fn checked_out_branches(&self) -> Result<Vec<(String, PathBuf)>> {
        let listing = self.command(&["worktree", "list", "--porcelain", "-z"]).output()?;
        let pair = |worktree: &str| {
            let value = |key| worktree.split('\0').find_map(|line| line.strip_prefix(key));
            let folder = PathBuf::from(value("worktree ")?);
            Some((value("branch refs/heads/")?.to_owned(), folder)).filter(|(_, folder)| folder.exists())
        };
        Ok(listing.split("\0\0").filter_map(pair).collect())
    }

    pub fn delete_branches(&self, branches: &[(String, String)]) -> Result<()> {
        let in_use = self.checked_out_branches()?;
        let mut script = String::new();
        for (branch, tip) in branches {
            if !branch.starts_with("kitty/") {
                return Err(GitError::Failed(format!("{branch} is not one of Purrser's branches")));
            }
            if self.branch_tip(branch)?.as_ref() == Some(tip) && in_use.iter().all(|(name, _)| name != branch) {
                let _ = writeln!(script, "delete {} {}", branch_reference(branch)?, object(tip)?);
            }
        }
        self.command(&["update-ref", "--stdin"]).input(script).output().map(drop)
    }

    pub fn push(&self, branch: &str) -> Result<bool> {
        let reference = branch_reference(branch)?;
        if self.command(&["config", "remote.origin.url"]).line_if_found()?.is_none() {
            return Ok(false);
        }
        self.command(&["push", "--quiet", "origin", &format!("{reference}:{reference}")]).output().map(|_| true)
    }
}
