//! `analysis-report.md`. Purrser does no analysis: it stores a verdict, and knows when that is stale.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};

pub use super::findings::Verdict;
use super::{
    findings::{self, Finding},
    inputs,
};
use crate::{
    formats::{
        frontmatter::{self, Document},
        json::Object,
        with_line_feeds,
    },
    host::types,
    mission::{Committed, Identity, Mission, Pending, file},
    platform::{Doubt, Project, clock::Time, files},
    policy::Policy,
    refusal::{Code, Result, filled},
    requests::design::RecordAnalysisRequest,
};

#[derive(Serialize, JsonSchema)]
pub struct Recorded {
    #[serde(flatten)]
    identity: Identity,
    path: String,
    verdict: Verdict,
    generated_at: String,
    /// This very report was there already, and was not written again.
    idempotent: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Analysis {
    pub verdict: Verdict,
    /// The spec, the plan, the tasks or the charter changed after it was recorded.
    pub stale: bool,
    generated_at: Option<String>,
    findings: Vec<Finding>,
}

pub fn record_analysis(project: &Project, request: RecordAnalysisRequest) -> Result<Committed<Recorded>> {
    let policy = Policy::required(request.policy.as_deref())?;
    let mission = Mission::lock(project, &request.mission)?;
    let agent = filled(request.agent.as_deref()).unwrap_or(&policy.agent_family);
    record(&mission, &request.body, agent).map_err(|refusal| refusal.with("mission_slug", mission.slug()))
}

fn record(mission: &Mission, submitted: &types::Document, agent: &str) -> Result<Committed<Recorded>> {
    let (findings, others, body) = validate(submitted)?;
    let verdict = Verdict::of(&findings);
    let inputs = inputs::describe(mission)?;
    if let Some(name) = inputs::REQUIRED.iter().find(|name| inputs[name]["sha256"].is_null()) {
        let message = format!("{} is missing, so there is nothing to record an analysis of.", mission.path(name));
        return Err(Code::RecordAnalysisWriteNotConfirmed.because(message).with("submitted_verdict", verdict));
    }
    let mut header = json!({
        "schema_version": 1, "artifact_type": "spec-kitty.analysis-report", "command": "/spec-kitty.analyze",
        "mission_slug": mission.name, "mission_id": mission.id(), "generated_at": Time::now().to_string(), "analyzer_agent": agent,
        "input_artifacts": inputs, "verdict": verdict, "issue_counts": findings::counts(&findings), "findings": findings,
    });
    for (key, value) in &others {
        header.as_object_mut().expect("an object").entry(key).or_insert(value.clone());
    }
    let report = frontmatter::render(header.as_object().expect("an object"), &body);
    // What could not be read back must not replace what can.
    files::within_limit("The report", report.len() as u64, files::DOCUMENT_LIMIT)?;
    Document::parse(&report).map_err(|error| error.refusal(Code::RecordAnalysisMalformedCarrier, "The report"))?;

    // A damaged report is simply replaced.
    let stored = mission.text(file::ANALYSIS).unwrap_or_default().unwrap_or_default();
    let same = Document::parse(&stored).ok().flatten().filter(|old| {
        let keys = ["findings", "input_artifacts", "verdict"].into_iter().chain(others.keys().map(String::as_str));
        keys.filter(|key| *key != "generated_at").all(|key| old.fields.get(key) == Some(&header[key]))
            && old.body.trim().lines().eq(body.trim().lines())
    });
    let earlier = same.as_ref().and_then(|old| old.fields.get("generated_at")?.as_str());
    let mut pending =
        Pending::new(format!("docs(record-analysis): record analysis report for mission {}", mission.name));
    if earlier.is_none() {
        pending.files.write(mission.path(file::ANALYSIS), report);
        pending.files.if_unconfirmed(Doubt::Analysis {
            mission_slug: mission.slug().into(),
            submitted_verdict: verdict.name().into(),
        });
    }
    let generated_at = earlier.or(header["generated_at"].as_str()).unwrap_or_default().to_owned();
    let path = mission.absolute(file::ANALYSIS);
    mission.publish(
        pending,
        Recorded { identity: mission.identity(), path, verdict, generated_at, idempotent: earlier.is_some() },
    )
}

/// The findings, the frontmatter's keys that are the author's own, and the text below.
fn validate(submitted: &types::Document) -> Result<(Vec<Finding>, Object, String)> {
    let text = match submitted {
        types::Document::Text(text) => &with_line_feeds(text.into()),
        types::Document::Unreadable(why) => {
            return Err(Code::RecordAnalysisInputFileNotFound.because(format!("--input-file {why}.")));
        }
    };
    files::within_limit("The report", text.len() as u64, files::DOCUMENT_LIMIT)?;
    if text.trim_start_matches('\u{feff}').trim().is_empty() {
        return Err(Code::RecordAnalysisEmptyBody
            .because("The report is blank. Give it by --input-file, --body or standard input."));
    }
    let malformed = Code::RecordAnalysisMalformedCarrier;
    let no_carrier = "The report has no frontmatter, and so no verdict. Begin it with `schema: analysis-findings/v1` and \
                      `findings:` between two `---` lines.";
    let document = Document::parse(text).map_err(|error| error.refusal(malformed, "The report"))?;
    let document = document.ok_or_else(|| {
        Code::RecordAnalysisVerdictUnreliable.because(no_carrier).with("submitted_verdict", Verdict::Unknown)
    })?;
    let findings = findings::parse(&document.fields)
        .map_err(|why| malformed.because(format!("The report's frontmatter: {why}.")))?;
    let mut others = document.fields;
    others.retain(|key, _| !["schema", "findings", "counts", "verdict_hint"].contains(&key.as_str()));
    Ok((findings, others, document.body.trim_start_matches(['\r', '\n']).trim_end().replace("\r\n", "\n") + "\n"))
}

impl Analysis {
    pub fn read(mission: &Mission) -> Result<Option<Self>> {
        let path = mission.path(file::ANALYSIS);
        let Some(text) = files::text(&path)? else { return Ok(None) };
        let fields = Document::parse(&text).map_err(|error| error.in_file(&path))?.map(|document| document.fields);
        let fields = Value::from(fields.unwrap_or_default());
        Ok(Some(Self {
            verdict: findings::word(&fields["verdict"]).unwrap_or(Verdict::Unknown),
            stale: inputs::have_changed(mission, &fields["input_artifacts"])?,
            generated_at: fields["generated_at"].as_str().map(String::from),
            findings: fields["findings"].as_array().into_iter().flatten().filter_map(Finding::parse).collect(),
        }))
    }
}
