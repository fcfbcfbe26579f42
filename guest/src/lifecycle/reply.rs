//! The lifecycle reply, which is the `data` of an envelope.

use schemars::JsonSchema;
use serde::Serialize;

use super::{
    checkpoint::{CheckpointId, Described},
    context::Usage,
    inspect::{Diff, Listed},
    phase::{Phase, State},
    prune::Pruned,
    restore::Restored,
    run::Instruction,
    task::{Event, Task},
};
use crate::{
    platform::Project,
    refusal::{Code, Refusal, Result},
};

const CONTRACT_VERSION: &str = "2.0.0";

#[derive(Default, Serialize, JsonSchema)]
pub struct Reply {
    pub status: Status,
    pub data: Data,
    pub error: Option<Problem>,
    /// Makes the envelope a failure.
    #[serde(skip)]
    pub refusal: Option<Refusal>,
}

#[derive(Clone, Copy, Default, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    #[default]
    Success,
    Rollback,
    Blocked,
    Error,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct Data {
    pub pipeline: Option<Pipeline>,
    pub checkpoint: Option<Described>,
    pub restore: Option<Restored>,
    pub context: Option<Usage>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tasks: Option<Vec<Listed>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diff: Option<Diff>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prune: Option<Pruned>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run: Option<Instruction>,
    /// What this request added to the task's history.
    pub events: Vec<Event>,
    metadata: Metadata,
}

#[derive(Serialize, JsonSchema)]
pub struct Pipeline {
    task_id: String,
    current_phase: Phase,
    next_phase: Option<Phase>,
    phase_owner: Option<String>,
    phases_completed: &'static [Phase],
    /// The phases after the current one.
    phases_remaining: &'static [Phase],
    state: State,
    /// The checkpoint of a restore that was cut short. The task's next request that writes finishes it.
    interrupted_restore: Option<CheckpointId>,
    trace_id: String,
}

#[derive(Serialize, JsonSchema)]
struct Metadata {
    contract_version: &'static str,
    backward_compatibility: &'static str,
}

#[derive(Serialize, JsonSchema)]
pub struct Problem {
    code: String,
    message: String,
    request_type: String,
    recoverable: bool,
}

impl Default for Metadata {
    fn default() -> Self {
        Self { contract_version: CONTRACT_VERSION, backward_compatibility: "breaking" }
    }
}

impl From<&Task> for Pipeline {
    fn from(task: &Task) -> Self {
        Self {
            task_id: task.id.to_string(),
            current_phase: task.phase,
            next_phase: task.phase.next(),
            phase_owner: task.owner().map(String::from),
            phases_completed: task.phase.earlier(),
            phases_remaining: task.phase.later(),
            state: task.state(),
            interrupted_restore: task.restoring.map(|restoring| restoring.checkpoint_id),
            trace_id: task.trace_id.clone(),
        }
    }
}

impl Reply {
    pub fn about(task: &Task) -> Self {
        let mut reply = Self::default();
        reply.data.pipeline = Some(task.into());
        reply
    }

    pub fn with(mut self, fill: impl FnOnce(&mut Data)) -> Self {
        fill(&mut self.data);
        self
    }

    /// Adds advice to a success.
    pub fn warning(self, project: &Project, code: &str, message: String) -> Self {
        let request_type = request_type(project).to_owned();
        Self { error: Some(Problem { code: code.to_owned(), message, request_type, recoverable: true }), ..self }
    }

    pub fn failing(self, status: Status, refusal: Refusal) -> Self {
        Self { status, refusal: Some(refusal), ..self }
    }

    pub fn blocked(refusal: Refusal) -> Self {
        Self::default().failing(Status::Blocked, refusal)
    }

    pub fn error(refusal: Refusal) -> Self {
        Self::default().failing(Status::Error, refusal)
    }
}

/// Gives every failure, whatever raised it, the shape of a lifecycle reply.
pub fn answer(project: &Project, work: impl FnOnce() -> Result<Reply>) -> Result<Reply> {
    let mut reply = work().unwrap_or_else(Reply::error);
    let Some(Refusal { code, message, .. }) = reply.refusal.take() else { return Ok(reply) };
    let request_type = request_type(project);
    let code = match (code, request_type) {
        (Code::WriteFailed | Code::PathRefused, "restore" | "rollback") => Code::ErrRestoreFailed,
        (Code::WriteFailed | Code::PathRefused, "checkpoint" | "advance") => Code::ErrCheckpointFailed,
        (Code::MissionNotFound | Code::MissionAmbiguous | Code::InvalidMission, "start") => Code::ErrInvalidRequest,
        (code, _) => code,
    };
    let recoverable =
        !matches!(code, Code::ErrVerifyRequired | Code::ErrPhaseSkip | Code::ErrRestoreFailed | Code::FileUnreadable);
    reply.error = Some(Problem {
        code: code.wire_name(),
        message: message.clone(),
        request_type: request_type.to_owned(),
        recoverable,
    });
    Err(code.because(message).with_all(reply))
}

fn request_type(project: &Project) -> &str {
    match project.verb.trim_start_matches("lifecycle-") {
        "step" => "run",
        name => name,
    }
}
