//! The events that verbs add to a log.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{Log, State};
use crate::{
    mission::{Mission, file},
    platform::clock::Time,
    refusal::{Refusal, Result},
};

/// A stage of the design, whose start and end are each logged once.
#[derive(Clone, Copy, Debug)]
pub enum Stage {
    Specify,
    Plan,
    Tasks,
}

/// One package's move from one state to another.
pub struct Move<'a> {
    pub wp_id: &'a str,
    pub from: State,
    pub to: State,
    pub actor: &'a str,
    pub force: bool,
    pub reason: Option<&'a str>,
    pub review_ref: Option<&'a str>,
    pub review_result: Option<Value>,
    pub evidence: Option<Value>,
    pub policy_metadata: Option<Value>,
}

impl<'a> Move<'a> {
    pub fn new(wp_id: &'a str, from: State, to: State, actor: &'a str) -> Self {
        let (reason, review_ref, review_result, evidence, policy_metadata) = (None, None, None, None, None);
        Self { wp_id, from, to, actor, force: false, reason, review_ref, review_result, evidence, policy_metadata }
    }
}

impl Log {
    /// Gives the events' ids.
    pub fn record_moves(&mut self, mission: &Mission, moves: Vec<Move>) -> Result<Vec<String>> {
        let mut latest: BTreeMap<&str, String> = moves.iter().map(|step| (step.wp_id, String::new())).collect();
        for (transition, _) in self.transitions() {
            if let Some(at) = latest.get_mut(transition.wp_id.as_str()).filter(|at| **at < transition.at) {
                at.clone_from(&transition.at);
            }
        }
        let mut ids = Vec::new();
        for step in moves {
            let time = self.time_after(&latest[step.wp_id])?;
            latest.insert(step.wp_id, time.to_string());
            ids.push(time.ulid());
            let mut event = json!({
                "actor": step.actor, "at": time.to_string(), "event_id": ids.last(), "evidence": step.evidence,
                "execution_mode": "worktree", "force": step.force, "from_lane": step.from, "mission_slug": mission.name,
                "policy_metadata": step.policy_metadata, "reason": step.reason, "review_ref": step.review_ref,
                "to_lane": step.to, "wp_id": step.wp_id,
            });
            for (key, value) in [("mission_id", mission.id().map(Value::from)), ("review_result", step.review_result)] {
                value.into_iter().for_each(|value| event[key] = value);
            }
            self.push(event);
        }
        Ok(ids)
    }

    /// Gives the event's id.
    pub fn annotate(&mut self, wp_id: &str, actor: &str, delta: Value) -> Result<String> {
        let times = self.annotations().filter(|(other, _)| other.wp_id == wp_id).map(|(other, _)| other.at.as_str());
        let time = self.time_after(times.max().unwrap_or_default())?;
        let id = time.ulid();
        self.push(json!({"actor": actor, "at": time.to_string(), "delta": delta, "event_id": id, "kind": "annotation", "wp_id": wp_id}));
        Ok(id)
    }

    /// The latest event wins, so one dated in the future must not hide the one being added.
    fn time_after(&self, latest: &str) -> Result<Time> {
        let not_a_time =
            || Refusal::damaged(&format!("{}/{}", self.folder, file::LOG), format_args!("`{latest}` is not a time"));
        Time::now().sorting_after(latest).ok_or_else(not_a_time)
    }

    /// `aggregate` is the type and the id of what the event is about.
    pub fn record_design_event(&mut self, event_type: &str, aggregate: (&str, &str), payload: Value) {
        let time = Time::now();
        self.push(json!({
            "aggregate_id": aggregate.1, "aggregate_type": aggregate.0, "event_id": time.ulid(), "event_type": event_type,
            "payload": payload, "project_slug": null, "project_uuid": null, "schema_version": "5.0.0",
            "timestamp": time.to_string(),
        }));
    }

    pub fn start_stage(&mut self, mission: &Mission, stage: Stage) {
        let details =
            if let Stage::Specify = stage { json!({"artifact_path": mission.path(file::SPEC)}) } else { json!({}) };
        self.record_once(mission, &format!("{stage:?}Started"), details);
    }

    /// `packages` is their number, which only the last stage knows.
    pub fn complete_stage(&mut self, mission: &Mission, stage: Stage, packages: Option<usize>) {
        let artifact = match stage {
            Stage::Specify => file::SPEC,
            Stage::Plan => file::PLAN,
            Stage::Tasks => file::TASKS,
        };
        let mut details = json!({"artifact_path": mission.path(artifact), "summary": null});
        packages.into_iter().for_each(|count| details["wp_count"] = count.into());
        self.record_once(mission, &format!("{stage:?}Completed"), details);
    }

    fn record_once(&mut self, mission: &Mission, event_type: &str, mut payload: Value) {
        if self.events(event_type).next().is_none() {
            payload["actor"] = format!("purrser {}", mission.project.verb).into();
            payload["at"] = Time::now().zulu().into();
            payload["mission_number"] = mission.number().into();
            payload["mission_slug"] = mission.name.as_str().into();
            self.record_design_event(event_type, ("Mission", &mission.name), payload);
        }
    }
}
