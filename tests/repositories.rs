//! Git as people have it.

use std::{fs, process::Command, time::Duration};

use serde_json::{Value, json};

use crate::support::{PACKAGES, Scratch, configure_git, git, parsed, policy};

const NOTE: [&str; 9] = ["append-history", "--mission", "todo", "--wp", "WP01", "--actor", "a", "--note", "Seen"];

fn block(scratch: &Scratch) -> Value {
    let data = scratch.ok("transition", json!({"wp": "WP03", "to": "blocked", "force": true, "note": "Waiting"}));
    assert_eq!(scratch.ok("mission-state", json!({}))["summary"]["blocked"], 1);
    data
}

/// Takes a new mission from nothing to the merge, and expects a clean checkout.
fn run_mission(scratch: &mut Scratch, topology: &str) {
    scratch.ok("init", json!({}));
    scratch.specify("whole", topology);
    scratch.draft();
    scratch.ok("tasks", json!({}));
    for (id, ..) in PACKAGES {
        scratch.implement(id);
        scratch.review(id, "approved");
    }
    assert_eq!(scratch.ok("merge-mission", json!({}))["worktree_removed"], true);
    assert_eq!(
        (scratch.read("src/cli/main.txt").trim(), scratch.git(&["status", "--porcelain"]).as_str()),
        ("by WP02", "")
    );
}

fn sources_in(scratch: &Scratch) {
    PACKAGES.iter().for_each(|(_, folder, _)| scratch.write(format!("src/{folder}/main.txt"), "empty\n"));
    scratch.save();
}

#[test]
fn a_whole_mission_runs_in_unusual_repositories() {
    for option in ["--object-format=sha256", "--ref-format=reftable"] {
        let mut scratch = Scratch::empty();
        scratch.git(&["init", "--quiet", "--initial-branch=main", option]);
        configure_git(&scratch.root);
        sources_in(&scratch);
        run_mission(&mut scratch, "lanes");
    }
    let mut scratch = Scratch::new();
    scratch.git(&["config", "core.autocrlf", "true"]);
    scratch.git(&["config", "branch.work.mergeOptions", "--squash"]);
    scratch.git(&["config", "pull.twohead", "ours"]);
    scratch.git(&["config", "worktree.useRelativePaths", "true"]);
    scratch.git(&["pack-refs", "--all"]);
    run_mission(&mut scratch, "coord");
}

#[test]
fn a_project_may_be_a_subfolder_a_linked_worktree_or_a_submodule() {
    for topology in ["lanes", "coord"] {
        let mut scratch = Scratch::new();
        scratch.root.push("-odd [name]");
        sources_in(&scratch);
        run_mission(&mut scratch, topology);
    }

    let mut scratch = Scratch::new();
    scratch.git(&["worktree", "add", "--quiet", "-b", "side", "../linked"]);
    scratch.root.set_file_name("linked");
    let arguments = ["specify", "--mission", "a", "--mission-type", "plan", "--policy", &policy().to_string()];
    assert_eq!(scratch.cli(&arguments).1["error_code"], "MISSION_CREATE_FAILED");
    run_mission(&mut scratch, "lanes");

    let (mut outer, inner) = (Scratch::new(), Scratch::new());
    outer.git(&[
        "-c",
        "protocol.file.allow=always",
        "submodule",
        "--quiet",
        "add",
        inner.root.to_str().unwrap(),
        "inner",
    ]);
    outer.root.push("inner");
    outer.git(&["config", "user.name", "Test"]);
    outer.git(&["config", "user.email", "test@example.com"]);
    run_mission(&mut outer, "lanes");
}

#[test]
fn a_repository_with_no_commit_gets_its_first() {
    let mut scratch = Scratch::empty();
    scratch.git(&["init", "--quiet", "--initial-branch=main"]);
    configure_git(&scratch.root);
    scratch.ok("init", json!({}));
    scratch.refused(
        "MISSION_CREATE_FAILED",
        "specify",
        json!({"mission": "a", "mission_type": "plan", "topology": "coord"}),
    );
    scratch.specify("todo", "lanes");
    assert!(scratch.git(&["ls-tree", "--name-only", "feat/todo"]).starts_with(".gitattributes\n.gitignore\n.kittify"));
}

#[test]
fn a_detached_head_or_a_merge_under_way_is_left_alone() {
    let scratch = Scratch::finalized("lanes");
    scratch.git(&["switch", "--quiet", "--detach"]);
    scratch.refused("MISSION_CREATE_FAILED", "specify", json!({"mission": "other", "mission_type": "plan"}));
    assert_eq!(block(&scratch)["commit_status"], "skipped");

    scratch.git(&["commit", "--quiet", "--allow-empty", "--message", "Aside"]);
    scratch.git(&["switch", "--quiet", "work"]);
    scratch.git(&["merge", "--quiet", "--no-commit", "--no-ff", "HEAD@{1}"]);
    assert_eq!(
        (block(&scratch)["commit_status"].take(), scratch.git(&["diff", "--cached", "--name-only"])),
        (json!("skipped"), String::new())
    );
    scratch.git(&["commit", "--quiet", "--no-edit"]);
    assert_eq!(
        (block(&scratch)["commit_status"].take(), scratch.git(&["status", "--porcelain"])),
        (json!("committed"), String::new())
    );
}

#[test]
fn signing_that_fails_is_reported_and_never_bypassed() {
    let scratch = Scratch::approved("lanes");
    scratch.git(&["config", "commit.gpgSign", "true"]);
    scratch.git(&["config", "gpg.program", "false"]);
    assert_eq!(scratch.ok("accept-mission", json!({}))["commit_status"], "failed");
    scratch.refused("PREFLIGHT_FAILED", "merge-mission", json!({}));
}

#[test]
fn without_an_identity_or_without_git_the_files_are_still_written() {
    let scratch = Scratch::finalized("lanes");
    scratch.git(&["config", "--remove-section", "user"]);
    scratch.git(&["config", "user.useConfigOnly", "true"]);
    for (path, named) in [(std::env::var("PATH").unwrap(), "identity"), ("/nowhere".to_owned(), "cannot be started")] {
        let mut command =
            scratch.command(&["append-history", "--mission", "todo", "--wp", "WP01", "--actor", "a", "--note", named]);
        let (exit, reply) = parsed(command.env_clear().env("PATH", path).output().unwrap());
        assert_eq!((exit, &reply["data"]["commit_status"]), (0, &json!("failed")));
        assert!(reply["data"]["commit_detail"].as_str().unwrap().contains(named), "{reply}");
        assert!(scratch.read(scratch.file("status.events.jsonl")).contains(named));
    }
    let output =
        scratch.command(&["check-prerequisites", "--mission", "todo"]).env("PATH", "/nowhere").output().unwrap();
    assert_eq!(parsed(output).1["data"]["current_branch"], "work");
}

#[test]
fn hooks_may_edit_and_stage_files_and_the_users_index_stays() {
    let scratch = Scratch::finalized("lanes");
    scratch.write("src/cli/main.txt", "staged\n");
    scratch.git(&["add", "src/cli/main.txt"]);
    scratch.hook("pre-commit", &format!("echo >> {0} && git add {0}", scratch.file("status.events.jsonl")));
    assert_eq!(block(&scratch)["commit_status"], "committed");
    assert_eq!(
        (scratch.git(&["show", "HEAD:src/cli/main.txt"]), scratch.git(&["show", ":src/cli/main.txt"])),
        ("empty".into(), "staged".into())
    );
}

#[test]
fn a_hanging_hook_is_ended_and_the_reply_is_true() {
    for (hook, status) in [("pre-commit", "timed_out"), ("post-commit", "committed")] {
        let mut scratch = Scratch::finalized("lanes");
        scratch.hook(hook, "trap '' TERM; echo $$ > .git/hook-pid; exec sleep 600");
        scratch.options.timeout = Some(Duration::from_secs(3));
        assert_eq!(block(&scratch)["commit_status"], status);
        let state = Command::new("ps")
            .args(["-o", "stat=", "-p", scratch.read(".git/hook-pid").trim()])
            .output()
            .unwrap()
            .stdout;
        assert!(state.is_empty() || state.starts_with(b"Z"), "the hook still runs");
        assert!(
            fs::read_dir(scratch.root.join(".git")).unwrap().all(|entry| entry
                .unwrap()
                .path()
                .extension()
                .is_none_or(|end| end != "lock"))
        );
    }
}

#[test]
fn what_a_hook_adds_to_a_commit_is_not_left_staged_in_reverse() {
    let scratch = Scratch::finalized("lanes");
    scratch
        .hook("pre-commit", &format!("echo >> {}; echo made > made.txt; git add --all", scratch.file("status.json")));
    assert_eq!(
        (block(&scratch)["commit_status"].take(), scratch.git(&["status", "--porcelain"])),
        (json!("committed"), String::new())
    );
}

#[test]
fn an_ignored_log_is_reported() {
    let scratch = Scratch::new();
    scratch.write(".git/info/exclude", "*.jsonl\n");
    let data = scratch.ok("specify", json!({"mission": "todo", "mission_type": "plan"}));
    assert!(
        data["commit_status"] == "skipped" && data["commit_detail"].as_str().unwrap().contains("status.events.jsonl")
    );
}

#[test]
fn a_clone_without_the_coordination_branch_starts_no_second_history() {
    let origin = Scratch::finalized("coord");
    let clone = Scratch { mission: origin.mission.clone(), ..Scratch::empty() };
    clone.git(&["clone", "--quiet", "--single-branch", origin.root.to_str().unwrap(), "."]);
    assert!(
        clone.refused("STATUS_READ_PATH_NOT_FOUND", "tasks", json!({}))["message"]
            .as_str()
            .unwrap()
            .contains("git fetch")
    );
    assert_eq!(clone.ok("doctor", json!({}))["healthy"], false);
}

#[test]
fn a_hook_that_only_the_users_own_settings_name_is_no_different() {
    let scratch = Scratch::finalized("lanes");
    scratch.hook("../../../hooks/pre-commit", "echo made > made.txt; git add made.txt");
    scratch.git(&["config", "--unset", "core.hooksPath"]);
    scratch.write("../settings", "[core]\nhooksPath = ../hooks\n");
    let mut note = scratch.command(&NOTE);
    assert!(note.env("GIT_CONFIG_GLOBAL", scratch.root.join("../settings")).output().unwrap().status.success());
    assert_eq!(
        (scratch.git(&["show", "HEAD:made.txt"]), scratch.git(&["status", "--porcelain"])),
        ("made".into(), String::new())
    );
}

#[test]
fn what_git_tells_a_hook_does_not_reach_our_commit() {
    let scratch = Scratch::finalized("lanes");
    let told = [("GIT_INDEX_FILE", "other"), ("GIT_OBJECT_DIRECTORY", "src"), ("GIT_AUTHOR_NAME", "Other")];
    let output = scratch.command(&NOTE).envs(told).env_remove("GIT_COMMITTER_NAME").output().unwrap();
    assert_eq!(parsed(output).1["data"]["commit_status"], "committed");
    assert_eq!(scratch.git(&["log", "-1", "--format=%an"]), "Test");
}

#[test]
fn a_rebase_keeps_its_letters_whatever_the_log_is_shown_in() {
    let scratch = Scratch::finalized("lanes");
    for (id, ..) in PACKAGES {
        git(&scratch.implement(id), &["commit", "--quiet", "--amend", "--message", "Größe"]);
        scratch.review(id, "approved");
    }
    scratch.git(&["config", "i18n.logOutputEncoding", "ISO-8859-1"]);
    scratch.ok("merge-mission", json!({"strategy": "rebase"}));
    assert_eq!(scratch.git(&["log", "--encoding=UTF-8", "--format=%s"]).matches("Größe").count(), 3);
}

#[test]
fn head_may_be_a_link() {
    let scratch = Scratch::finalized("lanes");
    scratch.git(&["-c", "core.preferSymlinkRefs=true", "symbolic-ref", "HEAD", "refs/heads/work"]);
    assert_eq!(block(&scratch)["commit_status"], "committed");
}

#[test]
fn what_init_could_not_commit_outlasts_a_failed_commit() {
    let mut scratch = Scratch::empty();
    scratch.git(&["init", "--quiet", "--initial-branch=main"]);
    configure_git(&scratch.root);
    sources_in(&scratch);
    scratch.ok("init", json!({}));
    scratch.hook("pre-commit", "exit 1");
    scratch.specify("todo", "lanes");
    scratch.hook("pre-commit", "exit 0");
    scratch.ask("colour");
    assert_eq!(scratch.git(&["ls-files", ".*"]), ".gitattributes\n.gitignore\n.kittify/config.yaml");

    scratch.write(".gitignore", scratch.read(".gitignore") + "mine\n");
    scratch.specify("other", "lanes");
    assert_eq!(scratch.git(&["diff", "--name-only"]), ".gitignore");
}
