//! Git's merge drivers for a mission's files, so that two clones merge with no conflict.

use std::collections::{BTreeMap, btree_map::Entry};

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};

use crate::{
    formats::json::{self, Object},
    host::types::Document,
    log::{State, Summary},
    platform::Project,
    refusal::{Code, Result},
    requests::merging::MergeDriverRequest,
};

const SIDES: [&str; 3] = ["the common version", "our version", "their version"];
/// Where both sides changed one of these keys of `meta.json`, the target's record stands.
const OURS_IN_META: [&str; 8] = [
    "accepted_",
    "accept_commit",
    "acceptance_mode",
    "vcs",
    "mission_number",
    "status",
    "baseline_merge_commit",
    "merged_",
];

#[derive(Serialize, JsonSchema)]
pub struct MergedFile {
    content: String,
}

fn texts(request: MergeDriverRequest) -> Result<[String; 3]> {
    let text = |document| match document {
        Document::Text(text) => Ok(text),
        Document::Unreadable(why) => Err(Code::FileUnreadable.because(format!("{why}."))),
    };
    Ok([text(request.base)?, text(request.ours)?, text(request.theirs)?])
}

/// Git gives an empty common version when both sides added the file.
fn objects(request: MergeDriverRequest) -> Result<[Value; 3]> {
    let texts = texts(request)?;
    let parse = |side: usize| match texts[side].trim() {
        "" => Ok(json!({})),
        text => json::parse::<Object>(text)
            .map(Value::from)
            .map_err(|error| error.refusal(Code::MergeConflict, SIDES[side])),
    };
    Ok([parse(0)?, parse(1)?, parse(2)?])
}

/// Every event of either side, once, in the order of time.
pub fn event_log(_: &Project, request: MergeDriverRequest) -> Result<MergedFile> {
    let texts = texts(request)?;
    let mut events = BTreeMap::new();
    for (text, side) in texts.iter().zip(SIDES) {
        for (index, line) in text.lines().map(str::trim).enumerate().filter(|(_, line)| !line.is_empty()) {
            let parse = |line| {
                json::parse::<Object>(line)
                    .map_err(|error| error.refusal(Code::MergeConflict, &format!("{side}, line {}", index + 1)))
            };
            let event = parse(line)?;
            let key = |name: &str| event.get(name).and_then(Value::as_str);
            let at = key("at").or(key("timestamp")).unwrap_or_default().to_owned();
            match events.entry(key("event_id").unwrap_or(line).to_owned()) {
                Entry::Vacant(place) => drop(place.insert((at, line))),
                Entry::Occupied(known) if known.get().1 == line || parse(known.get().1)? == event => {}
                Entry::Occupied(known) => {
                    return Err(
                        Code::MergeConflict.because(format!("Two different events have the id {}.", known.key()))
                    );
                }
            }
        }
    }
    let mut events: Vec<_> = events.into_values().collect();
    events.sort_by(|a, b| a.0.cmp(&b.0));
    Ok(MergedFile { content: events.into_iter().flat_map(|(_, line)| [line, "\n"]).collect() })
}

pub fn meta(_: &Project, request: MergeDriverRequest) -> Result<MergedFile> {
    let [base, ours, theirs] = objects(request)?;
    let merged = three_way("", [&base, &ours, &theirs], &|key| OURS_IN_META.iter().any(|start| key.starts_with(start)));
    Ok(MergedFile { content: json::sorted_document(merged) })
}

/// Git does not show a driver the merged log, so this works the same snapshot out from the three.
pub fn status(_: &Project, request: MergeDriverRequest) -> Result<MergedFile> {
    let [base, ours, theirs] = objects(request)?;
    let combine = |[base, ours, theirs]: [&Value; 3], time: &str, count: &str| {
        let latest =
            |side: &Value| [time, "last_event_id"].map(|key| side[key].as_str().unwrap_or_default().to_owned());
        let ours_is_later = latest(ours) >= latest(theirs);
        let mut merged = three_way("", [base, ours, theirs], &|_| ours_is_later);
        let [base, ours, theirs] = [base, ours, theirs].map(|side| side[count].as_u64().unwrap_or(0));
        merged[count] = (ours + theirs).saturating_sub(base).into();
        merged
    };
    let mut merged =
        if ours == theirs { ours.clone() } else { combine([&base, &ours, &theirs], "materialized_at", "event_count") };
    for (id, package) in merged["work_packages"].as_object_mut().into_iter().flatten() {
        let sides = [&base, &ours, &theirs].map(|side| &side["work_packages"][id]);
        if sides[1].is_object() && sides[2].is_object() && sides[1] != sides[2] {
            *package = combine(sides, "last_transition_at", "force_count");
        }
    }
    let packages = merged["work_packages"].as_object().into_iter().flatten();
    merged["summary"] =
        json::value(packages.filter_map(|(_, package)| State::typed(package["lane"].as_str()?)).collect::<Summary>());
    Ok(MergedFile { content: json::sorted_document(merged) })
}

/// Each side's decisions. Two answers to one question are a real conflict.
pub fn decisions(_: &Project, request: MergeDriverRequest) -> Result<MergedFile> {
    let mut sides = objects(request)?;
    let by_id = |side: &mut Value| {
        let entries = side["entries"].take().as_array().cloned().unwrap_or_default();
        entries.into_iter().map(|entry| (entry["decision_id"].to_string(), entry)).collect::<BTreeMap<_, _>>()
    };
    let [base, mut entries, theirs] = sides.each_mut().map(by_id);
    for (id, their_entry) in theirs.into_iter().filter(|(id, entry)| base.get(id) != Some(entry)) {
        if entries.get(&id).is_some_and(|ours| *ours != their_entry && base.get(&id) != Some(ours)) {
            return Err(Code::MergeConflict.because(format!("Both sides closed decision {id}. Keep one side's entry.")));
        }
        entries.insert(id, their_entry);
    }
    let mut entries: Vec<_> = entries.into_values().collect();
    entries.sort_by(|a, b| a["created_at"].as_str().cmp(&b["created_at"].as_str()));
    let mut merged = three_way("", sides.each_ref(), &|_| true);
    merged["entries"] = entries.into();
    Ok(MergedFile { content: json::sorted_document(merged) })
}

/// Takes what either side changed. Lists keep both sides' items, and `ours_wins` settles the rest by key.
fn three_way(key: &str, [base, ours, theirs]: [&Value; 3], ours_wins: &dyn Fn(&str) -> bool) -> Value {
    match (ours, theirs) {
        _ if theirs == base || ours == theirs => ours.clone(),
        _ if ours == base => theirs.clone(),
        (Value::Object(our_fields), Value::Object(their_fields)) => {
            let is_kept = |key: &&String| {
                base.get(key).is_none() || (our_fields.contains_key(*key) && their_fields.contains_key(*key))
            };
            let merge = |key: &String| match (our_fields.get(key), their_fields.get(key)) {
                (Some(ours), Some(theirs)) => three_way(key, [&base[key], ours, theirs], ours_wins),
                (ours, theirs) => ours.or(theirs).cloned().unwrap_or_default(),
            };
            our_fields.keys().chain(their_fields.keys()).filter(is_kept).map(|key| (key.clone(), merge(key))).collect()
        }
        (Value::Array(our_items), Value::Array(their_items)) => {
            our_items.iter().chain(their_items.iter().filter(|item| !our_items.contains(item))).cloned().collect()
        }
        _ => if ours_wins(key) { ours } else { theirs }.clone(),
    }
}
