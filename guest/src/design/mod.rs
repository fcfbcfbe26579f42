//! The design phase: from nothing to a recorded analysis.

pub mod analysis;
mod branch_keys;
pub mod findings;
pub mod inputs;
mod plan;
mod prerequisites;
mod specify;
pub mod substance;
pub mod tasks;
pub mod templates;

pub use analysis::record_analysis;
pub use plan::plan;
pub use prerequisites::check_prerequisites;
pub use specify::{active_types, specify};
pub use tasks::tasks;

use crate::{platform::COMPATIBLE_WITH, refusal::Refusal};

/// Hosts of `specify`, `plan` and `tasks` read a failure's text from `error`.
fn with_error_keys(refusal: Refusal) -> Refusal {
    let (message, code) = (refusal.message.clone(), refusal.code.wire_name());
    refusal.with("error", message).with("error_code", code).with("spec_kitty_version", COMPATIBLE_WITH)
}
