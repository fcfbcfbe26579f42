//! What git leaves in a checkout when it fails halfway, as on a full disk.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

use super::{Git, Result};
use crate::os;

/// A moment by the clock that stamps files, which lags behind the system's.
#[derive(Clone, Copy)]
pub struct Moment((i64, i64));

impl Moment {
    pub fn now() -> Result<Self> {
        Ok(Self(os::change_time(&os::scratch_file()?.metadata()?)))
    }

    /// Whether the file has changed since. For one that is missing, whether its folder has.
    fn precedes(self, path: &Path) -> bool {
        let nearest = path.ancestors().find_map(|path| path.symlink_metadata().ok());
        nearest.is_some_and(|found| os::change_time(&found) >= self.0)
    }
}

impl Git<'_> {
    /// Removes the files that a failed checkout of `new` wrote, since git would take them for the user's edits and refuse
    /// a repeat. Says whether the checkout had begun.
    pub(super) fn clear_failed_checkout(&self, checkout: &Path, old: &str, new: &str, began: Moment) -> Result<bool> {
        let top = PathBuf::from(self.command_in(checkout, &["rev-parse", "--show-toplevel"]).line()?);
        let list = |arguments: &[&str]| -> Result<BTreeSet<String>> {
            Ok(self.command_in(&top, arguments).output()?.split_terminator('\0').map(String::from).collect())
        };
        let mut touched = list(&["diff-tree", "-r", "-z", "--name-only", old, new])?;
        touched.retain(|path| began.precedes(&top.join(path)));
        if touched.is_empty() {
            return Ok(false);
        }
        for path in list(&["ls-files", "-z", "--modified", "--others", "--exclude-standard"])?.intersection(&touched) {
            let file = top.join(path);
            let Ok(found) =
                file.read_link().map(|link| link.into_os_string().into_encoded_bytes()).or_else(|_| fs::read(&file))
            else {
                continue;
            };
            // Someone may have saved it at that very moment. It goes only if the commit has every byte of it.
            let wanted = self.command_in(&top, &["cat-file", "--filters", &format!("{new}:{path}")]).finish()?;
            if wanted.code == Some(0) && wanted.output.starts_with(&found) {
                fs::remove_file(file)?;
            }
        }
        Ok(true)
    }

    /// Removes the copies that git makes for a merge driver.
    pub(super) fn clear_failed_merge(&self, began: Moment) {
        let top = self.repository.folder.ancestors().nth(self.repository.prefix.matches('/').count());
        for entry in top.and_then(|top| fs::read_dir(top).ok()).into_iter().flatten().flatten() {
            if entry.file_name().as_encoded_bytes().starts_with(b".merge_file_") && began.precedes(&entry.path()) {
                // It is only litter.
                let _ = fs::remove_file(entry.path());
            }
        }
    }
}
