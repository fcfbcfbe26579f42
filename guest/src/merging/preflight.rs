//! Everything that must hold before a mission may land.

use super::history::History;
use crate::{
    host::git,
    log::{Log, Standings, State},
    mission::{Mission, file},
    packages::{
        self,
        lanes::{Lane, Lanes, PLANNING_LANE},
        tip_here_or_on_origin,
    },
    refusal::{Code, Result},
};

#[derive(Default)]
pub struct Landing {
    pub target: String,
    pub target_tip: String,
    /// Whether the target still has the merge that `meta.json` records.
    pub has_earlier_merge: bool,
    pub mission_branch: String,
    /// The mission branch's tip, if it holds nothing of its own and so may go.
    pub spent_mission_tip: Option<String>,
    /// The lanes that have a branch and approved work.
    pub lanes: Vec<ApprovedLane>,
    /// What the lanes and the mission branch have that the target lacks.
    pub history: History,
    /// The lanes whose packages are all canceled.
    pub abandoned: Vec<Lane>,
    /// The packages that are approved or done.
    pub wp_ids: Vec<String>,
    pub warnings: Vec<String>,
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
    if mission.project.head()?.is_some_and(|head| head.busy) {
        return Err(refuse("A merge, rebase or cherry-pick is under way in the project. Finish it first.".into()));
    }
    let missing = || refuse(format!("{} is missing. Call `tasks` first.", mission.path(file::LANES)));
    let (lanes, standings) = (Lanes::read(mission)?.ok_or_else(missing)?, log.standings());
    let mut landing = Landing {
        target: target.to_owned(),
        target_tip: git::branch_tip(target)?.ok_or_else(|| refuse(format!("There is no branch {target}.")))?,
        mission_branch: lanes.mission_branch.clone(),
        wp_ids: packages::ids(mission, &standings)?,
        warnings: canceled_work(&lanes, &standings),
        ..Landing::default()
    };
    landing.has_earlier_merge = mission.meta.text("merged_commit").is_some_and(|commit| landing.target_has(commit));
    landing.wp_ids.retain(|id| standings.state(id) != State::Canceled);

    let unfinished = landing.wp_ids.iter().filter(|id| !standings.state(id).is_approved_or_done());
    let mut errors: Vec<_> = unfinished
        .map(|id| format!("{id} is {}, and must be approved, done or canceled.", standings.state(id)))
        .collect();
    for lane in lanes.lanes {
        errors.extend(landing.add_lane(mission, lane, log, &standings)?);
    }
    if !errors.is_empty() {
        return Err(refuse(format!("The mission cannot be merged. {}", errors.join(" "))).with("errors", errors));
    }
    landing.read_history(mission)?;
    let home = mission.target_branch()?;
    landing.warnings.extend(
        (home != target).then(|| format!("The mission's status is committed on {home}. Merge that into {target} too.")),
    );
    Ok(landing)
}

impl Landing {
    fn target_has(&self, commit: &str) -> bool {
        History::above(&self.target_tip, &[commit]).is_ok_and(|missing| missing.commits().is_empty())
    }

    /// Gives the reason why the lane cannot land, if there is one.
    fn add_lane(&mut self, mission: &Mission, lane: Lane, log: &Log, standings: &Standings) -> Result<Option<String>> {
        if is_canceled(&lane, standings) {
            self.abandoned.push(lane);
            return Ok(None);
        }
        let (branch, stamp) = (lane.branch(mission), lane.approved_commit(log, standings));
        let recorded = mission.meta.0.get("merged_lanes").and_then(|lanes| lanes[&lane.lane_id].as_str());
        let landed =
            recorded.filter(|landed| self.has_earlier_merge && stamp.as_ref().is_none_or(|stamp| stamp == landed));
        // What origin has of a lane that has landed may be out of date.
        let tip = if landed.is_some() { git::branch_tip(&branch)? } else { tip_here_or_on_origin(&branch)? };
        Ok(match tip {
            Some(tip) if stamp.as_ref().is_some_and(|stamp| *stamp != tip) => Some(format!(
                "{branch} has moved since its last approval. Move {} `--to in_progress` with a --review-ref, and review it again.",
                lane.wp_ids.join(" or ")
            )),
            Some(tip) => {
                let must_land = landed != Some(&tip);
                self.lanes.push(ApprovedLane {
                    worktree: lane.worktree(mission),
                    id: lane.lane_id,
                    branch,
                    tip,
                    must_land,
                });
                None
            }
            None => {
                let never_had_a_branch = !lane.wp_ids.iter().any(|id| was_in(standings, id, State::Claimed))
                    || (lane.lane_id == PLANNING_LANE && stamp.is_none());
                let last_seen = stamp.as_deref().or(recorded);
                let is_safe =
                    landed.is_some() || never_had_a_branch || last_seen.is_some_and(|commit| self.target_has(commit));
                let remedy = last_seen.map_or("Fetch the branch, or restore it".to_owned(), |commit| {
                    format!("Fetch it, or restore it with `git branch {branch} {commit}`")
                });
                (!is_safe)
                    .then(|| format!("{branch} is gone, and its work cannot be found on {}. {remedy}.", self.target))
            }
        })
    }

    fn read_history(&mut self, mission: &Mission) -> Result<()> {
        // A coordination branch goes on holding the mission's status.
        let is_ours = mission.meta.text("coordination_branch") != Some(&self.mission_branch)
            && self.mission_branch.starts_with("kitty/");
        let mission_tip = git::branch_tip(&self.mission_branch)?.filter(|_| is_ours);
        let lane_tips: Vec<_> = self.lanes.iter().map(|lane| lane.tip.as_str()).collect();
        self.history = History::above(&self.target_tip, &[&lane_tips, mission_tip.as_deref().as_slice()].concat())?;
        let Some(tip) = mission_tip else { return Ok(()) };
        if self.history.has_own_work(&tip, &lane_tips) {
            self.warnings.push(format!(
                "{} has commits that no approved lane has. They are not merged, and the branch stays.",
                self.mission_branch
            ));
        } else {
            self.spent_mission_tip = Some(tip);
        }
        Ok(())
    }
}

/// Canceling a package does not take its commits out of a lane that was approved with them in it.
fn canceled_work(lanes: &Lanes, standings: &Standings) -> Vec<String> {
    let mut warnings = Vec::new();
    for lane in &lanes.lanes {
        let is_built_on =
            |other: &Lane| other.depends_on_lanes.contains(&lane.lane_id) && !is_canceled(other, standings);
        for id in lane.wp_ids.iter().filter(|id| standings.state(id) == State::Canceled) {
            let shares_a_lane = !is_canceled(lane, standings) && was_in(standings, id, State::Claimed);
            let was_inherited = was_in(standings, id, State::Approved) && lanes.lanes.iter().any(is_built_on);
            warnings
                .extend((shares_a_lane || was_inherited).then(|| {
                    format!("{id} is canceled, but an approved lane may hold commits of it, and those land.")
                }));
        }
    }
    warnings
}

fn is_canceled(lane: &Lane, standings: &Standings) -> bool {
    lane.wp_ids.iter().all(|id| standings.state(id) == State::Canceled)
}

fn was_in(standings: &Standings, wp_id: &str, state: State) -> bool {
    standings.of(wp_id).is_some_and(|standing| standing.applied.iter().any(|(step, _)| step.to == state))
}
