//! Where a package is worked on: its lane's branch and worktree.

use schemars::JsonSchema;
use serde::Serialize;

use super::{
    file,
    lanes::{Lane, Lanes},
};
use crate::{
    host::git,
    log::{Log, Standings},
    merging::Merger,
    mission::{self, Identity, Mission, coordination::Coordination},
    platform::Project,
    refusal::{Code, Refusal, Result},
    requests::packages::ResolveWorkspaceRequest,
};

pub struct Workspace<'a> {
    mission: &'a Mission,
    wp_id: String,
    lanes: Option<Lanes>,
}

#[derive(Serialize, JsonSchema)]
pub struct Resolved {
    #[serde(flatten)]
    identity: Identity,
    wp_id: String,
    /// It exists from the claim to the merge.
    workspace_path: String,
    /// The package's file.
    prompt_path: String,
    /// Absent for a package that is in no lane.
    #[serde(flatten)]
    lane: Option<LaneKeys>,
}

#[derive(Serialize, JsonSchema)]
struct LaneKeys {
    lane_id: String,
    lane_branch: String,
    /// The branch to compare the lane's work with.
    lane_base_ref: String,
}

pub fn resolve_workspace(project: &Project, request: ResolveWorkspaceRequest) -> Result<Resolved> {
    let mission = Mission::open(project, &request.mission)?;
    let package = file::locate(&mission, &request.wp)?;
    Workspace::of(&mission, &package.id)?.resolved(&package.path)
}

impl<'a> Workspace<'a> {
    pub fn of(mission: &'a Mission, wp_id: &str) -> Result<Self> {
        Ok(Self { mission, wp_id: wp_id.to_owned(), lanes: Lanes::read(mission)? })
    }

    pub fn lane(&self) -> Option<&Lane> {
        self.lanes.as_ref()?.holding(&self.wp_id)
    }

    pub fn absolute_path(&self) -> String {
        let name = self
            .lane()
            .map_or_else(|| format!("{}-{}", self.mission.name, self.wp_id), |lane| lane.worktree(self.mission));
        self.mission.project.absolute(&self.mission.project.worktree(&name))
    }

    pub fn resolved(&self, package_path: &str) -> Result<Resolved> {
        let keys = |lane: &Lane| {
            Ok::<_, Refusal>(LaneKeys {
                lane_id: lane.lane_id.clone(),
                lane_branch: lane.branch(self.mission),
                lane_base_ref: self.base()?,
            })
        };
        Ok(Resolved {
            identity: self.mission.identity(),
            wp_id: self.wp_id.clone(),
            workspace_path: self.absolute_path(),
            prompt_path: self.mission.project.absolute(package_path),
            lane: self.lane().map(keys).transpose()?,
        })
    }

    fn base(&self) -> Result<String> {
        match self.mission.coordination()? {
            Coordination::None => self.mission.target_branch(),
            Coordination::Unused(branch) | Coordination::CheckedOut(branch) | Coordination::WorktreeMissing(branch) => {
                Ok(branch.to_owned())
            }
        }
    }

    /// The tip of the lane's branch, if there is one.
    pub fn tip(&self) -> Result<Option<String>> {
        self.lane()
            .filter(|_| self.mission.project.can_inspect())
            .map_or(Ok(None), |lane| tip_here_or_on_origin(&lane.branch(self.mission)))
    }

    /// Whether the lane has a commit of its own. A package in no lane has nothing to show.
    pub fn has_work(&self) -> Result<bool> {
        if self.lane().is_none() {
            return Ok(true);
        }
        self.mission.project.require_git("Checking a lane's commits")?;
        let Some(tip) = self.tip()? else { return Ok(false) };
        let bases = [git::branch_tip(&self.base()?)?, git::branch_tip(&self.mission.target_branch()?)?];
        Ok(git::commits(&[tip], &bases.into_iter().flatten().collect::<Vec<_>>())?
            .iter()
            .any(|commit| commit.parents.len() < 2))
    }

    /// Makes the worktree ready, with the plan and the dependencies' work in it. The merges are
    /// worked out first, so a conflict leaves no branch and no folder behind.
    pub fn prepare(&self, log: &Log, standings: &Standings) -> Result<()> {
        let (Some(lanes), Some(lane)) = (&self.lanes, self.lane()) else { return Ok(()) };
        self.mission.project.require_git("A lane's worktree")?;
        self.allocate(lanes, lane, log, standings).map_err(|refusal| {
            let reason = refusal.message.clone();
            refusal
                .damage_as(Code::LaneAllocationFailed)
                .with_all(self.mission.identity())
                .with("wp_id", &self.wp_id)
                .with("reason", reason)
        })
    }

    fn allocate(&self, lanes: &Lanes, lane: &Lane, log: &Log, standings: &Standings) -> Result<()> {
        let (mission, refuse) = (self.mission, |why: String| Code::LaneAllocationFailed.because(why));
        let (branch, worktree, target) = (lane.branch(mission), lane.worktree(mission), mission.target_branch()?);
        let checked_out = git::head_of(Some(&worktree))?;
        if let Some(head) = &checked_out {
            if head.branch.as_ref() != Some(&branch) || head.busy {
                return Err(refuse(format!(
                    "{} is not simply on {branch}. Finish what is under way there, and check that out.",
                    self.absolute_path()
                )));
            }
            if let Some(file) = git::changed_files(Some(&worktree), &[])?.first() {
                return Err(refuse(format!(
                    "{} has uncommitted work, such as {}. Commit it or remove it.",
                    self.absolute_path(),
                    file.path
                )));
            }
        }
        let target_tip = git::branch_tip(&target)?
            .ok_or_else(|| refuse(format!("The target branch {target} has no commit here.")))?;
        let (lane_tip, mission_tip) = (git::branch_tip(&branch)?, git::branch_tip(&lanes.mission_branch)?);
        let base = mission_tip.clone().or(git::origin_tip(&lanes.mission_branch)?).unwrap_or(target_tip.clone());

        let merger = Merger::new(mission, Code::LaneAllocationFailed)?;
        let mut tip = self.tip()?.unwrap_or(base.clone());
        // The base may be older than the design, or than a revision of it.
        let design = mission::file::DESIGN.map(|name| mission.path(name));
        let is_design = |path: &String| design.iter().any(|name| path.starts_with(name));
        if tip != target_tip && git::paths_changed(&tip, &target_tip)?.iter().any(is_design) {
            tip = merger.merge(&tip, &target_tip, &format!("Merge the plan into {}", lane.lane_id))?;
        }
        let has_approved_work = |other: &&Lane| other.wp_ids.iter().any(|id| standings.state(id).is_approved_or_done());
        for other in
            lanes.lanes.iter().filter(|other| lane.depends_on_lanes.contains(&other.lane_id)).filter(has_approved_work)
        {
            // With its branch gone, a finished lane's work can only be on the target.
            let work = tip_here_or_on_origin(&other.branch(mission))?;
            // What was committed after the approval is not reviewed, and stays out.
            let work = work.map_or(target_tip.clone(), |tip| other.approved_commit(log, standings).unwrap_or(tip));
            tip =
                merger.merge(&tip, &work, &format!("Merge dependency lane {} into {}", other.lane_id, lane.lane_id))?;
        }

        if let Some(old) = lane_tip.as_ref().filter(|old| **old != tip) {
            git::advance_branch(&branch, old, &tip)?;
        }
        if checked_out.is_none() {
            git::add_worktree(&worktree, &branch, Some(tip.as_str()).filter(|_| lane_tip.is_none()))?;
        }
        if mission_tip.is_none() {
            git::create_branch(&lanes.mission_branch, &base)?;
        }
        Ok(())
    }
}

/// A fresh clone has a colleague's branches only as `origin`'s.
pub fn tip_here_or_on_origin(branch: &str) -> Result<Option<String>> {
    Ok(git::branch_tip(branch)?.map_or_else(|| git::origin_tip(branch), |tip| Ok(Some(tip)))?)
}
