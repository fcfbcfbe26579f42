use std::{
    io,
    path::PathBuf,
    sync::Arc,
    time::{Duration, SystemTime},
};

/// What calls may do, and how long they may take.
#[derive(Clone)]
pub struct Options {
    /// Default: everything.
    pub grants: Grants,
    /// Default: 30 seconds, or 600 for verbs that make or merge worktrees. A checkpoint gets 5 and a
    /// restore 10, and those grow with the files to copy.
    pub timeout: Option<Duration>,
    /// About one unit for each WebAssembly instruction. Default: 200 billion.
    pub fuel: u64,
    /// The most memory that the component may use, in bytes. Default: 512 MiB.
    pub memory: usize,
    /// A fixed time for the component's clock.
    pub clock: Option<SystemTime>,
    /// A seed for the component's ids. With a fixed clock, it makes a call repeatable.
    pub seed: Option<u64>,
    /// The program that git is told to run as a merge driver. Default: `purrser`, from `PATH`.
    pub merge_driver: PathBuf,
    /// Sees each step of the write path.
    pub observer: Option<WriteObserver>,
    /// Hears ten times a second from a checkpoint or a restore that takes long.
    pub progress: Option<ProgressObserver>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            grants: Grants::ALL,
            timeout: None,
            fuel: 200_000_000_000,
            memory: 512 << 20,
            clock: None,
            seed: None,
            merge_driver: "purrser".into(),
            observer: None,
            progress: None,
        }
    }
}

/// What the component may do besides reading the state folders. Read verbs get neither.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grants {
    /// Change files in the state folders.
    pub write: bool,
    /// Commit, and make branches and worktrees. It has no effect without `write`.
    pub git: bool,
}

impl Grants {
    /// Reading only.
    pub const READ: Self = Self { write: false, git: false };
    /// Writes, which are left uncommitted.
    pub const WRITE: Self = Self { write: true, git: false };
    /// Writes and git.
    pub const ALL: Self = Self { write: true, git: true };
}

/// Called with the [`Progress`] of long work, on any thread.
pub type ProgressObserver = Arc<dyn Fn(Progress) + Send + Sync>;

/// How much a call has done so far.
#[derive(Clone, Copy, Debug)]
pub struct Progress {
    /// The files and folders looked at.
    pub paths: u64,
    /// The bytes read.
    pub bytes: u64,
}

/// Called at each [`WriteStep`]. An error fails that step, which is how faults are tested.
pub type WriteObserver = Arc<dyn Fn(WriteStep) -> io::Result<()> + Send + Sync>;

/// A point on the write path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum WriteStep {
    /// A file is about to be staged.
    Staging,
    /// Every file is staged and synced. The project is unchanged.
    Staged,
    /// The journal is on disk, so the change will be made whatever happens. A change of one file needs none.
    Journaled,
    /// One file is in place.
    Renamed,
    /// Every file is in place.
    Published,
    /// A git command that changes a branch, the index or a worktree is about to start.
    GitStarting,
    /// That command has ended.
    GitEnded,
}
