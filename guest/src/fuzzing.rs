//! Feeds any text to our own parsers. None may panic, and what they accept must hold up.
//! `guest/fuzz` drives these with libFuzzer, and the test below with seeded mutations.

use serde_json::{Value, json};

use crate::{
    design::{
        findings, substance,
        tasks::{outline, ownership, requirements::Requirements},
    },
    formats::{frontmatter::Document, json, yaml},
    host::types::{self, Context, Grants},
    log::{Log, snapshot},
    merging::drivers,
    mission::{Meta, Mission, MissionType, handle},
    packages::{brief, file::Located},
    platform::{Project, files},
    policy::Policy,
    requests::merging::MergeDriverRequest,
    run::workflow::Workflow,
    settings::Settings,
};

pub struct Target {
    pub name: &'static str,
    pub check: fn(&str),
    /// A valid input to start from.
    pub sample: &'static str,
}

pub const TARGETS: [Target; 4] = [
    Target {
        name: "log",
        check: log,
        sample: r#"{"actor": {"tool": "t"}, "at": "1", "event_id": "a", "force": true, "from_lane": "in_review", "to_lane": "canceled", "wp_id": "WP01", "reason": "é", "review_result": {"verdict": "approved"}}
{"actor": "a", "at": "2", "event_id": "b", "kind": "annotation", "wp_id": "WP01", "delta": {"note": "n", "subtasks": {"T1": "done"}, "tracker_refs": ["1"], "shell_pid": "7", "review": {}}}
{"event_type": "WPCreated", "entries": [{"decision_id": "d"}], "work_packages": {"WP01": {"lane": "done", "force_count": 1, "notes": ["n"]}}}
"#,
    },
    Target { name: "frontmatter", check: frontmatter, sample: include_str!("../templates/package.md") },
    Target {
        name: "markdown",
        check: markdown,
        sample: "# [Title]\n## Technical Context\n**Language/Version**: Rust\n## Requirements\n| FR-001 | é | b |\n- **NFR-2**: c\n\
                 ## Work Package 2\n**Dependencies**: WP01 (a), WP03-WP05\nRequirements: FR-001\n- [x] T001 a\n```\n<!-- -->\n```\n",
    },
    Target {
        name: "settings",
        check: settings,
        sample: "mission: {key: a}\nsteps: [{id: a}, {id: b, depends_on: [a]}]\naudit_steps: [{id: c, audit: {enforcement: blocking}}]\n\
                 work_packages: [{id: WP01, title: t, dependencies: [wp2], subtasks: [T1]}]\nagents: {auto_commit: off}\n\
                 schema: analysis-findings/v1\nfindings: [{severity: High}]\ncounts: {high: 1}\n",
    },
];

fn mission(kind: MissionType) -> Mission {
    let context = Context { root: String::new(), prefix: String::new(), from_worktree: false, grants: Grants::empty() };
    let project = Project::enter(context, String::new());
    files::pretend_empty();
    let meta = Meta(json::Object::from_iter([("mission_type".into(), kind.name().into())]));
    Mission { project, name: "fuzz".into(), meta, settings: Settings::default() }
}

fn log(text: &str) {
    let mission = mission(MissionType::SoftwareDev);
    let request = |[base, ours, theirs]: [&str; 3]| {
        let document = |text: &str| types::Document::Text(text.into());
        MergeDriverRequest { base: document(base), ours: document(ours), theirs: document(theirs) }
    };
    if let Ok(log) = Log::parse(String::new(), text.into()) {
        let snapshot = snapshot::render(&log, &mission);
        assert!(snapshot.contains(&format!("\"event_count\": {},", log.standings().ordered.len())));
    }
    let mut lines = text.lines().rev();
    let sides = [(); 3].map(|()| lines.next().unwrap_or_default());
    for driver in [drivers::event_log, drivers::meta, drivers::status, drivers::decisions] {
        drop(driver(&mission.project, request(sides)));
    }
}

fn frontmatter(text: &str) {
    let located = Located { id: "WP01".into(), path: String::new() };
    let shortened = brief::from_head(&located, text.as_bytes());
    let Ok(package) = located.parse(text.into()) else { return };
    if let Some(shortened) = shortened {
        assert_eq!(brief::KEYS.map(|key| &shortened.fields[key]), brief::KEYS.map(|key| &package.fields[key]));
    }
    drop(package.dependencies());
    if let Ok(owner) = ownership::Ownership::of(&package, "kitty-specs/fuzz") {
        drop((owner.surface_is_owned(), owner.forbidden(), ownership::overlaps([&owner, &owner].into_iter())));
    }
    let updates =
        json::Object::from_iter([("dependencies".into(), json!(["WP02"])), ("note".into(), package.body().into())]);
    if let Ok(edited) = package.with(&updates) {
        let again = Document::parse(&edited).expect("it parses").expect("it has frontmatter");
        assert_eq!((again.body, &again.fields["note"]), (package.body(), &updates["note"]));
    }
}

fn markdown(text: &str) {
    drop((outline::from_markdown(text), Requirements::of_spec(text)));
    for mission in MissionType::ALL.map(mission) {
        assert!(substance::spec_gap(&mission, text).is_ok() && substance::plan_gap(&mission, text).is_ok());
    }
}

fn settings(text: &str) {
    if let Ok(workflow) = Workflow::parse("", text.as_bytes()) {
        let mut completed = Vec::new();
        while let Some(step) = workflow.next_step(&completed) {
            completed.push(step.id.clone());
        }
        assert_eq!(completed.len(), workflow.steps.len(), "an accepted workflow runs to its end");
    }
    if let Ok(manifest) = outline::from_manifest("", text, outline::Outline::new()) {
        assert!(outline::from_markdown(&outline::to_markdown(&manifest)).keys().eq(manifest.keys()));
    }
    if let Ok(Value::Object(fields)) = yaml::parse(text) {
        drop((findings::parse(&fields), Settings::parse(&fields)));
        drop(Policy::optional(Some(&json::compact(&fields))));
    }
    assert!(text.contains(handle::Name::parse(text).short));
}

#[test]
fn mutated_samples_break_no_parser() {
    const PIECES: [&str; 14] =
        ["\n", "\r\n", "---", "é", "\u{feff}", "\"", "[", "]", "{", ": ", "- ", "WP99999999999", "&a *a", "#"];
    let mut random = fastrand::Rng::with_seed(8);
    for Target { check, sample, .. } in TARGETS {
        for _ in 0..3000 {
            let mut text = sample.to_owned();
            for _ in 0..random.usize(..4) {
                let start = text.floor_char_boundary(random.usize(..=text.len()));
                let end = text.floor_char_boundary(start + random.usize(..6));
                text.replace_range(start..end, if random.bool() { "" } else { PIECES[random.usize(..PIECES.len())] });
            }
            check(&text);
        }
    }
}
