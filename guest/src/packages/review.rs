//! What a reviewer hands in with a move.

use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{
    formats::json::{self, Object},
    refusal::{Code, Result, filled},
};

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Approved,
    ChangesRequested,
}

#[derive(Serialize, Deserialize)]
pub struct Review {
    pub reviewer: String,
    pub verdict: Verdict,
    pub reference: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub feedback_path: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Evidence {
    pub review: Option<Review>,
    #[serde(default)]
    repos: Vec<Repo>,
    #[serde(default)]
    verification: Vec<Verification>,
    #[serde(flatten)]
    rest: Object,
}

/// Spec Kitty cannot read a log whose items have other keys than these.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Repo {
    repo: String,
    branch: String,
    commit: String,
    #[serde(default)]
    files_touched: Vec<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Verification {
    command: String,
    result: String,
    summary: String,
}

impl Review {
    pub fn parse(text: Option<&str>) -> Result<Option<Self>> {
        let review: Option<Self> = parse("--review-result-json", text)?;
        if review.as_ref().is_some_and(|review| !review.is_filled()) {
            return Err(
                Code::UsageError.because("--review-result-json needs a reviewer and a reference that are not blank.")
            );
        }
        Ok(review)
    }

    fn is_filled(&self) -> bool {
        !self.reviewer.trim().is_empty() && !self.reference.trim().is_empty()
    }

    pub fn approves(&self) -> bool {
        self.verdict == Verdict::Approved && self.is_filled()
    }

    pub fn agrees_with(&self, other: &Self) -> bool {
        (&self.reviewer, self.verdict, &self.reference) == (&other.reviewer, other.verdict, &other.reference)
    }
}

impl Evidence {
    pub fn parse(text: Option<&str>) -> Result<Option<Self>> {
        parse("--evidence-json", text)
    }
}

fn parse<T: DeserializeOwned>(flag: &str, text: Option<&str>) -> Result<Option<T>> {
    filled(text).map(|text| json::parse(text).map_err(|error| error.refusal(Code::UsageError, flag))).transpose()
}
