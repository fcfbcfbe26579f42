//! The work packages as their author left them, read into one model.

use serde_json::Value;

use super::{
    outline::{self, Entry, Outline},
    ownership::Ownership,
    problems::{Gate, Problems},
    requirements::{self, Requirements},
};
use crate::{
    formats::{json::Object, spelling},
    mission::{Mission, file},
    packages::{
        Package,
        file::{leading_id, locate_all, parse_id},
    },
    platform::files,
    refusal::{Code, Refusal, Result},
};

pub struct Draft {
    /// Sorted by id.
    pub packages: Vec<Drafted>,
    pub requirements: Requirements,
    /// The `tasks.md` to write, when `wps.yaml` is the outline.
    pub generated_tasks: Option<String>,
    pub warnings: Vec<String>,
}

pub struct Drafted {
    pub file: Package,
    pub dependencies: Vec<String>,
    pub requirement_refs: Vec<String>,
    pub ownership: Ownership,
}

impl Draft {
    /// Fails if some file cannot be understood, since the other gates would then mislead.
    pub fn read(mission: &Mission, problems: &mut Problems) -> Result<Self> {
        let missing =
            |what: String| Code::TasksFinalizeFailed.because(format!("{what}. Write it, then call `tasks` again."));
        let spec =
            mission.text(file::SPEC)?.ok_or_else(|| missing(format!("{} is missing", mission.path(file::SPEC))))?;
        let located = locate_all(mission)?;
        if located.is_empty() {
            return Err(missing(format!("{} has no file such as WP01-title.md", mission.path(file::PACKAGES))));
        }
        spelling::check_file_names(&mission.folder(), &[file::OUTLINE, file::TASKS])?;
        let (manifest, tasks) = (mission.text(file::OUTLINE)?, mission.text(file::TASKS)?);
        let is_ours = tasks.as_ref().is_none_or(|tasks| tasks.contains(outline::GENERATED));
        let (source, outline) = match &manifest {
            Some(manifest) => {
                let prose = tasks.as_deref().filter(|_| !is_ours).map(outline::from_markdown).unwrap_or_default();
                (file::OUTLINE, Some(outline::from_manifest(&mission.path(file::OUTLINE), manifest, prose)?))
            }
            None => (file::TASKS, tasks.as_deref().map(outline::from_markdown)),
        };
        let ids: Vec<_> = located.iter().map(|located| located.id.clone()).collect();
        find_misnamed(mission, &ids, problems)?;
        outline.iter().for_each(|outline| compare_ids(source, outline, &ids, problems));
        for pair in located.windows(2).filter(|pair| pair[0].id == pair[1].id) {
            problems.add(Gate::Files, format!("{} and {} are both {}", pair[0].path, pair[1].path, pair[0].id));
        }

        let (mut packages, mut warnings) = (Vec::new(), Vec::new());
        for located in located {
            let entry = outline.as_ref().and_then(|outline| outline.get(&located.id));
            match located.read().and_then(|package| Drafted::new(mission, package, source, entry, &mut warnings)) {
                Ok(package) => packages.push(package),
                Err(refusal) if refusal.code == Code::FileUnreadable => {
                    problems.add(Gate::Files, refusal.message.trim_end_matches('.'))
                }
                Err(refusal) => return Err(refusal),
            }
        }
        if problems.has(Gate::Files) {
            problems.check()?;
        }
        let generated_tasks = outline.as_ref().filter(|_| manifest.is_some() && is_ours).map(outline::to_markdown);
        Ok(Self { packages, requirements: Requirements::of_spec(&spec), generated_tasks, warnings })
    }

    pub fn place_of(&self, id: &str) -> Option<usize> {
        self.packages.binary_search_by(|package| package.id().cmp(id)).ok()
    }
}

/// A file such as `WP-03.markdown` is a package to its author.
fn find_misnamed(mission: &Mission, ids: &[String], problems: &mut Problems) -> Result<()> {
    let folder = mission.path(file::PACKAGES);
    for entry in files::list(&folder)?.iter().filter(|entry| !entry.is_folder()) {
        let is_markdown =
            [".md", ".markdown", ".md.txt"].iter().any(|end| entry.name.to_ascii_lowercase().ends_with(end));
        if let Some((id, _)) = leading_id(&entry.name).filter(|(id, _)| is_markdown && ids.binary_search(id).is_err()) {
            problems.add(Gate::Files, format!("{folder}/{} needs a name such as {id}-title.md", entry.name));
        }
    }
    Ok(())
}

fn compare_ids(source: &str, outline: &Outline, files: &[String], problems: &mut Problems) {
    let missing: Vec<_> = files.iter().filter(|id| !outline.contains_key(*id)).collect();
    let extra: Vec<_> = outline.keys().filter(|id| files.binary_search(id).is_err()).collect();
    missing.iter().for_each(|id| problems.add(Gate::Sections, format!("{source} has no entry for {id}")));
    extra
        .iter()
        .for_each(|id| problems.add(Gate::Sections, format!("{source} lists {id}, which has no file in tasks/")));
    if problems.has(Gate::Sections) {
        problems.detail("missing_wp_sections", missing);
        problems.detail("extra_wp_sections", extra);
        problems.detail("hint", "Give each package one file, and one heading such as `## WP01 - Title` in tasks.md.");
    }
}

impl Drafted {
    /// The frontmatter's lists win, and the outline fills in those that are empty.
    fn new(
        mission: &Mission,
        file: Package,
        source: &str,
        entry: Option<&Entry>,
        warnings: &mut Vec<String>,
    ) -> Result<Self> {
        let id = &file.id;
        if file.text("work_package_id").and_then(|stated| parse_id(&stated)).as_ref() != Some(id) {
            return Err(Refusal::damaged(&file.path, format_args!("its frontmatter needs `work_package_id: {id}`")));
        }
        // A list that cannot be read would otherwise come to light only at the review.
        file.list("subtasks")?;
        let blank = Entry::default();
        let entry = entry.unwrap_or(&blank);

        let mut dependencies = file.dependencies()?;
        let differs = |ours: &[String], theirs: &[String]| {
            ours.len() != theirs.len() || ours.iter().any(|id| !theirs.contains(id))
        };
        if dependencies.is_empty() {
            dependencies.clone_from(&entry.dependencies);
        } else if !entry.dependencies.is_empty() && differs(&dependencies, &entry.dependencies) {
            warnings.push(format!(
                "{id} depends on {} by its frontmatter, which wins, and on {} by {source}.",
                dependencies.join(", "),
                entry.dependencies.join(", ")
            ));
        }
        if let Some(line) = entry.unclear.as_ref().filter(|_| dependencies == entry.dependencies) {
            let why = format!("{line} is not a plain list of what {id} depends on. Write ids such as WP01, or `none`");
            if !file.fields.contains_key("dependencies") {
                return Err(Refusal::damaged(&mission.path(file::TASKS), why));
            }
            warnings.push(format!("{} {why}.", file::TASKS));
        }

        let listed = file.list("requirement_refs")?;
        let ignored = listed.iter().filter(|text| requirements::ids_in(text).is_empty());
        warnings.extend(
            ignored
                .map(|text| format!("{id} refers to `{text}`, which is not an FR, NFR or C id, and covers nothing.")),
        );
        let mut requirement_refs = requirements::ids_in(&listed.join(" "));
        if requirement_refs.is_empty() {
            requirement_refs.clone_from(&entry.requirement_refs);
        }
        for list in [&mut dependencies, &mut requirement_refs] {
            let mut seen = std::collections::BTreeSet::new();
            list.retain(|item| seen.insert(item.clone()));
        }
        Ok(Self { ownership: Ownership::of(&file, &mission.folder())?, file, dependencies, requirement_refs })
    }

    pub fn id(&self) -> &str {
        &self.file.id
    }

    /// The keys that finalizing must set in the file, so that both programs read the same plan from it.
    pub fn updates(&self, target_branch: &str) -> Result<Object> {
        let Ownership { is_planning, owned, surface, .. } = &self.ownership;
        let is_unset = |key| self.file.fields.get(key).is_none_or(Value::is_null);
        let stated_refs = requirements::ids_in(&self.file.list("requirement_refs")?.join(" "));
        let differs = |key, value: &Value| self.file.fields.get(key) != Some(value);
        let (id, dependencies, branch) =
            (Value::from(self.id()), Value::from(self.dependencies.clone()), Value::from(target_branch));
        let candidates = [
            ("work_package_id", differs("work_package_id", &id), id),
            ("dependencies", differs("dependencies", &dependencies), dependencies),
            ("requirement_refs", stated_refs.is_empty(), self.requirement_refs.clone().into()),
            ("planning_base_branch", differs("planning_base_branch", &branch), branch.clone()),
            ("merge_target_branch", differs("merge_target_branch", &branch), branch),
            ("subtasks", is_unset("subtasks"), Value::Array(Vec::new())),
            (
                "execution_mode",
                is_unset("execution_mode"),
                if *is_planning { "planning_artifact" } else { "code_change" }.into(),
            ),
            ("owned_files", is_unset("owned_files"), owned.clone().into()),
            ("authoritative_surface", is_unset("authoritative_surface"), surface.as_str().into()),
        ];
        Ok(candidates
            .into_iter()
            .filter(|(_, is_needed, _)| *is_needed)
            .map(|(key, _, value)| (key.to_owned(), value))
            .collect())
    }
}
