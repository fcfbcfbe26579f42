//! What a path means to someone who follows the project.

use std::path::{Path, PathBuf};

const MISSIONS: &str = "kitty-specs";

pub enum Place {
    /// It may come to hold missions or tasks, among much else.
    OnTheWay,
    /// `kitty-specs` itself.
    Missions,
    /// A mission's folder in its coordination worktree.
    Coordinated(String),
    /// Anything else that belongs to a mission.
    InMission(String),
    /// A task's folder.
    Task,
    /// Inside a task's folder.
    InTask,
    Elsewhere,
}

pub struct Places {
    root: PathBuf,
    /// The project's place in its repository, and so in each worktree.
    prefix: PathBuf,
}

impl Places {
    pub fn new(root: &Path) -> Self {
        let repository = root.ancestors().find(|folder| folder.join(".git").exists());
        let prefix = repository.and_then(|repository| root.strip_prefix(repository).ok()).unwrap_or(Path::new(""));
        Self { root: root.to_owned(), prefix: prefix.to_owned() }
    }

    pub fn of(&self, path: &Path) -> Place {
        let Ok(path) = path.strip_prefix(&self.root) else { return Place::Elsewhere };
        let names: Vec<_> = path.iter().map(|name| name.to_str().unwrap_or_default()).collect();
        match names[..] {
            [] | [".worktrees"] | [".agent"] | [".agent", "state"] => Place::OnTheWay,
            [MISSIONS] => Place::Missions,
            [MISSIONS, mission, ..] => Place::InMission(mission.to_owned()),
            [".worktrees", worktree, ref rest @ ..] => self.in_worktree(worktree, &rest.iter().collect::<PathBuf>()),
            // Locks, journals and the snapshot store.
            [".agent", "state", name, ..] if name.starts_with('.') => Place::Elsewhere,
            [".agent", "state", _] => Place::Task,
            [".agent", "state", ..] => Place::InTask,
            _ => Place::Elsewhere,
        }
    }

    /// A coordination worktree has a copy of every mission, but only its own counts.
    fn in_worktree(&self, worktree: &str, path: &Path) -> Place {
        let Some(mission) = worktree.strip_suffix("-coord") else { return Place::Elsewhere };
        let folder = self.prefix.join(MISSIONS).join(mission);
        match (folder.starts_with(path), path.starts_with(&folder)) {
            (true, true) => Place::Coordinated(mission.to_owned()),
            (true, false) => Place::OnTheWay,
            (false, true) => Place::InMission(mission.to_owned()),
            (false, false) => Place::Elsewhere,
        }
    }
}
