//! `pipeline.json`: all that is known of one task.

use std::{collections::BTreeMap, fmt};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{
    checkpoint::{Checkpoint, CheckpointId},
    phase::{Phase, State},
};
use crate::{
    platform::{
        Project,
        clock::{self, Time},
        files,
    },
    refusal::{Code, Refusal, Result},
    requests::lifecycle::TaskPhase,
};

const TASKS: &str = ".agent/state";
/// The version of `pipeline.json` and `manifest.json`.
pub const FORMAT: u32 = 1;
const LONGEST_ID: usize = 128;

/// A name that is safe as a folder's.
#[derive(Clone, PartialEq, Default)]
pub struct TaskId(String);

#[derive(Serialize, Deserialize)]
pub struct Task {
    format: u32,
    /// The folder's name, so that a copied folder is a task of its own.
    #[serde(skip)]
    pub id: TaskId,
    pub trace_id: String,
    pub phase: Phase,
    pub halt: Option<Halt>,
    pub scope: Vec<String>,
    pub mission: Option<String>,
    pub created_at: String,
    pub updated_at: String,
    pub phase_started_at: String,
    /// The owners that `run` was configured with.
    pub owners: BTreeMap<Phase, String>,
    /// The failed attempts since the task was last started.
    pub failures: BTreeMap<Phase, u32>,
    /// The phase's agent has done its work, and `run` waits for a person.
    pub awaits_approval: bool,
    pub results: Results,
    pub restoring: Option<Restoring>,
    pub history: Vec<Event>,
    /// Numbers are never used twice, even after a checkpoint is deleted.
    pub checkpoints_taken: u32,
    pub checkpoints: Vec<Checkpoint>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Halt {
    Failed,
    RolledBack,
}

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Results {
    pub approved_by: Option<String>,
    /// What the last verification found.
    pub errors: Option<u32>,
    pub lessons: Option<String>,
}

/// A restore that has begun to change the project, and has not ended.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Restoring {
    pub checkpoint_id: CheckpointId,
    pub undo_checkpoint_id: CheckpointId,
    pub is_rollback: bool,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Event {
    pub at: String,
    /// The phase that the task was in.
    pub phase: Phase,
    #[serde(flatten)]
    pub what: Happening,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Happening {
    Started,
    Resumed,
    Saved { checkpoint_id: CheckpointId, duration_ms: f64 },
    Advanced { to: Phase, phase_started_at: String },
    Failed { reason: String, will_retry: bool, phase_started_at: String },
    Restored { checkpoint_id: CheckpointId },
    RolledBack { checkpoint_id: CheckpointId, to: Phase },
    Pruned { checkpoint_ids: Vec<CheckpointId> },
}

impl TaskId {
    pub fn parse(text: &str) -> Result<Self> {
        let is_plain = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte));
        if is_plain && text.len() <= LONGEST_ID && text.starts_with(|first: char| first.is_ascii_alphanumeric()) {
            return Ok(Self(text.to_owned()));
        }
        Err(Code::ErrInvalidTask.because(format!(
            "{text:?} is not a task id. Use up to {LONGEST_ID} letters, digits, dots, dashes and underscores, \
             and begin with a letter or a digit."
        )))
    }

    /// Every task's id, sorted.
    pub fn all(project: &Project) -> Result<Vec<Self>> {
        project.reveal(TASKS)?;
        let mut ids = Vec::new();
        for id in files::list(TASKS)?.iter().filter_map(|entry| Self::parse(&entry.name).ok()) {
            ids.extend(files::is_file(&id.pipeline())?.then_some(id));
        }
        Ok(ids)
    }

    pub fn exists(&self, project: &Project) -> Result<bool> {
        project.reveal(TASKS)?;
        files::is_file(&self.pipeline())
    }

    pub fn unknown(&self) -> Refusal {
        Code::ErrInvalidTask
            .because(format!("There is no task `{self}`. `start` creates it, and `list` shows the others."))
    }

    pub fn folder(&self) -> String {
        format!("{TASKS}/{self}")
    }

    pub fn pipeline(&self) -> String {
        format!("{TASKS}/{self}/pipeline.json")
    }
}

impl fmt::Display for TaskId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl Task {
    pub fn new(id: TaskId, scope: Vec<String>, mission: Option<String>) -> Self {
        let now = Time::now().to_string();
        Self {
            format: FORMAT,
            id,
            trace_id: clock::random_hex(),
            phase: Phase::Input,
            halt: None,
            scope,
            mission,
            created_at: now.clone(),
            updated_at: now.clone(),
            phase_started_at: now,
            owners: BTreeMap::new(),
            failures: BTreeMap::new(),
            awaits_approval: false,
            results: Results::default(),
            restoring: None,
            history: Vec::new(),
            checkpoints_taken: 0,
            checkpoints: Vec::new(),
        }
    }

    /// For a request that only reads.
    pub fn open(project: &Project, id: &str) -> Result<Self> {
        let id = TaskId::parse(id)?;
        project.reveal(TASKS)?;
        Self::read(&id)?.ok_or_else(|| id.unknown())
    }

    pub fn read(id: &TaskId) -> Result<Option<Self>> {
        Ok(read_stored(&id.pipeline())?.map(|task| Self { id: id.clone(), ..task }))
    }

    pub fn state(&self) -> State {
        match self.halt {
            Some(Halt::Failed) => State::Failed,
            Some(Halt::RolledBack) => State::RolledBack,
            None => self.phase.state(),
        }
    }

    pub fn owner(&self) -> Option<&str> {
        self.owners.get(&self.phase).map(String::as_str).or(self.phase.default_owner())
    }

    pub fn require_phase(&self, claimed: Option<TaskPhase>) -> Result<()> {
        match claimed.map(Phase::from).filter(|claimed| *claimed != self.phase) {
            Some(claimed) => {
                let message =
                    format!("Task `{}` is in `{}`, not in `{claimed}`. Nothing was done.", self.id, self.phase);
                Err(Code::ErrInvalidRequest.because(message))
            }
            None => Ok(()),
        }
    }

    pub fn require_unfinished(&self) -> Result<()> {
        let ended = || format!("Task `{}` is complete. `restore` still puts its checkpoints back.", self.id);
        if self.phase == Phase::Complete { Err(Code::ErrInvalidTask.because(ended())) } else { Ok(()) }
    }

    pub fn require_running(&self) -> Result<()> {
        let remedy = match self.halt {
            None => return self.require_unfinished(),
            Some(Halt::Failed) => "has failed. Use `rollback`, then `start`",
            Some(Halt::RolledBack) => "was rolled back. `start` resumes it",
        };
        Err(Code::ErrInvalidTask.because(format!("Task `{}` {remedy}.", self.id)))
    }

    pub fn record(&mut self, what: Happening) {
        self.updated_at = Time::now().to_string();
        self.history.push(Event { at: self.updated_at.clone(), phase: self.phase, what });
    }

    pub fn enter(&mut self, phase: Phase) {
        (self.phase, self.phase_started_at, self.awaits_approval) = (phase, Time::now().to_string(), false);
    }
}

/// Reads one of the lifecycle's own files, unless a later release wrote it.
pub fn read_stored<T: DeserializeOwned>(path: &str) -> Result<Option<T>> {
    #[derive(Deserialize)]
    struct Versioned {
        format: u32,
    }
    let Some(bytes) = files::bytes(path, files::LOG_LIMIT)? else { return Ok(None) };
    let damaged = |error| Refusal::damaged(path, format_args!("it is damaged: {error}"));
    match serde_json::from_slice(&bytes).map_err(damaged)? {
        Versioned { format: FORMAT } => serde_json::from_slice(&bytes).map(Some).map_err(damaged),
        Versioned { format } => {
            Err(Refusal::damaged(path, format_args!("it has format {format}, which needs a newer Purrser")))
        }
    }
}
