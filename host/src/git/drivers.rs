//! The merge drivers that let plain git merge mission files.

use std::{fs, path::Path};

use super::{Git, Result};
use crate::{catalog::VERBS, os};

/// Spec Kitty's names, so that a project needs one set of merge rules for both programs.
const NAME_PREFIX: &str = "spec-kitty-";
/// Drivers that Spec Kitty defines and Purrser has no verb for.
const FOREIGN: [&str; 4] = ["traces", "acceptance-matrix", "issue-matrix", "review-cycle"];

/// Each `merge-driver-<kind>` verb's kind.
fn kinds() -> impl Iterator<Item = &'static str> {
    VERBS.iter().filter_map(|verb| verb.name.strip_prefix("merge-driver-"))
}

/// Options that put git's own text merge in each driver's place, so that a merge needs no other program.
pub fn as_plain_text() -> impl Iterator<Item = String> {
    let setting = |kind| format!("merge.{NAME_PREFIX}{kind}.driver=git merge-file --quiet %A %O %B");
    kinds().chain(FOREIGN).flat_map(move |kind| ["-c".to_owned(), setting(kind)])
}

impl Git<'_> {
    /// The drivers that `.gitattributes` names and the repository does not define. A clone has all of them missing.
    pub fn missing_drivers(&self) -> Vec<&'static str> {
        let read = |path: &Path| String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned();
        let attributes = read(&self.repository.folder.join(".gitattributes"));
        let config = read(&self.repository.common_dir.join("config"));
        let is_missing = |kind: &&str| {
            attributes.contains(&format!("merge={NAME_PREFIX}{kind}"))
                && !config.contains(&format!("[merge \"{NAME_PREFIX}{kind}\"]"))
        };
        kinds().filter(is_missing).collect()
    }

    pub fn define_driver(&self, kind: &str, program: &Path) -> Result<()> {
        let program = os::shell_quoted(&program.to_string_lossy()).replace('%', "%%");
        let command = format!("{program} merge-driver-{kind} %O %A %B");
        self.command(&["config", "--local", &format!("merge.{NAME_PREFIX}{kind}.driver"), &command]).output().map(drop)
    }
}
