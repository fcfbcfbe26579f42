//! Kills each request at each of its steps, fails it there as a full disk would, and kills it at random.

use std::{
    env, fs, io,
    os::unix::{fs::symlink, process::ExitStatusExt},
    process::{Command, Stdio},
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    thread,
    time::Instant,
};

use purrser::{Envelope, Options, Project, WriteObserver};
use rustix::process::{Signal, getpid, kill_process};
use serde_json::{Value, json};

use super::{Tree, for_task};
use crate::{
    small_disk::{SmallDisk, Sweep},
    support::Scratch,
};

const ORDER: &str = "PURRSER_TEST_VICTIM";

/// A task in `execute` whose files have changed in every way since its last checkpoint.
struct Scene {
    scratch: Scratch,
    saved: Tree,
    changed: Tree,
}

impl Scene {
    fn new() -> Self {
        let scratch = Scratch::with_task();
        ["gone/file", "swapped", "mode"].iter().for_each(|path| scratch.write(path, path));
        scratch.write(".gitignore", "");
        scratch.task("advance", json!({}));
        scratch.write("PLAN.md", "# Plan");
        scratch.task("advance", json!({"approved_by": "owner"}));
        // It is ignored when the restore begins, and no longer once the rules are put back.
        scratch.write("work.csv", "a day of work");
        let saved = scratch.tree();

        fs::remove_dir_all(scratch.root.join("gone")).unwrap();
        fs::remove_file(scratch.root.join("swapped")).unwrap();
        ["src/a.txt", "swapped/inner", "new/file"].iter().for_each(|path| scratch.write(path, format!("new {path}")));
        scratch.write(".gitignore", "*.csv\n");
        scratch.set_mode("mode", 0o755);
        symlink("src", scratch.root.join("link")).unwrap();
        Self { changed: scratch.tree(), scratch, saved }
    }

    fn assert_is_true(&self, request: &str, reply: &Envelope) {
        if reply.data["message"].as_str().is_some_and(|message| message.starts_with("Nothing was")) {
            self.scratch.assert_tree(&self.changed);
            assert_eq!(self.scratch.checkpoints().len(), 2);
        }
        self.assert_nothing_is_lost(request, reply.success);
    }

    /// Checks that the request happened wholly or not at all, and that both trees can be had back.
    fn assert_nothing_is_lost(&self, request: &str, was_acknowledged: bool) {
        let Self { scratch, saved, changed } = self;
        // The next request that writes. It finishes a restore, and would sweep what is left.
        scratch.task("prune", json!({"keep": 100}));
        let checkpoints = scratch.checkpoints();
        let has_happened = match request {
            "rollback" => scratch.standing() == ["plan", "ROLLED_BACK"],
            "advance" => scratch.standing() == ["verify", "VERIFYING"],
            "prune" => checkpoints.len() == 1,
            _ => checkpoints.len() == 3,
        };
        assert!(has_happened || !was_acknowledged);
        assert!(has_happened || (checkpoints.len() == 2 && scratch.standing() == ["execute", "EXECUTING"]));

        if request == "rollback" && has_happened {
            scratch.assert_tree(saved);
            scratch.task("restore", json!({"checkpoint_id": "checkpoint_3"}));
        } else if request != "prune" {
            let id = if has_happened {
                json!("checkpoint_3")
            } else {
                scratch.task("checkpoint", json!({}))["checkpoint"]["id"].take()
            };
            scratch.write("src/a.txt", "overwritten");
            scratch.task("restore", json!({"checkpoint_id": id}));
        }
        scratch.assert_tree(changed);
        scratch.task("restore", json!({"checkpoint_id": "checkpoint_2"}));
        scratch.assert_tree(saved);

        let state = super::tree(&scratch.root.join(".agent/state"));
        let is_litter = |path: &&std::path::PathBuf| {
            path.parent().is_some_and(|folder| folder.ends_with(".journal") || folder.ends_with("scratch"))
                || path.extension().is_some_and(|end| end == "draft")
        };
        assert_eq!(state.keys().find(is_litter), None);
    }
}

fn requests() -> [(&'static str, Value); 5] {
    let named = json!({"files": ["src", "link", "absent"]});
    [
        ("checkpoint", json!({})),
        ("checkpoint", named),
        ("advance", json!({})),
        ("rollback", json!({})),
        ("prune", json!({"keep": 1})),
    ]
}

/// Acts from the given step on. Also gives the count of steps so far.
fn from_step(first: usize, act: fn() -> io::Result<()>) -> (WriteObserver, Arc<AtomicUsize>) {
    let steps = Arc::new(AtomicUsize::new(0));
    let counter = steps.clone();
    (Arc::new(move |_| if counter.fetch_add(1, Ordering::SeqCst) >= first { act() } else { Ok(()) }), steps)
}

#[test]
#[ignore = "the process that `a_kill_at_any_step_loses_nothing` starts"]
fn victim() {
    let Ok(order) = env::var(ORDER) else { return };
    let (step, (verb, request)): (usize, (String, Value)) = serde_json::from_str(&order).unwrap();
    let (observer, _) = from_step(step, || Ok(kill_process(getpid(), Signal::KILL)?));
    let project = Project::open(".").unwrap().with(Options { observer: Some(observer), ..Options::default() });
    project.call_json(&verb, request).into_data().unwrap();
}

#[test]
fn a_kill_at_any_step_loses_nothing() {
    for (request, fields) in requests() {
        for step in 0.. {
            let scene = Scene::new();
            let mut victim = Command::new(env::current_exe().unwrap());
            victim.args(["--ignored", "--exact", "lifecycle::crashes::victim"]).current_dir(&scene.scratch.root);
            let status = victim
                .env(ORDER, json!([step, for_task(request, fields.clone())]).to_string())
                .output()
                .unwrap()
                .status;
            assert!(status.success() || status.signal() == Some(9), "{request} at step {step}: {status}");
            scene.assert_nothing_is_lost(request, status.success());
            if status.success() {
                assert!(step > 5, "{request} has only {step} steps");
                println!("{request}: killed at each of {step} steps");
                break;
            }
        }
    }
}

#[test]
fn a_disk_that_fills_at_any_step_loses_nothing() {
    for (request, fields) in requests() {
        for step in 0.. {
            let mut scene = Scene::new();
            let (observer, steps) = from_step(step, || Err(io::ErrorKind::StorageFull.into()));
            scene.scratch.options.observer = Some(observer);
            let (verb, fields) = for_task(request, fields.clone());
            let reply = scene.scratch.call(&verb, fields);
            scene.scratch.options.observer = None;
            scene.assert_is_true(request, &reply);
            if steps.load(Ordering::SeqCst) <= step {
                assert!(reply.success && step > 5, "{request} at step {step}: {reply}");
                break;
            }
        }
    }
}

#[test]
#[ignore = "it mounts a filesystem, which takes Linux and user namespaces"]
fn a_real_full_disk_loses_nothing() {
    let Some(disk) = SmallDisk::for_test("lifecycle::crashes::a_real_full_disk_loses_nothing") else { return };
    let mut sweep = Sweep::default();
    for (request, fields) in requests() {
        sweep.run(request, |room| {
            let (scene, (verb, fields)) = (Scene::new(), for_task(request, fields.clone()));
            let reply = disk.with(room, || scene.scratch.call(&verb, fields.clone()));
            assert!(reply.success || reply.to_string().contains("No space left"), "{request} {room}: {reply}");
            scene.assert_is_true(request, &reply);
            reply.success
        });
    }
    sweep.finish();
}

/// `PURRSER_KILLS` asks for more of them.
#[test]
fn kills_at_random_moments_lose_nothing() {
    let mut random = fastrand::Rng::with_seed(1);
    let start = |scene: &Scene, request: &str| {
        let keep = if request == "prune" { &["--keep", "1"][..] } else { &[] };
        scene
            .scratch
            .command(&["lifecycle", request, "--task-id", super::TASK])
            .args(keep)
            .stdout(Stdio::null())
            .spawn()
            .unwrap()
    };
    let (kills, mut killed) = (env::var("PURRSER_KILLS").map_or(40, |count| count.parse().unwrap()), 0);
    let scene = Scene::new();
    let began = Instant::now();
    assert!(start(&scene, "rollback").wait().unwrap().success());
    let lifetime = began.elapsed();
    while killed < kills {
        let (scene, request) =
            (Scene::new(), random.choice(["checkpoint", "advance", "rollback", "rollback", "prune"]).unwrap());
        let mut victim = start(&scene, request);
        thread::sleep(lifetime.mul_f64(random.f64()));
        victim.kill().unwrap();
        let status = victim.wait().unwrap();
        assert!(status.success() || status.signal() == Some(9), "{request}: {status}");
        killed += usize::from(!status.success());
        scene.assert_nothing_is_lost(request, status.success());
    }
}
