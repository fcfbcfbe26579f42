//! A whole three-lane mission and a whole task on a small repository, with each call timed.

use std::{fs, path::Path};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::{
    callers::{Caller, DRIVER_FILES},
    embedded::Embedded,
    fixture::{self, PLAN, Project, REPORT, policy},
};

const WORKFLOW: &str = "mission: {key: software-dev}\nsteps: [{id: first, requires_inputs: [size]}, {id: second}]\n";

/// Each verb's times, in the order of first use.
pub type Times = Vec<(String, Vec<f64>)>;

pub struct Walk<'a> {
    pub project: &'a Project,
    pub caller: Box<dyn Caller>,
    /// It has no git, so it is timed on a copy of the project, and `caller` then takes the step for real.
    pub stand_in: Option<Embedded>,
    pub times: &'a mut Times,
    pub mission: String,
}

impl Walk<'_> {
    pub fn what_the_peer_has(&mut self) -> Result<()> {
        self.design(true)?;
        self.build(true)
    }

    pub fn everything(&mut self) -> Result<()> {
        self.design(false)?;
        self.build(false)?;
        self.task()?;
        if self.caller.is_local() && self.stand_in.is_none() {
            self.local_verbs()?;
        }
        let (versions, _) = self.caller.call("contract-version", &json!({}))?;
        for verb in versions["verbs"].as_array().context("no verbs")?.iter().filter(|_| self.stand_in.is_none()) {
            ensure!(self.times.iter().any(|(name, _)| verb == name), "{verb} is not timed");
        }
        Ok(())
    }

    fn bare(&mut self, verb: &str, request: Value) -> Result<Value> {
        let on_copy = self.stand_in.as_mut().map(|copy| copy.reload().and_then(|()| copy.time(verb, &request)));
        let (data, time) = self.caller.call(verb, &request)?;
        let time = match on_copy.transpose()? {
            Some((reply, _)) if reply["error_code"] == "UNSUPPORTED_CAPABILITY" => return Ok(data),
            Some((reply, time)) => {
                ensure!(reply["success"] == true, "{verb} failed in memory: {reply}");
                time
            }
            None => time,
        };
        match self.times.iter_mut().find(|(name, _)| name == verb) {
            Some((_, samples)) => samples.push(time),
            None => self.times.push((verb.to_owned(), vec![time])),
        }
        Ok(data)
    }

    /// Adds the mission.
    fn call(&mut self, verb: &str, mut request: Value) -> Result<Value> {
        request["mission"] = self.mission.as_str().into();
        self.bare(verb, request)
    }

    /// Adds the policy too.
    fn act(&mut self, verb: &str, mut request: Value) -> Result<Value> {
        request["policy"] = policy();
        self.call(verb, request)
    }

    /// `is_peer` leaves out the verbs that Spec Kitty 3 lacks.
    fn design(&mut self, is_peer: bool) -> Result<()> {
        self.bare("contract-version", json!({}))?;
        let created = self.act("specify", json!({"mission_type": "software-dev", "topology": "lanes"}))?;
        self.mission = created["mission_slug"].as_str().context("no slug")?.to_owned();
        if !is_peer {
            self.bare("init", json!({}))?;
            self.call("design-context", json!({}))?;
            let answers = json!({"approach": "Simple", "risks": "Few", "dependencies": "None"});
            self.act("interview-record", json!({"stage": "plan", "answers": answers, "actor": "bench"}))?;
            let artifact = json!({"kind": "plan", "content": format!("{PLAN}\nMore.\n"), "expected_sha256": "absent"});
            self.act("artifact-submit", json!({"request_json": {"artifacts": [artifact]}, "actor": "bench"}))?;
        }
        self.project.draft(&self.mission, 3)?;
        self.project.write(".kittify/overrides/missions/software-dev/mission-runtime.yaml", WORKFLOW)?;
        self.project.save()?;
        if !is_peer {
            self.call("artifact-read", json!({"kind": "specification"}))?;
            self.call("design-validate", json!({"stage": "tasks"}))?;
            self.act("next", json!({"agent": "bench", "result": "success"}))?;
            self.act("answer-decision", json!({"agent": "bench", "result": "success", "answer": "big"}))?;
        }
        self.act("plan", json!({}))?;
        self.act("tasks", json!({}))?;
        for (verb, key) in
            [("resolve-decision", "final_answer"), ("defer-decision", "rationale"), ("cancel-decision", "rationale")]
        {
            let question =
                json!({"origin": "plan", "step_id": verb, "input_key": "k", "question": "Which?", "actor": "bench"});
            let id = self.act("open-decision", question)?["decision_id"].take();
            self.act(verb, json!({"decision_id": id, key: "Because", "actor": "bench"}))?;
        }
        self.project.save()?;
        self.call("check-prerequisites", json!({"include_tasks": true}))?;
        self.act("record-analysis", json!({"body": REPORT}))?;
        self.call("design-status", json!({})).map(drop)
    }

    fn build(&mut self, is_peer: bool) -> Result<()> {
        for n in 1..=3 {
            let wp = format!("WP{n:02}");
            self.call("list-ready", json!({}))?;
            let workspace =
                self.act("start-implementation", json!({"wp": wp, "actor": "bench"}))?["workspace_path"].take();
            let workspace = Path::new(workspace.as_str().context("no workspace")?);
            self.project.write(workspace.join(format!("src/part{n}/file{n}.txt")), "done\n")?;
            fixture::git(workspace, &["commit", "--quiet", "--all", "--message", "Work"])?;
            self.call("resolve-workspace", json!({"wp": wp}))?;
            self.call("append-history", json!({"wp": wp, "actor": "bench", "note": "Written"}))?;
            if !is_peer {
                self.call(
                    "mark-subtask",
                    json!({"subtask": [format!("T{n:03}")], "status": "done", "actor": "bench"}),
                )?;
            }
            self.act("transition", json!({"wp": wp, "to": "for_review", "actor": "bench"}))?;
            self.act("start-review", json!({"wp": wp, "actor": "bench"}))?;
            let result = json!({"reviewer": "bench", "verdict": "approved", "reference": "r"});
            self.act(
                "transition",
                json!({"wp": wp, "to": "approved", "actor": "bench", "review_result_json": result}),
            )?;
            self.call("mission-state", json!({}))?;
        }
        self.call("accept-mission", json!({"actor": "bench"}))?;
        self.project.save()?;
        self.call("merge-mission", json!({}))?;
        if !is_peer {
            self.call("history", json!({}))?;
            self.call("doctor", json!({}))?;
            self.bare("list-missions", json!({}))?;
        }
        Ok(())
    }

    fn task(&mut self) -> Result<()> {
        self.project.write("PLAN.md", PLAN)?;
        let steps = [
            ("start", json!({})),
            ("advance", json!({})),
            ("advance", json!({"approved_by": "bench"})),
            ("checkpoint", json!({})),
            ("status", json!({})),
            ("context-check", json!({"token_usage_percent": 50})),
            ("list", json!({})),
            ("diff", json!({})),
            ("restore", json!({})),
            ("rollback", json!({"before": "execute"})),
            ("prune", json!({"keep": 1})),
        ];
        for (number, (request, mut fields)) in steps.into_iter().enumerate() {
            self.project.write("src/part0/file0.txt", format!("Edit {number}\n"))?;
            fields["task_id"] = json!("bench");
            self.bare(&format!("lifecycle-{request}"), fields)?;
        }
        Ok(())
    }

    fn local_verbs(&mut self) -> Result<()> {
        self.bare("lifecycle-start", json!({"task_id": "run"}))?;
        self.bare("lifecycle-step", json!({"task_id": "run", "phases": {}}))?;
        let files = [
            ("event-log", "status.events.jsonl"),
            ("meta", "meta.json"),
            ("status", "status.json"),
            ("decisions", "decisions/index.json"),
        ];
        for (driver, file) in files {
            let text = fs::read_to_string(self.project.root.join("kitty-specs").join(&self.mission).join(file))?;
            DRIVER_FILES.iter().try_for_each(|side| self.project.write(Path::new("..").join(side), &text))?;
            self.bare(&format!("merge-driver-{driver}"), DRIVER_FILES.iter().map(|side| (*side, &*text)).collect())?;
        }
        Ok(())
    }
}
