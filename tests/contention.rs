//! Many processes at once.

use std::{
    env,
    fs::File,
    process::{Command, Stdio},
    sync::atomic::{AtomicBool, Ordering},
    thread,
    time::Duration,
};

use serde_json::{Value, json};

use crate::support::{BINARY, Scratch, parsed, policy};

/// Starts every command line before it waits for any.
fn at_once(scratch: &Scratch, lines: impl Iterator<Item = String>) -> Vec<Value> {
    let start = |line: String| {
        let mut command = scratch.command(&line.split(' ').collect::<Vec<_>>());
        if !line.starts_with("append-history") {
            command.args(["--policy", &policy().to_string()]);
        }
        command.stdout(Stdio::piped()).spawn().unwrap()
    };
    let children: Vec<_> = lines.map(start).collect();
    children.into_iter().map(|child| parsed(child.wait_with_output().unwrap()).1).collect()
}

fn with_missions(count: usize) -> Scratch {
    let mut scratch = Scratch::new();
    for number in 0..count {
        scratch.specify(&format!("m{number}"), if number % 2 == 0 { "lanes" } else { "coord" });
        scratch.draft();
        scratch.ok("tasks", json!({}));
    }
    scratch
}

#[test]
fn of_sixteen_claims_on_one_package_one_wins() {
    let scratch = Scratch::finalized("lanes");
    let replies =
        at_once(&scratch, (0..16).map(|n| format!("start-implementation --mission todo --wp WP01 --actor agent{n}")));
    let count = |code: Value| replies.iter().filter(|reply| reply["error_code"] == code).count();
    assert_eq!((count(Value::Null), count("WP_ALREADY_CLAIMED".into())), (1, 15));
    assert_eq!(scratch.git(&["worktree", "list"]).lines().count(), 2);
}

#[test]
fn sixteen_missions_are_worked_on_at_once() {
    let scratch = with_missions(16);
    for reply in
        at_once(&scratch, (0..16).map(|n| format!("start-implementation --mission m{n} --wp WP01 --actor agent")))
    {
        assert_eq!(reply["data"]["commit_status"], "committed", "{reply}");
    }
    assert_eq!(scratch.git(&["status", "--porcelain"]), "");
}

#[test]
fn of_sixteen_missions_with_one_name_one_is_made() {
    let scratch = Scratch::new();
    let replies = at_once(&scratch, (0..16).map(|_| "specify --mission same --mission-type plan".to_owned()));
    assert_eq!(replies.iter().filter(|reply| reply["error_code"] == "MISSION_ALREADY_EXISTS").count(), 15);
}

#[test]
fn every_acknowledged_write_is_there_once_and_no_reader_sees_half_of_one() {
    let scratch = with_missions(3);
    let line = |n: usize| match n % 4 {
        0 => format!("append-history --mission m{} --wp WP01 --actor a --note mark-{n}.", n % 3),
        1 => format!("transition --mission m{} --wp WP03 --actor a --to blocked --force --note mark-{n}.", n % 3),
        _ => format!(
            "open-decision --mission m{} --origin plan --step-id s --input-key k{n} --actor a --question mark-{n}.",
            n % 3
        ),
    };
    let is_over = AtomicBool::new(false);
    let replies = thread::scope(|scope| {
        scope.spawn(|| {
            // `doctor` compares the log with the snapshot and the index, and takes no mission's lock to do so.
            let reader = scratch.project();
            while !is_over.load(Ordering::Relaxed) {
                assert_eq!(reader.call_json("doctor", json!({})).data["findings"], json!([]));
            }
        });
        let replies = at_once(&scratch, (0..32).map(line));
        is_over.store(true, Ordering::Relaxed);
        replies
    });
    for (n, reply) in replies.iter().enumerate() {
        assert_eq!(reply["success"], true, "{reply}");
        let history = scratch.ok("history", json!({"mission": format!("m{}", n % 3)})).to_string();
        assert_eq!(history.matches(&format!("mark-{n}.")).count(), 1);
    }
    assert_eq!(scratch.git(&["status", "--porcelain"]), "");
}

/// One caller's turn at writing to the mission. Gives its mark, if the write was acknowledged.
fn leave_mark(scratch: &Scratch, program: &str, caller: usize, turn: usize) -> Option<String> {
    let mark = format!("mark-{caller}-{turn}.");
    let line = match (caller + turn) % 3 {
        0 => format!("transition --wp WP03 --to blocked --force --note {mark}"),
        1 => format!("open-decision --origin plan --step-id s --input-key k{caller}x{turn} --question {mark}"),
        _ => format!("append-history --wp WP01 --note {mark}"),
    };
    let mut command = Command::new(program);
    command.arg("orchestrator-api").args(line.split(' ')).args(["--mission", &scratch.mission, "--actor", "a"]);
    if !line.starts_with("append-history") {
        command.args(["--policy", &policy().to_string()]);
    }
    // Spec Kitty must reach neither the network nor the settings of whoever runs this.
    command.env_clear().env("PATH", env::var_os("PATH").unwrap()).env("HOME", scratch.folder.path());
    command.envs([("SPEC_KITTY_NO_UPGRADE_CHECK", "1"), ("SPEC_KITTY_SYNC_DISABLE", "1"), ("SPEC_KITTY_NO_NAG", "1")]);
    let output = command.envs([("SPEC_KITTY_ENABLE_SAAS_SYNC", "0")]).current_dir(&scratch.root).output().unwrap();
    if !output.status.success() {
        println!("{program} {line}: {output:?}");
    }
    output.status.success().then_some(mark)
}

#[test]
#[ignore = "it needs Spec Kitty: set PURRSER_PEER to the full path of `spec-kitty`"]
fn spec_kitty_and_purrser_lose_none_of_each_others_writes() {
    const CALLERS: usize = 32;
    const PEER_TURNS: usize = 6;
    let peer = env::var("PURRSER_PEER").expect("PURRSER_PEER must be the full path of `spec-kitty`");
    let (scratch, is_over) = (Scratch::finalized("lanes"), AtomicBool::new(false));
    let ours = |caller| {
        let turns = (0..).take_while(|_| !is_over.load(Ordering::Relaxed));
        // The pauses leave Spec Kitty, which gives up on a busy lock, a fair chance.
        let pause = |_: &usize| thread::sleep(Duration::from_millis(fastrand::u64(..3000)));
        turns.inspect(pause).map(|turn| leave_mark(&scratch, BINARY, caller, turn)).collect::<Vec<_>>()
    };
    let theirs = |caller| (0..PEER_TURNS).map(|turn| leave_mark(&scratch, &peer, caller, turn)).collect::<Vec<_>>();
    let [ours, theirs] = thread::scope(|scope| {
        let ours: Vec<_> = (0..CALLERS).map(|caller| scope.spawn(move || ours(caller))).collect();
        let theirs = [CALLERS, CALLERS + 1].map(|caller| scope.spawn(move || theirs(caller))).map(|it| it.join());
        is_over.store(true, Ordering::Relaxed);
        let ours: Vec<_> = ours.into_iter().flat_map(|caller| caller.join().unwrap()).collect();
        [ours, theirs.into_iter().flat_map(Result::unwrap).collect()]
    });

    let acknowledged = theirs.iter().flatten().count();
    println!("Purrser made {} writes, and Spec Kitty {acknowledged} of {}", ours.len(), theirs.len());
    assert!(ours.iter().all(Option::is_some) && acknowledged >= PEER_TURNS);
    let log = scratch.read(scratch.file("status.events.jsonl"));
    for mark in ours.iter().chain(&theirs).flatten() {
        assert_eq!(log.lines().filter(|line| line.contains(mark)).count(), 1, "{mark}");
    }
    assert_eq!(scratch.ok("doctor", json!({}))["findings"], json!([]));
}

#[test]
fn another_programs_lock_stops_writers_and_not_readers() {
    let mut scratch = Scratch::finalized("lanes");
    let lock = File::open(scratch.root.join(format!(".git/spec-kitty-locks/{}.status.lock", scratch.mission))).unwrap();
    lock.lock().unwrap();
    scratch.ok("mission-state", json!({}));
    scratch.options.timeout = Some(Duration::from_millis(300));
    scratch.refused("DEADLINE_EXCEEDED", "transition", json!({"wp": "WP03", "to": "blocked"}));
}

#[test]
fn an_index_that_another_git_holds_is_waited_for() {
    let scratch = Scratch::finalized("lanes");
    scratch.write(".git/index.lock", "");
    thread::scope(|scope| {
        scope.spawn(|| {
            while !scratch.read(scratch.file("status.json")).contains("\"lane\": \"blocked\"") {
                thread::yield_now();
            }
            thread::sleep(Duration::from_millis(100));
            std::fs::remove_file(scratch.root.join(".git/index.lock")).unwrap();
        });
        assert_eq!(scratch.ok("transition", json!({"wp": "WP03", "to": "blocked"}))["commit_status"], "committed");
    });
}
