//! Collects everything that is wrong, so that an author can fix it all in one round.

use serde::Serialize;

use crate::{
    formats::json::{self, Object},
    refusal::{Code, Result},
};

/// How many problems the message spells out. `problems` has them all.
const MOST_IN_MESSAGE: usize = 10;

/// The first of these that fails gives the error code.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gate {
    Sections,
    Files,
    Dependencies,
    Requirements,
    CanceledDependency,
    Cycle,
    NothingOwned,
    OwnsMissionFiles,
    Overlap,
    MissingPaths,
    LaneCycle,
}

#[derive(Default)]
pub struct Problems {
    found: Vec<(Gate, String)>,
    details: Object,
}

impl Problems {
    pub fn add(&mut self, gate: Gate, problem: impl Into<String>) {
        self.found.push((gate, problem.into()));
    }

    pub fn has(&self, gate: Gate) -> bool {
        self.found.iter().any(|(other, _)| *other == gate)
    }

    pub fn detail(&mut self, key: &str, value: impl Serialize) {
        self.details.insert(key.to_owned(), json::value(value));
    }

    /// Lists one gate's problems under a key of their own, if it has any.
    pub fn list_as(&mut self, gate: Gate, key: &str) {
        let own: Vec<_> =
            self.found.iter().filter(|(other, _)| *other == gate).map(|(_, problem)| problem.clone()).collect();
        if !own.is_empty() {
            self.detail(key, own);
        }
    }

    pub fn check(&mut self) -> Result<()> {
        self.found.sort_by_key(|(gate, _)| *gate);
        let code = match self.found.first() {
            None => return Ok(()),
            Some((Gate::CanceledDependency, _)) => Code::CanceledWpDependency,
            Some((Gate::NothingOwned, _)) => Code::OwnershipContradictionCodeChangeEmptyOwnedFiles,
            Some((Gate::OwnsMissionFiles, _)) => Code::InvalidWpOwnedFilesKittySpecs,
            Some((Gate::LaneCycle, _)) => Code::LaneDependencyCycle,
            Some(_) => Code::TasksFinalizeFailed,
        };
        let problems: Vec<_> = self.found.iter().map(|(_, problem)| problem.as_str()).collect();
        let (shown, more) = problems.split_at(problems.len().min(MOST_IN_MESSAGE));
        let rest = if more.is_empty() { String::new() } else { format!("; and {} more", more.len()) };
        Err(code
            .because(format!("The packages cannot be finalized: {}{rest}.", shown.join("; ")))
            .with_all(&self.details)
            .with("problems", problems))
    }
}
