//! Frees the content that no snapshot needs.

use std::{collections::HashSet, io};

use super::{
    meter::Meter,
    objects::{self, Hash, Objects},
    pack::Draft,
    tree::{Entry, MOST_DEPTH, Node},
};
use crate::{WriteStep, os};

/// Packs below this size are merged, because every save reads each pack's index.
const SMALL_PACK: u64 = 1 << 20;

/// Gives the bytes freed. A pack goes only once all that is needed of it is durably in another.
pub fn collect(objects: &Objects, keep: &[Hash], meter: &Meter) -> io::Result<u64> {
    let mut marks = Marks::default();
    for id in keep {
        marks.needed.insert(*id);
        unless_damaged(Entry::root(objects, id).and_then(|root| marks.add(&root, 0, objects, meter)))?;
    }
    let mut survivors = vec![Vec::new(); objects.packs.len()];
    for hash in &marks.needed {
        if let Some((place, extent)) = objects.index.get(hash) {
            survivors[*place].push((extent.offset, hash));
        }
    }
    let (unneeded, mut mixed): (Vec<_>, Vec<_>) =
        objects.packs.iter().zip(survivors).partition(|(_, needed)| needed.is_empty());
    let merges_small = mixed.iter().filter(|(pack, _)| pack.size < SMALL_PACK).count() > 1;
    mixed.retain(|(pack, needed)| needed.len() < pack.object_count || (merges_small && pack.size < SMALL_PACK));

    meter.pass_gate()?;
    let mut freed = 0;
    let mut remove = |pack: &objects::Pack| {
        objects.folder.remove_file(&pack.name)?;
        freed += pack.size;
        meter.observe(WriteStep::Renamed)
    };
    // These go first, which makes room for the rest on a full disk.
    unneeded.iter().try_for_each(|(pack, _)| remove(pack))?;
    let (mut draft, mut emptied) = (Draft::new(&objects.folder)?, Vec::new());
    for (pack, mut needed) in mixed {
        needed.sort_unstable();
        // A pack with damage in it stays as it is.
        if unless_damaged(needed.iter().try_for_each(|(_, hash)| objects.copy(hash, io::sink(), meter).map(drop)))? {
            needed.iter().try_for_each(|(_, hash)| draft.append(|to| objects.copy(hash, to, meter)).map(drop))?;
            emptied.push(pack);
        }
    }
    meter.observe(WriteStep::Staged)?;
    let added = draft.seal()?.map_or(Ok(0), |name| objects.folder.metadata(name).map(|found| found.len()))?;
    emptied.into_iter().try_for_each(remove)?;
    os::sync_folder(&objects.folder)?;
    Ok(freed.saturating_sub(added))
}

#[derive(Default)]
struct Marks {
    needed: HashSet<Hash>,
    /// Kept apart, because a file may have the very bytes of a listing.
    walked: HashSet<Hash>,
}

impl Marks {
    fn add(&mut self, entry: &Entry, depth: usize, objects: &Objects, meter: &Meter) -> io::Result<()> {
        if let Node::File(content) = &entry.node {
            self.needed.insert(content.hash);
        }
        if depth > MOST_DEPTH {
            return Ok(());
        }
        let Some(listing) = entry.children.filter(|listing| self.walked.insert(*listing)) else { return Ok(()) };
        self.needed.insert(listing);
        let children = entry.load_children(objects)?;
        meter.count_paths(children.len())?;
        children.iter().try_for_each(|child| unless_damaged(self.add(child, depth + 1, objects, meter)).map(drop))
    }
}

/// Damage in one checkpoint must not stop the others from being pruned. Says whether there was none.
fn unless_damaged(outcome: io::Result<()>) -> io::Result<bool> {
    outcome.map(|()| true).or_else(|error| if objects::is_damage(&error) { Ok(false) } else { Err(error) })
}
