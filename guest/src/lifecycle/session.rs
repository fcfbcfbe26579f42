//! One request's hold on a task: its lock, and the changes that are yet to be stored.

use std::mem;

use serde::Serialize;

use super::{
    reply::{self, Reply},
    restore::{self, Restored},
    task::{Task, TaskId},
};
use crate::{
    formats::json,
    host::writes::LockScope,
    platform::{ChangeSet, Project},
    refusal::Result,
    requests::lifecycle::TaskPhase,
};

pub struct Session<'a> {
    pub project: &'a Project,
    pub task: Task,
    /// Stored together with `pipeline.json`.
    pub files: ChangeSet,
    /// How long the history was when the request began.
    known_events: usize,
    /// The interrupted restore that this request finished first.
    pub finished: Option<Restored>,
}

/// Answers a request that may change a task. If `work` refuses, nothing that it has not stored is kept.
pub fn with_task<More: Serialize>(
    project: &Project,
    id: &str,
    claimed_phase: Option<TaskPhase>,
    work: impl FnOnce(&mut Session) -> Result<Reply<More>>,
) -> Result<Reply<More>> {
    reply::answer(project, || {
        let id = TaskId::parse(id)?;
        // Taking the lock would create the task's folder.
        if !id.exists(project)? {
            return Err(id.unknown());
        }
        let mut session = Session::new(project, lock(project, &id)?.ok_or_else(|| id.unknown())?);
        session.task.require_phase(claimed_phase)?;
        session.conclude(work)
    })
}

/// The task is this call's alone from here on. None if it does not exist yet.
pub fn lock(project: &Project, id: &TaskId) -> Result<Option<Task>> {
    project.lock(&LockScope::Task(id.to_string()))?;
    Task::read(id)
}

impl<'a> Session<'a> {
    pub fn new(project: &'a Project, task: Task) -> Self {
        Self { project, known_events: task.history.len(), task, files: ChangeSet::default(), finished: None }
    }

    /// Does the work, and stores what it changed.
    pub fn conclude<More: Serialize>(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<Reply<More>>,
    ) -> Result<Reply<More>> {
        let before = json::compact(&self.task);
        let mut reply = work(self).map_err(|mut refusal| {
            if self.finished.is_some() {
                refusal.message += " An interrupted restore was finished first: `list` shows its undo checkpoints.";
            }
            refusal
        })?;
        reply.data.restore = reply.data.restore.or(self.finished.take());
        reply.data.pipeline = Some((&self.task).into());
        reply.data.events = self.task.history[self.known_events..].to_vec();
        if json::compact(&self.task) != before {
            // A receipt can only promise a success.
            if reply.refusal.is_some() {
                self.store()?;
            } else {
                self.changes().apply(self.project, &reply)?;
            }
        }
        Ok(reply)
    }

    /// Stores the task as it is now, before the request's outcome is known.
    pub fn store(&mut self) -> Result<()> {
        self.changes().apply_as_step()
    }

    /// Finishes a restore that was cut short, so that the request sees whole files.
    pub fn settle(&mut self) -> Result<()> {
        self.finished = restore::finish_interrupted(self)?;
        Ok(())
    }

    fn changes(&mut self) -> ChangeSet {
        let mut files = mem::take(&mut self.files);
        files.write(self.task.id.pipeline(), json::compact(&self.task) + "\n");
        files
    }
}
