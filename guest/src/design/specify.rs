use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use super::{
    branch_keys::BranchKeys,
    templates::{TASKS_README, Template},
    with_error_keys,
};
use crate::{
    formats::json,
    host::{git, writes::LockScope},
    log::{Log, Stage},
    mission::{Committed, Identity, Meta, Mission, MissionType, Pending, file, handle},
    platform::{Project, clock::Time, files},
    policy::Policy,
    refusal::{Code, Refusal, Result, filled},
    requests::design::{SpecifyRequest, Topology},
    settings::{self, Settings},
};

/// With its suffixes, a longer name would not fit in a file name.
const LONGEST_NAME: usize = 180;
const NEXT_STEP: &str = "Write spec.md, then call `plan`.";

#[derive(Serialize, JsonSchema)]
pub struct Created {
    result: &'static str,
    #[serde(flatten)]
    identity: Identity,
    mission_id: String,
    slug: String,
    friendly_name: String,
    purpose_tldr: String,
    purpose_context: String,
    feature_dir: String,
    spec_file: String,
    meta_file: String,
    created_at: String,
    created_files: Vec<String>,
    uncommitted_artifacts: Vec<Uncommitted>,
    write_mode: &'static str,
    scaffold_only: bool,
    requires_agent_authoring: bool,
    plan_guard: &'static str,
    origin_binding: OriginBinding,
    coordination_branch: Option<String>,
    coordination_branch_created: bool,
    topology: &'static str,
    spec_state: &'static str,
    next_action: &'static str,
    next_step: &'static str,
    /// The branch that this call started and checked out.
    started_branch: Option<String>,
    #[serde(flatten)]
    branches: BranchKeys,
}

#[derive(Serialize, JsonSchema)]
struct Uncommitted {
    path: String,
    reason: &'static str,
    responsible_command: &'static str,
}

/// Purrser binds no mission to an issue tracker.
#[derive(Default, Serialize, JsonSchema)]
struct OriginBinding {
    attempted: bool,
    succeeded: bool,
    error: Option<String>,
}

/// The branch that a new mission is designed on.
struct Footing {
    branch: String,
    is_new: bool,
    commit: Option<String>,
}

pub fn specify(project: &Project, request: SpecifyRequest) -> Result<Committed<Created>> {
    Policy::required(request.policy.as_deref())?;
    create(project, &request).map_err(|refusal| with_error_keys(refusal.damage_as(Code::MissionCreateFailed)))
}

fn refuse(why: String) -> Refusal {
    Code::MissionCreateFailed.because(why)
}

fn create(project: &Project, request: &SpecifyRequest) -> Result<Committed<Created>> {
    let short = short_name(&request.mission)?;
    if !files::is_folder(".kittify")? {
        return Err(refuse(format!("{} is not a project. Run `purrser init` there first.", project.root())));
    }
    if project.is_called_from_worktree() {
        return Err(refuse(format!(
            "This is a worktree of {}. Run `specify` there, or name a folder with --project.",
            project.root()
        )));
    }
    let (time, settings) = (Time::now(), Settings::read()?);
    let (id, mission_type) = (time.ulid(), activated_type(&settings, &request.mission_type)?);
    let name = format!("{short}-{}", &id[..8]);
    project.lock(&LockScope::Mission(name.clone()))?;
    project.lock(&LockScope::Project)?;
    if let Some(taken) = handle::all()?.into_iter().find(|other| handle::Name::parse(other).short == short) {
        let message = format!("The mission {taken} has this name already. Carry on with it, or choose another name.");
        return Err(Code::MissionAlreadyExists.because(message).with("mission_slug", taken));
    }

    let footing = footing(project, &settings, short, filled(request.branch.as_deref()))?;
    let (topology, is_coordinated) = match request.topology.unwrap_or(Topology::Lanes) {
        Topology::SingleBranch => ("single_branch", false),
        Topology::Lanes => ("lanes", false),
        Topology::Coord => ("coord", true),
        Topology::LanesWithCoord => ("lanes_with_coord", true),
    };
    let coordination = is_coordinated.then(|| format!("kitty/mission-{name}"));
    if is_coordinated && !(project.has_git() && footing.commit.is_some()) {
        return Err(refuse(format!("The topology {topology} needs a git repository with a commit.")));
    }

    let friendly_name = short.replace('-', " ");
    let purpose = format!("A {mission_type} mission for {friendly_name}, to be merged into {}.", footing.branch);
    let mut facts = json!({
        "created_at": time.to_string(), "friendly_name": friendly_name, "mission_id": id, "mission_number": null,
        "mission_slug": name, "mission_type": mission_type, "purpose_context": purpose, "purpose_tldr": friendly_name,
        "target_branch": footing.branch,
    });
    let mut meta = Meta(facts.as_object().cloned().unwrap_or_default());
    meta.0.extend([
        ("slug".into(), name.as_str().into()),
        ("topology".into(), topology.into()),
        ("flattened".into(), false.into()),
    ]);
    meta.0.extend(coordination.iter().map(|branch| ("coordination_branch".into(), branch.as_str().into())));
    let mission = Mission { project: project.clone(), name, meta, settings };
    let mut log = Log::of_design(&mission)?;
    facts["wp_count"] = 0.into();
    log.record_design_event("MissionCreated", ("Mission", &id), facts);
    log.start_stage(&mission, Stage::Specify);
    let pending = scaffold(&mission, &log)?;

    if footing.is_new {
        git::start_branch(&footing.branch)?;
    }
    // A call that was killed a moment ago may have got as far as this branch.
    if let (Some(branch), Some(commit)) = (&coordination, &footing.commit)
        && git::branch_tip(branch)?.as_ref() != Some(commit)
    {
        git::create_branch(branch, commit)?;
    }
    let reply = Created {
        result: "success",
        identity: mission.identity(),
        mission_id: id,
        slug: mission.name.clone(),
        purpose_tldr: friendly_name.clone(),
        friendly_name,
        purpose_context: purpose,
        feature_dir: project.absolute(&mission.folder()),
        spec_file: mission.absolute(file::SPEC),
        meta_file: mission.absolute(file::META),
        created_at: time.to_string(),
        created_files: [file::SPEC, file::META, "tasks/README.md"].map(|name| mission.absolute(name)).into(),
        uncommitted_artifacts: vec![Uncommitted {
            path: mission.absolute(file::SPEC),
            reason: "It is a template.",
            responsible_command: "plan",
        }],
        write_mode: "update_existing_files",
        scaffold_only: true,
        requires_agent_authoring: true,
        plan_guard: "SPEC_NOT_SUBSTANTIVE_OR_UNCOMMITTED",
        origin_binding: OriginBinding::default(),
        coordination_branch_created: coordination.is_some(),
        coordination_branch: coordination,
        topology,
        spec_state: "scaffold_only",
        next_action: NEXT_STEP,
        next_step: NEXT_STEP,
        branches: BranchKeys::new(project.current_branch()?, &footing.branch),
        started_branch: footing.is_new.then_some(footing.branch),
    };
    mission.publish(pending, reply)
}

fn scaffold(mission: &Mission, log: &Log) -> Result<Pending> {
    let mut meta = mission.meta.clone();
    if mission.kind() == MissionType::Documentation {
        let state = json!({
            "coverage_percentage": 0.0, "divio_types_selected": [], "generators_configured": [], "iteration_mode": "initial",
            "last_audit_date": null, "target_audience": "developers",
        });
        meta.0.insert("documentation_state".into(), state);
    }
    let mut pending = Pending::new(format!("Add scaffold for feature {}", mission.name));
    pending.files.write(mission.path(file::META), json::sorted_document(meta.0));
    pending.files.write(mission.path(file::SPEC), Template::Spec.text(mission.type_name())?);
    pending.files.write(mission.path("tasks/README.md"), TASKS_README);
    pending.files.make_folder(mission.path("checklists"));
    pending.files.make_folder(mission.path("research"));
    log.store(&mut pending.files)?;
    pending.include(mission.path("tasks/README.md"));
    pending.adopts_project_files = true;
    Ok(pending)
}

fn short_name(typed: &str) -> Result<&str> {
    let name = typed.trim();
    let is_word =
        |word: &str| !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit());
    if !name.split('-').all(is_word) || name.len() > LONGEST_NAME {
        let rule =
            format!("lower-case letters and digits in groups joined by hyphens, {LONGEST_NAME} characters at most");
        return Err(refuse(format!("--mission {typed:?} is not a valid name. Use {rule}.")));
    }
    Ok(name
        .split_once('-')
        .filter(|(first, _)| first.len() == 3 && first.parse::<u16>().is_ok())
        .map_or(name, |(_, rest)| rest))
}

/// The mission types that the project allows.
pub fn active_types(settings: &Settings) -> Vec<String> {
    settings
        .mission_type_activations
        .clone()
        .unwrap_or_else(|| MissionType::ALL.map(|kind| kind.name().to_owned()).into())
}

fn activated_type(settings: &Settings, typed: &str) -> Result<String> {
    let active = active_types(settings);
    let found = active.iter().find(|name| name.eq_ignore_ascii_case(typed.trim())).cloned();
    found.ok_or_else(|| {
        refuse(format!(
            "--mission-type {typed} is not one of this project's: {}. See {}.",
            active.join(", "),
            settings::PATH
        ))
    })
}

fn footing(project: &Project, settings: &Settings, short: &str, wanted: Option<&str>) -> Result<Footing> {
    let Some(head) = project.head()? else {
        return Ok(Footing { branch: wanted.unwrap_or("main").to_owned(), is_new: false, commit: None });
    };
    let must_leave = |current: &str| Ok::<_, Refusal>(project.has_git() && settings.protects(project, current)?);
    let branch = match (wanted, head.branch.as_deref()) {
        (Some(wanted), _) => wanted.to_owned(),
        (None, Some(current)) if must_leave(current)? => format!("feat/{short}"),
        (None, Some(current)) => current.to_owned(),
        (None, None) => {
            return Err(refuse("HEAD is detached. Check a branch out, or name a new one with --branch.".into()));
        }
    };
    let is_new = head.branch.as_ref() != Some(&branch);
    if is_new {
        project.require_git("Starting a branch")?;
        if head.busy {
            return Err(refuse("A merge, rebase or cherry-pick is under way. Finish it first.".into()));
        }
        if git::branch_tip(&branch)?.is_some() {
            return Err(refuse(format!(
                "The branch {branch} exists already. Check it out first, or name another with --branch."
            )));
        }
    }
    if wanted.is_some() && must_leave(&branch)? {
        return Err(refuse(format!("The branch {branch} is protected. Name another with --branch.")));
    }
    Ok(Footing { branch, is_new, commit: head.commit })
}
