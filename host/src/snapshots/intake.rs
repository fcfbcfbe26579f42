//! Adds content to the store, from many threads, unless the store has it already.

use std::{
    fs::File,
    io::{self, Seek},
    sync::{Mutex, MutexGuard, PoisonError},
};

use super::{
    meter::{CHUNK, Meter},
    objects::{Hash, Objects},
    pack::Draft,
};

pub struct Intake<'a> {
    objects: &'a Objects,
    meter: &'a Meter,
    draft: Mutex<Draft<'a>>,
}

impl<'a> Intake<'a> {
    pub fn new(objects: &'a Objects, meter: &'a Meter, draft: Draft<'a>) -> Self {
        Self { objects, meter, draft: Mutex::new(draft) }
    }

    /// Gives the new pack's name, if anything was added.
    pub fn seal(self) -> io::Result<Option<String>> {
        self.draft.into_inner().unwrap_or_else(PoisonError::into_inner).seal()
    }

    /// A small file is read once. A large one is read again, and only if the store lacks it.
    pub fn store_file(&self, mut file: &File, size: u64) -> io::Result<(Hash, u64)> {
        if size <= CHUNK as u64 {
            let mut bytes = Vec::with_capacity(size as usize);
            let (hash, size) = self.meter.copy(file, &mut bytes, size)?;
            return self.store_hashed(hash, &bytes).map(|hash| (hash, size));
        }
        let hashed = self.meter.copy(file, io::sink(), size)?;
        let Some(mut draft) = self.draft_lacking(&hashed.0) else { return Ok(hashed) };
        file.rewind()?;
        draft.append(|pack| self.meter.copy(file, pack, size))
    }

    pub fn store_listing(&self, bytes: &[u8]) -> io::Result<Hash> {
        let hash = blake3::hash(bytes).into();
        // A listing is small, and everything below it is lost with it, so it is always checked.
        if self.objects.read(&hash).is_err() && !lock(&self.draft).holds(&hash) {
            append(&mut lock(&self.draft), hash, bytes)?;
        }
        Ok(hash)
    }

    fn store_hashed(&self, hash: Hash, bytes: &[u8]) -> io::Result<Hash> {
        self.draft_lacking(&hash).map_or(Ok(()), |mut draft| append(&mut draft, hash, bytes)).map(|()| hash)
    }

    /// The new pack, if this content has yet to be stored. The good bytes are at hand, so a stored copy is checked.
    fn draft_lacking(&self, hash: &Hash) -> Option<MutexGuard<'_, Draft<'a>>> {
        let is_stored = self.objects.holds(hash) && self.objects.copy(hash, io::sink(), self.meter).is_ok();
        (!is_stored).then(|| lock(&self.draft)).filter(|draft| !draft.holds(hash))
    }
}

fn append(draft: &mut Draft, hash: Hash, bytes: &[u8]) -> io::Result<()> {
    draft.append(|pack| pack.write_all(bytes).map(|()| (hash, bytes.len() as u64))).map(drop)
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
