//! Ignore rules, read as git reads them. They apply in a project without git too.

use std::{fs, path::Path, sync::Arc};

use gix_ignore::glob::{Pattern, pattern::Case, wildmatch::Mode};

use super::tree;
use crate::git::Repository;

pub const IGNORE_FILE: &str = ".gitignore";

/// The rules in force in one folder: its own, and those of the folders around it.
#[derive(Clone, Default)]
pub struct Rules {
    innermost: Option<Arc<Layer>>,
    /// The project's place in its repository, ending in `/`.
    prefix: Arc<[u8]>,
}

struct Layer {
    patterns: Vec<Pattern>,
    /// How much of a path from the repository's top lies above these patterns.
    base: usize,
    outer: Option<Arc<Layer>>,
}

impl Rules {
    /// The repository's `info/exclude`, and the ignore files between its top and the project.
    pub fn around(root: &Path, repository: Option<&Repository>) -> Self {
        let Some(Repository { prefix, common_dir, .. }) = repository else { return Self::default() };
        // Rules that cannot be read only make a checkpoint save more.
        let read = |path: &Path| path.is_file().then(|| fs::read(path).ok()).flatten().unwrap_or_default();
        let mut rules = Self { innermost: None, prefix: prefix.as_bytes().into() }
            .layered(0, &read(&common_dir.join("info/exclude")));
        let names: Vec<_> = prefix.split_inclusive('/').collect();
        for depth in 0..names.len() {
            let text = root.ancestors().nth(names.len() - depth).map(|folder| read(&folder.join(IGNORE_FILE)));
            rules = rules.layered(names[..depth].concat().len(), &text.unwrap_or_default());
        }
        rules
    }

    /// Adds the ignore file of one of the project's folders.
    pub fn with(&self, folder: &[u8], text: &[u8]) -> Self {
        self.layered(self.prefix.len() + folder.len() + usize::from(!folder.is_empty()), text)
    }

    fn layered(&self, base: usize, text: &[u8]) -> Self {
        let patterns: Vec<_> = gix_ignore::parse(text, false).map(|(pattern, ..)| pattern).collect();
        if patterns.is_empty() {
            return self.clone();
        }
        Self {
            innermost: Some(Arc::new(Layer { patterns, base, outer: self.innermost.clone() })),
            prefix: self.prefix.clone(),
        }
    }

    pub fn ignore(&self, path: &[u8], is_folder: bool) -> bool {
        let Some(innermost) = self.innermost.as_deref() else { return false };
        let (name, path) = (tree::split(path).1, [&self.prefix, path].concat());
        let deciding = std::iter::successors(Some(innermost), |layer| layer.outer.as_deref()).find_map(|layer| {
            let below = &path[layer.base..];
            let name_start = Some(below.len() - name.len()).filter(|start| *start > 0);
            layer.patterns.iter().rfind(|pattern| {
                pattern.matches_repo_relative_path(
                    below.into(),
                    name_start,
                    Some(is_folder),
                    Case::Sensitive,
                    Mode::NO_MATCH_SLASH_LITERAL,
                )
            })
        });
        deciding.is_some_and(|pattern| !pattern.is_negative())
    }
}
