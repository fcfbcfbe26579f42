//! Where a mission's status lives: in its own folder, or on a coordination branch.

use super::{MISSIONS, Mission, file};
use crate::{
    host::git,
    log::Log,
    platform::files,
    refusal::{Code, Refusal, Result},
};

/// What has become of a mission's coordination branch.
#[derive(PartialEq)]
pub enum Coordination<'a> {
    /// The mission never had one, or it is gone.
    None,
    /// It exists, and `tasks` has yet to move the status there.
    Unused(&'a str),
    CheckedOut(&'a str),
    WorktreeMissing(&'a str),
}

impl Mission {
    pub fn coordination_worktree(&self) -> String {
        format!("{}-coord", self.name)
    }

    /// The mission's folder in the coordination worktree, whether or not that exists.
    pub fn coordination_folder(&self) -> String {
        format!("{}/{}", self.project.worktree(&self.coordination_worktree()), self.folder())
    }

    pub fn coordination(&self) -> Result<Coordination<'_>> {
        let Some(branch) = self.meta.text("coordination_branch") else { return Ok(Coordination::None) };
        self.project.reveal(&format!("{}/{MISSIONS}", self.project.worktree(&self.coordination_worktree())))?;
        if files::is_file(&format!("{}/{}", self.coordination_folder(), file::LOG))? {
            return Ok(Coordination::CheckedOut(branch));
        }
        let exists =
            self.project.can_inspect() && (git::branch_tip(branch)?.is_some() || git::origin_tip(branch)?.is_some());
        Ok(match exists {
            false => Coordination::None,
            true if self.has(file::LANES)? => Coordination::WorktreeMissing(branch),
            true => Coordination::Unused(branch),
        })
    }

    /// The folder with the packages' log. Reading the wrong one would show finished work as planned.
    pub fn status_folder(&self) -> Result<String> {
        match self.coordination()? {
            Coordination::None | Coordination::Unused(_) => Ok(self.folder()),
            Coordination::CheckedOut(_) => Ok(self.coordination_folder()),
            Coordination::WorktreeMissing(branch) => Err(Code::StatusReadPathNotFound
                .because(format!(
                    "The status is on the branch {branch}, which has no worktree here. Run `purrser doctor --mission {} --fix`.",
                    self.name
                ))
                .with("mission_slug", self.slug())
                .with("mid8", self.id().and_then(|id| id.get(..8)))
                .with("coord_candidate", self.project.absolute(&self.coordination_folder()))
                .with("primary_candidate", self.project.absolute(&self.folder()))),
        }
    }

    /// Gives the coordination branch its worktree, if it has none.
    pub fn check_out_coordination(&self, branch: &str) -> Result<()> {
        self.project.require_git("A coordination branch")?;
        let worktree = self.coordination_worktree();
        if git::head_of(Some(&worktree))?.is_none() {
            let start = if git::branch_tip(branch)?.is_some() { None } else { git::origin_tip(branch)? };
            git::add_worktree(&worktree, branch, start.as_deref())?;
        }
        match self.coordination()? {
            Coordination::WorktreeMissing(_) => {
                let path = format!("{}/{}", self.coordination_folder(), file::LOG);
                Err(Refusal::damaged(&path, "it is missing. Bring it back with `git restore` in that worktree"))
            }
            _ => Ok(()),
        }
    }

    /// Refuses a finalized mission whose status is on a branch that this clone has not fetched.
    /// Starting afresh would give it a second history.
    pub fn require_status_at_hand(&self, status: &Log) -> Result<()> {
        let Some(branch) = self.meta.text("coordination_branch") else { return Ok(()) };
        if self.coordination()? != Coordination::None
            || status.transitions().next().is_some()
            || !self.has(file::LANES)?
        {
            return Ok(());
        }
        Err(Code::StatusReadPathNotFound.because(format!(
            "The packages' status is on the branch {branch}, which is not here. Run `git fetch origin {branch}:{branch}`. \
             If it is lost, remove coordination_branch from meta.json and call `tasks`."
        )))
    }
}
