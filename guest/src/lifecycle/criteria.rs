//! What it takes to leave each phase.

use super::{
    phase::Phase,
    task::{Results, Task},
};
use crate::{
    decisions::Ledger,
    design::{
        analysis::{Analysis, Verdict},
        substance,
    },
    host,
    log::{Log, State},
    mission::{Mission, file},
    packages,
    platform::{Project, files},
    refusal::{Refusal, Result},
};

const PLAN: &str = "PLAN.md";

/// Why a phase cannot be left.
pub enum Gap {
    /// The work is done, and a person has yet to approve it.
    Approval,
    Work(String),
}

/// `claims` is what the caller says of the phase.
pub fn gap(project: &Project, task: &Task, claims: &Results) -> Result<Option<Gap>> {
    let work = |why: &str| Some(Gap::Work(why.to_owned()));
    Ok(match (task.phase, &task.mission) {
        (Phase::Learn, _) if claims.lessons.is_none() => work("no lessons were given. Give them with --lessons"),
        (phase, Some(mission)) => mission_gap(&Mission::open(project, mission)?, phase)?.map(Gap::Work),
        (Phase::Plan, None) if !has_plan()? => {
            work("PLAN.md is missing or blank. Write it in the project's top folder")
        }
        (Phase::Plan, None) if claims.approved_by.is_none() => Some(Gap::Approval),
        (Phase::Verify, None) if claims.errors != Some(0) => {
            work("it has not been verified. Report the result with --errors")
        }
        _ => None,
    })
}

/// Whether the phase ends on somebody's word, which `run` cannot give for them.
pub fn needs_a_claim(task: &Task) -> bool {
    task.phase == Phase::Learn || (task.mission.is_none() && task.phase >= Phase::Execute)
}

fn has_plan() -> Result<bool> {
    let bytes = host::project::read_plan().map_err(|why| Refusal::damaged(PLAN, why))?.unwrap_or_default();
    // Text in an encoding that is not ours is still not blank.
    Ok(!files::decode(PLAN, &bytes).is_ok_and(|text| text.trim().is_empty()))
}

fn mission_gap(mission: &Mission, phase: Phase) -> Result<Option<String>> {
    let why = match phase {
        Phase::Input => match mission.text(file::SPEC)? {
            Some(spec) => substance::spec_gap(mission, &spec)?
                .map(|gap| format!("its spec is not written: {}", gap.trim_end_matches('.'))),
            None => Some("it has no spec".to_owned()),
        },
        Phase::Plan => design_gap(mission)?.map(String::from),
        Phase::Execute => packages_gap(mission, "in review", |state| {
            matches!(state, State::ForReview | State::InReview) || state.is_approved_or_done()
        })?,
        Phase::Verify => packages_gap(mission, "approved", State::is_approved_or_done)?,
        Phase::Deploy => packages_gap(mission, "merged", |state| state == State::Done)?,
        Phase::Learn | Phase::Complete => None,
    };
    Ok(why.map(|why| format!("mission {} is not ready: {why}", mission.name)))
}

fn design_gap(mission: &Mission) -> Result<Option<&'static str>> {
    let status = Log::of_status(mission)?;
    if status.transitions().next().is_none() {
        return Ok(Some("its tasks are not finalized. Call `tasks`"));
    }
    Ok(match Analysis::read(mission)? {
        None => Some("it has no analysis. Call `record-analysis`"),
        Some(Analysis { stale: true, .. }) => Some("its analysis is stale. Call `record-analysis` again"),
        Some(Analysis { verdict: Verdict::Ready, .. }) => {
            Ledger::beside(mission, &status)?.open_ones().next().map(|_| "a decision is open. `design-status` lists it")
        }
        Some(_) => Some("its analysis does not say `ready`"),
    })
}

fn packages_gap(mission: &Mission, goal: &str, has_reached: impl Fn(State) -> bool) -> Result<Option<String>> {
    let log = Log::of_status(mission)?;
    let standings = log.standings();
    let mut ids = packages::ids(mission, &standings)?;
    ids.retain(|id| standings.state(id) != State::Canceled && !has_reached(standings.state(id)));
    Ok((!ids.is_empty()).then(|| format!("not yet {goal}: {}", ids.join(", "))))
}
