use std::{
    env, io,
    path::{Path, PathBuf},
    sync::Arc,
    time::Instant,
};

use serde_json::Value;

use crate::{
    Envelope, ErrorCode, Options, Runtime, call,
    catalog::Verb,
    git::Repository,
    requests::Request,
    store::layout::{MISSIONS, SETTINGS, TASKS, WORKTREES},
    telemetry,
};

/// A folder that verbs are called on.
#[derive(Clone)]
pub struct Project {
    pub(crate) root: Arc<Path>,
    pub(crate) from_worktree: bool,
    pub(crate) options: Arc<Options>,
    pub(crate) runtime: Option<Arc<Runtime>>,
}

/// Where a project keeps what its verbs change. None of them need exist yet.
pub struct Folders {
    /// One folder for each mission.
    pub missions: PathBuf,
    /// The missions' worktrees.
    pub worktrees: PathBuf,
    /// Where the missions are in each of those, relative to its top.
    pub missions_in_worktree: PathBuf,
    /// One folder for each task.
    pub tasks: PathBuf,
}

impl Project {
    /// Opens the project in this folder. A lane's worktree stands for the project that owns it.
    pub fn open(folder: impl AsRef<Path>) -> io::Result<Self> {
        let folder = existing_folder(folder.as_ref())?;
        Ok(lane_owner(&folder).map_or_else(|| Self::at(&folder, false), |owner| Self::at(owner, true)))
    }

    /// Opens the project that this folder is in: the nearest one with `.kittify` or `.git`, else
    /// the folder itself. A linked worktree stands for its main checkout.
    pub fn discover(folder: impl AsRef<Path>) -> io::Result<Self> {
        let folder = existing_folder(folder.as_ref())?;
        if let Some(owner) = lane_owner(&folder) {
            return Ok(Self::at(owner, true));
        }
        // Spec Kitty keeps its own settings in `~/.kittify`, which is no project.
        let home = env::home_dir().and_then(|home| home.canonicalize().ok());
        let mut candidates = folder.ancestors().take_while(|folder| Some(*folder) != home.as_deref());
        let Some(root) = candidates.find(|folder| folder.join(SETTINGS).is_dir() || folder.join(".git").exists())
        else {
            if Some(&folder) == home.as_ref() {
                return Err(io::Error::other("the home folder is not a project; go to one, or name it with --project"));
            }
            return Ok(Self::at(&folder, false));
        };
        let main = Repository::find(root).and_then(|repository| repository.main_checkout());
        Ok(main
            .filter(|main| main.join(SETTINGS).is_dir())
            .map_or_else(|| Self::at(root, false), |main| Self::at(&main, true)))
    }

    /// Opens exactly this folder. A task covers the files where it is, so a worktree stands for itself.
    pub fn open_for_tasks(folder: impl AsRef<Path>) -> io::Result<Self> {
        Ok(Self::at(&existing_folder(folder.as_ref())?, false))
    }

    /// Opens the nearest folder with `.agent/state`, `.git` or `.kittify`, else the folder itself.
    /// It is never the home folder or the filesystem's root.
    pub fn discover_for_tasks(folder: impl AsRef<Path>) -> io::Result<Self> {
        let folder = existing_folder(folder.as_ref())?;
        let home = env::home_dir().and_then(|home| home.canonicalize().ok());
        let candidates =
            folder.ancestors().take_while(|folder| folder.parent().is_some() && Some(*folder) != home.as_deref());
        let is_marked = |folder: &&Path| [TASKS, ".git", SETTINGS].iter().any(|mark| folder.join(mark).exists());
        let root = candidates.clone().find(is_marked).or(candidates.clone().next());
        let refusal = || {
            io::Error::other(format!(
                "{} is not taken for a project; go to one, or name it with --project",
                folder.display()
            ))
        };
        root.map(|root| Self::at(root, false)).ok_or_else(refusal)
    }

    fn at(root: &Path, from_worktree: bool) -> Self {
        Self { root: root.into(), from_worktree, options: Arc::default(), runtime: None }
    }

    /// The same project with other grants and limits.
    #[must_use]
    pub fn with(&self, options: Options) -> Self {
        Self { options: Arc::new(options), ..self.clone() }
    }

    /// The project's absolute path.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The folders to watch for changes.
    pub fn folders(&self) -> Folders {
        let prefix = Repository::find(&self.root).map(|repository| repository.prefix).unwrap_or_default();
        let [missions, worktrees, tasks] = [MISSIONS, WORKTREES, TASKS].map(|folder| self.root.join(folder));
        Folders { missions, worktrees, missions_in_worktree: Path::new(&prefix).join(MISSIONS), tasks }
    }

    /// The grants and limits in force.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// Calls a verb. It blocks until the reply, or until the time limit.
    pub fn call<R: Request>(&self, request: &R) -> Envelope {
        self.invoke(R::verb(), serde_json::to_value(request).expect("requests hold only JSON types"))
    }

    /// Calls a verb by name, with an object as [`schema::request`](crate::schema::request) describes it.
    pub fn call_json(&self, verb: &str, request: Value) -> Envelope {
        let Some(found) = Verb::named(verb) else {
            let message = format!("There is no verb `{verb}`. `contract-version` lists them.");
            return Envelope::failure("unknown", ErrorCode::UsageError, message);
        };
        // A caller that used an alias finds it in the reply.
        Envelope { command: format!("orchestrator-api.{verb}"), ..self.invoke(found, request) }
    }

    /// Calls a verb from the catalog.
    pub fn invoke(&self, verb: &'static Verb, request: Value) -> Envelope {
        let began = Instant::now();
        let reply = call::call(self, verb, request);
        telemetry::report(verb, &reply, began.elapsed());
        reply
    }

    /// The same project with another component in the sandbox, for testing the sandbox.
    #[doc(hidden)]
    #[must_use]
    pub fn with_runtime(&self, runtime: Arc<Runtime>) -> Self {
        Self { runtime: Some(runtime), ..self.clone() }
    }
}

fn existing_folder(path: &Path) -> io::Result<PathBuf> {
    let named = |error: io::Error| io::Error::new(error.kind(), format!("{}: {error}", path.display()));
    let folder = path.canonicalize().map_err(named)?;
    if folder.is_dir() { Ok(folder) } else { Err(named(io::ErrorKind::NotADirectory.into())) }
}

/// The project whose `.worktrees` holds this folder.
fn lane_owner(folder: &Path) -> Option<&Path> {
    let worktrees = folder.ancestors().skip(1).find(|folder| folder.ends_with(WORKTREES))?;
    worktrees.parent().filter(|owner| owner.join(SETTINGS).is_dir() || owner.join(MISSIONS).is_dir())
}
