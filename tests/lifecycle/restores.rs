//! What a restore changes, what it leaves, and when it refuses.

use std::{
    fs,
    os::unix::{fs::symlink, process::CommandExt},
    process::Command,
    sync::{Arc, Once},
};

use purrser::WriteStep;
use serde_json::json;

use super::{assert_says, for_task};
use crate::support::{BINARY, Scratch, parsed};

#[test]
fn a_dry_run_and_a_diff_say_what_a_restore_then_does() {
    let scratch = Scratch::executing();
    scratch.write("src/a.txt", "changed");
    scratch.write("new/c.txt", "new");
    fs::remove_file(scratch.root.join("src/b.txt")).unwrap();
    let before = scratch.state();
    let diff = &scratch.task("diff", json!({}))["diff"];
    assert_eq!(
        [&diff["added"], &diff["modified"], &diff["removed"]],
        [&json!(["new/c.txt"]), &json!(["src/a.txt"]), &json!(["src/b.txt"])]
    );
    let planned = scratch.task("rollback", json!({"dry_run": true}))["restore"].take();
    assert!(scratch.state() == before);

    let done = &scratch.task("rollback", json!({}))["restore"];
    assert_eq!(
        (&done["files_restored"], &done["files_removed"]),
        (&json!(["src/a.txt", "src/b.txt"]), &json!(["new/c.txt"]))
    );
    assert!(["files_restored", "files_removed", "restored_to_phase"].iter().all(|key| planned[key] == done[key]));
    assert_eq!(scratch.task("status", json!({}))["checkpoint"]["id"], "checkpoint_2");
    assert_eq!(scratch.task("restore", json!({}))["restore"]["undo_checkpoint_id"], json!(null));
}

#[test]
fn what_was_never_saved_is_never_removed() {
    let scratch = Scratch::with_task();
    scratch.write(".gitignore", ".env\ncache/\n");
    scratch.write(".env", "secret");
    scratch.write("cache/old", "old");
    scratch.task("checkpoint", json!({}));
    scratch.write(".gitignore", "results/\n");
    let spared = [".env", "cache/old", "new/results/data", "kitty-specs/m/spec.md", ".agent/lifecycle.toml"];
    spared.iter().for_each(|path| scratch.write(path, "since"));
    scratch.write("new/file", "removed");

    assert_eq!(scratch.task("restore", json!({}))["restore"]["files_removed"], json!(["new/file"]));
    assert!(spared.iter().all(|path| scratch.read(path) == "since"));
}

#[test]
fn a_saved_file_that_is_ignored_now_stays_unless_it_was_named() {
    let scratch = Scratch::with_task();
    scratch.task("checkpoint", json!({"files": ["src/a.txt"]}));
    scratch.task("checkpoint", json!({}));
    scratch.write(".gitignore", "a.txt\n");
    scratch.write("src/a.txt", "since");
    assert_eq!(scratch.task("restore", json!({"dry_run": true}))["restore"]["files_ignored"], json!(["src/a.txt"]));
    scratch.task("restore", json!({"checkpoint_id": "checkpoint_1"}));
    assert_eq!(scratch.read("src/a.txt"), "a");
}

#[test]
fn a_rule_that_hides_everything_is_listed_and_undone() {
    let scratch = Scratch::with_task();
    scratch.write(".gitignore", "");
    scratch.task("checkpoint", json!({}));
    scratch.write(".gitignore", "*\n");
    scratch.write("src/a.txt", "since");
    assert_eq!(scratch.task("diff", json!({}))["diff"]["ignored"], json!([".agent", "src"]));
    (0..2).for_each(|_| drop(scratch.task("restore", json!({}))));
    assert_eq!(scratch.read("src/a.txt"), "a");
}

#[test]
fn a_named_link_brings_its_target() {
    let scratch = Scratch::with_task();
    std::os::unix::fs::symlink("src/a.txt", scratch.root.join("alias")).unwrap();
    scratch.task("checkpoint", json!({"files": ["alias"]}));
    scratch.write("alias", "through the link");
    scratch.task("restore", json!({}));
    assert_eq!(scratch.read("alias"), "a");
}

#[test]
fn a_rollback_never_goes_forwards() {
    let scratch = Scratch::with_task();
    scratch.task("advance", json!({}));
    scratch.write("PLAN.md", "# Plan");
    scratch.task("advance", json!({"approved_by": "owner"}));
    scratch.write("src/a.txt", "rejected");
    let late = scratch.task("advance", json!({}))["checkpoint"]["id"].take();
    scratch.task("rollback", json!({"before": "execute"}));
    scratch.task("rollback", json!({}));
    assert_eq!(scratch.read("src/a.txt"), "a");
    assert_eq!(scratch.task("rollback", json!({"checkpoint_id": late}))["restore"]["restored_to_phase"], "plan");
}

#[test]
fn a_prune_that_finishes_a_restore_keeps_what_that_replaces() {
    let mut scratch = Scratch::with_task();
    let write_all = |scratch: &Scratch, text| ["x", "y", "z"].iter().for_each(|path| scratch.write(path, text));
    write_all(&scratch, "saved");
    scratch.task("checkpoint", json!({}));
    write_all(&scratch, "edited");
    let first = scratch.root.join("x");
    let is_begun = move || std::fs::read(&first).is_ok_and(|bytes| bytes == b"saved");
    scratch.options.observer =
        Some(std::sync::Arc::new(move |_| if is_begun() { Err(std::io::Error::other("cut")) } else { Ok(()) }));
    assert!(!scratch.call("lifecycle-restore", json!({"task_id": super::TASK})).success);
    scratch.options.observer = None;

    scratch.write("z", "precious");
    let undo = scratch.task("prune", json!({"keep": 0}))["restore"]["later_undo_checkpoint_id"].take();
    scratch.task("restore", json!({"checkpoint_id": undo}));
    assert_eq!(scratch.read("z"), "precious");
}

#[test]
fn a_scope_bounds_a_restore() {
    let scratch = Scratch::empty();
    scratch.write("lib/in/file", "old");
    scratch.task("start", json!({"scope": ["lib/in", "later/folder"]}));
    scratch.task("checkpoint", json!({}));
    ["lib/in/file", "lib/out", "later/folder/deep/file", "top"].iter().for_each(|path| scratch.write(path, "new"));
    scratch.task("restore", json!({}));
    assert_eq!(["lib/in/file", "lib/out", "top"].map(|path| scratch.read(path)), ["old", "new", "new"]);
    assert!(!scratch.root.join("later").exists());
}

#[test]
fn a_nested_repository_keeps_its_history_and_gets_its_files_back() {
    let scratch = Scratch::with_task();
    scratch.write("vendor/.git/HEAD", "old");
    scratch.write("vendor/lib.c", "old");
    scratch.task("checkpoint", json!({}));
    ["vendor/.git/HEAD", "vendor/lib.c", "cloned/.git/HEAD"].iter().for_each(|path| scratch.write(path, "new"));
    scratch.task("restore", json!({}));
    assert_eq!(
        ["vendor/.git/HEAD", "vendor/lib.c", "cloned/.git/HEAD"].map(|path| scratch.read(path)),
        ["new", "old", "new"]
    );

    fs::remove_file(scratch.root.join("src/a.txt")).unwrap();
    scratch.write("src/a.txt/.git/HEAD", "in the way");
    assert_says(&scratch.task_fails("ERR_RESTORE_FAILED", "restore", json!({})), "src/a.txt/.git is in the way");
}

#[test]
fn nothing_is_written_through_a_link() {
    for files in [json!([]), json!(["src/a.txt", "src/b.txt"])] {
        let scratch = Scratch::with_task();
        scratch.task("checkpoint", json!({"files": files}));
        let (saved, outside) = (scratch.tree(), scratch.folder.path().join("outside"));
        fs::rename(scratch.root.join("src"), &outside).unwrap();
        fs::write(outside.join("a.txt"), "theirs").unwrap();
        symlink(&outside, scratch.root.join("src")).unwrap();
        scratch.task("restore", json!({}));
        scratch.assert_tree(&saved);
        assert_eq!(scratch.read(outside.join("a.txt")), "theirs");
    }
}

#[test]
fn damaged_content_is_found_before_anything_changes() {
    let flip = |scratch: &Scratch| {
        let pack = scratch.packs().remove(0);
        let mut bytes = fs::read(&pack).unwrap();
        let place = bytes.windows(8).position(|window| window == b"original").unwrap();
        bytes[place] ^= 1;
        scratch.write(pack, bytes);
    };
    let cut = |scratch: &Scratch| scratch.write(scratch.packs().remove(0), "purrser pack 1\n\0");
    let edit_copy = |scratch: &Scratch| scratch.write(".agent/state/demo/checkpoint_1/files/src/b.txt", "originaL");
    let tear_manifest = |scratch: &Scratch| scratch.write(".agent/state/demo/checkpoint_1/manifest.json", "{");
    type Damage = fn(&Scratch);
    let damages: [(&[&str], Damage); 4] = [(&[], flip), (&[], cut), (&["src"], edit_copy), (&[], tear_manifest)];
    for (files, damage) in damages {
        let scratch = Scratch::with_task();
        scratch.write("src/b.txt", "original");
        scratch.task("checkpoint", json!({"files": files}));
        damage(&scratch);
        ["src/a.txt", "src/b.txt"].iter().for_each(|path| scratch.write(path, "changed"));
        assert_says(&scratch.task_fails("ERR_RESTORE_FAILED", "rollback", json!({})), "damaged");
        assert_eq!(scratch.standing(), ["input", "INPUT"]);
    }
}

#[test]
fn an_undo_does_not_lean_on_damaged_content() {
    let scratch = Scratch::with_task();
    scratch.task("checkpoint", json!({}));
    scratch.write("src/a.txt", "precious");
    scratch.task("checkpoint", json!({}));
    let pack = scratch.packs().into_iter().max().unwrap();
    let mut bytes = fs::read(&pack).unwrap();
    bytes[16] ^= 1;
    scratch.write(pack, bytes);
    let undo = scratch.task("restore", json!({"checkpoint_id": "1"}))["restore"]["undo_checkpoint_id"].take();
    scratch.task("restore", json!({"checkpoint_id": undo}));
    assert_eq!(scratch.read("src/a.txt"), "precious");
}

#[test]
fn a_save_stores_again_what_the_store_has_lost() {
    let scratch = Scratch::with_task();
    scratch.task("checkpoint", json!({}));
    fs::remove_dir_all(scratch.root.join(".agent/state/.store/packs")).unwrap();
    scratch.task("checkpoint", json!({}));
    let saved = scratch.tree();
    fs::remove_dir_all(scratch.root.join("src")).unwrap();
    scratch.task("restore", json!({}));
    scratch.assert_tree(&saved);
}

#[test]
fn only_a_task_that_was_active_in_the_same_files_is_in_the_way() {
    let scratch = Scratch::with_task();
    scratch.task("start", json!({"task_id": "idle"}));
    scratch.task("checkpoint", json!({}));
    scratch.task("start", json!({"task_id": "busy", "scope": ["src/b.txt"]}));
    scratch.write("src/a.txt", "ours");
    scratch.task("restore", json!({}));

    scratch.write("src/b.txt", "theirs");
    assert_says(&scratch.task_fails("ERR_RESTORE_FAILED", "restore", json!({})), "`busy`");
    scratch.task("restore", json!({"force": true}));
    assert_eq!(scratch.read("src/b.txt"), "b");
}

#[test]
fn a_write_during_a_restore_is_not_lost() {
    let mut scratch = Scratch::with_task();
    scratch.task("checkpoint", json!({}));
    scratch.write("src/a.txt", "first");
    let (path, once) = (scratch.root.join("src/a.txt"), Once::new());
    scratch.options.observer = Some(Arc::new(move |step| {
        if step == WriteStep::Published {
            once.call_once(|| fs::write(&path, "meanwhile").unwrap());
        }
        Ok(())
    }));
    let (verb, request) = for_task("restore", json!({}));
    assert_says(&scratch.call(&verb, request).data, "during the restore");
    assert_eq!(scratch.task("status", json!({}))["pipeline"]["interrupted_restore"], "checkpoint_1");

    scratch.task("restore", json!({}));
    assert_eq!(scratch.read("src/a.txt"), "a");
    scratch.task("restore", json!({"checkpoint_id": "checkpoint_3"}));
    assert_eq!(scratch.read("src/a.txt"), "meanwhile");
}

#[test]
fn an_unreadable_file_is_named_with_a_remedy_that_works() {
    const NOBODY: u32 = 65534;
    let scratch = Scratch::with_task();
    scratch.task("checkpoint", json!({}));
    scratch.write("src/a.txt", "locked");
    scratch.set_mode("src/a.txt", 0);
    let mut restore = Command::new(BINARY);
    // Root can read anything, so it hands the project and a copy of the program to someone else.
    if rustix::process::geteuid().is_root() {
        let (folder, script) = (scratch.folder.path(), format!(r#"cp "$0" purrser && chown -R {NOBODY} ."#));
        assert!(Command::new("sh").args(["-c", &script, BINARY]).current_dir(folder).status().unwrap().success());
        restore = Command::new(folder.join("purrser"));
        restore.uid(NOBODY);
    }
    restore.args(["lifecycle", "restore", "--task-id", super::TASK]).current_dir(&scratch.root);
    let (_, refusal) = parsed(restore.output().unwrap());
    for words in ["Nothing was restored: src/a.txt", "Make it readable, or move it"] {
        assert_says(&refusal, words);
    }
    scratch.set_mode("src/a.txt", 0o600);
    assert_eq!((parsed(restore.output().unwrap()).0, scratch.read("src/a.txt")), (0, "a".into()));
}
