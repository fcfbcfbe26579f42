//! The requests that only read. `status` and `list` need nothing but WASI.

use schemars::JsonSchema;
use serde::Serialize;

use super::{
    checkpoint::{self, Checkpoint, CheckpointId},
    paths,
    reply::{self, Pipeline, Reply},
    task::{Event, Results, Task, TaskId},
};
use crate::{
    host::snapshots::{self, Drift},
    platform::Project,
    refusal::{Code, Result},
    requests::lifecycle::{LifecycleDiffRequest, LifecycleListRequest, LifecycleStatusRequest},
};

#[derive(Serialize, JsonSchema)]
pub struct Listing {
    tasks: Vec<Listed>,
}

#[derive(Serialize, JsonSchema)]
pub struct Comparison {
    diff: Diff,
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
enum Listed {
    Whole(Box<Overview>),
    Damaged { task_id: String, error: Damage },
}

#[derive(Serialize, JsonSchema)]
struct Overview {
    #[serde(flatten)]
    pipeline: Pipeline,
    scope: Vec<String>,
    mission: Option<String>,
    created_at: String,
    updated_at: String,
    results: Results,
    history: Vec<Event>,
    checkpoints: Vec<Checkpoint>,
}

#[derive(Serialize, JsonSchema)]
struct Damage {
    code: String,
    message: String,
}

#[derive(Serialize, JsonSchema)]
struct Diff {
    checkpoint_id: CheckpointId,
    /// Each of these three lists holds the first 1,000.
    added: Vec<String>,
    modified: Vec<String>,
    removed: Vec<String>,
    /// Saved paths that were not compared, because an ignore rule covers them now.
    ignored: Vec<String>,
    /// How many files differ in all.
    file_count: usize,
}

pub fn status(project: &Project, request: LifecycleStatusRequest) -> Result<Reply> {
    reply::answer(project, || {
        let task = Task::open(project, &request.task_id)?;
        task.require_phase(request.current_phase)?;
        let latest = task.latest()?.map(|latest| task.describe(latest)).transpose();
        Ok(match latest {
            Ok(latest) => Reply::about(&task).with(|data| data.checkpoint = latest),
            // The phase is still worth knowing.
            Err(damage) => Reply::about(&task).warning(project, &damage.code.wire_name(), damage.message),
        })
    })
}

pub fn list(project: &Project, request: LifecycleListRequest) -> Result<Reply<Listing>> {
    reply::answer(project, || {
        let listed = |id: TaskId| {
            let whole = Task::read(&id).and_then(|task| overview(task.ok_or_else(|| id.unknown())?));
            whole.unwrap_or_else(|refusal| Listed::Damaged {
                task_id: id.to_string(),
                error: Damage { code: refusal.code.wire_name(), message: refusal.message },
            })
        };
        let tasks = match request.task_id {
            Some(id) => vec![overview(Task::open(project, &id)?)?],
            None => TaskId::all(project)?.into_iter().map(listed).collect(),
        };
        Ok(Reply::success().and(Some(Listing { tasks })))
    })
}

fn overview(task: Task) -> Result<Listed> {
    let (pipeline, checkpoints) = ((&task).into(), task.kept_checkpoints()?);
    let Task { scope, mission, created_at, updated_at, results, history, .. } = task;
    Ok(Listed::Whole(Box::new(Overview {
        pipeline,
        scope,
        mission,
        created_at,
        updated_at,
        results,
        history,
        checkpoints,
    })))
}

pub fn diff(project: &Project, request: LifecycleDiffRequest) -> Result<Reply<Comparison>> {
    reply::answer(project, || {
        if !project.can_inspect() {
            return Err(Code::UnsupportedCapability
                .because("`diff` reads the project's files, and this host offers only its state."));
        }
        let task = Task::open(project, &request.task_id)?;
        task.require_phase(request.current_phase)?;
        let target = task.find(request.checkpoint_id.as_deref())?;
        let mut differences = snapshots::compare(&task.snapshot(target))
            .map_err(|error| checkpoint::refusal(Code::ErrRestoreFailed, "The files cannot be compared", error))?;
        let ignored =
            paths::listed(differences.iter().filter(|found| found.drift == Drift::Ignored).map(|found| &found.path));
        differences.retain(|difference| difference.is_file && difference.drift != Drift::Ignored);
        let having =
            |drift| paths::listed(differences.iter().filter(|found| found.drift == drift).map(|found| &found.path));
        let diff = Diff {
            checkpoint_id: target.id,
            added: having(Drift::Added),
            modified: having(Drift::Modified),
            removed: having(Drift::Removed),
            ignored,
            file_count: differences.len(),
        };
        Ok(Reply::about(&task).and(Some(Comparison { diff })))
    })
}
