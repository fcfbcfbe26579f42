use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use super::branch_keys::BranchKeys;
use crate::{
    mission::{Mission, MissionType, file},
    packages::Package,
    platform::{Project, files},
    refusal::Result,
    requests::design::CheckPrerequisitesRequest,
};

const DOCUMENTS: [&str; 6] = ["data-model.md", file::PLAN, "quickstart.md", "research.md", file::SPEC, file::TASKS];
const FOLDERS: [&str; 3] = ["checklists", "contracts", file::PACKAGES];
/// A research mission builds nothing, so these are not among its artifacts.
const FOR_BUILDING: [&str; 4] = ["data-model.md", "quickstart.md", "research.md", "contracts"];

#[derive(Serialize, JsonSchema)]
pub struct Prerequisites {
    /// Whether the required files exist. Their content is not judged.
    valid: bool,
    errors: Vec<String>,
    warnings: Vec<String>,
    /// `artifact_files` and `artifact_dirs` together.
    paths: BTreeMap<String, String>,
    artifact_files: BTreeMap<String, String>,
    artifact_dirs: BTreeMap<String, String>,
    available_docs: Vec<&'static str>,
    #[serde(rename = "AVAILABLE_DOCS")]
    shouted_docs: Vec<&'static str>,
    #[serde(rename = "FEATURE_DIR")]
    feature_dir: String,
    mission_slug: String,
    /// With `--include-tasks`.
    #[serde(skip_serializing_if = "Option::is_none")]
    work_packages: Option<Vec<Listed>>,
    #[serde(flatten)]
    branches: BranchKeys,
}

#[derive(Serialize, JsonSchema)]
struct Listed {
    wp_id: String,
    title: Option<String>,
    path: String,
    dependencies: Vec<String>,
    requirement_refs: Vec<String>,
}

pub fn check_prerequisites(project: &Project, request: CheckPrerequisitesRequest) -> Result<Prerequisites> {
    let mission = Mission::open(project, &request.mission)?;
    let entries = files::list(&mission.folder())?;
    let present = |name: &&str| entries.iter().any(|entry| entry.name == *name);
    let belongs = |name: &&str| mission.kind() != MissionType::Research || !FOR_BUILDING.contains(name);
    let located = |name: &str, suffix| {
        (format!("{}_{suffix}", name.trim_end_matches(".md").replace('-', "_")), mission.absolute(name))
    };

    let feature_dir = project.absolute(&mission.folder());
    let available_docs: Vec<_> = DOCUMENTS.into_iter().filter(belongs).filter(present).collect();
    let artifact_files: BTreeMap<_, _> = available_docs.iter().map(|name| located(name, "file")).collect();
    let folders = FOLDERS.into_iter().filter(belongs).filter(present).map(|name| located(name, "dir"));
    let artifact_dirs: BTreeMap<_, _> = folders.chain([("feature_dir".to_owned(), feature_dir.clone())]).collect();
    let missing = |names: &[&str]| {
        names.iter().filter(|name| !present(name)).map(|name| format!("{} is missing.", mission.path(name))).collect()
    };
    let errors: Vec<_> = missing(if request.include_tasks { &[file::SPEC, file::TASKS] } else { &[file::SPEC] });

    let listed = |package: Package| {
        let (dependencies, requirement_refs) = (package.dependencies()?, package.list("requirement_refs")?);
        Ok(Listed {
            title: package.text("title"),
            path: project.absolute(&package.path),
            wp_id: package.id,
            dependencies,
            requirement_refs,
        })
    };
    let work_packages =
        request.include_tasks.then(|| Package::all(&mission)?.into_iter().map(listed).collect::<Result<_>>());
    Ok(Prerequisites {
        valid: errors.is_empty(),
        errors,
        warnings: missing(&[file::PACKAGES]),
        paths: artifact_files.clone().into_iter().chain(artifact_dirs.clone()).collect(),
        artifact_files,
        artifact_dirs,
        shouted_docs: available_docs.clone(),
        available_docs,
        feature_dir,
        mission_slug: mission.slug().to_owned(),
        work_packages: work_packages.transpose()?,
        branches: BranchKeys::new(project.current_branch()?, &mission.target_branch()?),
    })
}
