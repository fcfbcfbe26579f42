use schemars::JsonSchema;
use serde::Serialize;

use crate::{
    host::{git, writes::LockScope},
    mission::{Commit, CommitStatus, Committed, MissionType},
    platform::{ChangeSet, Project, files},
    refusal::Result,
    requests::setup::InitRequest,
    settings::{self, Settings},
};

/// What `init` writes. `specify` commits them if `init` could not.
pub const PROJECT_FILES: [&str; 3] = [settings::PATH, ".gitignore", ".gitattributes"];

const IGNORED: [&str; 5] =
    [".worktrees/", ".kittify/runtime/", ".kittify/derived/", ".kittify/dossiers/", ".kittify/sync-state.json"];
const MERGE_RULES: [&str; 7] = [
    "kitty-specs/**/status.events.jsonl merge=spec-kitty-event-log",
    "kitty-specs/**/decisions.events.jsonl merge=spec-kitty-event-log",
    "kitty-specs/**/meta.json merge=spec-kitty-meta",
    "kitty-specs/**/status.json merge=spec-kitty-status",
    "kitty-specs/**/decisions/index.json merge=spec-kitty-decisions",
    "kitty-specs/**/mission-events.jsonl merge=union",
    "kitty-ops/lifecycle.jsonl merge=union",
];

#[derive(Serialize, JsonSchema)]
pub struct Initialized {
    project_root: String,
    /// The project had all of this already.
    idempotent: bool,
}

pub fn init(project: &Project, _: InitRequest) -> Result<Committed<Initialized>> {
    project.lock(&LockScope::Project)?;
    let settings = Settings::read()?;
    let mut changes = ChangeSet::default();
    if !files::is_file(settings::PATH)? {
        let types = MissionType::ALL.map(MissionType::name).join(", ");
        changes.write(settings::PATH, format!("mission_type_activations: [{types}]\nagents:\n  auto_commit: true\n"));
    }
    changes.ensure_lines(".gitignore", &IGNORED);
    changes.ensure_lines(".gitattributes", &MERGE_RULES);
    // The rule files may hold edits of the user's, which are not ours to commit.
    let edited = if project.has_git() {
        git::changed_files(None, &PROJECT_FILES.map(String::from)).unwrap_or_default()
    } else {
        Vec::new()
    };

    let reply = |idempotent| Initialized { project_root: project.root().to_owned(), idempotent };
    let mut changed = changes.apply(project, &Committed { reply: reply(false), commit: Commit::cut_short() })?;
    let commit = Commit::switched_off(project, &settings).unwrap_or_else(|| {
        let mut finish = || -> Result<Commit> {
            changed |= git::register_merge_drivers()?;
            let Some(branch) = project.current_branch()? else { return Ok(Commit::skipped("HEAD is detached.")) };
            if settings.protects(project, &branch)? {
                return Ok(Commit::skipped(format!(
                    "The branch {branch} is protected. `specify` commits these files on its own branch."
                )));
            }
            let is_users =
                |path: &&str| edited.iter().any(|file| file.path == *path && !file.untracked && !file.ignored);
            let (users, ours): (Vec<_>, Vec<_>) = PROJECT_FILES.into_iter().partition(is_users);
            let ours: Vec<_> = ours.into_iter().map(String::from).collect();
            let mut commit = if ours.is_empty() {
                Commit::unchanged()
            } else {
                Commit::of(None, &branch, &ours, "Set up the project for missions")
            };
            if !users.is_empty() && commit.commit_status < CommitStatus::Skipped {
                commit.commit_status = CommitStatus::Skipped;
                commit.commit_detail =
                    Some(format!("{} had other edits, and is left for you to commit.", users.join(" and ")));
            }
            Ok(commit)
        };
        finish().unwrap_or_else(Commit::from)
    });
    Ok(Committed { reply: reply(!changed), commit })
}
