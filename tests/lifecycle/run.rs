//! `lifecycle run`, with shell commands for agents.

use std::{
    io::{BufRead, BufReader, Read},
    process::Stdio,
};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use super::{TASK, assert_says};
use crate::support::{self, BINARY, Scratch};

const RUN: [&str; 4] = ["lifecycle", "run", "--task-id", TASK];

impl Scratch {
    /// Each agent notes its phase and attempt outside the project, then runs its script.
    pub(super) fn staff(&self, scripts: &[(&str, &str)]) {
        let table = |(phase, script): &(&str, &str)| {
            let script = format!("echo $PURRSER_PHASE$PURRSER_ATTEMPT >>../attempts; {script}");
            format!("[phases.{phase}]\ncommand = {}\n", json!(["sh", "-c", script]))
        };
        self.write(".agent/lifecycle.toml", scripts.iter().map(table).collect::<String>());
    }

    fn attempts(&self) -> String {
        self.read("../attempts").trim_end().replace('\n', " ")
    }

    #[track_caller]
    fn run_ends(&self, status: &str, flags: &[&str]) -> Value {
        let (code, reply) = self.cli(&[&RUN, flags].concat());
        assert_eq!((&reply["status"], code), (&json!(status), i32::from(status != "success")), "{reply}");
        reply
    }
}

#[test]
fn a_run_waits_for_approval_and_then_finishes() {
    let scratch = Scratch::with_task();
    let checkpoint = format!("'{BINARY}' lifecycle checkpoint --task-id $PURRSER_TASK_ID --files src/a.txt");
    scratch.staff(&[
        ("plan", "echo Plan >PLAN.md; echo chatter"),
        ("execute", &checkpoint),
        ("verify", r#"echo "{\"errors\": $((2 - PURRSER_ATTEMPT))}" >$PURRSER_RESULT_FILE"#),
        ("deploy", "true"),
        ("learn", r#"echo '{"lessons": "Go slowly."}' >$PURRSER_RESULT_FILE"#),
    ]);
    scratch.edit(".agent/lifecycle.toml", "[phases.plan]\n", "[phases.plan]\nowner = 'architect'\n");
    for _ in 0..2 {
        let reply = scratch.run_ends("blocked", &[]);
        assert_says(&reply, "--approved-by");
        assert_eq!(reply["data"]["pipeline"]["phase_owner"], "architect");
    }
    scratch.run_ends("success", &["--approved-by", "owner"]);
    assert_eq!(scratch.attempts(), "plan1 execute1 verify1 execute2 verify2 deploy1 learn1");
    assert_eq!(scratch.task("list", json!({}))["tasks"][0]["results"]["lessons"], "Go slowly.");
    assert_eq!(scratch.checkpoints().iter().filter(|checkpoint| checkpoint["kind"] == "files").count(), 2);
}

#[test]
fn a_phase_without_a_command_blocks_until_it_is_done_by_hand() {
    let scratch = Scratch::executing();
    scratch.staff(&[("verify", "true")]);
    assert_says(&scratch.run_ends("blocked", &[]), "`execute` has no command");
    scratch.task("advance", json!({}));
    assert_says(&scratch.run_ends("blocked", &[]), "`deploy` has no command");
}

#[test]
fn an_agent_that_keeps_failing_is_undone() {
    let failures = [
        ("exit 3", "exited with 3"),
        ("kill -9 $$", "was ended"),
        ("echo '{\"errors\": \"many\"}' >$PURRSER_RESULT_FILE", "result file"),
    ];
    for (script, words) in failures {
        let scratch = Scratch::executing();
        let before = scratch.tree();
        scratch.staff(&[("execute", &format!("echo broken >>src/a.txt; {script}"))]);
        assert_says(&scratch.run_ends("rollback", &[]), words);
        scratch.assert_tree(&before);
        assert_eq!(
            (scratch.attempts().as_str(), scratch.standing()),
            ("execute1 execute2 execute3", ["plan".into(), "ROLLED_BACK".into()])
        );
    }
}

#[test]
fn an_agent_that_runs_too_long_is_ended_with_its_children() {
    let scratch = Scratch::executing();
    // The child holds the run's stderr, which the test reads to its end.
    let agent = "[phases.execute]\ncommand = ['sh', '-c', '(sleep 20; touch ../survived) & wait']\ntimeout = 0.1\n";
    scratch.write(".agent/lifecycle.toml", agent);
    assert_says(&scratch.run_ends("rollback", &[]), "more than 0.1 s");
    assert!(!scratch.root.join("../survived").exists());
}

#[test]
fn a_failed_deploy_is_not_rolled_back() {
    let scratch = Scratch::executing();
    scratch.staff(&[("execute", "echo new >src/a.txt"), ("verify", "true"), ("deploy", "false")]);
    scratch.run_ends("blocked", &[]);
    assert_eq!((scratch.read("src/a.txt").as_str(), scratch.standing()), ("new\n", ["deploy".into(), "FAILED".into()]));
}

#[test]
fn a_second_run_is_refused_and_an_interrupt_ends_the_agent() {
    let scratch = Scratch::executing();
    scratch.staff(&[("execute", "echo ready; sleep 20; touch ../survived")]);
    let mut run = scratch.command(&RUN).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut chatter = BufReader::new(run.stderr.take().unwrap());
    chatter.read_line(&mut String::new()).unwrap();
    assert_says(&scratch.run_ends("error", &[]), "being run already");

    kill_process(Pid::from_child(&run), Signal::INT).unwrap();
    chatter.read_to_end(&mut Vec::new()).unwrap();
    assert_says(&support::parsed(run.wait_with_output().unwrap()).1, "interrupted");
    assert!(!scratch.root.join("../survived").exists());
    assert_eq!(scratch.standing(), ["execute", "EXECUTING"]);
}

#[test]
fn a_mistake_in_the_settings_is_named_before_anything_runs() {
    let scratch = Scratch::with_task();
    for (text, words) in [
        ("[phases.execute]\ncommand = 'make'", "line 2"),
        ("[phases.execute]\ncomand = ['make']", "comand"),
        ("[phases.execute]\ncommand = []", "empty"),
        ("[phases.execute]\ntimeout = 601", "at most 600"),
        ("[phases.exec]\ncommand = ['make']", "`exec`"),
    ] {
        scratch.write(".agent/lifecycle.toml", text);
        assert_says(&scratch.run_ends("error", &[]), words);
    }
    assert_eq!(scratch.standing(), ["input", "INPUT"]);
}

#[test]
fn what_an_agent_leaves_running_is_ended() {
    let scratch = Scratch::with_task();
    // The job holds the run's stderr open, so the run's output ends only when the job does.
    scratch.staff(&[
        ("plan", "echo Plan >PLAN.md"),
        ("execute", "(sleep 5; echo late >src/a.txt) &"),
        ("verify", "false"),
    ]);
    scratch.run_ends("rollback", &["--approved-by", "owner"]);
    assert_eq!(scratch.read("src/a.txt"), "a");
}
