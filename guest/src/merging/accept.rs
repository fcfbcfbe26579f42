use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use crate::{
    host::git,
    log::{Log, State},
    mission::{Committed, Identity, Mission, Pending, file},
    packages,
    platform::{Project, clock::Time},
    refusal::{Code, Result, not_blank},
    requests::merging::AcceptMissionRequest,
};

const KEPT_ACCEPTANCES: usize = 20;
const WORKFLOW_EVIDENCE: &str = "workflow-evidence.md";

#[derive(Serialize, JsonSchema)]
pub struct Accepted {
    #[serde(flatten)]
    identity: Identity,
    accepted: bool,
    mode: &'static str,
    accepted_at: String,
    /// The approved ones, then the done ones.
    accepted_wps: Vec<String>,
    approved_wps: Vec<String>,
    done_wps: Vec<String>,
    merge_pending_wps: Vec<String>,
    canceled_wps: Vec<String>,
}

pub fn accept_mission(project: &Project, request: AcceptMissionRequest) -> Result<Committed<Accepted>> {
    let (mission, actor) = (Mission::lock(project, &request.mission)?, not_blank("actor", &request.actor)?);
    let log = Log::of_status(&mission)?;
    let standings = log.standings();
    let ids = packages::ids(&mission, &standings)?;
    let incomplete: Vec<_> = ids.iter().filter(|id| !standings.is_settled(id)).cloned().collect();
    if ids.is_empty() || !incomplete.is_empty() {
        let which = if ids.is_empty() {
            "The mission has no work packages".to_owned()
        } else {
            format!("Unfinished: {}", incomplete.join(", "))
        };
        let message = format!("{which}. Each package must be approved, done, or canceled with a note.");
        return Err(Code::MissionNotReady
            .because(message)
            .with_all(mission.identity())
            .with("incomplete_wps", incomplete));
    }
    require_workflow_evidence(&mission)?;

    let accepted_at = Time::now().to_string();
    let record = json!({"accepted_at": accepted_at, "accepted_by": actor, "acceptance_mode": "orchestrator"});
    let mut meta = mission.meta.clone();
    let mut history =
        meta.0.get("acceptance_history").and_then(|history| history.as_array()).cloned().unwrap_or_default();
    meta.0.extend(record.as_object().cloned().unwrap_or_default());
    history.push(record);
    meta.0
        .insert("acceptance_history".into(), history.split_off(history.len().saturating_sub(KEPT_ACCEPTANCES)).into());
    let mut pending = Pending::new(format!("Accept {}", mission.name));
    pending.files.write(mission.path(file::META), meta.to_text());

    let in_state = |state| ids.iter().filter(|id| standings.state(id) == state).cloned().collect::<Vec<_>>();
    let reply = Accepted {
        identity: mission.identity(),
        accepted: true,
        mode: "auto",
        accepted_at,
        accepted_wps: [in_state(State::Approved), in_state(State::Done)].concat(),
        approved_wps: in_state(State::Approved),
        done_wps: in_state(State::Done),
        merge_pending_wps: in_state(State::Approved),
        canceled_wps: in_state(State::Canceled),
    };
    mission.publish(pending, reply)
}

/// A branch that changes CI workflows must show that they ran.
fn require_workflow_evidence(mission: &Mission) -> Result<()> {
    let target = mission.target_branch()?;
    let head =
        mission.project.head()?.filter(|head| mission.project.has_git() && head.branch.as_ref() != Some(&target));
    let Some(tip) = head.and_then(|head| head.commit) else { return Ok(()) };
    let Some(base) = git::branch_tip(&target)? else { return Ok(()) };
    let changes_workflows = git::paths_changed(&base, &tip)?.iter().any(|path| path.starts_with(".github/workflows/"));
    let evidence = mission.text(WORKFLOW_EVIDENCE)?.unwrap_or_default().to_ascii_lowercase();
    let names_run =
        |line: &str| line.contains("run") && line.split(|c: char| !c.is_ascii_digit()).any(|number| number.len() >= 5);
    if !changes_workflows || evidence.lines().any(names_run) {
        return Ok(());
    }
    Err(Code::WorkflowEvidenceRequired
        .because(format!(
            "This branch changes .github/workflows. Put the id or address of a run of it in {}.",
            mission.path(WORKFLOW_EVIDENCE)
        ))
        .with_all(mission.identity())
        .with("required_evidence_path", mission.absolute(WORKFLOW_EVIDENCE)))
}
