//! The state machine of a work package.

use crate::log::State::{self, Approved, Blocked, Canceled, Claimed, Done, ForReview, InProgress, InReview, Planned};

/// What a move needs, unless it is forced.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Guard {
    Nothing,
    DependenciesSettled,
    /// A commit in the lane, and every subtask done.
    WorkFinished,
    Note,
    ReviewRef,
    ReviewResult,
    ApprovingReviewResult,
    ApprovingEvidence,
}

/// Every legal move. `done` and `canceled` have none.
const MOVES: [(&[State], &[State], Guard); 12] = [
    (&[Planned], &[Claimed], Guard::DependenciesSettled),
    (&[Claimed], &[InProgress], Guard::Nothing),
    (&[InProgress], &[ForReview], Guard::WorkFinished),
    (&[InProgress], &[Approved], Guard::ApprovingEvidence),
    (&[InProgress], &[Planned], Guard::Note),
    (&[ForReview], &[InReview], Guard::Nothing),
    (&[InReview], &[Approved, Done], Guard::ApprovingReviewResult),
    (&[InReview], &[InProgress, Planned, Blocked, Canceled], Guard::ReviewResult),
    (&[Approved], &[Done], Guard::ApprovingEvidence),
    (&[Approved], &[InProgress, Planned], Guard::ReviewRef),
    (&[Planned, Claimed, InProgress, ForReview, Approved], &[Blocked, Canceled], Guard::Nothing),
    (&[Blocked], &[InProgress, Canceled], Guard::Nothing),
];

/// None if the move is illegal.
pub fn guard(from: State, to: State) -> Option<Guard> {
    MOVES
        .iter()
        .find(|(sources, targets, _)| sources.contains(&from) && targets.contains(&to))
        .map(|(.., guard)| *guard)
}

pub fn legal_moves(from: State) -> Vec<State> {
    State::VISIBLE.into_iter().filter(|to| guard(from, *to).is_some()).collect()
}
