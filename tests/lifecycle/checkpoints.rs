//! What a checkpoint holds, and what it costs.

use std::{
    fs::{self, File},
    os::unix::{fs::symlink, net::UnixListener},
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
};

use purrser::WriteStep;
use serde_json::json;

use super::{assert_says, let_the_clock_tick};
use crate::support::Scratch;

#[test]
fn a_scope_follows_ignore_rules_as_git_does() {
    let scratch = Scratch::new();
    scratch.write(".gitignore", "*.log\n!keep.log\n/top\nbuild/\ndocs/**/*.tmp\n");
    scratch.write("lib/.gitignore", "!*.log\n/local\n");
    scratch.write(".git/info/exclude", "mine\n");
    let paths =
        "a.log keep.log top src/top src/build/x docs/a/b.tmp docs/build lib/a.log lib/local lib/deep/local src/mine";
    paths.split(' ').for_each(|path| scratch.write(path, path));
    scratch.task("start", json!({}));
    let mut saved: Vec<String> =
        serde_json::from_value(scratch.task("checkpoint", json!({}))["checkpoint"]["files"].take()).unwrap();
    saved.sort();

    let by_git = scratch.git(&["ls-files", "--cached", "--others", "--exclude-standard"]);
    let mut by_git: Vec<_> = by_git.lines().filter(|path| !path.starts_with(".kittify/")).collect();
    by_git.sort_unstable();
    assert_eq!(saved, by_git);
    assert!(by_git.contains(&"lib/a.log") && !by_git.contains(&"a.log"));
}

#[test]
fn a_project_in_a_subfolder_follows_the_rules_above_it() {
    let scratch = Scratch::new();
    scratch.write(".gitignore", "node_modules\n/apps/web/dist\n");
    ["index.js", "node_modules/x.js", "dist/y.js"]
        .iter()
        .for_each(|path| scratch.write(format!("apps/web/{path}"), ""));
    let ask = |request| scratch.cli(&["lifecycle", request, "--task-id", "web", "--project", "apps/web"]).1;
    ask("start");
    assert_eq!(ask("checkpoint")["data"]["checkpoint"]["files"], json!(["index.js"]));
}

#[test]
fn saving_touches_neither_the_project_nor_git() {
    let scratch = Scratch::new();
    let before = scratch.tree();
    scratch.task("start", json!({}));
    scratch.task("checkpoint", json!({}));
    scratch.task("checkpoint", json!({"files": ["src"]}));
    scratch.assert_tree(&before);
    assert_eq!(scratch.git(&["status", "--porcelain"]), "");
    assert_eq!(super::tree(&scratch.root.join(".agent"))[std::path::Path::new("state")].0 & 0o777, 0o700);
}

#[test]
fn only_what_changed_is_read_and_stored() {
    let mut scratch = Scratch::with_task();
    (0..200)
        .for_each(|number| scratch.write(format!("lib/{}/{number}", number % 20), format!("{number:04}").repeat(1000)));
    let_the_clock_tick();
    let stored =
        |scratch: &Scratch| scratch.task("checkpoint", json!({}))["checkpoint"]["stored_bytes"].as_u64().unwrap();
    assert!(stored(&scratch) > 800_000);

    let reads = Arc::new(AtomicUsize::new(0));
    let counter = reads.clone();
    scratch.options.observer =
        Some(Arc::new(move |step| Ok(_ = counter.fetch_add((step == WriteStep::Staging).into(), Ordering::Relaxed))));
    assert_eq!(stored(&scratch), 0);
    let of_records = reads.swap(0, Ordering::Relaxed);
    scratch.write("lib/3/3", "changed");
    assert!(stored(&scratch) < 5000);
    assert_eq!((of_records, reads.load(Ordering::Relaxed)), (2, 3));
}

#[test]
fn an_edit_that_keeps_the_size_and_the_time_is_seen() {
    let scratch = Scratch::with_task();
    let_the_clock_tick();
    scratch.task("checkpoint", json!({}));
    let path = scratch.root.join("src/a.txt");
    let modified = path.metadata().unwrap().modified().unwrap();
    scratch.write(&path, "z");
    File::open(&path).unwrap().set_modified(modified).unwrap();

    scratch.task("checkpoint", json!({}));
    for (id, content) in [("1", "a"), ("checkpoint_2", "z")] {
        scratch.task("restore", json!({"checkpoint_id": id}));
        assert_eq!(scratch.read(&path), content);
    }
}

#[test]
fn a_new_file_is_seen_in_a_folder_whose_time_was_set_back() {
    let scratch = Scratch::with_task();
    let_the_clock_tick();
    scratch.task("checkpoint", json!({}));
    let folder = File::open(scratch.root.join("src")).unwrap();
    let modified = folder.metadata().unwrap().modified().unwrap();
    scratch.write("src/c.txt", "new");
    folder.set_modified(modified).unwrap();
    assert_eq!(scratch.task("diff", json!({}))["diff"]["added"], json!(["src/c.txt"]));
    assert_eq!(scratch.task("checkpoint", json!({}))["checkpoint"]["file_count"], 3);
}

#[test]
fn an_unchanged_folder_follows_rules_that_changed() {
    let scratch = Scratch::with_task();
    scratch.write("src/.gitignore", "a.txt");
    let_the_clock_tick();
    let saved = || scratch.task("checkpoint", json!({}))["checkpoint"]["files"].take();
    assert_eq!(saved(), json!(["src/.gitignore", "src/b.txt"]));
    scratch.write("src/.gitignore", "b.txt");
    assert_eq!(saved(), json!(["src/.gitignore", "src/a.txt"]));
}

#[test]
fn paths_that_are_not_the_projects_are_refused() {
    let scratch = Scratch::with_task();
    fs::write(scratch.folder.path().join("outside"), "secret").unwrap();
    symlink(scratch.folder.path(), scratch.root.join("link")).unwrap();
    let absolute = scratch.folder.path().join("outside");
    for path in [
        "../outside",
        absolute.to_str().unwrap(),
        "link/outside",
        ".git/config",
        ".agent/lifecycle.toml",
        ".AGENT/State",
    ] {
        assert_says(
            &scratch.task_fails("ERR_CHECKPOINT_FAILED", "checkpoint", json!({"files": ["src/a.txt", path]})),
            path.split('/').next().unwrap(),
        );
    }
    assert!(scratch.checkpoints().is_empty());
    assert_eq!(scratch.task("checkpoint", json!({"files": ["link"]}))["checkpoint"]["id"], "checkpoint_1");
}

#[test]
fn a_socket_is_skipped_and_left_alone() {
    let scratch = Scratch::with_task();
    let _listener = UnixListener::bind(scratch.root.join("src/socket")).unwrap();
    let before = scratch.tree();
    assert_eq!(scratch.task("checkpoint", json!({}))["checkpoint"]["skipped"], json!(["src/socket"]));
    scratch.task("restore", json!({}));
    scratch.assert_tree(&before);
}

#[test]
fn a_long_list_of_files_is_cut() {
    let scratch = Scratch::with_task();
    (0..1100).for_each(|number| scratch.write(format!("many/{number}"), ""));
    let checkpoint = &scratch.task("checkpoint", json!({}))["checkpoint"];
    assert_eq!((checkpoint["files"].as_array().unwrap().len(), &checkpoint["file_count"]), (1000, &json!(1102)));
}

#[test]
fn a_save_is_tried_twice_and_its_failure_holds_the_phase() {
    let mut scratch = Scratch::with_task();
    let failing = |times: usize| -> Option<purrser::WriteObserver> {
        let failures = AtomicUsize::new(0);
        Some(Arc::new(move |step| match step {
            WriteStep::Staged if failures.fetch_add(1, Ordering::Relaxed) < times => {
                Err(std::io::ErrorKind::StorageFull.into())
            }
            _ => Ok(()),
        }))
    };
    scratch.options.observer = failing(2);
    assert_says(&scratch.task_fails("ERR_CHECKPOINT_FAILED", "advance", json!({})), "storage");
    assert_eq!((scratch.standing()[0].as_str(), scratch.packs().len()), ("input", 0));
    scratch.options.observer = failing(1);
    assert_eq!(scratch.task("advance", json!({}))["checkpoint"]["id"], "checkpoint_1");
}

#[test]
fn pruning_frees_only_what_no_task_needs() {
    let scratch = Scratch::with_task();
    scratch.write("shared.bin", [1; 300_000]);
    scratch.task("start", json!({"task_id": "other"}));
    scratch.task("checkpoint", json!({"task_id": "other"}));
    let theirs = scratch.tree();
    scratch.write("old.bin", [2; 300_000]);
    scratch.write("kept.bin", [3; 300_000]);
    scratch.task("checkpoint", json!({}));
    ["old.bin", "shared.bin"].iter().for_each(|name| fs::remove_file(scratch.root.join(name)).unwrap());
    scratch.task("checkpoint", json!({}));
    let ours = scratch.tree();

    scratch.task_fails("ERR_INVALID_REQUEST", "prune", json!({}));
    assert_eq!(scratch.task("prune", json!({"keep": 5}))["prune"]["checkpoint_ids"], json!([]));
    let pruned = &scratch.task("prune", json!({"keep": 1}))["prune"];
    assert_eq!(pruned["checkpoint_ids"], json!(["checkpoint_1"]));
    assert!((300_000..310_000).contains(&pruned["freed_bytes"].as_u64().unwrap()), "{pruned}");
    for (task, expected) in [("other", &theirs), ("demo", &ours)] {
        scratch.task("restore", json!({"task_id": task, "force": true}));
        scratch.assert_tree(expected);
    }
    ["other", "demo"].iter().for_each(|task| _ = scratch.task("prune", json!({"task_id": task, "keep": 0})));
    assert!(scratch.packs().is_empty());
    assert_eq!(scratch.task("checkpoint", json!({}))["checkpoint"]["id"], "checkpoint_4");
}

#[test]
fn a_path_that_is_too_deep_is_refused_though_it_does_not_exist() {
    let scratch = Scratch::with_task();
    let files = |folders| json!({"files": ["x/".repeat(folders) + "file"]});
    scratch.task("checkpoint", files(200));
    scratch.task("restore", json!({}));
    for folders in [201, 30_000] {
        assert_says(&scratch.task_fails("ERR_CHECKPOINT_FAILED", "checkpoint", files(folders)), "200 folders deep");
    }
}
