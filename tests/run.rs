//! The run loop.

use std::{
    process::Command,
    time::{Duration, UNIX_EPOCH},
};

use serde_json::{Value, json};

use crate::support::{PLAN, Scratch};

const WORKFLOW: &str = ".kittify/overrides/missions/software-dev/mission-runtime.yaml";
const GATED: &str = "\
mission: {key: software-dev, name: Gated, version: '1'}
steps:
  - {id: specify, title: Write the spec, requires_inputs: [mission_owner_id]}
  - {id: plan, title: Write the plan, depends_on: [sign-off]}
audit_steps:
  - {id: sign-off, title: Sign the spec off, depends_on: [specify], audit: {enforcement: blocking}}
  - {id: retro, title: Look back, depends_on: [plan], audit: {enforcement: advisory}}
";

fn gated() -> Scratch {
    let scratch = Scratch::specified("lanes");
    scratch.write(WORKFLOW, GATED);
    scratch
}

fn next(scratch: &Scratch, result: &str) -> Value {
    scratch.ok("next", json!({"agent": "host", "result": result}))
}

fn answer(text: &str) -> Value {
    json!({"agent": "host", "result": "success", "answer": text})
}

fn lines(scratch: &Scratch, path: &str, pointer: &str) -> Vec<Value> {
    scratch
        .read(path)
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap().pointer(pointer).unwrap().clone())
        .collect()
}

#[test]
fn both_ways_to_answer_leave_the_same_history() {
    let mut scratch = gated();
    scratch.write(scratch.file("plan.md"), PLAN);
    (scratch.options.clock, scratch.options.seed) = (Some(UNIX_EPOCH + Duration::from_secs(1_900_000_000)), Some(7));
    // Commits would differ by git's own clock.
    scratch.options.grants = purrser::Grants::WRITE;
    let shell = |script: &str| {
        assert!(Command::new("sh").args(["-c", script]).current_dir(scratch.folder.path()).status().unwrap().success())
    };
    shell("cp -R project start");

    let [by_next, by_answer] = ["next", "answer-decision"].map(|verb| {
        shell("rm -rf project && cp -R start project");
        let replies = [
            next(&scratch, "success"),
            scratch.ok(verb, answer("host")),
            next(&scratch, "success"),
            scratch.ok(verb, answer("approve")),
            next(&scratch, "success"),
            next(&scratch, "success"),
        ];
        assert_eq!(replies[3]["answered_decision_id"], "audit:sign-off");
        assert!(
            replies[3]["answer"].is_null() && replies[3]["prompt"]["content"].as_str().unwrap().contains("plan.md")
        );

        let kinds = ["decision_required", "step", "decision_required", "step", "step", "terminal"];
        assert_eq!(lines(&scratch, &scratch.file("mission-events.jsonl"), "/payload/decision_kind"), kinds);
        assert_eq!(lines(&scratch, "kitty-ops/lifecycle.jsonl", "/phase"), ["started", "completed"].repeat(3));
        let issued = ["specify::specify", "plan::plan", "retro::retro"].map(|id| [id; 2]).concat();
        assert_eq!(lines(&scratch, "kitty-ops/lifecycle.jsonl", "/canonical_action_id"), issued);
        (replies, scratch.state())
    });
    assert_eq!(by_next.0, by_answer.0);
    assert!(by_next.1 == by_answer.1);
}

#[test]
fn a_refused_answer_or_a_query_starts_no_run() {
    let scratch = gated();
    let before = scratch.state();
    let looked = scratch.ok("next", json!({"policy": null}));
    assert_eq!((&looked["mission_state"], &looked["preview_step"]), (&json!("not_started"), &json!("specify")));
    assert!(scratch.state() == before);
    scratch.refused("NO_PENDING_DECISION", "answer-decision", answer("host"));
    scratch.refused("RUNTIME_NEXT_FAILED", "next", json!({"agent": "host", "reopen": "Why not"}));

    next(&scratch, "success");
    for verb in ["next", "answer-decision"] {
        scratch.refused("RESULT_REQUIRED", verb, json!({"agent": "host", "answer": "host"}));
        scratch.refused("INVALID_RESULT", verb, json!({"agent": "host", "answer": "host", "result": "fine"}));
        scratch.refused("INVALID_ANSWER", verb, answer(" "));
        scratch.refused(
            "DECISION_NOT_PENDING",
            verb,
            json!({"agent": "host", "answer": "x", "result": "success", "decision_id": "input:other"}),
        );
    }
}

#[test]
fn several_pending_decisions_need_an_id() {
    let scratch = gated();
    let path = format!(".kittify/runtime/runs/{}/state.json", next(&scratch, "success")["run_id"].as_str().unwrap());
    let mut state: Value = serde_json::from_str(&scratch.read(&path)).unwrap();
    state["pending_decisions"]["input:size"] =
        json!({"decision_id": "input:size", "step_id": "plan", "question": "How big?"});
    scratch.write(path, state.to_string());
    let data = scratch.refused("AMBIGUOUS_PENDING_DECISION", "answer-decision", answer("big"));
    assert_eq!(data["pending_decision_ids"], json!(["input:mission_owner_id", "input:size"]));
    let mut chosen = answer("big");
    chosen["decision_id"] = "input:size".into();
    assert_eq!(scratch.ok("answer-decision", chosen)["decision_id"], "input:mission_owner_id");
}

#[test]
fn only_the_owner_signs_off_and_a_block_can_be_reopened() {
    let scratch = gated();
    let reopen = || scratch.ok("next", json!({"agent": "host", "reopen": "Fixed"}));
    next(&scratch, "success");
    scratch.ok("answer-decision", answer("host"));
    assert_eq!(
        [next(&scratch, "failed"), next(&scratch, "success")].map(|mut reply| reply["kind"].take()),
        ["blocked"; 2]
    );
    assert_eq!(reopen()["step_id"], "specify");

    next(&scratch, "success");
    assert_eq!(
        scratch.ok("design-status", json!({}))["pending_run_decisions"][0]["options"],
        json!(["approve", "reject"])
    );
    scratch.refused(
        "DECISION_AUTHORITY_DENIED",
        "answer-decision",
        json!({"agent": "rival", "result": "success", "answer": "approve"}),
    );
    assert_eq!(scratch.ok("answer-decision", answer("Reject"))["kind"], "blocked");
    assert_eq!(reopen()["decision_id"], "audit:sign-off");

    scratch.write(WORKFLOW, GATED.replace("blocking", "advisory"));
    assert!(next(&scratch, "success")["reason"].as_str().unwrap().contains("changed"));
    assert_eq!(reopen()["action"], "sign-off");
}

#[test]
fn an_invalid_workflow_names_its_file_and_its_step() {
    let scratch = gated();
    for (old, new, named) in [
        ("requires_inputs: [mission_owner_id]", "depends_on: [plan]", "step specify is in a cycle"),
        ("[sign-off]", "[signoff]", "step plan depends on signoff"),
        ("depends_on: [sign-off]", "depends: [sign-off]", "step plan: `depends`"),
        ("id: retro", "id: plan", "step plan is defined twice"),
        ("blocking", "firm", "step sign-off"),
        ("key: software-dev", "key: research", "mission.key"),
        ("audit_steps:", "audit_steps: [", "line"),
    ] {
        scratch.write(WORKFLOW, GATED.replace(old, new));
        let data = scratch.refused("WORKFLOW_INVALID", "next", json!({"agent": "host", "result": "success"}));
        let message = data["message"].as_str().unwrap();
        assert!(message.contains(WORKFLOW) && message.contains(named), "{message}");
    }
}

#[test]
fn a_chain_of_actions_is_a_workflow_too() {
    let scratch = Scratch::specified("lanes");
    scratch.edit(scratch.file("meta.json"), "\"flattened\"", "\"workflow_id\": \"short\", \"flattened\"");
    let (path, chain) = (
        ".kittify/overrides/workflows/short.workflow.yaml",
        "initial: specify\nactions:\n- {action_name: specify, next: [demo]}\n- {action_name: demo, human_in_the_loop: audience, next: []}\n",
    );
    scratch.write(path, chain.replace("[]", "[specify]"));
    scratch.refused("WORKFLOW_INVALID", "next", json!({}));
    scratch.write(path, chain);
    assert_eq!(next(&scratch, "success")["step_id"], "specify");
    assert_eq!(next(&scratch, "success")["decision_id"], "input:audience");
    assert_eq!(scratch.ok("answer-decision", answer("everyone"))["step_id"], "demo");
}

#[test]
fn the_built_in_workflow_guards_its_steps_and_hands_out_packages() {
    let scratch = Scratch::specified("lanes");
    let step = || scratch.ok("next", json!({"agent": "builder", "result": "success"}));
    assert_eq!([step(), step(), step()].map(|mut reply| reply["action"].take()), ["research", "specify", "plan"]);
    assert!(step()["guard_failures"][0].as_str().unwrap().contains("plan.md"));
    scratch.draft();
    assert_eq!([step(), step()].map(|mut reply| reply["step_id"].take()), ["tasks"; 2]);
    scratch.ok("tasks", json!({}));

    let mut handed_out = Vec::new();
    let last = loop {
        let reply = step();
        let Some(id) = reply["wp_id"].as_str() else { break reply };
        assert!(scratch.read(reply["prompt_file"].as_str().unwrap()).contains("Fill in"));
        handed_out.push(format!("{} {id}", reply["action"].as_str().unwrap()));
        if reply["action"] == "implement" {
            assert_eq!(reply["workspace_path"], json!(scratch.implement(id)));
            scratch.ok("transition", json!({"wp": id, "to": "for_review"}));
        } else {
            scratch.ok("transition", json!({"wp": id, "to": "approved", "force": true, "note": "Fine"}));
        }
    };
    assert_eq!(
        handed_out,
        ["implement WP01", "implement WP03", "review WP01", "implement WP02", "review WP02", "review WP03"]
    );
    assert_eq!((&last["step_id"], &step()["kind"]), (&json!("accept"), &json!("terminal")));
}

#[test]
fn the_other_mission_types_run_to_their_end() {
    let files = [("source-register.csv", "id\na\nb\nc\n"), ("docs/index.md", "Text"), ("plan.md", PLAN)];
    let reports =
        ["findings.md", "report.md", "gap-analysis.md", "audit-report.md", "release.md", "research.md", "spec.md"];
    for (kind, steps) in [("research", 6), ("documentation", 7), ("plan", 4)] {
        let mut scratch = Scratch::new();
        scratch.mission =
            scratch.ok("specify", json!({"mission": "study", "mission_type": kind}))["slug"].as_str().unwrap().into();
        let first = next(&scratch, "success");
        assert_eq!(next(&scratch, "success")["step_id"], first["step_id"], "the template is not a spec");
        reports
            .map(|name| (name, "Text"))
            .iter()
            .chain(&files)
            .for_each(|(name, text)| scratch.write(scratch.file(name), text));
        assert_eq!((1..20).find(|_| next(&scratch, "success")["kind"] == "terminal"), Some(steps));
    }
}
