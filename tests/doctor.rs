//! Damage is named, listed and repaired.

use std::fs;

use serde_json::{Value, json};

use crate::support::Scratch;

fn kinds(report: &Value) -> Vec<&str> {
    report["findings"].as_array().unwrap().iter().map(|finding| finding["kind"].as_str().unwrap()).collect()
}

#[test]
fn doctor_repairs_damage_and_keeps_what_it_removes() {
    let scratch = Scratch::finalized("lanes");
    let workspace = scratch.implement("WP01");
    scratch.ask("colour");
    let log = scratch.read(scratch.file("status.events.jsonl"));
    let torn = [log.as_bytes(), b"{\"reason\": \"caf\xc3"].concat();
    scratch.write(scratch.file("status.events.jsonl"), &torn);
    scratch.write(scratch.file("status.json"), "{}");
    scratch.write(scratch.file("decisions/index.json"), "{\"entries\": [");
    fs::remove_dir_all(&workspace).unwrap();
    scratch.refused("FILE_UNREADABLE", "transition", json!({"wp": "WP03", "to": "blocked"}));
    scratch.refused("DESIGN_STATUS_EVENT_LOG_UNREADABLE", "design-status", json!({}));

    let before = scratch.state();
    let found = scratch.ok("doctor", json!({}));
    assert_eq!(kinds(&found), ["torn_log", "stale_index", "stale_snapshot", "missing_worktree"]);
    assert!(found["healthy"] == false && scratch.state() == before);

    let fixed = scratch.ok("doctor", json!({"fix": true}));
    assert_eq!(
        (&fixed["healthy"], fs::read(fixed["findings"][0]["backup"].as_str().unwrap()).unwrap()),
        (&json!(true), torn)
    );
    assert_eq!(
        (scratch.read(scratch.file("status.events.jsonl")), scratch.read(workspace.join("src/store/main.txt"))),
        (log, "by WP01\n".into())
    );
    assert_eq!(scratch.ok("design-status", json!({}))["next_action"], "resolve-decision");
    assert_eq!(scratch.ok("doctor", json!({}))["findings"], json!([]));
}

#[test]
fn a_missing_coordination_worktree_is_never_read_as_all_planned() {
    let scratch = Scratch::finalized("coord");
    scratch.ok("transition", json!({"wp": "WP03", "to": "blocked"}));
    fs::remove_dir_all(scratch.root.join(".worktrees")).unwrap();
    assert!(
        scratch.refused("STATUS_READ_PATH_NOT_FOUND", "list-ready", json!({}))["message"]
            .as_str()
            .unwrap()
            .contains("--fix")
    );
    scratch.ok("doctor", json!({"fix": true}));
    assert_eq!(scratch.ok("mission-state", json!({}))["summary"]["blocked"], 1);
}

#[test]
fn a_damaged_mission_is_listed_beside_the_others() {
    let scratch = Scratch::finalized("lanes");
    scratch.implement("WP01");
    scratch.write("kitty-specs/broken/meta.json", "{");
    let listed = scratch.ok("list-missions", json!({"only": []}))["missions"].take();
    assert!(listed[0]["error"]["message"].as_str().unwrap().contains("broken/meta.json"));
    assert_eq!(
        (&listed[1]["phase"], &listed[1]["progress"]["weighted_percentage"]),
        (&json!("implement"), &json!(10.0))
    );
    let report = scratch.ok("doctor", json!({"mission": null, "fix": true}));
    assert_eq!((kinds(&report), &report["healthy"]), (vec!["unreadable_file"], &json!(false)));
    scratch.refused("USAGE_ERROR", "list-missions", json!({"only": "one"}));
}
