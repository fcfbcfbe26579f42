//! `merge-mission`: check everything, move the target once, record it, then tidy up.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use super::{
    Merger,
    cleanup::{self, Kept},
    preflight::{self, Landing},
    strategy::Strategy,
};
use crate::{
    host::{
        git::{self, GitError},
        writes::LockScope,
    },
    log::{Log, Move, State},
    mission::{Commit, CommitStatus, Committed, Identity, Mission, Pending, file},
    platform::{Project, clock::Time},
    refusal::{Code, Refusal, Result, filled},
    requests::merging::MergeMissionRequest,
};

#[derive(Serialize, JsonSchema)]
pub struct Merged {
    #[serde(flatten)]
    identity: Identity,
    /// False only in a dry run.
    merged: bool,
    dry_run: bool,
    /// An earlier call had done all of it.
    no_op: bool,
    target_branch: String,
    strategy: Strategy,
    merged_wps: Vec<String>,
    /// The commit that brought the work to the target. `commit_hash` is the record of it that follows.
    merge_commit: Option<String>,
    /// No lane's worktree remains.
    worktree_removed: bool,
    kept_worktrees: Vec<Kept>,
    pushed: bool,
    warnings: Vec<String>,
}

pub fn merge_mission(project: &Project, request: MergeMissionRequest) -> Result<Committed<Merged>> {
    let strategy = Strategy::parse(request.strategy.as_deref())?;
    let mission = Mission::lock(project, &request.mission)?;
    project.require_git("A merge")?;
    // Other missions commit to the same target.
    project.lock(&LockScope::Project)?;
    let named = filled(request.target.as_deref()).or(mission.meta.text("merge_target_branch"));
    let target = named.map_or_else(|| mission.target_branch(), |name| Ok(name.to_owned()))?;
    let mut log = Log::of_status(&mission)?;
    let (landing, result) = land(&mission, &log, &target, strategy, request.dry_run).map_err(|mut refusal| {
        refusal.details.entry("errors").or_insert(json!([refusal.message]));
        refusal.damage_as(Code::PreflightFailed).with_all(mission.identity()).with("target_branch", &target)
    })?;

    let has_moved = result != landing.target_tip;
    let earlier = mission.meta.text("merged_commit").filter(|_| !has_moved && landing.has_earlier_merge);
    let merge_commit = earlier.unwrap_or(&result).to_owned();
    let mut reply = Merged {
        identity: mission.identity(),
        merged: !request.dry_run,
        dry_run: request.dry_run,
        no_op: false,
        target_branch: target.clone(),
        strategy,
        merged_wps: landing.wp_ids.clone(),
        merge_commit: (!request.dry_run).then(|| merge_commit.clone()),
        worktree_removed: false,
        kept_worktrees: Vec::new(),
        pushed: false,
        warnings: landing.warnings.clone(),
    };
    if request.dry_run {
        return Ok(Committed { reply, commit: Commit::skipped("This is a dry run.") });
    }
    let pending = record(&mission, &mut log, &landing, &merge_commit);
    reply.no_op = !has_moved && pending.as_ref().is_ok_and(|pending| pending.files.is_empty());
    let mut published =
        pending.and_then(|pending| mission.publish(pending, reply)).map_err(|cause| match has_moved {
            true => Code::OutcomeUnknown.because(format!(
                "The work is on {target}, but that is not recorded yet. Repeat the call. {}",
                cause.message
            )),
            false => cause,
        })?;

    let cleanup = cleanup::run(&mission, &landing, published.commit.commit_status < CommitStatus::Failed);
    let Committed { reply, commit } = &mut published;
    commit.commit_hash.get_or_insert(merge_commit);
    reply.no_op &= !cleanup.removed_any;
    (reply.worktree_removed, reply.kept_worktrees) = (cleanup.kept.is_empty(), cleanup.kept);
    reply.warnings.extend(cleanup.warnings);
    if request.push {
        let failed = |error| {
            Code::PushFailed.because(format!("The mission is merged, but not pushed. {}", Refusal::from(error).message))
        };
        reply.pushed = git::push(&target).map_err(|error| failed(error).with_all(&*reply))?;
        reply
            .warnings
            .extend((!reply.pushed).then(|| "Nothing was pushed: there is no remote called origin.".to_owned()));
    }
    Ok(published)
}

/// Gives the commit that the target is at afterwards, or would be.
fn land(mission: &Mission, log: &Log, target: &str, strategy: Strategy, dry_run: bool) -> Result<(Landing, String)> {
    let landing = preflight::check(mission, log, target)?;
    let result = strategy.result(&Merger::new(mission, Code::PreflightFailed)?, &landing)?;
    if result == landing.target_tip {
        return Ok((landing, result));
    }
    let moved = if dry_run { Ok(()) } else { git::advance_branch(target, &landing.target_tip, &result) };
    // Git itself refuses to overwrite local changes. This names them, and finds them for a dry run too.
    if (dry_run || matches!(moved, Err(GitError::Failed(_))))
        && mission.project.current_branch()?.as_deref() == Some(target)
    {
        let edited: HashSet<_> = git::changed_files(None, &[])?.into_iter().map(|file| file.path).collect();
        let mut in_the_way = git::paths_changed(&landing.target_tip, &result)?;
        in_the_way.retain(|path| edited.contains(path));
        if !in_the_way.is_empty() {
            let message = format!(
                "The merge would overwrite uncommitted changes to {}. Commit them, or set them aside.",
                in_the_way.join(", ")
            );
            return Err(Code::PreflightFailed.because(message).with("dirty_paths", in_the_way));
        }
    }
    moved?;
    Ok((landing, result))
}

/// Marks the packages done, and notes in `meta.json` what has landed.
fn record(mission: &Mission, log: &mut Log, landing: &Landing, merge_commit: &str) -> Result<Pending> {
    let target = &landing.target;
    let standings = log.standings();
    let approved = landing
        .wp_ids
        .iter()
        .filter_map(|id| Some((id, standings.of(id).filter(|standing| standing.state() == State::Approved)?)));
    let reviewers: Vec<_> = approved
        .map(|(id, standing)| (id, standing.last().actor.clone(), format!("Merged {id} into {target}")))
        .collect();
    let moves = reviewers.iter().map(|(id, reviewer, reason)| Move {
        reason: Some(reason),
        evidence: Some(json!({"review": {"reviewer": reviewer, "verdict": "approved", "reference": format!("lane-approved:{id}")}})),
        policy_metadata: Some(json!({"merge_phase": "lane_integrated", "target_branch": target})),
        ..Move::new(id, State::Approved, State::Done, "merge")
    });
    log.record_moves(mission, moves.collect())?;

    let mut pending = Pending::new(format!("chore(spec-kitty): record the merge of {}", mission.name));
    log.store_with_snapshot(mission, &mut pending.files)?;
    if log.folder() != mission.folder() {
        // The target gets the whole history, and so no longer needs the coordination branch.
        let mut own = Log::of_design(mission)?;
        let known: HashSet<_> = own.rows.iter().map(|row| own.line(row).to_owned()).collect();
        log.rows
            .iter()
            .map(|row| log.line(row))
            .filter(|line| !known.contains(*line))
            .for_each(|line| own.push_line(line));
        own.store_with_snapshot(mission, &mut pending.files)?;
    }

    let mut meta = mission.meta.clone();
    if meta.text("merged_commit") != Some(merge_commit) || landing.lanes.iter().any(|lane| lane.must_land) {
        let mut lanes = meta.0.get("merged_lanes").and_then(|lanes| lanes.as_object()).cloned().unwrap_or_default();
        lanes.extend(landing.lanes.iter().map(|lane| (lane.id.clone(), lane.tip.as_str().into())));
        let facts = json!({"merged_at": Time::now().to_string(), "merged_into": target, "merged_commit": merge_commit, "merged_lanes": lanes});
        meta.0.extend(facts.as_object().cloned().unwrap_or_default());
        pending.files.write(mission.path(file::META), meta.to_text());
    }
    Ok(pending)
}
