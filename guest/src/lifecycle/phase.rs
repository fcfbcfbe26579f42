use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::requests::lifecycle::TaskPhase;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    Input,
    Plan,
    Execute,
    Verify,
    Deploy,
    Learn,
    Complete,
}

/// A task's phase and whether it has stopped, in one word.
#[derive(Clone, Copy, Serialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum State {
    Input,
    Planning,
    Executing,
    Verifying,
    Deploying,
    Learning,
    Completed,
    Failed,
    RolledBack,
}

impl Phase {
    const ALL: [Self; 7] =
        [Self::Input, Self::Plan, Self::Execute, Self::Verify, Self::Deploy, Self::Learn, Self::Complete];

    pub fn earlier(self) -> &'static [Self] {
        &Self::ALL[..self as usize]
    }

    pub fn later(self) -> &'static [Self] {
        &Self::ALL[self as usize + 1..]
    }

    pub fn next(self) -> Option<Self> {
        self.later().first().copied()
    }

    pub fn is_entered_with_checkpoint(self) -> bool {
        (Self::Plan..=Self::Deploy).contains(&self)
    }

    pub fn state(self) -> State {
        match self {
            Self::Input => State::Input,
            Self::Plan => State::Planning,
            Self::Execute => State::Executing,
            Self::Verify => State::Verifying,
            Self::Deploy => State::Deploying,
            Self::Learn => State::Learning,
            Self::Complete => State::Completed,
        }
    }

    pub fn default_owner(self) -> Option<&'static str> {
        match self {
            Self::Input => Some("orchestrator"),
            Self::Plan => Some("project-planner"),
            Self::Execute => Some("domain-agent"),
            Self::Verify => Some("problem-checker"),
            Self::Deploy => Some("deployer"),
            Self::Learn => Some("learner"),
            Self::Complete => None,
        }
    }
}

impl From<TaskPhase> for Phase {
    fn from(phase: TaskPhase) -> Self {
        Self::ALL[phase as usize]
    }
}

impl fmt::Display for Phase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}
