//! Reads references from git's files, so that a read verb starts no process.

use std::fs;

use super::{Git, Repository, Result, branch_reference, object, repository::read_line};
use crate::sandbox::wit::git::Head;

/// Git's own limit on symbolic references that lead to others.
const MOST_HOPS: usize = 5;

impl Git<'_> {
    pub fn head(&self, checkout: &Repository) -> Result<Head> {
        let target = self.symbolic_target(checkout, "HEAD")?;
        let commit = self.resolve(checkout, target.as_deref().unwrap_or("HEAD"))?;
        let branch = target.and_then(|name| Some(name.strip_prefix("refs/heads/")?.to_owned()));
        Ok(Head { branch, commit, busy: checkout.is_busy() })
    }

    pub fn branch_tip(&self, branch: &str) -> Result<Option<String>> {
        self.resolve(self.repository, &branch_reference(branch)?)
    }

    pub fn origin_tip(&self, branch: &str) -> Result<Option<String>> {
        branch_reference(branch)?;
        self.resolve(self.repository, &format!("refs/remotes/origin/{branch}"))
    }

    pub fn origin_default_branch(&self) -> Result<Option<String>> {
        let target = self.symbolic_target(self.repository, "refs/remotes/origin/HEAD")?;
        Ok(target.and_then(|name| Some(name.strip_prefix("refs/remotes/origin/")?.to_owned())))
    }

    /// A reftable is binary, and only git reads it.
    fn uses_reftable(&self) -> bool {
        self.repository.common_dir.join("reftable").exists()
    }

    fn symbolic_target(&self, checkout: &Repository, name: &str) -> Result<Option<String>> {
        if self.uses_reftable() {
            return self.command_in(&checkout.folder, &["symbolic-ref", "--quiet", name]).line_if_found();
        }
        Ok(loose(checkout, name).and_then(|line| Some(line.strip_prefix("ref: ")?.to_owned())))
    }

    fn resolve(&self, checkout: &Repository, name: &str) -> Result<Option<String>> {
        if self.uses_reftable() {
            return self.command_in(&checkout.folder, &["rev-parse", "--quiet", "--verify", name]).line_if_found();
        }
        let mut name = name.to_owned();
        for _ in 0..MOST_HOPS {
            let Some(line) = loose(checkout, &name).or_else(|| packed(checkout, &name)) else { break };
            match line.strip_prefix("ref: ") {
                Some(target) => name = target.to_owned(),
                None => return Ok(Some(object(&line)?.to_owned())),
            }
        }
        Ok(None)
    }
}

fn loose(checkout: &Repository, name: &str) -> Option<String> {
    let path = if name == "HEAD" { &checkout.git_dir } else { &checkout.common_dir }.join(name);
    // `core.preferSymlinkRefs` makes a symbolic reference a link.
    let linked = path.read_link().ok().filter(|target| target.starts_with("refs"));
    linked.map(|target| format!("ref: {}", target.display())).or_else(|| read_line(&path))
}

fn packed(checkout: &Repository, name: &str) -> Option<String> {
    let table = fs::read(checkout.common_dir.join("packed-refs")).ok()?;
    let table = String::from_utf8_lossy(&table);
    table.lines().find_map(|line| Some(line.strip_suffix(name)?.strip_suffix(' ')?.to_owned()))
}
