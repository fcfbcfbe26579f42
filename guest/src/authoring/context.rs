use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use super::{
    artifact::Kind,
    interview::{self, Interview, Prompted},
    submit::{LIMITS, Limits},
};
use crate::{
    decisions::Ledger,
    design::{active_types, inputs::charter, templates::Template},
    formats::{json, sha256},
    log::Log,
    mission::{Mission, MissionType},
    platform::{Project, files},
    refusal::{Code, Result, filled},
    requests::authoring::{DesignContextRequest, Stage},
    settings::Settings,
};

#[derive(Serialize, JsonSchema)]
pub struct DesignContext {
    mission_slug: Option<String>,
    mission_type: String,
    stage: &'static str,
    /// The types that the project allows.
    mission_types: Vec<String>,
    /// The verbs that complete this stage, in order.
    action_sequence: &'static [&'static str],
    /// By kind of artifact.
    templates: BTreeMap<&'static str, String>,
    questions: Vec<Prompted>,
    /// The project's charter.
    governance: Option<String>,
    required_artifacts: &'static [Kind],
    charter_sha256: Option<String>,
    /// Quote it in a submit, to be refused if the templates or the charter have changed.
    context_sha256: String,
    limits: Limits,
    /// Null without a mission.
    interview: Option<Interview>,
}

pub fn design_context(project: &Project, request: DesignContextRequest) -> Result<DesignContext> {
    let mission = request.mission.map(|handle| Mission::open(project, &handle)).transpose()?;
    let (stage, mission_types) = (request.stage.unwrap_or(Stage::Specify), active_types(&Settings::read()?));
    let allowed = mission.as_ref().map_or(mission_types.clone(), |mission| vec![mission.type_name().to_owned()]);
    let mission_type = match filled(request.mission_type.as_deref()) {
        None => mission.as_ref().map_or(MissionType::SoftwareDev.name(), Mission::type_name),
        Some(typed) => allowed.iter().find(|name| name.eq_ignore_ascii_case(typed)).ok_or_else(|| {
            Code::DesignRequestInvalid.because(format!("--mission-type {typed} must be {}.", allowed.join(" or ")))
        })?,
    };
    let (templates, required_artifacts, action_sequence): (&[_], &[_], &[_]) = match stage {
        Stage::Specify => {
            (&[("specification", Template::Spec)], &[Kind::Specification], &["specify", "artifact-submit"])
        }
        Stage::Plan => (&[("plan", Template::Plan)], &[Kind::Plan], &["artifact-submit", "plan"]),
        Stage::Tasks => (
            &[("tasks", Template::Tasks), ("work_package", Template::Package)],
            &[Kind::Tasks, Kind::WorkPackage],
            &["artifact-submit", "tasks", "record-analysis"],
        ),
    };
    let charter = charter()?;
    let ledger = mission.as_ref().map(|mission| Ledger::read(mission, &Log::of_design(mission)?)).transpose()?;
    Ok(DesignContext {
        mission_slug: mission.as_ref().map(|mission| mission.slug().to_owned()),
        mission_type: mission_type.to_owned(),
        stage: stage.name(),
        mission_types,
        action_sequence,
        templates: templates
            .iter()
            .map(|(kind, template)| Ok((*kind, template.text(mission_type)?)))
            .collect::<Result<_>>()?,
        questions: interview::questions(stage),
        governance: charter.as_ref().map(|(path, bytes)| files::decode(path, bytes).map(String::from)).transpose()?,
        required_artifacts,
        charter_sha256: charter.map(|(_, bytes)| sha256(bytes)),
        context_sha256: fingerprint(mission_type)?,
        limits: LIMITS,
        interview: ledger.map(|ledger| Interview::of(&ledger, stage)),
    })
}

/// The same for every stage, so that one batch may hold artifacts of several.
pub fn fingerprint(mission_type: &str) -> Result<String> {
    let templates = [Template::Spec, Template::Plan, Template::Tasks, Template::Package]
        .map(|template| template.text(mission_type));
    let templates = templates.into_iter().collect::<Result<Vec<_>>>()?;
    Ok(sha256(json::compact(&(mission_type, templates, charter()?.map(|(_, bytes)| sha256(bytes))))))
}
