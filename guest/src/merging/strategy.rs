//! The commit that the target branch moves to.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Merger, history::History, preflight::Landing};
use crate::{
    formats::json,
    host::git::{self, CommitMessage},
    refusal::{Code, Result},
};

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Strategy {
    Merge,
    Rebase,
    Squash,
}

impl Strategy {
    pub fn parse(typed: Option<&str>) -> Result<Self> {
        let Some(typed) = typed else { return Ok(Self::Merge) };
        json::keyword(typed).map_err(|_| {
            Code::UnsupportedStrategy
                .because(format!("--strategy {typed} is not merge, rebase or squash."))
                .with("strategy", typed)
                .with("supported", [Self::Merge, Self::Rebase, Self::Squash])
        })
    }

    /// The target's own tip if it has all of the work already, as after an interrupted call.
    pub fn result(self, merger: &Merger, landing: &Landing) -> Result<String> {
        let Landing { target, target_tip, mission_branch, history, .. } = landing;
        // Only approved lanes land. Nobody reviewed what the mission branch has of its own.
        let lanes = landing.lanes.iter().filter(|lane| lane.must_land);
        let tips: Vec<_> = lanes.clone().map(|lane| lane.tip.as_str()).collect();
        let mut newest = history.newest(&tips);
        let mut unlanded = lanes.filter(|lane| newest.remove(lane.tip.as_str()));
        let Some(mut work) = unlanded.next().map(|first| first.tip.clone()) else { return Ok(target_tip.clone()) };
        for lane in unlanded {
            work = merger.take(&work, &lane.tip, false, &format!("Merge {} into {mission_branch}", lane.branch))?;
        }
        let doing = format!("Merge {mission_branch} into {target}");
        if self == Self::Merge {
            return merger.take(target_tip, &work, history.builds_on_base(&tips), &doing);
        }
        let (tree, old_tree) = (merger.tree(target_tip, &work, None, &doing)?, git::tree_of(target_tip)?);
        if tree == old_tree {
            return Ok(target_tip.clone());
        }
        if self == Self::Squash {
            let message = CommitMessage::Text(format!("feat({mission_branch}): squash merge of mission"));
            return Ok(git::make_commit(&tree, std::slice::from_ref(target_tip), &message)?);
        }
        let (tip, replayed_tree) = replay(merger, &work, (target_tip.clone(), old_tree))?;
        let lossy = "A rebase would drop changes that were made in merge commits. Use --strategy merge or squash.";
        if replayed_tree == tree { Ok(tip) } else { Err(Code::PreflightFailed.because(lossy)) }
    }
}

/// Copies the work's commits, in a line, onto a commit. `onto` and the result are a commit and its tree.
fn replay(merger: &Merger, work: &str, onto: (String, String)) -> Result<(String, String)> {
    let (mut tip, mut tree) = onto;
    for commit in History::above(&tip, &[work])?.commits() {
        let [parent] = &commit.parents[..] else { continue };
        let picked = merger.tree(&tip, &commit.id, Some(parent), &format!("Replay commit {}", commit.id))?;
        if picked != tree {
            (tip, tree) = (git::make_commit(&picked, &[tip], &CommitMessage::CopyOf(commit.id.clone()))?, picked);
        }
    }
    Ok((tip, tree))
}
