//! One decision, as the index stores it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    formats::json::{self, Object},
    refusal::{Code, Result},
};

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    Charter,
    Specify,
    Plan,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Open,
    Resolved,
    Deferred,
    Canceled,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Decision {
    pub decision_id: String,
    pub origin_flow: Origin,
    pub step_id: Option<String>,
    pub slot_key: Option<String>,
    pub input_key: String,
    pub question: String,
    #[serde(default)]
    pub options: Vec<String>,
    pub status: Status,
    pub final_answer: Option<String>,
    #[serde(default)]
    pub other_answer: bool,
    pub rationale: Option<String>,
    pub created_at: String,
    pub opened_by: Option<String>,
    pub resolved_at: Option<String>,
    pub resolved_by: Option<String>,
    #[serde(flatten)]
    pub rest: Object,
}

pub struct Question<'a> {
    pub origin: Origin,
    pub step_id: Option<&'a str>,
    pub slot_key: Option<&'a str>,
    pub input_key: &'a str,
    pub text: &'a str,
    pub options: Vec<String>,
}

pub struct Closing<'a> {
    pub status: Status,
    pub final_answer: Option<&'a str>,
    pub other_answer: bool,
    pub rationale: Option<&'a str>,
    pub resolved_by: Option<&'a str>,
}

impl Origin {
    pub fn parse(text: &str) -> Result<Self> {
        json::keyword(text).map_err(|_| {
            let valid = "charter, specify, plan";
            Code::InvalidOriginFlow
                .because(format!("--origin {text} is not one of {valid}."))
                .with("origin", text)
                .with("valid_values", valid)
        })
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Charter => "charter",
            Self::Specify => "specify",
            Self::Plan => "plan",
        }
    }
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Self::Open => "open",
            Self::Resolved => "resolved",
            Self::Deferred => "deferred",
            Self::Canceled => "canceled",
        }
    }
}

impl Decision {
    pub fn step_or_slot(&self) -> Option<&str> {
        self.step_id.as_deref().or(self.slot_key.as_deref())
    }

    pub fn page(&self) -> String {
        format!("decisions/DM-{}.md", self.decision_id)
    }
}

impl Closing<'_> {
    pub fn apply(&self, decision: &mut Decision, at: &str) {
        decision.status = self.status;
        decision.final_answer = self.final_answer.map(String::from);
        decision.other_answer = self.other_answer;
        decision.rationale = self.rationale.map(String::from);
        decision.resolved_by = self.resolved_by.map(String::from);
        decision.resolved_at = Some(at.to_owned());
    }
}
