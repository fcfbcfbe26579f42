//! The store's folder, `.agent/state/.store`, and the lock on it that all tasks share.

use std::{fs::File, io, time::Instant};

use cap_std::fs::Dir;

use super::{
    objects::{self, Hash, Objects},
    pack, walk,
};
use crate::{
    os::{self, files},
    store::{
        folders,
        layout::SNAPSHOTS,
        lock::{self, Sharing},
        tasks,
    },
};

const PACKS: &str = "packs";
/// What is being staged or deleted. Whoever gets the lock may empty it.
const SCRATCH: &str = "scratch";
/// The last snapshot of a scope, which spares a new task from reading every file.
const HINT: &str = "hint";

pub struct Vault {
    folder: Dir,
    pub objects: Objects,
    /// Saves and comparisons share it. A restore or a prune has it alone.
    pub sharing: Sharing,
    _lock: File,
}

impl Vault {
    pub fn open(root: &Dir, sharing: Sharing, may_write: bool, patience: Instant) -> io::Result<Self> {
        let open = |parent, path| {
            if may_write {
                folders::create(parent, path)
            } else {
                folders::open(parent, path)?.ok_or_else(objects::damaged)
            }
        };
        if may_write {
            tasks::create_home(root)?;
        }
        let folder = open(root, SNAPSHOTS)?;
        let lock = files::folder_handle(&folder)?;
        lock::wait_for(&lock, sharing, patience)?;
        let packs = open(&folder, PACKS)?;
        if may_write {
            pack::sweep(&packs)?;
            let scratch = open(&folder, SCRATCH)?;
            // Another save may be sweeping too, and what stays is swept next time.
            objects::names(&scratch, "")?.iter().for_each(|name| drop(scratch.remove_dir_all(name)));
        }
        let objects = Objects::open(packs).map_err(|error| walk::at(SNAPSHOTS.as_bytes(), error))?;
        Ok(Self { folder, objects, sharing, _lock: lock })
    }

    pub fn scratch(&self) -> io::Result<Scratch> {
        let (parent, name) = (folders::create(&self.folder, SCRATCH)?, scratch_name());
        parent.create_dir(&name)?;
        Ok(Scratch { dir: parent.open_dir(&name)?, parent, name })
    }

    /// Deletes a folder in one step: it is never seen half empty.
    pub fn discard(&self, parent: &Dir, name: &str) -> io::Result<()> {
        let (scratch, doomed) = (folders::create(&self.folder, SCRATCH)?, scratch_name());
        match parent.rename(name, &scratch, &doomed) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
            moved => moved?,
        }
        os::sync_folder(parent)?;
        // What stays is swept.
        let _ = scratch.remove_dir_all(doomed);
        Ok(())
    }

    pub fn hint(&self) -> Option<Hash> {
        let mut hash = Hash::default();
        io::Read::read_exact(&mut files::open_regular(&self.folder, HINT.as_ref()).ok()?.0, &mut hash)
            .ok()
            .map(|()| hash)
    }

    /// A hint that is lost or torn names no snapshot, and only costs time.
    pub fn leave_hint(&self, id: &Hash) {
        let file = self.folder.open_with(HINT, cap_std::fs::OpenOptions::new().create(true).write(true));
        let _ = file.and_then(|mut file| io::Write::write_all(&mut file, id));
    }
}

fn scratch_name() -> String {
    format!("{:016x}", fastrand::u64(..))
}

/// A folder that is removed when it is dropped.
pub struct Scratch {
    pub dir: Dir,
    parent: Dir,
    name: String,
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // What stays is swept.
        let _ = self.parent.remove_dir_all(&self.name);
    }
}
