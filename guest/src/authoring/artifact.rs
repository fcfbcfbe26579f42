//! The files that an author writes, by kind.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    formats::{json, sha256},
    mission::{Identity, Mission, file},
    packages::file::{locate_all, parse_id},
    platform::{Project, files},
    refusal::{Code, Result, filled},
    requests::authoring::{ArtifactReadRequest, Stage},
};

/// The hash of a file that does not exist.
pub const ABSENT: &str = "absent";

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Specification,
    Plan,
    Outline,
    Tasks,
    WorkPackage,
    Research,
    DataModel,
    Quickstart,
    Contract,
    Analysis,
}

pub struct Artifact {
    pub kind: Kind,
    pub id: Option<String>,
    pub path: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Revision {
    pub kind: Kind,
    pub artifact_id: Option<String>,
    /// Of the file's bytes, or `absent`.
    pub sha256: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Read {
    #[serde(flatten)]
    identity: Identity,
    #[serde(flatten)]
    revision: Revision,
    /// Null if there is no such file.
    content: Option<String>,
}

impl Kind {
    pub fn stage(self) -> Stage {
        match self {
            Self::Specification => Stage::Specify,
            Self::Plan | Self::Research | Self::DataModel | Self::Quickstart | Self::Contract => Stage::Plan,
            Self::Outline | Self::Tasks | Self::WorkPackage | Self::Analysis => Stage::Tasks,
        }
    }
}

impl Artifact {
    pub fn named(mission: &Mission, kind: &str, id: Option<&str>) -> Result<Self> {
        let unsupported = |error| {
            Code::DesignArtifactUnsupported
                .because(format!("There is no such kind of artifact: {error}."))
                .with("kind", kind)
        };
        let kind: Kind = json::keyword(kind).map_err(unsupported)?;
        let refused = |wanted: &str| {
            Code::DesignPathRefused.because(format!("This kind of artifact needs {wanted}.")).with("kind", kind)
        };
        let fixed = |name: &str| match filled(id) {
            None => Ok(Self { kind, id: None, path: mission.path(name) }),
            Some(_) => Err(refused("no artifact id")),
        };
        match kind {
            Kind::Specification => fixed(file::SPEC),
            Kind::Plan => fixed(file::PLAN),
            Kind::Outline => fixed(file::OUTLINE),
            Kind::Tasks => fixed(file::TASKS),
            Kind::Research => fixed("research.md"),
            Kind::DataModel => fixed("data-model.md"),
            Kind::Quickstart => fixed("quickstart.md"),
            Kind::Analysis => fixed(file::ANALYSIS),
            Kind::WorkPackage => {
                let id = id.and_then(parse_id).ok_or_else(|| refused("an artifact id such as WP01"))?;
                let existing = locate_all(mission)?.into_iter().find(|located| located.id == id);
                Ok(Self {
                    kind,
                    path: existing.map_or(mission.path(&format!("tasks/{id}.md")), |located| located.path),
                    id: Some(id),
                })
            }
            Kind::Contract => {
                let is_plain = |name: &&str| {
                    name.len() <= 200
                        && !name.starts_with('.')
                        && name.chars().all(|c| c.is_alphanumeric() || "._-".contains(c))
                };
                let name = filled(id)
                    .filter(is_plain)
                    .ok_or_else(|| refused("a plain file name as its artifact id, such as api.yaml"))?;
                Ok(Self { kind, id: Some(name.to_owned()), path: mission.path(&format!("contracts/{name}")) })
            }
        }
    }

    pub fn stored(&self) -> Result<Option<Vec<u8>>> {
        files::bytes(&self.path, files::DOCUMENT_LIMIT)
    }

    pub fn revision(&self, bytes: Option<&[u8]>) -> Revision {
        Revision { kind: self.kind, artifact_id: self.id.clone(), sha256: bytes.map_or(ABSENT.to_owned(), sha256) }
    }
}

pub fn artifact_read(project: &Project, request: ArtifactReadRequest) -> Result<Read> {
    let mission = Mission::open(project, &request.mission)?;
    let artifact = Artifact::named(&mission, &request.kind, request.artifact_id.as_deref())?;
    let bytes = artifact.stored()?;
    let content = bytes.as_ref().map(|bytes| files::decode(&artifact.path, bytes).map(String::from)).transpose()?;
    Ok(Read { identity: mission.identity(), revision: artifact.revision(bytes.as_deref()), content })
}
