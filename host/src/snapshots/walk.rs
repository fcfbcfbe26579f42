//! Looks at the project one open folder at a time, so that no path leads through a link.

use std::{
    fs::File,
    io::{self, ErrorKind, Read},
    sync::LazyLock,
};

use cap_fs_ext::DirExt;
use cap_std::fs::{Dir, Metadata};

use super::{
    rules::{IGNORE_FILE, Rules},
    tree::{self, Entry},
};
use crate::{
    os::files::{self, FileType, Stamp},
    store::layout,
};

const MOST_RULE_BYTES: u64 = 16 << 20;

pub struct Folder {
    pub dir: Dir,
    pub path: Vec<u8>,
    pub rules: Rules,
}

/// What is at a path now.
#[derive(Clone, Copy, PartialEq)]
pub enum Found {
    Absent,
    File {
        mode: u32,
        size: u64,
        stamp: Stamp,
    },
    Link,
    Folder {
        mode: u32,
        stamp: Stamp,
    },
    /// A socket, a pipe or a device.
    Special,
}

impl Found {
    pub fn at(dir: &Dir, name: &[u8]) -> io::Result<Self> {
        let (kind, mode, size, stamp) = match files::look(dir, name) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Self::Absent),
            found => found.map_err(with_remedy)?,
        };
        Ok(match kind {
            FileType::RegularFile => Self::File { mode, size, stamp },
            FileType::Directory => Self::Folder { mode, stamp },
            FileType::Symlink => Self::Link,
            _ => Self::Special,
        })
    }

    pub fn is_folder(self) -> bool {
        matches!(self, Self::Folder { .. })
    }

    pub fn is_file_or_link(self) -> bool {
        matches!(self, Self::File { .. } | Self::Link)
    }
}

impl Folder {
    pub fn root(dir: &Dir, outer: &Rules) -> io::Result<Self> {
        Self::new(dir.try_clone()?, Vec::new(), outer, true)
    }

    /// `listing` is what the folder is known to hold, if that is known.
    pub fn enter(&self, name: &[u8], listing: Option<&[Entry]>) -> io::Result<Self> {
        let path = tree::join(&self.path, name);
        tree::require_depth(&path)?;
        let dir = self.dir.open_dir_nofollow(files::path(name)).map_err(|error| at(&path, with_remedy(error)))?;
        let may_have_rules = listing.is_none_or(|listing| tree::find(listing, IGNORE_FILE.as_bytes()).is_some());
        Self::new(dir, path, &self.rules, may_have_rules)
    }

    fn new(dir: Dir, path: Vec<u8>, outer: &Rules, may_have_rules: bool) -> io::Result<Self> {
        let mut text = Vec::new();
        if may_have_rules
            && let Found::File { .. } = Found::at(&dir, IGNORE_FILE.as_bytes()).map_err(|error| at(&path, error))?
        {
            let read = files::open_regular(&dir, IGNORE_FILE.as_ref())
                .and_then(|(file, _)| file.take(MOST_RULE_BYTES).read_to_end(&mut text));
            read.map_err(|error| at(&tree::join(&path, IGNORE_FILE.as_bytes()), with_remedy(error)))?;
        }
        Ok(Self { rules: outer.with(&path, &text), dir, path })
    }

    pub fn names(&self) -> io::Result<Vec<Vec<u8>>> {
        let list =
            || self.dir.entries()?.map(|entry| Ok(entry?.file_name().into_encoded_bytes())).collect::<io::Result<_>>();
        list().map_err(|error| at(&self.path, with_remedy(error)))
    }

    pub fn open_file(&self, name: &[u8]) -> io::Result<(File, Metadata)> {
        files::open_regular(&self.dir, files::path(name)).map_err(with_remedy)
    }

    pub fn link_target(&self, name: &[u8]) -> io::Result<Vec<u8>> {
        Ok(self.dir.read_link_contents(files::path(name))?.into_os_string().into_encoded_bytes())
    }
}

/// Whether no snapshot may read or write this path, given that its folder is allowed.
pub fn is_protected(path: &[u8]) -> bool {
    tree::split(path).1.eq_ignore_ascii_case(b".git")
        || [layout::TASKS, layout::AGENT_COMMANDS].iter().any(|ours| path.eq_ignore_ascii_case(ours.as_bytes()))
}

/// Names the path in an error.
pub fn at(path: &[u8], error: io::Error) -> io::Error {
    let path = if path.is_empty() { "the project's folder".into() } else { String::from_utf8_lossy(path) };
    io::Error::new(error.kind(), format!("{path}: {error}"))
}

/// A restore meets this too, because it first saves what it replaces.
fn with_remedy(error: io::Error) -> io::Error {
    if error.kind() != ErrorKind::PermissionDenied {
        return error;
    }
    let remedy = "No checkpoint can hold what cannot be read. Make it readable, or move it out of the project";
    io::Error::new(error.kind(), format!("{error}. {remedy}"))
}

/// Runs the work on threads of our own, whose stacks have room for a deep tree.
pub fn in_parallel<T: Send>(work: impl FnOnce() -> io::Result<T> + Send) -> io::Result<T> {
    static POOL: LazyLock<Result<rayon::ThreadPool, rayon::ThreadPoolBuildError>> = LazyLock::new(|| {
        // The disk is the limit well before this many are.
        let threads = std::thread::available_parallelism().map_or(1, usize::from).min(8);
        rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(32 << 20).build()
    });
    POOL.as_ref().map_err(|error| io::Error::other(error.to_string()))?.install(work)
}
