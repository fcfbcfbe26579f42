use schemars::JsonSchema;
use serde::Serialize;

use super::{branch_keys::BranchKeys, substance, templates::Template, with_error_keys};
use crate::{
    log::{Log, Stage},
    mission::{Committed, Mission, Pending, file},
    platform::Project,
    policy::Policy,
    refusal::{Code, Result},
    requests::design::PlanRequest,
};

#[derive(Serialize, JsonSchema)]
pub struct Planned {
    result: &'static str,
    /// The spec and the plan are both written.
    phase_complete: bool,
    mission_slug: String,
    plan_file: String,
    /// The same as `plan_file`.
    plan_path: String,
    feature_dir: String,
    spec_file: String,
    spec_substantive: bool,
    plan_substantive: bool,
    /// `plan.md` is a template that waits to be filled in.
    scaffold_only: bool,
    /// This call found everything as an earlier one left it.
    no_op: bool,
    warnings: Vec<String>,
    #[serde(flatten)]
    branches: BranchKeys,
}

pub fn plan(project: &Project, request: PlanRequest) -> Result<Committed<Planned>> {
    Policy::required(request.policy.as_deref())?;
    let mission = Mission::lock(project, &request.mission)?;
    set_up(&mission).map_err(|refusal| with_error_keys(refusal.damage_as(Code::PlanSetupFailed)))
}

fn set_up(mission: &Mission) -> Result<Committed<Planned>> {
    let missing = || Code::SpecFileMissing.because(format!("{} is missing. Write it first.", mission.path(file::SPEC)));
    let spec_gap = substance::spec_gap(mission, &mission.text(file::SPEC)?.ok_or_else(missing)?)?;
    let plan = mission.text(file::PLAN)?;
    let is_scaffold = plan.as_ref().map_or(Ok(true), |plan| substance::is_plan_scaffold(mission, plan))?;
    if let Some(plan) = plan.as_ref().filter(|_| !is_scaffold) {
        let plan_gap = substance::plan_gap(mission, plan)?;
        let gaps: Vec<_> = spec_gap.into_iter().chain(plan_gap).collect();
        if !gaps.is_empty() {
            return Err(Code::PlanSetupFailed
                .because(format!("The plan cannot be committed yet: {}.", gaps.join("; and ")))
                .with("mission_slug", mission.slug())
                .with("spec_substantive", spec_gap.is_none())
                .with("plan_substantive", plan_gap.is_none()));
        }
    }

    let subject = if is_scaffold { "Add spec for feature" } else { "Add plan for feature" };
    let (mut pending, mut log) = (Pending::new(format!("{subject} {}", mission.name)), Log::of_design(mission)?);
    if plan.is_none() {
        pending.files.write(mission.path(file::PLAN), Template::Plan.text(mission.type_name())?);
    }
    if spec_gap.is_none() {
        log.complete_stage(mission, Stage::Specify, None);
        log.start_stage(mission, Stage::Plan);
        pending.include(mission.path(file::SPEC));
    }
    if !is_scaffold {
        log.complete_stage(mission, Stage::Plan, None);
        pending.include(mission.path(file::PLAN));
    }
    log.store(&mut pending.files)?;

    let reply = Planned {
        result: "success",
        phase_complete: !is_scaffold,
        mission_slug: mission.slug().to_owned(),
        plan_file: mission.absolute(file::PLAN),
        plan_path: mission.absolute(file::PLAN),
        feature_dir: mission.project.absolute(&mission.folder()),
        spec_file: mission.absolute(file::SPEC),
        spec_substantive: spec_gap.is_none(),
        plan_substantive: !is_scaffold,
        scaffold_only: is_scaffold,
        no_op: pending.files.is_empty(),
        warnings: spec_gap.map(|gap| format!("{gap}.")).into_iter().collect(),
        branches: BranchKeys::new(mission.project.current_branch()?, &mission.target_branch()?),
    };
    let mut published = mission.publish(pending, reply)?;
    published.reply.no_op &= !published.commit.commit_created;
    Ok(published)
}
