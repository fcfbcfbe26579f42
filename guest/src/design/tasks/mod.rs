//! `tasks`: checks the work packages, groups them into lanes, and seeds their status.

mod dependencies;
mod draft;
mod finalize;
mod gates;
pub mod graph;
mod grouping;
pub mod outline;
pub mod ownership;
mod problems;
pub mod requirements;

use std::collections::BTreeMap;

use draft::Draft;
pub use finalize::tasks;
use grouping::CollapseReport;
use problems::{Gate, Problems};

use crate::{
    log::{Log, State},
    mission::Mission,
    packages::lanes::{Lane, Lanes},
    refusal::{Code, Result},
};

/// A draft that has passed every gate.
pub struct Checked {
    draft: Draft,
    lanes: Vec<Lane>,
    collapse_report: CollapseReport,
    ownership_warnings: Vec<String>,
    /// The lanes of an earlier call.
    previous: Option<Lanes>,
    has_begun: bool,
}

/// Runs every gate, and writes nothing.
pub fn check(mission: &Mission, status: &Log) -> Result<Checked> {
    let mut problems = Problems::default();
    let (mut draft, standings) = (Draft::read(mission, &mut problems)?, status.standings());
    mission.require_status_at_hand(status)?;
    let is_orphan = |id: &&&str| draft.place_of(id).is_none() && !standings.is_settled(id);
    let orphans: Vec<_> = standings.packages.keys().filter(is_orphan).collect();
    draft.warnings.extend(
        orphans.iter().map(|id| format!("{id} has no file any more. Cancel it with a note, or it blocks the merge.")),
    );
    let graph = gates::dependencies(&draft, &standings, &mut problems);
    gates::requirements(&draft, &mut problems);
    let overlaps = ownership::overlaps(draft.packages.iter().map(|package| &package.ownership));
    gates::ownership(&draft, &graph, &overlaps, &standings, &mut problems);
    let ownership_warnings = gates::owned_paths(&mission.project, &draft, &mut problems);

    let was_started = |id: &str| {
        standings.of(id).is_some_and(|standing| {
            standing
                .applied
                .iter()
                .any(|(step, _)| !matches!(step.to, State::Planned | State::Blocked | State::Canceled))
        })
    };
    let has_begun = standings.packages.keys().any(|id| was_started(id));
    // A damaged lanes.json is simply made anew, unless worktrees depend on its names.
    let previous = Lanes::read(mission)
        .or_else(|damage| if has_begun || damage.code != Code::FileUnreadable { Err(damage) } else { Ok(None) })?;
    let members = previous
        .iter()
        .flat_map(|previous| &previous.lanes)
        .flat_map(|lane| lane.wp_ids.iter().map(|id| (id.as_str(), lane.lane_id.as_str())));
    let started: BTreeMap<_, _> = members.filter(|(id, _)| was_started(id)).collect();
    let (lanes, collapse_report) = if problems.has(Gate::Cycle) {
        Default::default()
    } else {
        grouping::lanes(&draft, &graph, &overlaps, &started, &mut problems)
    };
    problems.check()?;
    Ok(Checked { draft, lanes, collapse_report, ownership_warnings, previous, has_begun })
}
