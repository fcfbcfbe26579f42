//! `.agent/state`, where tasks are kept. Nothing of theirs goes into `.git` or `.kittify`.

use std::{fs::File, io, time::Instant};

use cap_std::fs::Dir;

use super::{
    folders,
    layout::TASKS,
    lock::{self, Sharing},
};
use crate::os::files;

const IGNORE_FILE: &str = ".gitignore";

/// It holds copies of the project's files, so it is private to the user and hidden from git.
pub fn create_home(root: &Dir) -> io::Result<Dir> {
    let home = folders::create(root, TASKS)?;
    if !home.symlink_metadata(IGNORE_FILE).is_ok_and(|found| found.len() > 0) {
        files::set_mode(&files::folder_handle(&home)?, files::OWNER_ACCESS)?;
        home.write(IGNORE_FILE, "*\n")?;
    }
    Ok(home)
}

/// The lock is on the task's folder itself.
pub fn lock(root: &Dir, task: &str, patience: Instant) -> io::Result<File> {
    let folder = files::folder_handle(&folders::create(&create_home(root)?, task)?)?;
    lock::wait_for(&folder, Sharing::Exclusive, patience).map(|()| folder)
}
