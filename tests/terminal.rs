//! `purrser board`, `graph`, `schema` and `completions`.

use std::process::Command;

use purrser::catalog::VERBS;
use serde_json::json;

use crate::support::{Scratch, validate};

fn shown(scratch: &Scratch, arguments: &[&str]) -> String {
    let output = scratch.command(arguments).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn a_missions_board_groups_its_packages_by_state() {
    let scratch = Scratch::finalized("lanes");
    scratch.implement("WP01");
    let board = "\
STATE        PACKAGE  NEEDS  LAST MOVED BY   TITLE
planned      WP02     WP01   finalize-tasks  Write cli
             WP03            finalize-tasks  Write guide
in_progress  WP01            builder         Write store
";
    assert_eq!(shown(&scratch, &["board", "--mission", "todo"]), board);
}

#[test]
fn the_projects_board_shows_progress_and_damage() {
    assert!(shown(&Scratch::new(), &["board"]).starts_with("No missions yet."));
    let scratch = Scratch::finalized("lanes");
    scratch.implement("WP01");
    scratch.ask("storage");
    scratch.write("kitty-specs/broken/meta.json", "{");
    let board = shown(&scratch, &["board"]);
    let rows: Vec<_> = board.lines().map(|row| row.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    assert!(rows[1].starts_with("broken damaged kitty-specs/broken/meta.json"), "{board}");
    assert_eq!(rows[2], format!("{} implement █░░░░░░░░░ 10% 0/3 1 open decision", scratch.mission));
}

#[test]
fn the_graph_has_an_arrow_for_each_dependency() {
    let scratch = Scratch::finalized("lanes");
    scratch.edit(scratch.file("tasks/WP02.md"), "WP01", "WP01, WP09");
    let graph = r#"flowchart LR
    n0["WP01 Write store<br>planned"]
    n1["WP02 Write cli<br>planned"]
    n2["WP03 Write guide<br>planned"]
    n0 --> n1
    n3["WP09<br>missing"]
    n3 --> n1
"#;
    assert_eq!(shown(&scratch, &["graph", "--mission", "todo"]), graph);
}

#[test]
fn a_missions_text_stays_text() {
    let scratch = Scratch::finalized("lanes");
    scratch.edit(scratch.file("tasks/WP01.md"), "Write store", r#""\e[2J\u009b\u202e\"]\nclick n0 <b>é""#);
    scratch.edit(scratch.file("tasks/WP02.md"), "Write cli", "direction LR");
    let (board, graph) = (shown(&scratch, &["board", "--mission=todo"]), shown(&scratch, &["graph", "--mission=todo"]));
    assert!(board.contains("\u{fffd}[2J\u{fffd}\u{fffd}\"] click n0 <b>é\n"), "{board}");
    assert!(
        graph.contains("[\"WP01 \u{fffd}#91;2J\u{fffd}\u{fffd}#34;#93; click n0 #60;b#62;é<br>planned\"]\n")
            && !graph.contains("direction"),
        "{graph}"
    );

    let refused = scratch.command(&["board", "--mission=\u{1b}[2J"]).output().unwrap();
    assert!(!refused.status.success() && !refused.stderr.is_empty() && !refused.stderr.contains(&0x1b));
}

#[test]
fn schemas_describe_real_calls() {
    let scratch = Scratch::finalized("lanes");
    let (_, all) = scratch.cli(&["schema"]);
    assert!(VERBS.iter().all(|verb| all.get(verb.name).is_none() == verb.local));
    let ready = &all["list-ready"];
    assert_eq!(scratch.cli(&["schema", "list-ready"]), (0, json!({"list-ready": ready})));
    assert_eq!(ready["access"], "read");
    validate(ready["data"].clone(), &scratch.ok("list-ready", json!({})));
    validate(ready["request"].clone(), &json!({"mission": "todo"}));
    assert_eq!(ready["request"]["required"], json!(["mission"]));
    assert!(!scratch.command(&["schema", "nothing"]).output().unwrap().status.success());
}

#[test]
fn bash_completes_a_verbs_flags() {
    let scratch = Scratch::empty();
    scratch.write("completions", shown(&scratch, &["completions", "bash"]));
    let press_tab = "source ./completions; COMP_WORDS=(purrser specify --topo); COMP_CWORD=2
        _purrser purrser --topo specify; echo ${COMPREPLY[@]}";
    let output = Command::new("bash").args(["-c", press_tab]).current_dir(&scratch.root).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stdout), "--topology\n");
}
