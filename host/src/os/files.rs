//! Names, modes and inodes, as Unix has them.

use std::{
    ffi::OsStr,
    fs::{File, Permissions},
    io,
    os::unix::{ffi::OsStrExt, fs::PermissionsExt},
    path::Path,
};

use cap_std::fs::{Dir, Metadata, MetadataExt};
pub use rustix::fs::FileType;
use rustix::fs::{AtFlags, Mode, OFlags};
use serde::{Deserialize, Serialize};

/// What the owner needs to list a folder and to change its entries.
pub const OWNER_ACCESS: u32 = 0o700;

/// Which file this is, and when it was last touched. No program can set the change time back.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Stamp {
    device: u64,
    inode: u64,
    modified: (i64, i64),
    changed: (i64, i64),
}

impl Stamp {
    pub fn of(found: &Metadata) -> Self {
        let (modified, changed) = ((found.mtime(), found.mtime_nsec()), (found.ctime(), found.ctime_nsec()));
        Self { device: found.dev(), inode: found.ino(), modified, changed }
    }

    /// Whether any write after `clock` was created must give this file another stamp.
    pub fn predates(&self, clock: &Self) -> bool {
        // Another filesystem may count time in steps of two seconds.
        let margin = if self.shares_device(clock) { 0 } else { 3 };
        self.changed < (clock.changed.0 - margin, clock.changed.1)
    }

    pub fn shares_device(&self, other: &Self) -> bool {
        self.device == other.device
    }

    /// Leaves out the change time, which also moves when another hard link is removed.
    pub fn is_same_write(&self, other: &Self) -> bool {
        (self.inode, self.modified) == (other.inode, other.modified)
    }
}

/// The type, mode, size and stamp of one of a folder's own entries. A walk spends most of its time
/// here, and a single name needs none of cap-std's path resolution.
#[allow(clippy::unnecessary_cast, reason = "the fields' types differ between systems")]
pub fn look(folder: &Dir, name: &[u8]) -> io::Result<(FileType, u32, u64, Stamp)> {
    if name == b".." || name.contains(&b'/') {
        return Err(io::Error::other("it is not a single name"));
    }
    let found = rustix::fs::statat(folder, name, AtFlags::SYMLINK_NOFOLLOW)?;
    let stamp = Stamp {
        device: found.st_dev as u64,
        inode: found.st_ino as u64,
        modified: (found.st_mtime as i64, found.st_mtime_nsec as i64),
        changed: (found.st_ctime as i64, found.st_ctime_nsec as i64),
    };
    Ok((FileType::from_raw_mode(found.st_mode), found.st_mode as u32 & 0o7777, found.st_size as u64, stamp))
}

pub fn path(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

pub fn mode(found: &Metadata) -> u32 {
    found.mode() & 0o7777
}

pub fn set_mode(file: &File, mode: u32) -> io::Result<()> {
    file.set_permissions(Permissions::from_mode(mode))
}

pub fn is_ours(found: &Metadata) -> bool {
    found.uid() == rustix::process::geteuid().as_raw()
}

/// Opens a regular file without following a link, and without waiting if it has become a pipe.
pub fn open_regular(folder: &Dir, name: &Path) -> io::Result<(File, Metadata)> {
    use cap_std::fs::{OpenOptions, OpenOptionsExt};
    let flags = OFlags::NOFOLLOW | OFlags::NONBLOCK;
    let mut options = OpenOptions::new();
    cap_fs_ext::OpenOptionsFollowExt::follow(&mut options, cap_fs_ext::FollowSymlinks::No);
    let file = folder.open_with(name, options.read(true).custom_flags(flags.bits().cast_signed()))?;
    let found = file.metadata()?;
    if found.is_file() { Ok((file.into_std(), found)) } else { Err(io::Error::other("it is not a regular file")) }
}

/// The folder as a file, which can be locked and given a mode.
pub fn folder_handle(folder: &Dir) -> io::Result<File> {
    Ok(rustix::fs::openat(folder, ".", OFlags::RDONLY | OFlags::CLOEXEC, Mode::empty())?.into())
}

/// Whether this filesystem is known to give a folder a new stamp when its names change. Shared and
/// network folders may not.
pub fn stamps_folders(folder: &Dir) -> bool {
    /// Linux's numbers for ext4, XFS, Btrfs and tmpfs.
    const KNOWN: [u32; 4] = [0xef53, 0x5846_5342, 0x9123_683e, 0x0102_1994];
    cfg!(target_os = "linux") && rustix::fs::fstatfs(folder).is_ok_and(|found| KNOWN.contains(&(found.f_type as u32)))
}

pub fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
    std::os::unix::fs::FileExt::read_at(file, buffer, offset)
}

/// Whether [`sync_filesystem`] does anything here.
pub const CAN_SYNC_FILESYSTEM: bool = cfg!(target_os = "linux");

pub fn sync_filesystem(folder: &Dir) -> io::Result<()> {
    #[cfg(target_os = "linux")]
    return Ok(rustix::fs::syncfs(folder_handle(folder)?)?);
    #[cfg(not(target_os = "linux"))]
    return super::sync_folder(folder);
}
