/// The built-in mission types.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MissionType {
    SoftwareDev,
    Research,
    Documentation,
    Plan,
}

impl MissionType {
    pub const ALL: [Self; 4] = [Self::SoftwareDev, Self::Research, Self::Documentation, Self::Plan];

    pub fn name(self) -> &'static str {
        match self {
            Self::SoftwareDev => "software-dev",
            Self::Research => "research",
            Self::Documentation => "documentation",
            Self::Plan => "plan",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.name().eq_ignore_ascii_case(name.trim()))
    }
}
