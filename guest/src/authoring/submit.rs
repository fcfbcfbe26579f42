use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    artifact::{Artifact, Kind, Revision},
    context,
    interview::Interview,
};
use crate::{
    decisions::Ledger,
    design::{substance, tasks::outline},
    formats::json,
    log::Log,
    mission::{Committed, Identity, Mission, Pending},
    packages::file::Located,
    platform::Project,
    policy::Policy,
    refusal::{Code, Result, not_blank},
    requests::authoring::ArtifactSubmitRequest,
};

#[derive(Serialize, JsonSchema)]
pub struct Limits {
    artifact_bytes: usize,
    batch_bytes: usize,
    batch_entries: usize,
}

pub const LIMITS: Limits = Limits { artifact_bytes: 256 << 10, batch_bytes: 1 << 20, batch_entries: 64 };

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Batch {
    artifacts: Vec<Entry>,
    /// By kind: the revisions that the author worked from.
    parents: Option<BTreeMap<String, String>>,
    context_sha256: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    kind: String,
    artifact_id: Option<String>,
    content: String,
    expected_sha256: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Submitted {
    #[serde(flatten)]
    identity: Identity,
    artifacts: Vec<Revision>,
    /// The files held this content already.
    idempotent: bool,
    provenance: Provenance,
    /// The files' paths in the project.
    surfaces: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
struct Provenance {
    actor: String,
    context_sha256: String,
}

pub fn artifact_submit(project: &Project, request: ArtifactSubmitRequest) -> Result<Committed<Submitted>> {
    Policy::required(request.policy.as_deref())?;
    let (mission, actor) = (Mission::lock(project, &request.mission)?, not_blank("actor", &request.actor)?);
    let batch = parse(&request.request_json)?;
    let status = Log::of_status(&mission)?;
    if status.transitions().next().is_some() {
        return Err(
            Code::DesignFinalized.because("The work packages are finalized, so the design takes no more submits.")
        );
    }
    let ledger = Ledger::beside(&mission, &status)?;

    let mut pending = Pending::new(format!("docs(design): update artifacts of {}", mission.name));
    let (mut artifacts, mut surfaces) = (Vec::new(), Vec::new());
    for entry in &batch.artifacts {
        let artifact = Artifact::named(&mission, &entry.kind, entry.artifact_id.as_deref())?;
        if surfaces.contains(&artifact.path) {
            return Err(Code::DesignRequestInvalid.because(format!("The batch has {} twice.", artifact.path)));
        }
        Interview::check(&ledger, artifact.kind.stage())?;
        let stored = artifact.stored()?;
        // A repeat of a submit that landed is not a conflict.
        if stored.as_deref() != Some(entry.content.as_bytes()) {
            require_revision(&artifact, stored.as_deref(), &entry.expected_sha256, Code::DesignRevisionConflict)?;
            pending.files.write(&artifact.path, entry.content.as_str());
        }
        check_content(&mission, &artifact, &entry.content)?;
        artifacts.push(artifact.revision(Some(entry.content.as_bytes())));
        pending.include(artifact.path.clone());
        surfaces.push(artifact.path);
    }
    let context_sha256 = context::fingerprint(mission.type_name())?;
    if !pending.files.is_empty() {
        check_basis(&mission, &batch, &context_sha256)?;
    }
    let (idempotent, provenance) = (pending.files.is_empty(), Provenance { actor: actor.to_owned(), context_sha256 });
    mission.publish(pending, Submitted { identity: mission.identity(), artifacts, idempotent, provenance, surfaces })
}

fn parse(text: &str) -> Result<Batch> {
    let Limits { artifact_bytes, batch_bytes, batch_entries } = LIMITS;
    let too_large = || {
        let limits = format!(
            "{} KiB an artifact, and {} KiB or {batch_entries} artifacts a batch",
            artifact_bytes >> 10,
            batch_bytes >> 10
        );
        Code::DesignBoundsExceeded.because(format!("The request is past a limit: {limits}.")).with("limits", LIMITS)
    };
    // An escape in JSON takes up to six bytes for one.
    if text.len() > 8 * batch_bytes {
        return Err(too_large());
    }
    let batch: Batch =
        json::parse(text).map_err(|error| error.refusal(Code::DesignRequestInvalid, "--request-json"))?;
    let sizes = || batch.artifacts.iter().map(|entry| entry.content.len());
    match sizes().max() {
        None => Err(Code::DesignRequestInvalid.because("--request-json has no artifacts.")),
        Some(largest)
            if largest > artifact_bytes || sizes().sum::<usize>() > batch_bytes || sizes().len() > batch_entries =>
        {
            Err(too_large())
        }
        Some(_) => Ok(batch),
    }
}

fn require_revision(artifact: &Artifact, stored: Option<&[u8]>, expected: &str, code: Code) -> Result<()> {
    let current = artifact.revision(stored).sha256;
    if current.eq_ignore_ascii_case(expected.trim()) {
        return Ok(());
    }
    let message =
        format!("{} is not the revision that you read. Read it again, and redo your change on that.", artifact.path);
    Err(code
        .because(message)
        .with("kind", artifact.kind)
        .with("artifact_id", &artifact.id)
        .with("current_sha256", current))
}

/// Whether what the author worked from is still current.
fn check_basis(mission: &Mission, batch: &Batch, context_sha256: &str) -> Result<()> {
    for (kind, expected) in batch.parents.iter().flatten() {
        let parent = Artifact::named(mission, kind, None)?;
        require_revision(&parent, parent.stored()?.as_deref(), expected, Code::DesignParentStale)?;
    }
    if batch.context_sha256.as_ref().is_some_and(|given| !given.eq_ignore_ascii_case(context_sha256)) {
        let message = "The templates or the charter have changed. Call `design-context` again.";
        return Err(Code::DesignContextStale.because(message).with("current_sha256", context_sha256));
    }
    Ok(())
}

/// Refuses now what a later verb would be unable to use.
fn check_content(mission: &Mission, artifact: &Artifact, content: &str) -> Result<()> {
    let (path, text) = (&artifact.path, content.trim_start_matches('\u{feff}'));
    let unusable = |refusal: crate::refusal::Refusal| refusal.damage_as(Code::DesignPrerequisitesFailed);
    let gap = match artifact.kind {
        Kind::Analysis => {
            return Err(Code::DesignArtifactUnsupported.because("An analysis is submitted with `record-analysis`."));
        }
        _ if text.contains('\0') => Some("it holds a NUL character"),
        Kind::Specification => substance::spec_gap(mission, text)?,
        Kind::Plan => substance::plan_gap(mission, text)?,
        Kind::Outline => outline::from_manifest(path, text, outline::Outline::new()).map(|_| None).map_err(unusable)?,
        Kind::WorkPackage => {
            let located = Located { id: artifact.id.clone().unwrap_or_default(), path: path.clone() };
            located.parse(text.to_owned()).and_then(|package| package.dependencies()).map(|_| None).map_err(unusable)?
        }
        _ => text.trim().is_empty().then_some("it is blank"),
    };
    gap.map_or(Ok(()), |gap| {
        Err(Code::DesignPrerequisitesFailed
            .because(format!("{path} was not written: {gap}."))
            .with("kind", artifact.kind))
    })
}
