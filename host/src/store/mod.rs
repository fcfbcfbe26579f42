//! The one write path: locks, and change sets that land whole or not at all.

pub mod folders;
mod journal;
pub mod layout;
pub mod lock;
mod staging;
pub mod tasks;

use std::{
    collections::{BTreeMap, BTreeSet},
    fs::File,
    io, mem,
    path::{Path, PathBuf},
    sync::Arc,
    time::Instant,
};

use cap_std::{ambient_authority, fs::Dir};
use journal::{Draft, Journal};
use lock::Sharing;

use crate::{
    ErrorCode, Project, WriteStep,
    call::{Gate, Interruption},
    git::Repository,
    os,
    sandbox::wit::writes::{Change, LockScope, WriteError},
};

/// Staged files are synced in batches of this many, to stay well under the limit on open files.
const SYNC_BATCH: usize = 64;

/// The project's state files, as one call sees them.
pub struct Store {
    project: Project,
    root: Dir,
    prefix: String,
    lock_folder: PathBuf,
    locks: BTreeMap<String, File>,
    /// Held until the call first locks or writes.
    view: Option<File>,
    gate: Arc<Gate>,
    patience: Instant,
}

impl Store {
    pub fn open(
        project: &Project,
        repository: Option<&Repository>,
        gate: Arc<Gate>,
        patience: Instant,
    ) -> Result<Self, Interruption> {
        let root = Dir::open_ambient_dir(&project.root, ambient_authority()).map_err(|error| {
            Interruption::new(ErrorCode::FileUnreadable, format!("{}: {error}.", project.root.display()))
        })?;
        let (lock_folder, prefix) = match repository {
            Some(repository) => (repository.common_dir.join("spec-kitty-locks"), repository.prefix.clone()),
            None => (project.root.join(layout::LOCKS), String::new()),
        };
        Ok(Self {
            project: project.clone(),
            root,
            prefix,
            lock_folder,
            locks: BTreeMap::new(),
            view: None,
            gate,
            patience,
        })
    }

    pub fn root(&self) -> &Dir {
        &self.root
    }

    /// Finishes what a crash left, and keeps renames out while the call only reads. A call that goes
    /// on to write relies on the locks that it takes instead.
    pub fn begin(&mut self) -> Result<(), Interruption> {
        let view = self.settled_view().map_err(|error| match WriteError::from(error) {
            WriteError::TimedOut => {
                Interruption::new(ErrorCode::DeadlineExceeded, "Another call kept the project locked.")
            }
            WriteError::Refused(message) => Interruption::new(ErrorCode::PathRefused, message),
            WriteError::Failed(message) | WriteError::Unfinished(message) => Interruption::new(
                ErrorCode::WriteFailed,
                format!("An interrupted change cannot be finished: {message}"),
            ),
        })?;
        self.view = Some(view);
        Ok(())
    }

    /// A shared lock, taken at a moment when no change is half made.
    pub fn settled_view(&self) -> io::Result<File> {
        loop {
            let view = lock::lock_view(&self.project.root, Sharing::Shared, self.patience)?;
            let Some(journals) = self.unfinished_journals()? else { return Ok(view) };
            drop(view);
            let _alone = lock::lock_view(&self.project.root, Sharing::Exclusive, self.patience)?;
            for journal in journal::pending(&journals, &self.prefix)? {
                journal.replay(&self.root, &journals, || Ok(()))?;
            }
        }
    }

    /// A folder in which a journal waits. It also sweeps up after writers that died before they had one.
    fn unfinished_journals(&self) -> io::Result<Option<Dir>> {
        for path in [layout::JOURNALS, layout::TASK_JOURNALS] {
            // Every call asks, and nearly always there is nothing. Only what is to be used needs a walk that follows no link.
            if is_empty(&self.project.root.join(path)) {
                continue;
            }
            let journals = match folders::open(&self.root, path) {
                Ok(Some(journals)) => journals,
                // Missions work whatever `.agent` is, and a task's own call says what is wrong with it.
                Err(error) if path == layout::JOURNALS => return Err(error),
                _ => continue,
            };
            // Dead drafts are only litter, which a caller that cannot write may leave.
            let _ = journal::sweep(&journals);
            if !journal::pending(&journals, &self.prefix)?.is_empty() {
                return Ok(Some(journals));
            }
        }
        Ok(None)
    }

    pub fn lock(&mut self, scope: &LockScope) -> Result<(), WriteError> {
        let name = match scope {
            LockScope::Mission(mission) if layout::is_plain_name(mission) => format!("{mission}.status.lock"),
            LockScope::Task(task) if layout::is_task_name(task) => format!("{}/{task}", layout::TASKS),
            LockScope::Mission(mission) | LockScope::Task(mission) => {
                return Err(WriteError::Refused(format!("{mission} is not a plain name.")));
            }
            LockScope::Project => "project.lock".to_owned(),
        };
        self.view = None;
        if !self.locks.contains_key(&name) {
            let file = if let LockScope::Task(task) = scope {
                tasks::lock(&self.root, task, self.patience)?
            } else {
                if self.lock_folder.ends_with(layout::LOCKS) {
                    folders::create(&self.root, layout::LOCKS)?;
                }
                lock::lock_file(&self.lock_folder.join(&name), self.patience)?
            };
            self.locks.insert(name, file);
            // The lock's last holder may have died in the middle of a change.
            self.settled_view()?;
        }
        Ok(())
    }

    pub fn held_locks(&self) -> impl Iterator<Item = &File> {
        self.locks.values()
    }

    /// Closing the locks would not do: a hook's background job may still have a copy of the descriptor.
    pub fn release(&mut self) {
        mem::take(&mut self.locks).into_values().chain(self.view.take()).for_each(|lock| drop(lock.unlock()));
    }

    /// Says whether anything had to change.
    pub fn apply(&mut self, changes: &[Change]) -> Result<bool, WriteError> {
        self.view = None;
        if changes.iter().map(|change| &change.path).collect::<BTreeSet<_>>().len() < changes.len() {
            return Err(WriteError::Refused("A change set names one path twice.".into()));
        }
        let is_of_tasks = changes.iter().all(|change| layout::is_task_record(&change.path));
        let journals = folders::create(&self.root, if is_of_tasks { layout::TASK_JOURNALS } else { layout::JOURNALS })?;

        let Some(draft) = self.stage(&journals, changes)? else { return Ok(false) };
        self.observe(WriteStep::Staged)?;

        let alone = lock::lock_view(&self.project.root, Sharing::Exclusive, self.patience + self.gate.extension())?;
        if !self.gate.pass() {
            return Err(WriteError::TimedOut);
        }
        let published = if let Some((staged, path)) = draft.lone_file() {
            let (parent, name) = folders::split(path);
            let folder = folders::create(&self.root, parent)?;
            journals.rename(staged, &folder, name)?;
            self.observe(WriteStep::Renamed).and_then(|()| os::sync_folder(&folder))
        } else {
            self.publish(&journals, &draft.seal()?)
        };
        drop(alone);
        published
            .and_then(|()| self.observe(WriteStep::Published))
            .map_err(|error| WriteError::Unfinished(format!("{error}.")))?;
        Ok(true)
    }

    fn stage<'a>(&self, journals: &'a Dir, changes: &[Change]) -> io::Result<Option<Draft<'a>>> {
        let mut draft = Draft::new(journals)?;
        let (mut entries, mut unsynced) = (Vec::new(), Vec::new());
        for (number, change) in changes.iter().enumerate() {
            self.observe(WriteStep::Staging)?;
            let staged = staging::stage(&self.root, journals, &draft.staged_name(number), change);
            let named =
                |error: io::Error| io::Error::new(error.kind(), format!("{} cannot be written: {error}", change.path));
            if let Some((entry, file)) = staged.map_err(named)? {
                entries.push(entry);
                unsynced.extend(file);
            }
            if unsynced.len() == SYNC_BATCH {
                unsynced.drain(..).try_for_each(|file| file.sync_data())?;
            }
        }
        if entries.is_empty() {
            return Ok(None);
        }
        draft.write(entries)?;
        unsynced.iter().try_for_each(cap_std::fs::File::sync_data)?;
        Ok(Some(draft))
    }

    fn publish(&self, journals: &Dir, journal: &Journal) -> io::Result<()> {
        self.observe(WriteStep::Journaled)?;
        journal.replay(&self.root, journals, || self.observe(WriteStep::Renamed))
    }

    pub fn observe(&self, step: WriteStep) -> io::Result<()> {
        self.project.options.observer.as_ref().map_or(Ok(()), |observer| observer(step))
    }
}

fn is_empty(folder: &Path) -> bool {
    folder
        .read_dir()
        .map_or_else(|error| error.kind() == io::ErrorKind::NotFound, |mut entries| entries.next().is_none())
}

impl Drop for Store {
    fn drop(&mut self) {
        self.release();
    }
}

impl From<io::Error> for WriteError {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::TimedOut => Self::TimedOut,
            folders::LINK => Self::Refused(format!("{error}.")),
            _ => Self::Failed(format!("{error}.")),
        }
    }
}
