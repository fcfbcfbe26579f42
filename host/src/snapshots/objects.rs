//! The content-addressed store that all tasks share: every pack, read as one.

use std::{
    collections::HashMap,
    fs::File,
    io::{self, Read, Write},
    sync::Arc,
};

use cap_std::fs::Dir;

use super::{
    meter::Meter,
    pack::{self, Extent},
    walk,
};
use crate::os::files;

/// BLAKE3.
pub type Hash = [u8; 32];

/// The oldest packs hold most of the content, so those stay open.
const MOST_OPEN: usize = 32;

pub struct Objects {
    pub folder: Dir,
    pub packs: Vec<Pack>,
    /// Each object's pack, by its place in `packs`.
    pub index: HashMap<Hash, (usize, Extent), foldhash::fast::RandomState>,
}

pub struct Pack {
    pub name: String,
    pub size: u64,
    pub object_count: usize,
    file: Option<Arc<File>>,
}

impl Objects {
    pub fn open(folder: Dir) -> io::Result<Self> {
        let mut objects = Self { folder, packs: Vec::new(), index: HashMap::default() };
        objects.reload().map(|()| objects)
    }

    pub fn reload(&mut self) -> io::Result<()> {
        self.packs.clear();
        self.index.clear();
        names(&self.folder, pack::SEALED)?.into_iter().try_for_each(|name| self.add(name))
    }

    /// A damaged pack adds nothing: saves store its content again, and restores that need it fail.
    pub fn add(&mut self, name: String) -> io::Result<()> {
        let named = |error| walk::at(name.as_bytes(), error);
        let (file, found) = files::open_regular(&self.folder, name.as_ref()).map_err(named)?;
        let Some(rows) = pack::read_index(&file, found.len()).map_err(named)? else { return Ok(()) };
        let (place, object_count) = (self.packs.len(), rows.len());
        self.index.extend(rows.into_iter().map(|(hash, extent)| (hash, (place, extent))));
        self.packs.push(Pack { name, size: found.len(), object_count, file: (place < MOST_OPEN).then(|| file.into()) });
        Ok(())
    }

    pub fn holds(&self, hash: &Hash) -> bool {
        self.index.contains_key(hash)
    }

    fn reader(&self, hash: &Hash) -> io::Result<(Reader, u64)> {
        let (place, Extent { offset, length }) = *self.index.get(hash).ok_or_else(damaged)?;
        let Pack { name, file, .. } = &self.packs[place];
        let file = file.clone().map_or_else(|| self.folder.open(name).map(|file| file.into_std().into()), Ok)?;
        Ok((Reader { file, offset }, length))
    }

    /// Streams an object, and fails if it is not what its hash says.
    pub fn copy(&self, hash: &Hash, to: impl Write, meter: &Meter) -> io::Result<(Hash, u64)> {
        let (reader, length) = self.reader(hash)?;
        Some(meter.copy(reader, to, length)?).filter(|(found, _)| found == hash).ok_or_else(damaged)
    }

    /// For folders' listings, which are small.
    pub fn read(&self, hash: &Hash) -> io::Result<Vec<u8>> {
        let (reader, length) = self.reader(hash)?;
        let mut bytes = Vec::with_capacity(length as usize);
        reader.take(length).read_to_end(&mut bytes)?;
        if blake3::hash(&bytes) == *hash { Ok(bytes) } else { Err(damaged()) }
    }
}

struct Reader {
    file: Arc<File>,
    offset: u64,
}

impl Read for Reader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        files::read_at(&self.file, buffer, self.offset).inspect(|length| self.offset += *length as u64)
    }
}

pub fn damaged() -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, "its saved content is damaged or missing")
}

pub fn is_damage(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::InvalidData
}

/// The names with this ending, sorted.
pub fn names(folder: &Dir, ending: &str) -> io::Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in folder.entries()? {
        names.extend(entry?.file_name().into_string().ok().filter(|name| name.ends_with(ending)));
    }
    names.sort_unstable();
    Ok(names)
}
