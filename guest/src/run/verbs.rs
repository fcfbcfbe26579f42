use super::{
    advance::{Advance, Outcome, advance, blockage},
    reply::{Kind, Next},
    state::PendingDecision,
    store::Run,
};
use crate::{
    formats::json,
    log::Log,
    mission::{Commit, Committed, Mission},
    platform::Project,
    policy::Policy,
    refusal::{Code, Refusal, Result, filled, not_blank},
    requests::run::{AnswerDecisionRequest, NextRequest},
};

pub fn next(project: &Project, request: NextRequest) -> Result<Committed<Next>> {
    let reopen = request.reopen.as_deref().map(|reason| not_blank("reopen", reason)).transpose()?;
    if request.result.is_none() && request.answer.is_none() && reopen.is_none() {
        let reply = query(&Mission::open(project, &request.mission)?, filled(request.agent.as_deref()))?;
        return Ok(Committed { reply, commit: Commit::unchanged() });
    }
    Policy::required(request.policy.as_deref())?;
    if request.answer.is_some() && request.result.is_none() {
        return Err(result_required());
    }
    let mission = Mission::lock(project, &request.mission)?;
    let call = Advance {
        agent: not_blank("agent", request.agent.as_deref().unwrap_or_default())?,
        outcome: request.result.as_deref().map(outcome).transpose()?,
        answer: request.answer.as_deref(),
        decision_id: filled(request.decision_id.as_deref()),
        reopen,
    };
    advance(&mission, &call)
}

pub fn answer_decision(project: &Project, request: AnswerDecisionRequest) -> Result<Committed<Next>> {
    Policy::required(request.policy.as_deref())?;
    let result = filled(request.result.as_deref()).ok_or_else(result_required)?;
    let mission = Mission::lock(project, &request.mission)?;
    let call = Advance {
        agent: not_blank("agent", &request.agent)?,
        outcome: Some(outcome(result)?),
        answer: Some(&request.answer),
        decision_id: filled(request.decision_id.as_deref()),
        reopen: None,
    };
    advance(&mission, &call)
}

pub fn pending_decisions(mission: &Mission) -> Result<Vec<PendingDecision>> {
    Ok(Run::read(mission)?
        .into_iter()
        .flat_map(|run| run.state.pending_decisions.into_values())
        .map(|request| request.decision)
        .collect())
}

/// Looks at the run. It starts none.
fn query(mission: &Mission, agent: Option<&str>) -> Result<Next> {
    let (log, (run, workflow)) = (Log::of_status(mission)?, Run::read_or_start(mission)?);
    let upcoming = workflow.next_step(&run.state.completed_steps).map(|step| step.id.as_str());
    let next = Next::new(Kind::Query, mission, agent, &run, &log.standings());
    let mut next = match (run.state.pending_decisions.values().next(), upcoming) {
        _ if run.is_new() => next.not_started(),
        (Some(request), _) => next.asking(&request.decision, "pending_decision"),
        (None, Some(step_id)) => next.at(step_id),
        (None, None) => next,
    };
    next.is_query = true;
    next.preview_step = upcoming.filter(|_| run.state.issued_step_id.is_none()).map(String::from);
    next.reason = blockage(&run)?.or(next.reason);
    Ok(next)
}

fn result_required() -> Refusal {
    Code::ResultRequired.because("--result is required with an answer: success, failed or blocked.")
}

fn outcome(result: &str) -> Result<Outcome> {
    json::keyword(result).map_err(|_| {
        Code::InvalidResult
            .because(format!("--result {result} is not success, failed or blocked."))
            .with("result", result)
            .with("valid_values", [Outcome::Success, Outcome::Failed, Outcome::Blocked])
    })
}
