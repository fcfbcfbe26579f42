//! `purrser graph`: a mission's packages and what they depend on, as a Mermaid flowchart.

use std::collections::BTreeMap;

use clap::Command;

use super::{Package, inert, mission_argument, mission_state, show};
use crate::{settings, tools::Tool};

pub const GRAPH: Tool = Tool {
    name: "graph",
    command: || {
        Command::new("graph")
            .about("Prints a mission's dependency graph, as Mermaid")
            .arg(mission_argument().required(true))
            .args(settings::arguments())
    },
    run: |matches| show(flowchart(&mission_state(matches)?.work_packages)),
};

/// Nodes are numbered, so a mission's text appears only inside labels.
fn flowchart(packages: &[Package]) -> String {
    let mut chart = String::from("flowchart LR\n");
    let mut nodes = BTreeMap::new();
    for (node, Package { wp_id, title, lane, .. }) in packages.iter().enumerate() {
        let name = title.as_ref().map_or_else(|| wp_id.clone(), |title| format!("{wp_id} {title}"));
        chart += &format!("    n{node}[\"{}<br>{}\"]\n", label(&name), label(&lane.replace('_', " ")));
        nodes.insert(wp_id, node);
    }
    let mut next_node = packages.len();
    for (node, package) in packages.iter().enumerate() {
        for needed in &package.dependencies {
            let from = *nodes.entry(needed).or_insert_with(|| {
                chart += &format!("    n{next_node}[\"{}<br>missing\"]\n", label(needed));
                next_node += 1;
                next_node - 1
            });
            chart += &format!("    n{from} --> n{node}\n");
        }
    }
    chart
}

/// Punctuation becomes Mermaid's numeric entities, which are never syntax, Markdown or HTML.
fn label(text: &str) -> String {
    let is_plain = |c: char| !c.is_ascii_punctuation() || ",.-".contains(c);
    let entities = |c| if is_plain(c) { c.to_string() } else { format!("#{};", u32::from(c)) };
    // Mermaid takes `direction LR` for a command wherever it stands.
    inert(text).chars().map(entities).collect::<String>().replace("direction", "directio#110;")
}
