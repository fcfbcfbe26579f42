//! The component's side of the sandbox: files, time, change sets and the envelope.

mod change_set;
pub mod clock;
pub mod files;
mod receipt;

use std::panic;

pub use change_set::ChangeSet;
pub use receipt::{Doubt, confirm};
use serde::Serialize;

use crate::{
    formats::json,
    host::{
        self,
        git::Head,
        types::{Context, Envelope, Grants},
        writes::LockScope,
    },
    refusal::{Code, Refusal, Result},
};

pub const CONTRACT_VERSION: &str = "1.4.0";
/// What `spec_kitty_version` says: the release whose files and replies Purrser matches.
pub const COMPATIBLE_WITH: &str = "3.2.7";

/// The project, as one call may use it.
#[derive(Clone)]
pub struct Project {
    context: Context,
    pub verb: String,
}

impl Project {
    pub fn enter(context: Context, verb: String) -> Self {
        if context.grants.contains(Grants::INSPECT) {
            panic::set_hook(Box::new(|panic| host::diagnostics::panicked(&panic.to_string())));
        }
        // A host may keep one instance for many calls.
        files::forget_folders();
        Self { context, verb }
    }

    pub fn absolute(&self, path: &str) -> String {
        format!("{}/{path}", self.context.root.trim_end_matches('/'))
    }

    pub fn root(&self) -> &str {
        &self.context.root
    }

    pub fn is_called_from_worktree(&self) -> bool {
        self.context.from_worktree
    }

    /// The project's folder within one of its worktrees.
    pub fn worktree(&self, name: &str) -> String {
        format!(".worktrees/{name}/{}", self.context.prefix).trim_end_matches('/').to_owned()
    }

    pub fn can_inspect(&self) -> bool {
        self.context.grants.contains(Grants::INSPECT)
    }

    pub fn has_git(&self) -> bool {
        self.context.grants.contains(Grants::GIT)
    }

    pub fn require_git(&self, purpose: &str) -> Result<()> {
        let missing = || format!("{purpose} needs git, but this is no git repository or the host withholds git.");
        if self.has_git() { Ok(()) } else { Err(Code::UnsupportedCapability.because(missing())) }
    }

    /// None outside a repository, or if the host cannot tell.
    pub fn head(&self) -> Result<Option<Head>> {
        if self.can_inspect() { Ok(host::git::head_of(None)?) } else { Ok(None) }
    }

    pub fn current_branch(&self) -> Result<Option<String>> {
        Ok(self.head()?.and_then(|head| head.branch))
    }

    /// Whether each of these paths exists, anywhere in the project. None if the host cannot tell.
    pub fn exist(&self, paths: &[String]) -> Option<Vec<bool>> {
        self.can_inspect().then(|| host::project::exist(paths))
    }

    /// Makes a state folder readable. A stock WASI host has opened whatever it offers already.
    pub fn reveal(&self, folder: &str) -> Result<()> {
        if self.can_inspect() {
            host::project::reveal(folder).map_err(|why| Code::PathRefused.because(why))?;
            files::forget_folders();
        }
        Ok(())
    }

    /// Holds the lock until the call ends. Read what will be changed only after this.
    pub fn lock(&self, scope: &LockScope) -> Result<()> {
        if !self.context.grants.contains(Grants::WRITE) {
            return Err(
                Code::UnsupportedCapability.because(format!("`{}` writes, and this host is read-only.", self.verb))
            );
        }
        host::writes::lock(scope)?;
        files::forget_folders();
        Ok(())
    }
}

pub fn envelope(verb: &str, outcome: Result<impl Serialize>) -> Envelope {
    seal(verb, outcome.map(|reply| json::compact(&reply)))
}

fn seal(verb: &str, outcome: Result<String>) -> Envelope {
    let (error_code, data) = match outcome {
        Ok(data) => (None, data),
        Err(Refusal { code, message, mut details }) => {
            details.insert("message".into(), message.into());
            (Some(code), json::compact(&details))
        }
    };
    Envelope {
        contract_version: CONTRACT_VERSION.into(),
        command: format!("orchestrator-api.{verb}"),
        timestamp: clock::Time::now().to_string(),
        correlation_id: format!("corr-{}", clock::random_hex()),
        success: error_code.is_none(),
        error_code,
        data,
    }
}
