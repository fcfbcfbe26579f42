//! What a change set should leave on disk, in a form that a fresh instance can check.

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::{Project, files, seal};
use crate::{
    formats::{json, sha256},
    host::{
        types::{Context, Envelope},
        writes::{Change, Edit, WriteError},
    },
    refusal::{Code, Refusal, Result},
    requests::recovery::Interruption,
};

/// How a verb reports a write that is not on disk.
#[derive(Default, Serialize, Deserialize)]
pub enum Doubt {
    #[default]
    ByItsCause,
    Analysis {
        mission_slug: String,
        submitted_verdict: String,
    },
}

#[derive(Serialize, Deserialize)]
enum Expectation {
    Content {
        sha256: String,
    },
    Ending {
        length: u64,
        sha256: String,
    },
    Folder,
    Nothing,
    /// The component may not read the file.
    Unknowable,
}

#[derive(Serialize, Deserialize)]
pub struct Receipt {
    verb: String,
    files: Vec<(String, Expectation)>,
    doubt: Doubt,
    reply: Box<RawValue>,
}

impl Receipt {
    pub fn new(project: &Project, changes: &[Change], doubt: Doubt, reply: &impl Serialize) -> Self {
        let expectation = |edit: &Edit| match edit {
            Edit::Write(bytes) => Expectation::Content { sha256: sha256(bytes) },
            Edit::Append(bytes) => Expectation::Ending { length: bytes.len() as u64, sha256: sha256(bytes) },
            Edit::EnsureLines(_) => Expectation::Unknowable,
            Edit::MakeFolder => Expectation::Folder,
            Edit::Remove => Expectation::Nothing,
        };
        let files = changes.iter().map(|change| (change.path.clone(), expectation(&change.edit))).collect();
        let reply = serde_json::value::to_raw_value(reply).expect("replies are plain data");
        Self { verb: project.verb.clone(), files, doubt, reply }
    }

    pub fn to_text(&self) -> String {
        json::compact(self)
    }

    /// Weighs what the host said against the disk.
    pub fn settle(self, project: &Project, outcome: std::result::Result<bool, WriteError>) -> Result<bool> {
        match outcome {
            Ok(changed) if self.is_on_disk(project, true) => Ok(changed),
            Ok(_) => {
                Err(self.unconfirmed(Code::OutcomeUnknown.because("The files are not as they were just written.")))
            }
            Err(WriteError::Unfinished(_)) if self.is_on_disk(project, false) => Ok(true),
            Err(error) => Err(self.unconfirmed(error.into())),
        }
    }

    fn is_on_disk(&self, project: &Project, host_says_so: bool) -> bool {
        let holds = |path: &str, expectation: &Expectation| -> Result<bool> {
            if let Some((worktree, _)) = path.split_once("/kitty-specs/").filter(|_| path.starts_with(".worktrees/")) {
                project.reveal(&format!("{worktree}/kitty-specs"))?;
            }
            let has_hash = |bytes: Option<Vec<u8>>, hash: &str| bytes.is_some_and(|bytes| sha256(&bytes) == hash);
            Ok(match expectation {
                Expectation::Content { sha256 } => has_hash(files::bytes(path, files::LOG_LIMIT)?, sha256),
                Expectation::Ending { length, sha256 } => has_hash(files::tail(path, *length)?, sha256),
                Expectation::Folder => files::is_folder(path)?,
                Expectation::Nothing => !files::is_file(path)?,
                Expectation::Unknowable => host_says_so,
            })
        };
        self.files.iter().all(|(path, expectation)| holds(path, expectation).unwrap_or(false))
    }

    fn unconfirmed(self, cause: Refusal) -> Refusal {
        match self.doubt {
            Doubt::ByItsCause => cause,
            Doubt::Analysis { mission_slug, submitted_verdict } => Code::RecordAnalysisWriteNotConfirmed
                .because(format!("analysis-report.md does not hold this call's report. {}", cause.message))
                .with("mission_slug", mission_slug)
                .with("submitted_verdict", submitted_verdict)
                .with("underlying_call_error", cause.code.wire_name()),
        }
    }
}

/// The last look, after a call was cut short.
pub fn confirm(context: Context, receipt: &str, interruption: &Interruption) -> Envelope {
    let receipt: Receipt = serde_json::from_str(receipt).expect("the host returns the receipt as it was given");
    let project = Project::enter(context, receipt.verb.clone());
    let Interruption { code, message, began } = interruption;
    let outcome = match began {
        true if receipt.is_on_disk(&project, false) => Ok(receipt.reply.get().to_owned()),
        true => {
            let message = format!("{message} The change had begun: read the state, then repeat the call.");
            Err(receipt.unconfirmed(Code::OutcomeUnknown.because(message)))
        }
        false => Err(receipt.unconfirmed(code.because(message))),
    };
    seal(&project.verb, outcome)
}
