//! Work packages, from claim to approval.

use std::fs;

use purrser::Grants;
use serde_json::{Value, json};

use crate::support::{Scratch, git};

fn lane_of(scratch: &Scratch, index: usize) -> Value {
    scratch.ok("mission-state", json!({}))["work_packages"][index]["lane"].take()
}

/// The contract's table, written by source state and apart from the component's.
fn model_allows(from: &str, to: &str, with: &str) -> bool {
    let is_stopping = matches!(to, "blocked" | "canceled");
    match from {
        "planned" => to == "claimed" || is_stopping,
        "claimed" => to == "in_progress" || is_stopping,
        "in_progress" => {
            matches!((to, with), ("for_review", _) | ("approved", "evidence") | ("planned", "note")) || is_stopping
        }
        "for_review" => to == "in_review" || is_stopping,
        "in_review" if matches!(to, "approved" | "done") => with == "approval",
        "in_review" => {
            matches!(with, "approval" | "rejection") && (matches!(to, "in_progress" | "planned") || is_stopping)
        }
        "approved" => {
            matches!((to, with), ("done", "evidence") | ("in_progress" | "planned", "reference")) || is_stopping
        }
        "blocked" => matches!(to, "in_progress" | "canceled"),
        _ => false,
    }
}

#[test]
fn random_moves_follow_a_simple_model() {
    const STATES: [&str; 9] =
        ["planned", "claimed", "in_progress", "for_review", "in_review", "approved", "done", "blocked", "canceled"];
    let mut scratch = Scratch::finalized("lanes");
    fs::remove_file(scratch.root.join(scratch.file("lanes.json"))).unwrap();
    // With a stopped clock every event ties, and the order must still hold.
    (scratch.options.grants, scratch.options.clock) = (Grants::WRITE, Some(std::time::UNIX_EPOCH));
    let (project, mut random, mut state, mut moves) = (scratch.project(), fastrand::Rng::with_seed(4), "planned", 0);
    let review = |verdict| json!({"reviewer": "checker", "verdict": verdict, "reference": "r"});
    for _ in 0..1200 {
        let to = random.choice(STATES).unwrap();
        let (with, mut request) = random
            .choice([
                ("nothing", json!({})),
                ("note", json!({"note": "Why"})),
                ("reference", json!({"review_ref": "r"})),
                ("evidence", json!({"evidence_json": {"review": review("approved")}})),
                ("approval", json!({"review_result_json": review("approved")})),
                ("rejection", json!({"review_result_json": review("changes_requested")})),
                ("bare force", json!({"force": true})),
                ("force", json!({"force": true, "note": "Why"})),
            ])
            .unwrap();
        (request["wp"], request["to"]) = ("WP01".into(), to.into());
        let expected = with == "force" || (with != "bare force" && model_allows(state, to, with));
        let reply = project.call_json("transition", scratch.complete("transition", request));
        assert_eq!(
            (reply.success, &reply.data["from_lane"]),
            (expected, &json!(state)),
            "{state} -> {to} with {with}: {reply}"
        );
        (state, moves) = if expected { (to, moves + 1) } else { (state, moves) };
    }
    let snapshot: Value = serde_json::from_str(&scratch.read(scratch.file("status.json"))).unwrap();
    assert_eq!((lane_of(&scratch, 0), &snapshot["event_count"]), (json!(state), &json!(moves + 3)));
}

#[test]
fn a_package_is_held_by_one_actor_at_a_time() {
    let scratch = Scratch::finalized("lanes");
    scratch.refused("DEPENDENCIES_NOT_SATISFIED", "transition", json!({"wp": "WP02", "to": "claimed"}));
    scratch.implement("WP01");
    scratch.refused("TRANSITION_REJECTED", "start-review", json!({"wp": "WP01"}));
    scratch.review("WP01", "in_progress");
    assert_eq!(
        scratch.refused("WP_ALREADY_CLAIMED", "start-implementation", json!({"wp": "WP01", "actor": "rival"}))["claimed_by"],
        "builder"
    );
    assert_eq!(scratch.ok("start-implementation", json!({"wp": "wp01"}))["no_op"], true);

    scratch.ok("transition", json!({"wp": "WP01", "to": "for_review"}));
    scratch.ok("start-review", json!({"wp": "WP01", "actor": "checker"}));
    scratch.refused("WP_ALREADY_CLAIMED", "start-review", json!({"wp": "WP01", "actor": "rival"}));
    scratch.refused("USAGE_ERROR", "transition", json!({"wp": "WP01", "to": "genesis"}));
    scratch.refused(
        "USAGE_ERROR",
        "transition",
        json!({"wp": "WP01", "to": "done", "review_result_json": {"verdict": "fine"}}),
    );
    for (verb, request) in
        [("resolve-workspace", json!({"wp": "WP09"})), ("append-history", json!({"wp": "../x", "note": "n"}))]
    {
        scratch.refused("WP_NOT_FOUND", verb, request);
    }
}

#[test]
fn a_claim_that_conflicts_leaves_no_branch_and_no_folder() {
    let scratch = Scratch::drafted("lanes");
    scratch.edit(scratch.file("tasks/WP02.md"), "[WP01]", "[WP01, WP03]");
    scratch.ok("tasks", json!({}));
    for id in ["WP01", "WP03"] {
        let workspace = scratch.implement(id);
        fs::write(workspace.join("src/cli/main.txt"), id).unwrap();
        scratch.refused("LANE_ALLOCATION_FAILED", "start-implementation", json!({"wp": id}));
        git(&workspace, &["commit", "--quiet", "--all", "--message", "Stray"]);
        scratch.review(id, "approved");
    }
    assert_eq!(
        scratch.refused("LANE_ALLOCATION_FAILED", "start-implementation", json!({"wp": "WP02"}))["conflicts"],
        json!(["src/cli/main.txt"])
    );
}

#[test]
fn review_needs_a_commit_and_every_subtask_under_any_topology() {
    for topology in ["lanes", "coord"] {
        let scratch = Scratch::drafted(topology);
        scratch.edit(scratch.file("tasks/WP01.md"), "title:", "subtasks: [T001, T002]\ntitle:");
        scratch.ok("tasks", json!({}));
        let (review, mark) = (
            json!({"wp": "WP01", "to": "for_review"}),
            |ids: &[&str], status| json!({"subtask": ids, "status": status}),
        );
        scratch.ok("start-implementation", json!({"wp": "WP01"}));
        assert_eq!(scratch.refused("TRANSITION_REJECTED", "transition", review.clone())["lane_id"], "lane-a");
        scratch.implement("WP01");
        scratch.refused("SUBTASK_NOT_FOUND", "mark-subtask", mark(&["T001", "T009"], "done"));
        scratch.ok("mark-subtask", mark(&["t001", "T002"], "done"));
        scratch.ok("mark-subtask", mark(&["T002"], "pending"));
        assert_eq!(
            scratch.refused("TRANSITION_REJECTED", "transition", review.clone())["incomplete_subtasks"],
            json!(["T002"])
        );
        assert_eq!(scratch.ok("mark-subtask", mark(&["T001", "T002"], "done"))["summary"]["already_satisfied"], 1);
        scratch.ok("transition", review);
    }
}

#[test]
fn an_event_dated_in_the_future_hides_no_later_move() {
    let scratch = Scratch::finalized("lanes");
    let log = scratch.read(scratch.file("status.events.jsonl"));
    let mut event: Value = serde_json::from_str(log.lines().last().unwrap()).unwrap();
    (event["at"], event["event_id"]) = ("2999-01-01T00:00:00Z".into(), "future".into());
    scratch.write(scratch.file("status.events.jsonl"), format!("{log}{event}\n"));
    scratch.ok("transition", json!({"wp": "WP03", "to": "blocked"}));
    assert_eq!(lane_of(&scratch, 2), "blocked");
}

#[test]
fn history_goes_on_from_its_cursor_and_notices_a_rewritten_log() {
    for topology in ["lanes", "coord"] {
        let scratch = Scratch::finalized(topology);
        let cursor = scratch.ok("history", json!({}))["cursor"].take();
        scratch.ok("append-history", json!({"wp": "WP01", "note": "Begun"}));
        scratch.ok("transition", json!({"wp": "WP03", "to": "blocked"}));
        scratch.ask("colour");
        let kinds = |request| {
            scratch.ok("history", request)["events"]
                .as_array()
                .unwrap()
                .iter()
                .map(|event| event["kind"].clone())
                .collect::<Vec<_>>()
        };
        assert_eq!(kinds(json!({"after": cursor})), ["note", "transition", "DecisionPointOpened"]);
        assert_eq!(kinds(json!({"wp": "WP01"})), ["WPCreated", "transition", "note"]);

        let log = scratch.read(scratch.file("status.events.jsonl"));
        scratch.write(scratch.file("status.events.jsonl"), log.split_once('\n').unwrap().1);
        assert_eq!(scratch.ok("history", json!({"after": cursor}))["restarted"], true);
        scratch.refused("USAGE_ERROR", "history", json!({"after": "yesterday"}));
    }
}

#[test]
fn a_worktree_holds_the_current_design_although_the_host_never_ran_git() {
    for topology in ["lanes", "coord"] {
        let scratch = Scratch::drafted(topology);
        scratch.write(scratch.file("contracts/api.yaml"), "paths: {}");
        scratch.ok("tasks", json!({}));
        scratch.hook("post-checkout", "exit 1");
        assert_eq!(scratch.read(scratch.implement("WP01").join(scratch.file("contracts/api.yaml"))), "paths: {}");
        scratch.edit(scratch.file("tasks/WP03.md"), "Fill in", "Rewrite");
        scratch.ok("tasks", json!({}));
        assert!(scratch.read(scratch.implement("WP03").join(scratch.file("tasks/WP03.md"))).contains("Rewrite"));
    }
}
