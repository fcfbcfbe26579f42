//! The run store under `.kittify/runtime`, in Spec Kitty's format.

use serde_json::{Value, json};

use super::{
    source::Source,
    state::{State, actor},
    workflow::Workflow,
};
use crate::{
    formats::{
        json::{self, Object},
        sha256,
    },
    mission::Mission,
    platform::{
        ChangeSet,
        clock::{self, Time},
        files,
    },
    refusal::{Refusal, Result},
};

const INDEX: &str = ".kittify/runtime/feature-runs.json";
const STATE: &str = "state.json";
const FROZEN: &str = "mission_template_frozen.yaml";
const EVENTS: &str = "run.events.jsonl";

pub struct Run {
    pub state: State,
    /// The workflow's text, if this call froze it.
    newly_frozen: Option<Vec<u8>>,
    is_new: bool,
    new_events: String,
}

fn path(run_id: &str, file: &str) -> String {
    format!(".kittify/runtime/runs/{run_id}/{file}")
}

impl Run {
    /// The mission's run, if it has one.
    pub fn read(mission: &Mission) -> Result<Option<Self>> {
        let index: Object = json::read(INDEX)?.unwrap_or_default();
        let entry = [Some(mission.name.as_str()), mission.id()].into_iter().flatten().find_map(|key| index.get(key));
        let Some(run_id) = entry.and_then(|entry| entry["run_id"].as_str()) else { return Ok(None) };
        let missing = || {
            Refusal::damaged(
                &path(run_id, STATE),
                format_args!("it is missing. Remove the mission from {INDEX} to start again"),
            )
        };
        let state = json::read(&path(run_id, STATE))?.ok_or_else(missing)?;
        Ok(Some(Self {
            state: State { run_id: run_id.to_owned(), ..state },
            newly_frozen: None,
            is_new: false,
            new_events: String::new(),
        }))
    }

    /// The mission's run or a new one, and its workflow. Nothing is stored until [`Self::store`].
    pub fn read_or_start(mission: &Mission) -> Result<(Self, Workflow)> {
        if let Some(run) = Self::read(mission)? {
            let frozen = path(&run.state.run_id, FROZEN);
            let bytes = files::bytes(&frozen, files::DOCUMENT_LIMIT)?
                .ok_or_else(|| Refusal::damaged(&frozen, "it is missing"))?;
            return Ok((run, Workflow::parse(&frozen, &bytes)?));
        }
        let state = json!({
            "run_id": clock::random_hex(), "completed_steps": [], "inputs": {"mission_slug": mission.name}, "decisions": {},
            "pending_decisions": {}, "template_hash": "", "template_path": "", "mission_id": null, "mission_slug": null,
            "mission_key": mission.type_name(),
            "policy_snapshot": {"default_route": "same_llm_context", "extras": {}, "strictness": "medium"},
        });
        let state = json::typed(state).expect("it has every key");
        let mut run = Self { state, newly_frozen: None, is_new: true, new_events: String::new() };
        let workflow = run.freeze(mission)?;
        run.log("MissionRunStarted", actor("system", "service"), json!({"mission_type": mission.type_name()}));
        Ok((run, workflow))
    }

    pub fn is_new(&self) -> bool {
        self.is_new
    }

    /// Takes a copy of the workflow as it is now. The run follows the copy.
    pub fn freeze(&mut self, mission: &Mission) -> Result<Workflow> {
        let (source, workflow) = Source::find(mission)?;
        let watched = source.path.filter(|_| source.is_verbatim).unwrap_or_else(|| path(&self.state.run_id, FROZEN));
        self.state.template_path = mission.project.absolute(&watched);
        self.state.template_hash = sha256(&source.bytes);
        self.newly_frozen = Some(source.bytes);
        Ok(workflow)
    }

    /// The project's workflow file, if the run follows one.
    pub fn workflow_file(&self) -> Option<&str> {
        // The project may have moved since the path was stored.
        let start = self.state.template_path.rfind("/.kittify/")?;
        Some(&self.state.template_path[start + 1..]).filter(|path| !path.ends_with(FROZEN))
    }

    /// That file, if it differs from the frozen copy.
    pub fn changed_workflow_file(&self) -> Result<Option<&str>> {
        let Some(path) = self.workflow_file() else { return Ok(None) };
        Ok(files::bytes(path, files::DOCUMENT_LIMIT)?
            .filter(|bytes| sha256(bytes) != self.state.template_hash)
            .map(|_| path))
    }

    /// Gives the event's payload.
    pub fn log(&mut self, event_type: &str, actor: Value, mut payload: Value) -> Value {
        payload["run_id"] = self.state.run_id.as_str().into();
        payload["actor"] = actor;
        self.new_events +=
            &json::line(json!({"event_type": event_type, "payload": payload, "timestamp": Time::now().to_string()}));
        payload
    }

    pub fn store(self, mission: &Mission, changes: &mut ChangeSet) -> Result<()> {
        let run_id = &self.state.run_id;
        if self.is_new {
            let mut index: Object = json::read(INDEX)?.unwrap_or_default();
            let entry = json!({
                "mission_id": mission.id(), "mission_key": mission.type_name(), "mission_slug": mission.name,
                "mission_type": mission.type_name(), "run_dir": mission.project.absolute(path(run_id, "").trim_end_matches('/')),
                "run_id": run_id,
            });
            index.insert(mission.name.clone(), entry);
            changes.write(INDEX, json::sorted_document(index));
        }
        self.newly_frozen.into_iter().for_each(|bytes| changes.write(path(run_id, FROZEN), bytes));
        changes.write(path(run_id, STATE), json::sorted_document(&self.state));
        changes.append_lines(&path(run_id, EVENTS), &self.new_events)
    }
}
