//! What a plugin host does: typed verbs from many threads, each handle with its own grants and limits.
//!
//!     cargo run --example embed

use std::{thread, time::Duration};

use anyhow::{Result, ensure};
use purrser::{
    ErrorCode, Grants, Options, Project,
    requests::{DesignStatus, Init, ListMissions, Specify},
};
use serde_json::json;

fn main() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let limits = Options { timeout: Some(Duration::from_secs(10)), memory: 64 << 20, ..Options::default() };
    let writer = Project::open(folder.path())?.with(Options { grants: Grants::WRITE, ..limits.clone() });
    let reader = writer.with(Options { grants: Grants::READ, ..limits.clone() });
    writer.call(&Init::default()).into_data()?;

    thread::scope(|scope| {
        let (writer, reader) = (&writer, &reader);
        let threads = ["search", "billing", "export", "login"].map(|name| {
            scope.spawn(move || -> Result<()> {
                writer.call(&specify(name)).into_data()?;
                let status = reader.call(&DesignStatus { mission: name.into() }).into_data()?;
                println!("{name}: next is {}", status["next_action"]);
                Ok(())
            })
        });
        threads.into_iter().try_for_each(|thread| thread.join().expect("no call panics"))
    })?;

    let refused = reader.call(&specify("intruder"));
    println!("without the grant: {refused}");
    ensure!(refused.error_code == Some(ErrorCode::UnsupportedCapability));

    let starved = reader.with(Options { fuel: 1_000, ..limits }).call(&ListMissions::default());
    println!("without the fuel: {starved}");
    ensure!(starved.error_code == Some(ErrorCode::FuelExhausted));

    let listed = reader.call(&ListMissions::default()).into_data()?;
    ensure!(listed["missions"].as_array().map(Vec::len) == Some(4));
    Ok(())
}

fn specify(name: &str) -> Specify {
    let policy = json!({
        "orchestrator_id": "my-host", "orchestrator_version": "1.0", "agent_family": "robot",
        "approval_mode": "supervised", "sandbox_mode": "workspace_write", "network_mode": "none", "dangerous_flags": [],
    });
    Specify { mission: name.into(), mission_type: "software-dev".into(), policy: Some(policy), ..Specify::default() }
}
