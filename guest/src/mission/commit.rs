//! Publishes a verb's change set, and commits the verb's own files.

use schemars::JsonSchema;
use serde::Serialize;

use super::{MISSIONS, Mission, coordination::Coordination, file};
use crate::{
    formats::json,
    host::git::{self, ChangedFile, GitError},
    platform::{ChangeSet, Project},
    refusal::{Code, Refusal, Result},
    run::LIFECYCLE_RECORDS,
    settings::{self, Settings},
    setup::PROJECT_FILES,
};

/// In rising order of what the caller needs to hear about.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum CommitStatus {
    Unchanged,
    Committed,
    Skipped,
    Failed,
    TimedOut,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct Commit {
    /// What became of the commit. The files are written whatever this says.
    pub commit_status: CommitStatus,
    /// Why the commit was skipped, failed or timed out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commit_detail: Option<String>,
    pub commit_created: bool,
    pub commit_hash: Option<String>,
    /// Each commit that was made. A coordination branch gets its own.
    pub commit_hashes: Vec<BranchCommit>,
    pub files_committed: Vec<String>,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct BranchCommit {
    branch: String,
    hash: String,
}

/// A mutating verb's reply.
#[derive(Serialize, JsonSchema)]
pub struct Committed<Reply> {
    #[serde(flatten)]
    pub reply: Reply,
    #[serde(flatten)]
    pub commit: Commit,
}

/// What a verb is about to write and commit.
pub struct Pending {
    pub files: ChangeSet,
    /// Also commits the files that `init` could not, as on a protected branch.
    pub adopts_project_files: bool,
    subject: String,
    authored: Vec<String>,
}

impl Pending {
    pub fn new(subject: impl Into<String>) -> Self {
        Self { files: ChangeSet::default(), adopts_project_files: false, subject: subject.into(), authored: Vec::new() }
    }

    /// Also commits this file or folder, which an author writes.
    pub fn include(&mut self, path: String) {
        self.authored.push(path);
    }
}

impl Commit {
    fn new(commit_status: CommitStatus, commit_detail: Option<String>) -> Self {
        let (commit_hashes, files_committed) = (Vec::new(), Vec::new());
        Self { commit_status, commit_detail, commit_created: false, commit_hash: None, commit_hashes, files_committed }
    }

    pub fn unchanged() -> Self {
        Self::new(CommitStatus::Unchanged, None)
    }

    pub fn skipped(why: impl Into<String>) -> Self {
        Self::new(CommitStatus::Skipped, Some(why.into()))
    }

    /// What a reply says if the call ends between the write and the commit.
    pub fn cut_short() -> Self {
        Self::new(
            CommitStatus::TimedOut,
            Some("The call was cut short. The next one commits what is outstanding.".into()),
        )
    }

    /// Why this project's files are not committed at all, if they are not.
    pub fn switched_off(project: &Project, settings: &Settings) -> Option<Self> {
        if !project.has_git() {
            return Some(Self::skipped("There is no git repository, or the host withholds git."));
        }
        (!settings.commits_automatically()).then(|| Self::skipped("agents.auto_commit is false."))
    }

    /// Commits what has changed under these paths, if the checkout is on this branch.
    pub fn of(checkout: Option<&str>, branch: &str, paths: &[String], subject: &str) -> Self {
        Self::of_chosen(checkout, branch, paths, subject, |changed| changed)
    }

    fn of_chosen(
        checkout: Option<&str>,
        branch: &str,
        paths: &[String],
        subject: &str,
        choose: fn(Vec<ChangedFile>) -> Vec<ChangedFile>,
    ) -> Self {
        let attempt = || -> std::result::Result<Self, GitError> {
            let head = git::head_of(checkout)?;
            if head.as_ref().is_some_and(|head| head.busy) {
                return Ok(Self::skipped("A merge, rebase or cherry-pick is under way."));
            }
            if head.and_then(|head| head.branch).as_deref() != Some(branch) {
                return Ok(Self::skipped(format!("The branch {branch} is not checked out.")));
            }
            let (ignored, changed): (Vec<_>, Vec<_>) =
                choose(git::changed_files(checkout, paths)?).into_iter().partition(|file| file.ignored);
            // Stray files inside a named folder do not count, and a project may well ignore `kitty-ops`.
            let is_wanted = |file: &&ChangedFile| {
                paths.iter().any(|path| path.starts_with(MISSIONS) && path.starts_with(&file.path))
            };
            let left_out = ignored
                .iter()
                .find(is_wanted)
                .map_or(Self::unchanged(), |file| Self::skipped(format!("Git ignores {}.", file.path)));
            if changed.is_empty() {
                return Ok(left_out);
            }
            let hash = git::commit_files(checkout, &changed, subject)?;
            Ok(Self {
                commit_created: true,
                commit_hash: Some(hash.clone()),
                commit_hashes: vec![BranchCommit { branch: branch.to_owned(), hash }],
                files_committed: changed.into_iter().map(|file| file.path).collect(),
                ..Self::new(CommitStatus::Committed, None)
            }
            .and(left_out))
        };
        attempt().unwrap_or_else(|error| Refusal::from(error).into())
    }

    pub fn and(mut self, other: Self) -> Self {
        if other.commit_status > self.commit_status {
            (self.commit_status, self.commit_detail) = (other.commit_status, other.commit_detail);
        }
        self.commit_created |= other.commit_created;
        self.commit_hash = self.commit_hash.or(other.commit_hash);
        self.commit_hashes.extend(other.commit_hashes);
        self.files_committed.extend(other.files_committed);
        self
    }
}

/// The project's files are ours to commit only while they are new, and came with new settings.
fn without_users_project_files(mut changed: Vec<ChangedFile>) -> Vec<ChangedFile> {
    let is_new_project = changed.iter().any(|file| file.path == settings::PATH && file.untracked);
    changed.retain(|file| !PROJECT_FILES.contains(&file.path.as_str()) || (is_new_project && file.untracked));
    changed
}

impl From<Refusal> for Commit {
    fn from(cause: Refusal) -> Self {
        let status = if cause.code == Code::DeadlineExceeded { CommitStatus::TimedOut } else { CommitStatus::Failed };
        Self::new(status, Some(cause.message))
    }
}

impl Mission {
    /// The end of every mutating verb. With nothing to write, it still commits what is outstanding.
    pub fn publish<Reply: Serialize>(&self, pending: Pending, reply: Reply) -> Result<Committed<Reply>> {
        let Pending { files, adopts_project_files: adopts, subject, authored } = pending;
        let touches_own_folder = files.paths().any(|path| !path.starts_with(".worktrees/")) || !authored.is_empty();
        files.apply(&self.project, &Committed { reply: &reply, commit: Commit::cut_short() })?;
        // The files have landed, so nothing from here on may fail the verb.
        let commit = Commit::switched_off(&self.project, &self.settings).unwrap_or_else(|| {
            self.commit(&subject, authored, adopts, touches_own_folder).unwrap_or_else(Commit::from)
        });
        Ok(Committed { reply, commit })
    }

    fn commit(&self, subject: &str, authored: Vec<String>, adopts: bool, touches_own_folder: bool) -> Result<Commit> {
        let own = self.commit_own_folder(subject, authored, adopts)?;
        // A clone has the merge rules, but not their drivers. Failing here is no reason to doubt the commit.
        let _ = git::register_merge_drivers();
        let Coordination::CheckedOut(branch) = self.coordination()? else { return Ok(own) };
        let status =
            Commit::of(Some(&self.coordination_worktree()), branch, &file::STATUS.map(|name| self.path(name)), subject);
        Ok(if own.commit_status == CommitStatus::Skipped && !touches_own_folder { status } else { own.and(status) })
    }

    fn commit_own_folder(&self, subject: &str, mut authored: Vec<String>, adopts: bool) -> Result<Commit> {
        // Authored files belong to a later verb's commit only if an earlier verb failed to commit them.
        let reminder = format!(".kittify/runtime/uncommitted/{}.json", self.name);
        let remembered: Option<Vec<String>> = json::read(&reminder).unwrap_or_default();
        authored.extend(remembered.iter().flatten().cloned());
        authored.sort();
        authored.dedup();

        let branch = self.target_branch()?;
        let project_files: Vec<_> = PROJECT_FILES.into_iter().filter(|_| adopts).map(String::from).collect();
        let commit = if self.settings.protects(&self.project, &branch)? {
            Commit::skipped(format!("The branch {branch} is protected."))
        } else {
            let managed = file::MANAGED.map(|name| self.path(name));
            let paths = [&managed[..], &authored, &project_files, &[LIFECYCLE_RECORDS.to_owned()]].concat();
            Commit::of_chosen(None, &branch, &paths, subject, without_users_project_files)
        };

        let mut note = ChangeSet::default();
        match commit.commit_status {
            CommitStatus::Committed | CommitStatus::Unchanged if remembered.is_some() => note.remove(reminder),
            CommitStatus::Skipped | CommitStatus::Failed | CommitStatus::TimedOut if !authored.is_empty() => {
                let left = adopts.then(|| git::changed_files(None, &project_files).ok()).flatten().unwrap_or_default();
                authored.extend(without_users_project_files(left).into_iter().map(|file| file.path));
                note.write(reminder, json::document(authored));
            }
            _ => return Ok(commit),
        }
        note.apply_quietly();
        Ok(commit)
    }
}
