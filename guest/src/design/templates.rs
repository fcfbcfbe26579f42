//! The files that authors start from. A project's own, in `.kittify/overrides`, come first.

use crate::{mission::MissionType, platform::files, refusal::Result};

pub const TASKS_README: &str = include_str!("../../templates/tasks-readme.md");

#[derive(Clone, Copy)]
pub enum Template {
    Spec,
    Plan,
    Tasks,
    Package,
}

impl Template {
    pub fn text(self, mission_type: &str) -> Result<String> {
        let file = match self {
            Self::Spec => "spec-template.md",
            Self::Plan => "plan-template.md",
            Self::Tasks => "tasks-template.md",
            Self::Package => "task-prompt-template.md",
        };
        for folder in [format!(".kittify/overrides/missions/{mission_type}"), ".kittify/overrides".to_owned()] {
            if let Some(text) = files::text(&format!("{folder}/templates/{file}"))? {
                return Ok(text);
            }
        }
        Ok(self.built_in(MissionType::named(mission_type).unwrap_or(MissionType::SoftwareDev)).to_owned())
    }

    /// Whether the text is this template, give or take white space.
    pub fn is_untouched(self, mission_type: &str, text: &str) -> Result<bool> {
        Ok(self.text(mission_type)?.split_whitespace().eq(text.split_whitespace()))
    }

    pub fn built_in(self, kind: MissionType) -> &'static str {
        match (self, kind) {
            (Self::Spec, MissionType::SoftwareDev) => include_str!("../../templates/software-dev/spec.md"),
            (Self::Spec, MissionType::Research) => include_str!("../../templates/research/spec.md"),
            (Self::Spec, MissionType::Documentation) => include_str!("../../templates/documentation/spec.md"),
            (Self::Spec, MissionType::Plan) => include_str!("../../templates/plan/spec.md"),
            (Self::Plan, MissionType::SoftwareDev) => include_str!("../../templates/software-dev/plan.md"),
            (Self::Plan, MissionType::Research) => include_str!("../../templates/research/plan.md"),
            (Self::Plan, MissionType::Documentation) => include_str!("../../templates/documentation/plan.md"),
            (Self::Plan, MissionType::Plan) => include_str!("../../templates/plan/plan.md"),
            (Self::Tasks, _) => include_str!("../../templates/tasks.md"),
            (Self::Package, _) => include_str!("../../templates/package.md"),
        }
    }
}
