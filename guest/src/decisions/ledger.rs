//! `decisions/index.json`, kept in step with the log's decision events.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Closing, Decision, Origin, Question, Status, page};
use crate::{
    formats::json::{self, Object},
    log::Log,
    mission::Mission,
    platform::{ChangeSet, clock::Time},
    refusal::{Code, Result},
};

const INDEX: &str = "decisions/index.json";
const OPENED: &str = "DecisionPointOpened";
const CLOSED: &str = "DecisionPointResolved";

#[derive(Default, Serialize, Deserialize)]
struct Index {
    entries: Vec<Decision>,
    #[serde(flatten)]
    rest: Object,
}

pub struct Ledger {
    index: Index,
    /// The places of the entries that differ from the files.
    changed: BTreeSet<usize>,
}

impl Ledger {
    /// The index, plus any decision that only the log has. Spec Kitty loses entries when calls overlap.
    pub fn read(mission: &Mission, log: &Log) -> Result<Self> {
        Ok(Self::completed(json::read(&mission.path(INDEX))?.unwrap_or_default(), mission, log))
    }

    /// For a caller that has read the status log, which is usually the design log too.
    pub fn beside(mission: &Mission, status: &Log) -> Result<Self> {
        if status.folder() == mission.folder() {
            Self::read(mission, status)
        } else {
            Self::read(mission, &Log::of_design(mission)?)
        }
    }

    /// What the log alone says, for when the index is damaged.
    pub fn from_log(mission: &Mission, log: &Log) -> Self {
        Self::completed(Index::default(), mission, log)
    }

    fn completed(mut index: Index, mission: &Mission, log: &Log) -> Self {
        let mut known: BTreeSet<_> = index.entries.iter().map(|entry| entry.decision_id.clone()).collect();
        let mut recovered = BTreeMap::new();
        for decision in log.events(OPENED).filter_map(|event| opened_entry(mission, &event["payload"])) {
            if known.insert(decision.decision_id.clone()) {
                recovered.insert(decision.decision_id.clone(), index.entries.len());
                index.entries.push(decision);
            }
        }
        for event in log.events(CLOSED).take(if recovered.is_empty() { 0 } else { usize::MAX }) {
            let payload = &event["payload"];
            let place = payload["decision_point_id"].as_str().and_then(|id| recovered.get(id));
            if let (Some(&place), Ok(status)) = (place, json::typed(payload["terminal_outcome"].clone())) {
                let text = |key: &str| payload[key].as_str();
                let (final_answer, rationale, resolved_by) =
                    (text("final_answer"), text("rationale"), text("resolved_by"));
                let closing = Closing {
                    status,
                    final_answer,
                    other_answer: payload["other_answer"] == true,
                    rationale,
                    resolved_by,
                };
                closing.apply(&mut index.entries[place], text("recorded_at").unwrap_or_default());
            }
        }
        Self { index, changed: recovered.into_values().collect() }
    }

    pub fn decisions(&self) -> &[Decision] {
        &self.index.entries
    }

    pub fn open_ones(&self) -> impl Iterator<Item = &Decision> {
        self.decisions().iter().filter(|decision| decision.status == Status::Open)
    }

    /// Whether the files lack something that the ledger has.
    pub fn is_unstored(&self) -> bool {
        !self.changed.is_empty()
    }

    /// The place of the decision that asks this same question.
    pub fn asking(&self, origin: Origin, step_or_slot: Option<&str>, input_key: &str) -> Option<usize> {
        let asks = |entry: &Decision| {
            (entry.origin_flow, entry.step_or_slot(), entry.input_key.as_str()) == (origin, step_or_slot, input_key)
        };
        self.decisions().iter().rposition(asks)
    }

    /// Gives the new decision's place.
    pub fn open(&mut self, mission: &Mission, log: &mut Log, question: Question, actor: &str) -> usize {
        let time = Time::now();
        let details = json!({
            "actor_id": actor, "actor_type": "human", "input_key": question.input_key, "options": question.options,
            "origin_flow": question.origin, "phase": question.origin.name().to_uppercase(), "question": question.text,
            "step_id": question.step_id.or(question.slot_key),
        });
        let payload = record(mission, log, OPENED, &time.ulid(), time, details);
        let entry = opened_entry(mission, &payload).expect("the event has every key");
        let (step_id, slot_key) = (question.step_id.map(String::from), question.slot_key.map(String::from));
        self.index.entries.push(Decision { step_id, slot_key, ..entry });
        self.changed.insert(self.index.entries.len() - 1);
        self.index.entries.len() - 1
    }

    /// False if it was closed in exactly this way before.
    pub fn close(
        &mut self,
        mission: &Mission,
        log: &mut Log,
        place: usize,
        closing: &Closing,
        actor: &str,
    ) -> Result<bool> {
        let decision = &mut self.index.entries[place];
        if (decision.status, decision.final_answer.as_deref(), decision.other_answer, decision.rationale.as_deref())
            == (closing.status, closing.final_answer, closing.other_answer, closing.rationale)
        {
            return Ok(false);
        }
        if !matches!((decision.status, closing.status), (Status::Open, _) | (Status::Deferred, Status::Resolved)) {
            let (id, status) = (&decision.decision_id, decision.status.name());
            return Err(Code::DecisionTerminalConflict
                .because(format!(
                    "Decision {id} is already {status}, and only an identical repeat is accepted. Open a new one."
                ))
                .with("decision_id", id)
                .with("existing_status", status)
                .with("requested_status", closing.status));
        }
        let time = Time::now();
        closing.apply(decision, &time.zulu());
        let details = json!({
            "terminal_outcome": closing.status, "final_answer": closing.final_answer, "other_answer": closing.other_answer,
            "rationale": closing.rationale, "resolved_by": closing.resolved_by.unwrap_or(actor), "actual_participants": [],
            "closed_locally_while_widened": false, "closure_message": null, "summary": null,
        });
        record(mission, log, CLOSED, &decision.decision_id, time, details);
        self.changed.insert(place);
        Ok(true)
    }

    pub fn store(&mut self, mission: &Mission, files: &mut ChangeSet) {
        for decision in self.changed.iter().map(|place| &self.index.entries[*place]) {
            files.write(mission.path(&decision.page()), page::render(decision));
        }
        if self.is_unstored() {
            self.store_index(mission, files);
        }
    }

    pub fn store_index(&mut self, mission: &Mission, files: &mut ChangeSet) {
        self.index.rest.entry("mission_id").or_insert(mission.id().unwrap_or(&mission.name).into());
        self.index.rest.entry("version").or_insert(1.into());
        files.write(Self::path(mission), json::sorted_document(&self.index));
    }

    pub fn path(mission: &Mission) -> String {
        mission.path(INDEX)
    }
}

/// Logs an event, and gives its payload.
fn record(mission: &Mission, log: &mut Log, event_type: &str, id: &str, time: Time, details: Value) -> Value {
    let mut payload = json!({
        "decision_point_id": id, "run_id": id, "mission_id": mission.id().unwrap_or(&mission.name), "mission_slug": mission.name,
        "mission_type": mission.type_name(), "origin_surface": "planning_interview", "recorded_at": time.zulu(),
        "state_entered_at": time.zulu(),
    });
    details.as_object().into_iter().flatten().for_each(|(key, value)| payload[key] = value.clone());
    log.push(json!({"at": time.to_string(), "event_id": time.ulid(), "event_type": event_type, "payload": payload}));
    payload
}

fn opened_entry(mission: &Mission, payload: &Value) -> Option<Decision> {
    // The id becomes part of a file name.
    let id = payload["decision_point_id"].as_str().filter(|id| id.chars().all(|c| c.is_ascii_alphanumeric()))?;
    let entry = json!({
        "decision_id": id, "origin_flow": payload["origin_flow"], "step_id": payload["step_id"], "input_key": payload["input_key"],
        "question": payload["question"], "options": payload["options"].as_array().unwrap_or(&Vec::new()), "status": Status::Open,
        "created_at": payload["recorded_at"], "opened_by": payload["actor_id"], "mission_id": mission.id().unwrap_or(&mission.name),
        "mission_slug": mission.name, "summary_json": null,
    });
    json::typed(entry).ok()
}
