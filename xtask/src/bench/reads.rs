//! The verbs that hosts poll, over a whole folder of missions.

use std::fs;

use anyhow::{Result, ensure};
use serde_json::json;

use super::{
    Settings,
    callers::{Caller, CommandLine, INTERFACES},
    embedded::Embedded,
    fixture::{self, Project},
    timing::{figure, header, median_of, peak_memory, quantile, row},
};

const POLLED: [&str; 4] = ["mission-state", "list-ready", "design-status", "check-prerequisites"];
/// The peer is so slow that it gets only this many of the missions.
const PEER_SAMPLES: usize = 10;

pub fn run(settings: &Settings) -> Result<()> {
    let mut project = Project::new(settings)?;
    match &settings.missions {
        Some(folder) => {
            let copy = fixture::command("cp", &project.root)
                .arg("-R")
                .arg(folder.canonicalize()?)
                .arg("kitty-specs")
                .status()?;
            ensure!(copy.success(), "cp failed");
        }
        None => (1..=12).try_for_each(|size| project.mission(&format!("m{size}"), size, 10 * size).map(drop))?,
    }
    project.save()?;
    let names = fs::read_dir(project.root.join("kitty-specs"))?
        .map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()));
    let mut missions = names.collect::<Result<Vec<_>>>()?;
    missions.sort();
    let sampled: Vec<_> = missions.iter().step_by(missions.len().div_ceil(PEER_SAMPLES)).cloned().collect();

    let interfaces = INTERFACES.iter().map(|(name, _)| *name);
    let columns: Vec<_> = ["Verb"]
        .into_iter()
        .chain(interfaces)
        .chain(["npm", "CLI, worst", "CLI, MB", "spec-kitty", "CLI is faster by"])
        .collect();
    header(&format!("Reads over {} missions, median ms", missions.len()), &columns);
    for verb in POLLED {
        let mut callers =
            INTERFACES.iter().map(|(_, connect)| connect(settings, &project.root)).collect::<Result<Vec<_>>>()?;
        callers.push(Box::new(Embedded::in_node("disk", &project.root)?));
        let (mut ours, mut theirs) = (vec![Vec::new(); callers.len()], Vec::new());
        // In turns, so that a slow minute on the machine falls on all of them alike.
        for mission in &missions {
            let request = json!({"mission": mission});
            for (caller, times) in callers.iter_mut().zip(&mut ours) {
                times.push(median_of(settings.runs, || Ok(caller.call(verb, &request)?.1))?);
            }
            if let Some(peer) = settings.peer.as_ref().filter(|_| sampled.contains(mission)) {
                theirs.push(CommandLine::new(peer, &project.root).call(verb, &request)?.1);
            }
        }
        let memory = sampled
            .iter()
            .map(|mission| peak_memory(&project.cli.command(verb, &json!({"mission": mission}))))
            .collect::<Result<Vec<_>>>()?;
        let theirs = settings.peer.as_ref().map(|_| quantile(&theirs, 0.5));
        let figures = ours
            .iter()
            .map(|times| quantile(times, 0.5))
            .chain([quantile(&ours[0], 1.0), quantile(&memory, 0.5)])
            .map(figure);
        let comparison = theirs
            .map(|theirs| [figure(theirs), format!("{:.0}x", theirs / quantile(&ours[0], 0.5))])
            .unwrap_or_default();
        row([format!("`{verb}`")].into_iter().chain(figures).chain(comparison));
    }

    project.multiply(&missions, 400)?;
    let listing = median_of(settings.runs, || Ok(project.cli.call("list-missions", &json!({}))?.1))?;
    println!("\n`list-missions` on {} of these: {} ms through the CLI.", missions.len().max(400), figure(listing));
    Ok(())
}
