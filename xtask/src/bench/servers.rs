//! The servers under load, and how soon a listener hears of a change. The client shares the machine.

use std::{process::Command, thread, time::Duration};

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::{
    Settings,
    callers::Caller,
    fixture::Project,
    timing::{figure, header, quantile, row, timed},
    wire::{Http, Mcp, line},
};

const VERB: &str = "mission-state";
const IN_FLIGHT: usize = 4;
const CALLS_A_ROUND: usize = 10_000;
const ROUNDS: usize = 10;

pub fn run(settings: &Settings) -> Result<()> {
    let mut project = Project::new(settings)?;
    let mission = project.mission("typical", 6, 60)?;
    project.save()?;
    let request = json!({"mission": mission});

    let title = format!("100,000 calls of `{VERB}`, {IN_FLIGHT} at a time, on 6 packages and 60 moves");
    header(&title, &["Server", "Reads a second", "MB after 10,000", "MB after 50,000", "MB after 100,000"]);
    let http = Http::start(settings, &project.root)?;
    load("HTTP", http.server.id(), || http_round(&http, &request))?;
    let mut mcp = Mcp::start(settings, &project.root)?;
    load("MCP", mcp.server.id(), || mcp_round(&mut mcp, &request))?;

    header("Events, ms", &["Missions", "Until `ready`", "From a write to `change`, median", "Worst"]);
    let mut missions = vec![mission];
    for total in [400, 4000] {
        project.multiply(&missions, total)?;
        missions.resize(total, missions[0].clone());
        events(settings, &project, &missions)?;
    }
    Ok(())
}

fn load(name: &str, server: u32, mut round: impl FnMut() -> Result<()>) -> Result<()> {
    let (mut milliseconds, mut memory) = (0.0, Vec::new());
    for _ in 0..ROUNDS {
        milliseconds += timed(&mut round)?.1;
        memory.push(resident_megabytes(server)?);
    }
    let rate = (ROUNDS * CALLS_A_ROUND) as f64 * 1000.0 / milliseconds;
    row([name.to_owned()].into_iter().chain([rate, memory[0], memory[4], memory[9]].map(figure)));
    Ok(())
}

fn http_round(http: &Http, request: &Value) -> Result<()> {
    let client = || {
        let mut connection = http.another()?;
        (0..CALLS_A_ROUND / IN_FLIGHT).try_for_each(|_| connection.call(VERB, request).map(drop))
    };
    thread::scope(|scope| {
        let clients = [(); IN_FLIGHT].map(|()| scope.spawn(client));
        clients.into_iter().try_for_each(|client| client.join().expect("a client panicked"))
    })
}

fn mcp_round(mcp: &mut Mcp, request: &Value) -> Result<()> {
    (0..IN_FLIGHT).try_for_each(|_| mcp.begin(VERB, request))?;
    (0..CALLS_A_ROUND).try_for_each(|finished| {
        let reply = mcp.finish()?;
        ensure!(reply["success"] == true, "{VERB} failed: {reply}");
        if finished + IN_FLIGHT < CALLS_A_ROUND { mcp.begin(VERB, request) } else { Ok(()) }
    })
}

fn resident_megabytes(process: u32) -> Result<f64> {
    let output = Command::new("ps").args(["-o", "rss=", "-p", &process.to_string()]).output()?;
    Ok(String::from_utf8(output.stdout)?.trim().parse::<f64>()? / 1024.0)
}

fn events(settings: &Settings, project: &Project, missions: &[String]) -> Result<()> {
    let mut http = Http::start(settings, &project.root)?;
    let wait_for = |http: &mut Http, event: &str| -> Result<()> {
        while line(&mut http.stream)? != format!("event: {event}") {}
        Ok(())
    };
    let ((), ready) = timed(|| http.request("GET", "events", "").and_then(|()| wait_for(&mut http, "ready")))?;
    let mut delays = Vec::new();
    for run in 0..settings.runs {
        thread::sleep(Duration::from_millis(50));
        // An empty file is one change, so no event is left over for the next run to take as its own.
        let path = format!("kitty-specs/{}/note-{}-{run}.md", missions[0], missions.len());
        delays.push(timed(|| project.write(path, "").and_then(|()| wait_for(&mut http, "change")))?.1);
    }
    let figures = [ready, quantile(&delays, 0.5), quantile(&delays, 1.0)].map(figure);
    row([missions.len().to_string()].into_iter().chain(figures));
    Ok(())
}
