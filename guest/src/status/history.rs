use std::collections::HashSet;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use crate::{
    formats::sha256,
    log::{
        Log, State,
        row::{Kind, Row},
    },
    mission::{Identity, Mission},
    packages,
    platform::Project,
    refusal::{Code, Result, filled},
    requests::status::HistoryRequest,
};

/// The most events in one reply.
const PAGE: usize = 5000;

#[derive(Serialize, JsonSchema)]
pub struct History {
    #[serde(flatten)]
    identity: Identity,
    events: Vec<Event>,
    /// Pass this as `--after` to get what comes next.
    cursor: String,
    /// More events follow this page.
    has_more: bool,
    /// The log was rewritten since the cursor was given, as by a merge, so this starts from the beginning.
    restarted: bool,
}

#[derive(Serialize, JsonSchema)]
struct Event {
    /// `transition`, `note`, `annotation`, or a design event's type.
    kind: String,
    event_id: Option<String>,
    at: Option<String>,
    actor: Option<String>,
    wp_id: Option<String>,
    from_lane: Option<State>,
    to_lane: Option<State>,
    /// The note, the reason, the question or the answer.
    text: Option<String>,
    force: bool,
}

pub fn history(project: &Project, request: HistoryRequest) -> Result<History> {
    let mission = Mission::open(project, &request.mission)?;
    let wp_id = filled(request.wp.as_deref())
        .map(|wp| packages::file::locate(&mission, wp))
        .transpose()?
        .map(|located| located.id);
    let mut logs = vec![Log::of_design(&mission)?];
    let status_folder = mission.status_folder()?;
    if status_folder != mission.folder() {
        logs.push(Log::read(status_folder)?);
    }

    let marks: Vec<_> = filled(request.after.as_deref()).map_or(Vec::new(), |cursor| cursor.split('.').collect());
    let mut places = Vec::new();
    for (log, mark) in logs.iter().zip(marks.iter().map(Some).chain([None; 2])) {
        places.push(mark.map_or(Ok(Some(0)), |mark| place(log, mark))?);
    }
    let restarted = places.contains(&None);
    let mut places: Vec<_> = places.iter().map(|place| place.filter(|_| !restarted).unwrap_or(0)).collect();

    // After a merge, both of a coordinated mission's logs hold the packages' events.
    let in_status: HashSet<_> = logs[1..].iter().flat_map(|log| log.rows.iter().map(|row| log.line(row))).collect();
    let mut events = Vec::new();
    for (number, (log, place)) in logs.iter().zip(&mut places).enumerate() {
        while let Some(row) = log.rows.get(*place).filter(|_| events.len() < PAGE) {
            *place += 1;
            let event = (number > 0 || !in_status.contains(log.line(row))).then(|| describe(log, row));
            events.extend(event.filter(|event| wp_id.is_none() || event.wp_id == wp_id));
        }
    }
    if logs.len() > 1 {
        events.sort_by(|a, b| a.at.cmp(&b.at));
    }
    let cursor = logs.iter().zip(&places).map(|(log, place)| mark(log, *place)).collect::<Vec<_>>().join(".");
    let has_more = logs.iter().zip(&places).any(|(log, place)| *place < log.rows.len());
    Ok(History { identity: mission.identity(), events, cursor, has_more, restarted })
}

/// A count of rows, and a hash of the last of them to show that the log has only grown since.
fn mark(log: &Log, place: usize) -> String {
    let last = place.checked_sub(1).map_or("", |last| log.line(&log.rows[last]));
    format!("{place}-{}", &sha256(last)[..8])
}

/// None if the log no longer has this mark.
fn place(log: &Log, given: &str) -> Result<Option<usize>> {
    let count = given.split_once('-').and_then(|(count, _)| count.parse().ok());
    let count = count.ok_or_else(|| Code::UsageError.because("--after must be the `cursor` of an earlier reply."))?;
    Ok((count <= log.rows.len() && mark(log, count) == given).then_some(count))
}

fn describe(log: &Log, row: &Row) -> Event {
    let value = log.value(row);
    let first = |pointers: &[&str]| {
        pointers.iter().find_map(|pointer| value.pointer(pointer).and_then(Value::as_str)).map(String::from)
    };
    let (kind, actor, transition) = match &row.kind {
        Kind::Transition(transition) => ("transition", Some(transition.actor.clone()), Some(transition)),
        Kind::Annotation(annotation) => {
            (if value["delta"]["note"].is_null() { "annotation" } else { "note" }, Some(annotation.actor.clone()), None)
        }
        Kind::Event(name) => {
            (name.as_str(), first(&["/payload/actor", "/payload/actor_id", "/payload/resolved_by", "/actor"]), None)
        }
    };
    let subtasks = value["delta"]["subtasks"].as_object().map(|marked| {
        marked
            .iter()
            .map(|(id, status)| format!("{id}: {}", status.as_str().unwrap_or_default()))
            .collect::<Vec<_>>()
            .join(", ")
    });
    Event {
        kind: kind.to_owned(),
        event_id: first(&["/event_id"]),
        at: first(&["/at", "/timestamp"]),
        actor,
        wp_id: first(&["/wp_id", "/payload/wp_id"]),
        from_lane: transition.map(|transition| transition.from),
        to_lane: transition.map(|transition| transition.to),
        text: first(&[
            "/delta/note",
            "/reason",
            "/payload/question",
            "/payload/final_answer",
            "/payload/rationale",
            "/payload/wp_title",
        ])
        .or(subtasks),
        force: transition.is_some_and(|transition| transition.force),
    }
}
