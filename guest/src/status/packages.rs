use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use crate::{
    log::{Log, Standings, State, Summary},
    mission::{Identity, Mission},
    packages::{Brief, legal_moves},
    platform::Project,
    refusal::Result,
    requests::status::{ListReadyRequest, MissionStateRequest},
};

#[derive(Serialize, JsonSchema)]
pub struct MissionState {
    #[serde(flatten)]
    identity: Identity,
    /// It counts only packages that have an event.
    summary: Summary,
    work_packages: Vec<PackageState>,
}

#[derive(Serialize, JsonSchema)]
struct PackageState {
    wp_id: String,
    lane: State,
    dependencies: Vec<String>,
    /// Who made its last move.
    last_actor: Option<String>,
    title: Option<String>,
    /// The states that it can move to without force.
    legal_moves: Vec<State>,
}

#[derive(Serialize, JsonSchema)]
pub struct ReadyList {
    #[serde(flatten)]
    identity: Identity,
    ready_work_packages: Vec<Ready>,
}

#[derive(Serialize, JsonSchema)]
struct Ready {
    wp_id: String,
    lane: State,
    dependencies_satisfied: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Progress {
    total_wps: usize,
    done_wps: usize,
    approved_wps: usize,
    in_progress_wps: usize,
    planned_wps: usize,
    for_review_wps: usize,
    /// From 0 to 100, with part credit for work under way. Canceled packages do not count.
    weighted_percentage: f64,
}

pub fn mission_state(project: &Project, request: MissionStateRequest) -> Result<MissionState> {
    let mission = Mission::open(project, &request.mission)?;
    let (log, packages) = (Log::of_status(&mission)?, Brief::all(&mission)?);
    let standings = log.standings();
    let mut files: BTreeMap<&str, Option<&Brief>> = standings.packages.keys().map(|id| (*id, None)).collect();
    files.extend(packages.iter().map(|package| (package.id.as_str(), Some(package))));
    let state = |(id, package): (&str, Option<&Brief>)| PackageState {
        wp_id: id.to_owned(),
        lane: standings.state(id),
        dependencies: package.map(|package| package.dependencies.clone()).unwrap_or_default(),
        last_actor: standings.of(id).map(|standing| standing.last().actor.clone()),
        title: package.and_then(|package| package.title.clone()),
        legal_moves: standings.of(id).map(|standing| legal_moves(standing.state())).unwrap_or_default(),
    };
    let work_packages = files.into_iter().map(state).collect();
    Ok(MissionState { identity: mission.identity(), summary: standings.summary(), work_packages })
}

pub fn list_ready(project: &Project, request: ListReadyRequest) -> Result<ReadyList> {
    let mission = Mission::open(project, &request.mission)?;
    let (log, packages) = (Log::of_status(&mission)?, Brief::all(&mission)?);
    let listed =
        |package: &Brief| Ready { wp_id: package.id.clone(), lane: State::Planned, dependencies_satisfied: true };
    Ok(ReadyList {
        identity: mission.identity(),
        ready_work_packages: ready(&packages, &log.standings()).map(listed).collect(),
    })
}

/// The planned packages whose dependencies are satisfied.
pub fn ready<'a>(packages: &'a [Brief], standings: &Standings) -> impl Iterator<Item = &'a Brief> {
    packages.iter().filter(|package| {
        standings.state(&package.id) == State::Planned && package.dependencies.iter().all(|id| standings.is_settled(id))
    })
}

impl Progress {
    pub fn of(counts: &Summary) -> Self {
        let &Summary { planned, claimed, in_progress, for_review, in_review, approved, done, blocked, canceled } =
            counts;
        let live = planned + claimed + in_progress + for_review + in_review + approved + done + blocked;
        let credit = 5 * claimed + 30 * in_progress + 60 * for_review + 70 * in_review + 80 * approved + 100 * done;
        Self {
            total_wps: live + canceled,
            done_wps: done,
            approved_wps: approved,
            in_progress_wps: claimed + in_progress,
            planned_wps: planned,
            for_review_wps: for_review + in_review,
            weighted_percentage: (10 * credit).checked_div(live).unwrap_or(0) as f64 / 10.0,
        }
    }
}
