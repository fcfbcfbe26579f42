//! What a release stored opens, whole, in every later one.

use std::process::Command;

use serde_json::json;

use crate::support::{Scratch, workspace_root};

/// The project has a design, a decision, a run that waits for an answer, and a note whose writer
/// was killed just after it recorded its journal.
#[test]
fn a_project_from_0_1_0_opens_and_carries_on() {
    let scratch = Scratch { mission: "todo".into(), ..Scratch::empty() };
    let archive = workspace_root().join("tests/fixtures/project-0.1.0.tar.gz");
    assert!(Command::new("tar").arg("-xzf").arg(archive).current_dir(&scratch.root).status().unwrap().success());

    let history = scratch.ok("history", json!({"wp": "WP01"}));
    assert!(
        history["events"].as_array().unwrap().last().unwrap()["text"].as_str().unwrap().ends_with("From the journal")
    );
    assert_eq!(scratch.ok("doctor", json!({}))["findings"], json!([]));
    let summary = scratch.ok("mission-state", json!({}))["summary"].take();
    assert_eq!((&summary["approved"], &summary["planned"]), (&json!(1), &json!(1)));

    let status = scratch.ok("design-status", json!({}));
    assert_eq!((&status["analysis"]["verdict"], &status["analysis"]["stale"]), (&json!("ready"), &json!(false)));
    scratch.ok(
        "resolve-decision",
        json!({"decision_id": status["open_decisions"][0]["decision_id"], "final_answer": "Red"}),
    );
    assert_eq!(
        scratch.ok("answer-decision", json!({"agent": "host", "result": "success", "answer": "Big"}))["step_id"],
        "first"
    );
}
