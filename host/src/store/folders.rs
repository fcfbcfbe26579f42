//! Walks to a folder without following a link.

use std::io;

use cap_fs_ext::DirExt;
use cap_std::fs::Dir;

use crate::os;

/// The kind of error that means "a link is in the way".
pub const LINK: io::ErrorKind = io::ErrorKind::InvalidInput;

pub fn link_error(path: &str) -> io::Error {
    io::Error::new(LINK, format!("{path} is a symbolic link, and nothing is written through one"))
}

/// A path's folder and its file name.
pub fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

/// The deepest folder on this path that exists, and the names below it that do not.
pub fn deepest<'a>(root: &Dir, path: &'a str) -> io::Result<(Dir, Vec<&'a str>)> {
    let names: Vec<_> = path.split('/').filter(|name| !name.is_empty()).collect();
    let mut folder = root.try_clone()?;
    for (depth, name) in names.iter().enumerate() {
        match folder.open_dir_nofollow(name) {
            Ok(next) => folder = next,
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok((folder, names[depth..].to_vec())),
            Err(_) if folder.symlink_metadata(name)?.is_symlink() => {
                return Err(link_error(&names[..=depth].join("/")));
            }
            Err(error) => return Err(error),
        }
    }
    Ok((folder, Vec::new()))
}

pub fn open(root: &Dir, path: &str) -> io::Result<Option<Dir>> {
    let (folder, missing) = deepest(root, path)?;
    Ok(missing.is_empty().then_some(folder))
}

/// Opens the folder, and durably creates what is missing of it.
pub fn create(root: &Dir, path: &str) -> io::Result<Dir> {
    let (mut folder, missing) = deepest(root, path)?;
    for name in missing {
        match folder.create_dir(name) {
            Err(error) if error.kind() != io::ErrorKind::AlreadyExists => return Err(error),
            _ => os::sync_folder(&folder)?,
        }
        folder = folder.open_dir_nofollow(name)?;
    }
    Ok(folder)
}
