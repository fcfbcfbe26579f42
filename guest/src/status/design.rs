use schemars::JsonSchema;
use serde::Serialize;

use crate::{
    decisions::{Decision, Ledger, Origin},
    design::analysis::Analysis,
    log::Log,
    mission::{Identity, Mission, file},
    platform::Project,
    refusal::{Code, Result},
    requests::status::DesignStatusRequest,
    run::{self, PendingDecision},
};

/// The last stage of the design that has been reached.
#[derive(Clone, Copy, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DesignPhase {
    Specify,
    Plan,
    Tasks,
    Analyze,
}

#[derive(Serialize, JsonSchema)]
pub struct DesignStatus {
    #[serde(flatten)]
    identity: Identity,
    current_phase: DesignPhase,
    /// The verb to call next. Null when the design is done.
    next_action: Option<&'static str>,
    open_decisions: Vec<OpenDecision>,
    analysis: Option<Analysis>,
    /// What the run waits for. `answer-decision` answers these.
    pending_run_decisions: Vec<PendingDecision>,
}

#[derive(Serialize, JsonSchema)]
pub struct OpenDecision {
    decision_id: String,
    origin: Origin,
    question: String,
    options: Vec<String>,
}

impl From<&Decision> for OpenDecision {
    fn from(decision: &Decision) -> Self {
        let Decision { decision_id, origin_flow, question, options, .. } = decision.clone();
        Self { decision_id, origin: origin_flow, question, options }
    }
}

/// The phase, and the verb that leads out of it.
pub fn phase(mission: &Mission, status: &Log) -> Result<(DesignPhase, Option<&'static str>)> {
    Ok(if !mission.has(file::SPEC)? {
        (DesignPhase::Specify, Some("specify"))
    } else if !mission.has(file::PLAN)? {
        (DesignPhase::Specify, Some("plan"))
    } else if status.transitions().next().is_none() {
        (DesignPhase::Plan, Some("tasks"))
    } else if !mission.has(file::ANALYSIS)? {
        (DesignPhase::Tasks, Some("check-prerequisites"))
    } else {
        (DesignPhase::Analyze, None)
    })
}

pub fn design_status(project: &Project, request: DesignStatusRequest) -> Result<DesignStatus> {
    let mission = Mission::open(project, &request.mission)?;
    read(&mission).map_err(|refusal| {
        let message = refusal.message.clone();
        refusal
            .damage_as(Code::DesignStatusEventLogUnreadable)
            .with("mission_slug", mission.slug())
            .with("error", message)
    })
}

fn read(mission: &Mission) -> Result<DesignStatus> {
    let status = Log::of_status(mission)?;
    let (current_phase, next_action) = phase(mission, &status)?;
    let open_decisions: Vec<_> = Ledger::beside(mission, &status)?.open_ones().map(OpenDecision::from).collect();
    Ok(DesignStatus {
        identity: mission.identity(),
        current_phase,
        next_action: if open_decisions.is_empty() { next_action } else { Some("resolve-decision") },
        open_decisions,
        analysis: Analysis::read(mission)?,
        pending_run_decisions: run::pending_decisions(mission)?,
    })
}
