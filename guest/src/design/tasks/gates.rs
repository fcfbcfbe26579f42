//! The checks that a draft must pass before anything is written.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::json;

use super::{
    draft::{Draft, Drafted},
    graph::Graph,
    ownership::{fixed_start, is_glob, plain},
    problems::{Gate, Problems},
};
use crate::{
    log::{Standings, State},
    platform::Project,
};

/// Past this many, more overlaps say nothing new, and their number grows with the square of the packages.
const MOST_OVERLAPS: usize = 200;

pub type Overlaps<'a> = BTreeMap<(usize, usize), (&'a str, &'a str)>;

/// Gives the graph of the dependencies that exist.
pub fn dependencies(draft: &Draft, standings: &Standings, problems: &mut Problems) -> Graph {
    let is_canceled = |id: &str| standings.state(id) == State::Canceled;
    let mut stale = Vec::new();
    for package in &draft.packages {
        let id = package.id();
        for dependency in &package.dependencies {
            if draft.place_of(dependency).is_none() {
                if !problems.has(Gate::Dependencies) {
                    problems.detail("wp_id", id);
                }
                problems.add(Gate::Dependencies, format!("{id} depends on {dependency}, which does not exist"));
            } else if is_canceled(dependency) && !is_canceled(id) {
                problems.add(Gate::CanceledDependency, format!("{id} depends on {dependency}, which is canceled"));
                stale.push(json!({"wp_id": id, "dependency": dependency}));
            }
        }
    }
    problems.list_as(Gate::Dependencies, "errors");
    if !stale.is_empty() {
        problems.detail("stale_dependencies", stale);
    }

    let places = |package: &Drafted| package.dependencies.iter().filter_map(|id| draft.place_of(id)).collect();
    let graph = Graph(draft.packages.iter().map(places).collect());
    if let Err(cycle) = graph.order() {
        let ids: Vec<_> = cycle.iter().map(|place| draft.packages[*place].id()).collect();
        problems.add(Gate::Cycle, format!("the dependencies form a cycle, {}", ids.join(" -> ")));
        problems.detail("cycles", [ids]);
    }
    graph
}

pub fn requirements(draft: &Draft, problems: &mut Problems) {
    let (mut without_refs, mut unknown, mut covered) = (Vec::new(), BTreeMap::new(), BTreeSet::new());
    for package in &draft.packages {
        let id = package.id();
        let undeclared: Vec<_> =
            package.requirement_refs.iter().filter(|id| !draft.requirements.declared.contains(*id)).cloned().collect();
        if package.requirement_refs.is_empty() {
            problems.add(Gate::Requirements, format!("{id} has no requirement_refs"));
            without_refs.push(id);
        } else if !undeclared.is_empty() {
            problems.add(
                Gate::Requirements,
                format!("{id} refers to {}, which spec.md does not declare", undeclared.join(", ")),
            );
            unknown.insert(id, undeclared);
        }
        covered.extend(&package.requirement_refs);
    }
    let unmapped: Vec<_> = draft.requirements.functional().filter(|id| !covered.contains(id)).collect();
    unmapped.iter().for_each(|id| problems.add(Gate::Requirements, format!("no package covers {id}")));
    for id in &draft.requirements.only_in_prose {
        problems
            .add(Gate::Requirements, format!("spec.md states {id} in plain prose: make it a table row or a list item"));
    }
    if problems.has(Gate::Requirements) {
        problems.detail("missing_requirement_refs_wps", without_refs);
        problems.detail("unknown_requirement_refs", unknown);
        problems.detail("unmapped_functional_requirements", unmapped);
        problems.detail("bare_prose_requirement_ids", &draft.requirements.only_in_prose);
        problems.detail("dependencies_parsed", by_package(draft, |package| &package.dependencies));
        problems.detail("requirement_refs_parsed", by_package(draft, |package| &package.requirement_refs));
    }
}

pub fn by_package(draft: &Draft, list: impl Fn(&Drafted) -> &Vec<String>) -> BTreeMap<String, Vec<String>> {
    draft.packages.iter().map(|package| (package.id().to_owned(), list(package).clone())).collect()
}

pub fn ownership(draft: &Draft, graph: &Graph, overlaps: &Overlaps, standings: &Standings, problems: &mut Problems) {
    let is_exempt =
        |package: &Drafted| package.ownership.is_codebase_wide || standings.state(package.id()) == State::Canceled;
    let (mut empty_handed, mut forbidden) = (Vec::new(), Vec::new());
    for package in &draft.packages {
        let (id, ownership) = (package.id(), &package.ownership);
        if ownership.owned.is_empty() && !ownership.is_planning {
            problems.add(Gate::NothingOwned, format!("{id} changes code, but its owned_files is empty"));
            empty_handed.push(id);
        }
        for path in ownership.forbidden() {
            problems.add(
                Gate::OwnsMissionFiles,
                format!("{id} owns {path}, but only a planning_artifact package may own mission files"),
            );
            forbidden.push(json!({"wp_id": id, "path": path}));
        }
        if !is_exempt(package) && !ownership.surface_is_owned() {
            problems.add(
                Gate::Overlap,
                format!("none of the owned_files of {id} is under its authoritative_surface, {}", ownership.surface),
            );
        }
    }
    if !empty_handed.is_empty() {
        problems.detail("ownership_contradiction_wp_ids", empty_handed);
        problems.list_as(Gate::NothingOwned, "ownership_contradictions");
    }
    if !forbidden.is_empty() {
        problems.detail("invalid_owned_files", forbidden);
    }

    let mut upstream = BTreeMap::new();
    let mut depends = |one: usize, other: usize| upstream.entry(one).or_insert_with(|| graph.upstream_of(one))[other];
    let rivals = overlaps
        .iter()
        .filter(|((one, other), _)| !is_exempt(&draft.packages[*one]) && !is_exempt(&draft.packages[*other]));
    for (&(one, other), (pattern, other_pattern)) in
        rivals.filter(|((one, other), _)| !depends(*other, *one) && !depends(*one, *other)).take(MOST_OVERLAPS)
    {
        let (one, other) = (draft.packages[one].id(), draft.packages[other].id());
        problems.add(
            Gate::Overlap,
            format!("{one} and {other} overlap ({pattern}, {other_pattern}), and neither depends on the other"),
        );
    }
    problems.list_as(Gate::Overlap, "ownership_errors");
}

/// A misspelt path would leave the real file unowned. Gives the warnings.
pub fn owned_paths(project: &Project, draft: &Draft, problems: &mut Problems) -> Vec<String> {
    let mut wanted = Vec::new();
    for package in &draft.packages {
        let to_create = &package.ownership.to_create;
        for pattern in
            package.ownership.owned.iter().filter(|pattern| !to_create.iter().any(|new| plain(new) == plain(pattern)))
        {
            let path = if is_glob(pattern) {
                fixed_start(pattern).rsplit_once('/').map_or("", |(folder, _)| folder)
            } else {
                plain(pattern)
            };
            wanted.extend((!path.is_empty()).then(|| (package, pattern, path.trim_end_matches('/').to_owned())));
        }
    }
    let Some(exist) = project.exist(&wanted.iter().map(|(.., path)| path.clone()).collect::<Vec<_>>()) else {
        return vec!["This host cannot tell whether the owned paths exist.".to_owned()];
    };
    let mut warnings = Vec::new();
    for ((package, pattern, _), _) in wanted.iter().zip(exist).filter(|(_, exists)| !exists) {
        let id = package.id();
        if is_glob(pattern) || !package.file.fields.contains_key("owned_files") {
            warnings.push(format!("{id} owns {pattern}, which matches nothing yet."));
        } else {
            problems.add(
                Gate::MissingPaths,
                format!("{id} owns {pattern}, which does not exist: correct it, or list it in create_intent"),
            );
        }
    }
    problems.list_as(Gate::MissingPaths, "ownership_literal_path_errors");
    warnings
}
