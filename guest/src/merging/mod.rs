//! Landing a mission, and merging its files.

mod accept;
mod cleanup;
pub mod drivers;
mod history;
mod landing;
mod merger;
mod preflight;
mod strategy;

pub use accept::accept_mission;
pub use landing::merge_mission;
pub use merger::Merger;
