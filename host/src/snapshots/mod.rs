//! Exact copies of the project's files, for the task lifecycle. The component says what to save and
//! what to put back; this walks, hashes and copies.

mod collect;
mod compare;
mod intake;
mod meter;
mod objects;
mod pack;
mod put_back;
mod rules;
mod save;
mod selection;
mod stage;
mod syncer;
mod tree;
mod vault;
mod walk;

use std::{collections::HashSet, io};

use cap_std::fs::Dir;
pub use compare::{Difference, Standing};
pub use meter::Meter;
pub use objects::Hash;
pub use rules::Rules;
use save::Destination;
use selection::Selection;
use stage::Source;
pub use tree::Node;
use tree::{Entry, Reach};
use vault::{Scratch, Vault};
use walk::Folder;
pub use walk::Found;

use crate::{
    WriteStep,
    sandbox::wit::snapshots::{self as wit, Saved},
    store::{folders, lock::Sharing},
};

/// The most paths that one list of [`Saved`] holds.
const MOST_LISTED: usize = 1000;

/// The snapshots, as one call sees them.
pub struct Snapshots {
    root: Dir,
    outer_rules: Rules,
    meter: Meter,
    may_write: bool,
    /// The last comparison, and the folder of its snapshot's copies.
    compared: Option<(Vec<Difference>, Option<String>)>,
    staged: Option<(Vec<Difference>, Scratch)>,
    /// Last, so that the lock outlives what it guards.
    vault: Option<Vault>,
}

impl Snapshots {
    pub fn new(root: Dir, outer_rules: Rules, meter: Meter, may_write: bool) -> Self {
        Self { root, outer_rules, meter, may_write, compared: None, staged: None, vault: None }
    }

    /// Holds the project-wide lock, at least this firmly, until the call ends.
    pub fn lock(&mut self, sharing: Sharing) -> io::Result<()> {
        if !self.vault.as_ref().is_some_and(|vault| vault.sharing == sharing || vault.sharing == Sharing::Exclusive) {
            // Others may act while the lock is let go.
            (self.compared, self.vault) = (None, None);
            self.vault = Some(Vault::open(&self.root, sharing, self.may_write, self.meter.patience())?);
        }
        Ok(())
    }

    fn vault(&self) -> &Vault {
        self.vault.as_ref().expect("the lock is taken first")
    }

    /// `checkpoint` is the folder that gets plain copies, if the store is not to have the files.
    pub fn save(&mut self, wanted: &wit::Selection, checkpoint: Option<&str>, like: Option<Hash>) -> io::Result<Saved> {
        let mut selection = Selection::default();
        wanted.paths.iter().try_for_each(|path| selection.add(path.as_bytes(), Reach::Named))?;
        // Writing to a named link changes its target, so that is saved too, if it is one of the project's files.
        for link in
            wanted.paths.iter().filter(|path| self.root.symlink_metadata(path).is_ok_and(|found| found.is_symlink()))
        {
            if let Ok(target) = self.root.canonicalize(link) {
                let _ = selection.add(target.as_os_str().as_encoded_bytes(), Reach::Named);
            }
        }
        wanted.leave_out.iter().try_for_each(|path| selection.add(path.as_bytes(), Reach::Passage))?;
        self.lock(Sharing::Shared)?;
        let Some(checkpoint) = checkpoint else {
            let like =
                like.or_else(|| self.vault().hint()).and_then(|like| Entry::root(&self.vault().objects, &like).ok());
            let (id, saved) = self.save_to(Destination::Store, &selection, like.as_ref())?;
            self.vault().leave_hint(&id);
            return Ok(saved);
        };
        let (task, name) = folders::split(checkpoint);
        let task = folders::create(&self.root, task)?;
        task.create_dir(name)?;
        let copies = crate::os::sync_folder(&task).and_then(|()| folders::create(&self.root, &copies_in(checkpoint)));
        match copies.and_then(|copies| self.save_to(Destination::Copies(&copies), &selection, None)) {
            Ok((_, saved)) => Ok(Saved { stored_bytes: saved.stored_bytes + saved.bytes, ..saved }),
            Err(error) => {
                // If this fails too, the task's next save clears the folder away.
                let _ = task.remove_dir_all(name);
                Err(error)
            }
        }
    }

    fn save_to(
        &mut self,
        destination: Destination,
        selection: &Selection,
        like: Option<&Entry>,
    ) -> io::Result<(Hash, Saved)> {
        let root = Folder::root(&self.root, &self.outer_rules)?;
        let objects = &mut self.vault.as_mut().expect("the lock is taken first").objects;
        let save::Outcome { id, new_pack, file_count, bytes, mut skipped } =
            save::save(&root, selection, destination, like, objects, &self.meter)?;
        let mut stored_bytes = 0;
        if let Some(name) = new_pack {
            stored_bytes = objects.folder.metadata(&name)?.len();
            objects.add(name)?;
        }
        let mut files = Vec::new();
        Entry::root(objects, &id)?.visit(objects, b"", &mut |path, entry| {
            files.extend(save::counts_as_file(entry.reach, &entry.node).then(|| path.to_owned()));
            files.len() < MOST_LISTED
        })?;
        skipped.truncate(MOST_LISTED);
        Ok((id, Saved { id: blake3::Hash::from(id).to_string(), files, file_count, bytes, stored_bytes, skipped }))
    }

    pub fn compare(&mut self, id: &Hash, checkpoint: Option<&str>) -> io::Result<&[Difference]> {
        self.lock(Sharing::Shared)?;
        let objects = &self.vault().objects;
        let differences = compare::compare(
            &Folder::root(&self.root, &self.outer_rules)?,
            &Entry::root(objects, id)?,
            objects,
            &self.meter,
        )?;
        Ok(&self.compared.insert((differences, checkpoint.map(copies_in))).0)
    }

    pub fn paths(&mut self, id: &Hash) -> io::Result<Vec<Vec<u8>>> {
        self.lock(Sharing::Shared)?;
        let (objects, mut paths) = (&self.vault().objects, Vec::new());
        Entry::root(objects, id)?.visit(objects, b"", &mut |path, entry| {
            paths.extend((entry.reach != Reach::Passage).then(|| path.to_owned()));
            true
        })?;
        Ok(paths)
    }

    /// Only what the comparison found can be chosen, so no other path can ever be written.
    pub fn stage(&mut self, paths: &[Vec<u8>]) -> io::Result<Saved> {
        self.lock(Sharing::Exclusive)?;
        let (mut differences, copies) =
            self.compared.take().ok_or_else(|| io::Error::other("nothing was compared under the lock"))?;
        let chosen: HashSet<_> = paths.iter().collect();
        differences.retain(|difference| difference.standing != Standing::Ignored && chosen.contains(&difference.path));
        let source = match copies {
            Some(copies) => Source::Copies(folders::open(&self.root, &copies)?.ok_or_else(objects::damaged)?),
            None => Source::Store(&self.vault().objects),
        };
        let scratch = self.vault().scratch()?;
        stage::stage(&self.root, &differences, &source, &scratch.dir, &self.meter)?;

        let mut replaced = Selection::default();
        differences.iter().try_for_each(|difference| replaced.add(&difference.path, Reach::Itself))?;
        let (_, undo) = self.save_to(Destination::Store, &replaced, None)?;
        self.staged = Some((differences, scratch));
        Ok(undo)
    }

    pub fn put_back(&mut self) -> io::Result<()> {
        let (differences, scratch) = self.staged.take().ok_or_else(|| io::Error::other("nothing was staged"))?;
        self.meter.pass_gate()?;
        put_back::put_back(&self.root, &differences, &scratch.dir, &self.meter)
    }

    pub fn discard(&mut self, checkpoint: &str) -> io::Result<()> {
        self.lock(Sharing::Shared)?;
        let (task, name) = folders::split(checkpoint);
        self.meter.pass_gate()?;
        folders::open(&self.root, task)?.map_or(Ok(()), |task| self.vault().discard(&task, name))?;
        self.meter.observe(WriteStep::Renamed)
    }

    pub fn collect(&mut self, keep: &[Hash]) -> io::Result<u64> {
        self.lock(Sharing::Exclusive)?;
        let freed = collect::collect(&self.vault().objects, keep, &self.meter);
        self.vault.as_mut().expect("the lock is taken first").objects.reload().and(freed)
    }
}

fn copies_in(checkpoint: &str) -> String {
    format!("{checkpoint}/files")
}
