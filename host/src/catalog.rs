//! The verbs and error codes as data, derived from the WIT. Every front end is built on this.

use std::time::Duration;

include!(concat!(env!("OUT_DIR"), "/catalog.rs"));

/// The version of the task lifecycle's own contract.
pub const LIFECYCLE_CONTRACT_VERSION: &str = "2.0.0";

/// One function of the component.
#[derive(Debug)]
pub struct Verb {
    /// Its name, such as `mission-state`.
    pub name: &'static str,
    /// The subject it belongs to, such as `status`.
    pub group: &'static str,
    /// The full name of the WIT interface that exports it.
    pub interface: &'static str,
    /// What it does.
    pub doc: &'static str,
    /// Its other names.
    pub aliases: &'static [&'static str],
    /// Whether only the command line offers it.
    pub local: bool,
    /// What it may do to the project.
    pub access: Access,
    /// Its own default time limit, if it has one.
    pub seconds: Option<u64>,
    /// The codes it may fail with, besides the common ones.
    pub errors: &'static [ErrorCode],
    /// The fields of its request.
    pub fields: &'static [Field],
}

/// What a verb may do to the project.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Nothing.
    Read,
    /// Change state files and commit them.
    Write,
    /// Also make or merge worktrees.
    Worktree,
}

/// One field of a request.
#[derive(Debug)]
pub struct Field {
    /// Its name in JSON, such as `mission_type`.
    pub name: &'static str,
    /// What it means.
    pub doc: &'static str,
    /// What it holds.
    pub kind: Kind,
    /// Whether its WIT type is an `option`.
    pub optional: bool,
    /// Where the command line gets it.
    pub source: Source,
}

/// What a field holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A string.
    Text,
    /// A JSON value, or a string that holds one.
    Json,
    /// A long text.
    Document,
    /// True or false; false if left out.
    Switch,
    /// A whole number from 0.
    Count,
    /// Any number.
    Number,
    /// A list of strings; empty if left out.
    Texts,
    /// One of these strings.
    Choice(&'static [&'static str]),
}

/// Where the command line gets a field's value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// From its flag.
    Flag,
    /// From its flag, else from the file that this other flag names, else from standard input.
    FlagOrFile(&'static str),
    /// From its flag, where `-` means standard input.
    FlagOrStdin,
    /// From a file named by position.
    PositionalFile,
}

/// What an error code means.
#[derive(Debug)]
pub struct ErrorInfo {
    /// The code.
    pub code: ErrorCode,
    /// Its spelling on the wire.
    pub name: &'static str,
    /// When it is given.
    pub doc: &'static str,
    /// Whether any verb may give it.
    pub common: bool,
}

impl Verb {
    /// Finds a verb by its name or an alias.
    pub fn named(name: &str) -> Option<&'static Self> {
        VERBS.iter().find(|verb| verb.name == name || verb.aliases.contains(&name))
    }

    /// Finds one of its fields.
    pub fn field(&self, name: &str) -> Option<&'static Field> {
        self.fields.iter().find(|field| field.name == name)
    }

    /// The time limit that applies unless [`Options::timeout`](crate::Options::timeout) is set.
    pub fn default_timeout(&self) -> Duration {
        Duration::from_secs(self.seconds.unwrap_or(if self.access == Access::Worktree { 600 } else { 30 }))
    }
}

impl Field {
    /// Whether a request must have it.
    pub fn required(&self) -> bool {
        !self.optional && !matches!(self.kind, Kind::Switch | Kind::Texts)
    }

    /// Its flag, without the dashes in front.
    pub fn flag(&self) -> String {
        self.name.replace('_', "-")
    }
}

impl ErrorCode {
    /// Its spelling and meaning.
    pub fn info(self) -> &'static ErrorInfo {
        &ERRORS[self as usize]
    }

    pub(crate) fn from_wit(name: &str) -> Option<Self> {
        let name = name.replace('-', "_").to_ascii_uppercase();
        ERRORS.iter().find(|info| info.name == name).map(|info| info.code)
    }

    pub(crate) fn to_wit(self) -> String {
        self.info().name.replace('_', "-").to_ascii_lowercase()
    }
}
