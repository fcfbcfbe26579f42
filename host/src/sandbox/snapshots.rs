//! Checks each snapshot request against the call's grants, then hands it to [`Snapshots`].

use std::io;

use super::{
    Sandbox,
    wit::snapshots::{CheckpointFolder, Difference, Drift, Host, Saved, Selection, Snapshot, SnapshotError},
};
use crate::{
    snapshots::{self, Found, Hash, Meter, Node, Rules, Snapshots, Standing},
    store::{layout, lock::Sharing},
};

type Result<T> = std::result::Result<T, SnapshotError>;

impl Sandbox {
    fn snapshots(&mut self) -> Result<&mut Snapshots> {
        if self.snapshots.is_none() {
            let rules = Rules::around(&self.project.root, self.repository.as_ref());
            let meter = Meter::new(self.project.options.clone(), self.gate.clone(), self.patience);
            self.snapshots = Some(Snapshots::new(self.store.root().try_clone()?, rules, meter, self.may_write()));
        }
        Ok(self.snapshots.as_mut().expect("just made"))
    }

    fn writable_snapshots(&mut self) -> Result<&mut Snapshots> {
        if self.may_write() { self.snapshots() } else { Err(SnapshotError::Failed("this call may not write".into())) }
    }
}

impl Host for Sandbox {
    fn compare(&mut self, snapshot: Snapshot) -> Result<Vec<Difference>> {
        let copies = snapshot.copies.map(path_of).transpose()?;
        Ok(self.snapshots()?.compare(&hash(&snapshot.id)?, copies.as_deref())?.iter().map(describe).collect())
    }

    fn paths(&mut self, id: String) -> Result<Vec<Vec<u8>>> {
        Ok(self.snapshots()?.paths(&hash(&id)?)?)
    }

    fn save(&mut self, selection: Selection, copies: Option<CheckpointFolder>, like: Option<String>) -> Result<Saved> {
        let (copies, like) = (copies.map(path_of).transpose()?, like.and_then(|like| hash(&like).ok()));
        Ok(self.writable_snapshots()?.save(&selection, copies.as_deref(), like)?)
    }

    fn lock(&mut self) -> Result<()> {
        self.writable_snapshots()?.lock(Sharing::Exclusive)?;
        // A save may have died as it recorded its checkpoint, which a prune must not overlook.
        Ok(self.store.settled_view().map(drop)?)
    }

    fn stage(&mut self, paths: Vec<Vec<u8>>) -> Result<Saved> {
        Ok(self.writable_snapshots()?.stage(&paths)?)
    }

    fn put_back(&mut self) -> Result<()> {
        Ok(self.writable_snapshots()?.put_back()?)
    }

    fn discard(&mut self, folder: CheckpointFolder) -> Result<()> {
        let path = path_of(folder)?;
        Ok(self.writable_snapshots()?.discard(&path)?)
    }

    fn collect(&mut self, keep: Vec<String>) -> Result<u64> {
        let keep = keep.iter().map(|id| hash(id)).collect::<Result<Vec<_>>>()?;
        Ok(self.writable_snapshots()?.collect(&keep)?)
    }
}

fn hash(id: &str) -> Result<Hash> {
    blake3::Hash::from_hex(id).map(Hash::from).map_err(|_| SnapshotError::Failed(format!("`{id}` names no snapshot")))
}

fn path_of(CheckpointFolder { task, number }: CheckpointFolder) -> Result<String> {
    if !layout::is_task_name(&task) {
        return Err(SnapshotError::Failed(format!("`{task}` names no task")));
    }
    Ok(format!("{}/{task}/checkpoint_{number}", layout::TASKS))
}

fn describe(snapshots::Difference { path, then, now, standing }: &snapshots::Difference) -> Difference {
    let (was_file, is_file) = (then.is_file_or_link(), now.is_file_or_link());
    let drift = match (was_file, is_file) {
        _ if *standing == Standing::Ignored => Drift::Ignored,
        (true, false) => Drift::Removed,
        (false, true) => Drift::Added,
        _ if *now == Found::Absent => Drift::Removed,
        _ if *then == Node::Absent => Drift::Added,
        _ => Drift::Modified,
    };
    Difference { path: path.clone(), drift, is_file: was_file || is_file }
}

impl From<io::Error> for SnapshotError {
    fn from(error: io::Error) -> Self {
        if error.kind() == io::ErrorKind::TimedOut { Self::TimedOut } else { Self::Failed(error.to_string()) }
    }
}
