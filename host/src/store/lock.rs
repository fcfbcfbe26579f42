//! Kernel locks, which end with the process that holds them and so are never stale.

use std::{
    fs::{self, File, TryLockError},
    io,
    path::Path,
    thread,
    time::{Duration, Instant},
};

use super::layout::SETTINGS;
use crate::os;

#[derive(Clone, Copy, PartialEq)]
pub enum Sharing {
    Shared,
    Exclusive,
}

/// Takes the lock file at this path. It is the same lock that Spec Kitty takes.
pub fn lock_file(path: &Path, patience: Instant) -> io::Result<File> {
    loop {
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        let file = File::options().create(true).append(true).open(path)?;
        wait_for(&file, Sharing::Exclusive, patience)?;
        // Some holders delete the file as they release it.
        if os::is_still_at(&file, path)? {
            return Ok(file);
        }
    }
}

/// Takes the lock that readers share and that renames exclude. It is on the project's folder, so
/// that reading creates no file.
pub fn lock_view(root: &Path, sharing: Sharing, patience: Instant) -> io::Result<File> {
    // A writer holds the turnstile while it waits, so a stream of readers cannot starve it.
    let turnstile = File::open(root.join(SETTINGS)).ok();
    turnstile.as_ref().map_or(Ok(()), |turnstile| wait_for(turnstile, sharing, patience))?;
    let view = File::open(root)?;
    wait_for(&view, sharing, patience)?;
    Ok(view)
}

/// Polls, because a blocking lock could not give up at the deadline.
pub fn wait_for(file: &File, sharing: Sharing, patience: Instant) -> io::Result<()> {
    let mut pause = Duration::from_micros(50);
    loop {
        let attempt = match sharing {
            Sharing::Shared => file.try_lock_shared(),
            Sharing::Exclusive => file.try_lock(),
        };
        match attempt {
            Ok(()) => return Ok(()),
            Err(TryLockError::Error(error)) => return Err(error),
            Err(TryLockError::WouldBlock) if Instant::now() >= patience => return Err(io::ErrorKind::TimedOut.into()),
            Err(TryLockError::WouldBlock) => thread::sleep(pause),
        }
        pause = (pause * 2).min(Duration::from_millis(4));
    }
}
