//! `/v1/events`.

use std::{collections::BTreeSet, fs};

use serde_json::json;

use super::client::{Events, Server};
use crate::support::Scratch;

/// What the action changes, with `tasks` for the tasks. A change to a marker mission shows that all is in.
fn changes(scratch: &Scratch, events: &mut Events, action: impl FnOnce()) -> Vec<String> {
    action();
    let marker = format!("marker-{}", fastrand::u64(..));
    scratch.write(format!("kitty-specs/{marker}/spec.md"), "");
    let mut changed = BTreeSet::new();
    while !changed.contains(&marker) {
        let (_, change) = events.next().unwrap();
        changed.extend(change["missions"].as_array().unwrap().iter().map(|name| name.as_str().unwrap().to_owned()));
        changed.extend((change["tasks"] == true).then(|| "tasks".to_owned()));
    }
    changed.into_iter().filter(|name| !name.starts_with("marker-")).collect()
}

#[test]
fn folders_are_followed_from_before_they_exist() {
    let scratch = Scratch::empty();
    let server = Server::start(&scratch, &[]);
    let mut events = server.listen();
    let files = [
        ("kitty-specs/one/tasks/deep/WP01.md", "one"),
        (".worktrees/two-coord/kitty-specs/two/status.events.jsonl", "two"),
        (".agent/state/job/pipeline.json", "tasks"),
    ];
    for (path, changed) in files {
        let top = scratch.root.join(path.split('/').next().unwrap());
        for content in ["made", "changed"] {
            assert_eq!(changes(&scratch, &mut events, || scratch.write(path, content)), [changed], "{content}");
        }
        assert_eq!(changes(&scratch, &mut events, || fs::remove_dir_all(top).unwrap()), [changed]);
        for content in ["made again", "changed again"] {
            assert_eq!(changes(&scratch, &mut events, || scratch.write(path, content)), [changed], "{content}");
        }
    }
}

#[test]
fn every_listener_hears_of_another_process_moving_a_package() {
    let scratch = Scratch::finalized("coord");
    let server = Server::start(&scratch, &[]);
    drop(server.listen());
    let listeners = [server.listen(), server.listen()];
    scratch.ok("transition", json!({"wp": "WP01", "to": "blocked", "note": "Waiting."}));
    for mut events in listeners {
        assert_eq!(events.next().unwrap(), ("change".into(), json!({"missions": [scratch.mission], "tasks": false})));
    }
}

#[test]
fn reads_and_other_files_are_no_change() {
    let scratch = Scratch::finalized("coord");
    let server = Server::start(&scratch, &[]);
    let changed = changes(&scratch, &mut server.listen(), || {
        for verb in ["list-missions", "mission-state", "design-status", "history"] {
            scratch.ok(verb, json!({}));
        }
        scratch.write("src/store/main.txt", "code");
        scratch.write(".agent/state/.store/object", "");
        scratch.write(".worktrees/other-lane-a/kitty-specs/other/spec.md", "");
        scratch.write(format!(".worktrees/{}-coord/kitty-specs/other/spec.md", scratch.mission), "");
    });
    assert_eq!(changed, [""; 0]);
}

#[test]
fn a_stream_ends_rather_than_miss_a_change() {
    let scratch = Scratch::specified("lanes");
    let server = Server::start(&scratch, &[]);
    let mut events = server.listen();
    fs::rename(scratch.root.join("kitty-specs"), scratch.root.join("aside")).unwrap();
    assert_eq!(events.next(), None);
    let move_back = || fs::rename(scratch.root.join("aside"), scratch.root.join("kitty-specs")).unwrap();
    assert_eq!(changes(&scratch, &mut server.listen(), move_back), [scratch.mission.as_str()]);
}

#[test]
fn a_task_changes_when_it_is_written_and_not_when_it_is_read() {
    let scratch = Scratch::new();
    let server = Server::start(&scratch, &[]);
    let mut events = server.listen();
    let mut changed_by = |verb| {
        let call = || assert_eq!(server.call(verb, json!({"task_id": "job"}))["data"]["status"], "success", "{verb}");
        changes(&scratch, &mut events, call)
    };
    for verb in ["lifecycle-start", "lifecycle-checkpoint"] {
        assert_eq!(changed_by(verb), ["tasks"], "{verb}");
    }
    for verb in ["lifecycle-status", "lifecycle-list", "lifecycle-diff"] {
        assert_eq!(changed_by(verb), [""; 0], "{verb}");
    }
}

#[test]
fn a_server_in_a_worktree_has_its_tasks_and_the_main_checkouts_missions() {
    let scratch = Scratch::finalized("lanes");
    let linked = scratch.root.with_file_name("linked");
    scratch.git(&["worktree", "add", "--quiet", "--detach", linked.to_str().unwrap()]);
    for worktree in [scratch.implement("WP01"), linked] {
        let server = Server::spawn(scratch.command(&["serve", "--port=0"]).current_dir(&worktree));
        let start = || assert_eq!(server.call("lifecycle-start", json!({"task_id": "job"}))["success"], true);
        assert_eq!(changes(&scratch, &mut server.listen(), start), ["tasks"]);
        let mut status = scratch.command(&["lifecycle", "status", "--task-id", "job"]);
        assert!(status.current_dir(&worktree).output().unwrap().status.success());
        assert_eq!(
            server.call("mission-state", json!({"mission": "todo"}))["data"],
            scratch.ok("mission-state", json!({}))
        );
    }
    assert!(!scratch.root.join(".agent").exists());
}

#[test]
fn a_server_that_the_environment_sends_to_a_project_has_that_ones_tasks() {
    let (scratch, elsewhere) = (Scratch::new(), Scratch::empty());
    let server = Server::spawn(elsewhere.command(&["serve", "--port=0"]).env("SPECIFY_REPO_ROOT", &scratch.root));
    let start = || assert_eq!(server.call("lifecycle-start", json!({"task_id": "job"}))["success"], true);
    assert_eq!(changes(&scratch, &mut server.listen(), start), ["tasks"]);
    assert!(scratch.root.join(".agent/state/job").exists());
}
