//! The binary: one envelope on stdout, whatever happens.

use std::{
    env, fs,
    io::{BufRead, BufReader},
    os::unix::fs::{PermissionsExt, symlink},
    process::{Command, Stdio},
};

use serde_json::{Value, json};

use crate::support::{BINARY, Scratch, parsed, policy};

#[test]
fn a_parser_error_is_an_envelope_with_exit_code_2() {
    let scratch = Scratch::specified("lanes");
    for (arguments, named) in [
        (&[][..], "verb"),
        (&["orchestrator-api", "frobnicate"], "frobnicate"),
        (&["list-ready"], "--mission"),
        (&["list-ready", "--mission", "todo", "--json"], "--json"),
        (&["list-ready", "--mission", "todo", "--timeout", "0"], "--timeout"),
        (&["specify", "--mission", "a", "--mission-type", "plan", "--topology", "ring"], "ring"),
    ] {
        let (exit, reply) = scratch.cli(arguments);
        assert_eq!(
            (exit, &reply["error_code"], &reply["command"]),
            (2, &json!("USAGE_ERROR"), &json!("orchestrator-api.unknown"))
        );
        assert!(reply["data"]["message"].as_str().unwrap().contains(named), "{reply}");
    }
    assert!(scratch.command(&["tasks", "--help"]).output().unwrap().stdout.starts_with(b"Checks the work packages"));
}

#[test]
fn shared_flags_work_on_either_side_of_the_verb() {
    let (scratch, elsewhere) = (Scratch::specified("lanes"), Scratch::empty());
    let root = scratch.root.to_str().unwrap();
    assert_eq!(elsewhere.cli(&["--project", root, "orchestrator-api", "list-ready", "--mission", "todo"]).0, 0);
    let (exit, reply) = elsewhere.cli(&["list-ready", "--mission", "todo", "--project", root, "--fuel", "100"]);
    assert_eq!((exit, &reply["error_code"]), (1, &json!("FUEL_EXHAUSTED")));
    assert_eq!(elsewhere.cli(&["list-missions", "--project", "absent"]).1["error_code"], "USAGE_ERROR");
}

#[test]
fn the_home_folder_is_never_taken_for_a_project() {
    let scratch = Scratch::empty();
    scratch.write(".kittify/config.yaml", "");
    scratch.write("code/file", "");
    let init_in = |folder| {
        parsed(
            scratch
                .command(&["init"])
                .current_dir(scratch.root.join(folder))
                .env("HOME", &scratch.root)
                .output()
                .unwrap(),
        )
    };
    assert_eq!(init_in("").0, 1);
    assert_eq!(init_in("code").1["data"]["project_root"], json!(scratch.root.join("code")));
}

#[test]
fn an_input_that_never_ends_does_not_hang_the_call() {
    let scratch = Scratch::finalized("lanes");
    let mut command = scratch.command(&[
        "record-analysis",
        "--mission",
        "todo",
        "--policy",
        &policy().to_string(),
        "--timeout",
        "0.2",
    ]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let _open = child.stdin.take();
    assert_eq!(parsed(child.wait_with_output().unwrap()).1["error_code"], "DEADLINE_EXCEEDED");
}

#[test]
fn a_call_from_a_worktree_reaches_the_project_and_text_stays_text() {
    let scratch = Scratch::finalized("lanes");
    let (workspace, note) = (scratch.implement("WP01"), "--force $(naïve) \"😀\"\nmore");
    let mut command =
        scratch.command(&["append-history", "--mission", "todo", "--wp", "WP01", "--actor", "builder", "--note", note]);
    assert_eq!(
        parsed(command.current_dir(workspace.join("src")).env("SPECIFY_REPO_ROOT", &workspace).output().unwrap()).0,
        0
    );
    let output = scratch.command(&["history", "--mission", "todo"]).output().unwrap();
    assert!(output.stdout.is_ascii());
    assert!(
        parsed(output).1["data"]["events"].as_array().unwrap().last().unwrap()["text"]
            .as_str()
            .unwrap()
            .ends_with(note)
    );
}

#[test]
fn history_follows_new_events() {
    let scratch = Scratch::finalized("lanes");
    let mut child =
        scratch.command(&["history", "--mission", "todo", "--follow"]).stdout(Stdio::piped()).spawn().unwrap();
    let mut replies = BufReader::new(child.stdout.take().unwrap())
        .lines()
        .map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
    replies.next().unwrap();
    scratch.ok("transition", json!({"wp": "WP03", "to": "blocked"}));
    let news = replies.next().unwrap();
    child.kill().and_then(|()| child.wait()).unwrap();
    assert_eq!(news["data"]["events"][0]["to_lane"], "blocked");
}

#[test]
fn linked_as_spec_kitty_it_serves_a_sparse_project_and_hands_the_rest_on() {
    let scratch = Scratch::new();
    fs::remove_file(scratch.root.join(".kittify/config.yaml")).unwrap();
    scratch.write("kitty-specs/099-sparse/meta.json", r#"{"mission_type": "software-dev", "target_branch": "work"}"#);
    scratch.write("kitty-specs/099-sparse/spec.md", "- **FR-001**: It works.\n");
    scratch.write("kitty-specs/099-sparse/tasks.md", "## WP01 Work\n\nRequirements: FR-001\n\n- [ ] T001 Do it\n");
    scratch.write(
        "kitty-specs/099-sparse/tasks/WP01-work.md",
        "---\nwork_package_id: WP01\nlane: planned\nagent: null\n---\nEdit src/new.txt.\n",
    );
    scratch.save();
    let (ours, theirs) = (scratch.folder.path().join("ours"), scratch.folder.path().join("theirs"));
    scratch.write(theirs.join("spec-kitty"), "#!/bin/sh\necho \"\\\"$*\\\"\"\n");
    fs::set_permissions(theirs.join("spec-kitty"), fs::Permissions::from_mode(0o755)).unwrap();
    fs::create_dir(&ours).and_then(|()| symlink(BINARY, ours.join("spec-kitty"))).unwrap();

    let path = format!("{}:{}:{}", ours.display(), theirs.display(), env::var("PATH").unwrap());
    let run = |line: &str| {
        parsed(
            Command::new(ours.join("spec-kitty"))
                .args(line.split(' '))
                .env("PATH", &path)
                .current_dir(&scratch.root)
                .output()
                .unwrap(),
        )
    };
    assert_eq!(run("agent mission finalize-tasks --mission 099-sparse --json").1["wp_count"], 1);
    assert_eq!(
        run("agent tasks mark-status T001 --status done --mission 099-sparse --json").1["summary"]["updated"],
        1
    );
    assert_eq!(run("orchestrator-api list-ready --mission 099").1["data"]["ready_work_packages"][0]["wp_id"], "WP01");
    assert_eq!(run("next --json --mission sparse").1["kind"], "query");
    assert_eq!(run("upgrade --dry-run").1, "upgrade --dry-run");
}
