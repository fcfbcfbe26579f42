//! The lifecycle reply, which is the `data` of an envelope.

use schemars::JsonSchema;
use serde::Serialize;

use super::{
    checkpoint::{CheckpointId, Described},
    context::Usage,
    phase::{Phase, State},
    restore::Restored,
    task::{Event, Task},
};
use crate::{
    platform::Project,
    refusal::{Code, Refusal, Result},
};

const CONTRACT_VERSION: &str = "2.0.0";

#[derive(Serialize, JsonSchema)]
pub struct Reply<More = Nothing> {
    pub status: Status,
    pub data: Data<More>,
    pub error: Option<Problem>,
    /// Makes the envelope a failure.
    #[serde(skip)]
    pub refusal: Option<Refusal>,
}

#[derive(Serialize, JsonSchema)]
pub struct Nothing {}

#[derive(Clone, Copy, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Success,
    Rollback,
    Blocked,
    Error,
}

#[derive(Serialize, JsonSchema)]
pub struct Data<More> {
    pub pipeline: Option<Pipeline>,
    pub checkpoint: Option<Described>,
    pub restore: Option<Restored>,
    pub context: Option<Usage>,
    #[serde(flatten)]
    more: Option<More>,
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
    pub fn success() -> Self {
        let metadata = Metadata { contract_version: CONTRACT_VERSION, backward_compatibility: "breaking" };
        let data = Data {
            pipeline: None,
            checkpoint: None,
            restore: None,
            context: None,
            more: None,
            events: Vec::new(),
            metadata,
        };
        Self { status: Status::Success, data, error: None, refusal: None }
    }

    pub fn about(task: &Task) -> Self {
        Self::success().with(|data| data.pipeline = Some(task.into()))
    }

    pub fn with(mut self, fill: impl FnOnce(&mut Data<Nothing>)) -> Self {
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
        Self::success().failing(Status::Blocked, refusal)
    }

    /// Adds the keys that only one request has.
    pub fn and<More>(self, more: Option<More>) -> Reply<More> {
        let Self {
            status,
            data: Data { pipeline, checkpoint, restore, context, events, metadata, .. },
            error,
            refusal,
        } = self;
        Reply { status, data: Data { pipeline, checkpoint, restore, context, more, events, metadata }, error, refusal }
    }
}

/// Gives every failure, whatever raised it, the shape of a lifecycle reply.
pub fn answer<More: Serialize>(project: &Project, work: impl FnOnce() -> Result<Reply<More>>) -> Result<Reply<More>> {
    let mut reply = work().unwrap_or_else(|refusal| Reply::success().failing(Status::Error, refusal).and(None));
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
