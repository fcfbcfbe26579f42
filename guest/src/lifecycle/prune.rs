//! Deleting checkpoints. Nothing else ever does.

use schemars::JsonSchema;
use serde::Serialize;

use super::{
    checkpoint::{self, Checkpoint, CheckpointId, Kind},
    reply::Reply,
    session::{self, Session},
    task::{Happening, Task, TaskId},
};
use crate::{
    host::snapshots,
    platform::Project,
    refusal::{Code, Result},
    requests::lifecycle::LifecyclePruneRequest,
};

#[derive(Serialize, JsonSchema)]
pub struct Pruning {
    prune: Pruned,
}

#[derive(Serialize, JsonSchema)]
struct Pruned {
    checkpoint_ids: Vec<CheckpointId>,
    freed_bytes: u64,
}

pub fn prune(project: &Project, request: LifecyclePruneRequest) -> Result<Reply<Pruning>> {
    session::with_task(project, &request.task_id, request.current_phase, |session| {
        // Chosen before an interrupted restore is finished, so that the undo of that is never among them.
        let kept = session.task.kept_checkpoints()?;
        let doomed = match (request.checkpoint_id.as_deref(), request.keep) {
            (Some(id), None) => vec![session.task.find(Some(id))?.id],
            (None, Some(count)) => older_than_latest(&kept, count as usize),
            _ => {
                return Err(
                    Code::ErrInvalidRequest.because("Say what to delete, with either --checkpoint-id or --keep.")
                );
            }
        };
        session.settle()?;
        let pruned = delete(session, session.task.kept_checkpoints()?, doomed)?;
        Ok(Reply::success().and(Some(Pruning { prune: pruned })))
    })
}

/// Undo checkpoints do not count towards those that are kept.
fn older_than_latest(checkpoints: &[Checkpoint], count: usize) -> Vec<CheckpointId> {
    let mut saved = checkpoints.iter().rev().filter(|checkpoint| checkpoint.kind != Kind::Undo);
    let ids = checkpoints.iter().map(|checkpoint| checkpoint.id);
    match count.checked_sub(1).map(|skipped| saved.nth(skipped)) {
        None => ids.collect(),
        Some(oldest_kept) => ids.filter(|id| oldest_kept.is_some_and(|oldest| *id < oldest.id)).collect(),
    }
}

fn delete(session: &mut Session, checkpoints: Vec<Checkpoint>, doomed: Vec<CheckpointId>) -> Result<Pruned> {
    let failed =
        |error| checkpoint::refusal(Code::ErrCheckpointFailed, "Pruning stopped, and is safe to repeat", error);
    snapshots::lock().map_err(failed)?;
    let (gone, kept): (Vec<_>, Vec<_>) =
        checkpoints.into_iter().partition(|checkpoint| doomed.contains(&checkpoint.id));
    // Tasks share one store, so a task that cannot be read stops everything before it begins.
    let mut needed: Vec<_> = kept.iter().map(|checkpoint| checkpoint.snapshot.clone()).collect();
    for id in TaskId::all(session.project)?.into_iter().filter(|id| *id != session.task.id) {
        let theirs = Task::read(&id)?.map(|other| other.kept_checkpoints()).transpose()?;
        needed.extend(theirs.into_iter().flatten().map(|checkpoint| checkpoint.snapshot));
    }
    // The task is stored last, so that pruning works on a full disk.
    let task = &mut session.task;
    gone.iter().try_for_each(|checkpoint| snapshots::discard(&task.place(checkpoint.id))).map_err(failed)?;
    let copies: u64 =
        gone.iter().filter(|checkpoint| checkpoint.kind == Kind::Files).map(|checkpoint| checkpoint.bytes).sum();
    let freed_bytes = copies + snapshots::collect(&needed).map_err(failed)?;
    task.checkpoints = kept;
    if !doomed.is_empty() {
        // Housekeeping is not work on the files, so it must not make the task look active to others.
        let last_active = task.updated_at.clone();
        task.record(Happening::Pruned { checkpoint_ids: doomed.clone() });
        task.updated_at = last_active;
    }
    Ok(Pruned { checkpoint_ids: doomed, freed_bytes })
}
