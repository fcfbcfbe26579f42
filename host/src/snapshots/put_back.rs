//! The second half of a restore: removals and renames. Each leaves a path either old or new.

use std::{
    collections::{BTreeMap, BTreeSet},
    io::{self, ErrorKind},
    path::Path,
};

use cap_std::fs::Dir;

use super::{
    compare::Difference,
    meter::Meter,
    stage::open_folder,
    tree::{self, Node},
    walk::{self, Found},
};
use crate::{
    WriteStep,
    os::{self, files},
};

/// Beside a file that is on another filesystem than the store, for as long as it is being copied.
const CROSSING: &str = ".purrser-restoring";

struct Writer<'a> {
    root: &'a Dir,
    /// The folder of the last change. Changes to one folder come together.
    current: Option<(&'a [u8], Dir)>,
    touched: BTreeSet<&'a [u8]>,
    /// What to leave each folder with. Until then its owner may write to it.
    modes: BTreeMap<&'a [u8], u32>,
}

pub fn put_back(root: &Dir, differences: &[Difference], staged: &Dir, meter: &Meter) -> io::Result<()> {
    let mut writer = Writer { root, current: None, touched: BTreeSet::new(), modes: BTreeMap::new() };
    let step = |difference: &Difference, changed: io::Result<bool>| {
        if changed.map_err(|error| walk::at(&difference.path, error))? {
            meter.observe(WriteStep::Renamed)?;
        }
        meter.count_paths(1)
    };
    let mut change_all = || {
        differences.iter().rev().try_for_each(|difference| step(difference, writer.clear(difference)))?;
        differences
            .iter()
            .enumerate()
            .try_for_each(|(number, difference)| step(difference, writer.place(difference, staged, number)))
    };
    let changed = change_all();
    changed.and(writer.finish())
}

impl<'a> Writer<'a> {
    fn parent<'p: 'a>(&mut self, path: &'p [u8]) -> io::Result<(&Dir, &'p [u8])> {
        let (parent, name) = tree::split(path);
        if self.current.as_ref().is_none_or(|(current, _)| *current != parent) {
            let folder = open_folder(self.root, parent)?;
            let found = folder.dir_metadata()?;
            let mode = files::mode(&found);
            if mode & files::OWNER_ACCESS != files::OWNER_ACCESS && files::is_ours(&found) {
                files::set_mode(&files::folder_handle(&folder)?, mode | files::OWNER_ACCESS)?;
                self.modes.entry(parent).or_insert(mode);
            }
            self.touched.insert(parent);
            self.current = Some((parent, folder));
        }
        Ok((&self.current.as_ref().expect("just opened").1, name))
    }

    /// Removes what a rename cannot simply replace.
    fn clear(&mut self, Difference { path, then, now, .. }: &'a Difference) -> io::Result<bool> {
        if now.is_file_or_link() && !then.is_file_or_link() {
            let (folder, name) = self.parent(path)?;
            require_as_saved(folder, name, *now)?;
            folder.remove_file(files::path(name))?;
        } else if now.is_folder() && !matches!(then, Node::Folder { .. }) {
            let (folder, name) = self.parent(path)?;
            match folder.remove_dir(files::path(name)) {
                // It also holds files that the snapshot does not speak for.
                Err(error) if error.kind() == ErrorKind::DirectoryNotEmpty && *then == Node::Absent => {
                    return Ok(false);
                }
                removed => removed?,
            }
            self.modes.remove(&path[..]);
            self.touched.remove(&path[..]);
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn place(
        &mut self,
        Difference { path, then, now, .. }: &'a Difference,
        staged: &Dir,
        number: usize,
    ) -> io::Result<bool> {
        match then {
            Node::Absent => return Ok(false),
            Node::Folder { mode } => {
                if !now.is_folder() {
                    let (folder, name) = self.parent(path)?;
                    folder.create_dir(files::path(name))?;
                    files::set_mode(&files::folder_handle(&open_folder(folder, name)?)?, mode | files::OWNER_ACCESS)?;
                }
                self.modes.insert(path, *mode);
            }
            Node::File(_) | Node::Link { .. } => {
                let (folder, name) = self.parent(path)?;
                require_as_saved(folder, name, if now.is_folder() { Found::Absent } else { *now })?;
                match staged.rename(number.to_string(), folder, files::path(name)) {
                    Err(error) if error.kind() == ErrorKind::CrossesDevices => {
                        cross(staged, number, then, folder, files::path(name))?
                    }
                    renamed => renamed?,
                }
            }
        }
        Ok(true)
    }

    fn finish(self) -> io::Result<()> {
        for (path, mode) in self.modes.iter().rev() {
            let set =
                open_folder(self.root, path).and_then(|folder| files::set_mode(&files::folder_handle(&folder)?, *mode));
            set.map_err(|error| walk::at(path, error))?;
        }
        self.touched.iter().try_for_each(|path| os::sync_folder(&open_folder(self.root, path)?))
    }
}

/// What was written since the undo checkpoint is in no checkpoint, so it must not be replaced.
fn require_as_saved(folder: &Dir, name: &[u8], saved: Found) -> io::Result<()> {
    let is_same = match (saved, Found::at(folder, name)?) {
        (Found::File { size, stamp, .. }, Found::File { size: now, stamp: fresh, .. }) => {
            size == now && stamp.is_same_write(&fresh)
        }
        (saved, now) => saved == now,
    };
    if is_same { Ok(()) } else { Err(io::Error::other("something wrote to it during the restore")) }
}

fn cross(staged: &Dir, number: usize, node: &Node, folder: &Dir, name: &Path) -> io::Result<()> {
    // An interrupted restore may have left one.
    let _ = folder.remove_file(CROSSING);
    let copied = match node {
        Node::Link { target } => folder.symlink_contents(files::path(target), CROSSING),
        _ => staged.copy(number.to_string(), folder, CROSSING).and_then(|_| folder.open(CROSSING)?.sync_all()),
    };
    copied.and_then(|()| folder.rename(CROSSING, folder, name)).inspect_err(|_| drop(folder.remove_file(CROSSING)))
}
