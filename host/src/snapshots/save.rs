//! Walks a selection and stores what the store lacks. It only reads the project.

use std::{
    fs::File,
    io::{self, ErrorKind, Seek},
    sync::{
        Mutex, MutexGuard, PoisonError,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use cap_std::fs::Dir;
use rayon::prelude::*;

use super::{
    meter::{CHUNK, Meter},
    objects::{Hash, Objects},
    pack::Draft,
    selection::Selection,
    syncer::Syncer,
    tree::{self, Content, Entry, Node, Reach},
    walk::{self, Folder, Found},
};
use crate::{
    WriteStep,
    os::files::{self, Stamp},
};

/// Where the files' content goes.
#[derive(Clone, Copy)]
pub enum Destination<'a> {
    Store,
    /// The store, with no trust in what it has already. The originals are about to be overwritten.
    CheckedStore,
    Copies(&'a Dir),
}

pub struct Outcome {
    pub id: Hash,
    pub new_pack: Option<String>,
    pub file_count: u64,
    pub bytes: u64,
    pub skipped: Vec<Vec<u8>>,
}

struct Saver<'a> {
    objects: &'a Objects,
    meter: &'a Meter,
    draft: Mutex<Draft<'a>>,
    began: Stamp,
    checks_store: bool,
    syncer: Syncer,
    file_count: AtomicU64,
    bytes: AtomicU64,
    skipped: Mutex<Vec<Vec<u8>>>,
}

/// One level of the walk.
struct Level<'a> {
    path: &'a [u8],
    /// None where the selection goes on below something that is no folder.
    folder: Option<&'a Folder>,
    is_whole: bool,
    selection: Option<&'a Selection>,
    /// The same folder in an earlier snapshot.
    like: Option<&'a Entry>,
    copies: Option<&'a Dir>,
}

pub fn save(
    root: &Folder,
    selection: &Selection,
    to: Destination,
    like: Option<&Entry>,
    objects: &Objects,
    meter: &Meter,
) -> io::Result<Outcome> {
    let draft = Draft::new(&objects.folder)?;
    let saver = Saver {
        objects,
        meter,
        began: draft.stamp()?,
        draft: Mutex::new(draft),
        checks_store: matches!(to, Destination::CheckedStore),
        syncer: Syncer::default(),
        file_count: 0.into(),
        bytes: 0.into(),
        skipped: Mutex::default(),
    };
    let reach = selection.reach.unwrap_or(Reach::Passage);
    let copies = if let Destination::Copies(folder) = to { Some(folder) } else { None };
    let top =
        Level { path: b"", folder: Some(root), is_whole: reach.is_whole(), selection: Some(selection), like, copies };
    let children = walk::in_parallel(|| saver.level(&top))?;
    let id = saver.store_bytes(&tree::encode(&Entry { name: Vec::new(), reach, node: Node::Absent, children }))?;

    let Saver { draft, syncer, file_count, bytes, skipped, .. } = saver;
    syncer.finish(&objects.folder)?;
    meter.observe(WriteStep::Staged)?;
    let new_pack = draft.into_inner().unwrap_or_else(PoisonError::into_inner).seal()?;
    let mut skipped = skipped.into_inner().unwrap_or_else(PoisonError::into_inner);
    skipped.sort_unstable();
    Ok(Outcome { id, new_pack, file_count: file_count.into_inner(), bytes: bytes.into_inner(), skipped })
}

impl<'a> Saver<'a> {
    fn level(&self, level: &Level) -> io::Result<Option<Hash>> {
        let mut names = level.folder.filter(|_| level.is_whole).map(Folder::names).transpose()?.unwrap_or_default();
        names.extend(level.selection.iter().flat_map(|selection| selection.children.keys().cloned()));
        names.sort_unstable();
        names.dedup();
        self.meter.count_paths(names.len())?;
        // An earlier snapshot only spares work, so one that is damaged is simply of no use.
        let earlier = level.like.and_then(|like| like.load_children(self.objects).ok()).unwrap_or_default();
        let entry = |name: &Vec<u8>| self.entry(level, name, tree::find(&earlier, name)).transpose();
        let entries: Vec<_> = names.par_iter().filter_map(entry).collect::<io::Result<_>>()?;
        level.copies.map(|copies| self.syncer.add(&files::folder_handle(copies)?)).transpose()?;
        match level.like {
            _ if entries.is_empty() => Ok(None),
            Some(like) if entries == earlier => Ok(like.children),
            _ => self.store_bytes(&tree::encode(&entries)).map(Some),
        }
    }

    fn entry(&self, level: &Level, name: &[u8], like: Option<&Entry>) -> io::Result<Option<Entry>> {
        let path = tree::join(level.path, name);
        let named = |error| walk::at(&path, error);
        if walk::is_protected(&path) {
            return Ok(None);
        }
        let selection = level.selection.and_then(|selection| selection.children.get(name));
        let found = level.folder.map_or(Ok(Found::Absent), |folder| Found::at(&folder.dir, name)).map_err(named)?;
        let is_in_scope =
            || level.is_whole && level.folder.is_some_and(|folder| !folder.rules.ignore(&path, found.is_folder()));
        let reach = selection
            .and_then(|selection| selection.reach)
            .unwrap_or_else(|| if is_in_scope() { Reach::Found } else { Reach::Passage });
        let leads_on = selection.is_some_and(|selection| !selection.children.is_empty());

        let node = match (level.folder, found) {
            _ if reach == Reach::Passage && !leads_on => return Ok(Some(Entry::untouchable(name))),
            (_, Found::Link) if leads_on && reach != Reach::Itself => {
                return Err(named(io::Error::other("it is a symbolic link, and nothing is saved through one")));
            }
            (_, Found::Folder { mode }) => Node::Folder { mode },
            _ if reach == Reach::Passage => Node::Absent,
            (None, _) | (_, Found::Absent) => Node::Absent,
            (_, Found::Special) => {
                lock(&self.skipped).push(path);
                return Ok(Some(Entry::untouchable(name)));
            }
            (Some(folder), Found::Link) => link(folder, name, level.copies).map_err(named)?,
            (Some(folder), Found::File { size, stamp, .. }) => match like.map(|like| &like.node) {
                Some(Node::File(known))
                    if (known.stamp, known.size) == (Some(stamp), size) && self.objects.holds(&known.hash) =>
                {
                    Node::File(*known)
                }
                _ => self.file(folder, name, level.copies).map_err(named)?,
            },
        };
        self.file_count.fetch_add(is_listed(reach, &node).into(), Relaxed);
        if let Node::File(content) = &node {
            self.bytes.fetch_add(content.size, Relaxed);
        }

        let mut children = None;
        if found.is_folder() || leads_on {
            let folder = level.folder.filter(|_| found.is_folder()).map(|folder| folder.enter(name)).transpose()?;
            let mirror =
                |copies: &Dir| copies.create_dir(files::path(name)).and_then(|()| copies.open_dir(files::path(name)));
            let copies = level.copies.filter(|_| found.is_folder()).map(mirror).transpose().map_err(named)?;
            let (folder, copies) = (folder.as_ref(), copies.as_ref());
            children =
                self.level(&Level { path: &path, folder, is_whole: reach.is_whole(), selection, like, copies })?;
        }
        Ok(Some(Entry { name: name.to_owned(), reach, node, children }))
    }

    fn file(&self, folder: &Folder, name: &[u8], copies: Option<&Dir>) -> io::Result<Node> {
        self.meter.observe(WriteStep::Staging)?;
        let (file, found) = match files::open_regular(&folder.dir, files::path(name)) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Node::Absent),
            opened => opened?,
        };
        let mode = files::mode(&found);
        let (hash, size) = match copies {
            Some(copies) => {
                let copy = copies.create(files::path(name))?.into_std();
                let copied = self.meter.copy(&file, &copy, found.len())?;
                files::set_mode(&copy, mode)?;
                self.syncer.add(&copy).map(|()| copied)?
            }
            None => self.store_file(&file, found.len())?,
        };
        let stamp = Some(Stamp::of(&found)).filter(|stamp| stamp.predates(&self.began));
        Ok(Node::File(Content { mode, size, hash, stamp }))
    }

    /// A small file is read once. A large one is read again, and only if the store lacks it.
    fn store_file(&self, mut file: &File, size: u64) -> io::Result<(Hash, u64)> {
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

    fn store_bytes(&self, bytes: &[u8]) -> io::Result<Hash> {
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

    /// The new pack, if this content has yet to be stored.
    fn draft_lacking(&self, hash: &Hash) -> Option<MutexGuard<'_, Draft<'a>>> {
        let is_stored =
            self.objects.holds(hash) && (!self.checks_store || self.objects.copy(hash, io::sink(), self.meter).is_ok());
        (!is_stored).then(|| lock(&self.draft)).filter(|draft| !draft.holds(hash))
    }
}

/// Whether a path counts as one of a checkpoint's files.
pub fn is_listed(reach: Reach, node: &Node) -> bool {
    node.is_file_or_link() || (*node == Node::Absent && matches!(reach, Reach::Named | Reach::Itself))
}

fn link(folder: &Folder, name: &[u8], copies: Option<&Dir>) -> io::Result<Node> {
    let target = folder.link_target(name)?;
    copies.map(|copies| copies.symlink_contents(files::path(&target), files::path(name))).transpose()?;
    Ok(Node::Link { target })
}

fn append(draft: &mut Draft, hash: Hash, bytes: &[u8]) -> io::Result<()> {
    draft.append(|pack| pack.write_all(bytes).map(|()| (hash, bytes.len() as u64))).map(drop)
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
