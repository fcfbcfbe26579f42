//! Advice on how full an agent's context window is.

use schemars::JsonSchema;
use serde::Serialize;

use super::{
    reply::{self, Reply},
    task::Task,
};
use crate::{
    platform::Project,
    refusal::{Code, Result},
    requests::lifecycle::LifecycleContextCheckRequest,
};

#[derive(Serialize, JsonSchema)]
pub struct Usage {
    usage_percent: f64,
    threshold: Threshold,
    action: Action,
}

#[derive(Clone, Copy, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Threshold {
    Normal,
    Warning,
    Critical,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Action {
    Continue,
    Compress,
    Isolate,
}

pub fn context_check(project: &Project, request: LifecycleContextCheckRequest) -> Result<Reply> {
    reply::answer(project, || {
        let usage_percent = request.token_usage_percent;
        let (threshold, action) = match usage_percent {
            0.0..70.0 => (Threshold::Normal, Action::Continue),
            70.0..=80.0 => (Threshold::Warning, Action::Compress),
            80.0..=100.0 => (Threshold::Critical, Action::Isolate),
            _ => {
                return Err(Code::ErrInvalidRequest
                    .because(format!("--token-usage-percent is {usage_percent}. Give 0 to 100.")));
            }
        };
        let task = request.task_id.map(|id| Task::open(project, &id)).transpose()?;
        let mut reply = task.as_ref().map_or_else(Reply::success, Reply::about);
        reply.data.context = Some(Usage { usage_percent, threshold, action });
        if threshold == Threshold::Critical {
            let message = format!("{usage_percent}% of the context is used. Carry on in a fresh one.");
            reply = reply.warning(project, "WARN_CONTEXT_CRITICAL", message);
        }
        Ok(reply)
    })
}
