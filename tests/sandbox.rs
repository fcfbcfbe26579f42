//! A component that misbehaves gets nowhere.

use std::{
    fs,
    os::unix::fs::symlink,
    sync::{Arc, LazyLock},
    time::Duration,
};

use purrser::{
    Envelope, ErrorCode, Grants, Runtime,
    catalog::{Access, Field, Kind, Source, Verb},
};
use serde_json::json;

use crate::support::Scratch;

const fn field(name: &'static str) -> Field {
    Field { name, doc: "", kind: Kind::Text, optional: false, source: Source::Flag }
}

const fn probe(access: Access) -> Verb {
    let fields = const { &[field("action"), field("path")] };
    let interface = "purrser:probe/attempts";
    Verb {
        name: "attempt",
        group: "",
        interface,
        doc: "",
        aliases: &[],
        local: false,
        access,
        seconds: None,
        errors: &[],
        fields,
    }
}

static READING: Verb = probe(Access::Read);
static WRITING: Verb = probe(Access::Write);
static PROBE: LazyLock<Arc<Runtime>> = LazyLock::new(|| {
    // SAFETY: the probe's build script precompiled these bytes with the host's settings.
    Arc::new(unsafe { Runtime::from_precompiled(probe_precompiled::MACHINE_CODE) }.unwrap())
});

fn attempt(scratch: &Scratch, verb: &'static Verb, action: &str, path: &str) -> Envelope {
    scratch.project().with_runtime(PROBE.clone()).invoke(verb, json!({"action": action, "path": path}))
}

/// Whether the host let it happen. A trap would prove nothing, so that fails the test.
fn is_allowed(scratch: &Scratch, verb: &'static Verb, action: &str, path: &str) -> bool {
    let reply = attempt(scratch, verb, action, path);
    assert_eq!(reply.error_code, None, "{reply}");
    reply.success
}

fn with_bait() -> Scratch {
    let scratch = Scratch::specified("lanes");
    scratch.write("../outside.txt", "secret");
    symlink("../.git", scratch.root.join("kitty-specs/to-git")).unwrap();
    symlink(scratch.folder.path(), scratch.root.join("kitty-specs/to-outside")).unwrap();
    symlink("../.git/config", scratch.root.join("kitty-specs/to-config")).unwrap();
    scratch
}

#[test]
fn an_endless_loop_is_stopped_by_fuel() {
    let mut scratch = Scratch::empty();
    scratch.options.fuel = 1_000_000;
    assert_eq!(attempt(&scratch, &READING, "loop", "").error_code, Some(ErrorCode::FuelExhausted));
}

#[test]
fn an_endless_loop_is_stopped_by_the_deadline_and_other_calls_go_on() {
    let mut scratch = Scratch::specified("lanes");
    (scratch.options.fuel, scratch.options.timeout) = (u64::MAX, Some(Duration::from_millis(200)));
    assert_eq!(attempt(&scratch, &READING, "loop", "").error_code, Some(ErrorCode::DeadlineExceeded));
    // The loop held the readers' lock, so this write shows that it really ended.
    scratch.options.timeout = None;
    assert!(is_allowed(&scratch, &WRITING, "write", "kitty-specs/after"));
}

#[test]
fn memory_is_capped_and_a_trap_gives_its_message() {
    let mut scratch = Scratch::empty();
    scratch.options.memory = 16 << 20;
    assert_eq!(attempt(&scratch, &READING, "allocate", "").error_code, Some(ErrorCode::InputTooLarge));
    let reply = attempt(&scratch, &READING, "juggle", "");
    assert!(
        reply.to_string().starts_with("INTERNAL_ERROR") && reply.to_string().contains("no action juggle"),
        "{reply}"
    );
}

#[test]
fn only_the_state_folders_can_be_read() {
    let scratch = with_bait();
    assert!(is_allowed(&scratch, &READING, "read", "config.yaml"));
    let outside = scratch.folder.path().join("outside.txt");
    let paths = [
        "../.git/config",
        "to-git/config",
        "to-config",
        "../src/cli/main.txt",
        "../../outside.txt",
        "to-outside/outside.txt",
    ];
    for path in paths.into_iter().chain(outside.to_str()) {
        assert!(!is_allowed(&scratch, &WRITING, "read", path), "{path}");
    }
    assert!(is_allowed(&scratch, &READING, "reveal", "kitty-specs"));
    for folder in [".git", ".", "src", "..", "kitty-specs/../.git", "kitty-specs/to-git", ".worktrees/a-coord"] {
        assert!(!is_allowed(&scratch, &WRITING, "reveal", folder), "{folder}");
    }
    assert!(is_allowed(&scratch, &READING, "exists", "src/cli"));
    for path in [".git/config", "../outside.txt", "kitty-specs/to-git/config", "kitty-specs/to-outside/outside.txt"] {
        assert!(!is_allowed(&scratch, &READING, "exists", path), "{path}");
    }
}

#[test]
fn only_the_state_folders_can_be_written() {
    let scratch = with_bait();
    let before = (scratch.state(), scratch.read(".git/config"));
    for path in [
        ".git/config",
        ".git/hooks/pre-commit",
        "kitty-specs/../.git/config",
        "kitty-specs/.GIT/config",
        "kitty-specs/to-git/config",
        "kitty-specs/to-config",
        "kitty-specs/to-outside/outside.txt",
        "../outside.txt",
        "src/cli/main.txt",
        "kitty-specs-2/file",
        ".gitattributes",
        ".agent/lifecycle.toml",
        ".kittify/runtime/journal/forged.journal",
        ".worktrees/a-lane-a/kitty-specs/file",
    ] {
        assert!(["write", "remove"].iter().all(|action| !is_allowed(&scratch, &WRITING, action, path)), "{path}");
    }
    assert!(!is_allowed(&scratch, &WRITING, "write-through-wasi", "new-file"));
    scratch.write("src/new.txt", "");
    assert!(!is_allowed(&scratch, &WRITING, "commit", "src/new.txt"));
    fs::remove_file(scratch.root.join("src/new.txt")).unwrap();
    assert!(!is_allowed(&scratch, &WRITING, "start-branch", "--orphan"));
    assert!(before == (scratch.state(), scratch.read(".git/config")) && scratch.read("../outside.txt") == "secret");
    assert!(is_allowed(&scratch, &WRITING, "write", "kitty-specs/file") && scratch.read("kitty-specs/file") == "probe");
}

#[test]
fn a_read_verb_and_a_read_only_host_cannot_write() {
    let mut scratch = Scratch::specified("lanes");
    let before = scratch.state();
    for (verb, grants) in [(&READING, Grants::ALL), (&WRITING, Grants::READ)] {
        scratch.options.grants = grants;
        for (action, path) in [("write", "kitty-specs/file"), ("write-through-wasi", "file"), ("start-branch", "other")]
        {
            assert!(!is_allowed(&scratch, verb, action, path), "{action}");
        }
    }
    scratch.refused("UNSUPPORTED_CAPABILITY", "plan", json!({}));
    assert!(scratch.state() == before);

    scratch.options.grants = Grants::WRITE;
    assert!(!is_allowed(&scratch, &WRITING, "start-branch", "other"));
    assert_eq!(scratch.ok("plan", json!({}))["commit_status"], "skipped");
}

#[test]
fn a_link_out_of_the_project_is_named() {
    let scratch = Scratch::specified("lanes");
    scratch.write("../secret.md", "secret");
    symlink(scratch.folder.path().join("secret.md"), scratch.root.join(scratch.file("plan.md"))).unwrap();
    for (verb, request) in [("plan", json!({})), ("artifact-read", json!({"kind": "plan"}))] {
        assert!(scratch.refused("PATH_REFUSED", verb, request)["message"].as_str().unwrap().contains("plan.md"));
    }
    fs::rename(scratch.root.join("kitty-specs"), scratch.folder.path().join("moved")).unwrap();
    symlink("../moved", scratch.root.join("kitty-specs")).unwrap();
    scratch.refused("PATH_REFUSED", "mission-state", json!({}));
}

#[test]
fn a_journal_that_arrives_in_a_clone_cannot_write_outside_the_state_folders() {
    let scratch = Scratch::specified("lanes");
    scratch.write(".kittify/runtime/journal/x.0", "#!/bin/sh\n");
    let entry = json!({"path": ".git/hooks/pre-commit", "action": {"replace": {"staged": "x.0"}}});
    scratch.write(".kittify/runtime/journal/x.journal", json!({"format": 1, "entries": [entry]}).to_string());
    scratch.refused("WRITE_FAILED", "mission-state", json!({}));
    assert!(!scratch.root.join(".git/hooks/pre-commit").exists());
}

/// Also gives the id of a snapshot of it.
fn with_checkpoint() -> (Scratch, String) {
    let scratch = with_bait();
    scratch.ok("lifecycle-start", json!({"task_id": "demo", "mission": null}));
    let saved = scratch.ok("lifecycle-checkpoint", json!({"task_id": "demo"}));
    (scratch, saved["data"]["checkpoint"]["snapshot"].as_str().unwrap().to_owned())
}

#[test]
fn of_a_task_only_its_records_can_be_written() {
    let (scratch, _) = with_checkpoint();
    for path in [
        "lifecycle.toml",
        "state/.store/hint",
        "state/.journal/pipeline.json",
        "state/demo/checkpoint_1/files/x",
        "state/demo/../../lifecycle.toml",
    ] {
        assert!(!is_allowed(&scratch, &WRITING, "write", &format!(".agent/{path}")), "{path}");
    }
    assert!(!is_allowed(&scratch, &WRITING, "reveal", ".agent"));
    assert!(is_allowed(&scratch, &WRITING, "write", ".agent/state/demo/pipeline.json"));
}

#[test]
fn snapshots_stay_within_the_project_and_the_grants() {
    let (scratch, snapshot) = with_checkpoint();
    for path in [
        "..",
        "../outside.txt",
        ".git",
        "src/.git/config",
        "kitty-specs/to-git/config",
        ".agent/lifecycle.toml",
        ".agent/state",
    ] {
        assert!(!is_allowed(&scratch, &WRITING, "save", path), "{path}");
    }
    assert!(!is_allowed(&scratch, &WRITING, "discard", "../.."));

    let spared = [".git/description", ".agent/lifecycle.toml", "../outside.txt", "kitty-specs/notes.md"];
    spared.iter().chain(&["src/cli/main.txt"]).for_each(|path| scratch.write(path, "since"));
    let (everything, before) = (format!("{snapshot} src/cli/main.txt {}", spared.join(" ")), scratch.state());
    for (action, path) in [("save", "src"), ("put-back", &everything), ("discard", "demo"), ("collect", "")] {
        assert!(!is_allowed(&scratch, &READING, action, path), "{action}");
    }
    assert!(scratch.state() == before);
    assert!(is_allowed(&scratch, &WRITING, "put-back", &everything));
    assert_eq!(scratch.read("src/cli/main.txt"), "empty\n");
    assert!(spared.iter().all(|path| scratch.read(path) == "since"));
}
