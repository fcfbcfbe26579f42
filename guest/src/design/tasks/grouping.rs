//! Groups packages into lanes. Those that could touch the same file share one.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use super::{
    draft::Draft,
    gates::Overlaps,
    graph::Graph,
    problems::{Gate, Problems},
};
use crate::packages::lanes::{Lane, PLANNING_LANE};

const OVERLAP_RULE: &str = "write_scope_overlap";
/// Labels for dashboards, and the words that suggest each. They never change the grouping.
const SURFACES: [(&str, &[&str]); 8] = [
    ("api", &["api", "endpoint", "route", "view"]),
    ("app-shell", &["app shell", "app-shell", "navigation", "sidebar", "layout"]),
    ("artifact-rendering", &["artifact", "render", "template"]),
    ("dashboard", &["dashboard", "landing page", "landing-page"]),
    ("legacy-cleanup", &["legacy", "cleanup", "deprecat", "remov"]),
    ("tests", &["test suite", "test infrastructure", "e2e test", "integration test"]),
    ("tracker-integration", &["tracker", "saas", "sync"]),
    ("workspace", &["workspace"]),
];

/// Why packages came to share a lane.
#[derive(Default, Serialize, JsonSchema)]
pub struct CollapseReport {
    events: Vec<Collapse>,
    pub total_merges: usize,
    independent_wps_collapsed: usize,
    by_rule: BTreeMap<&'static str, usize>,
}

#[derive(Serialize, JsonSchema)]
struct Collapse {
    wp_a: String,
    wp_b: String,
    rule: &'static str,
    evidence: String,
}

/// `started` gives the lane that each started package is in. Its branch holds work, so the lane keeps its id.
pub fn lanes(
    draft: &Draft,
    graph: &Graph,
    overlaps: &Overlaps,
    started: &BTreeMap<&str, &str>,
    problems: &mut Problems,
) -> (Vec<Lane>, CollapseReport) {
    let (leaders, report) = leaders(draft, graph, overlaps);
    let mut groups: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    graph
        .order()
        .unwrap_or_default()
        .into_iter()
        .for_each(|place| groups.entry(leaders[place]).or_default().push(place));
    let group_of: BTreeMap<_, _> = groups.keys().enumerate().map(|(group, leader)| (*leader, group)).collect();
    let groups: Vec<_> = groups.into_values().collect();
    let ids = lane_ids(draft, &groups, started, problems);

    let upstream = |(group, members): (usize, &Vec<usize>)| {
        let dependencies = members.iter().flat_map(|place| &graph.0[*place]).map(|place| group_of[&leaders[*place]]);
        dependencies.filter(|other| *other != group).collect::<BTreeSet<_>>().into_iter().collect()
    };
    let lane_graph = Graph(groups.iter().enumerate().map(upstream).collect());
    let wp_ids =
        |group: usize| groups[group].iter().map(|place| draft.packages[*place].id().to_owned()).collect::<Vec<_>>();
    let order = lane_graph.order().unwrap_or_else(|cycle| {
        let path: Vec<_> = cycle.iter().map(|group| ids[*group].as_str()).collect();
        let members: Vec<_> = cycle[1..].iter().map(|group| wp_ids(*group).join("+")).collect();
        problems.add(
            Gate::LaneCycle,
            format!("the lanes of {} wait for each other: split what they own", members.join(" and ")),
        );
        problems.detail("cycle_path", path);
        problems.detail(
            "cycle_lanes",
            cycle[1..]
                .iter()
                .map(|group| json!({"lane_id": ids[*group], "wp_ids": wp_ids(*group)}))
                .collect::<Vec<_>>(),
        );
        Vec::new()
    });

    let (mut depths, mut lanes) = (vec![0; groups.len()], Vec::new());
    for group in order {
        depths[group] = lane_graph.0[group].iter().map(|other| depths[*other] + 1).max().unwrap_or(0);
        let packages = || groups[group].iter().map(|place| &draft.packages[*place]);
        lanes.push(Lane {
            lane_id: ids[group].clone(),
            wp_ids: wp_ids(group),
            write_scope: sorted(packages().flat_map(|package| &package.ownership.owned)),
            predicted_surfaces: if ids[group] == PLANNING_LANE {
                vec!["planning".into()]
            } else {
                surfaces(packages().map(|package| package.file.body()))
            },
            depends_on_lanes: sorted(lane_graph.0[group].iter().map(|other| &ids[*other])),
            parallel_group: depths[group],
        });
    }
    lanes.sort_by(|a, b| (a.parallel_group, &a.lane_id).cmp(&(b.parallel_group, &b.lane_id)));
    (lanes, report)
}

/// For each package, the lowest package of its group.
fn leaders(draft: &Draft, graph: &Graph, overlaps: &Overlaps) -> (Vec<usize>, CollapseReport) {
    let is_planning = |place: usize| draft.packages[place].ownership.is_planning;
    let first_planning = (0..draft.packages.len()).find(|place| is_planning(*place));
    let mut leaders: Vec<_> =
        (0..draft.packages.len()).map(|place| first_planning.filter(|_| is_planning(place)).unwrap_or(place)).collect();
    let mut report = CollapseReport::default();
    for (&(one, other), (pattern, other_pattern)) in overlaps {
        let (kept, merged) = (leaders[one].min(leaders[other]), leaders[one].max(leaders[other]));
        if kept != merged && !is_planning(one) && !is_planning(other) {
            leaders.iter_mut().filter(|leader| **leader == merged).for_each(|leader| *leader = kept);
            let (wp_a, wp_b) = (draft.packages[one].id().to_owned(), draft.packages[other].id().to_owned());
            report.events.push(Collapse {
                wp_a,
                wp_b,
                rule: OVERLAP_RULE,
                evidence: format!("{pattern} overlaps {other_pattern}"),
            });
            report.independent_wps_collapsed +=
                usize::from(!graph.0[one].contains(&other) && !graph.0[other].contains(&one));
            report.total_merges += 1;
            report.by_rule.insert(OVERLAP_RULE, report.total_merges);
        }
    }
    (leaders, report)
}

fn lane_ids(
    draft: &Draft,
    groups: &[Vec<usize>],
    started: &BTreeMap<&str, &str>,
    problems: &mut Problems,
) -> Vec<String> {
    let in_use: BTreeSet<_> = started.values().copied().collect();
    let mut fresh = (0..).map(lane_name).filter(|name| !in_use.contains(name.as_str()));
    let mut given = BTreeSet::new();
    let id = |members: &Vec<usize>| {
        let kept: BTreeSet<_> =
            members.iter().filter_map(|place| started.get(draft.packages[*place].id()).copied()).collect();
        if kept.len() > 1 || kept.iter().any(|lane| !given.insert(*lane)) {
            let lanes: Vec<_> = kept.iter().copied().collect();
            problems.add(
                Gate::Overlap,
                format!("work has begun in {}, and the new ownership would regroup it", lanes.join(" and ")),
            );
        }
        match kept.first() {
            Some(lane) => (*lane).to_owned(),
            None if draft.packages[members[0]].ownership.is_planning && !in_use.contains(PLANNING_LANE) => {
                PLANNING_LANE.to_owned()
            }
            None => fresh.next().expect("the names never end"),
        }
    };
    groups.iter().map(id).collect()
}

/// `lane-a` to `lane-z`, then `lane-aa`.
fn lane_name(number: usize) -> String {
    let letter = char::from(b'a' + (number % 26) as u8);
    if number < 26 { format!("lane-{letter}") } else { format!("{}{letter}", lane_name(number / 26 - 1)) }
}

fn surfaces<'a>(bodies: impl Iterator<Item = &'a str>) -> Vec<String> {
    let text: String = bodies.map(str::to_ascii_lowercase).collect();
    SURFACES
        .iter()
        .filter(|(_, words)| words.iter().any(|word| text.contains(word)))
        .map(|(label, _)| (*label).to_owned())
        .collect()
}

fn sorted<'a>(items: impl Iterator<Item = &'a String>) -> Vec<String> {
    items.collect::<BTreeSet<_>>().into_iter().cloned().collect()
}
