use std::fs;

use serde_json::json;

use crate::support::Scratch;

#[test]
fn a_decision_closes_once_and_only_an_identical_call_repeats() {
    let scratch = Scratch::finalized("coord");
    let id = scratch.ask("colour");
    assert_eq!(scratch.ask("colour"), id);
    let later = json!({"decision_id": id, "rationale": "Later"});
    assert_eq!(scratch.ok("defer-decision", later.clone())["idempotent"], false);
    assert_eq!(scratch.ok("defer-decision", later.clone())["idempotent"], true);
    scratch.refused("DECISION_TERMINAL_CONFLICT", "cancel-decision", later.clone());
    scratch.refused(
        "INVALID_ORIGIN_FLOW",
        "resolve-decision",
        json!({"decision_id": id, "final_answer": "red", "origin": "specify"}),
    );
    scratch.refused(
        "DECISION_MISSING_STEP_OR_SLOT",
        "resolve-decision",
        json!({"decision_id": id, "final_answer": " "}),
    );
    scratch.ok("resolve-decision", json!({"decision_id": id, "final_answer": "red", "origin": "plan"}));
    scratch.refused("DECISION_TERMINAL_CONFLICT", "defer-decision", later);
    scratch.refused("DECISION_NOT_FOUND", "cancel-decision", json!({"decision_id": "other", "rationale": "Moot"}));

    let mut again = json!({"origin": "plan", "step_id": "colour", "input_key": "colour", "question": "Which?"});
    scratch.refused("DECISION_ALREADY_CLOSED", "open-decision", again.clone());
    again["options"] = json!({"not": "a list"});
    scratch.refused("USAGE_ERROR", "open-decision", again);
}

#[test]
fn a_decision_that_only_the_log_has_is_not_lost() {
    let scratch = Scratch::specified("lanes");
    let (closed, open) = (scratch.ask("one"), scratch.ask("two"));
    scratch.ok("resolve-decision", json!({"decision_id": closed, "final_answer": "yes"}));
    fs::remove_file(scratch.root.join(scratch.file("decisions/index.json"))).unwrap();
    let listed = scratch.ok("design-status", json!({}))["open_decisions"].take();
    assert_eq!((listed.as_array().unwrap().len(), &listed[0]["decision_id"]), (1, &open));
    scratch.ok("cancel-decision", json!({"decision_id": open, "rationale": "Moot"}));
    assert!(scratch.read(scratch.file("decisions/index.json")).contains(r#""final_answer": "yes""#));
}

#[test]
fn a_question_stays_text_on_its_page() {
    let scratch = Scratch::specified("lanes");
    let question = "Use <script>x</script>\n# or [this](javascript:y)?";
    let data =
        scratch.ok("open-decision", json!({"origin": "plan", "slot_key": "s", "input_key": "k", "question": question}));
    let page = scratch.read(data["artifact_path"].as_str().unwrap());
    assert_eq!(page.lines().next().unwrap(), r"# Use \<script\>x\</script\> \# or \[this\](javascript:y)?");
    assert_eq!(scratch.ok("design-status", json!({}))["open_decisions"][0]["question"], question);
}
