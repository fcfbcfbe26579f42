use std::{
    fs::File,
    io,
    sync::{Mutex, PoisonError},
};

use cap_std::fs::Dir;

use crate::os::{self, files};

/// The most files to hold open. Past this many, one sync of the filesystem is faster anyway.
const MOST_WAITING: usize = 128;

/// Makes any number of new files durable. Their syncs wait for the end, so that the writes overlap.
#[derive(Default)]
pub struct Syncer(Mutex<Vec<File>>);

impl Syncer {
    pub fn add(&self, file: File) -> io::Result<()> {
        os::start_writeback(&file);
        let mut waiting = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if waiting.len() < MOST_WAITING {
            waiting.push(file);
        } else if !files::CAN_SYNC_FILESYSTEM {
            drop(waiting);
            file.sync_all()?;
        }
        Ok(())
    }

    pub fn finish(self, filesystem: &Dir) -> io::Result<()> {
        let waiting = self.0.into_inner().unwrap_or_else(PoisonError::into_inner);
        if waiting.len() == MOST_WAITING && files::CAN_SYNC_FILESYSTEM {
            return files::sync_filesystem(filesystem);
        }
        waiting.iter().try_for_each(File::sync_all)
    }
}
