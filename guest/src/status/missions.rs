use schemars::JsonSchema;
use serde::Serialize;

use super::{
    Progress,
    design::{self, DesignPhase, OpenDecision},
};
use crate::{
    decisions::Ledger,
    log::{Log, Summary},
    mission::{Identity, Mission, handle},
    platform::Project,
    refusal::Result,
    requests::status::ListMissionsRequest,
};

#[derive(Serialize, JsonSchema)]
pub struct Missions {
    missions: Vec<Listed>,
}

#[derive(Serialize, JsonSchema)]
struct Listed {
    /// The folder's name, which is always a handle for it.
    mission: String,
    /// Absent if the mission is damaged.
    #[serde(flatten)]
    overview: Option<Overview>,
    error: Option<Damage>,
}

#[derive(Serialize, JsonSchema)]
struct Overview {
    #[serde(flatten)]
    identity: Identity,
    friendly_name: Option<String>,
    created_at: Option<String>,
    phase: Phase,
    /// As `design-status` gives it.
    design_phase: DesignPhase,
    summary: Summary,
    progress: Progress,
    open_decisions: Vec<OpenDecision>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Phase {
    Design,
    Implement,
    /// Every live package is approved, and waits for the merge.
    Approved,
    Done,
}

#[derive(Serialize, JsonSchema)]
struct Damage {
    code: String,
    message: String,
}

pub fn list_missions(project: &Project, request: ListMissionsRequest) -> Result<Missions> {
    let mut names = handle::all()?;
    names.retain(|name| request.only.is_empty() || request.only.contains(name));
    let listed = |name: String| match Mission::named(project, name.clone()).and_then(|mission| overview(&mission)) {
        Ok(overview) => Listed { mission: name, overview: Some(overview), error: None },
        Err(refusal) => Listed {
            mission: name,
            overview: None,
            error: Some(Damage { code: refusal.code.wire_name(), message: refusal.message }),
        },
    };
    Ok(Missions { missions: names.into_iter().map(listed).collect() })
}

fn overview(mission: &Mission) -> Result<Overview> {
    let status = Log::of_status(mission)?;
    let summary = status.standings().summary();
    let under_way = summary.claimed + summary.in_progress + summary.for_review + summary.in_review + summary.blocked;
    let phase = match (summary.planned, under_way, summary.approved, summary.done) {
        (_, 0, 0, 0) => Phase::Design,
        (0, 0, 0, _) => Phase::Done,
        (0, 0, _, _) => Phase::Approved,
        _ => Phase::Implement,
    };
    Ok(Overview {
        identity: mission.identity(),
        friendly_name: mission.meta.text("friendly_name").map(String::from),
        created_at: mission.meta.text("created_at").map(String::from),
        phase,
        design_phase: design::phase(mission, &status)?.0,
        progress: Progress::of(&summary),
        summary,
        open_decisions: Ledger::beside(mission, &status)?.open_ones().map(OpenDecision::from).collect(),
    })
}
