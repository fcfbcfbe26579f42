//! Walks a selection and stores what the store lacks. It only reads the project.

use std::{
    io::{self, ErrorKind},
    sync::{
        Mutex, PoisonError,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use cap_std::fs::Dir;
use rayon::prelude::*;

use super::{
    intake::Intake,
    meter::Meter,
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
    /// Plain files in this folder.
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
    intake: Intake<'a>,
    /// By the filesystem's own clock.
    began: Stamp,
    trusts_folder_stamps: bool,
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
    /// The same folder in an earlier snapshot, and its children there.
    like: Option<&'a Entry>,
    earlier: &'a [Entry],
    /// Whether those are still all of its names.
    is_listed: bool,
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
        intake: Intake::new(objects, meter, draft),
        trusts_folder_stamps: files::stamps_folders(&objects.folder),
        syncer: Syncer::default(),
        file_count: 0.into(),
        bytes: 0.into(),
        skipped: Mutex::default(),
    };
    let reach = selection.reach.unwrap_or(Reach::Passage);
    let copies = if let Destination::Copies(folder) = to { Some(folder) } else { None };
    let earlier = &saver.children_of(like).unwrap_or_default();
    let top = Level {
        path: b"",
        folder: Some(root),
        is_whole: reach.is_whole(),
        selection: Some(selection),
        like,
        earlier,
        is_listed: false,
        copies,
    };
    let children = walk::in_parallel(|| saver.level(&top))?;
    let id = saver.intake.store_listing(&tree::encode(&Entry { children, ..Entry::absent(Vec::new(), reach) }))?;

    let Saver { intake, syncer, file_count, bytes, skipped, .. } = saver;
    syncer.finish(&objects.folder)?;
    meter.observe(WriteStep::Staged)?;
    let new_pack = intake.seal()?;
    let mut skipped = skipped.into_inner().unwrap_or_else(PoisonError::into_inner);
    skipped.sort_unstable();
    Ok(Outcome { id, new_pack, file_count: file_count.into_inner(), bytes: bytes.into_inner(), skipped })
}

impl Saver<'_> {
    fn level(&self, level: &Level) -> io::Result<Option<Hash>> {
        let mut names = match level.folder.filter(|_| level.is_whole) {
            Some(_) if level.is_listed => level.earlier.iter().map(|entry| entry.name.clone()).collect(),
            Some(folder) => folder.names()?,
            None => Vec::new(),
        };
        names.extend(level.selection.iter().flat_map(|selection| selection.children.keys().cloned()));
        names.sort_unstable();
        names.dedup();
        self.meter.count_paths(names.len())?;

        let entry = |name: &Vec<u8>| self.entry(level, name, tree::find(level.earlier, name)).transpose();
        let entries: Vec<_> = names.par_iter().filter_map(entry).collect::<io::Result<_>>()?;
        level.copies.map(|copies| self.syncer.add(files::folder_handle(copies)?)).transpose()?;
        match level.like {
            _ if entries.is_empty() => Ok(None),
            Some(like) if entries == level.earlier => Ok(like.children),
            _ => self.intake.store_listing(&tree::encode(&entries)).map(Some),
        }
    }

    /// An earlier snapshot only spares work, so one that is damaged is simply of no use.
    fn children_of(&self, like: Option<&Entry>) -> Option<Vec<Entry>> {
        like?.load_children(self.objects).ok()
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
            (_, Found::Folder { mode, .. }) => Node::Folder { mode },
            _ if reach == Reach::Passage => Node::Absent,
            (None, _) | (_, Found::Absent) => Node::Absent,
            (_, Found::Special) => {
                self.skipped.lock().unwrap_or_else(PoisonError::into_inner).push(path);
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
        self.file_count.fetch_add(counts_as_file(reach, &node).into(), Relaxed);
        if let Node::File(content) = &node {
            self.bytes.fetch_add(content.size, Relaxed);
        }

        let mut children = None;
        if found.is_folder() || leads_on {
            let earlier = self.children_of(like);
            let listing = earlier.as_deref().filter(|_| like.is_some_and(|like| like.lists(found)));
            let folder =
                level.folder.filter(|_| found.is_folder()).map(|folder| folder.enter(name, listing)).transpose()?;
            let mirror =
                |copies: &Dir| copies.create_dir(files::path(name)).and_then(|()| copies.open_dir(files::path(name)));
            let copies = level.copies.filter(|_| found.is_folder()).map(mirror).transpose().map_err(named)?;
            let (folder, copies) = (folder.as_ref(), copies.as_ref());
            let (earlier, is_listed) = (earlier.as_deref().unwrap_or_default(), listing.is_some());
            children = self.level(&Level {
                path: &path,
                folder,
                is_whole: reach.is_whole(),
                selection,
                like,
                earlier,
                is_listed,
                copies,
            })?;
        }
        let listed = match found {
            Found::Folder { stamp, .. } if self.trusts_folder_stamps && reach.is_whole() => Some(stamp),
            _ => None,
        };
        let listed = listed.filter(|stamp| stamp.shares_device(&self.began) && stamp.predates(&self.began));
        Ok(Some(Entry { name: name.to_owned(), reach, node, children, listed }))
    }

    fn file(&self, folder: &Folder, name: &[u8], copies: Option<&Dir>) -> io::Result<Node> {
        self.meter.observe(WriteStep::Staging)?;
        let (file, found) = match folder.open_file(name) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Node::Absent),
            opened => opened?,
        };
        let mode = files::mode(&found);
        let (hash, size) = match copies {
            Some(copies) => {
                let copy = copies.create(files::path(name))?.into_std();
                let copied = self.meter.copy(&file, &copy, found.len())?;
                files::set_mode(&copy, mode)?;
                self.syncer.add(copy).map(|()| copied)?
            }
            None => self.intake.store_file(&file, found.len())?,
        };
        let stamp = Some(Stamp::of(&found)).filter(|stamp| stamp.predates(&self.began));
        Ok(Node::File(Content { mode, size, hash, stamp }))
    }
}

/// Whether a path counts as one of a checkpoint's files.
pub fn counts_as_file(reach: Reach, node: &Node) -> bool {
    node.is_file_or_link() || (*node == Node::Absent && matches!(reach, Reach::Named | Reach::Itself))
}

fn link(folder: &Folder, name: &[u8], copies: Option<&Dir>) -> io::Result<Node> {
    let target = folder.link_target(name)?;
    copies.map(|copies| copies.symlink_contents(files::path(&target), files::path(name))).transpose()?;
    Ok(Node::Link { target })
}
