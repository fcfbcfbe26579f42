//! One pack: the content that a save added to the store. It is never changed once it has its name.
//!
//! It holds [`HEADER`], the objects, an index of each one's hash, offset and length, the index's own
//! hash, and the number of objects. Numbers are 64 bits, least byte first.

use std::{
    collections::HashMap,
    fs::File,
    io::{self, BufWriter, Read, Seek, SeekFrom, Write},
    time::SystemTime,
};

use cap_std::fs::{Dir, Metadata};

use super::{
    meter::CHUNK,
    objects::{self, Hash},
};
use crate::os::{self, files::Stamp};

const HEADER: &[u8; 16] = b"purrser pack 1\n\0";
const ANY_VERSION: &[u8] = b"purrser pack ";
const ROW: usize = 48;
const INDEX_PIECE: usize = 4096 * ROW;
const FOOTER: usize = 40;
pub const SEALED: &str = ".pack";
const DRAFT: &str = ".draft";

#[derive(Clone, Copy)]
pub struct Extent {
    pub offset: u64,
    pub length: u64,
}

/// A pack's objects. None if it is damaged.
pub fn read_index(mut file: &File, size: u64) -> io::Result<Option<Vec<(Hash, Extent)>>> {
    let Some(body) = size.checked_sub((HEADER.len() + FOOTER) as u64) else { return Ok(None) };
    let mut read = |offset, length| {
        let mut bytes = vec![0; length];
        file.seek(SeekFrom::Start(offset))?;
        file.read_exact(&mut bytes).map(|()| bytes)
    };
    match read(0, HEADER.len())? {
        header if header == HEADER => {}
        header if is_later_version(&header) => return Err(io::Error::other("its format needs a newer Purrser")),
        _ => return Ok(None),
    }
    let index_end = size - FOOTER as u64;
    let footer = read(index_end, FOOTER)?;
    let Some(length) = number(&footer[32..]).checked_mul(ROW as u64).filter(|length| *length <= body) else {
        return Ok(None);
    };
    let (index_start, mut hasher, mut rows) = (index_end - length, blake3::Hasher::new(), Vec::new());
    // A piece at a time, because a damaged count can make the whole pack look like its index.
    for offset in (index_start..index_end).step_by(INDEX_PIECE) {
        let piece = read(offset, (index_end - offset).min(INDEX_PIECE as u64) as usize)?;
        hasher.update(&piece);
        rows.reserve(piece.len() / ROW);
        for row in piece.chunks(ROW) {
            let extent = Extent { offset: number(&row[32..40]), length: number(&row[40..]) };
            if extent.offset < HEADER.len() as u64 || extent.offset.saturating_add(extent.length) > index_start {
                return Ok(None);
            }
            rows.push((row[..32].try_into().expect("a hash"), extent));
        }
    }
    Ok((hasher.finalize() == footer[..32]).then_some(rows))
}

/// Such a pack stops every save, so a header that is merely damaged must not pass for one.
fn is_later_version(header: &[u8]) -> bool {
    matches!(header.strip_prefix(ANY_VERSION), Some([b'2'..=b'9', b'\n', _] | [b'1'..=b'9', b'0'..=b'9', b'\n']))
}

fn number(bytes: &[u8]) -> u64 {
    u64::from_le_bytes(bytes.try_into().expect("eight bytes"))
}

/// A pack that is being written, and is kept locked meanwhile. Dropping it removes it.
pub struct Draft<'a> {
    folder: &'a Dir,
    id: String,
    file: BufWriter<File>,
    length: u64,
    index: HashMap<Hash, Extent>,
}

impl<'a> Draft<'a> {
    pub fn new(folder: &'a Dir) -> io::Result<Self> {
        loop {
            // Later packs sort last, so that a sound copy of an object wins over a damaged one.
            let nanos = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
            let id = format!("{nanos:016x}{:016x}", fastrand::u64(..));
            let file = folder.create(format!("{id}{DRAFT}"))?.into_std();
            file.lock()?;
            // A sweep may have taken it in the instant before it was locked.
            if folder.exists(format!("{id}{DRAFT}")) {
                let file = BufWriter::with_capacity(CHUNK, file);
                let mut draft = Self { folder, id, file, length: HEADER.len() as u64, index: HashMap::new() };
                draft.file.write_all(HEADER)?;
                return Ok(draft);
            }
        }
    }

    /// The time by the filesystem's own clock.
    pub fn stamp(&self) -> io::Result<Stamp> {
        Ok(Stamp::of(&Metadata::from_file(self.file.get_ref())?))
    }

    pub fn holds(&self, hash: &Hash) -> bool {
        self.index.contains_key(hash)
    }

    /// `write` gives the hash and the length of what it wrote. After an error, drop the draft.
    pub fn append(&mut self, write: impl FnOnce(&mut dyn Write) -> io::Result<(Hash, u64)>) -> io::Result<(Hash, u64)> {
        let (hash, length) = write(&mut self.file)?;
        self.index.insert(hash, Extent { offset: self.length, length });
        self.length += length;
        Ok((hash, length))
    }

    /// Durably gives the pack its name. None if it is empty.
    pub fn seal(mut self) -> io::Result<Option<String>> {
        if self.index.is_empty() {
            return Ok(None);
        }
        let mut hasher = blake3::Hasher::new();
        for (hash, Extent { offset, length }) in &self.index {
            let row = [&hash[..], &offset.to_le_bytes(), &length.to_le_bytes()].concat();
            hasher.update(&row);
            self.file.write_all(&row)?;
        }
        self.file.write_all(hasher.finalize().as_bytes())?;
        self.file.write_all(&(self.index.len() as u64).to_le_bytes())?;
        self.file.flush()?;
        self.file.get_ref().sync_data()?;
        let name = format!("{}{SEALED}", self.id);
        self.folder.rename(format!("{}{DRAFT}", self.id), self.folder, &name)?;
        os::sync_folder(self.folder)?;
        Ok(Some(name))
    }
}

impl Drop for Draft<'_> {
    fn drop(&mut self) {
        // A sealed draft is gone already, and any other that stays is swept.
        let _ = self.folder.remove_file(format!("{}{DRAFT}", self.id));
    }
}

/// Removes the drafts whose writers have died.
pub fn sweep(folder: &Dir) -> io::Result<()> {
    for name in objects::names(folder, DRAFT)? {
        if let Ok(draft) = folder.open(&name).map(cap_std::fs::File::into_std)
            && draft.try_lock().is_ok()
        {
            // Another sweep may have been faster.
            let _ = folder.remove_file(&name);
        }
    }
    Ok(())
}
