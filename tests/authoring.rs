//! Writing a mission with no access to its files.

use serde_json::{Value, json};

use crate::support::{PACKAGES, PLAN, SPEC, Scratch, package_text, report};

/// An entry that is based on the artifact as it is now.
fn entry(scratch: &Scratch, kind: &str, id: Option<&str>, content: &str) -> Value {
    let current = scratch.ok("artifact-read", json!({"kind": kind, "artifact_id": id}));
    json!({"kind": kind, "artifact_id": id, "content": content, "expected_sha256": current["sha256"]})
}

fn batch(entries: &[Value]) -> Value {
    json!({"request_json": {"artifacts": entries}})
}

#[test]
fn a_mission_reaches_a_recorded_analysis_through_verbs_alone() {
    let mut scratch = Scratch::new();
    let context = scratch.ok("design-context", json!({}));
    scratch.ok("specify", json!({"mission": "todo", "mission_type": context["mission_type"]}));
    scratch.mission = "todo".into();
    let answers: Value = context["questions"]
        .as_array()
        .unwrap()
        .iter()
        .map(|asked| (asked["key"].as_str().unwrap(), "Because"))
        .collect();
    assert_eq!(
        scratch.ok("interview-record", json!({"stage": "specify", "answers": answers}))["interview"]["complete"],
        true
    );

    let spec = scratch.ok("artifact-submit", batch(&[entry(&scratch, "specification", None, SPEC)]));
    let basis = json!({
        "artifacts": [entry(&scratch, "plan", None, PLAN), entry(&scratch, "contract", Some("api.yaml"), "paths: {}")],
        "parents": {"specification": spec["artifacts"][0]["sha256"]}, "context_sha256": context["context_sha256"],
    });
    scratch.ok("artifact-submit", json!({"request_json": basis}));
    assert_eq!(scratch.ok("plan", json!({}))["phase_complete"], true);

    let mut entries = PACKAGES
        .map(|(id, folder, _)| entry(&scratch, "work_package", Some(id), &package_text(id, folder, "")))
        .to_vec();
    entries.push(entry(
        &scratch,
        "outline",
        None,
        "work_packages: [{id: WP01}, {id: WP02, dependencies: [WP01]}, {id: WP03}]",
    ));
    scratch.ok("artifact-submit", batch(&entries));
    for stage in ["specify", "plan", "tasks"] {
        scratch.ok("design-validate", json!({"stage": stage}));
    }
    assert_eq!(scratch.ok("tasks", json!({}))["dependencies_parsed"]["WP02"], json!(["WP01"]));
    assert_eq!(scratch.ok("check-prerequisites", json!({"include_tasks": true}))["valid"], true);
    assert_eq!(scratch.ok("record-analysis", json!({"body": report("low")}))["verdict"], "ready");
    assert_eq!(scratch.ok("design-status", json!({}))["current_phase"], "analyze");

    assert_eq!(scratch.git(&["status", "--porcelain"]), "");
    scratch.refused("DESIGN_FINALIZED", "artifact-submit", batch(&[entry(&scratch, "research", None, "Late")]));
}

#[test]
fn a_submit_is_all_or_nothing_and_a_stale_one_is_refused() {
    let scratch = Scratch::specified("lanes");
    let (good, stale) =
        (entry(&scratch, "research", None, "Notes"), entry(&scratch, "plan", None, &PLAN.replace("Rust", "Go")));
    let first = batch(&[entry(&scratch, "plan", None, PLAN)]);
    scratch.ok("artifact-submit", first.clone());
    assert_eq!(scratch.ok("artifact-submit", first)["idempotent"], true);

    let new = |kind: &str, id: Option<&str>, content: &str| json!({"kind": kind, "artifact_id": id, "content": content, "expected_sha256": "absent"});
    for (code, bad) in [
        ("DESIGN_REVISION_CONFLICT", stale),
        ("DESIGN_REQUEST_INVALID", good.clone()),
        ("DESIGN_REQUEST_INVALID", json!({"kind": "quickstart", "content": "No hash"})),
        ("DESIGN_ARTIFACT_UNSUPPORTED", new("analysis", None, "Fine")),
        ("DESIGN_PATH_REFUSED", new("contract", Some("../meta.json"), "{}")),
        ("DESIGN_BOUNDS_EXCEEDED", new("quickstart", None, &"x".repeat(300_000))),
        ("DESIGN_PREREQUISITES_FAILED", new("work_package", Some("WP01"), "No frontmatter")),
    ] {
        scratch.refused(code, "artifact-submit", batch(&[good.clone(), bad]));
    }
    scratch.refused(
        "DESIGN_PARENT_STALE",
        "artifact-submit",
        json!({"request_json": {"artifacts": [good], "parents": {"plan": "absent"}}}),
    );
    scratch.refused(
        "DESIGN_CONTEXT_STALE",
        "artifact-submit",
        json!({"request_json": {"artifacts": [good], "context_sha256": "0"}}),
    );
}

#[test]
fn the_other_authoring_verbs_name_what_is_wrong() {
    let scratch = Scratch::specified("lanes");
    scratch.refused("DESIGN_REQUEST_INVALID", "design-context", json!({"mission_type": "research"}));
    scratch.refused("DESIGN_ARTIFACT_UNSUPPORTED", "artifact-read", json!({"kind": "poem"}));
    scratch.refused(
        "DESIGN_INTERVIEW_INVALID",
        "interview-record",
        json!({"stage": "plan", "answers": {"colour": "red"}}),
    );
    assert_eq!(
        scratch.refused("DESIGN_PREREQUISITES_FAILED", "design-validate", json!({"stage": "plan"}))["problems"],
        json!(["plan.md is missing"])
    );
    scratch.ok("interview-record", json!({"stage": "plan", "answers": {"risks": "None"}}));
    scratch.refused("DESIGN_INTERVIEW_INCOMPLETE", "artifact-submit", batch(&[entry(&scratch, "plan", None, PLAN)]));
}
