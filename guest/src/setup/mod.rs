//! Making a project, and looking after it.

mod doctor;
mod init;
mod version;

pub use doctor::doctor;
pub use init::{PROJECT_FILES, init};
pub use version::contract_version;
