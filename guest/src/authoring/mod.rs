//! Writing a mission through verbs alone, for a host that cannot reach its files.

mod artifact;
mod context;
mod interview;
mod submit;
mod validate;

pub use artifact::artifact_read;
pub use context::design_context;
pub use interview::interview_record;
pub use submit::artifact_submit;
pub use validate::design_validate;

use crate::requests::authoring::Stage;

impl Stage {
    fn name(self) -> &'static str {
        match self {
            Self::Specify => "specify",
            Self::Plan => "plan",
            Self::Tasks => "tasks",
        }
    }
}
