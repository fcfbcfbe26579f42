use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Where a work package stands. On the wire this is called its lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Planned,
    Claimed,
    InProgress,
    ForReview,
    InReview,
    Approved,
    Done,
    Blocked,
    Canceled,
    // Before a package's first event. It is never a target.
    Genesis,
}

impl State {
    pub const VISIBLE: [Self; 9] = [
        Self::Planned,
        Self::Claimed,
        Self::InProgress,
        Self::ForReview,
        Self::InReview,
        Self::Approved,
        Self::Done,
        Self::Blocked,
        Self::Canceled,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Planned => "planned",
            Self::Claimed => "claimed",
            Self::InProgress => "in_progress",
            Self::ForReview => "for_review",
            Self::InReview => "in_review",
            Self::Approved => "approved",
            Self::Done => "done",
            Self::Blocked => "blocked",
            Self::Canceled => "canceled",
            Self::Genesis => "genesis",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::VISIBLE.into_iter().chain([Self::Genesis]).find(|state| state.name() == name)
    }

    /// As a caller may type it.
    pub fn typed(text: &str) -> Option<Self> {
        let name = text.trim().to_ascii_lowercase();
        Self::named(&name).filter(|state| *state != Self::Genesis).or((name == "doing").then_some(Self::InProgress))
    }

    pub fn is_approved_or_done(self) -> bool {
        matches!(self, Self::Approved | Self::Done)
    }
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// How many packages are in each state.
#[derive(Default, Serialize, JsonSchema)]
pub struct Summary {
    pub planned: usize,
    pub claimed: usize,
    pub in_progress: usize,
    pub for_review: usize,
    pub in_review: usize,
    pub approved: usize,
    pub done: usize,
    pub blocked: usize,
    pub canceled: usize,
}

impl FromIterator<State> for Summary {
    fn from_iter<States: IntoIterator<Item = State>>(states: States) -> Self {
        let mut summary = Self::default();
        for state in states {
            *match state {
                State::Planned => &mut summary.planned,
                State::Claimed => &mut summary.claimed,
                State::InProgress => &mut summary.in_progress,
                State::ForReview => &mut summary.for_review,
                State::InReview => &mut summary.in_review,
                State::Approved => &mut summary.approved,
                State::Done => &mut summary.done,
                State::Blocked => &mut summary.blocked,
                State::Canceled => &mut summary.canceled,
                State::Genesis => continue,
            } += 1;
        }
        summary
    }
}
