use std::fmt::Display;

use serde::Serialize;
use serde_json::{Map, Value};

pub use crate::host::types::ErrorCode as Code;
use crate::{
    formats::json,
    host::{git::GitError, writes::WriteError},
};

pub type Result<T> = std::result::Result<T, Refusal>;

/// A failure, as the caller sees it: a code, a message that names the cause, and details.
#[derive(Debug, Clone)]
pub struct Refusal {
    pub code: Code,
    pub message: String,
    pub details: Box<Map<String, Value>>,
}

impl Code {
    pub fn because(self, message: impl Into<String>) -> Refusal {
        Refusal { code: self, message: message.into(), details: Box::default() }
    }

    /// Its spelling on the wire.
    pub fn wire_name(self) -> String {
        let name = format!("{self:?}");
        let letters = name.rsplit("::").next().unwrap_or_default().char_indices();
        letters
            .flat_map(|(at, c)| (at > 0 && c.is_uppercase()).then_some('_').into_iter().chain(c.to_uppercase()))
            .collect()
    }
}

impl Refusal {
    /// A file that does not parse.
    pub fn damaged(path: &str, why: impl Display) -> Self {
        Code::FileUnreadable.because(format!("{path}: {why}.")).with("path", path)
    }

    pub fn with(mut self, key: &str, value: impl Serialize) -> Self {
        self.details.insert(key.to_owned(), json::value(value));
        self
    }

    /// Adds each field of a struct.
    pub fn with_all(mut self, fields: impl Serialize) -> Self {
        if let Value::Object(fields) = json::value(fields) {
            self.details.extend(fields);
        }
        self
    }

    /// Gives damage a verb's own code. Limits and time-outs keep theirs.
    pub fn damage_as(self, code: Code) -> Self {
        if matches!(self.code, Code::FileUnreadable | Code::GitFailed) { Self { code, ..self } } else { self }
    }
}

impl From<GitError> for Refusal {
    fn from(error: GitError) -> Self {
        match error {
            GitError::TimedOut => {
                Code::DeadlineExceeded.because("Git did not finish in time. Allow more with --timeout.")
            }
            GitError::Failed(detail) => Code::GitFailed.because(format!("Git failed: {detail}")),
            GitError::Interrupted(detail) => Code::OutcomeUnknown.because(format!(
                "Git stopped while it was checking files out. Repeat the call to finish that. {detail}"
            )),
        }
    }
}

impl From<WriteError> for Refusal {
    fn from(error: WriteError) -> Self {
        match error {
            WriteError::TimedOut => {
                Code::DeadlineExceeded.because("Another call held the lock until time ran out. Repeat the call.")
            }
            WriteError::Refused(why) => Code::PathRefused.because(why),
            WriteError::Failed(why) => Code::WriteFailed.because(why),
            WriteError::Unfinished(why) => {
                Code::OutcomeUnknown.because(format!("{why} The change is recorded, and the next call finishes it."))
            }
        }
    }
}

/// The flag's value without surrounding space, or a usage error if nothing is left.
pub fn not_blank<'a>(flag: &str, value: &'a str) -> Result<&'a str> {
    filled(Some(value)).ok_or_else(|| Code::UsageError.because(format!("--{flag} is blank. Give it a value.")))
}

/// Treats blank text as none.
pub fn filled(value: Option<&str>) -> Option<&str> {
    value.map(str::trim).filter(|value| !value.is_empty())
}
