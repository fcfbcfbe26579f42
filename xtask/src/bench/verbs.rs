//! Every verb through every interface, beside the peer.

use std::path::Path;

use anyhow::Result;
use serde_json::json;

use super::{
    Settings,
    callers::{Caller, CommandLine, INTERFACES},
    embedded::Embedded,
    fixture::Project,
    timing::{figure, header, quantile, row},
    walk::{Times, Walk},
};

const PEER_RUNS: usize = 3;

pub fn run(settings: &Settings) -> Result<()> {
    let (mut ours, mut npm, mut peer) = (vec![Times::new(); INTERFACES.len()], Times::new(), Times::new());
    // In turns, so that a slow minute on the machine falls on all of them alike.
    for round in 0..settings.runs {
        for ((_, connect), times) in INTERFACES.iter().zip(&mut ours) {
            walk(settings, times, |root| connect(settings, root), |walk| walk.everything())?;
        }
        walk(settings, &mut npm, command_line(&settings.purrser()), |walk| {
            walk.stand_in = Some(Embedded::in_node("memory", &walk.project.root)?);
            walk.everything()
        })?;
        if let Some(program) = settings.peer.as_ref().filter(|_| round % settings.runs.div_ceil(PEER_RUNS) == 0) {
            walk(settings, &mut peer, command_line(program), |walk| walk.what_the_peer_has())?;
        }
    }

    let interfaces = INTERFACES.iter().map(|(name, _)| *name);
    let names: Vec<_> =
        ["Verb"].into_iter().chain(interfaces).chain(["npm", "spec-kitty", "CLI is faster by"]).collect();
    header("Each verb, median ms", &names);
    for (verb, samples) in &ours[0] {
        let median = |times: &Times| times.iter().find(|(name, _)| name == verb).map(|(_, all)| quantile(all, 0.5));
        let figures = ours.iter().chain([&npm, &peer]).map(|times| median(times).map(figure).unwrap_or_default());
        let ratio = median(&peer).map(|theirs| format!("{:.0}x", theirs / quantile(samples, 0.5))).unwrap_or_default();
        row([format!("`{verb}`")].into_iter().chain(figures).chain([ratio]));
    }
    Ok(())
}

fn command_line(program: &Path) -> impl FnOnce(&Path) -> Result<Box<dyn Caller>> {
    |root| Ok(Box::new(CommandLine::new(program, root)))
}

fn walk(
    settings: &Settings,
    times: &mut Times,
    connect: impl FnOnce(&Path) -> Result<Box<dyn Caller>>,
    steps: impl FnOnce(&mut Walk) -> Result<()>,
) -> Result<()> {
    let project = Project::new(settings)?;
    let mut caller = connect(&project.root)?;
    caller.call("contract-version", &json!({}))?;
    steps(&mut Walk { project: &project, caller, stand_in: None, times, mission: "todo".into() })
}
