//! Which paths of a project hold Purrser's state. The component may touch no others.

use crate::sandbox::wit::writes::{Change, Edit};

pub const MISSIONS: &str = "kitty-specs";
pub const SETTINGS: &str = ".kittify";
pub const WORKTREES: &str = ".worktrees";
pub const STATE_FOLDERS: [&str; 3] = [MISSIONS, SETTINGS, "kitty-ops"];
/// Where change sets are staged.
pub const JOURNALS: &str = ".kittify/runtime/journal";
/// Where locks are kept when there is no repository.
pub const LOCKS: &str = ".kittify/runtime/locks";
pub const TASKS: &str = ".agent/state";
/// Where tasks' change sets are staged, so that a project without missions gets no `.kittify`.
pub const TASK_JOURNALS: &str = ".agent/state/.journal";
pub const SNAPSHOTS: &str = ".agent/state/.store";
/// It names programs to run, so nothing ever writes it.
pub const AGENT_COMMANDS: &str = ".agent/lifecycle.toml";
/// `init` adds lines to these.
const RULE_FILES: [&str; 2] = [".gitignore", ".gitattributes"];

/// Whether this is one file name, and not git's own.
pub fn is_plain_name(name: &str) -> bool {
    !matches!(name, "" | "." | "..") && !name.contains(['/', '\0']) && !name.eq_ignore_ascii_case(".git")
}

/// Whether the path stays in the project and out of `.git`.
pub fn is_plain(path: &str) -> bool {
    path.split('/').all(is_plain_name)
}

/// Whether the path is a state folder or is in one. `prefix` is the project's place in its repository.
pub fn is_state(path: &str, prefix: &str) -> bool {
    let in_coordination_worktree = || {
        let (worktree, rest) = path.strip_prefix(WORKTREES)?.strip_prefix('/')?.split_once('/')?;
        Some(worktree.ends_with("-coord") && is_within(rest.strip_prefix(prefix)?, "kitty-specs"))
    };
    is_plain(path)
        && (STATE_FOLDERS.iter().any(|folder| is_within(path, folder)) || in_coordination_worktree() == Some(true))
}

/// The host's own folders beside the tasks begin with a dot.
pub fn is_task_name(name: &str) -> bool {
    is_plain_name(name) && !name.starts_with('.')
}

/// Whether this is a task's `pipeline.json` or one of its manifests. Saved content is the host's alone.
pub fn is_task_record(path: &str) -> bool {
    let names = path.strip_prefix(TASKS).map(|rest| rest.split('/').collect::<Vec<_>>());
    match names.as_deref() {
        Some(["", task, "pipeline.json"]) => is_task_name(task),
        Some(["", task, checkpoint, "manifest.json"]) => is_task_name(task) && checkpoint.starts_with("checkpoint_"),
        _ => false,
    }
}

pub fn may_commit(path: &str) -> bool {
    is_state(path, "") || RULE_FILES.contains(&path)
}

pub fn may_change(Change { path, edit }: &Change, prefix: &str) -> bool {
    // A forged journal would be replayed by the next call.
    let is_ours = [JOURNALS, LOCKS].iter().any(|folder| is_within(&path.to_ascii_lowercase(), folder));
    (is_state(path, prefix) && !is_ours)
        || is_task_record(path)
        || (RULE_FILES.contains(&path.as_str()) && matches!(edit, Edit::EnsureLines(_)))
}

/// Whether a journal may name this path. A journal can arrive in a clone, so it is not trusted either.
pub fn may_replay(path: &str, prefix: &str) -> bool {
    is_state(path, prefix) || is_task_record(path) || RULE_FILES.contains(&path)
}

fn is_within(path: &str, folder: &str) -> bool {
    path.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}
