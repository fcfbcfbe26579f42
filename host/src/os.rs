//! Everything that is particular to Unix.

pub mod files;
#[cfg(feature = "cli")]
pub mod program;
#[cfg(feature = "cli")]
pub mod signals;

use std::{
    fs::{File, Metadata},
    io,
    os::unix::{fs::MetadataExt, process::CommandExt},
    path::Path,
    process::{Child, Command, ExitStatus},
    sync::mpsc,
    thread,
    time::{Duration, Instant},
};

use cap_std::fs::Dir;
use rustix::{
    io::{FdFlags, fcntl_setfd, retry_on_intr},
    mm::{MprotectFlags, mprotect},
    process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, setsid, waitid},
};

/// Lets Wasmtime run machine code straight from the executable, without copying it.
pub struct InPlaceCode;

impl InPlaceCode {
    /// macOS does not let a signed binary make its own data executable.
    pub fn suits(code: &[u8]) -> bool {
        cfg!(target_os = "linux") && code.as_ptr().addr().is_multiple_of(rustix::param::page_size())
    }
}

impl wasmtime::CustomCodeMemory for InPlaceCode {
    fn required_alignment(&self) -> usize {
        rustix::param::page_size()
    }

    fn publish_executable(&self, start: *const u8, length: usize) -> wasmtime::Result<()> {
        protect(start, length, MprotectFlags::READ | MprotectFlags::EXEC)
    }

    fn unpublish_executable(&self, start: *const u8, length: usize) -> wasmtime::Result<()> {
        protect(start, length, MprotectFlags::READ)
    }
}

fn protect(start: *const u8, length: usize, flags: MprotectFlags) -> wasmtime::Result<()> {
    // SAFETY: Wasmtime passes whole pages of the code that it was given, and they stay readable.
    Ok(unsafe { mprotect(start.cast_mut().cast(), length, flags) }?)
}

/// Gives the child no terminal to prompt on, and a group to end it by.
pub fn isolate(command: &mut Command) {
    // Leaving a terminal takes a full fork, which is slower, so it is done only if there is one.
    if File::open("/dev/tty").is_ok() {
        // SAFETY: `setsid` is safe between fork and exec.
        unsafe { command.pre_exec(|| Ok(setsid().map(drop)?)) };
    } else {
        command.process_group(0);
    }
}

/// Starts a child that holds these locks too, so that they outlast this process if that is killed.
pub fn spawn_holding(command: &mut Command, locks: &[&File]) -> io::Result<Child> {
    let set = |flags| locks.iter().try_for_each(|lock| fcntl_setfd(lock, flags));
    let child = set(FdFlags::empty()).map_err(io::Error::from).and_then(|()| command.spawn());
    // The child must be waited for, even if this fails.
    let _ = set(FdFlags::CLOEXEC);
    child
}

/// What becomes of the background jobs of a child that has exited.
#[derive(Clone, Copy)]
pub enum Leftovers {
    Spare,
    #[cfg_attr(not(feature = "cli"), expect(dead_code, reason = "only the command line runs agents"))]
    End,
}

/// Waits for an [`isolate`]d child. At the deadline it ends the child and all that it started, and
/// gives `None`.
pub fn wait_or_end(mut child: Child, deadline: Instant, leftovers: Leftovers) -> io::Result<Option<ExitStatus>> {
    let group = Pid::from_child(&child);
    let (sender, exited) = mpsc::channel();
    // The child is not reaped until the end, so its id cannot pass to another process meanwhile.
    let options = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
    thread::Builder::new().spawn(move || sender.send(retry_on_intr(|| waitid(WaitId::Pid(group), options)).is_ok()))?;
    if exited.recv_timeout(deadline.saturating_duration_since(Instant::now())).is_ok() {
        if let Leftovers::End = leftovers {
            let _ = kill_process_group(group, Signal::KILL);
        }
        return child.wait().map(Some);
    }
    // A polite signal first lets git remove its lock files. Either may find the group already gone.
    let _ = kill_process_group(group, Signal::TERM);
    let _ = exited.recv_timeout(Duration::from_millis(100));
    let _ = kill_process_group(group, Signal::KILL);
    child.wait().map(|_| None)
}

/// A file with no name. On Linux it is in memory, so it works on a full disk too.
pub fn scratch_file() -> io::Result<File> {
    #[cfg(target_os = "linux")]
    return Ok(rustix::fs::memfd_create("purrser", rustix::fs::MemfdFlags::CLOEXEC)?.into());
    #[cfg(not(target_os = "linux"))]
    return tempfile::tempfile();
}

/// Makes the entries of a folder durable.
pub fn sync_folder(folder: &Dir) -> io::Result<()> {
    // A `Dir` may be a path-only descriptor, which cannot be synced.
    Ok(rustix::fs::fsync(files::folder_handle(folder)?)?)
}

/// Whether a rename can go from one folder to the other.
pub fn same_filesystem(one: &Dir, other: &Dir) -> io::Result<bool> {
    Ok(rustix::fs::fstat(one)?.st_dev == rustix::fs::fstat(other)?.st_dev)
}

/// Whether the path still names this open file.
pub fn is_still_at(file: &File, path: &Path) -> io::Result<bool> {
    let open = file.metadata()?;
    Ok(path.metadata().is_ok_and(|named| (named.dev(), named.ino()) == (open.dev(), open.ino())))
}

/// When the file last changed, in seconds and nanoseconds. Unlike its modification time, no program can set that.
pub fn change_time(found: &Metadata) -> (i64, i64) {
    (found.ctime(), found.ctime_nsec())
}

/// Quotes a word for the shell that git runs merge drivers in.
pub fn shell_quoted(word: &str) -> String {
    format!("'{}'", word.replace('\'', r"'\''"))
}

/// Starts writing a file out without waiting, so that syncing many files overlaps.
pub fn start_writeback(file: &impl std::os::fd::AsFd) {
    // Only a hint: the sync that follows reports any error.
    #[cfg(target_os = "linux")]
    let _ = rustix::fs::fadvise(file, 0, None, rustix::fs::Advice::DontNeed);
    #[cfg(not(target_os = "linux"))]
    let _ = file;
}

/// Fails unless this user may add and remove files in the folder.
pub fn require_writable(folder: &Dir) -> io::Result<()> {
    Ok(rustix::fs::accessat(folder, ".", rustix::fs::Access::WRITE_OK, rustix::fs::AtFlags::empty())?)
}
