use std::time::SystemTime;

use chrono::{DateTime, SecondsFormat, Utc};
use serde::Serialize;
use serde_json::{Value, json};

use crate::catalog::{CONTRACT_VERSION, ErrorCode};

/// The reply of every verb.
#[derive(Clone, Debug, Serialize)]
pub struct Envelope {
    /// The version of the contract.
    pub contract_version: String,
    /// `orchestrator-api.` and the verb.
    pub command: String,
    /// When the reply was made.
    pub timestamp: String,
    /// Unique to this reply.
    pub correlation_id: String,
    /// Whether the verb did what was asked.
    pub success: bool,
    /// Why not.
    pub error_code: Option<ErrorCode>,
    /// The verb's answer, or on a failure its `message` and details.
    pub data: Value,
}

impl Envelope {
    /// A failure that the component could not report itself.
    pub fn failure(verb: &str, code: ErrorCode, message: impl Into<String>) -> Self {
        Self {
            contract_version: CONTRACT_VERSION.to_owned(),
            command: format!("orchestrator-api.{verb}"),
            timestamp: DateTime::<Utc>::from(SystemTime::now()).to_rfc3339_opts(SecondsFormat::Micros, false),
            correlation_id: format!("corr-{:032x}", fastrand::u128(..)),
            success: false,
            error_code: Some(code),
            data: json!({"message": message.into()}),
        }
    }

    /// The data of a success, or the whole reply as an error.
    pub fn into_data(self) -> Result<Value, Box<Self>> {
        if self.success { Ok(self.data) } else { Err(Box::new(self)) }
    }
}

impl std::fmt::Display for Envelope {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.error_code {
            Some(code) => write!(f, "{}: {}", code.info().name, self.data["message"].as_str().unwrap_or_default()),
            None => self.data.fmt(f),
        }
    }
}

impl std::error::Error for Envelope {}
