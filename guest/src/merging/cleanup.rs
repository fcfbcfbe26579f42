//! Removes the worktrees and branches of landed work, and nothing that holds any other.

use schemars::JsonSchema;
use serde::Serialize;

use super::preflight::{ApprovedLane, Landing};
use crate::{
    host::git,
    mission::Mission,
    refusal::{Refusal, Result},
};

#[derive(Serialize, JsonSchema)]
pub struct Kept {
    path: String,
    reason: String,
}

#[derive(Default)]
pub struct Cleanup {
    pub kept: Vec<Kept>,
    pub warnings: Vec<String>,
    pub removed_any: bool,
}

/// The work has landed, so a failure here is reported and fails nothing. A repeat of the merge tries again.
/// Until the merge `is_recorded` in a commit, the branches are what proves it.
pub fn run(mission: &Mission, landing: &Landing, is_recorded: bool) -> Cleanup {
    let mut cleanup = Cleanup::default();
    let mut keep = |worktree: &str, reason: String| {
        cleanup.kept.push(Kept { path: mission.project.absolute(&mission.project.worktree(worktree)), reason });
    };
    let (mut removable, mut branches) = (Vec::new(), Vec::new());
    for lane in &landing.lanes {
        branches.push((lane.branch.clone(), lane.tip.clone()));
        match is_removable(mission, lane) {
            Ok(exists) => removable.extend(exists.then(|| lane.worktree.clone())),
            Err(reason) => keep(&lane.worktree, reason),
        }
    }
    let outcomes = git::remove_worktrees(&removable);
    for (worktree, refusal) in removable.iter().zip(&outcomes) {
        refusal.iter().for_each(|detail| keep(worktree, format!("It may hold uncommitted work: {detail}")));
    }
    for lane in &landing.abandoned {
        if git::head_of(Some(&lane.worktree(mission))).is_ok_and(|head| head.is_some()) {
            keep(&lane.worktree(mission), "Its packages are canceled.".to_owned());
        }
    }
    cleanup.removed_any = outcomes.contains(&None);

    // The host spares any branch that is checked out.
    branches.extend(landing.spent_mission_tip.clone().map(|tip| (landing.mission_branch.clone(), tip)));
    if is_recorded && !branches.is_empty() && !mission.meta.is_set("retain_branches") {
        let deleted: Result<()> = git::delete_branches(&branches).map_err(Refusal::from);
        cleanup
            .warnings
            .extend(deleted.err().map(|refusal| format!("The lanes' branches remain. {}", refusal.message)));
    }
    cleanup
}

/// Whether there is a worktree to remove. The error is the reason to keep it.
fn is_removable(mission: &Mission, lane: &ApprovedLane) -> std::result::Result<bool, String> {
    match git::head_of(Some(&lane.worktree)).map_err(|error| Refusal::from(error).message)? {
        None => Ok(false),
        Some(_) if mission.meta.is_set("retain_worktrees") => Err("meta.json has retain_worktrees.".to_owned()),
        Some(head) if head.busy || head.commit.as_ref() != Some(&lane.tip) => {
            Err("It is not at the commit that was merged.".to_owned())
        }
        Some(_) => Ok(true),
    }
}
