//! The frontmatter of a submitted analysis, and the verdict that follows from it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::formats::json::{self, Object};

const SCHEMA: &str = "analysis-findings/v1";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    Low,
    Medium,
    High,
    Critical,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Ready,
    Blocked,
    // Only in a report that another program wrote.
    Unknown,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct Finding {
    id: Option<String>,
    severity: Severity,
    category: Option<String>,
    summary: Option<String>,
    #[serde(flatten)]
    others: Object,
}

impl Finding {
    pub fn parse(value: &Value) -> Option<Self> {
        let text = |key| json::scalar_text(&value[key]);
        let mut others = value.as_object()?.clone();
        others.retain(|key, _| !["id", "severity", "category", "summary"].contains(&key.as_str()));
        Some(Self {
            id: text("id"),
            severity: word(&value["severity"])?,
            category: text("category"),
            summary: text("summary"),
            others,
        })
    }
}

impl Verdict {
    pub fn of(findings: &[Finding]) -> Self {
        if findings.iter().any(|finding| finding.severity >= Severity::High) { Self::Blocked } else { Self::Ready }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Ready => "ready",
            Self::Blocked => "blocked",
            Self::Unknown => "unknown",
        }
    }
}

/// A keyword in any letter case.
pub fn word<T: serde::de::DeserializeOwned>(value: &Value) -> Option<T> {
    json::keyword(value.as_str()?).ok()
}

pub fn counts(findings: &[Finding]) -> Object {
    let count = |name: &str| findings.iter().filter(|finding| json::value(finding.severity) == name).count();
    ["critical", "high", "medium", "low", "info"]
        .into_iter()
        .map(|name| (name.to_owned(), count(name).into()))
        .collect()
}

/// The error says what is wrong with the frontmatter.
pub fn parse(fields: &Object) -> Result<Vec<Finding>, String> {
    if !fields.get("schema").and_then(Value::as_str).is_some_and(|schema| schema.trim().eq_ignore_ascii_case(SCHEMA)) {
        return Err(format!("it needs `schema: {SCHEMA}`"));
    }
    let listed = fields
        .get("findings")
        .and_then(Value::as_array)
        .ok_or("it needs a `findings` list; write `findings: []` for none")?;
    let finding = |(at, value)| {
        Finding::parse(value).ok_or(format!("finding {} needs a `severity` of low, medium, high or critical", at + 1))
    };
    let findings = listed.iter().enumerate().map(finding).collect::<Result<Vec<_>, _>>()?;

    let tally = counts(&findings);
    for (name, stated) in fields.get("counts").and_then(Value::as_object).into_iter().flatten() {
        // Remarks are counted under `info`, and are not listed as findings.
        match tally.get(&name.to_ascii_lowercase()) {
            Some(counted) if counted == stated || name.eq_ignore_ascii_case("info") => {}
            counted => {
                return Err(format!(
                    "`counts.{name}` is {stated}, but the findings give {}",
                    counted.unwrap_or(&0.into())
                ));
            }
        }
    }
    let verdict = Verdict::of(&findings);
    match fields.get("verdict_hint").filter(|hint| !hint.is_null() && word(hint) != Some(verdict)) {
        Some(hint) => Err(format!("`verdict_hint` is {hint}, but the findings give {}", verdict.name())),
        None => Ok(findings),
    }
}
