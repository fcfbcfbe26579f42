use std::{
    fs::File,
    io,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

use cap_std::fs::Dir;

use crate::os::files;

/// Past this many files, one sync of the filesystem is faster than a sync of each.
const MOST_SINGLY: usize = 128;

/// Makes any number of new files durable.
#[derive(Default)]
pub struct Syncer(AtomicUsize);

impl Syncer {
    pub fn add(&self, file: &File) -> io::Result<()> {
        if self.0.fetch_add(1, Relaxed) < MOST_SINGLY || !files::CAN_SYNC_FILESYSTEM { file.sync_all() } else { Ok(()) }
    }

    pub fn finish(&self, filesystem: &Dir) -> io::Result<()> {
        if self.0.load(Relaxed) > MOST_SINGLY { files::sync_filesystem(filesystem) } else { Ok(()) }
    }
}
