//! What a path means to someone who follows the project.

use std::path::{Path, PathBuf};

use purrser::{Folders, Project};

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
    /// The project, and that of the tasks if it is another.
    pub roots: Vec<PathBuf>,
    folders: Folders,
}

impl Places {
    pub fn new(missions: &Project, tasks: &Project) -> Self {
        let mut roots = vec![missions.root().to_owned(), tasks.root().to_owned()];
        roots.dedup();
        Self { roots, folders: Folders { tasks: tasks.folders().tasks, ..missions.folders() } }
    }

    pub fn of(&self, path: &Path) -> Place {
        let Folders { missions, worktrees, tasks, .. } = &self.folders;
        let below = |folder| Some(path.strip_prefix(folder).ok()?.iter().map(|name| name.to_str().unwrap_or_default()));
        if let Some(mut names) = below(missions) {
            return names.next().map_or(Place::Missions, |mission| Place::InMission(mission.to_owned()));
        }
        if let Some(mut names) = below(tasks)
            && let Some(task) = names.next()
        {
            return match names.next() {
                // Locks, journals and the snapshot store.
                _ if task.starts_with('.') => Place::Elsewhere,
                None => Place::Task,
                Some(_) => Place::InTask,
            };
        }
        if self.roots.iter().any(|root| path.starts_with(root))
            && [worktrees, tasks].iter().any(|folder| folder.starts_with(path))
        {
            return Place::OnTheWay;
        }
        below(worktrees).and_then(|mut names| self.in_worktree(names.next()?, path)).unwrap_or(Place::Elsewhere)
    }

    /// A coordination worktree has a copy of every mission, but only its own counts.
    fn in_worktree(&self, worktree: &str, path: &Path) -> Option<Place> {
        let mission = worktree.strip_suffix("-coord")?;
        let folder = self.folders.worktrees.join(worktree).join(&self.folders.missions_in_worktree).join(mission);
        match (folder.starts_with(path), path.starts_with(&folder)) {
            (true, true) => Some(Place::Coordinated(mission.to_owned())),
            (true, false) => Some(Place::OnTheWay),
            (false, true) => Some(Place::InMission(mission.to_owned())),
            (false, false) => None,
        }
    }
}
