//! Writes what a checked draft implies.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use super::{Checked, draft::Draft, gates::by_package, grouping::CollapseReport};
use crate::{
    design::with_error_keys,
    formats::json,
    host::git,
    log::{Log, Move, Stage, State},
    mission::{Commit, Committed, Mission, Pending, coordination::Coordination, file},
    platform::{COMPATIBLE_WITH, ChangeSet, Project, clock::Time, files},
    policy::Policy,
    refusal::{Code, Result},
    requests::design::TasksRequest,
};

#[derive(Serialize, JsonSchema)]
pub struct Finalized {
    result: &'static str,
    mission_slug: String,
    dry_run: bool,
    /// Everything was as an earlier call left it.
    no_op: bool,
    wp_count: usize,
    wp_ids: Vec<String>,
    updated_wp_count: usize,
    /// The packages whose frontmatter gains or changes a key.
    modified_wps: Vec<String>,
    unchanged_wps: Vec<String>,
    /// Always empty.
    preserved_wps: Vec<String>,
    tasks_dir: String,
    dependencies_parsed: BTreeMap<String, Vec<String>>,
    requirement_refs_parsed: BTreeMap<String, Vec<String>>,
    bootstrap: Bootstrap,
    lanes: LaneSummary,
    warnings: Vec<String>,
    ownership_warnings: Vec<String>,
    /// Requirements of the spec whose coverage cannot be checked.
    requirement_extraction_warnings: Vec<String>,
    /// Always empty.
    post_integration_acceptance_warnings: Vec<String>,
    target_branch_override: BranchOverride,
    planning_commit: PlanningCommit,
    spec_kitty_version: &'static str,
}

#[derive(Serialize, JsonSchema)]
struct Bootstrap {
    total_wps: usize,
    newly_seeded: usize,
    already_initialized: usize,
}

#[derive(Serialize, JsonSchema)]
struct LaneSummary {
    computed: bool,
    count: usize,
    lane_ids: Vec<String>,
    planning_artifact_wps: Vec<String>,
    collapse_report: CollapseReport,
}

/// `tasks` never changes the target branch.
#[derive(Default, Serialize, JsonSchema)]
struct BranchOverride {
    requested: Option<String>,
    persisted: bool,
    committed: bool,
    previous_value: Option<String>,
    persist_error: Option<String>,
}

/// The commit that every lane must contain.
#[derive(Serialize, JsonSchema)]
struct PlanningCommit {
    sha: Option<String>,
    /// `captured`, or `preserved` from an earlier call.
    action: &'static str,
    previous_sha: Option<String>,
    branch_tip: Option<String>,
}

pub fn tasks(project: &Project, request: TasksRequest) -> Result<Committed<Finalized>> {
    Policy::required(request.policy.as_deref())?;
    let mission = if request.dry_run {
        Mission::open(project, &request.mission)
    } else {
        Mission::lock(project, &request.mission)
    }?;
    finalize(&mission, request.dry_run).map_err(|refusal| with_error_keys(refusal.damage_as(Code::TasksFinalizeFailed)))
}

fn finalize(mission: &Mission, dry_run: bool) -> Result<Committed<Finalized>> {
    let mut status = Log::of_status(mission)?;
    let checked = super::check(mission, &status)?;
    let (draft, target) = (&checked.draft, mission.target_branch()?);
    let mut pending = Pending::new(format!("Add tasks for feature {}", mission.name));
    file::DESIGN.iter().for_each(|name| pending.include(mission.path(name)));

    let (mut modified_wps, mut unchanged_wps) = (Vec::new(), Vec::new());
    for package in &draft.packages {
        let updates = package.updates(&target)?;
        if !updates.is_empty() {
            pending.files.write(&package.file.path, package.file.with(&updates)?);
        }
        if updates.is_empty() { &mut unchanged_wps } else { &mut modified_wps }.push(package.id().to_owned());
    }
    if let Some(tasks) =
        draft.generated_tasks.as_ref().filter(|tasks| mission.text(file::TASKS).ok().flatten().as_ref() != Some(tasks))
    {
        pending.files.write(mission.path(file::TASKS), tasks.as_str());
    }
    let planning_artifact_wps: Vec<_> = draft
        .packages
        .iter()
        .filter(|package| package.ownership.is_planning)
        .map(|package| package.id().to_owned())
        .collect();
    let planning_commit = store_lanes(mission, &checked, &planning_artifact_wps, &mut pending.files)?;

    if let (Coordination::Unused(branch), false) = (mission.coordination()?, dry_run) {
        mission.check_out_coordination(branch)?;
        status = Log::read(mission.coordination_folder())?;
    }
    if status.folder() == mission.folder() {
        record_design(mission, draft, &mut status);
    } else {
        let mut design = Log::of_design(mission)?;
        record_design(mission, draft, &mut design);
        design.store(&mut pending.files)?;
    }
    let newly_seeded = seed(mission, draft, &mut status)?;
    status.store_with_snapshot(mission, &mut pending.files)?;
    scaffold_matrix(mission, draft, status.folder(), &mut pending.files)?;

    let total_wps = draft.packages.len();
    let unchecked = |id| {
        format!("Nothing checks that {id} is covered. To declare it, begin a list item with an id such as FR-001.")
    };
    let requirement_extraction_warnings = draft.requirements.doubtful.iter().map(unchecked).collect();
    let reply = Finalized {
        result: "success",
        mission_slug: mission.slug().to_owned(),
        dry_run,
        no_op: pending.files.is_empty(),
        wp_count: total_wps,
        wp_ids: draft.packages.iter().map(|package| package.id().to_owned()).collect(),
        updated_wp_count: modified_wps.len(),
        modified_wps,
        unchanged_wps,
        preserved_wps: Vec::new(),
        tasks_dir: mission.absolute(file::PACKAGES),
        dependencies_parsed: by_package(draft, |package| &package.dependencies),
        requirement_refs_parsed: by_package(draft, |package| &package.requirement_refs),
        bootstrap: Bootstrap { total_wps, newly_seeded, already_initialized: total_wps - newly_seeded },
        lanes: LaneSummary {
            computed: true,
            count: checked.lanes.len(),
            lane_ids: checked.lanes.iter().map(|lane| lane.lane_id.clone()).collect(),
            planning_artifact_wps,
            collapse_report: checked.collapse_report,
        },
        warnings: checked.draft.warnings,
        ownership_warnings: checked.ownership_warnings,
        requirement_extraction_warnings,
        post_integration_acceptance_warnings: Vec::new(),
        target_branch_override: BranchOverride::default(),
        planning_commit,
        spec_kitty_version: COMPATIBLE_WITH,
    };
    if dry_run {
        Ok(Committed { reply, commit: Commit::skipped("This is a dry run.") })
    } else {
        mission.publish(pending, reply)
    }
}

/// Lanes that have not changed keep their file, with its time and its commit.
fn store_lanes(
    mission: &Mission,
    checked: &Checked,
    planning: &[String],
    files: &mut ChangeSet,
) -> Result<PlanningCommit> {
    let (previous, target) = (checked.previous.as_ref(), mission.target_branch()?);
    let tip = if mission.project.can_inspect() { git::branch_tip(&target)? } else { None };
    let is_same = previous.is_some_and(|previous| previous.lanes == checked.lanes);
    let previous_sha = previous.and_then(|previous| previous.planning_commit_sha.clone());
    let commit = match is_same || (checked.has_begun && previous_sha.is_some()) {
        true => PlanningCommit { sha: previous_sha.clone(), action: "preserved", previous_sha, branch_tip: tip },
        false => PlanningCommit { sha: tip, action: "captured", previous_sha, branch_tip: None },
    };
    if !is_same {
        let mission_branch =
            previous.map(|previous| previous.mission_branch.as_str()).or(mission.meta.text("coordination_branch"));
        let mut lanes = json!({
            "version": 1, "mission_slug": mission.name, "mission_id": mission.id().unwrap_or(&mission.name),
            "mission_branch": mission_branch.unwrap_or(&mission.branch_stem()), "target_branch": target, "lanes": checked.lanes,
            "computed_at": Time::now().to_string(), "computed_from": "dependency_graph+ownership",
            "planning_artifact_wps": planning, "planning_commit_sha": commit.sha,
        });
        if checked.collapse_report.total_merges > 0 {
            lanes["collapse_report"] = json::value(&checked.collapse_report);
        }
        for (key, value) in
            previous.iter().flat_map(|previous| &previous.rest).filter(|(key, _)| *key != "collapse_report")
        {
            lanes.as_object_mut().expect("an object").entry(key).or_insert(value.clone());
        }
        files.write(mission.path(file::LANES), json::document(lanes));
    }
    Ok(commit)
}

fn record_design(mission: &Mission, draft: &Draft, log: &mut Log) {
    log.start_stage(mission, Stage::Tasks);
    let created: BTreeSet<_> =
        log.events("WPCreated").filter_map(|event| event["aggregate_id"].as_str().map(String::from)).collect();
    for package in draft.packages.iter().filter(|package| !created.contains(package.id())) {
        let payload = json!({
            "actor": "purrser tasks", "created_at": Time::now().zulu(), "depends_on": package.dependencies,
            "mission_number": mission.number(), "mission_slug": mission.name, "wp_id": package.id(), "wp_path": package.file.path,
            "wp_title": package.file.text("title").as_deref().unwrap_or(package.id()),
        });
        log.record_design_event("WPCreated", ("WorkPackage", package.id()), payload);
    }
    log.complete_stage(mission, Stage::Tasks, Some(draft.packages.len()));
}

/// Gives the number of packages that had no status yet.
fn seed(mission: &Mission, draft: &Draft, status: &mut Log) -> Result<usize> {
    let standings = status.standings();
    let unseeded = draft.packages.iter().filter(|package| standings.of(package.id()).is_none());
    let first_move = |id| Move {
        reason: Some("canonical bootstrap"),
        ..Move::new(id, State::Genesis, State::Planned, "finalize-tasks")
    };
    let moves = unseeded.map(|package| first_move(package.id())).collect();
    Ok(status.record_moves(mission, moves)?.len())
}

/// One pending criterion for each functional requirement. A matrix that exists is its author's.
fn scaffold_matrix(mission: &Mission, draft: &Draft, status_folder: &str, changes: &mut ChangeSet) -> Result<()> {
    let path = format!("{status_folder}/{}", file::MATRIX);
    let criterion = |id: &String| {
        json!({
            "criterion_id": id, "description": format!("{id} holds, as spec.md states it."), "proof_type": "automated_test",
            "evidence": null, "pass_fail": "pending", "verified_by": null, "verified_at": null, "notes": null,
        })
    };
    if !files::is_file(&path)? {
        let matrix = json!({
            "mission_slug": mission.slug(), "mission_number": mission.number_text(), "mission_type": mission.type_name(),
            "overall_verdict": "pending", "criteria": draft.requirements.functional().map(criterion).collect::<Vec<_>>(),
            "negative_invariants": [],
        });
        changes.write(path, json::document(matrix));
    }
    Ok(())
}
