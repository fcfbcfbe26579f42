//! `purrser lifecycle`, the JSON request, and the scripts in `examples/`.

use std::{
    env, fs,
    io::Write,
    path::Path,
    process::{Command, Output, Stdio},
};

use serde_json::{Value, json};

use super::{TASK, assert_says};
use crate::support::{self, BINARY, Scratch};

fn feed(mut command: Command, input: &str) -> Output {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    child.wait_with_output().unwrap()
}

fn example(name: &str, scratch: &Scratch) -> Command {
    let mut command = Command::new("sh");
    let path = format!("{}:{}", Path::new(BINARY).parent().unwrap().display(), env::var("PATH").unwrap());
    command.arg(support::workspace_root().join("examples").join(name)).env("PATH", path).current_dir(&scratch.root);
    command
}

#[test]
fn every_failure_is_a_bare_reply() {
    let scratch = Scratch::with_task();
    for (arguments, code) in [
        (&["lifecycle"][..], "ERR_INVALID_REQUEST"),
        (&["lifecycle", "leap"], "ERR_INVALID_REQUEST"),
        (&["lifecycle", "status"], "ERR_INVALID_REQUEST"),
        (&["lifecycle", "advance", "--task-id", TASK, "--to", "moon"], "ERR_INVALID_REQUEST"),
        (&["--project", "nowhere", "lifecycle", "list"], "ERR_INVALID_REQUEST"),
        (&["lifecycle", "run", "--task-id", "nobody"], "ERR_INVALID_TASK"),
        (&["lifecycle", "status", "--task-id", TASK, "--fuel", "10"], "FUEL_EXHAUSTED"),
    ] {
        let (exit, reply) = scratch.cli(arguments);
        assert_eq!((exit, &reply["status"], &reply["error"]["code"]), (1, &json!("error"), &json!(code)), "{reply}");
        assert_eq!(Vec::from_iter(reply.as_object().unwrap().keys()), ["status", "data", "error"]);
        assert_eq!(reply["data"], scratch.cli(&["lifecycle", "status", "--task-id", "nobody"]).1["data"]);
    }
}

#[test]
fn a_json_request_may_carry_the_whole_context() {
    let scratch = Scratch::with_task();
    let ask =
        |request: &Value| support::parsed(feed(scratch.command(&["lifecycle", "request"]), &request.to_string())).1;
    let context = json!({"task_id": TASK, "current_phase": "input", "files": ["src/a.txt"], "checkpoint_id": null, "token_usage_percent": 75});
    let request = |kind: &str| json!({"request_type": kind, "context": context, "contract_version": "2.0.0"});
    assert_eq!(ask(&request("checkpoint"))["data"]["checkpoint"]["files"], json!(["src/a.txt"]));
    assert_eq!(ask(&request("context_check"))["data"]["context"]["action"], "compress");
    assert_eq!(ask(&request("advance"))["status"], "success");

    for (request, words) in [
        (request("advance"), "not in `input`"),
        (request("run"), "must be one of"),
        (
            json!({"request_type": "status", "context": {"task_id": TASK}, "contract_version": "1.0.0"}),
            "contract_version",
        ),
        (json!({"request_type": "restore", "context": {"task_id": TASK, "dryrun": true}}), "dryrun"),
        (json!([]), "not a lifecycle request"),
    ] {
        let reply = ask(&request);
        assert_eq!(reply["error"]["code"], "ERR_INVALID_REQUEST");
        assert_says(&reply, words);
    }
}

#[test]
fn paths_start_from_the_working_directory() {
    let scratch = Scratch::with_task();
    let mut command = scratch.command(&["lifecycle", "checkpoint", "--task-id", TASK, "--files", "a.txt", "../top"]);
    let (_, reply) = support::parsed(command.current_dir(scratch.root.join("src")).output().unwrap());
    assert_eq!(reply["data"]["checkpoint"]["files"], json!(["src/a.txt", "top"]));
}

#[test]
fn the_home_folder_is_a_project_only_by_name() {
    let scratch = Scratch::empty();
    fs::create_dir_all(scratch.root.join(".git")).unwrap();
    fs::create_dir(scratch.root.join("notes")).unwrap();
    let start = |folder: &str, flags: &[&str]| {
        let mut command = scratch.command(&["lifecycle", "start", "--task-id", TASK]);
        support::parsed(
            command.args(flags).env("HOME", &scratch.root).current_dir(scratch.root.join(folder)).output().unwrap(),
        )
    };
    assert_says(&start(".", &[]).1, "--project");
    assert_eq!(start("notes", &[]).0, 0);
    assert!(scratch.root.join("notes/.agent").exists() && !scratch.root.join(".agent").exists());
    assert_eq!(start(".", &["--project", "."]).0, 0);
}

#[test]
fn the_rollback_example_ends_with_the_files_as_they_were() {
    let output = example("rollback.sh", &Scratch::empty()).output().unwrap();
    let said = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success(), "{output:?}");
    assert!(
        said.contains("ERR_PHASE_FAILED")
            && said.contains("After the rollback: 5\n")
            && said.contains("After the undo: -1\n"),
        "{said}"
    );
}

#[test]
fn the_hook_saves_before_a_change_to_more_than_three_files() {
    let scratch = Scratch::with_task();
    let hook = |task: &str, files: &[&str]| {
        example("checkpoint-hook.sh", &scratch).env("PURRSER_TASK_ID", task).args(files).output().unwrap().status.code()
    };
    assert_eq!((hook(TASK, &["1", "2", "3"]), scratch.checkpoints().len()), (Some(0), 0));
    assert_eq!(hook(TASK, &["src/a.txt", "two words", "-dash", "4"]), Some(0));
    assert_eq!(
        scratch.task("status", json!({}))["checkpoint"]["files"],
        json!(["-dash", "4", "src/a.txt", "two words"])
    );
    assert_eq!(hook("nobody", &["1", "2", "3", "4"]), Some(2));
}
