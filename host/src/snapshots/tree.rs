//! A snapshot is a tree of folders, each stored under its hash, so an unchanged folder costs nothing.

use std::io;

use serde::{Deserialize, Serialize};

use super::{
    objects::{self, Hash, Objects},
    walk::{self, Found},
};
use crate::os::files::Stamp;

/// Each level of a walk holds a folder open, and some stack.
pub const MOST_DEPTH: usize = 200;

/// One name in a folder. A snapshot's id is the hash of the project's own entry.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub name: Vec<u8>,
    pub reach: Reach,
    pub node: Node,
    /// The hash of the entries below it, sorted by name.
    pub children: Option<Hash>,
    /// While the folder has this stamp, it has no other names, and need not be listed again.
    pub listed: Option<Stamp>,
}

/// How much of a path the snapshot speaks for.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Reach {
    /// Only its children. Without any, it was ignored or left out, and a restore never touches it.
    Passage,
    /// The path and its children, but nothing else below it.
    Itself,
    /// The path and all below it. It was asked for by name, so no ignore rule hides it.
    Named,
    /// The path and all below it. It was found in a folder.
    Found,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub enum Node {
    Absent,
    File(Content),
    Link { target: Vec<u8> },
    Folder { mode: u32 },
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Content {
    pub mode: u32,
    pub size: u64,
    pub hash: Hash,
    /// While the file has this stamp, it has this content. None if it was too fresh to tell.
    pub stamp: Option<Stamp>,
}

impl Reach {
    pub fn is_whole(self) -> bool {
        matches!(self, Self::Named | Self::Found)
    }
}

impl Node {
    pub fn is_file_or_link(&self) -> bool {
        matches!(self, Self::File(_) | Self::Link { .. })
    }
}

impl Entry {
    pub fn absent(name: Vec<u8>, reach: Reach) -> Self {
        Self { name, reach, node: Node::Absent, children: None, listed: None }
    }

    pub fn untouchable(name: &[u8]) -> Self {
        Self::absent(name.to_owned(), Reach::Passage)
    }

    /// Whether its children are still all the names in this folder.
    pub fn lists(&self, found: Found) -> bool {
        matches!(found, Found::Folder { stamp, .. } if self.listed == Some(stamp))
    }

    pub fn root(objects: &Objects, id: &Hash) -> io::Result<Self> {
        decode(&objects.read(id)?)
    }

    /// The store can arrive with a clone or an archive, so its names are checked too.
    pub fn load_children(&self, objects: &Objects) -> io::Result<Vec<Self>> {
        let Some(hash) = &self.children else { return Ok(Vec::new()) };
        let children: Vec<Self> = decode(&objects.read(hash)?)?;
        let is_sound =
            children.iter().all(|child| is_name(&child.name)) && children.is_sorted_by(|a, b| a.name < b.name);
        if is_sound { Ok(children) } else { Err(objects::damaged()) }
    }

    /// Calls `visit` with each path below this one, in order, until it says to stop.
    pub fn visit(
        &self,
        objects: &Objects,
        path: &[u8],
        visit: &mut impl FnMut(&[u8], &Self) -> bool,
    ) -> io::Result<bool> {
        if self.children.is_some() {
            require_depth(path)?;
        }
        for child in self.load_children(objects)? {
            let path = join(path, &child.name);
            if !visit(&path, &child) || !child.visit(objects, &path, visit)? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

pub fn find<'a>(entries: &'a [Entry], name: &[u8]) -> Option<&'a Entry> {
    entries.binary_search_by(|entry| entry.name[..].cmp(name)).ok().map(|place| &entries[place])
}

pub fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_allocvec(value).expect("plain data")
}

fn decode<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> io::Result<T> {
    postcard::from_bytes(bytes).map_err(|_| objects::damaged())
}

pub fn is_name(name: &[u8]) -> bool {
    !matches!(name, b"" | b"." | b"..") && !name.contains(&b'/') && !name.contains(&0)
}

/// Fails if nothing may be below this folder, whether it is on disk, in a request or in a snapshot.
pub fn require_depth(folder: &[u8]) -> io::Result<()> {
    if folder.iter().filter(|byte| **byte == b'/').count() < MOST_DEPTH {
        return Ok(());
    }
    Err(walk::at(folder, io::Error::other(format!("it is more than {MOST_DEPTH} folders deep"))))
}

pub fn join(folder: &[u8], name: &[u8]) -> Vec<u8> {
    if folder.is_empty() { name.to_owned() } else { [folder, b"/", name].concat() }
}

/// A path's folder and its last name.
pub fn split(path: &[u8]) -> (&[u8], &[u8]) {
    path.iter().rposition(|byte| *byte == b'/').map_or((&[], path), |slash| (&path[..slash], &path[slash + 1..]))
}
