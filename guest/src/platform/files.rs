//! Reads the state folders through WASI. Paths are relative to the project.

use std::{borrow::Cow, cell::RefCell};

use wasip2::filesystem::{
    preopens,
    types::{Descriptor, DescriptorFlags, DescriptorStat, DescriptorType, ErrorCode, OpenFlags, PathFlags},
};

use crate::{
    formats::with_line_feeds,
    refusal::{Code, Refusal, Result},
};

pub const DOCUMENT_LIMIT: u64 = 16 << 20;
pub const LOG_LIMIT: u64 = 128 << 20;

thread_local! {
    static FOLDERS: RefCell<Option<Vec<(Descriptor, String)>>> = const { RefCell::new(None) };
}

/// Call this when the host may have opened more folders.
pub fn forget_folders() {
    FOLDERS.set(None);
}

/// Outside the component there is no WASI to ask.
#[cfg(any(test, feature = "fuzzing"))]
pub fn pretend_empty() {
    FOLDERS.set(Some(Vec::new()));
}

/// Runs the operation in the preopen that holds the path. None if there is no such file.
fn within<T>(
    path: &str,
    operation: impl FnOnce(&Descriptor, &str) -> std::result::Result<T, ErrorCode>,
) -> Result<Option<T>> {
    let outcome = FOLDERS.with_borrow_mut(|folders| {
        let (folder, below) =
            folders.get_or_insert_with(preopens::get_directories).iter().find_map(|(folder, name)| {
                let below = path.strip_prefix(name.trim_matches('/'))?;
                Some((folder, if below.is_empty() { "." } else { below.strip_prefix('/')? }))
            })?;
        Some(operation(folder, below))
    });
    match outcome {
        None | Some(Err(ErrorCode::NoEntry | ErrorCode::NotDirectory | ErrorCode::NameTooLong)) => Ok(None),
        Some(Ok(value)) => Ok(Some(value)),
        Some(Err(error)) => Err(explain(path, error)),
    }
}

fn explain(path: &str, error: ErrorCode) -> Refusal {
    match error {
        ErrorCode::NotPermitted => {
            let message =
                format!("{path} is a link that leads out of its state folder. Put the real file in its place.");
            Code::PathRefused.because(message).with("path", path)
        }
        ErrorCode::Access => Refusal::damaged(path, "permission denied"),
        ErrorCode::Loop => Refusal::damaged(path, "its links form a loop"),
        other => Refusal::damaged(path, format_args!("it cannot be read ({})", other.name())),
    }
}

fn stat(path: &str) -> Result<Option<DescriptorStat>> {
    within(path, |folder, path| folder.stat_at(PathFlags::SYMLINK_FOLLOW, path))
}

pub fn is_file(path: &str) -> Result<bool> {
    Ok(stat(path)?.is_some_and(|found| found.type_ == DescriptorType::RegularFile))
}

pub fn is_folder(path: &str) -> Result<bool> {
    Ok(stat(path)?.is_some_and(|found| found.type_ == DescriptorType::Directory))
}

/// The size of a regular file. Anything else is refused: opening a pipe would block.
fn size(path: &str) -> Result<Option<u64>> {
    match stat(path)? {
        Some(found) if found.type_ != DescriptorType::RegularFile => {
            Err(Refusal::damaged(path, "it is not a regular file"))
        }
        found => Ok(found.map(|found| found.size)),
    }
}

fn open(folder: &Descriptor, path: &str) -> std::result::Result<Descriptor, ErrorCode> {
    folder.open_at(PathFlags::SYMLINK_FOLLOW, path, OpenFlags::empty(), DescriptorFlags::READ)
}

/// Reads from `start` to the end, which is expected after `length` bytes.
fn read_from(path: &str, start: u64, length: u64) -> Result<Option<Vec<u8>>> {
    within(path, |folder, path| {
        let file = open(folder, path)?;
        let mut bytes = file.read(length + 1, start)?.0;
        // The file may have been replaced since it was measured, and a host may cut a read short at some round size.
        if bytes.len() as u64 == length && !length.is_multiple_of(512) {
            return Ok(bytes);
        }
        bytes.reserve((length as usize).saturating_sub(bytes.len()));
        loop {
            let wanted = length.saturating_sub(bytes.len() as u64).max(4096);
            let (chunk, _) = file.read(wanted, start + bytes.len() as u64)?;
            if chunk.is_empty() {
                return Ok(bytes);
            }
            bytes.extend(chunk);
        }
    })
}

pub fn bytes(path: &str, limit: u64) -> Result<Option<Vec<u8>>> {
    let Some(size) = size(path)? else { return Ok(None) };
    within_limit(path, size, limit)?;
    read_from(path, 0, size)
}

/// Some of the first `length` bytes, usually all of them, of what a listing has shown to be a regular file.
pub fn head(path: &str, length: u64) -> Result<Option<Vec<u8>>> {
    within(path, |folder, path| Ok(open(folder, path)?.read(length, 0)?.0))
}

/// The last `length` bytes, or all of a shorter file.
pub fn tail(path: &str, length: u64) -> Result<Option<Vec<u8>>> {
    size(path)?.map_or(Ok(None), |size| read_from(path, size.saturating_sub(length), length))
}

pub fn within_limit(name: &str, size: u64, limit: u64) -> Result<()> {
    let too_large =
        || Code::InputTooLarge.because(format!("{name} has {size} bytes, and the limit is {} MiB.", limit >> 20));
    if size <= limit { Ok(()) } else { Err(too_large()) }
}

pub fn text(path: &str) -> Result<Option<String>> {
    bytes(path, DOCUMENT_LIMIT)?.map(|bytes| decode(path, &bytes).map(Cow::into_owned)).transpose()
}

/// UTF-8, or whatever a byte-order mark says.
pub fn decode<'a>(path: &str, bytes: &'a [u8]) -> Result<Cow<'a, str>> {
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) if memchr::memchr(0, text.as_bytes()).is_none() => Ok(with_line_feeds(text)),
        _ => Err(Refusal::damaged(path, "it is not UTF-8 text. Save it as UTF-8")),
    }
}

pub struct Entry {
    pub name: String,
    kind: DescriptorType,
}

impl Entry {
    /// False for a link too, wherever it leads.
    pub fn is_regular(&self) -> bool {
        self.kind == DescriptorType::RegularFile
    }

    pub fn is_folder(&self) -> bool {
        self.kind == DescriptorType::Directory
    }
}

/// A folder's entries, sorted by name. A missing folder has none.
pub fn list(path: &str) -> Result<Vec<Entry>> {
    let listing = within(path, |folder, path| {
        let folder = folder.open_at(PathFlags::SYMLINK_FOLLOW, path, OpenFlags::DIRECTORY, DescriptorFlags::READ)?;
        let (stream, mut entries) = (folder.read_directory()?, Vec::new());
        while let Some(entry) = stream.read_directory_entry()? {
            entries.push(Entry { name: entry.name, kind: entry.type_ });
        }
        Ok(entries)
    });
    let mut entries = listing?.unwrap_or_default();
    entries.sort_unstable_by(|a, b| a.name.cmp(&b.name));
    Ok(entries)
}
