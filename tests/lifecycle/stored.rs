//! Task stores that other releases wrote.

use std::{fs, process::Command};

use serde_json::json;

use super::assert_says;
use crate::support::{self, Scratch};

/// Never regenerate this fixture. A new format gets a new one beside it.
#[test]
fn a_store_of_format_1_still_opens() {
    let scratch = Scratch::empty();
    fs::create_dir(scratch.root.join(".agent")).unwrap();
    let fixture = support::workspace_root().join("tests/fixtures/task-store-1");
    assert!(
        Command::new("cp").arg("-R").arg(fixture).arg(scratch.root.join(".agent/state")).status().unwrap().success()
    );
    assert_eq!(scratch.standing(), ["plan", "ROLLED_BACK"]);
    let kinds: Vec<_> = scratch.checkpoints().iter().map(|checkpoint| checkpoint["kind"].clone()).collect();
    assert_eq!(kinds, ["scope", "scope", "files", "scope", "undo"]);

    scratch.task("restore", json!({"checkpoint_id": "checkpoint_2"}));
    let expected = [
        ("PLAN.md", (0o100644, &b"# Plan\n"[..])),
        ("bin", (0o040750, b"")),
        ("bin/run", (0o100755, b"\x00\x01\xff\r\n")),
        ("notes.txt", (0o100600, b"first\n")),
    ];
    let mut restored = scratch.tree();
    assert_eq!(restored.remove(std::path::Path::new("link")).unwrap().1, b"notes.txt");
    assert_eq!(restored, expected.map(|(path, (mode, bytes))| (path.into(), (mode, bytes.to_vec()))).into());
    for (id, notes) in [("checkpoint_3", "second\n"), ("checkpoint_5", "third\n")] {
        scratch.task("restore", json!({"checkpoint_id": id}));
        assert_eq!(scratch.read("notes.txt"), notes);
    }
    scratch.task("start", json!({}));
    scratch.task("advance", json!({"approved_by": "owner"}));
}

#[test]
fn a_newer_format_is_refused_by_name() {
    let scratch = Scratch::with_task();
    scratch.task("checkpoint", json!({}));
    let pack = scratch.packs().remove(0);
    let mut bytes = fs::read(&pack).unwrap();
    bytes["purrser pack ".len()] = b'2';
    scratch.write(pack, bytes);
    assert_says(&scratch.task_fails("ERR_CHECKPOINT_FAILED", "prune", json!({"keep": 0})), "newer Purrser");

    scratch.edit(".agent/state/demo/pipeline.json", "\"format\":1", "\"format\":2");
    assert_says(&scratch.task_fails("FILE_UNREADABLE", "status", json!({})), "newer Purrser");
}

#[test]
fn a_damaged_task_is_listed_and_its_content_is_not_pruned() {
    let scratch = Scratch::with_task();
    scratch.task("start", json!({"task_id": "torn"}));
    scratch.task("checkpoint", json!({"task_id": "torn"}));
    scratch.write(".agent/state/torn/pipeline.json", "{\"format\":1,");
    let tasks = &scratch.task("list", json!({"task_id": null}))["tasks"];
    assert_eq!((&tasks[0]["state"], &tasks[1]["error"]["code"]), (&json!("INPUT"), &json!("FILE_UNREADABLE")));
    assert_says(&scratch.task_fails("FILE_UNREADABLE", "prune", json!({"keep": 0})), "torn/pipeline.json");
    assert_eq!(scratch.packs().len(), 1);
}
