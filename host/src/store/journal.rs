//! The redo journal, which makes a change set atomic.
//!
//! A writer stages files named `<id>.<n>` and lists them in `<id>.draft`, which it keeps locked.
//! Renaming that to `<id>.journal` is the moment at which the change happens: from then on, whoever
//! finds the journal finishes it. A draft that nobody holds is what a crash left, and is swept.

use std::{
    collections::{BTreeMap, btree_map},
    fs::File,
    io::{self, Write},
};

use cap_std::fs::Dir;
use serde::{Deserialize, Serialize};

use super::{folders, layout};
use crate::os;

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct Entry {
    pub path: String,
    pub action: Action,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Replace { staged: String },
    MakeFolder,
    Remove,
}

#[derive(Serialize, Deserialize)]
pub struct Journal {
    format: u32,
    entries: Vec<Entry>,
    #[serde(skip)]
    name: String,
}

/// A change set that is being staged. Dropping it removes every trace.
pub struct Draft<'a> {
    folder: &'a Dir,
    id: String,
    file: File,
    journal: Option<Journal>,
}

impl<'a> Draft<'a> {
    pub fn new(folder: &'a Dir) -> io::Result<Self> {
        loop {
            let id = format!("{:032x}", fastrand::u128(..));
            let file = folder.create(format!("{id}.draft"))?.into_std();
            file.lock()?;
            // A sweep may have taken it in the instant before it was locked.
            if folder.exists(format!("{id}.draft")) {
                let journal = Some(Journal { format: FORMAT, entries: Vec::new(), name: format!("{id}.journal") });
                return Ok(Self { folder, id, file, journal });
            }
        }
    }

    pub fn staged_name(&self, number: usize) -> String {
        format!("{}.{number}", self.id)
    }

    /// The staged name and the path, if the whole change is one file. One rename is atomic by itself, and needs no journal.
    pub fn lone_file(&self) -> Option<(&str, &str)> {
        match &self.journal.as_ref()?.entries[..] {
            [Entry { path, action: Action::Replace { staged } }] => Some((staged, path)),
            _ => None,
        }
    }

    /// Lists the entries, durably.
    pub fn write(&mut self, entries: Vec<Entry>) -> io::Result<()> {
        let journal = self.journal.as_mut().expect("present until sealed");
        journal.entries = entries;
        if self.lone_file().is_some() {
            return Ok(());
        }
        let journal = self.journal.as_ref().expect("present until sealed");
        self.file.write_all(&serde_json::to_vec(journal)?)?;
        self.file.sync_data()
    }

    pub fn seal(mut self) -> io::Result<Journal> {
        self.folder.rename(format!("{}.draft", self.id), self.folder, format!("{}.journal", self.id))?;
        Ok(self.journal.take().expect("present until sealed"))
    }
}

impl Drop for Draft<'_> {
    fn drop(&mut self) {
        if self.journal.is_some() {
            // Anything that stays is swept by a later call.
            let _ = remove_staged(self.folder, &self.id);
        }
    }
}

impl Journal {
    /// Puts every file in place, then retires the journal. Safe to repeat from any point.
    /// `renamed` is called after each entry.
    pub fn replay(&self, root: &Dir, journals: &Dir, renamed: impl Fn() -> io::Result<()>) -> io::Result<()> {
        os::sync_folder(journals)?;
        let mut touched = BTreeMap::new();
        for Entry { path, action } in &self.entries {
            let (parent, name) = folders::split(path);
            let folder = match touched.entry(parent) {
                btree_map::Entry::Occupied(entry) => entry.into_mut(),
                btree_map::Entry::Vacant(entry) => entry.insert(folders::create(root, parent)?),
            };
            let done = match action {
                Action::Replace { staged } => journals.rename(staged, folder, name),
                Action::MakeFolder => folders::create(folder, name).map(drop),
                Action::Remove => folder.remove_file(name),
            };
            // What is missing was done before an interruption.
            ignore_missing(done).map_err(|error| io::Error::new(error.kind(), format!("{path}: {error}")))?;
            renamed()?;
        }
        touched.values().try_for_each(os::sync_folder)?;
        journals.remove_file(&self.name)
    }
}

/// The journals that wait to be finished.
pub fn pending(journals: &Dir, prefix: &str) -> io::Result<Vec<Journal>> {
    let mut found = Vec::new();
    for name in names(journals)?.into_iter().filter(|name| name.ends_with(".journal")) {
        let invalid = |why: String| io::Error::other(format!("{}/{name} cannot be replayed: {why}", layout::JOURNALS));
        let bytes = match journals.read(&name) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
            bytes => bytes?,
        };
        let journal: Journal = serde_json::from_slice(&bytes).map_err(|error| invalid(error.to_string()))?;
        if journal.format != FORMAT {
            return Err(invalid("a newer Purrser wrote it".into()));
        }
        if let Some(entry) = journal.entries.iter().find(|entry| !layout::may_replay(&entry.path, prefix)) {
            return Err(invalid(format!("{} is outside the state folders", entry.path)));
        }
        found.push(Journal { name, ..journal });
    }
    Ok(found)
}

/// Removes the drafts whose writers have died.
pub fn sweep(journals: &Dir) -> io::Result<()> {
    for name in names(journals)? {
        if let Some(id) = name.strip_suffix(".draft")
            && let Ok(draft) = journals.open(&name).map(cap_std::fs::File::into_std)
            && draft.try_lock().is_ok()
            // Its writer may have sealed it since it was opened.
            && journals.exists(&name)
        {
            remove_staged(journals, id)?;
        }
    }
    Ok(())
}

/// The draft goes last, so that an interrupted sweep is taken up again.
fn remove_staged(journals: &Dir, id: &str) -> io::Result<()> {
    let draft = format!("{id}.draft");
    let staged = names(journals)?.into_iter().filter(|name| name.starts_with(id) && *name != draft);
    staged.chain([draft.clone()]).try_for_each(|name| ignore_missing(journals.remove_file(name)))
}

fn names(folder: &Dir) -> io::Result<Vec<String>> {
    folder.entries()?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect()
}

fn ignore_missing(result: io::Result<()>) -> io::Result<()> {
    result.or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
}
