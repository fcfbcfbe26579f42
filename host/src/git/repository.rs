//! Finds a repository's folders, without starting git.

use std::{
    env, fs,
    path::{Path, PathBuf},
};

/// One checkout of a repository, seen from a project in it.
#[derive(Clone)]
pub struct Repository {
    /// The project's folder in this checkout.
    pub folder: PathBuf,
    /// The project's place in the checkout, ending in `/`. Empty at the top.
    pub prefix: String,
    /// This checkout's own files: HEAD and the index.
    pub git_dir: PathBuf,
    /// What all checkouts share: objects, branches and configuration.
    pub common_dir: PathBuf,
}

impl Repository {
    pub fn find(project: &Path) -> Option<Self> {
        project.ancestors().find_map(|top| {
            let below = project.strip_prefix(top).ok()?.to_str()?;
            Self::at(top, if below.is_empty() { String::new() } else { format!("{below}/") })
        })
    }

    /// The worktree at this path, if it is one of this repository's.
    pub fn linked(&self, top: &Path) -> Option<Self> {
        let shared = self.common_dir.canonicalize().ok()?;
        Self::at(top, self.prefix.clone()).filter(|other| other.common_dir == shared)
    }

    fn at(top: &Path, prefix: String) -> Option<Self> {
        let marker = top.join(".git");
        let git_dir = if marker.is_dir() { marker } else { top.join(read_line(&marker)?.strip_prefix("gitdir: ")?) };
        if !git_dir.join("HEAD").exists() {
            return None;
        }
        let common_dir = match read_line(&git_dir.join("commondir")) {
            Some(relative) => git_dir.join(relative).canonicalize().ok()?,
            None => git_dir.clone(),
        };
        Some(Self { folder: top.join(&prefix).components().collect(), prefix, git_dir, common_dir })
    }

    /// The project's folder in the main checkout, if this is a linked worktree.
    pub fn main_checkout(&self) -> Option<PathBuf> {
        let top = self
            .common_dir
            .parent()
            .filter(|_| self.git_dir != self.common_dir && self.common_dir.ends_with(".git"))?;
        Some(top.join(&self.prefix).components().collect())
    }

    /// A guess that starts no process, and errs towards yes.
    pub fn may_have_commit_hook(&self) -> bool {
        let named = |variable| env::var_os(variable).map(PathBuf::from);
        let home = env::home_dir().unwrap_or_default();
        let usual = [
            self.common_dir.join("config"),
            self.git_dir.join("config.worktree"),
            named("GIT_CONFIG_GLOBAL").unwrap_or(home.join(".gitconfig")),
            named("XDG_CONFIG_HOME").unwrap_or(home.join(".config")).join("git/config"),
            named("GIT_CONFIG_SYSTEM").unwrap_or("/etc/gitconfig".into()),
        ];
        let mut settings = usual.iter().filter_map(|path| fs::read(path).ok()).map(|text| text.to_ascii_lowercase());
        let may_name_one =
            |text: &[u8]| ["hook", "[include"].iter().any(|word| String::from_utf8_lossy(text).contains(word));
        self.common_dir.join("hooks/pre-commit").exists()
            || ["GIT_CONFIG_COUNT", "GIT_CONFIG_PARAMETERS"].iter().any(|variable| named(variable).is_some())
            || settings.any(|text| may_name_one(&text))
    }

    /// Whether some checkout is rebasing this branch. Its HEAD is detached meanwhile, and an abort resets the branch.
    pub fn is_rebasing(&self, reference: &str) -> bool {
        let linked = fs::read_dir(self.common_dir.join("worktrees")).into_iter().flatten().flatten();
        let mut git_dirs = linked.map(|entry| entry.path()).chain([self.common_dir.clone()]);
        let markers = ["rebase-merge/head-name", "rebase-apply/head-name"];
        git_dirs
            .any(|folder| markers.iter().any(|marker| read_line(&folder.join(marker)).as_deref() == Some(reference)))
    }

    pub fn is_busy(&self) -> bool {
        let markers = ["MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply"];
        markers.iter().any(|marker| self.git_dir.join(marker).exists())
    }
}

pub fn read_line(path: &Path) -> Option<String> {
    Some(fs::read_to_string(path).ok()?.trim_end().to_owned())
}
