//! Every verb, in the course of a whole three-lane mission on a small repository.

use std::path::Path;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::{
    Settings,
    callers::{Caller, CommandLine, INTERFACES},
    fixture::{self, PLAN, Project, REPORT, policy},
    timing::{figure, header, quantile, row},
};

const PEER_RUNS: usize = 2;
const WORKFLOW: &str = "mission: {key: software-dev}\nsteps: [{id: first, requires_inputs: [size]}, {id: second}]\n";

/// Each verb's times, in the order of first use.
type Times = Vec<(String, Vec<f64>)>;

pub fn run(settings: &Settings) -> Result<()> {
    let mut columns = Vec::new();
    for (name, connect) in INTERFACES {
        columns.push((*name, measure(settings, settings.runs, false, |root| connect(settings, root))?));
    }
    let peer = settings
        .peer
        .as_ref()
        .map(|peer| measure(settings, PEER_RUNS, true, |root| Ok(Box::new(CommandLine::new(peer, root)))))
        .transpose()?;

    let names: Vec<_> = ["Verb"]
        .into_iter()
        .chain(columns.iter().map(|(name, _)| *name))
        .chain(["spec-kitty", "CLI is faster by"])
        .collect();
    header("Each verb, median ms", &names);
    let median = |times: &Times, verb: &str| {
        times.iter().find(|(name, _)| name == verb).map(|(_, samples)| quantile(samples, 0.5))
    };
    for (verb, samples) in &columns[0].1 {
        let theirs = peer.as_ref().and_then(|times| median(times, verb));
        let figures = columns
            .iter()
            .map(|(_, times)| median(times, verb))
            .chain([theirs])
            .map(|time| time.map(figure).unwrap_or_default());
        let ratio = theirs.map(|theirs| format!("{:.0}x", theirs / quantile(samples, 0.5))).unwrap_or_default();
        row([format!("`{verb}`")].into_iter().chain(figures).chain([ratio]));
    }
    Ok(())
}

fn measure(
    settings: &Settings,
    runs: usize,
    is_peer: bool,
    connect: impl Fn(&Path) -> Result<Box<dyn Caller>>,
) -> Result<Times> {
    let mut times = Times::new();
    for _ in 0..runs {
        let project = Project::new(settings)?;
        let mut caller = connect(&project.root)?;
        caller.call("contract-version", &json!({}))?;
        let mut walk = Walk { project: &project, caller, times: &mut times, mission: "todo".into() };
        walk.design(is_peer)?;
        walk.build(is_peer)?;
    }
    Ok(times)
}

struct Walk<'a> {
    project: &'a Project,
    caller: Box<dyn Caller>,
    times: &'a mut Times,
    mission: String,
}

impl Walk<'_> {
    fn bare(&mut self, verb: &str, request: Value) -> Result<Value> {
        let (data, time) = self.caller.call(verb, &request)?;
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
}
