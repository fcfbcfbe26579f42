//! The run: a workflow that tells an agent its next step, and stops for people's decisions.

mod advance;
mod guards;
mod handout;
mod prompt;
mod questions;
mod records;
mod reply;
mod source;
mod state;
mod store;
mod verbs;
pub mod workflow;

pub use records::LIFECYCLE_RECORDS;
pub use state::PendingDecision;
pub use verbs::{answer_decision, next, pending_decisions};
