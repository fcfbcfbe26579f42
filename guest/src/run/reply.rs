use schemars::JsonSchema;
use serde::Serialize;

use super::{prompt::Prompt, state::PendingDecision, store::Run};
use crate::{log::Standings, mission::Mission, platform::clock::Time, status::Progress};

#[derive(Clone, Copy, Default, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Step,
    DecisionRequired,
    Blocked,
    Terminal,
    #[default]
    Query,
}

/// What comes next. A key that does not apply is null.
#[derive(Default, Serialize, JsonSchema)]
pub struct Next {
    pub kind: Kind,
    agent: Option<String>,
    mission_slug: String,
    /// Empty if the mission has none.
    mission_number: String,
    mission_type: String,
    /// The same as `mission_type`.
    mission: String,
    /// The step in hand, `not_started` or `done`.
    pub mission_state: String,
    timestamp: String,
    pub action: Option<String>,
    pub wp_id: Option<String>,
    pub workspace_path: Option<String>,
    pub prompt_file: Option<String>,
    pub prompt: Option<Prompt>,
    pub reason: Option<String>,
    /// Why the step is issued again, or is waiting.
    pub guard_failures: Vec<String>,
    progress: Option<Progress>,
    origin: Origin,
    run_id: Option<String>,
    pub step_id: Option<String>,
    decision_id: Option<String>,
    input_key: Option<String>,
    question: Option<String>,
    options: Option<Vec<String>>,
    pub is_query: bool,
    /// In a query, the step that would be issued.
    pub preview_step: Option<String>,
    /// The decision that this call answered.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub answered_decision_id: Option<String>,
}

/// Where the workflow comes from.
#[derive(Default, Serialize, JsonSchema)]
struct Origin {
    /// `project` for a file that the run watches, or `frozen` for the run's own copy.
    mission_tier: &'static str,
    mission_path: String,
}

impl Next {
    pub fn new(kind: Kind, mission: &Mission, agent: Option<&str>, run: &Run, standings: &Standings) -> Self {
        let mission_tier = if run.workflow_file().is_some() { "project" } else { "frozen" };
        Self {
            kind,
            agent: agent.map(String::from),
            mission_slug: mission.slug().to_owned(),
            mission_number: mission.number_text(),
            mission_type: mission.type_name().to_owned(),
            mission: mission.type_name().to_owned(),
            mission_state: "done".to_owned(),
            timestamp: Time::now().to_string(),
            progress: (!standings.packages.is_empty()).then(|| Progress::of(&standings.summary())),
            origin: Origin { mission_tier, mission_path: run.state.template_path.clone() },
            run_id: Some(run.state.run_id.clone()),
            ..Self::default()
        }
    }

    pub fn at(self, step_id: &str) -> Self {
        Self { mission_state: step_id.to_owned(), step_id: Some(step_id.to_owned()), ..self }
    }

    pub fn asking(self, decision: &PendingDecision, reason: &str) -> Self {
        Self {
            decision_id: Some(decision.decision_id.clone()),
            input_key: decision.input_key().map(String::from),
            question: Some(decision.question.clone()),
            options: Some(decision.options.clone()).filter(|options| !options.is_empty()),
            reason: Some(reason.to_owned()),
            ..self.at(&decision.step_id)
        }
    }

    pub fn not_started(self) -> Self {
        Self {
            mission_state: "not_started".to_owned(),
            run_id: None,
            origin: Origin { mission_path: String::new(), ..self.origin },
            ..self
        }
    }
}
