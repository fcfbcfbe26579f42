//! The task lifecycle: seven phases in a fixed order, and checkpoints to go back to.

mod advance;
mod checkpoint;
mod context;
mod criteria;
mod inspect;
mod paths;
mod phase;
mod prune;
mod reply;
mod restore;
mod run;
mod session;
mod start;
mod task;

pub use advance::advance;
pub use checkpoint::checkpoint;
pub use context::context_check;
pub use inspect::{diff, list, status};
pub use prune::prune;
pub use restore::{restore, rollback};
pub use run::step;
pub use start::start;
