//! What must be true before a built-in step counts as finished.

use crate::{
    design::substance,
    log::{Standings, State},
    mission::{
        Mission,
        MissionType::{self, Documentation, Plan, Research, SoftwareDev},
        file,
    },
    platform::files,
    refusal::Result,
};

const FEWEST_SOURCES: usize = 3;

#[derive(Clone, Copy, PartialEq)]
pub enum Guard {
    Spec,
    Plan,
    File(&'static str),
    Finalized,
    Implemented,
    Reviewed,
    Sources,
    Pages,
}

const GUARDS: [(MissionType, &str, Guard); 19] = [
    (SoftwareDev, "specify", Guard::Spec),
    (SoftwareDev, "plan", Guard::Plan),
    (SoftwareDev, "tasks", Guard::Finalized),
    (SoftwareDev, "implement", Guard::Implemented),
    (SoftwareDev, "review", Guard::Reviewed),
    (Research, "scoping", Guard::Spec),
    (Research, "methodology", Guard::Plan),
    (Research, "gathering", Guard::Sources),
    (Research, "synthesis", Guard::File("findings.md")),
    (Research, "output", Guard::File("report.md")),
    (Documentation, "discover", Guard::Spec),
    (Documentation, "audit", Guard::File("gap-analysis.md")),
    (Documentation, "design", Guard::Plan),
    (Documentation, "generate", Guard::Pages),
    (Documentation, "validate", Guard::File("audit-report.md")),
    (Documentation, "publish", Guard::File("release.md")),
    (Plan, "specify", Guard::Spec),
    (Plan, "research", Guard::File("research.md")),
    (Plan, "plan", Guard::Plan),
];

impl Guard {
    /// A project's own step has the guard of the built-in step with its id.
    pub fn of(mission: &Mission, step_id: &str) -> Option<Self> {
        let kind = MissionType::named(mission.type_name())?;
        GUARDS
            .iter()
            .find(|(own_kind, id, _)| *own_kind == kind && id.eq_ignore_ascii_case(step_id))
            .map(|(.., guard)| *guard)
    }

    /// Whether its step is issued once for each work package.
    pub fn is_per_package(self) -> bool {
        matches!(self, Self::Implemented | Self::Reviewed)
    }

    pub fn failures(self, mission: &Mission, standings: &Standings) -> Result<Vec<String>> {
        let written =
            |name| Ok::<_, crate::refusal::Refusal>(mission.text(name)?.filter(|text| !text.trim().is_empty()));
        let unless = |is_met: bool, failure: String| if is_met { Vec::new() } else { vec![failure] };
        let unwritten = |name| format!("{} is not written yet.", mission.path(name));
        let still = |finished: &[State]| {
            let unfinished = standings.packages.iter().filter(|(_, standing)| !finished.contains(&standing.state()));
            unfinished.map(|(id, standing)| format!("{id} is {}.", standing.state())).collect()
        };
        Ok(match self {
            Self::Spec => unless(
                !written(file::SPEC)?.map_or(Ok(true), |text| substance::is_spec_scaffold(mission, &text))?,
                unwritten(file::SPEC),
            ),
            Self::Plan => unless(
                !written(file::PLAN)?.map_or(Ok(true), |text| substance::is_plan_scaffold(mission, &text))?,
                unwritten(file::PLAN),
            ),
            Self::File(name) => unless(written(name)?.is_some(), unwritten(name)),
            Self::Finalized | Self::Implemented | Self::Reviewed if standings.packages.is_empty() => {
                vec!["The work packages are not finalized. Write them, then call `tasks`.".to_owned()]
            }
            Self::Finalized => Vec::new(),
            Self::Implemented => {
                still(&[State::ForReview, State::InReview, State::Approved, State::Done, State::Canceled])
            }
            Self::Reviewed => still(&[State::Approved, State::Done, State::Canceled]),
            Self::Sources => {
                let register =
                    written("source-register.csv")?.or(written("research/source-register.csv")?).unwrap_or_default();
                let rows = register
                    .lines()
                    .filter(|row| !row.trim_matches([',', ' ']).is_empty() && !row.starts_with('#'))
                    .skip(1);
                unless(
                    rows.count() >= FEWEST_SOURCES,
                    format!("{} lists fewer than {FEWEST_SOURCES} sources.", mission.path("source-register.csv")),
                )
            }
            Self::Pages => {
                let in_project = mission.project.exist(&["docs".to_owned()]).is_some_and(|exist| exist[0]);
                unless(in_project || has_page(&mission.path("docs"))?, "There is no page under docs/ yet.".to_owned())
            }
        })
    }
}

fn has_page(folder: &str) -> Result<bool> {
    for entry in files::list(folder)? {
        if entry.name.ends_with(".md") || (entry.is_folder() && has_page(&format!("{folder}/{}", entry.name))?) {
            return Ok(true);
        }
    }
    Ok(false)
}
