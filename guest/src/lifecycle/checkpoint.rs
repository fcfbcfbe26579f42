//! Saving checkpoints, and finding them again.

use std::{borrow::Cow, fmt};

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Serialize};

use super::{
    paths,
    phase::Phase,
    reply::Reply,
    session::{self, Session},
    task::{self, FORMAT, Happening, Task},
};
use crate::{
    formats::json,
    host::snapshots::{self, CheckpointFolder, Saved, Snapshot, SnapshotError},
    platform::{Project, clock::Time, files},
    refusal::{Code, Refusal, Result},
    requests::lifecycle::LifecycleCheckpointRequest,
};

/// Spelled `checkpoint_3`.
#[derive(Clone, Copy, PartialEq, PartialOrd, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct CheckpointId(u32);

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// The task's whole scope.
    Scope,
    /// The files that were named.
    Files,
    /// What a restore replaced.
    Undo,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Checkpoint {
    pub id: CheckpointId,
    pub kind: Kind,
    pub timestamp: String,
    /// The phase that it was saved in.
    pub phase: Phase,
    /// The phase that it was saved on the way into.
    pub before: Option<Phase>,
    pub file_count: u64,
    /// The size of its files.
    pub bytes: u64,
    /// The disk that saving it took.
    pub stored_bytes: u64,
    /// The hash of its content.
    pub snapshot: String,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Described {
    #[serde(flatten)]
    pub checkpoint: Checkpoint,
    /// The first 1,000.
    files: Vec<String>,
    /// Sockets, pipes and devices.
    skipped: Vec<String>,
}

/// `manifest.json`.
#[derive(Serialize, Deserialize)]
struct Manifest {
    format: u32,
    #[serde(flatten)]
    described: Described,
}

pub fn checkpoint(project: &Project, request: LifecycleCheckpointRequest) -> Result<Reply> {
    session::with_task(project, &request.task_id, request.current_phase, |session| {
        let named = paths::normalize(project, &request.files)?;
        session.settle()?;
        session.task.require_unfinished()?;
        let saved = save(session, &named, None)?;
        Ok(Reply::success().with(|data| data.checkpoint = Some(saved)))
    })
}

/// Saves the named files, or else the task's scope.
pub fn save(session: &mut Session, named: &[String], before: Option<Phase>) -> Result<Described> {
    let (began, task) = (Time::now(), &session.task);
    let failed = |error| refusal(Code::ErrCheckpointFailed, "Nothing was saved", error);
    let id = task.vacant_id(failed)?;
    let (kind, covered) = if named.is_empty() { (Kind::Scope, &task.scope[..]) } else { (Kind::Files, named) };
    let (selection, copies) = (paths::selection(covered), (kind == Kind::Files).then(|| task.place(id)));
    let like =
        task.checkpoints.iter().rfind(|earlier| earlier.kind == Kind::Scope).map(|earlier| &earlier.snapshot[..]);
    let attempt = || snapshots::save(&selection, copies.as_ref(), like);
    let saved = match attempt() {
        Err(SnapshotError::Failed(_)) => attempt(),
        outcome => outcome,
    };
    let described = add(session, Draft { id, kind, before, began }, saved.map_err(failed)?);
    session.task.record(Happening::Saved { checkpoint_id: id, duration_ms: Time::now().milliseconds_since(began) });
    Ok(described)
}

/// What is known of a checkpoint before its files are saved.
pub struct Draft {
    pub id: CheckpointId,
    pub kind: Kind,
    pub before: Option<Phase>,
    pub began: Time,
}

/// Makes a snapshot one of the task's checkpoints.
pub fn add(session: &mut Session, Draft { id, kind, before, began }: Draft, saved: Saved) -> Described {
    let Saved { id: snapshot, files, file_count, bytes, stored_bytes, skipped } = saved;
    let (task, timestamp) = (&mut session.task, began.to_string());
    let checkpoint =
        Checkpoint { id, kind, timestamp, phase: task.phase, before, file_count, bytes, stored_bytes, snapshot };
    task.checkpoints.push(checkpoint.clone());
    task.checkpoints_taken = id.0;
    let described = Described { checkpoint, files: paths::listed(&files), skipped: paths::listed(&skipped) };
    let manifest = Manifest { format: FORMAT, described };
    session.files.write(task.manifest(id), json::compact(&manifest) + "\n");
    manifest.described
}

/// `outcome` says what the failure left behind.
pub fn refusal(code: Code, outcome: &str, error: SnapshotError) -> Refusal {
    code.because(match error {
        SnapshotError::TimedOut => format!("{outcome}: time ran out. Allow more with --timeout."),
        SnapshotError::Failed(why) => format!("{outcome}: {why}."),
    })
}

impl Task {
    pub fn place(&self, id: CheckpointId) -> CheckpointFolder {
        CheckpointFolder { task: self.id.to_string(), number: id.0 }
    }

    fn manifest(&self, id: CheckpointId) -> String {
        format!("{}/{id}/manifest.json", self.id.folder())
    }

    /// False once its folder has been deleted, by `prune` or by hand.
    pub fn still_has(&self, id: CheckpointId) -> Result<bool> {
        files::is_folder(&format!("{}/{id}", self.id.folder()))
    }

    pub fn kept_checkpoints(&self) -> Result<Vec<Checkpoint>> {
        let kept = |checkpoint: &Checkpoint| {
            self.still_has(checkpoint.id).map(|has| has.then(|| checkpoint.clone())).transpose()
        };
        self.checkpoints.iter().filter_map(kept).collect()
    }

    /// The next id. It clears away the copies of a save that was killed before it had a manifest.
    pub fn vacant_id(&self, failed: impl Fn(SnapshotError) -> Refusal) -> Result<CheckpointId> {
        let mut id = CheckpointId(self.checkpoints_taken + 1);
        while files::is_file(&self.manifest(id))? {
            id.0 += 1;
        }
        if self.still_has(id)? {
            snapshots::discard(&self.place(id)).map_err(failed)?;
        }
        Ok(id)
    }

    /// The newest checkpoint that `wanted` accepts.
    pub fn newest(&self, wanted: impl Fn(&Checkpoint) -> bool) -> Result<Option<&Checkpoint>> {
        for checkpoint in self.checkpoints.iter().rev().filter(|checkpoint| wanted(checkpoint)) {
            if self.still_has(checkpoint.id)? {
                return Ok(Some(checkpoint));
            }
        }
        Ok(None)
    }

    pub fn latest(&self) -> Result<Option<&Checkpoint>> {
        self.newest(|checkpoint| checkpoint.kind != Kind::Undo)
    }

    /// A rollback never moves a task forwards, past the criteria in between.
    pub fn phase_after_rollback(&self, target: &Checkpoint) -> Phase {
        target.phase.min(self.phase)
    }

    /// The latest checkpoint, apart from those of work that an earlier rollback gave up.
    pub fn latest_in_force(&self) -> Result<&Checkpoint> {
        let mut abandoned = Vec::new();
        let mut saved = Vec::new();
        for event in &self.history {
            match event.what {
                Happening::Saved { checkpoint_id, .. } => saved.push(checkpoint_id),
                Happening::RolledBack { checkpoint_id, .. } => {
                    abandoned.retain(|id| *id != checkpoint_id);
                    abandoned.extend(saved.iter().filter(|id| **id > checkpoint_id));
                }
                _ => {}
            }
        }
        let is_in_force =
            |checkpoint: &Checkpoint| checkpoint.kind != Kind::Undo && !abandoned.contains(&checkpoint.id);
        self.newest(is_in_force)?.ok_or_else(|| self.lacks("to roll back to"))
    }

    /// The checkpoint that a request names, or else the latest.
    pub fn find(&self, given: Option<&str>) -> Result<&Checkpoint> {
        let found = match given.map(|given| CheckpointId::try_from(given.to_owned())) {
            Some(id) => self.newest(|checkpoint| id == Ok(checkpoint.id))?,
            None => self.latest()?,
        };
        found.ok_or_else(|| self.lacks(&given.map_or("yet".to_owned(), |given| format!("`{given}`"))))
    }

    pub fn lacks(&self, which: &str) -> Refusal {
        Code::ErrRestoreFailed
            .because(format!("Task `{}` has no checkpoint {which}. `list` shows those that it has.", self.id))
    }

    pub fn describe(&self, checkpoint: &Checkpoint) -> Result<Described> {
        let path = self.manifest(checkpoint.id);
        match task::read_stored::<Manifest>(&path)? {
            Some(Manifest { described, .. }) if described.checkpoint.snapshot == checkpoint.snapshot => Ok(described),
            Some(_) => Err(Refusal::damaged(&path, "it is damaged: it describes another checkpoint")),
            None => Err(Refusal::damaged(&path, "it is missing")),
        }
    }

    pub fn snapshot(&self, checkpoint: &Checkpoint) -> Snapshot {
        Snapshot {
            id: checkpoint.snapshot.clone(),
            copies: (checkpoint.kind == Kind::Files).then(|| self.place(checkpoint.id)),
        }
    }
}

impl fmt::Display for CheckpointId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "checkpoint_{}", self.0)
    }
}

impl From<CheckpointId> for String {
    fn from(id: CheckpointId) -> Self {
        id.to_string()
    }
}

impl TryFrom<String> for CheckpointId {
    type Error = std::num::ParseIntError;

    /// The number alone will do.
    fn try_from(text: String) -> std::result::Result<Self, Self::Error> {
        text.strip_prefix("checkpoint_").unwrap_or(&text).parse().map(Self)
    }
}

impl JsonSchema for CheckpointId {
    fn schema_name() -> Cow<'static, str> {
        "CheckpointId".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        String::json_schema(generator)
    }
}
