//! `status.json`: a pure function of the log and the mission's identity.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{
    Log, Standing, State,
    row::{Annotation, Row},
};
use crate::{formats::json, mission::Mission};

/// What a claim may say about the process that made it.
const CLAIM_SLOTS: [&str; 3] = ["agent", "shell_pid", "shell_pid_created_at"];
const OTHER_SLOTS: [&str; 6] = ["assignee", "role", "agent_profile", "agent_profile_version", "model", "provider"];

pub fn render(log: &Log, mission: &Mission) -> String {
    let standings = log.standings();
    let mut packages: BTreeMap<&str, Value> =
        standings.packages.iter().map(|(id, standing)| (*id, entry(log, standing))).collect();
    for (annotation, row) in in_order(log.annotations()) {
        let uninitialized = || json!({"lane": "uninitialized", "actor": annotation.actor, "last_transition_at": null, "last_event_id": null, "force_count": 0});
        annotate(packages.entry(&annotation.wp_id).or_insert_with(uninitialized), &log.value(row)["delta"]);
    }
    let first = standings.ordered.first().map(|(_, row)| log.value(row)).unwrap_or_default();
    let last = standings.ordered.last().map(|(transition, _)| *transition);
    json::sorted_document(json!({
        "event_count": standings.ordered.len(),
        "last_event_id": last.map(|last| &last.event_id),
        "materialized_at": last.map_or("", |last| &last.at),
        "mission_number": mission.number_text(),
        "mission_slug": first["mission_slug"].as_str().or(first["feature_slug"].as_str()).unwrap_or_default(),
        "mission_type": mission.type_name(),
        "summary": standings.summary(),
        "work_packages": packages,
    }))
}

/// The subtasks of one package that are done.
pub fn done_subtasks(log: &Log, wp_id: &str) -> Vec<String> {
    let mut package = json!({});
    for (_, row) in in_order(log.annotations().filter(|(annotation, _)| annotation.wp_id == wp_id)) {
        annotate(&mut package, &log.value(row)["delta"]);
    }
    let subtasks = package["subtasks"].as_object().into_iter().flatten();
    subtasks.filter(|(_, status)| *status == "done").map(|(id, _)| id.clone()).collect()
}

fn in_order<'a>(annotations: impl Iterator<Item = (&'a Annotation, &'a Row)>) -> Vec<(&'a Annotation, &'a Row)> {
    let mut ordered: Vec<_> = annotations.collect();
    ordered.sort_by_key(|(annotation, _)| (&annotation.at, &annotation.event_id));
    ordered
}

fn entry(log: &Log, standing: &Standing) -> Value {
    let (last, last_row) = standing.last_with_row();
    let mut entry = json!({
        "lane": last.to, "actor": last.actor, "last_transition_at": last.at, "last_event_id": last.event_id,
        "force_count": standing.applied.iter().filter(|(transition, _)| transition.force).count(),
    });
    let claims = standing
        .applied
        .iter()
        .filter(|(transition, _)| (transition.from, transition.to) == (State::Planned, State::Claimed));
    for (_, row) in claims {
        fill_slots(&mut entry, &log.value(row)["policy_metadata"], &CLAIM_SLOTS);
    }
    let reviewed = standing
        .applied
        .iter()
        .rfind(|(transition, _)| transition.has_review_result || transition.from == State::InReview);
    if let Some((transition, row)) = reviewed {
        entry["review_result"] =
            if transition.has_review_result { review_result(&log.value(row)["review_result"]) } else { Value::Null };
    }
    if last.to == State::Canceled {
        let mut event = log.value(last_row);
        let source =
            event["reason_source"].as_str().unwrap_or(if last.has_operators_reason { "operator" } else { "synthetic" });
        entry["reason_source"] = source.into();
        entry["cancellation_reason"] = event["reason"].take();
    }
    entry
}

fn review_result(logged: &Value) -> Value {
    let keys = ["reviewer", "verdict", "reference", "feedback_path"].into_iter().filter(|key| !logged[key].is_null());
    keys.map(|key| (key, logged[key].clone())).collect()
}

fn fill_slots(entry: &mut Value, source: &Value, slots: &[&str]) {
    for &slot in slots.iter().filter(|slot| !source[slot].is_null() && source[slot] != "") {
        let as_number =
            source[slot].as_str().filter(|_| slot == "shell_pid").and_then(|pid| pid.trim().parse::<i64>().ok());
        entry[slot] = as_number.map_or_else(|| source[slot].clone(), Value::from);
    }
}

fn annotate(entry: &mut Value, delta: &Value) {
    if delta["release_runtime_claim"] == true {
        CLAIM_SLOTS.iter().for_each(|slot| entry[slot] = Value::Null);
    }
    fill_slots(entry, delta, &CLAIM_SLOTS);
    fill_slots(entry, delta, &OTHER_SLOTS);
    for (id, status) in delta["subtasks"].as_object().into_iter().flatten() {
        entry["subtasks"][id] = status.clone();
    }
    if !delta["note"].is_null() {
        list(&mut entry["notes"]).push(delta["note"].clone());
    }
    let replacement = delta["tracker_refs_replace"].as_array();
    if let Some(given) = replacement.or(delta["tracker_refs"].as_array()) {
        let known = list(&mut entry["tracker_refs"]);
        known.retain(|_| replacement.is_none());
        given.iter().for_each(|reference| known.extend((!known.contains(reference)).then(|| reference.clone())));
    }
    if let Some(review) = delta["review"].as_object() {
        entry["review"] = if review.values().all(|value| value == "") { Value::Null } else { delta["review"].clone() };
    }
}

fn list(slot: &mut Value) -> &mut Vec<Value> {
    if !slot.is_array() {
        *slot = json!([]);
    }
    slot.as_array_mut().expect("just made one")
}
