//! `purrser board`: every mission's progress, or one mission's packages by state.

use clap::Command;
use serde::{Deserialize, de::IgnoredAny};
use serde_json::json;

use super::{MissionState, Package, ask, inert, mission_argument, mission_state, show};
use crate::{settings, tools::Tool};

pub const BOARD: Tool = Tool {
    name: "board",
    command: || {
        Command::new("board")
            .about("Shows every mission's progress, or one mission's packages by state")
            .arg(mission_argument())
            .args(settings::arguments())
    },
    run: |matches| match matches.contains_id("mission") {
        true => show(packages(&mission_state(matches)?)),
        false => show(missions(&ask(matches, "list-missions", json!({}))?)),
    },
};

const BAR_CELLS: usize = 10;

#[derive(Deserialize)]
struct Missions {
    missions: Vec<Listed>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Listed {
    Sound { mission: String, phase: String, progress: Progress, open_decisions: Vec<IgnoredAny> },
    Damaged { mission: String, error: Damage },
}

#[derive(Deserialize)]
struct Progress {
    total_wps: usize,
    done_wps: usize,
    weighted_percentage: f64,
}

#[derive(Deserialize)]
struct Damage {
    message: String,
}

fn missions(Missions { missions }: &Missions) -> String {
    if missions.is_empty() {
        return "No missions yet. `purrser specify` starts one.\n".into();
    }
    let row = |listed: &Listed| match listed {
        Listed::Sound { mission, phase, progress, open_decisions } => {
            let note = match open_decisions.len() {
                0 => String::new(),
                1 => "1 open decision".into(),
                many => format!("{many} open decisions"),
            };
            let done = format!("{}/{}", progress.done_wps, progress.total_wps);
            [mission.clone(), phase.clone(), bar(progress.weighted_percentage), done, note]
        }
        Listed::Damaged { mission, error } => [mission, "damaged", "", "", &error.message].map(String::from),
    };
    let heading = ["MISSION", "PHASE", "PROGRESS", "DONE", ""].map(String::from);
    table([heading].into_iter().chain(missions.iter().map(row)).collect())
}

fn bar(percentage: f64) -> String {
    let full = "█".repeat((percentage / 100.0 * BAR_CELLS as f64) as usize);
    format!("{full:░<BAR_CELLS$} {percentage:>3.0}%")
}

fn packages(MissionState { mission_slug, summary, work_packages }: &MissionState) -> String {
    if work_packages.is_empty() {
        return format!("{} has no work packages yet.\n", inert(mission_slug));
    }
    let mut packages: Vec<_> = work_packages.iter().collect();
    packages.sort_by_key(|package| summary.keys().position(|state| *state == package.lane));
    let mut rows = vec![["STATE", "PACKAGE", "NEEDS", "LAST MOVED BY", "TITLE"].map(String::from)];
    for alike in packages.chunk_by(|one, other| one.lane == other.lane) {
        for (index, Package { wp_id, lane, title, dependencies, last_actor }) in alike.iter().enumerate() {
            let state = if index == 0 { lane.clone() } else { String::new() };
            let [actor, title] = [last_actor, title].map(|text| text.clone().unwrap_or_default());
            rows.push([state, wp_id.clone(), dependencies.join(" "), actor, title]);
        }
    }
    table(rows)
}

fn table<const N: usize>(rows: Vec<[String; N]>) -> String {
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    // One very long cell must not push every other row off the screen.
    let widths: [usize; N] = std::array::from_fn(|column| width(column).min(80));
    let line = |row: &[String; N]| {
        let cells: Vec<_> = row.iter().zip(widths).map(|(cell, width)| format!("{:width$}", inert(cell))).collect();
        format!("{}\n", cells.join("  ").trim_end())
    };
    rows.iter().map(line).collect()
}
