//! The paths that a task or a checkpoint covers.

use crate::{
    host::snapshots::Selection,
    platform::Project,
    refusal::{Code, Result},
};

/// Missions keep their own history, which a restore must not rewrite.
const MISSION_FOLDERS: [&str; 4] = ["kitty-specs", ".kittify", "kitty-ops", ".worktrees"];
/// The most paths that one list of a reply holds.
pub const MOST_LISTED: usize = 1000;
/// How the project itself is spelled.
const PROJECT: &str = ".";

/// The paths relative to the project, sorted, and without `.` or `..` in them.
pub fn normalize(project: &Project, given: &[String]) -> Result<Vec<String>> {
    let normal = |path: &String| {
        normal_form(project.root(), path).map_err(|why| Code::ErrCheckpointFailed.because(format!("`{path}` {why}.")))
    };
    let mut paths = given.iter().map(normal).collect::<Result<Vec<_>>>()?;
    paths.sort();
    paths.dedup();
    Ok(paths)
}

fn normal_form(root: &str, path: &str) -> std::result::Result<String, &'static str> {
    if path.is_empty() || path.contains('\0') {
        return Err("is not a path");
    }
    let root: Vec<_> = root.split('/').filter(|name| !name.is_empty()).collect();
    let mut names = if path.starts_with('/') { Vec::new() } else { root.clone() };
    for name in path.split('/') {
        match name {
            "" | "." => {}
            ".." => drop(names.pop()),
            name => names.push(name),
        }
    }
    match names.strip_prefix(&root[..]) {
        None => Err("is outside the project"),
        Some([]) => Ok(PROJECT.to_owned()),
        Some(names) if names.iter().any(|name| name.eq_ignore_ascii_case(".git")) => {
            Err("is git's own, and is never saved")
        }
        Some([".agent", "state" | "lifecycle.toml", ..]) => Err("belongs to the lifecycle itself, and is never saved"),
        Some(names) => Ok(names.join("/")),
    }
}

/// A task's scope, as `--scope` gives it.
pub fn scope(project: &Project, given: &[String]) -> Result<Vec<String>> {
    let paths = normalize(project, given)?;
    if let Some(path) = paths.iter().find(|path| is_missions(path.as_bytes())) {
        return Err(
            Code::ErrInvalidRequest.because(format!("`{path}` cannot be in a scope: missions keep their own history."))
        );
    }
    Ok(if paths.is_empty() { vec![PROJECT.to_owned()] } else { paths })
}

pub fn selection(paths: &[String]) -> Selection {
    let unnamed = MISSION_FOLDERS.into_iter().filter(|folder| !paths.iter().any(|path| path == folder));
    Selection {
        paths: paths.iter().map(|path| if path == PROJECT { String::new() } else { path.clone() }).collect(),
        leave_out: unnamed.map(String::from).collect(),
    }
}

pub fn scope_holds(scope: &[String], path: &[u8]) -> bool {
    !is_missions(path) && scope.iter().any(|folder| folder == PROJECT || is_within(path, folder))
}

fn is_missions(path: &[u8]) -> bool {
    MISSION_FOLDERS.iter().any(|folder| is_within(path, folder))
}

fn is_within(path: &[u8], folder: &str) -> bool {
    matches!(path.strip_prefix(folder.as_bytes()), Some([] | [b'/', ..]))
}

/// For a reply: the first of the paths, as text.
pub fn listed<'a>(paths: impl IntoIterator<Item = &'a Vec<u8>>) -> Vec<String> {
    paths.into_iter().take(MOST_LISTED).map(|path| String::from_utf8_lossy(path).into_owned()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_has_one_spelling() {
        for path in ["src/a.rs", "./src//a.rs", "src/b/../a.rs", "/home/app/src/a.rs", "../app/src/a.rs"] {
            assert_eq!(normal_form("/home/app", path).as_deref(), Ok("src/a.rs"), "{path}");
        }
    }

    #[test]
    fn what_is_not_the_projects_is_refused() {
        for path in
            ["", "..", "a/../../b", "/home/apple/a", "lib/.GIT/config", ".agent/state/x", ".agent/lifecycle.toml"]
        {
            assert!(normal_form("/home/app", path).is_err(), "{path}");
        }
    }
}
