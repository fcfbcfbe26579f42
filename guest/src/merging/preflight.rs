//! Everything that must hold before a mission may land.

use serde_json::Value;

use super::package_ids;
use crate::{
    host::git,
    log::{Log, Standings, State},
    mission::{Mission, file},
    packages::{
        is_approval,
        lanes::{Lane, Lanes, PLANNING_LANE},
        tip_here_or_on_origin,
    },
    refusal::{Code, Result},
};

pub struct Landing {
    pub target: String,
    pub target_tip: String,
    pub mission_branch: String,
    /// The mission branch's tip.
    pub base: Option<String>,
    /// The lanes that have a branch and approved work.
    pub lanes: Vec<ApprovedLane>,
    /// The lanes that have a branch, and whose packages are all canceled.
    pub abandoned: Vec<Lane>,
    /// The packages that are approved or done.
    pub wp_ids: Vec<String>,
}

pub struct ApprovedLane {
    pub id: String,
    pub branch: String,
    pub worktree: String,
    pub tip: String,
    /// False if an earlier call landed this very commit.
    pub must_land: bool,
}

pub fn check(mission: &Mission, log: &Log, target: &str) -> Result<Landing> {
    let refuse = |why: String| Code::PreflightFailed.because(why);
    let lanes = Lanes::read(mission)?
        .ok_or_else(|| refuse(format!("{} is missing. Call `tasks` first.", mission.path(file::LANES))))?;
    let target_tip = git::branch_tip(target)?.ok_or_else(|| refuse(format!("There is no branch {target}.")))?;
    let standings = log.standings();
    let mut wp_ids = package_ids(mission, &standings)?;
    wp_ids.retain(|id| standings.state(id) != State::Canceled);
    let unfinished = wp_ids.iter().filter(|id| !standings.state(id).is_approved_or_done());
    let mut errors: Vec<_> = unfinished
        .map(|id| format!("{id} is {}, and must be approved, done or canceled.", standings.state(id)))
        .collect();

    let (mut approved, mut abandoned) = (Vec::new(), Vec::new());
    for lane in lanes.lanes {
        let branch = lane.branch(mission);
        let (tip, landed) = (tip_here_or_on_origin(&branch)?, landed_commit(mission, target, &lane));
        if lane.wp_ids.iter().all(|id| standings.state(id) == State::Canceled) {
            abandoned.extend(tip.map(|_| lane));
            continue;
        }
        let stamp = approved_commit(log, &standings, &lane);
        match tip {
            Some(tip) if stamp.as_ref().is_some_and(|stamp| *stamp != tip) => {
                errors.push(format!("{branch} has moved since its last approval. Review it again, and approve it."));
            }
            Some(tip) => {
                let must_land = landed != Some(&tip);
                approved.push(ApprovedLane {
                    worktree: lane.worktree(mission),
                    id: lane.lane_id,
                    branch,
                    tip,
                    must_land,
                });
            }
            None if landed.is_some()
                || lane.lane_id == PLANNING_LANE && stamp.is_none()
                || !was_claimed(&standings, &lane) => {}
            None if stamp.is_some_and(|stamp| {
                git::commits(&stamp, std::slice::from_ref(&target_tip)).is_ok_and(|new| new.is_empty())
            }) => {}
            None => {
                errors.push(format!("{branch} is gone, and its work cannot be found on {target}. Restore the branch."))
            }
        }
    }
    if !errors.is_empty() {
        return Err(refuse(format!("The mission cannot be merged. {}", errors.join(" "))).with("errors", errors));
    }
    let base = git::branch_tip(&lanes.mission_branch)?;
    Ok(Landing {
        target: target.to_owned(),
        target_tip,
        mission_branch: lanes.mission_branch,
        base,
        lanes: approved,
        abandoned,
        wp_ids,
    })
}

/// What an earlier merge into this target landed of the lane.
fn landed_commit<'a>(mission: &'a Mission, target: &str, lane: &Lane) -> Option<&'a str> {
    mission.meta.0.get("merged_lanes").filter(|_| mission.meta.text("merged_into") == Some(target))?[&lane.lane_id]
        .as_str()
}

/// The commit that the lane's last approval vouched for. Spec Kitty 3 records none.
fn approved_commit(log: &Log, standings: &Standings, lane: &Lane) -> Option<String> {
    let (_, row) = standings
        .ordered
        .iter()
        .rfind(|(step, _)| is_approval(step.from, step.to) && lane.wp_ids.contains(&step.wp_id))?;
    log.value(row).pointer("/policy_metadata/lane_head").and_then(Value::as_str).map(String::from)
}

fn was_claimed(standings: &Standings, lane: &Lane) -> bool {
    standings.ordered.iter().any(|(step, _)| step.to == State::Claimed && lane.wp_ids.contains(&step.wp_id))
}
