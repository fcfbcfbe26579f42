//! Putting a checkpoint back: check it, save what it replaces, note the intent, and only then write.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Serialize;

use super::{
    checkpoint::{self, Checkpoint, CheckpointId, Draft, Kind},
    paths,
    phase::Phase,
    reply::{Reply, Status},
    session::{self, Session},
    task::{Halt, Happening, Restoring, Task, TaskId},
};
use crate::{
    host::snapshots::{self, Difference, Drift, SnapshotError},
    mission::Mission,
    packages::lanes::Lanes,
    platform::{Project, clock::Time},
    refusal::{Code, Refusal, Result},
    requests::lifecycle::{LifecycleRestoreRequest, LifecycleRollbackRequest},
};

#[derive(Serialize, JsonSchema)]
pub struct Restored {
    checkpoint_id: CheckpointId,
    /// Each of these three lists holds the first 1,000.
    files_restored: Vec<String>,
    files_removed: Vec<String>,
    /// Saved paths that were left alone, because an ignore rule covers them now.
    pub files_ignored: Vec<String>,
    restored_count: usize,
    removed_count: usize,
    /// The task's phase afterwards.
    restored_to_phase: Phase,
    /// Restore this to get back what was replaced. Null if nothing was.
    undo_checkpoint_id: Option<CheckpointId>,
    /// If this request finished an interrupted restore: what it replaced, edits made meanwhile included.
    later_undo_checkpoint_id: Option<CheckpointId>,
    /// The mission's worktrees, which keep their own history.
    worktrees_untouched: Vec<String>,
    dry_run: bool,
}

pub enum Target {
    /// None is the latest.
    Named(Option<String>),
    Before(Phase),
}

pub struct Order {
    pub target: Target,
    pub is_rollback: bool,
    pub dry_run: bool,
    pub force: bool,
}

pub fn restore(project: &Project, request: LifecycleRestoreRequest) -> Result<Reply> {
    let LifecycleRestoreRequest { task_id, current_phase, checkpoint_id, dry_run, force } = request;
    let order = Order { target: Target::Named(checkpoint_id), is_rollback: false, dry_run, force };
    session::with_task(project, &task_id, current_phase, |session| carry_out(session, &order))
}

pub fn rollback(project: &Project, request: LifecycleRollbackRequest) -> Result<Reply> {
    let LifecycleRollbackRequest { task_id, current_phase, checkpoint_id, before, dry_run, force } = request;
    session::with_task(project, &task_id, current_phase, |session| {
        session.task.require_unfinished()?;
        let target = match (checkpoint_id, before) {
            (Some(_), Some(_)) => {
                return Err(Code::ErrInvalidRequest.because("Give --checkpoint-id or --before, not both."));
            }
            (None, Some(phase)) => Target::Before(phase.into()),
            (id, None) => Target::Named(id),
        };
        carry_out(session, &Order { target, is_rollback: true, dry_run, force })
    })
}

pub fn carry_out(session: &mut Session, order: &Order) -> Result<Reply> {
    let task = &session.task;
    let target = match &order.target {
        Target::Named(None) if order.is_rollback => task.latest_in_force()?,
        Target::Named(id) => task.find(id.as_deref())?,
        Target::Before(phase) => task
            .newest(|checkpoint| checkpoint.before == Some(*phase))?
            .ok_or_else(|| task.lacks(&format!("from the way into `{phase}`")))?,
    };
    let target = task.describe(target).map_err(|refusal| refusal.damage_as(Code::ErrRestoreFailed))?.checkpoint;
    let is_repeat =
        task.restoring.is_some_and(|begun| (begun.checkpoint_id, begun.is_rollback) == (target.id, order.is_rollback));
    // A restore that cannot be finished must not stand in the way of one that can.
    let finished = if order.dry_run { None } else { finish_interrupted(session).unwrap_or_default() };
    let mut restored = match finished {
        Some(restored) if is_repeat => restored,
        other => {
            session.finished = other;
            restore_afresh(session, &target, order)?
        }
    };
    if order.is_rollback {
        restored.worktrees_untouched = worktrees(session.project, &session.task).unwrap_or_default();
    }
    let mut reply = Reply::success().with(|data| data.restore = Some(restored));
    reply.status = if order.is_rollback && !order.dry_run { Status::Rollback } else { Status::Success };
    Ok(reply)
}

fn restore_afresh(session: &mut Session, target: &Checkpoint, order: &Order) -> Result<Restored> {
    snapshots::lock().map_err(unchanged)?;
    let differences = snapshots::compare(&session.task.snapshot(target)).map_err(unchanged)?;
    if !order.force {
        spare_other_tasks(session, target, None, &differences)?;
    }
    let mut restored = Restored::new(&session.task, target, &differences, order.is_rollback);
    if order.dry_run {
        return Ok(Restored { dry_run: true, ..restored });
    }
    restored.undo_checkpoint_id = put_back(session, target, differences, order.is_rollback, None)?;
    Ok(restored)
}

/// Puts back what is left of the paths that the interrupted restore chose. The ignore rules that it
/// chose them by may be gone by now, so the choice is not made again.
pub fn finish_interrupted(session: &mut Session) -> Result<Option<Restored>> {
    let Some(Restoring { checkpoint_id, undo_checkpoint_id, is_rollback }) = session.task.restoring else {
        return Ok(None);
    };
    let mut finish = || {
        let target = session.task.find(Some(&checkpoint_id.to_string()))?.clone();
        let undo = session.task.find(Some(&undo_checkpoint_id.to_string()))?;
        let undo_taken = undo.timestamp.clone();
        snapshots::lock().map_err(unchanged)?;
        let chosen = BTreeSet::from_iter(snapshots::paths(&undo.snapshot).map_err(unchanged)?);
        let mut differences = snapshots::compare(&session.task.snapshot(&target)).map_err(unchanged)?;
        differences.retain(|difference| chosen.contains(&difference.path));
        spare_other_tasks(session, &target, Some(&undo_taken), &differences)?;
        let restored = Restored::new(&session.task, &target, &differences, is_rollback);
        let later_undo_checkpoint_id = put_back(session, &target, differences, is_rollback, Some(undo_checkpoint_id))?;
        session.store()?;
        Ok(Some(Restored { undo_checkpoint_id: Some(undo_checkpoint_id), later_undo_checkpoint_id, ..restored }))
    };
    finish().map_err(|Refusal { message, .. }| {
        Code::ErrRestoreFailed.because(format!(
            "The interrupted restore of {checkpoint_id} cannot be finished. {message} Remove the cause, or restore another checkpoint."
        ))
    })
}

/// Gives the new undo checkpoint, if anything had to change. An interrupted restore saves a second
/// one, because its files may have been edited since the first.
fn put_back(
    session: &mut Session,
    target: &Checkpoint,
    differences: Vec<Difference>,
    is_rollback: bool,
    first_undo: Option<CheckpointId>,
) -> Result<Option<CheckpointId>> {
    let changing = differences.into_iter().filter(|difference| difference.drift != Drift::Ignored);
    let paths: Vec<_> = changing.map(|difference| difference.path).collect();
    let mut undo = None;
    if !paths.is_empty() {
        let draft =
            Draft { id: session.task.vacant_id(unchanged)?, kind: Kind::Undo, before: None, began: Time::now() };
        let replaced = snapshots::stage(&paths).map_err(unchanged)?;
        let id = *undo.insert(checkpoint::add(session, draft, replaced).checkpoint.id);
        session.task.restoring =
            Some(Restoring { checkpoint_id: target.id, undo_checkpoint_id: first_undo.unwrap_or(id), is_rollback });
        session.store()?;
        let outcome =
            format!("The restore is partly done, and the task's next request finishes it ({id} has what it replaces)");
        snapshots::put_back().map_err(|error| checkpoint::refusal(Code::ErrRestoreFailed, &outcome, error))?;
    }
    let task = &mut session.task;
    task.restoring = None;
    if is_rollback {
        let phase = task.phase_after_rollback(target);
        task.record(Happening::RolledBack { checkpoint_id: target.id, to: phase });
        task.enter(phase);
        task.halt = Some(Halt::RolledBack);
        task.results.approved_by.take_if(|_| phase <= Phase::Plan);
        task.results.errors.take_if(|_| phase <= Phase::Verify);
    } else {
        task.record(Happening::Restored { checkpoint_id: target.id });
    }
    Ok(undo)
}

fn unchanged(error: SnapshotError) -> Refusal {
    checkpoint::refusal(Code::ErrRestoreFailed, "Nothing was restored", error)
}

/// `checked_until` is when an interrupted restore last asked this.
fn spare_other_tasks(
    session: &Session,
    target: &Checkpoint,
    checked_until: Option<&String>,
    differences: &[Difference],
) -> Result<()> {
    let since = checked_until.unwrap_or(&target.timestamp);
    let refused =
        |why: String| Code::ErrRestoreFailed.because(format!("Nothing was restored: {why} --force restores anyway."));
    let changing = || differences.iter().filter(|difference| difference.is_file && difference.drift != Drift::Ignored);
    if changing().next().is_none() {
        return Ok(());
    }
    for id in TaskId::all(session.project)?.into_iter().filter(|id| *id != session.task.id) {
        let other =
            Task::read(&id).map_err(|damage| refused(format!("task `{id}` cannot be checked. {}", damage.message)))?;
        let Some(other) = other.filter(|other| other.phase != Phase::Complete && other.updated_at >= *since) else {
            continue;
        };
        if let Some(theirs) = changing().find(|difference| paths::scope_holds(&other.scope, &difference.path)) {
            let path = String::from_utf8_lossy(&theirs.path);
            return Err(refused(format!(
                "task `{id}` has been active since {}, and {path} may be its work.",
                target.id
            )));
        }
    }
    Ok(())
}

fn worktrees(project: &Project, task: &Task) -> Option<Vec<String>> {
    let mission = Mission::open(project, task.mission.as_ref()?).ok()?;
    let lanes = Lanes::read(&mission).ok().flatten().into_iter().flat_map(|lanes| lanes.lanes);
    let names = lanes.map(|lane| lane.worktree(&mission)).chain([mission.coordination_worktree()]);
    let folders: Vec<_> = names.map(|name| format!(".worktrees/{name}")).collect();
    let exist = project.exist(&folders)?;
    Some(folders.into_iter().zip(exist).filter_map(|(folder, exists)| exists.then_some(folder)).collect())
}

impl Restored {
    fn new(task: &Task, target: &Checkpoint, differences: &[Difference], is_rollback: bool) -> Self {
        let having = |drifts: &'static [Drift]| {
            let reported =
                differences.iter().filter(|difference| difference.is_file || difference.drift == Drift::Ignored);
            reported.filter(|difference| drifts.contains(&difference.drift)).map(|difference| &difference.path)
        };
        let (restored, removed) = (having(&[Drift::Modified, Drift::Removed]), having(&[Drift::Added]));
        Self {
            checkpoint_id: target.id,
            files_restored: paths::listed(restored.clone()),
            files_removed: paths::listed(removed.clone()),
            files_ignored: paths::listed(having(&[Drift::Ignored])),
            restored_count: restored.count(),
            removed_count: removed.count(),
            restored_to_phase: if is_rollback { task.phase_after_rollback(target) } else { task.phase },
            undo_checkpoint_id: None,
            later_undo_checkpoint_id: None,
            worktrees_untouched: Vec::new(),
            dry_run: false,
        }
    }
}
