//! What is typed nearly right does what was meant, or is refused by name. It is never passed over.

use serde_json::json;

use crate::support::{SPEC, Scratch, policy};

/// Expects `tasks` to refuse, with these words in its message.
#[track_caller]
fn assert_named(scratch: &Scratch, words: &str) {
    let reply = scratch.call("tasks", json!({"dry_run": true}));
    assert!(!reply.success && reply.to_string().contains(words), "{words}: {reply}");
}

#[test]
fn a_package_key_or_value_is_named() {
    let scratch = Scratch::drafted("lanes");
    let path = scratch.file("tasks/WP02.md");
    let clean = scratch.read(&path);
    for (old, new, words) in [
        ("dependencies", "dependsOn", "must be spelt `dependencies`"),
        ("dependencies", "blocked_by", "must be spelt `dependencies`"),
        ("dependencies", "dependencies\u{a0}", "must be spelt `dependencies`"),
        ("owned_files", "Owned-Files", "must be spelt `owned_files`"),
        ("execution_mode", "Sub_Tasks: [T1]\nexecution_mode", "must be spelt `subtasks`"),
        ("code_change", "planning", "code_change or planning_artifact"),
        ("src/cli/**", "“src/cli/**”", "curly quotes"),
        ("src/cli/**", "src\\cli\\**", "with `/`"),
        ("src/cli/**", "/src/cli/**", "from the project's folder"),
        ("src/cli/**", "src/cli/** docs/**", "comma"),
        ("[src/cli/**]", "\n  • src/cli/**", "must be a list"),
    ] {
        scratch.write(&path, clean.replace(old, new));
        assert_named(&scratch, words);
    }
}

#[test]
fn a_file_name_is_named() {
    for (name, words) in [
        ("wps.yml", "must be spelt `wps.yaml`"),
        ("tasks/WP-04.md", "WP04-title.md"),
        ("tasks/WP04.markdown", "WP04-title.md"),
    ] {
        let scratch = Scratch::drafted("lanes");
        scratch.write(scratch.file(name), "");
        assert_named(&scratch, words);
    }
    let scratch = Scratch::finalized("lanes");
    scratch.write(".kittify/overrides/missions/software-dev/Mission_Runtime.yaml", "");
    scratch.refused("WORKFLOW_INVALID", "next", json!({}));
    std::fs::rename(scratch.root.join(".kittify/config.yaml"), scratch.root.join(".kittify/config.yml")).unwrap();
    scratch.refused("FILE_UNREADABLE", "append-history", json!({"wp": "WP01", "note": "Seen"}));
}

#[test]
fn a_dependency_is_read_or_named() {
    let scratch = Scratch::drafted("lanes");
    scratch.edit(scratch.file("tasks/WP02.md"), "dependencies: [WP01]\n", "");
    let outline =
        |section: &str| scratch.write(scratch.file("tasks.md"), format!("## WP01\n## WP02\n{section}\n## WP03\n"));
    let found = || scratch.ok("tasks", json!({"dry_run": true}))["dependencies_parsed"]["WP02"].take();
    for section in [
        "• Deps: WP01",
        "Depends\u{a0}on\t：ＷＰ０１",
        "\u{200b}Dependencies: WP-01",
        "Short.\n## WP02 in full\nDeps: WP01",
    ] {
        outline(section);
        assert_eq!(found(), json!(["WP01"]), "{section}");
    }
    scratch.write(scratch.file("wps.yaml"), "work_packages: [{id: WP01}, {id: WP02}, {id: WP03}]");
    assert_eq!(found(), json!(["WP01"]));
    outline("Blocked by WP01");
    assert_named(&scratch, "Blocked by WP01");
    scratch.write(scratch.file("wps.yaml"), "work_packages: [{id: WP02, depends_on: [WP01]}]");
    assert_named(&scratch, "must be spelt `dependencies`");
    scratch.write(scratch.file("wps.yaml"), "work_packages: [{id: WP02, dependencies: WP01}]");
    assert_named(&scratch, "work_packages[0].dependencies");
}

#[test]
fn a_requirement_in_any_form_is_checked_or_named() {
    let scratch = Scratch::drafted("lanes");
    for opening in [
        "• **FR-004**:",
        "-**FR-004**",
        "> - FR-004",
        "- [FR-004](#a)",
        "- ✅ **FR-004**",
        "__FR-004__:",
        "`FR-004`:",
        "- FR 004",
        "- **FR_004**",
        "- FR\\-004",
        "- FR−004",
        "- ＦＲ－００４",
        "| 4 | FR-004 |",
    ] {
        scratch.write(scratch.file("spec.md"), format!("{SPEC}\n{opening} Nobody covers this.\n"));
        let reply = scratch.call("tasks", json!({"dry_run": true}));
        let said = &reply.data[if reply.success { "requirement_extraction_warnings" } else { "message" }];
        assert!(said.to_string().contains("FR-004"), "{opening}: {reply}");
    }
    scratch.write(scratch.file("spec.md"), format!("{SPEC}| FR-003a | More |\n| ~~FR-004~~ | Dropped |\n"));
    let warnings = scratch.ok("tasks", json!({}))["requirement_extraction_warnings"].take();
    assert!(
        matches!(&warnings.as_array().unwrap()[..], [only] if only.as_str().unwrap().contains("FR-003a")),
        "{warnings}"
    );
}

#[test]
fn a_safeguard_holds_however_it_is_spelt() {
    let scratch = Scratch::approved("lanes");
    for settings in [
        "agents.auto_commit: false",
        "Agents:\n  Auto-Commit: No",
        "agents:\n\u{a0}\u{a0}auto_commit: off",
        "protection: {protected-branches: [work]}",
    ] {
        scratch.write(".kittify/config.yaml", settings);
        let reply = scratch.ok("append-history", json!({"wp": "WP01", "note": settings}));
        assert_eq!(reply["commit_status"], "skipped", "{settings}");
    }
    for settings in ["protected_branches: ['feat/*']", "protection: [work]", "agents: false"] {
        scratch.write(".kittify/config.yaml", settings);
        scratch.refused("FILE_UNREADABLE", "accept-mission", json!({}));
    }
    scratch.write(".kittify/config.yaml", "");

    let mut risky = policy();
    risky["dangerous_flags"] = json!(["--verbose --YOLO=true"]);
    scratch.refused("POLICY_VALIDATION_FAILED", "plan", json!({"policy": risky}));

    let meta = scratch.file("meta.json");
    scratch.edit(&meta, "\"mission_type\"", "\"Retain-Branches\": \"yes\", \"mission_type\"");
    scratch.refused("FILE_UNREADABLE", "merge-mission", json!({}));
    scratch.edit(&meta, "Retain-Branches", "retain_branches");
    scratch.save();
    scratch.ok("merge-mission", json!({}));
    assert!(scratch.git(&["branch"]).contains("lane-a"));
}

#[test]
fn a_repair_never_costs_a_log_its_events_or_its_letters() {
    let scratch = Scratch::finalized("lanes");
    let path = scratch.file("status.events.jsonl");
    let clean = scratch.read(&path);
    let latin =
        clean.replace("finalize-tasks", "J?rgen").bytes().map(|byte| if byte == b'?' { 0xfc } else { byte }).collect();
    for bytes in [clean.replace('\n', " ").into_bytes(), latin] {
        scratch.write(&path, &bytes);
        assert_eq!(scratch.ok("doctor", json!({"fix": true}))["healthy"], false);
        assert_eq!(std::fs::read(scratch.root.join(&path)).unwrap(), bytes);
    }
    scratch.write(&path, clean.replace('\n', "\r") + "{\"cut");
    assert_eq!(scratch.ok("doctor", json!({"fix": true}))["healthy"], true);
    assert_eq!(scratch.read(&path), clean);
}

#[test]
fn what_only_looks_like_a_slip_is_accepted() {
    let scratch = Scratch::drafted("lanes");
    let keys =
        "requires: [docker]\nscopes: [read]\nsubtasks: [{id: T1, title: One}]\nowned_files: ['src/store/\\[id\\]/**']";
    scratch.edit(scratch.file("tasks/WP01.md"), "owned_files: [src/store/**]", keys);
    scratch.write(scratch.file("spec.md"), format!("{SPEC}\n- (FR-004 was dropped.)\n> FR-005 has moved.\n"));
    let outline =
        "## WP01\nDependencies: none\n### WP 6.4 support\n## WP02\n## WP03\n## WP01 at first\nDependencies: WP03\n";
    scratch.write(scratch.file("tasks.md"), outline);
    assert_eq!(scratch.ok("tasks", json!({}))["dependencies_parsed"]["WP01"], json!([]));
    assert_eq!(scratch.ok("mark-subtask", json!({"subtask": ["T1"], "status": "done"}))["no_op"], false);
}

#[test]
fn a_list_with_a_forgotten_dash_makes_no_package_ready() {
    let scratch = Scratch::finalized("lanes");
    scratch.edit(scratch.file("tasks/WP02.md"), "dependencies: [WP01]", "dependencies:\nWP01");
    scratch.refused("FILE_UNREADABLE", "list-ready", json!({}));
}
