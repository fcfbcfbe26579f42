//! Work packages, from claim to approval.

pub mod brief;
mod claims;
pub mod file;
pub mod lanes;
mod machine;
mod notes;
mod review;
mod transition;
mod workspace;

pub use brief::Brief;
pub use claims::{holds, start_implementation, start_review};
pub use file::Package;
pub use machine::legal_moves;
pub use notes::{append_history, mark_subtask};
use serde::Serialize;
pub use transition::transition;
pub use workspace::{Workspace, resolve_workspace, tip_here_or_on_origin};

use crate::{
    log::{Log, Standings},
    mission::{Committed, Mission, Pending},
    refusal::Result,
};

/// Every package: those with a file, and those that only the log knows.
pub fn ids(mission: &Mission, standings: &Standings) -> Result<Vec<String>> {
    let mut ids: Vec<_> = file::locate_all(mission)?.into_iter().map(|located| located.id).collect();
    ids.extend(standings.packages.keys().map(|id| (*id).to_owned()));
    ids.sort();
    ids.dedup();
    Ok(ids)
}

/// Stores a log's new events with their snapshot, and commits them.
fn publish<Reply: Serialize>(mission: &Mission, log: &Log, what: &str, reply: Reply) -> Result<Committed<Reply>> {
    let mut pending = Pending::new(format!("chore(spec-kitty): {what}"));
    log.store_with_snapshot(mission, &mut pending.files)?;
    mission.publish(pending, reply)
}
