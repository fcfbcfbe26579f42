//! A run's `state.json`.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::formats::json::Object;

pub const AUDIT: &str = "audit:";
pub const INPUT: &str = "input:";

#[derive(Serialize, Deserialize)]
pub struct State {
    pub run_id: String,
    pub blocked_reason: Option<String>,
    pub completed_steps: Vec<String>,
    pub issued_step_id: Option<String>,
    pub inputs: Object,
    pub decisions: Object,
    pub pending_decisions: BTreeMap<String, Request>,
    pub template_hash: String,
    pub template_path: String,
    #[serde(flatten)]
    pub rest: Object,
}

/// A pending decision, as it is stored.
#[derive(Serialize, Deserialize)]
pub struct Request {
    #[serde(flatten)]
    pub decision: PendingDecision,
    #[serde(flatten)]
    pub rest: Object,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct PendingDecision {
    /// `input:<key>` or `audit:<step>`.
    pub decision_id: String,
    pub step_id: String,
    pub question: String,
    /// Empty if any answer will do.
    #[serde(default, deserialize_with = "null_as_empty")]
    pub options: Vec<String>,
}

fn null_as_empty<'a, D: serde::Deserializer<'a>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    Option::deserialize(deserializer).map(Option::unwrap_or_default)
}

impl PendingDecision {
    pub fn input_key(&self) -> Option<&str> {
        self.decision_id.strip_prefix(INPUT)
    }
}

/// `kind` is `llm`, `human` or `service`.
pub fn actor(id: &str, kind: &str) -> Value {
    json!({"actor_id": id, "actor_type": kind, "display_name": "", "model": null, "provider": null, "tool": null})
}
