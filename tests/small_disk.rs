//! A real filesystem that a test can leave with as little room as it likes: a tmpfs, in a mount namespace.

use std::{
    env, fmt,
    panic::{self, AssertUnwindSafe},
    path::PathBuf,
    process::{Command, Stdio},
};

const MOUNTED: &str = "PURRSER_SMALL_DISK";
const ROOMY: &str = "size=256m,nr_inodes=100000";

pub struct SmallDisk(PathBuf);

/// What is left. On a tmpfs a folder takes no block, so only a lack of inodes makes creating one fail.
#[derive(Clone, Copy)]
pub enum Room {
    Blocks(u64),
    Inodes(u64),
}

impl SmallDisk {
    /// Runs the named test again, with its temporary folders on the disk. Only that second run gets one.
    pub fn for_test(name: &str) -> Option<Self> {
        if let Some(folder) = env::var_os(MOUNTED) {
            return Some(Self(folder.into()));
        }
        let folder = tempfile::tempdir().unwrap();
        let mounted = |program: &[&str]| {
            let script = format!(r#"mount -t tmpfs -o {ROOMY} small "$TMPDIR" && exec "$@""#);
            let mut command = Command::new("unshare");
            command.args(["--map-root-user", "--mount", "sh", "-c", &script, "sh"]).args(program);
            command.env("TMPDIR", folder.path()).env(MOUNTED, folder.path()).env("RUST_BACKTRACE", "0");
            command.stderr(Stdio::inherit()).output()
        };
        let trial = mounted(&["true"]);
        assert!(
            trial.as_ref().is_ok_and(|trial| trial.status.success()),
            "nothing was tested: `unshare` cannot mount a tmpfs here: {trial:?}"
        );
        let ourselves = env::current_exe().unwrap();
        let output = mounted(&[ourselves.to_str().unwrap(), "--exact", name, "--ignored", "--nocapture"]).unwrap();
        let said = String::from_utf8_lossy(&output.stdout);
        assert!(output.status.success() && said.contains(" 1 passed"), "{said}");
        None
    }

    /// Does the work with only this much room, and then makes room again.
    pub fn with<T>(&self, room: Room, work: impl FnOnce() -> T) -> T {
        let disk = rustix::fs::statvfs(&self.0).unwrap();
        self.remount(&match room {
            Room::Blocks(left) => format!("nr_blocks={}", disk.f_blocks - disk.f_bfree + left),
            Room::Inodes(left) => format!("nr_inodes={}", disk.f_files - disk.f_ffree + left),
        });
        let outcome = panic::catch_unwind(AssertUnwindSafe(work));
        self.remount(ROOMY);
        outcome.unwrap_or_else(|failure| panic::resume_unwind(failure))
    }

    fn remount(&self, limits: &str) {
        let mut mount = Command::new("mount");
        mount.args(["--options-mode=ignore", "-o", &format!("remount,{limits}")]).arg(&self.0);
        assert!(mount.status().unwrap().success());
    }
}

/// Counts attempts, and goes on after one that panics, so that one run shows every fault.
#[derive(Default)]
pub struct Sweep {
    attempts: usize,
    faults: Vec<String>,
}

impl Sweep {
    /// Tries every amount of room from none, until `attempt` says that it was enough.
    pub fn run(&mut self, name: &str, attempt: impl Fn(Room) -> bool) {
        for room in [Room::Blocks, Room::Inodes] {
            let enough = (0..500).find(|left| {
                self.attempts += 1;
                let outcome = panic::catch_unwind(AssertUnwindSafe(|| attempt(room(*left))));
                outcome.map_err(|_| self.faults.push(format!("{name} {}", room(*left)))) == Ok(true)
            });
            eprintln!("{name} is whole {}", room(enough.expect("no room was enough")));
        }
    }

    pub fn finish(self) {
        let Self { attempts, faults } = self;
        assert!(faults.is_empty(), "{} of {attempts} attempts went wrong: {faults:#?}", faults.len());
        eprintln!("{attempts} attempts");
    }
}

impl fmt::Display for Room {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Blocks(left) => write!(f, "with {left} blocks left"),
            Self::Inodes(left) => write!(f, "with {left} inodes left"),
        }
    }
}
