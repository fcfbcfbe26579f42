use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use super::{Closing, Ledger, Origin, Question, Status};
use crate::{
    formats::json,
    log::Log,
    mission::{Committed, Identity, Mission, Pending},
    platform::Project,
    policy::Policy,
    refusal::{Code, Result, filled, not_blank},
    requests::decisions::{CancelDecisionRequest, DeferDecisionRequest, OpenDecisionRequest, ResolveDecisionRequest},
};

#[derive(Serialize, JsonSchema)]
pub struct Recorded {
    #[serde(flatten)]
    identity: Identity,
    decision_id: String,
    status: Status,
    /// The same as `status`, once it is closed.
    #[serde(skip_serializing_if = "Option::is_none")]
    terminal_outcome: Option<Status>,
    /// This call repeats an earlier one, and changed nothing.
    idempotent: bool,
    /// The decision's page.
    artifact_path: String,
    /// The number of lines in the log after this event.
    event_lamport: Option<usize>,
}

type Reply = Result<Committed<Recorded>>;

/// One call's hold on a mission's decisions.
struct Desk {
    mission: Mission,
    log: Log,
    ledger: Ledger,
}

impl Desk {
    fn open(project: &Project, policy: Option<&str>, mission: &str) -> Result<Self> {
        Policy::required(policy)?;
        let mission = Mission::lock(project, mission)?;
        let log = Log::of_design(&mission)?;
        Ok(Self { ledger: Ledger::read(&mission, &log)?, log, mission })
    }

    fn close(mut self, id: &str, origin: Option<&str>, closing: &Closing, actor: &str) -> Reply {
        let (actor, origin) = (not_blank("actor", actor)?, origin.map(Origin::parse).transpose()?);
        let place =
            self.ledger.decisions().iter().position(|decision| decision.decision_id.eq_ignore_ascii_case(id.trim()));
        let unknown = || format!("The mission has no decision {id}. `design-status` lists the open ones.");
        let place = place.ok_or_else(|| Code::DecisionNotFound.because(unknown()).with("decision_id", id))?;
        let own = self.ledger.decisions()[place].origin_flow;
        if let Some(origin) = origin.filter(|origin| *origin != own) {
            let message = format!("Decision {id} was raised in {}, not in {}.", own.name(), origin.name());
            return Err(Code::InvalidOriginFlow.because(message).with("origin", origin).with("valid_values", own));
        }
        self.ledger.close(&self.mission, &mut self.log, place, closing, actor)?;
        self.publish(place)
    }

    fn publish(mut self, place: usize) -> Reply {
        let decision = &self.ledger.decisions()[place];
        let mut pending =
            Pending::new(format!("chore(decisions): {} {}", decision.status.name(), decision.decision_id));
        let reply = Recorded {
            identity: self.mission.identity(),
            decision_id: decision.decision_id.clone(),
            status: decision.status,
            terminal_outcome: Some(decision.status).filter(|status| *status != Status::Open),
            idempotent: !self.log.has_news(),
            artifact_path: self.mission.absolute(&decision.page()),
            event_lamport: self.log.has_news().then_some(self.log.rows.len()),
        };
        self.ledger.store(&self.mission, &mut pending.files);
        self.log.store(&mut pending.files)?;
        self.mission.publish(pending, reply)
    }
}

pub fn open(project: &Project, request: OpenDecisionRequest) -> Reply {
    let mut desk = Desk::open(project, request.policy.as_deref(), &request.mission)?;
    let question = Question {
        origin: Origin::parse(&request.origin)?,
        options: filled(request.options.as_deref()).map(options).transpose()?.unwrap_or_default(),
        step_id: filled(request.step_id.as_deref()),
        slot_key: filled(request.slot_key.as_deref()),
        input_key: required("input_key", &request.input_key)?,
        text: required("question", &request.question)?,
    };
    let step_or_slot = question.step_id.or(question.slot_key);
    if step_or_slot.is_none() {
        return Err(Code::DecisionMissingStepOrSlot
            .because("Give --step-id or --slot-key, so that a repeat can be recognised."));
    }
    let place = match desk.ledger.asking(question.origin, step_or_slot, question.input_key) {
        Some(place) => place,
        None => desk.ledger.open(&desk.mission, &mut desk.log, question, not_blank("actor", &request.actor)?),
    };
    let decision = &desk.ledger.decisions()[place];
    if decision.status != Status::Open {
        let (id, status) = (&decision.decision_id, decision.status.name());
        let message =
            format!("This question is decision {id}, which is {status}. Use another --input-key to ask again.");
        return Err(Code::DecisionAlreadyClosed.because(message).with("decision_id", id).with("status", status));
    }
    desk.publish(place)
}

pub fn resolve(project: &Project, request: ResolveDecisionRequest) -> Reply {
    let desk = Desk::open(project, request.policy.as_deref(), &request.mission)?;
    let closing = Closing {
        status: Status::Resolved,
        final_answer: Some(required("final_answer", &request.final_answer)?),
        other_answer: request.other_answer,
        rationale: request.rationale.as_deref(),
        resolved_by: filled(request.resolved_by.as_deref()),
    };
    desk.close(&request.decision_id, request.origin.as_deref(), &closing, &request.actor)
}

pub fn defer(project: &Project, request: DeferDecisionRequest) -> Reply {
    let desk = Desk::open(project, request.policy.as_deref(), &request.mission)?;
    let closing = unanswered(Status::Deferred, &request.rationale, request.resolved_by.as_deref())?;
    desk.close(&request.decision_id, request.origin.as_deref(), &closing, &request.actor)
}

pub fn cancel(project: &Project, request: CancelDecisionRequest) -> Reply {
    let desk = Desk::open(project, request.policy.as_deref(), &request.mission)?;
    let closing = unanswered(Status::Canceled, &request.rationale, request.resolved_by.as_deref())?;
    desk.close(&request.decision_id, request.origin.as_deref(), &closing, &request.actor)
}

fn unanswered<'a>(status: Status, rationale: &'a str, resolved_by: Option<&'a str>) -> Result<Closing<'a>> {
    let rationale = Some(required("rationale", rationale)?);
    Ok(Closing { status, final_answer: None, other_answer: false, rationale, resolved_by: filled(resolved_by) })
}

fn required<'a>(field: &str, value: &'a str) -> Result<&'a str> {
    let blank =
        || Code::DecisionMissingStepOrSlot.because(format!("--{} is blank. Give it a value.", field.replace('_', "-")));
    filled(Some(value)).map(|_| value).ok_or_else(|| blank().with("field", field))
}

fn options(text: &str) -> Result<Vec<String>> {
    let items: Vec<Value> = json::parse(text).map_err(|error| {
        let why = error.to_string();
        error.refusal(Code::UsageError, "--options must be a JSON array").with("options", text).with("parse_error", why)
    })?;
    Ok(items.iter().map(|item| json::scalar_text(item).unwrap_or_else(|| item.to_string())).collect())
}
