//! `lanes.json`: which packages share a branch and a worktree.

use serde::{Deserialize, Serialize};

use super::{file::parse_id, transition::is_approval};
use crate::{
    formats::json::{self, Object},
    log::{Log, Standings},
    mission::{Mission, file},
    refusal::{Refusal, Result},
};

/// The lane of the packages that change no code.
pub const PLANNING_LANE: &str = "lane-planning";

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Lane {
    pub lane_id: String,
    pub wp_ids: Vec<String>,
    #[serde(default)]
    pub write_scope: Vec<String>,
    #[serde(default)]
    pub predicted_surfaces: Vec<String>,
    #[serde(default)]
    pub depends_on_lanes: Vec<String>,
    #[serde(default)]
    pub parallel_group: usize,
}

#[derive(Deserialize)]
pub struct Lanes {
    pub mission_branch: String,
    pub lanes: Vec<Lane>,
    pub planning_commit_sha: Option<String>,
    #[serde(flatten)]
    pub rest: Object,
}

impl Lanes {
    pub fn read(mission: &Mission) -> Result<Option<Self>> {
        let path = mission.path(file::LANES);
        let mut lanes: Option<Self> = json::read(&path)?;
        for id in lanes.iter_mut().flat_map(|lanes| &mut lanes.lanes).flat_map(|lane| &mut lane.wp_ids) {
            *id = parse_id(id)
                .ok_or_else(|| Refusal::damaged(&path, format_args!("`{id}` is not an id such as WP01")))?;
        }
        // A lane's id becomes part of a path and of a branch name.
        let is_plain =
            |id: &str| !id.is_empty() && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
        match lanes.iter().flat_map(|lanes| &lanes.lanes).find(|lane| !is_plain(&lane.lane_id)) {
            Some(lane) => Err(Refusal::damaged(&path, format_args!("`{}` is not a lane id", lane.lane_id))),
            None => Ok(lanes),
        }
    }

    pub fn holding(&self, wp_id: &str) -> Option<&Lane> {
        self.lanes.iter().find(|lane| lane.wp_ids.iter().any(|id| id == wp_id))
    }
}

impl Lane {
    pub fn branch(&self, mission: &Mission) -> String {
        format!("{}-{}", mission.branch_stem(), self.lane_id)
    }

    /// The commit that its last approval vouched for. Spec Kitty 3 records none.
    pub fn approved_commit(&self, log: &Log, standings: &Standings) -> Option<String> {
        let mut moves = standings.ordered.iter();
        let (_, row) = moves.rfind(|(step, _)| is_approval(step.from, step.to) && self.wp_ids.contains(&step.wp_id))?;
        log.value(row)["policy_metadata"]["lane_head"].as_str().map(String::from)
    }

    /// Its folder under `.worktrees`.
    pub fn worktree(&self, mission: &Mission) -> String {
        format!("{}-{}", mission.name, self.lane_id)
    }
}
