//! Runs Purrser's verbs on a project, in a WebAssembly sandbox.
//!
//! ```no_run
//! use purrser::{Grants, Options, Project, requests::MissionState};
//!
//! let project = Project::open("path/to/project")?.with(Options { grants: Grants::READ, ..Options::default() });
//! let reply = project.call(&MissionState { mission: "todo-list".into() });
//! println!("{}", reply.data["summary"]);
//! # Ok::<(), std::io::Error>(())
//! ```
//!
//! A [`Project`] is cheap to clone and may be called from many threads. Each call gets a fresh
//! instance of the component, so nothing is cached between calls.

#![warn(missing_docs)]

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod agents;
mod call;
pub mod catalog;
mod envelope;
mod git;
mod options;
mod os;
mod project;
mod runtime;
mod sandbox;
pub mod schema;
mod snapshots;
mod store;
pub mod telemetry;

pub use catalog::ErrorCode;
pub use envelope::Envelope;
pub use options::{Grants, Options, Progress, ProgressObserver, WriteObserver, WriteStep};
#[cfg(feature = "cli")]
#[doc(hidden)]
pub use os::program;
pub use project::{Folders, Project};
#[doc(hidden)]
pub use runtime::Runtime;

/// The component that holds every verb's logic.
pub static COMPONENT: &[u8] = include_bytes!("../component/purrser.wasm");

/// One request type for each verb, derived from the WIT.
pub mod requests {
    use crate::catalog::{VERBS, Verb};

    /// What [`Project::call`](crate::Project::call) accepts.
    pub trait Request: serde::Serialize {
        /// The verb that this request is for.
        fn verb() -> &'static Verb;
    }

    include!(concat!(env!("OUT_DIR"), "/requests.rs"));
}
