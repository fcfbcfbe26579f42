//! Where missions stand. Nothing here writes.

mod design;
mod history;
mod missions;
mod packages;

pub use design::design_status;
pub use history::history;
pub use missions::list_missions;
pub use packages::{Progress, list_ready, mission_state, ready};
