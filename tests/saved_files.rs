//! Files as people save them give the clean file's result, or a message that names the cause.

use serde_json::{Value, json};

use crate::support::{Scratch, report};

type Saving = (&'static str, fn(&str) -> Vec<u8>);

const SAVINGS: [Saving; 9] = [
    ("clean", |text| text.into()),
    ("byte-order mark", |text| format!("\u{feff}{text}").into()),
    ("CRLF", |text| text.replace('\n', "\r\n").into()),
    ("CR", |text| text.replace('\n', "\r").into()),
    ("UTF-16 LE", |text| {
        format!("\u{feff}{}", text.replace('\n', "\r\n")).encode_utf16().flat_map(u16::to_le_bytes).collect()
    }),
    ("UTF-16 BE", |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect()),
    ("blank lines around", |text| format!("\n\n{text}\n\n").into()),
    ("trailing spaces", |text| text.replace('\n', "  \n").into()),
    ("no final newline", |text| text.trim_end().into()),
];
const WORKFLOW: &str = ".kittify/overrides/missions/software-dev/mission-runtime.yaml";

fn drafted() -> Scratch {
    let scratch = Scratch::drafted("lanes");
    scratch.edit(scratch.file("tasks/WP02.md"), "dependencies: [WP01]\n", "# 依存\n");
    scratch.edit(scratch.file("tasks.md"), "cli\n", "cli\n**Dependencies**: wp01\n");
    scratch.edit(scratch.file("spec.md"), "FR-002", "fr-002");
    scratch.write(WORKFLOW, "mission: {key: software-dev}\nsteps:\n  - id: größe\n");
    scratch.write("../report.md", report("High"));
    scratch.ask("colour");
    scratch
}

fn outcome(scratch: &Scratch) -> Value {
    let policy = crate::support::policy().to_string();
    json!([
        scratch.ok("plan", json!({}))["phase_complete"],
        scratch.ok("tasks", json!({}))["dependencies_parsed"],
        scratch.cli(&["record-analysis", "--mission", "todo", "--input-file", "../report.md", "--policy", &policy]).1["data"]
            ["verdict"],
        scratch.ok("list-ready", json!({}))["ready_work_packages"].as_array().unwrap().len(),
        scratch.ok("design-status", json!({}))["open_decisions"].as_array().unwrap().len(),
        scratch.ok("next", json!({}))["preview_step"],
        scratch.ok("doctor", json!({}))["healthy"],
    ])
}

#[test]
fn every_way_of_saving_gives_the_same_result() {
    for (name, save) in SAVINGS {
        let scratch = drafted();
        let own = [
            "spec.md",
            "plan.md",
            "tasks.md",
            "tasks/WP01.md",
            "tasks/WP02.md",
            "meta.json",
            "status.events.jsonl",
            "decisions/index.json",
        ];
        for path in own
            .map(|file| scratch.file(file))
            .into_iter()
            .chain([WORKFLOW, ".kittify/config.yaml", "../report.md"].map(String::from))
        {
            scratch.write(&path, save(&scratch.read(&path)));
        }
        assert_eq!(
            outcome(&scratch),
            json!([true, {"WP01": [], "WP02": ["WP01"], "WP03": []}, "blocked", 2, 1, "größe", true]),
            "{name}"
        );
        let package = scratch.read(scratch.file("tasks/WP02.md"));
        assert!(
            package.contains("# 依存") && (name != "CRLF" || !package.replace("\r\n", "").contains('\n')),
            "{name}: {package:?}"
        );
    }
}

#[test]
fn text_in_an_unknown_encoding_is_named() {
    let scratch = drafted();
    for file in
        ["spec.md", "tasks.md", "tasks/WP01.md", "meta.json", "status.events.jsonl"].map(|file| scratch.file(file))
    {
        let clean = scratch.read(&file);
        for bytes in
            [[clean.as_bytes(), b"caf\xe9\n"].concat(), clean.encode_utf16().flat_map(u16::to_le_bytes).collect()]
        {
            scratch.write(&file, bytes);
            let reply = scratch.call("tasks", json!({})).to_string();
            assert!(reply.contains(&file) && reply.contains("UTF-8"), "{reply}");
        }
        scratch.write(&file, clean);
    }
}

#[test]
fn input_past_a_limit_is_refused_under_a_small_memory_cap() {
    let mut scratch = Scratch::finalized("lanes");
    scratch.options.memory = 64 << 20;
    let bomb: String =
        (1..10).map(|n| format!("a{n}: &a{n} [{}]\n", vec![format!("*a{}", n - 1); 9].join(","))).collect();
    let wide = format!("big: &big {}\nmany: [{}]\n", "x".repeat(400_000), vec!["*big"; 50_000].join(","));
    for header in [
        format!("a0: &a0 [x]\n{bomb}"),
        wide,
        format!("deep: {}", "[".repeat(100_000)),
        format!("deep:\n{}x\n", "- ".repeat(100)),
    ] {
        scratch.write(scratch.file("tasks/WP01.md"), format!("---\n{header}\n---\n"));
        scratch.refused("INPUT_TOO_LARGE", "mission-state", json!({}));
    }
    std::fs::File::create(scratch.root.join(scratch.file("status.events.jsonl"))).unwrap().set_len(129 << 20).unwrap();
    assert!(scratch.call("history", json!({})).to_string().starts_with("INPUT_TOO_LARGE"));
}
