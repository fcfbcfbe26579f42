use schemars::JsonSchema;
use serde::Serialize;

use super::interview::Interview;
use crate::{
    decisions::Ledger,
    design::{substance, tasks},
    log::Log,
    mission::{Identity, Mission, file},
    platform::Project,
    refusal::{Code, Result},
    requests::authoring::{DesignValidateRequest, Stage},
};

#[derive(Serialize, JsonSchema)]
pub struct Validated {
    #[serde(flatten)]
    identity: Identity,
    stage: &'static str,
    prerequisites_satisfied: bool,
    validation_only: bool,
}

pub fn design_validate(project: &Project, request: DesignValidateRequest) -> Result<Validated> {
    let (mission, stage) = (Mission::open(project, &request.mission)?, request.stage);
    let status = Log::of_status(&mission)?;
    let ledger = Ledger::beside(&mission, &status)?;
    Interview::check(&ledger, stage)?;

    let spec_gap = mission
        .text(file::SPEC)?
        .map_or(Ok(Some("spec.md is missing")), |text| substance::spec_gap(&mission, &text))?;
    let mut problems: Vec<_> = spec_gap.into_iter().map(String::from).collect();
    if stage != Stage::Specify {
        let plan_gap = mission
            .text(file::PLAN)?
            .map_or(Ok(Some("plan.md is missing")), |text| substance::plan_gap(&mission, &text))?;
        problems.extend(plan_gap.map(String::from));
    }
    if stage == Stage::Tasks {
        problems.extend(
            tasks::check(&mission, &status).err().map(|refusal| refusal.message.trim_end_matches('.').to_owned()),
        );
    }
    problems.extend(ledger.open_ones().map(|decision| format!("decision {} is open", decision.decision_id)));
    if !problems.is_empty() {
        let message = format!("The {} stage is not complete: {}.", stage.name(), problems.join("; "));
        return Err(Code::DesignPrerequisitesFailed
            .because(message)
            .with("stage", stage.name())
            .with("problems", problems));
    }
    Ok(Validated {
        identity: mission.identity(),
        stage: stage.name(),
        prerequisites_satisfied: true,
        validation_only: true,
    })
}
