//! The first half of a restore: all that can fail, done while the project is still untouched.

use std::{collections::BTreeSet, io};

use cap_fs_ext::DirExt;
use cap_std::fs::Dir;
use rayon::prelude::*;

use super::{
    compare::{Difference, Standing},
    meter::Meter,
    objects::{self, Objects},
    syncer::Syncer,
    tree::{self, Content, Node},
    walk,
};
use crate::{
    WriteStep,
    os::{self, files},
};

/// Where a snapshot's files are read from.
pub enum Source<'a> {
    Store(&'a Objects),
    Copies(Dir),
}

/// Writes each difference's old file or link into `scratch`, named by its place in the list.
pub fn stage(root: &Dir, differences: &[Difference], source: &Source, scratch: &Dir, meter: &Meter) -> io::Result<()> {
    for Difference { path, standing, .. } in differences {
        if let Standing::Obstructed(obstacle) = standing {
            let obstacle = String::from_utf8_lossy(obstacle);
            return Err(walk::at(
                path,
                io::Error::other(format!("{obstacle} is in the way, and no checkpoint can hold it. Move it")),
            ));
        }
    }
    for folder in differences.iter().map(|difference| tree::split(&difference.path).0).collect::<BTreeSet<_>>() {
        require_changeable(root, folder).map_err(|error| walk::at(folder, error))?;
    }
    let syncer = Syncer::default();
    let stage_one = |number: usize, Difference { path, then, .. }: &Difference| match then {
        Node::File(content) => {
            meter.observe(WriteStep::Staging)?;
            let staged = scratch.create(number.to_string())?.into_std();
            source.copy(path, content, &staged, meter)?;
            files::set_mode(&staged, content.mode)?;
            syncer.add(staged)
        }
        Node::Link { target } => scratch.symlink_contents(files::path(target), number.to_string()),
        Node::Absent | Node::Folder { .. } => Ok(()),
    };
    walk::in_parallel(|| {
        differences.par_iter().enumerate().try_for_each(|(number, difference)| {
            meter.count_paths(1)?;
            stage_one(number, difference).map_err(|error| walk::at(&difference.path, error))
        })
    })?;
    syncer.finish(scratch)
}

impl Source<'_> {
    fn copy(&self, path: &[u8], content: &Content, to: &std::fs::File, meter: &Meter) -> io::Result<()> {
        let copied = match self {
            Self::Store(objects) => objects.copy(&content.hash, to, meter)?,
            Self::Copies(folder) => {
                let (copy, found) = files::open_regular(folder, files::path(path)).map_err(|_| objects::damaged())?;
                meter.copy(copy, to, found.len())?
            }
        };
        if copied == (content.hash, content.size) { Ok(()) } else { Err(objects::damaged()) }
    }
}

/// A folder that is only marked read-only is no obstacle to its owner. One that is missing will be made.
fn require_changeable(root: &Dir, path: &[u8]) -> io::Result<()> {
    let Ok(folder) = open_folder(root, path) else { return Ok(()) };
    match os::require_writable(&folder) {
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied && files::is_ours(&folder.dir_metadata()?) => {
            Ok(())
        }
        outcome => outcome,
    }
}

/// Never through a link.
pub fn open_folder(root: &Dir, path: &[u8]) -> io::Result<Dir> {
    let mut names = path.split(|byte| *byte == b'/').filter(|name| !name.is_empty());
    names.try_fold(root.try_clone()?, |folder, name| folder.open_dir_nofollow(files::path(name)))
}
