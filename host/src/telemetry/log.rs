//! JSON lines on stderr, from the level that `PURRSER_LOG` names.

use std::{env, sync::LazyLock, time::Duration};

use serde::Serialize;
use serde_json::{Value, json};

use super::{SKILL, print};
use crate::{
    Envelope,
    catalog::{LIFECYCLE_CONTRACT_VERSION, Verb},
};

#[derive(Clone, Copy, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "UPPERCASE")]
enum Level {
    Info,
    Warn,
    Error,
    Critical,
}

static LOWEST: LazyLock<Option<Level>> =
    LazyLock::new(|| match env::var("PURRSER_LOG").ok()?.to_lowercase().as_str() {
        "" | "off" => None,
        "info" => Some(Level::Info),
        "warn" | "warning" => Some(Level::Warn),
        "error" => Some(Level::Error),
        "critical" => Some(Level::Critical),
        other => {
            print(&format!("purrser: PURRSER_LOG is `{other}`. Use info, warn, error, critical or off."));
            None
        }
    });

pub fn write(verb: &Verb, reply: &Envelope, elapsed: Duration) {
    let Some(lowest) = *LOWEST else { return };
    let (data, request_type) = (&reply.data["data"], verb.name.trim_start_matches("lifecycle-"));
    let (pipeline, checkpoint, restore) = (&data["pipeline"], &data["checkpoint"], &data["restore"]);
    let changed = restore["restored_count"]
        .as_u64()
        .zip(restore["removed_count"].as_u64())
        .map(|(restored, removed)| restored + removed);
    for (level, message) in entries(reply).into_iter().filter(|(level, _)| *level >= lowest) {
        let line = json!({
            "level": level,
            "message": message,
            "trace_id": pipeline["trace_id"],
            "skill_name": SKILL,
            "contract_version": LIFECYCLE_CONTRACT_VERSION,
            "execution_id": reply.correlation_id,
            "timestamp": reply.timestamp,
            "task_id": pipeline["task_id"],
            "request_type": if request_type == "step" { "run" } else { request_type },
            "current_phase": pipeline["current_phase"],
            "next_phase": pipeline["next_phase"],
            "checkpoint_id": checkpoint["id"].as_str().or(restore["checkpoint_id"].as_str()),
            "files_count": checkpoint["file_count"].as_u64().or(changed),
            "token_usage_percent": data["context"]["usage_percent"],
            "status": reply.data["status"].as_str().unwrap_or("error"),
            "error_code": reply.data["error"]["code"].as_str().or(reply.error_code.map(|code| code.info().name)),
            "duration_ms": elapsed.as_micros() as f64 / 1000.0,
        });
        print(&line.to_string());
    }
}

fn entries(reply: &Envelope) -> Vec<(Level, String)> {
    let data = &reply.data["data"];
    let mut entries: Vec<_> = data["events"].as_array().into_iter().flatten().filter_map(entry).collect();
    match data["context"]["threshold"].as_str() {
        Some("warning") => entries.push((Level::Warn, "context warning".into())),
        Some("critical") => entries.push((Level::Critical, "context critical".into())),
        _ => {}
    }
    if !reply.success && !entries.iter().any(|(level, _)| *level == Level::Error) {
        entries.push((Level::Error, reply.data["message"].as_str().unwrap_or_default().to_owned()));
    }
    entries
}

fn entry(event: &Value) -> Option<(Level, String)> {
    Some(match event["event"].as_str()? {
        "advanced" if event["to"] == "complete" => (Level::Info, "completed".into()),
        "rolled_back" => (Level::Warn, "rollback".into()),
        "failed" => (Level::Error, format!("phase failed: {}", event["reason"].as_str()?)),
        name => (Level::Info, name.to_owned()),
    })
}
