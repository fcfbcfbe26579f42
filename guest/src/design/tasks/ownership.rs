//! The files that a package owns, and whether two packages could touch the same one.

use std::collections::BTreeMap;

use crate::{
    formats::spelling::folded,
    mission::MISSIONS,
    packages::Package,
    refusal::{Refusal, Result},
};

const GLOB_MARKS: [char; 4] = ['*', '?', '[', '{'];
const CODE_FOLDERS: [&str; 3] = ["src/", "test/", "tests/"];
const PLANNING_FILES: [&str; 6] = ["kitty-specs/", "spec.md", "plan.md", "tasks.md", "data-model.md", "research.md"];

pub struct Ownership {
    /// It changes planning files, and no code.
    pub is_planning: bool,
    /// It may touch anything, so overlapping is no fault of its.
    pub is_codebase_wide: bool,
    pub owned: Vec<String>,
    pub surface: String,
    pub to_create: Vec<String>,
}

impl Ownership {
    /// What the frontmatter leaves out is inferred from the paths that the text mentions.
    pub fn of(package: &Package, mission_folder: &str) -> Result<Self> {
        let body = package.body();
        let wrong = |why: String| Err(Refusal::damaged(&package.path, why));
        package.check_keys(&["execution_mode", "authoritative_surface"])?;
        let is_planning = match package.text("execution_mode") {
            Some(mode) if folded(&mode) == "planningartifact" => true,
            Some(mode) if folded(&mode) == "codechange" => false,
            Some(mode) => {
                return wrong(format!("execution_mode is `{mode}`, and must be code_change or planning_artifact"));
            }
            None => {
                PLANNING_FILES.iter().any(|name| body.contains(name)) && mentioned_paths(body, &CODE_FOLDERS).is_empty()
            }
        };
        let mut owned = package.list("owned_files")?;
        let has_backslash = |path: &str| path.split('\\').skip(1).any(|after| !after.starts_with(['[', ']', '{', '}']));
        if let Some(path) = owned.iter().find(|path| path.starts_with('/') || has_backslash(path)) {
            return wrong(format!(
                "it owns `{path}`. Write that from the project's folder, with `/` between its names"
            ));
        }
        if let Some(paths) = owned.iter().find(|path| path.contains("* ")) {
            return wrong(format!("it owns `{paths}`. Put a comma between paths"));
        }
        if package.fields.get("owned_files").is_none_or(|listed| listed.is_null()) {
            owned = if is_planning {
                vec![format!("{mission_folder}/**")]
            } else {
                mentioned_paths(body, &["src/", "test/", "tests/", "docs/"])
            };
            owned.extend(owned.is_empty().then(|| "src/**".to_owned()));
        }
        Ok(Self {
            is_planning,
            is_codebase_wide: package
                .text("scope")
                .is_some_and(|scope| scope.trim().eq_ignore_ascii_case("codebase-wide")),
            surface: package.text("authoritative_surface").unwrap_or_else(|| common_folder(&owned)),
            to_create: package.list("create_intent")?,
            owned,
        })
    }

    pub fn surface_is_owned(&self) -> bool {
        self.owned.is_empty() || self.owned.iter().any(|pattern| plain(pattern).starts_with(plain(&self.surface)))
    }

    /// Its paths under `kitty-specs` that it may not own.
    pub fn forbidden(&self) -> Vec<&String> {
        let under = |pattern: &String, folder: &str| plain(pattern).split('/').next() == Some(folder);
        let is_exempt =
            self.is_planning && self.owned.iter().all(|pattern| under(pattern, MISSIONS) || under(pattern, "docs"));
        self.owned.iter().filter(|pattern| !is_exempt && under(pattern, MISSIONS)).collect()
    }
}

pub fn is_glob(pattern: &str) -> bool {
    pattern.contains(GLOB_MARKS)
}

pub fn plain(pattern: &str) -> &str {
    pattern.trim_start_matches("./")
}

/// What every path that the pattern matches begins with.
pub fn fixed_start(pattern: &str) -> &str {
    plain(pattern).split(GLOB_MARKS).next().unwrap_or_default()
}

fn mentioned_paths(text: &str, folders: &[&str]) -> Vec<String> {
    let words = text
        .split(|c: char| !c.is_alphanumeric() && !"/._-*".contains(c))
        .map(|word| word.trim_start_matches('*').trim_end_matches('.'));
    let paths = words.filter(|word| folders.iter().any(|folder| word.starts_with(folder)));
    let mut patterns: Vec<_> =
        paths.map(|path| if path.ends_with('/') { format!("{path}**") } else { path.to_owned() }).collect();
    patterns.sort();
    patterns.dedup();
    patterns
}

fn common_folder(patterns: &[String]) -> String {
    let first = patterns.first().map_or("", |first| fixed_start(first));
    let folders = first.rmatch_indices('/').map(|(at, _)| &first[..=at]);
    let shared = folders.clone().find(|folder| patterns.iter().all(|pattern| plain(pattern).starts_with(folder)));
    shared.or(folders.into_iter().next()).unwrap_or(first).to_owned()
}

/// Each pair of owners whose patterns overlap, lower first, with one such pair of patterns.
pub fn overlaps<'a>(owners: impl Iterator<Item = &'a Ownership>) -> BTreeMap<(usize, usize), (&'a str, &'a str)> {
    let patterns = owners
        .enumerate()
        .flat_map(|(owner, ownership)| ownership.owned.iter().map(move |pattern| (owner, plain(pattern))));
    let mut patterns: Vec<_> =
        patterns.map(|(owner, pattern)| (fixed_start(pattern).trim_end_matches('/'), owner, pattern)).collect();
    // Sorted, the only patterns that can overlap one are those that follow it and share its start.
    patterns.sort_unstable();
    let mut found = BTreeMap::new();
    for (at, &(start, owner, pattern)) in patterns.iter().enumerate() {
        for &(_, other, other_pattern) in
            patterns[at + 1..].iter().take_while(|(other_start, ..)| other_start.starts_with(start))
        {
            if owner != other && (covers(pattern, other_pattern) || covers(other_pattern, pattern)) {
                found.entry((owner.min(other), owner.max(other))).or_insert((pattern, other_pattern));
            }
        }
    }
    found
}

/// Whether what `inner` names is, or is inside, something that `outer` names.
fn covers(outer: &str, inner: &str) -> bool {
    let stem =
        |pattern| ["/**", "/*", "/"].iter().find_map(|ending| str::strip_suffix(pattern, ending)).unwrap_or(pattern);
    let inner = format!("{}/", stem(inner));
    wildcard_match(format!("{}/*", stem(outer)).as_bytes(), inner.as_bytes())
}

/// `*` matches any text, slashes too, and `?` matches one character.
fn wildcard_match(pattern: &[u8], text: &[u8]) -> bool {
    let (mut in_pattern, mut in_text, mut last_star) = (0, 0, None);
    while in_text < text.len() {
        match (pattern.get(in_pattern), last_star) {
            (Some(b'*'), _) => (in_pattern, last_star) = (in_pattern + 1, Some((in_pattern + 1, in_text))),
            (Some(&wanted), _) if wanted == b'?' || wanted == text[in_text] => {
                (in_pattern, in_text) = (in_pattern + 1, in_text + 1)
            }
            (_, Some((after_star, taken))) => {
                (in_pattern, in_text, last_star) = (after_star, taken + 1, Some((after_star, taken + 1)))
            }
            (_, None) => return false,
        }
    }
    pattern[in_pattern..].iter().all(|byte| *byte == b'*')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_overlap_by_path_segment() {
        let overlap = |one: &str, other: &str| {
            let owner = |pattern: &str| Ownership {
                is_planning: false,
                is_codebase_wide: false,
                owned: vec![pattern.into()],
                surface: String::new(),
                to_create: Vec::new(),
            };
            !overlaps([owner(one), owner(other)].iter()).is_empty()
        };
        for (one, other) in [
            ("src/**", "src/a/b.rs"),
            ("src/a", "./src/a/"),
            ("src/*.rs", "src/a.rs"),
            ("src/a*", "src/ab/**"),
            ("**", "x"),
        ] {
            assert!(overlap(one, other) && overlap(other, one), "{one} {other}");
        }
        for (one, other) in [("src/a/**", "src/ab/**"), ("src/a.rs", "src/a.rs.bak"), ("src/*.rs", "src/a.py")] {
            assert!(!overlap(one, other) && !overlap(other, one), "{one} {other}");
        }
    }
}
