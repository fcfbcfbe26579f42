//! The ledger of questions raised while designing.

mod ledger;
mod page;
mod verbs;

pub use ledger::{Closing, Decision, Ledger, Origin, Question, Status};
pub use verbs::{cancel, defer, open, resolve};
