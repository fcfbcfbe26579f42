//! The ledger of questions raised while designing.

mod decision;
mod ledger;
mod page;
mod verbs;

pub use decision::{Closing, Decision, Origin, Question, Status};
pub use ledger::Ledger;
pub use verbs::{cancel, defer, open, resolve};
