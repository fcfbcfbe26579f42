//! The commits that some tips have above a base, so that one question to git settles who contains whom.

use std::collections::BTreeSet;

use crate::{
    host::git::{self, CommitSummary},
    refusal::Result,
};

#[derive(Default)]
pub struct History {
    base: String,
    /// Parents come before their children.
    commits: Vec<CommitSummary>,
}

impl History {
    pub fn above(base: &str, tips: &[&str]) -> Result<Self> {
        let tips: Vec<_> = tips.iter().filter(|tip| **tip != base).map(|tip| (*tip).to_owned()).collect();
        let commits = if tips.is_empty() { Vec::new() } else { git::commits(&tips, &[base.to_owned()])? };
        Ok(Self { base: base.to_owned(), commits })
    }

    pub fn commits(&self) -> &[CommitSummary] {
        &self.commits
    }

    /// What these tips have and the base lacks.
    pub fn reached_from<'a>(&'a self, tips: &[&'a str]) -> impl Iterator<Item = &'a CommitSummary> + use<'a> {
        let mut wanted = BTreeSet::from_iter(tips.iter().copied());
        self.commits.iter().rev().filter(move |commit| {
            let is_reached = wanted.remove(commit.id.as_str());
            wanted.extend(commit.parents.iter().filter(|_| is_reached).map(String::as_str));
            is_reached
        })
    }

    /// Those of the tips that neither the base nor another of them contains.
    pub fn newest<'a>(&'a self, tips: &[&'a str]) -> BTreeSet<&'a str> {
        let (mut newest, mut parents) = (BTreeSet::new(), BTreeSet::new());
        // Children come first here, so a commit is known as a parent before it is met.
        for commit in self.reached_from(tips) {
            newest.extend((!parents.contains(&commit.id)).then_some(commit.id.as_str()));
            parents.extend(&commit.parents);
        }
        newest
    }

    /// Whether one of these tips has all of the base, and more.
    pub fn builds_on_base(&self, tips: &[&str]) -> bool {
        self.reached_from(tips).any(|commit| commit.parents.contains(&self.base))
    }

    /// Whether the tip has a commit, other than a merge, that neither the base nor these others have.
    pub fn has_own_work(&self, tip: &str, others: &[&str]) -> bool {
        let shared: BTreeSet<_> = self.reached_from(others).map(|commit| &commit.id).collect();
        self.reached_from(&[tip]).any(|commit| commit.parents.len() < 2 && !shared.contains(&commit.id))
    }
}
