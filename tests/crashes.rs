//! A call that fails or dies at any step leaves the whole change or none of it.

use std::{
    env, fs, io,
    path::Path,
    process::{Command, Stdio},
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    thread,
    time::{Duration, Instant},
};

use purrser::{Envelope, ErrorCode, Grants, Options, Project, WriteObserver, catalog::VERBS};
use serde_json::{Value, json};

use crate::{
    small_disk::{SmallDisk, Sweep},
    support::{BINARY, PLAN, Scratch, git, report},
};

/// A project just before a call, and the call.
struct Case {
    scratch: Scratch,
    verb: &'static str,
    request: Value,
}

fn cases() -> Vec<Case> {
    let case = |scratch: Scratch, verb, request| Case { request: scratch.complete(verb, request), scratch, verb };
    let after = |scratch: Scratch, step: &dyn Fn(&Scratch)| {
        step(&scratch);
        scratch
    };
    let closing = |verb, key: &str| {
        let scratch = Scratch::specified("lanes");
        let request = json!({"decision_id": scratch.ask("colour"), key: "Yes"});
        case(scratch, verb, request)
    };
    let asking = after(Scratch::specified("lanes"), &|scratch| {
        let workflow = "mission: {key: software-dev}\nsteps: [{id: one, requires_inputs: [size]}]";
        scratch.write(".kittify/overrides/missions/software-dev/mission-runtime.yaml", workflow);
        scratch.ok("next", json!({"agent": "a", "result": "success"}));
    });
    let for_review = json!({"wp": "WP01", "to": "for_review", "force": true, "note": "Ready"});
    let with_subtask = |scratch: &Scratch| scratch.edit(scratch.file("tasks.md"), "store\n", "store\n- T001\n");
    let artifact = |kind, content| json!({"kind": kind, "content": content, "expected_sha256": "absent"});
    vec![
        case(
            after(Scratch::new(), &|scratch| drop(scratch.git(&["reset", "--quiet", "--hard", "HEAD~"]))),
            "init",
            json!({}),
        ),
        case(Scratch::new(), "specify", json!({"mission": "todo", "mission_type": "plan", "topology": "coord"})),
        case(Scratch::drafted("lanes"), "plan", json!({})),
        case(Scratch::drafted("coord"), "tasks", json!({})),
        case(Scratch::finalized("lanes"), "record-analysis", json!({"body": report("low")})),
        case(
            Scratch::specified("lanes"),
            "open-decision",
            json!({"origin": "plan", "step_id": "s", "input_key": "k", "question": "?"}),
        ),
        closing("resolve-decision", "final_answer"),
        closing("defer-decision", "rationale"),
        closing("cancel-decision", "rationale"),
        case(Scratch::specified("lanes"), "next", json!({"agent": "a", "result": "success"})),
        case(asking, "answer-decision", json!({"agent": "a", "result": "success", "answer": "big"})),
        case(
            Scratch::specified("lanes"),
            "interview-record",
            json!({"stage": "plan", "answers": {"risks": "None", "approach": "Simple"}}),
        ),
        case(
            Scratch::specified("lanes"),
            "artifact-submit",
            json!({"request_json": {"artifacts": [artifact("plan", PLAN), artifact("research", "Notes")]}}),
        ),
        case(Scratch::finalized("lanes"), "start-implementation", json!({"wp": "WP01"})),
        case(
            after(Scratch::finalized("lanes"), &|scratch| drop(scratch.ok("transition", for_review.clone()))),
            "start-review",
            json!({"wp": "WP01"}),
        ),
        case(Scratch::finalized("coord"), "transition", json!({"wp": "WP01", "to": "blocked"})),
        case(
            after(Scratch::finalized("lanes"), &with_subtask),
            "mark-subtask",
            json!({"subtask": ["T001"], "status": "done"}),
        ),
        case(Scratch::finalized("lanes"), "append-history", json!({"wp": "WP01", "note": "Once"})),
        case(Scratch::approved("lanes"), "accept-mission", json!({})),
        case(Scratch::approved("coord"), "merge-mission", json!({})),
        case(Scratch::approved("lanes"), "merge-mission", json!({"strategy": "rebase"})),
        case(
            after(Scratch::finalized("lanes"), &|scratch| scratch.write(scratch.file("status.json"), "{")),
            "doctor",
            json!({"fix": true}),
        ),
    ]
}

/// The state files, each with its number of lines. Ids and times differ between runs, and this does not.
type Shape = Vec<(String, usize)>;

fn is_unknown(reply: &Envelope) -> bool {
    reply.error_code == Some(ErrorCode::OutcomeUnknown)
}

impl Case {
    fn shell(&self, script: &str) {
        assert!(
            Command::new("sh").args(["-c", script]).current_dir(self.scratch.folder.path()).status().unwrap().success()
        );
    }

    fn reset(&self) {
        self.shell("rm -rf project && cp -a start project");
    }

    fn call(&self, observer: Option<WriteObserver>) -> Envelope {
        self.scratch
            .project()
            .with(Options { observer, ..self.scratch.options.clone() })
            .call_json(self.verb, self.request.clone())
    }

    /// As the next call finds them.
    fn shape(&self) -> Shape {
        self.scratch.project().call_json("list-missions", json!({})).into_data().unwrap();
        let is_state = |path: &str| {
            let is_scratch = ["runtime/journal", "runtime/uncommitted", "runtime/.gitignore", "-lane-", "src/"]
                .iter()
                .any(|part| path.contains(part));
            !is_scratch && (!path.starts_with(".worktrees") || path.contains("kitty-specs"))
        };
        let files = self.scratch.state().0.into_iter().map(|(path, bytes)| (path.to_str().unwrap().to_owned(), bytes));
        let without_ids = |path: &str| {
            path.split(['/', '-', '.']).filter(|part| !part.contains(char::is_numeric)).collect::<Vec<_>>().join("/")
        };
        let mut shape: Shape = files
            .filter(|(path, _)| is_state(path))
            .map(|(path, bytes)| (without_ids(&path), bytes.split(|byte| *byte == b'\n').count()))
            .collect();
        shape.sort();
        shape
    }

    /// Gives the shapes before and after a clean call, and the number of steps that it has.
    fn rehearse(&self) -> (Shape, Shape, usize) {
        self.shell("cp -a project start");
        let (before, steps) = (self.shape(), Arc::new(AtomicUsize::new(0)));
        let counter = steps.clone();
        self.call(Some(Arc::new(move |_| {
            counter.fetch_add(1, Ordering::SeqCst);
            Ok(())
        })))
        .into_data()
        .unwrap();
        let after = self.shape();
        assert_ne!(before, after, "{}", self.verb);
        (before, after, steps.load(Ordering::SeqCst))
    }

    fn check_reply(&self, reply: &Envelope, before: &Shape, after: &Shape, at: &str) {
        let is_true = is_unknown(reply) || self.shape() == *if reply.success { after } else { before };
        assert!(is_true, "{} {at}: {reply}\n{:#?}", self.verb, self.untidiness());
    }

    /// What git would show its user as wrong or unfinished: changes in each checkout, and its own locks.
    fn untidiness(&self) -> Vec<String> {
        let checkouts = self.scratch.git(&["worktree", "list", "--porcelain"]);
        let folders = checkouts.lines().filter_map(|line| line.strip_prefix("worktree "));
        let mut found: Vec<_> = folders.map(|folder| git(Path::new(folder), &["status", "--porcelain"])).collect();
        let mut litter = Command::new("find");
        litter.args([".git", "-name", "spec-kitty-locks", "-prune", "-o", "-name", "*lock*", "-print"]);
        found.push(String::from_utf8(litter.current_dir(&self.scratch.root).output().unwrap().stdout).unwrap());
        self.scratch.git(&["fsck", "--no-dangling"]);
        found.iter().flat_map(|text| text.lines()).map(String::from).collect()
    }

    /// Gets a failed commit made, if the mission has packages to write about. Says whether it has.
    fn write_again(&self) -> bool {
        let has_packages = self.scratch.root.join(self.scratch.file("lanes.json")).exists();
        if has_packages {
            // A full disk also loses the reminder of which authored files wait, so only `tasks` takes them up again.
            let is_tasks = self.verb == "tasks";
            let (verb, request) =
                if is_tasks { ("tasks", json!({})) } else { ("append-history", json!({"wp": "WP03", "note": "On"})) };
            self.scratch.ok(verb, request);
        }
        has_packages
    }

    /// The change is whole or absent. Repeating the call completes it, with no repair and nothing left over.
    fn check_recovery(&self, before: &Shape, after: &Shape, at: &str) {
        // A git that outlives the call holds the call's locks until it ends.
        for lock in fs::read_dir(self.scratch.root.join(".git/spec-kitty-locks")).into_iter().flatten() {
            fs::File::open(lock.unwrap().path()).unwrap().lock().unwrap();
        }
        let found = self.shape();
        assert!(found == *before || found == *after, "{} {at} left half a change: {found:#?}", self.verb);
        if found == *before || self.verb == "merge-mission" {
            self.call(None).into_data().unwrap_or_else(|reply| {
                panic!("{} {at} cannot be repeated: {reply}\n{:#?}", self.verb, self.untidiness())
            });
            assert_eq!(self.shape(), *after, "{} {at}", self.verb);
        }
        let root = &self.scratch.root;
        assert_eq!(
            self.scratch.project().call_json("doctor", json!({})).data["findings"],
            json!([]),
            "{} {at}",
            self.verb
        );
        assert_eq!(
            fs::read_dir(root.join(".kittify/runtime/journal")).map_or(0, Iterator::count),
            0,
            "{} {at}",
            self.verb
        );
        assert!(!root.join(".git/index.lock").exists(), "{} {at}", self.verb);
        assert!(self.verb != "merge-mission" || self.scratch.read("src/cli/main.txt") == "by WP02\n");
    }

    /// The call, in a process of its own that dies at this step.
    fn doomed(&self, step: usize) -> Command {
        let mut command = Command::new(env::current_exe().unwrap());
        let order = json!({"root": self.scratch.root, "verb": self.verb, "request": self.request, "step": step});
        command
            .args(["--exact", "crashes::a_doomed_process", "--ignored"])
            .env("PURRSER_DOOMED", order.to_string())
            .stdout(Stdio::null());
        command
    }
}

#[test]
#[ignore = "the other tests here run it, as a process to kill"]
fn a_doomed_process() {
    let Ok(order) = env::var("PURRSER_DOOMED") else { return };
    let (order, steps) = (serde_json::from_str::<Value>(&order).unwrap(), AtomicUsize::new(0));
    let fatal = order["step"].clone();
    let observer: WriteObserver = Arc::new(move |_| {
        if fatal == steps.fetch_add(1, Ordering::SeqCst) {
            rustix::process::kill_process(rustix::process::getpid(), rustix::process::Signal::KILL)?;
        }
        Ok(())
    });
    let options =
        Options { observer: Some(observer), merge_driver: BINARY.into(), grants: Grants::ALL, ..Options::default() };
    let project = Project::open(Path::new(order["root"].as_str().unwrap())).unwrap().with(options);
    project.call_json(order["verb"].as_str().unwrap(), order["request"].clone()).into_data().unwrap();
}

#[test]
fn every_mutating_verb_survives_a_full_disk_or_a_kill_at_each_step() {
    let cases = cases();
    let mutating =
        VERBS.iter().filter(|verb| verb.access != purrser::catalog::Access::Read && verb.group != "lifecycle");
    mutating.for_each(|verb| assert!(cases.iter().any(|case| case.verb == verb.name), "{} has no case", verb.name));

    let mut total = 0;
    for case in cases {
        let (before, after, steps) = case.rehearse();
        for step in 0..steps {
            case.reset();
            let seen = AtomicUsize::new(0);
            let fail = move |_| {
                if seen.fetch_add(1, Ordering::SeqCst) == step {
                    Err(io::ErrorKind::StorageFull.into())
                } else {
                    Ok(())
                }
            };
            let reply = case.call(Some(Arc::new(fail)));
            let at = format!("failing at step {step}");
            case.check_reply(&reply, &before, &after, &at);
            case.check_recovery(&before, &after, &at);

            case.reset();
            assert_eq!(case.doomed(step).status().unwrap().code(), None);
            case.check_recovery(&before, &after, &format!("killed at step {step}"));
        }
        total += steps;
    }
    println!("{total} steps, each failed once and killed once");
}

#[test]
fn every_mutating_verb_survives_kills_at_random_moments() {
    let (cases, mut random) = (cases(), fastrand::Rng::with_seed(11));
    let wanted: usize = env::var("PURRSER_KILLS").map_or(40, |count| count.parse().unwrap());
    let mut kills = 0;
    for case in &cases {
        let (before, after, _) = case.rehearse();
        case.reset();
        let began = Instant::now();
        assert!(case.doomed(usize::MAX).status().unwrap().success());
        let (span, goal) = (began.elapsed(), kills + wanted.div_ceil(cases.len()));
        while kills < goal {
            case.reset();
            let mut child = case.doomed(usize::MAX).spawn().unwrap();
            thread::sleep(span.mul_f64(random.f64()).max(Duration::from_micros(1)));
            kills += usize::from(child.kill().and_then(|()| child.wait()).unwrap().code().is_none());
            case.check_recovery(&before, &after, "killed at random");
        }
    }
    println!("{kills} kills");
}

#[test]
#[ignore = "it mounts a filesystem, which takes Linux and user namespaces"]
fn a_real_full_disk_leaves_every_verb_whole_or_absent() {
    let Some(disk) = SmallDisk::for_test("crashes::a_real_full_disk_leaves_every_verb_whole_or_absent") else { return };
    let mut sweep = Sweep::default();
    for case in cases() {
        let (before, after, _) = case.rehearse();
        let usual = case.untidiness();
        sweep.run(case.verb, |room| {
            case.reset();
            let (reply, at) = (disk.with(room, || case.call(None)), room.to_string());
            case.check_reply(&reply, &before, &after, &at);
            case.check_recovery(&before, &after, &at);
            let is_uncommitted = is_unknown(&reply) || reply.data["commit_status"] == "failed";
            let may_show_changes = is_uncommitted && !case.write_again();
            let mut untidy = case.untidiness();
            untidy.retain(|line| !may_show_changes || line.starts_with(".git"));
            assert!(untidy.len() <= usual.len(), "{} {at} left {untidy:#?} after {reply}", case.verb);
            reply.success && !is_uncommitted
        });
    }
    sweep.finish();
}
