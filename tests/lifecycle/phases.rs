use std::thread;

use purrser::Grants;
use serde_json::json;

use super::{assert_says, for_task};
use crate::support::Scratch;

#[test]
fn a_task_goes_through_every_phase_and_keeps_its_results() {
    let scratch = Scratch::executing();
    assert_eq!(scratch.standing(), ["execute", "EXECUTING"]);
    for claims in [json!({}), json!({"errors": 0}), json!({})] {
        scratch.task("advance", claims);
    }
    scratch.task_fails("ERR_PHASE_FAILED", "advance", json!({"lessons": " "}));
    scratch.task("advance", json!({"lessons": "Test first."}));

    let task = &scratch.task("list", json!({"task_id": null}))["tasks"][0];
    assert_eq!(task["state"], "COMPLETED");
    assert_eq!(task["results"], json!({"approved_by": "owner", "errors": 0, "lessons": "Test first."}));
    let saved_in: Vec<_> = scratch.checkpoints().iter().map(|checkpoint| checkpoint["phase"].clone()).collect();
    assert_eq!(saved_in, ["input", "plan", "execute", "verify"]);
    for request in ["start", "advance", "checkpoint", "rollback"] {
        scratch.task_fails("ERR_INVALID_TASK", request, json!({}));
    }
    scratch.write("src/a.txt", "later");
    scratch.task("restore", json!({}));
    assert_eq!(scratch.read("src/a.txt"), "a");
}

#[test]
fn no_phase_is_skipped() {
    let scratch = Scratch::executing();
    for (to, code) in [("plan", "ERR_PHASE_SKIP"), ("learn", "ERR_PHASE_SKIP"), ("deploy", "ERR_VERIFY_REQUIRED")] {
        let reply = scratch.task_fails(code, "advance", json!({"to": to}));
        assert_eq!((&reply["status"], &reply["error"]["recoverable"]), (&json!("error"), &json!(false)));
    }
    scratch.task_fails("ERR_INVALID_REQUEST", "advance", json!({"errors": 1}));
    assert_eq!(scratch.standing(), ["execute", "EXECUTING"]);
}

#[test]
fn a_blank_plan_is_no_plan_in_any_encoding() {
    let scratch = Scratch::with_task();
    scratch.task("advance", json!({}));
    for blank in [&b""[..], b" \r\n", b"\xef\xbb\xbf\n", b"\xff\xfe \0\n\0"] {
        scratch.write("PLAN.md", blank);
        assert_says(&scratch.task_fails("ERR_PHASE_FAILED", "advance", json!({"approved_by": "owner"})), "PLAN.md");
    }
    scratch.write("PLAN.md", b"Caf\xe9");
    scratch.task("advance", json!({"approved_by": "owner"}));
}

#[test]
fn a_failed_task_resumes_after_a_rollback_with_fresh_retries() {
    let scratch = Scratch::executing();
    for _ in 0..2 {
        for state in ["EXECUTING", "EXECUTING", "FAILED"] {
            scratch.task("advance", json!({}));
            assert_eq!(scratch.task_fails("ERR_VERIFY_REQUIRED", "advance", json!({"errors": 2}))["status"], "blocked");
            assert_eq!(scratch.standing()[1], state);
        }
        assert_says(&scratch.task_fails("ERR_INVALID_TASK", "advance", json!({"errors": 0})), "rollback");
        scratch.task("rollback", json!({"before": "execute"}));
        assert_says(&scratch.task_fails("ERR_INVALID_TASK", "advance", json!({})), "start");
        scratch.task("start", json!({}));
        scratch.task("advance", json!({"approved_by": "owner"}));
    }
}

#[test]
fn of_many_identical_advances_one_moves() {
    let scratch = Scratch::with_task();
    let advance = || {
        let (verb, request) = for_task("advance", json!({"current_phase": "input"}));
        json!(scratch.call(&verb, request).error_code)
    };
    let codes = thread::scope(|scope| [(); 8].map(|()| scope.spawn(advance)).map(|call| call.join().unwrap()));
    assert_eq!(codes.iter().filter(|code| code.is_null()).count(), 1);
    assert_eq!(codes.iter().filter(|code| **code == "ERR_INVALID_REQUEST").count(), 7);
    assert_eq!((scratch.standing()[0].as_str(), scratch.checkpoints().len()), ("plan", 1));
}

#[test]
fn a_bad_or_unknown_task_creates_nothing() {
    let scratch = Scratch::empty();
    for id in ["", "..", ".store", "a/b", "-x", "é", &"x".repeat(129)] {
        scratch.task_fails("ERR_INVALID_TASK", "start", json!({"task_id": id}));
    }
    for request in ["status", "checkpoint", "advance", "restore", "rollback", "diff", "prune", "list"] {
        scratch.task_fails("ERR_INVALID_TASK", request, json!({}));
    }
    assert_eq!(scratch.task("list", json!({"task_id": null}))["tasks"], json!([]));
    assert_eq!(scratch.root.read_dir().unwrap().count(), 0);
}

#[test]
fn a_read_only_host_can_look_and_nothing_more() {
    let mut scratch = Scratch::executing();
    scratch.write("src/a.txt", "changed");
    scratch.options.grants = Grants::READ;
    let before = scratch.state();
    for request in ["checkpoint", "advance", "restore", "rollback", "start"] {
        scratch.task_fails("UNSUPPORTED_CAPABILITY", request, json!({}));
    }
    assert_eq!(scratch.task("diff", json!({}))["diff"]["modified"], json!(["src/a.txt"]));
    assert_eq!(scratch.standing(), ["execute", "EXECUTING"]);
    assert!(scratch.state() == before);
}

#[test]
fn critical_context_is_a_warning_on_a_success() {
    let scratch = Scratch::empty();
    let reply = scratch.ok("lifecycle-context-check", json!({"token_usage_percent": 80.5}));
    assert_eq!((&reply["status"], &reply["error"]["code"]), (&json!("success"), &json!("WARN_CONTEXT_CRITICAL")));
    for percent in [-1.0, 100.5] {
        scratch.task_fails(
            "ERR_INVALID_REQUEST",
            "context-check",
            json!({"task_id": null, "token_usage_percent": percent}),
        );
    }
}
