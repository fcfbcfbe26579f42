//! The decisions that a run stops for: raising them, and taking their answers.

use serde_json::json;

use super::{
    advance::Engine,
    reply::{Kind, Next},
    state::{AUDIT, INPUT, PendingDecision, Request, actor},
    workflow::Step,
};
use crate::{
    formats::json::Object,
    platform::clock::Time,
    refusal::{Code, Result, filled},
};

const APPROVE: &str = "approve";
pub const REJECT: &str = "reject";

impl Engine<'_> {
    /// Raises the decision that the step needs first, if it needs one.
    pub fn ask(&mut self, step: &Step) -> Option<Next> {
        let mut keys = step.requires_inputs.iter().map(|key| key.trim_start_matches(INPUT));
        let (decision_id, question, options, reason) = match keys.find(|key| !self.run.state.inputs.contains_key(*key))
        {
            Some(key) => (
                format!("{INPUT}{key}"),
                format!("What is `{key}`? The step \"{}\" needs it.", step.title()),
                Vec::new(),
                "missing_required_input",
            ),
            None if step.needs_sign_off() => {
                let question = format!("{}: do you approve?", step.title());
                (format!("{AUDIT}{}", step.id), question, vec![APPROVE.to_owned(), REJECT.to_owned()], "audit_required")
            }
            None => return None,
        };
        let decision = PendingDecision { decision_id, step_id: step.id.clone(), question, options };
        let details = json!({
            "decision_id": decision.decision_id, "input_key": decision.input_key(), "options": decision.options,
            "question": decision.question, "step_id": step.id,
        });
        let payload = self.run.log("DecisionInputRequested", actor(self.agent, "llm"), details);
        self.records.decision("DecisionInputRequested", payload);
        let next = self.reply(Kind::DecisionRequired).asking(&decision, reason);
        let rest = Object::from_iter([
            ("requested_at".into(), Time::now().zulu().into()),
            ("requested_by".into(), actor(self.agent, "llm")),
        ]);
        self.run.state.pending_decisions.insert(decision.decision_id.clone(), Request { decision, rest });
        Some(next)
    }

    /// Gives the id of the decision that it answered.
    pub fn answer(&mut self, decision_id: Option<&str>, typed: &str) -> Result<String> {
        let decision = self.pending(decision_id)?;
        let (id, state) = (&decision.decision_id, &mut self.run.state);
        let owner = state
            .inputs
            .get("mission_owner_id")
            .and_then(|owner| filled(owner.as_str()))
            .filter(|_| id.starts_with(AUDIT));
        if let Some(owner) = owner.filter(|owner| *owner != self.agent) {
            let message = format!("Only the mission's owner, {owner}, may answer {id}.");
            return Err(Code::DecisionAuthorityDenied
                .because(message)
                .with("decision_id", id)
                .with("mission_owner_id", owner));
        }
        let role = if owner.is_some() { "mission_owner" } else { "human" };
        let chosen =
            decision.options.iter().find(|option| option.eq_ignore_ascii_case(typed.trim())).map(String::as_str);
        let answer = if decision.options.is_empty() { filled(Some(typed)) } else { chosen };
        let Some(answer) = answer else {
            let wanted =
                if decision.options.is_empty() { "some text".to_owned() } else { decision.options.join(" or ") };
            return Err(Code::InvalidAnswer
                .because(format!("The answer to {id} must be {wanted}."))
                .with("decision_id", id)
                .with("options", &decision.options));
        };

        state.pending_decisions.remove(id);
        let record = json!({
            "actor_id": self.agent, "actor_type": "human", "answer": answer, "answered_at": Time::now().zulu(),
            "answered_by": actor(self.agent, "human"), "authority_role": role, "decision_id": id, "rationale_linkage": null,
        });
        state.decisions.insert(id.clone(), record);
        match decision.input_key() {
            Some(key) => drop(state.inputs.insert(key.to_owned(), answer.into())),
            None if answer == APPROVE => state.completed_steps.push(decision.step_id.clone()),
            None => {
                state.blocked_reason = Some(format!("{} did not approve the audit {}.", self.agent, decision.step_id))
            }
        }
        let payload = self.run.log(
            "DecisionInputAnswered",
            actor(self.agent, "human"),
            json!({"answer": answer, "decision_id": id}),
        );
        self.records.decision("DecisionInputAnswered", payload);
        Ok(decision.decision_id)
    }

    fn pending(&self, wanted: Option<&str>) -> Result<PendingDecision> {
        let pending = &self.run.state.pending_decisions;
        let ids: Vec<_> = pending.keys().map(String::as_str).collect();
        let found = match (wanted, &ids[..]) {
            (None, []) => {
                return Err(Code::NoPendingDecision.because("The run waits for no decision. Call `next` for its step."));
            }
            (None, [only]) => only,
            (None, _) => {
                let message = format!("The run waits for {}. Choose one with --decision-id.", ids.join(" and "));
                return Err(Code::AmbiguousPendingDecision.because(message).with("pending_decision_ids", ids));
            }
            (Some(id), _) => ids
                .iter()
                .find(|own| **own == id)
                .or(ids.iter().find(|own| own.eq_ignore_ascii_case(id)))
                .ok_or_else(|| {
                    let message = format!("The run does not wait for {id}. `design-status` lists what it waits for.");
                    Code::DecisionNotPending.because(message).with("decision_id", id).with("pending_decision_ids", &ids)
                })?,
        };
        Ok(pending[*found].decision.clone())
    }
}
