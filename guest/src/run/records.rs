//! What an advancing call leaves in the mission's history, beside the run's own store.

use serde_json::{Value, json};

use super::{advance::Outcome, reply::Next};
use crate::{
    formats::json,
    mission::{Mission, file},
    platform::{ChangeSet, clock::Time, files},
    refusal::Result,
};

pub const LIFECYCLE_RECORDS: &str = "kitty-ops/lifecycle.jsonl";

pub struct Records<'a> {
    mission: &'a Mission,
    agent: &'a str,
    lifecycle: String,
    invocations: String,
    decisions: String,
}

impl<'a> Records<'a> {
    pub fn new(mission: &'a Mission, agent: &'a str) -> Self {
        Self { mission, agent, lifecycle: String::new(), invocations: String::new(), decisions: String::new() }
    }

    fn mission_id(&self) -> &'a str {
        self.mission.id().unwrap_or(&self.mission.name)
    }

    /// Closes this agent's latest record, if that is still open.
    pub fn pair(&mut self, outcome: Outcome) -> Result<()> {
        let bytes = files::bytes(LIFECYCLE_RECORDS, files::LOG_LIMIT)?.unwrap_or_default();
        let text = files::decode(LIFECYCLE_RECORDS, &bytes)?;
        // The file is the whole project's, and other missions' lines are none of this call's business.
        let ours = text.lines().rev().filter(|line| line.contains(self.mission_id()));
        for line in ours {
            let record: Value = json::parse(line).map_err(|error| error.in_file(LIFECYCLE_RECORDS))?;
            if record["agent"] == self.agent && record["mission_id"] == self.mission_id() {
                if record["phase"] == "started" {
                    let (phase, reason) =
                        if outcome == Outcome::Success { ("completed", None) } else { ("failed", Some(outcome)) };
                    self.add_lifecycle(&record["canonical_action_id"], phase, reason, &record["wp_id"]);
                }
                break;
            }
        }
        Ok(())
    }

    /// Logs the call, and opens a record if it issued a step.
    pub fn invoked(&mut self, next: &Next, outcome: Option<Outcome>, reopened: Option<&str>) {
        let mut payload = json!({
            "action": next.action, "agent": self.agent, "decision_kind": next.kind, "mission_state": next.mission_state,
            "result_input": outcome, "wp_id": next.wp_id,
        });
        reopened.into_iter().for_each(|reason| payload["reopen_reason"] = reason.into());
        let time = Time::now().to_string();
        self.invocations += &json::line(
            json!({"mission": self.mission.type_name(), "payload": payload, "timestamp": time, "type": "MissionNextInvoked"}),
        );
        if let Some(action) = &next.action {
            self.add_lifecycle(
                &format!("{}::{action}", next.mission_state).into(),
                "started",
                None,
                &json!(next.wp_id),
            );
        }
    }

    fn add_lifecycle(&mut self, action_id: &Value, phase: &str, reason: Option<Outcome>, wp_id: &Value) {
        self.lifecycle += &json::line(json!({
            "agent": self.agent, "at": Time::now().to_string(), "canonical_action_id": action_id, "mission_id": self.mission_id(),
            "phase": phase, "reason": reason, "wp_id": wp_id,
        }));
    }

    /// The run's store is not committed, so its questions and answers are copied to the mission.
    pub fn decision(&mut self, event_type: &str, payload: Value) {
        let time = Time::now();
        let event = json!({"at": time.to_string(), "event_id": time.ulid(), "event_type": event_type, "mission_id": self.mission_id(), "payload": payload});
        self.decisions += &json::line(event);
    }

    pub fn store(self, changes: &mut ChangeSet) -> Result<()> {
        let folder = self.mission.status_folder()?;
        changes.append_lines(LIFECYCLE_RECORDS, &self.lifecycle)?;
        changes.append_lines(&format!("{folder}/{}", file::RUN_EVENTS), &self.invocations)?;
        changes.append_lines(&format!("{folder}/{}", file::RUN_DECISIONS), &self.decisions)
    }
}
