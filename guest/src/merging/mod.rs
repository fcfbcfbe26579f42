//! Landing a mission, and merging its files.

mod accept;
mod cleanup;
pub mod drivers;
mod landing;
mod merger;
mod preflight;
mod strategy;

pub use accept::accept_mission;
pub use landing::merge_mission;
pub use merger::Merger;

use crate::{log::Standings, mission::Mission, packages::file::locate_all, refusal::Result};

/// Every package: those with a file, and those that only the log knows.
fn package_ids(mission: &Mission, standings: &Standings) -> Result<Vec<String>> {
    let mut ids: Vec<_> = locate_all(mission)?.into_iter().map(|located| located.id).collect();
    ids.extend(standings.packages.keys().map(|id| (*id).to_owned()));
    ids.sort();
    ids.dedup();
    Ok(ids)
}
