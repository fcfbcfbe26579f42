//! Finds how the project differs from a snapshot. It only reads.

use std::io;

use rayon::prelude::*;

use super::{
    meter::Meter,
    objects::{self, Objects},
    rules::IGNORE_FILE,
    tree::{self, Content, Entry, Node, Reach},
    walk::{self, Folder, Found},
};

pub struct Difference {
    pub path: Vec<u8>,
    pub then: Node,
    pub now: Found,
    pub standing: Standing,
}

/// Whether a restore may act on a difference.
#[derive(PartialEq)]
pub enum Standing {
    Free,
    Ignored,
    /// It would destroy this path, which no checkpoint can hold.
    Obstructed(Vec<u8>),
}

#[derive(Default)]
struct Findings {
    differences: Vec<Difference>,
    /// One path here that a restore must leave.
    leftover: Option<Vec<u8>>,
}

struct Comparer<'a> {
    objects: &'a Objects,
    meter: &'a Meter,
}

/// A folder comes before what it holds.
pub fn compare(root: &Folder, snapshot: &Entry, objects: &Objects, meter: &Meter) -> io::Result<Vec<Difference>> {
    let (comparer, children) = (Comparer { objects, meter }, snapshot.load_children(objects)?);
    Ok(walk::in_parallel(|| comparer.level(b"", Some(root), children, snapshot.reach.is_whole()))?.differences)
}

impl Comparer<'_> {
    /// With `seeks_new`, the folder's names that the snapshot lacks count as absent from it.
    fn level(
        &self,
        path: &[u8],
        folder: Option<&Folder>,
        mut entries: Vec<Entry>,
        seeks_new: bool,
    ) -> io::Result<Findings> {
        if !entries.is_empty() {
            tree::require_depth(path)?;
        }
        let mut names = folder.filter(|_| seeks_new).map(Folder::names).transpose()?.unwrap_or_default();
        names.retain(|name| tree::find(&entries, name).is_none());
        entries.extend(names.into_iter().map(|name| Entry::absent(name, Reach::Found)));
        entries.sort_by(|a, b| a.name.cmp(&b.name));
        self.meter.count_paths(entries.len())?;
        entries.par_iter().map(|entry| self.entry(tree::join(path, &entry.name), folder, entry)).try_reduce(
            Findings::default,
            |mut all, more| {
                all.differences.extend(more.differences);
                Ok(Findings { leftover: all.leftover.or(more.leftover), ..all })
            },
        )
    }

    fn entry(&self, path: Vec<u8>, parent: Option<&Folder>, saved: &Entry) -> io::Result<Findings> {
        let Entry { name, reach, node: then, children, .. } = saved;
        let named = |error| walk::at(&path, error);
        let now = parent.map_or(Ok(Found::Absent), |parent| Found::at(&parent.dir, name)).map_err(named)?;
        let difference = |standing| Difference { path: path.clone(), then: then.clone(), now, standing };
        let left = |differences| Ok(Findings { differences, leftover: (now != Found::Absent).then(|| path.clone()) });

        if walk::is_protected(&path) {
            return if *then == Node::Absent && children.is_none() {
                left(Vec::new())
            } else {
                Err(named(objects::damaged()))
            };
        }
        if (*reach == Reach::Passage && children.is_none()) || (now == Found::Special && *then == Node::Absent) {
            return left(Vec::new());
        }
        // A rule file that ignores itself could otherwise never be put back.
        let is_saved_rule_file = name == IGNORE_FILE.as_bytes() && *then != Node::Absent;
        if *reach == Reach::Found
            && !is_saved_rule_file
            && now != Found::Absent
            && parent.is_some_and(|parent| parent.rules.ignore(&path, now.is_folder()))
        {
            return left((*then != Node::Absent).then(|| difference(Standing::Ignored)).into_iter().collect());
        }

        let mut below = Findings::default();
        if now.is_folder() || children.is_some() {
            let entries = saved.load_children(self.objects).map_err(named)?;
            let listing = saved.lists(now).then_some(&entries[..]);
            let folder = parent.filter(|_| now.is_folder()).map(|parent| parent.enter(name, listing)).transpose()?;
            // A folder that stands where a file belongs has to go, with all that is in it.
            let seeks_new = listing.is_none() && (reach.is_whole() || then.is_file_or_link());
            below = self.level(&path, folder.as_ref(), entries, seeks_new)?;
        }
        let is_same = match (then, now, parent) {
            _ if *reach == Reach::Passage && below.differences.is_empty() => true,
            (Node::Absent, Found::Absent, _) => true,
            (Node::Absent, Found::Folder { .. }, _) => below.leftover.is_some(),
            (Node::Folder { mode }, Found::Folder { mode: found, .. }, _) => *mode == found || *reach == Reach::Passage,
            (Node::Link { target }, Found::Link, Some(parent)) => *target == parent.link_target(name).map_err(named)?,
            (Node::File(content), _, Some(parent)) => self.is_unchanged(content, now, parent, name).map_err(named)?,
            _ => false,
        };
        if !is_same {
            let obstacle = below
                .leftover
                .clone()
                .filter(|_| then.is_file_or_link())
                .or((now == Found::Special).then(|| path.clone()));
            below.differences.insert(0, difference(obstacle.map_or(Standing::Free, Standing::Obstructed)));
        }
        Ok(below)
    }

    fn is_unchanged(&self, saved: &Content, now: Found, parent: &Folder, name: &[u8]) -> io::Result<bool> {
        let Found::File { mode, size, stamp } = now else { return Ok(false) };
        let hash = || self.meter.copy(parent.open_file(name)?.0, io::sink(), size);
        Ok((saved.mode, saved.size) == (mode, size) && (saved.stamp == Some(stamp) || hash()?.0 == saved.hash))
    }
}
