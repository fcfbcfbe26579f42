//! A task whose exit criteria are a mission's real state.

use serde_json::json;

use super::assert_says;
use crate::support::{self, PACKAGES, SPEC, Scratch};

#[test]
fn a_mission_decides_when_each_phase_ends() {
    let scratch = Scratch::specified("lanes");
    // The caller's own claims count for nothing here.
    let blocked = |code, words| {
        assert_says(&scratch.task_fails(code, "advance", json!({"approved_by": "me", "errors": 0})), words)
    };
    let advance = |to| _ = scratch.task("advance", json!({"to": to}));
    scratch.task_fails("ERR_INVALID_REQUEST", "start", json!({"mission": "nothing"}));
    scratch.task("start", json!({"mission": "todo"}));

    scratch.write(scratch.file("spec.md"), "# Todo\n");
    blocked("ERR_PHASE_FAILED", "spec is not written");
    scratch.write(scratch.file("spec.md"), SPEC);
    advance("plan");

    blocked("ERR_PHASE_FAILED", "not finalized");
    scratch.draft();
    scratch.ok("tasks", json!({}));
    blocked("ERR_PHASE_FAILED", "no analysis");
    scratch.ok("record-analysis", json!({"body": support::report("critical")}));
    blocked("ERR_PHASE_FAILED", "`ready`");
    scratch.write(scratch.file("spec.md"), format!("{SPEC}\nMore.\n"));
    scratch.save();
    blocked("ERR_PHASE_FAILED", "stale");
    scratch.ok("record-analysis", json!({"body": support::report("low")}));
    let decision = scratch.ask("storage");
    blocked("ERR_PHASE_FAILED", "decision is open");
    scratch.ok("resolve-decision", json!({"decision_id": decision, "final_answer": "files"}));
    advance("execute");

    blocked("ERR_PHASE_FAILED", "WP01, WP02, WP03");
    for (id, ..) in &PACKAGES[..2] {
        scratch.implement(id);
        scratch.review(id, "approved");
    }
    scratch.implement("WP03");
    scratch.ok("transition", json!({"wp": "WP03", "to": "for_review"}));
    advance("verify");

    blocked("ERR_VERIFY_REQUIRED", "approved: WP03");
    scratch.ok("transition", json!({"wp": "WP03", "to": "canceled", "note": "Not needed."}));
    advance("deploy");

    blocked("ERR_PHASE_FAILED", "merged: WP01, WP02.");
    scratch.ok("merge-mission", json!({}));
    advance("learn");
    blocked("ERR_PHASE_FAILED", "--lessons");
}

#[test]
fn a_rollback_leaves_the_mission_and_names_its_worktrees() {
    let scratch = Scratch::finalized("lanes");
    scratch.task("start", json!({"mission": "todo"}));
    scratch.task("advance", json!({}));
    let workspace = scratch.implement("WP01");
    let before = scratch.tree();
    scratch.write("stray.txt", "");

    let restore = &scratch.task("rollback", json!({}))["restore"];
    assert_eq!(restore["worktrees_untouched"], json!([workspace.strip_prefix(&scratch.root).unwrap()]));
    scratch.assert_tree(&before);
}
