//! `record-analysis` believes only the disk, whatever the host's write does.

use std::{
    fs, io,
    os::unix::fs::MetadataExt,
    sync::{Arc, Barrier},
    time::Duration,
};

use purrser::WriteStep;
use serde_json::{Value, json};

use crate::support::{Scratch, report};

const NOT_CONFIRMED: &str = "RECORD_ANALYSIS_WRITE_NOT_CONFIRMED";

fn inject(scratch: &mut Scratch, at: WriteStep, fault: impl Fn() -> io::Result<()> + Send + Sync + 'static) {
    scratch.options.observer = Some(Arc::new(move |step| if step == at { fault() } else { Ok(()) }));
}

/// Blocks the write at this step until the test waits on the barrier.
fn hang(scratch: &mut Scratch, at: WriteStep) -> Arc<Barrier> {
    let barrier = Arc::new(Barrier::new(2));
    let inner = barrier.clone();
    inject(scratch, at, move || {
        inner.wait();
        Ok(())
    });
    scratch.options.timeout = Some(Duration::from_secs(2));
    barrier
}

fn body(severity: &str) -> Value {
    json!({"body": report(severity)})
}

fn stored_verdict(scratch: &Scratch) -> Value {
    scratch.ok("design-status", json!({}))["analysis"]["verdict"].take()
}

#[test]
fn a_write_that_lands_and_then_fails_or_traps_is_a_success() {
    let faults: [fn() -> io::Result<()>; 2] = [|| Err(io::Error::other("injected")), || panic!("injected")];
    for fault in faults {
        let mut scratch = Scratch::finalized("lanes");
        inject(&mut scratch, WriteStep::Published, fault);
        let data = scratch.ok("record-analysis", body("high"));
        assert_eq!((&data["verdict"], stored_verdict(&scratch)), (&json!("blocked"), json!("blocked")));
        assert!(scratch.read(scratch.file("analysis-report.md")).contains(data["generated_at"].as_str().unwrap()));
    }
}

#[test]
fn a_write_that_lands_and_never_returns_is_a_success_while_it_still_hangs() {
    for step in [WriteStep::Renamed, WriteStep::Published] {
        let mut scratch = Scratch::finalized("lanes");
        let barrier = hang(&mut scratch, step);
        let data = scratch.ok("record-analysis", body("low"));
        assert_eq!((&data["verdict"], &data["commit_status"]), (&json!("ready"), &json!("timed_out")));
        barrier.wait();

        (scratch.options.observer, scratch.options.timeout) = (None, None);
        let retry = scratch.ok("record-analysis", body("low"));
        assert_eq!((&retry["idempotent"], &retry["commit_status"]), (&json!(true), &json!("committed")));
    }
}

#[test]
fn a_write_that_never_happens_is_a_failure_and_does_not_land_later() {
    let mut scratch = Scratch::finalized("lanes");
    let (before, barrier) = (scratch.state(), hang(&mut scratch, WriteStep::Staged));
    assert_eq!(json!(scratch.call("record-analysis", body("low")).error_code), NOT_CONFIRMED);
    barrier.wait();
    // This needs the mission's lock, so the abandoned write has run to its end by then.
    (scratch.options.observer, scratch.options.timeout) = (None, None);
    scratch.call("record-analysis", json!({"body": ""}));
    assert!(scratch.state() == before);
}

#[test]
fn an_older_report_with_the_same_verdict_is_no_proof() {
    let mut scratch = Scratch::finalized("lanes");
    scratch.ok("record-analysis", body("low"));
    inject(&mut scratch, WriteStep::Staging, || Err(io::ErrorKind::StorageFull.into()));
    scratch.refused(NOT_CONFIRMED, "record-analysis", body("medium"));

    // Nor is the host's word: here it reports success, and the old report is back.
    let (path, old) =
        (scratch.root.join(scratch.file("analysis-report.md")), scratch.read(scratch.file("analysis-report.md")));
    inject(&mut scratch, WriteStep::Published, move || fs::write(&path, &old));
    scratch.refused(NOT_CONFIRMED, "record-analysis", body("medium"));
}

#[test]
fn an_identical_retry_does_not_write_and_another_verdict_does() {
    let scratch = Scratch::finalized("lanes");
    let inode = || scratch.root.join(scratch.file("analysis-report.md")).metadata().unwrap().ino();
    let (first, first_inode) = (scratch.ok("record-analysis", body("low")), inode());
    let again = scratch.ok("record-analysis", body("low"));
    assert_eq!(
        (&again["idempotent"], &again["generated_at"], inode()),
        (&json!(true), &first["generated_at"], first_inode)
    );

    let other = scratch.ok("record-analysis", body("critical"));
    assert_eq!((&other["idempotent"], stored_verdict(&scratch)), (&json!(false), json!("blocked")));
    assert_ne!(other["generated_at"], first["generated_at"]);
}

#[test]
fn a_bad_report_never_replaces_a_good_one() {
    let scratch = Scratch::finalized("lanes");
    scratch.ok("record-analysis", body("low"));
    let malformed = "RECORD_ANALYSIS_MALFORMED_CARRIER";
    for (code, text) in [
        ("RECORD_ANALYSIS_EMPTY_BODY", " \n".to_owned()),
        ("RECORD_ANALYSIS_VERDICT_UNRELIABLE", "# Looks ready\n".to_owned()),
        (malformed, report("enormous")),
        (malformed, report("high").replace("findings:", "finding:")),
        (malformed, report("high").replace("findings:", "verdict_hint: ready\nfindings:")),
        (malformed, report("high").replace("findings:", "counts: {high: 2}\nfindings:")),
        ("INPUT_TOO_LARGE", report("low") + &"x".repeat(17 << 20)),
    ] {
        scratch.refused(code, "record-analysis", json!({"body": text}));
    }
    fs::remove_file(scratch.root.join(scratch.file("plan.md"))).unwrap();
    scratch.refused(NOT_CONFIRMED, "record-analysis", body("low"));
}

#[test]
fn an_analysis_goes_stale_with_the_design_and_not_with_progress() {
    let scratch = Scratch::finalized("lanes");
    let is_stale = || scratch.ok("design-status", json!({}))["analysis"]["stale"] == true;
    scratch.edit(scratch.file("tasks.md"), "store\n", "store\n- [ ] T001 Begin\n");
    scratch.ok("record-analysis", body("low"));
    scratch.edit(scratch.file("tasks.md"), "[ ]", "[x]");
    assert!(!is_stale());
    scratch.write(".kittify/charter/charter.md", "Be brief.\n");
    assert!(is_stale());
}

#[test]
fn an_authors_own_keys_survive_and_line_endings_do_not_make_a_report_stale() {
    let scratch = Scratch::finalized("lanes");
    let text = report("low")
        .replace("summary:", "location: 'spec.md:3', summary:")
        .replace("findings:", "'odd: key': kept\nfindings:");
    scratch.ok("record-analysis", json!({"body": text}));
    assert!(scratch.read(scratch.file("analysis-report.md")).contains("\"odd: key\": kept"));
    scratch.edit(scratch.file("spec.md"), "\n", "\r\n");
    let analysis = scratch.ok("design-status", json!({}))["analysis"].take();
    assert_eq!((&analysis["findings"][0]["location"], &analysis["stale"]), (&json!("spec.md:3"), &json!(false)));
}
