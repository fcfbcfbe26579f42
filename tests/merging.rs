//! Landing a mission, and merging clones.

use std::fs;

use serde_json::{Value, json};

use crate::support::{PACKAGES, Scratch, configure_git, git};

const STRATEGIES: [&str; 3] = ["merge", "squash", "rebase"];

#[test]
fn every_strategy_lands_under_every_topology_and_is_safe_to_repeat() {
    for topology in ["single_branch", "lanes", "coord", "lanes_with_coord"] {
        for strategy in STRATEGIES {
            let scratch = Scratch::approved(topology);
            scratch.ok("accept-mission", json!({}));
            scratch.write("notes.txt", "staged");
            scratch.git(&["add", "notes.txt"]);
            let (before, start) = (scratch.state(), scratch.git(&["rev-parse", "HEAD"]));
            assert_eq!(scratch.ok("merge-mission", json!({"strategy": strategy, "dry_run": true}))["merged"], false);
            assert!(scratch.state() == before);

            let data = scratch.ok("merge-mission", json!({"strategy": strategy}));
            assert_eq!(
                (&data["merged_wps"], &data["worktree_removed"]),
                (&json!(["WP01", "WP02", "WP03"]), &json!(true))
            );
            assert!(PACKAGES.iter().all(|(id, folder, _)| scratch.read(format!("src/{folder}/main.txt")).contains(id)));
            assert_eq!(scratch.git(&["status", "--porcelain"]), "A  notes.txt");
            assert_eq!(
                scratch.git(&["rev-parse", "work@{2}", "work@{1}"]),
                format!("{start}\n{}", data["merge_commit"].as_str().unwrap())
            );
            let landed = scratch.git(&["rev-list", "--count", "--first-parent", &format!("{start}..work@{{1}}")]);
            assert_eq!(landed, if strategy == "rebase" { "3" } else { "1" }, "{topology} {strategy}");
            assert!(!scratch.git(&["branch"]).contains("lane-"));
            let snapshot: Value = serde_json::from_str(&scratch.read(scratch.file("status.json"))).unwrap();
            assert_eq!(snapshot["summary"]["done"], 3);

            let after = scratch.state();
            assert!(
                scratch.ok("consolidate-mission", json!({"strategy": strategy}))["no_op"] == true
                    && scratch.state() == after
            );
        }
    }
}

#[test]
fn a_conflict_is_a_list_of_paths_under_every_strategy() {
    let scratch = Scratch::approved("lanes");
    scratch.write("src/guide/main.txt", "meanwhile\n");
    for dry_run in [true, false] {
        assert_eq!(
            scratch.refused("PREFLIGHT_FAILED", "merge-mission", json!({"dry_run": dry_run}))["dirty_paths"],
            json!(["src/guide/main.txt"])
        );
    }
    scratch.save();
    for strategy in STRATEGIES {
        assert_eq!(
            scratch.refused("PREFLIGHT_FAILED", "merge-mission", json!({"strategy": strategy}))["conflicts"],
            json!(["src/guide/main.txt"])
        );
    }
    scratch.refused("UNSUPPORTED_STRATEGY", "merge-mission", json!({"strategy": "octopus"}));
    scratch.refused("PREFLIGHT_FAILED", "merge-mission", json!({"target": "--all"}));
}

#[test]
fn only_reviewed_commits_land() {
    let scratch = Scratch::approved("lanes");
    let resolved = scratch.ok("resolve-workspace", json!({"wp": "WP03"}));
    let (workspace, branch) =
        (scratch.root.join(resolved["workspace_path"].as_str().unwrap()), resolved["lane_branch"].as_str().unwrap());
    git(&workspace, &["commit", "--quiet", "--allow-empty", "--message", "Slipped in"]);
    assert!(
        scratch.refused("PREFLIGHT_FAILED", "merge-mission", json!({}))["errors"][0]
            .as_str()
            .unwrap()
            .contains("has moved")
    );

    let tip = scratch.git(&["rev-parse", branch]);
    git(&workspace, &["switch", "--quiet", "--detach"]);
    scratch.git(&["branch", "--delete", "--force", branch]);
    assert!(
        scratch.refused("PREFLIGHT_FAILED", "merge-mission", json!({}))["errors"][0]
            .as_str()
            .unwrap()
            .contains("is gone")
    );

    scratch.git(&["branch", branch, &tip]);
    scratch.ok("transition", json!({"wp": "WP03", "to": "canceled"}));
    assert_eq!(scratch.refused("MISSION_NOT_READY", "accept-mission", json!({}))["incomplete_wps"], json!(["WP03"]));
    assert_eq!(scratch.ok("merge-mission", json!({}))["kept_worktrees"][0]["path"], json!(workspace));
    assert_eq!((scratch.read("src/guide/main.txt"), scratch.git(&["rev-parse", branch])), ("empty\n".into(), tip));
}

#[test]
fn uncommitted_work_is_kept_and_a_squash_does_not_land_twice() {
    let scratch = Scratch::approved("lanes");
    scratch.git(&["config", "status.showUntrackedFiles", "no"]);
    let draft = format!(".worktrees/{}-lane-a/draft.txt", scratch.mission);
    scratch.write(&draft, "mine");
    assert_eq!(scratch.ok("merge-mission", json!({"strategy": "squash"}))["worktree_removed"], false);
    assert_eq!(scratch.read(&draft), "mine");

    scratch.write("src/store/main.txt", "empty\n");
    scratch.save();
    fs::remove_file(scratch.root.join(draft)).unwrap();
    assert_eq!(scratch.ok("merge-mission", json!({"strategy": "squash"}))["worktree_removed"], true);
    assert_eq!(scratch.read("src/store/main.txt"), "empty\n");
}

#[test]
fn another_target_can_be_merged_into_and_pushed() {
    let scratch = Scratch::approved("lanes");
    scratch.git(&["branch", "release"]);
    scratch.git(&["remote", "add", "origin", "../remote.git"]);
    let request = json!({"target": "release", "push": true});
    assert_eq!(json!(scratch.call("merge-mission", request.clone()).error_code), "PUSH_FAILED");
    scratch.git(&["init", "--quiet", "--bare", "../remote.git"]);
    assert_eq!(scratch.ok("merge-mission", request)["pushed"], true);
    assert_eq!(git(&scratch.root.join("../remote.git"), &["show", "release:src/cli/main.txt"]), "by WP02");
    assert_eq!(scratch.read("src/cli/main.txt"), "empty\n");
}

#[test]
fn a_branch_that_changes_ci_needs_evidence() {
    let scratch = Scratch::approved("lanes");
    scratch.git(&["switch", "--quiet", "--create", "ci"]);
    scratch.write(".github/workflows/test.yml", "on: push\n");
    scratch.save();
    scratch.refused("WORKFLOW_EVIDENCE_REQUIRED", "accept-mission", json!({}));
    scratch.write(scratch.file("workflow-evidence.md"), "Run 1234567 passed.\n");
    assert_eq!(scratch.ok("accept-mission", json!({}))["commit_status"], "skipped");
}

#[test]
fn two_clones_that_advanced_different_packages_merge_through_plain_git() {
    let origin = Scratch::finalized("lanes");
    let [ours, theirs] = ["WP01", "WP03"].map(|id| {
        let clone = Scratch { mission: origin.mission.clone(), ..Scratch::empty() };
        clone.git(&["clone", "--quiet", origin.root.to_str().unwrap(), "."]);
        configure_git(&clone.root);
        // `work` is the origin's default branch, which would make it protected.
        clone.git(&["remote", "set-head", "origin", "--delete"]);
        clone.implement(id);
        clone.review(id, "approved");
        clone.ok("append-history", json!({"wp": "WP02", "note": id}));
        clone.ask(id);
        clone.ok("next", json!({"agent": id, "result": "success"}));
        clone
    });
    ours.git(&["pull", "--quiet", "--no-rebase", "--no-edit", theirs.root.to_str().unwrap(), "work"]);
    assert_eq!(ours.ok("mission-state", json!({}))["summary"]["approved"], 2);
    assert_eq!(ours.ok("design-status", json!({}))["open_decisions"].as_array().unwrap().len(), 2);
    assert_eq!(ours.ok("doctor", json!({}))["findings"], json!([]));
}

#[test]
fn a_merge_driver_refuses_a_real_conflict() {
    let scratch = Scratch::empty();
    let sides = |base: Value, ours: Value, theirs: Value| json!({"base": base.to_string(), "ours": ours.to_string(), "theirs": theirs.to_string()});
    let event = |lane| json!({"event_id": "1", "to_lane": lane});
    scratch.refused("MERGE_CONFLICT", "merge-driver-event-log", sides(event("a"), event("a"), event("b")));
    let index = |status| json!({"entries": [{"decision_id": "1", "status": status}]});
    scratch.refused(
        "MERGE_CONFLICT",
        "merge-driver-decisions",
        sides(index("open"), index("resolved"), index("canceled")),
    );
    for verb in ["merge-driver-meta", "merge-driver-status"] {
        scratch.refused("MERGE_CONFLICT", verb, sides(json!({}), json!({}), json!([])));
    }
    let meta = |who| json!({"accepted_by": who, "friendly_name": who, "acceptance_history": [who]});
    let merged = scratch.ok("merge-driver-meta", sides(json!({}), meta("us"), meta("them")));
    let merged: Value = serde_json::from_str(merged["content"].as_str().unwrap()).unwrap();
    assert_eq!(merged, json!({"accepted_by": "us", "friendly_name": "them", "acceptance_history": ["us", "them"]}));
}

#[test]
fn a_target_that_is_being_rebased_is_refused() {
    let scratch = Scratch::approved("lanes");
    scratch.git(&["worktree", "add", "--quiet", "-b", "release", "../other"]);
    let stop = ["-c", "sequence.editor=echo break >", "rebase", "--quiet", "--interactive", "HEAD~"];
    git(&scratch.root.join("../other"), &stop);
    scratch.refused("PREFLIGHT_FAILED", "merge-mission", json!({"target": "release"}));
    scratch.git(&stop);
    scratch.refused("PREFLIGHT_FAILED", "merge-mission", json!({"dry_run": true}));
}

#[test]
fn the_record_of_a_merge_is_believed_only_while_the_target_has_it() {
    let scratch = Scratch::approved("lanes");
    scratch.git(&["branch", "release"]);
    let (request, before) = (json!({"target": "release"}), scratch.git(&["rev-parse", "release"]));
    assert!(scratch.ok("merge-mission", request.clone())["warnings"][0].as_str().unwrap().contains("status"));
    scratch.git(&["branch", "--force", "release", &before]);
    for error in scratch.refused("PREFLIGHT_FAILED", "merge-mission", request.clone())["errors"].as_array().unwrap() {
        let remedy = error.as_str().unwrap().split('`').nth(1).unwrap();
        scratch.git(&remedy.split(' ').skip(1).collect::<Vec<_>>());
    }
    scratch.ok("merge-mission", request);
    assert_eq!(scratch.git(&["show", "release:src/cli/main.txt"]), "by WP02");
}

#[test]
fn unreviewed_commits_do_not_ride_in_on_a_dependency_or_the_mission_branch() {
    let scratch = Scratch::finalized("lanes");
    let workspace = scratch.implement("WP01");
    scratch.review("WP01", "approved");
    scratch.write(workspace.join("late.txt"), "late");
    git(&workspace, &["add", "late.txt"]);
    git(&workspace, &["commit", "--quiet", "--message", "Late"]);
    for id in ["WP02", "WP03"] {
        scratch.implement(id);
        scratch.review(id, "approved");
    }
    git(&workspace, &["branch", "--force", &format!("kitty/mission-{}", scratch.mission)]);
    git(&workspace, &["reset", "--quiet", "--hard", "HEAD~"]);
    scratch.ok("transition", json!({"wp": "WP01", "to": "canceled", "note": "Second thoughts"}));
    let warnings = scratch.ok("merge-mission", json!({}))["warnings"].to_string();
    assert!(warnings.contains("WP01 is canceled") && warnings.contains("no approved lane"), "{warnings}");
    assert!(!scratch.root.join("late.txt").exists() && scratch.git(&["log", "--all", "--format=%s"]).contains("Late"));
}

#[test]
fn a_lone_ignored_file_keeps_its_worktree_and_build_output_does_not() {
    let scratch = Scratch::approved("lanes");
    scratch.write(".git/info/exclude", ".env\nbuild/\n");
    scratch.write(format!(".worktrees/{}-lane-a/.env", scratch.mission), "mine");
    scratch.write(format!(".worktrees/{}-lane-b/build/out", scratch.mission), "made");
    let kept = scratch.ok("merge-mission", json!({}))["kept_worktrees"].take();
    assert!(kept.as_array().unwrap().len() == 1 && kept[0]["reason"].as_str().unwrap().contains(".env"), "{kept}");
}

#[test]
fn a_package_whose_file_was_removed_can_be_canceled() {
    let scratch = Scratch::finalized("lanes");
    fs::remove_file(scratch.root.join(scratch.file("tasks/WP03.md"))).unwrap();
    scratch.edit(scratch.file("tasks.md"), "## WP03", "");
    scratch.edit(scratch.file("spec.md"), "FR-003", "");
    assert!(scratch.ok("tasks", json!({}))["warnings"][0].as_str().unwrap().contains("WP03"));
    scratch.ok("transition", json!({"wp": "WP03", "to": "canceled", "note": "Dropped"}));
    assert_eq!(
        scratch.refused("MISSION_NOT_READY", "accept-mission", json!({}))["incomplete_wps"],
        json!(["WP01", "WP02"])
    );
}

#[test]
fn an_edit_that_is_in_the_way_stays_whatever_its_date() {
    let scratch = Scratch::approved("lanes");
    scratch.write("src/cli/main.txt", "by");
    let file = std::fs::File::open(scratch.root.join("src/cli/main.txt")).unwrap();
    file.set_modified(std::time::SystemTime::now() + std::time::Duration::from_secs(600)).unwrap();
    assert_eq!(
        scratch.refused("PREFLIGHT_FAILED", "merge-mission", json!({}))["dirty_paths"],
        json!(["src/cli/main.txt"])
    );
}

#[test]
fn a_checkout_that_stops_halfway_is_finished_by_a_repeat() {
    let scratch = Scratch::approved("lanes");
    scratch.write(".git/info/attributes", "src/store/main.txt filter=stuck\n");
    for (key, value) in [("smudge", "false"), ("clean", "cat"), ("required", "true")] {
        scratch.git(&["config", &format!("filter.stuck.{key}"), value]);
    }
    assert_eq!(json!(scratch.call("merge-mission", json!({})).error_code), "OUTCOME_UNKNOWN");
    scratch.git(&["config", "filter.stuck.smudge", "cat"]);
    scratch.ok("merge-mission", json!({}));
    assert_eq!(
        (scratch.read("src/cli/main.txt"), scratch.git(&["status", "--porcelain"])),
        ("by WP02\n".into(), String::new())
    );
}
