//! `init`, `specify`, `plan`, `tasks` and the verbs that read their results.

use std::fs;

use serde_json::{Value, json};

use crate::support::{PLAN, SPEC, Scratch, package_text, policy};

fn message(data: &Value) -> &str {
    data["message"].as_str().unwrap()
}

#[test]
fn init_is_safe_to_repeat_and_keeps_what_is_there() {
    let scratch = Scratch::empty();
    scratch.write(".gitignore", "target\r\n.worktrees/");
    assert_eq!(scratch.ok("init", json!({}))["commit_status"], "skipped");
    let ignored = scratch.read(".gitignore");
    assert!(ignored.starts_with("target\r\n.worktrees/\r\n.kittify/runtime/\r\n"), "{ignored:?}");
    let before = scratch.state();
    assert!(scratch.ok("init", json!({}))["idempotent"] == true && scratch.state() == before);

    scratch.write(".kittify/config.yaml", "agents: [");
    assert!(message(&scratch.refused("FILE_UNREADABLE", "init", json!({}))).contains("config.yaml"));
}

#[test]
fn contract_version_lists_the_verbs_and_refuses_an_old_caller() {
    let scratch = Scratch::empty();
    let data = scratch.ok("contract-version", json!({"provider_version": "0.1.0"}));
    assert_eq!(data["api_version"], purrser::catalog::CONTRACT_VERSION);
    let served: Vec<_> = purrser::catalog::VERBS.iter().filter(|verb| !verb.local).map(|verb| verb.name).collect();
    assert!(served.iter().all(|name| data["verbs"].as_array().unwrap().contains(&json!(name))));
    for version in ["0.0.9", "0.1.0rc1", "banana"] {
        scratch.refused("CONTRACT_VERSION_MISMATCH", "contract-version", json!({"provider_version": version}));
    }
}

#[test]
fn no_template_counts_as_written_for_any_type_or_topology() {
    let mut scratch = Scratch::new();
    let topologies = ["single_branch", "lanes", "coord", "lanes_with_coord"];
    for (kind, topology) in ["software-dev", "research", "documentation", "plan"].into_iter().zip(topologies) {
        let created = scratch.ok("specify", json!({"mission": kind, "mission_type": kind, "topology": topology}));
        assert_eq!(created["coordination_branch_created"], topology.contains("coord"));
        scratch.mission = kind.to_owned();
        let planned = scratch.ok("plan", json!({}));
        assert_eq!((&planned["spec_substantive"], &planned["scaffold_only"]), (&json!(false), &json!(true)));
        assert_eq!(scratch.ok("plan", json!({}))["no_op"], true);

        // Filling in the placeholders is all that it takes.
        for path in [&created["spec_file"], &planned["plan_file"]].map(|path| path.as_str().unwrap()) {
            scratch.write(path, scratch.read(path).replace(['[', ']'], ""));
        }
        assert_eq!(scratch.ok("plan", json!({}))["phase_complete"], true, "{kind}");
    }
    assert_eq!(scratch.git(&["status", "--porcelain"]), "");
}

#[test]
fn specify_refuses_bad_input_before_it_starts_a_branch() {
    let scratch = Scratch::specified("lanes");
    scratch.git(&["branch", "--move", "main"]);
    scratch.git(&["branch", "feat/taken"]);
    for (code, name, kind) in [
        ("MISSION_ALREADY_EXISTS", "007-todo", "plan"),
        ("MISSION_CREATE_FAILED", "To Do", "plan"),
        ("MISSION_CREATE_FAILED", "-x", "plan"),
        ("MISSION_CREATE_FAILED", "other", "poetry"),
        ("MISSION_CREATE_FAILED", "taken", "plan"),
    ] {
        scratch.refused(code, "specify", json!({"mission": name, "mission_type": kind}));
    }
    scratch.write(".kittify/overrides/templates/spec-template.md", "# Ours\n");
    let created = scratch.ok("specify", json!({"mission": "other", "mission_type": "plan"}));
    assert_eq!(
        (&created["started_branch"], scratch.read(created["spec_file"].as_str().unwrap())),
        (&json!("feat/other"), "# Ours\n".into())
    );
}

#[test]
fn every_mutating_design_verb_checks_the_policy() {
    let scratch = Scratch::drafted("lanes");
    let closing = json!({"decision_id": "x", "rationale": "r"});
    for (verb, mut request) in [
        ("specify", json!({"mission_type": "plan"})),
        ("plan", json!({})),
        ("tasks", json!({})),
        ("record-analysis", json!({"body": ""})),
        ("open-decision", json!({"origin": "plan", "input_key": "k", "question": "q"})),
        ("resolve-decision", json!({"decision_id": "x", "final_answer": "a"})),
        ("defer-decision", closing.clone()),
        ("cancel-decision", closing),
    ] {
        request["policy"] = Value::Null;
        scratch.refused("POLICY_METADATA_REQUIRED", verb, request.clone());
        for (key, value) in [
            ("agent_family", json!("api_key=hunter2")),
            ("dangerous_flags", json!(["--yolo"])),
            ("network_mode", json!(1)),
        ] {
            request["policy"] = policy();
            request["policy"][key] = value;
            assert!(!message(&scratch.refused("POLICY_VALIDATION_FAILED", verb, request.clone())).contains("hunter2"));
        }
    }
}

#[test]
fn plan_says_what_an_edited_plan_lacks() {
    let scratch = Scratch::specified("lanes");
    scratch.write(scratch.file("plan.md"), PLAN.replace("Rust", "NEEDS CLARIFICATION"));
    assert!(message(&scratch.refused("PLAN_SETUP_FAILED", "plan", json!({}))).contains("Language/Version"));
    fs::remove_file(scratch.root.join(scratch.file("spec.md"))).unwrap();
    scratch.refused("SPEC_FILE_MISSING", "plan", json!({}));
    assert_eq!(scratch.ok("check-prerequisites", json!({}))["valid"], false);
}

#[test]
fn each_gate_of_tasks_has_its_code_and_its_details() {
    let failed = "TASKS_FINALIZE_FAILED";
    for (file, old, new, code, key) in [
        ("tasks.md", "## WP03", "## WP04", failed, "missing_wp_sections"),
        ("tasks/WP03.md", "title: Write", "title: [Write", failed, "problems"),
        ("tasks/WP03.md", "dependencies: []", "dependencies: [first]", failed, "problems"),
        ("tasks/WP03.md", "dependencies: []", "dependencies: [WP09]", failed, "wp_id"),
        ("tasks/WP02.md", "dependencies:", "depends_on:", failed, "problems"),
        ("tasks/WP03.md", "FR-003", "FR-009", failed, "unknown_requirement_refs"),
        ("spec.md", "usage |\n", "usage |\n\nFR-004: Sync.\n", failed, "bare_prose_requirement_ids"),
        ("tasks/WP01.md", "dependencies: []", "dependencies: [WP02]", failed, "cycles"),
        (
            "tasks/WP03.md",
            "[src/guide/**]",
            "[]",
            "OWNERSHIP_CONTRADICTION_CODE_CHANGE_EMPTY_OWNED_FILES",
            "ownership_contradictions",
        ),
        (
            "tasks/WP03.md",
            "src/guide/**",
            "kitty-specs/**",
            "INVALID_WP_OWNED_FILES_KITTY_SPECS",
            "invalid_owned_files",
        ),
        ("tasks/WP03.md", "src/guide/**", "src/**", failed, "ownership_errors"),
        ("tasks/WP03.md", "src/guide/**", "src/giude.txt", failed, "ownership_literal_path_errors"),
        (
            "tasks/WP03.md",
            "[]\nrequirement_refs: [FR-003]\nexecution_mode: code_change\nowned_files: [src/guide",
            "[WP02]\nrequirement_refs: [FR-003]\nowned_files: [src/store",
            "LANE_DEPENDENCY_CYCLE",
            "cycle_lanes",
        ),
    ] {
        let scratch = Scratch::drafted("coord");
        scratch.edit(scratch.file(file), old, new);
        let data = scratch.refused(code, "tasks", json!({}));
        assert!(!data[key].is_null() && data[key] != json!([]), "{new}: {data}");
    }
}

#[test]
fn tasks_lists_every_problem_at_once() {
    let scratch = Scratch::drafted("lanes");
    scratch.edit(scratch.file("tasks/WP01.md"), "dependencies: []", "dependencies: [WP07]");
    scratch.edit(scratch.file("tasks/WP03.md"), "src/guide/**", "absent.txt");
    scratch.write(scratch.file("spec.md"), format!("{SPEC}| FR-004 | Sync |\n"));
    assert_eq!(scratch.refused("TASKS_FINALIZE_FAILED", "tasks", json!({}))["problems"].as_array().unwrap().len(), 3);
}

#[test]
fn tasks_can_be_tried_and_repeated() {
    let scratch = Scratch::drafted("coord");
    let before = scratch.state();
    assert_eq!(
        scratch.ok("tasks", json!({"dry_run": true}))["lanes"]["lane_ids"],
        json!(["lane-a", "lane-c", "lane-b"])
    );
    assert!(scratch.state() == before);
    assert_eq!(scratch.ok("tasks", json!({}))["bootstrap"]["newly_seeded"], 3);
    let after = scratch.state();
    assert!(scratch.ok("tasks", json!({}))["no_op"] == true && scratch.state() == after);
}

#[test]
fn a_lane_that_holds_work_keeps_its_name_when_packages_are_added() {
    let scratch = Scratch::finalized("lanes");
    let workspace = scratch.implement("WP03");
    fs::remove_file(scratch.root.join(scratch.file("tasks.md"))).unwrap();
    scratch.write(scratch.file("tasks/WP00.md"), package_text("WP00", "setup", "").replace("FR-000", "FR-001"));
    assert_eq!(scratch.ok("tasks", json!({}))["bootstrap"]["newly_seeded"], 1);
    assert_eq!(scratch.ok("resolve-workspace", json!({"wp": "WP03"}))["workspace_path"], json!(workspace));

    scratch.ok("transition", json!({"wp": "WP01", "to": "canceled", "note": "Not needed"}));
    scratch.refused("CANCELED_WP_DEPENDENCY", "tasks", json!({}));
}

#[test]
fn a_failed_commit_of_authored_files_is_made_up_by_the_next_verb() {
    let scratch = Scratch::drafted("lanes");
    scratch.hook("pre-commit", "exit 1");
    assert_eq!(scratch.ok("tasks", json!({}))["commit_status"], "failed");
    assert_eq!(scratch.git(&["diff", "--cached", "--name-only"]), "");
    scratch.hook("pre-commit", "exit 0");
    scratch.ask("colour");
    assert_eq!(scratch.git(&["status", "--porcelain"]), "");
}

#[test]
fn every_handle_means_the_same_mission() {
    let scratch = Scratch::finalized("lanes");
    let meta: Value = serde_json::from_str(&scratch.read(scratch.file("meta.json"))).unwrap();
    let id = meta["mission_id"].as_str().unwrap();
    for handle in ["todo", id, &id[..8], &id.to_lowercase()] {
        assert_eq!(scratch.ok("mission-state", json!({"mission": handle}))["mission_slug"], scratch.mission);
    }
    scratch.write("kitty-specs/012-one/meta.json", "{}");
    assert_eq!(scratch.ok("list-ready", json!({"mission": "12"}))["mission_slug"], "012-one");
    scratch.write("kitty-specs/012-two/meta.json", "{}");
    for verb in ["mission-state", "list-ready", "design-status", "check-prerequisites", "history", "doctor"] {
        assert_eq!(
            scratch.refused("MISSION_AMBIGUOUS", verb, json!({"mission": "012"}))["candidates"],
            json!(["012-one", "012-two"])
        );
        scratch.refused("MISSION_NOT_FOUND", verb, json!({"mission": "absent"}));
        scratch.refused("INVALID_MISSION", verb, json!({"mission": "../todo"}));
    }
}
