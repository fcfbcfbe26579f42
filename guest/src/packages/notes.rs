//! What is logged about a package without moving it.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use super::{Package, file, publish};
use crate::{
    design::tasks::outline,
    formats::json::Object,
    log::{Log, State, snapshot},
    mission::{self, Committed, Identity, Mission},
    platform::{
        Project,
        clock::{self, Time},
    },
    refusal::{Code, Result, not_blank},
    requests::packages::{AppendHistoryRequest, MarkSubtaskRequest, SubtaskStatus},
};

#[derive(Serialize, JsonSchema)]
pub struct Noted {
    #[serde(flatten)]
    identity: Identity,
    wp_id: String,
    /// Unique to this reply. The note's id in the log is `event_id`.
    history_entry_id: String,
    event_id: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Marked {
    #[serde(flatten)]
    identity: Identity,
    results: Vec<MarkedSubtask>,
    summary: Tally,
    /// Every subtask had this status already.
    no_op: bool,
}

#[derive(Serialize, JsonSchema)]
struct MarkedSubtask {
    id: String,
    wp_id: String,
    outcome: Outcome,
}

#[derive(PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Outcome {
    Updated,
    AlreadySatisfied,
}

#[derive(Serialize, JsonSchema)]
struct Tally {
    updated: usize,
    already_satisfied: usize,
    /// Always 0: an unknown subtask fails the whole call.
    not_found: usize,
}

pub fn append_history(project: &Project, request: AppendHistoryRequest) -> Result<Committed<Noted>> {
    let (mission, actor) = (Mission::lock(project, &request.mission)?, not_blank("actor", &request.actor)?);
    let (wp_id, mut log) = (file::locate(&mission, &request.wp)?.id, Log::of_status(&mission)?);
    not_blank("note", &request.note)?;
    let note = format!("- [{}] {actor}: {}", Time::now().whole_seconds(), request.note);
    let event_id = log.annotate(&wp_id, actor, json!({"note": note}))?;
    let reply = Noted {
        identity: mission.identity(),
        wp_id: wp_id.clone(),
        history_entry_id: format!("hist-{}", clock::random_hex()),
        event_id,
    };
    publish(&mission, &log, &format!("history note {wp_id}"), reply)
}

pub fn mark_subtask(project: &Project, request: MarkSubtaskRequest) -> Result<Committed<Marked>> {
    let (mission, actor) = (Mission::lock(project, &request.mission)?, not_blank("actor", &request.actor)?);
    let mut typed: Vec<_> =
        request.subtask.iter().flat_map(|ids| ids.split(',')).map(str::trim).filter(|id| !id.is_empty()).collect();
    not_blank("subtask", &typed.concat())?;
    typed.dedup();
    let packages =
        request.wp.map_or_else(|| Package::all(&mission), |wp| Ok(vec![file::locate(&mission, &wp)?.read()?]))?;
    let known = subtasks(&mission, &packages)?;

    let (mut log, is_done) = (Log::of_status(&mission)?, request.status == SubtaskStatus::Done);
    let (mut results, mut deltas, mut done) = (Vec::new(), BTreeMap::<&str, Object>::new(), BTreeMap::new());
    for typed in typed {
        let (id, wp_id) = find(&known, typed)?;
        let was_done = done.entry(wp_id).or_insert_with(|| snapshot::done_subtasks(&log, wp_id)).contains(id);
        if was_done != is_done {
            deltas
                .entry(wp_id)
                .or_default()
                .insert(id.clone(), if is_done { State::Done } else { State::Planned }.name().into());
        }
        let outcome = if was_done == is_done { Outcome::AlreadySatisfied } else { Outcome::Updated };
        results.push(MarkedSubtask { id: id.clone(), wp_id: (*wp_id).to_owned(), outcome });
    }
    for (wp_id, subtasks) in deltas {
        log.annotate(wp_id, actor, json!({"subtasks": subtasks}))?;
    }
    let updated = results.iter().filter(|result| result.outcome == Outcome::Updated).count();
    let summary = Tally { updated, already_satisfied: results.len() - updated, not_found: 0 };
    publish(
        &mission,
        &log,
        "mark subtasks",
        Marked { identity: mission.identity(), results, summary, no_op: updated == 0 },
    )
}

/// Each subtask with its package: from the frontmatter, or else from the package's section of `tasks.md`.
fn subtasks<'a>(mission: &Mission, packages: &'a [Package]) -> Result<Vec<(String, &'a str)>> {
    let mut known = Vec::new();
    for package in packages {
        known.extend(package.list("subtasks")?.into_iter().map(|id| (id, package.id.as_str())));
    }
    let mut outline = outline::from_markdown(&mission.text(mission::file::TASKS)?.unwrap_or_default());
    for package in packages {
        let listed = outline.remove(&package.id).into_iter().flat_map(|entry| entry.subtasks);
        let new: Vec<_> = listed.filter(|id| !known.iter().any(|(other, _)| other.eq_ignore_ascii_case(id))).collect();
        known.extend(new.into_iter().map(|id| (id, package.id.as_str())));
    }
    Ok(known)
}

fn find<'a, 'b>(known: &'a [(String, &'b str)], typed: &str) -> Result<&'a (String, &'b str)> {
    let mut matching = known.iter().filter(|(id, _)| id.eq_ignore_ascii_case(typed));
    let missing = || {
        Code::SubtaskNotFound
            .because(format!("No package lists {typed} in its `subtasks` or in tasks.md."))
            .with("subtask", typed)
    };
    let first = matching.next().ok_or_else(missing)?;
    match matching.find(|other| other.1 != first.1) {
        Some(other) => {
            Err(Code::UsageError
                .because(format!("{} and {} both list {typed}. Choose one with --wp.", first.1, other.1)))
        }
        None => Ok(first),
    }
}
