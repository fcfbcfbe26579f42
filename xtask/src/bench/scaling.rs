//! Whether cost follows the work.

use anyhow::Result;
use serde_json::{Value, json};

use super::{
    Settings,
    callers::Caller,
    fixture::{self, Project, policy},
    timing::{figure, header, median_of, peak_memory, row, timed},
};

/// Milliseconds, and MB if they were measured.
type Cost = (f64, Option<f64>);

pub fn run(settings: &Settings) -> Result<()> {
    header("Cost as the input grows, through the CLI", &["Work", "Small", "Large", "Ratio of times"]);
    compare(
        settings,
        "10 and 4,000 missions",
        [10, 4000],
        ["`mission-state` by full name", "`mission-state` by short name"],
        |project, count| {
            let mission = project.mission("todo", 6, 60)?;
            project.multiply(std::slice::from_ref(&mission), count)?;
            let mut by = |handle: &str| cost(settings, project, "mission-state", json!({"mission": handle}));
            Ok([by(&mission)?, by("todo")?])
        },
    )?;
    compare(
        settings,
        "10,000 and 100,000 events",
        [10_000, 100_000],
        ["`mission-state`", "`transition`"],
        |project, count| {
            let mission = project.mission("todo", 6, count)?;
            project.save()?;
            Ok([
                cost(settings, project, "mission-state", json!({"mission": mission}))?,
                cost(settings, project, "transition", forced_move(&mission))?,
            ])
        },
    )?;
    compare(
        settings,
        "50 and 500 packages",
        [50, 500],
        ["`tasks`", "`mission-state`", "`transition`"],
        |project, count| {
            let mission = project.drafted("todo", count)?;
            let (_, finalizing) = project.cli.call("tasks", &json!({"mission": mission, "policy": policy()}))?;
            let reading = cost(settings, project, "mission-state", json!({"mission": mission}))?;
            Ok([(finalizing, None), reading, cost(settings, project, "transition", forced_move(&mission))?])
        },
    )?;
    compare(
        settings,
        "100 and 100,000 files",
        [100, 100_000],
        ["`transition`", "`git commit` of one file"],
        |project, count| {
            (0..count).try_for_each(|n| project.write(format!("many/{}/{n}.txt", n / 100), "text\n"))?;
            let mission = project.mission("todo", 6, 60)?;
            project.save()?;
            let mut number = 0;
            let commit = median_of(settings.runs, || {
                number += 1;
                project.write("src/part0/file0.txt", number.to_string())?;
                Ok(timed(|| {
                    fixture::git(&project.root, &["commit", "--quiet", "--message", "Edit", "src/part0/file0.txt"])
                })?
                .1)
            })?;
            Ok([cost(settings, project, "transition", forced_move(&mission))?, (commit, None)])
        },
    )
}

fn compare<const ROWS: usize>(
    settings: &Settings,
    inputs: &str,
    [small, large]: [usize; 2],
    labels: [&str; ROWS],
    measure: impl Fn(&mut Project, usize) -> Result<[Cost; ROWS]>,
) -> Result<()> {
    let (small, large) = (measure(&mut Project::new(settings)?, small)?, measure(&mut Project::new(settings)?, large)?);
    let show = |(time, memory): Cost| {
        format!("{} ms{}", figure(time), memory.map(|memory| format!(", {memory:.0} MB")).unwrap_or_default())
    };
    for ((label, small), large) in labels.iter().zip(small).zip(large) {
        row([format!("{label}, {inputs}"), show(small), show(large), format!("{:.1}", large.0 / small.0)]);
    }
    Ok(())
}

fn cost(settings: &Settings, project: &mut Project, verb: &str, request: Value) -> Result<Cost> {
    let time = median_of(settings.runs, || Ok(project.cli.call(verb, &request)?.1))?;
    Ok((time, Some(peak_memory(&project.cli.command(verb, &request))?)))
}

fn forced_move(mission: &str) -> Value {
    json!({"mission": mission, "wp": "WP01", "to": "blocked", "force": true, "note": "Again", "actor": "bench"})
}
