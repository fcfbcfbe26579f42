//! A mission: its folder, its identity, and where its status lives.

mod commit;
pub mod coordination;
pub mod handle;
mod kind;
mod meta;

pub use commit::{Commit, CommitStatus, Committed, Pending};
pub use kind::MissionType;
pub use meta::Meta;
use schemars::JsonSchema;
use serde::Serialize;

use crate::{
    host::writes::LockScope,
    platform::{Project, files},
    refusal::Result,
    settings::Settings,
};

pub const MISSIONS: &str = "kitty-specs";

/// The names of a mission's files.
pub mod file {
    pub const META: &str = "meta.json";
    pub const SPEC: &str = "spec.md";
    pub const PLAN: &str = "plan.md";
    pub const TASKS: &str = "tasks.md";
    pub const OUTLINE: &str = "wps.yaml";
    pub const PACKAGES: &str = "tasks";
    pub const LANES: &str = "lanes.json";
    pub const LOG: &str = "status.events.jsonl";
    pub const SNAPSHOT: &str = "status.json";
    pub const MATRIX: &str = "acceptance-matrix.json";
    pub const ANALYSIS: &str = "analysis-report.md";
    pub const DECISIONS: &str = "decisions";
    pub const RUN_EVENTS: &str = "mission-events.jsonl";
    pub const RUN_DECISIONS: &str = "decisions.events.jsonl";

    /// What Purrser writes and people do not. Any verb commits whichever of these are outstanding.
    pub const MANAGED: [&str; 9] = [META, LANES, LOG, SNAPSHOT, MATRIX, ANALYSIS, DECISIONS, RUN_EVENTS, RUN_DECISIONS];
    /// What authors write, and agents need in their worktrees.
    pub const DESIGN: [&str; 11] = [
        SPEC,
        PLAN,
        TASKS,
        OUTLINE,
        PACKAGES,
        "research.md",
        "data-model.md",
        "quickstart.md",
        "research",
        "contracts",
        "checklists",
    ];
    /// What a coordination branch holds.
    pub const STATUS: [&str; 5] = [LOG, SNAPSHOT, MATRIX, RUN_EVENTS, RUN_DECISIONS];
}

pub struct Mission {
    pub project: Project,
    /// The folder's name. Every name on disk derives from it, whatever handle the caller used.
    pub name: String,
    pub meta: Meta,
    /// Read only by a verb that writes.
    pub settings: Settings,
}

/// The keys that lead most replies.
#[derive(Clone, Serialize, JsonSchema)]
pub struct Identity {
    pub mission_slug: String,
    pub mission_number: Option<u64>,
    pub mission_type: String,
}

impl Mission {
    /// For a verb that only reads.
    pub fn open(project: &Project, handle: &str) -> Result<Self> {
        Self::named(project, handle::resolve(handle)?)
    }

    /// For a verb that writes. The mission is this call's alone from here on.
    pub fn lock(project: &Project, handle: &str) -> Result<Self> {
        let name = handle::resolve(handle)?;
        project.lock(&LockScope::Mission(name.clone()))?;
        let mission = Self { settings: Settings::read()?, ..Self::named(project, name)? };
        mission.meta.check_hand_written_keys(&mission.path(file::META)).map(|()| mission)
    }

    pub fn named(project: &Project, name: String) -> Result<Self> {
        Ok(Self { project: project.clone(), meta: Meta::read(&name)?, name, settings: Settings::default() })
    }

    pub fn folder(&self) -> String {
        format!("{MISSIONS}/{}", self.name)
    }

    /// A file's path in the project.
    pub fn path(&self, file: &str) -> String {
        format!("{MISSIONS}/{}/{file}", self.name)
    }

    pub fn absolute(&self, file: &str) -> String {
        self.project.absolute(&self.path(file))
    }

    pub fn has(&self, file: &str) -> Result<bool> {
        files::is_file(&self.path(file))
    }

    pub fn text(&self, file: &str) -> Result<Option<String>> {
        files::text(&self.path(file))
    }

    pub fn slug(&self) -> &str {
        self.meta.text("mission_slug").or(self.meta.text("slug")).unwrap_or(&self.name)
    }

    pub fn id(&self) -> Option<&str> {
        self.meta.text("mission_id")
    }

    /// The type's name, which may be one of the project's own.
    pub fn type_name(&self) -> &str {
        self.meta.text("mission_type").or(self.meta.text("mission")).unwrap_or(MissionType::SoftwareDev.name())
    }

    /// The built-in type whose rules apply.
    pub fn kind(&self) -> MissionType {
        MissionType::named(self.type_name()).unwrap_or(MissionType::SoftwareDev)
    }

    pub fn identity(&self) -> Identity {
        Identity {
            mission_slug: self.slug().to_owned(),
            mission_number: self.number(),
            mission_type: self.type_name().to_owned(),
        }
    }

    pub fn number(&self) -> Option<u64> {
        self.meta.number()
    }

    /// The number as some files spell it: as text, and empty if there is none.
    pub fn number_text(&self) -> String {
        self.number()
            .or_else(|| handle::Name::parse(self.slug()).number)
            .map(|number| number.to_string())
            .unwrap_or_default()
    }

    /// The branch that the mission is designed on.
    pub fn target_branch(&self) -> Result<String> {
        Ok(match self.meta.text("target_branch") {
            Some(branch) => branch.to_owned(),
            None => self.project.current_branch()?.unwrap_or_else(|| "main".to_owned()),
        })
    }

    /// `kitty/mission-<name>`, which lane branches are named after too.
    pub fn branch_stem(&self) -> String {
        let name = handle::Name::parse(&self.name);
        match (name.number, name.mid8) {
            (Some(_), Some(mid8)) => format!("kitty/mission-{}-{mid8}", name.short),
            _ => format!("kitty/mission-{}", self.name),
        }
    }
}
