//! Checks each git request against the call's grants, then hands it to [`Git`].

use super::{
    Sandbox,
    wit::{
        git::{ChangedFile, CommitMessage, CommitSummary, GitError, Head, Host, MergedTree},
        writes::{LockScope, WriteError},
    },
};
use crate::{
    WriteStep,
    git::{Git, Repository},
    store::layout,
};

type Result<T> = std::result::Result<T, GitError>;

impl Sandbox {
    /// For reading references, which any call may do. Outside a repository there are none.
    fn references<T>(&self, read: impl FnOnce(Git) -> Result<Option<T>>) -> Result<Option<T>> {
        self.repository
            .as_ref()
            .map_or(Ok(None), |repository| read(Git { repository, patience: self.patience, store: &self.store }))
    }

    fn git(&self) -> Result<Git<'_>> {
        let repository = self.repository.as_ref().filter(|_| self.may_use_git());
        let repository = repository.ok_or_else(|| GitError::Failed("this call may not use git".into()))?;
        Ok(Git { repository, patience: self.patience, store: &self.store })
    }

    /// For what changes a branch, an index or a worktree: one call at a time, and never after the deadline.
    fn change<T>(&mut self, operation: impl FnOnce(Git) -> Result<T>) -> Result<T> {
        self.git()?;
        self.store.lock(&LockScope::Project).map_err(|error| match error {
            WriteError::TimedOut => GitError::TimedOut,
            WriteError::Refused(why) | WriteError::Failed(why) | WriteError::Unfinished(why) => GitError::Failed(why),
        })?;
        self.store.observe(WriteStep::GitStarting)?;
        if !self.gate.pass() {
            return Err(GitError::TimedOut);
        }
        let outcome = operation(self.git()?);
        // The operation's own outcome is the truth, whatever the observer says now.
        let _ = self.store.observe(WriteStep::GitEnded);
        outcome
    }
}

fn existing(git: Git, checkout: &Option<String>) -> Result<Repository> {
    let missing = || GitError::Failed(format!("there is no worktree {}", checkout.as_deref().unwrap_or_default()));
    git.checkout(checkout.as_deref())?.ok_or_else(missing)
}

impl Host for Sandbox {
    fn head_of(&mut self, checkout: Option<String>) -> Result<Option<Head>> {
        self.references(|git| git.checkout(checkout.as_deref())?.map(|checkout| git.head(&checkout)).transpose())
    }

    fn branch_tip(&mut self, branch: String) -> Result<Option<String>> {
        self.references(|git| git.branch_tip(&branch))
    }

    fn origin_tip(&mut self, branch: String) -> Result<Option<String>> {
        self.references(|git| git.origin_tip(&branch))
    }

    fn origin_default_branch(&mut self) -> Result<Option<String>> {
        self.references(|git| git.origin_default_branch())
    }

    fn create_branch(&mut self, branch: String, at: String) -> Result<()> {
        self.change(|git| git.create_branch(&branch, &at))
    }

    fn start_branch(&mut self, branch: String) -> Result<()> {
        self.change(|git| git.start_branch(&branch))
    }

    fn advance_branch(&mut self, branch: String, old: String, new: String) -> Result<()> {
        self.change(|git| git.advance_branch(&branch, &old, &new))
    }

    fn delete_branches(&mut self, branches: Vec<(String, String)>) -> Result<()> {
        self.change(|git| git.delete_branches(&branches))
    }

    fn push(&mut self, branch: String) -> Result<bool> {
        self.change(|git| git.push(&branch))
    }

    fn changed_files(&mut self, checkout: Option<String>, under: Vec<String>) -> Result<Vec<ChangedFile>> {
        let git = self.git()?;
        git.changed_files(&existing(git, &checkout)?, &under)
    }

    fn commit_files(&mut self, checkout: Option<String>, files: Vec<ChangedFile>, message: String) -> Result<String> {
        if files.is_empty() || !files.iter().all(|file| layout::may_commit(&file.path)) {
            return Err(GitError::Failed("only state files may be committed".into()));
        }
        self.change(|git| git.commit_files(&existing(git, &checkout)?, &files, &message))
    }

    fn add_worktree(&mut self, name: String, branch: String, start: Option<String>) -> Result<()> {
        self.change(|git| git.add_worktree(&name, &branch, start.as_deref()))
    }

    fn remove_worktrees(&mut self, names: Vec<String>) -> Vec<Option<String>> {
        let outcomes = self.change(|git| Ok(git.remove_worktrees(&names)));
        let outcomes = outcomes.unwrap_or_else(|error| vec![Err(error); names.len()]);
        outcomes.into_iter().map(|outcome| outcome.err().map(GitError::into_reason)).collect()
    }

    fn commits(&mut self, tips: Vec<String>, excluding: Vec<String>) -> Result<Vec<CommitSummary>> {
        self.git()?.commits(&tips, &excluding)
    }

    fn paths_changed(&mut self, base: String, tip: String) -> Result<Vec<String>> {
        self.git()?.paths_changed(&base, &tip)
    }

    fn tree_of(&mut self, commit: String) -> Result<String> {
        self.git()?.tree_of(&commit)
    }

    fn merge_trees(&mut self, ours: String, theirs: String, base: Option<String>) -> Result<MergedTree> {
        self.git()?.merge_trees(&ours, &theirs, base.as_deref())
    }

    fn replace_paths(&mut self, tree: String, source: String, paths: Vec<String>) -> Result<String> {
        self.git()?.replace_paths(&tree, &source, &paths)
    }

    fn make_commit(&mut self, tree: String, parents: Vec<String>, message: CommitMessage) -> Result<String> {
        let sign = self.signs_commits.map_or_else(|| self.git()?.signs_commits(), Ok)?;
        self.signs_commits = Some(sign);
        self.git()?.make_commit(&tree, &parents, &message, sign)
    }

    fn register_merge_drivers(&mut self) -> Result<bool> {
        let (missing, program) = (self.git()?.missing_drivers(), self.project.options.merge_driver.clone());
        for kind in &missing {
            self.change(|git| git.define_driver(kind, &program))?;
        }
        Ok(!missing.is_empty())
    }
}
