//! `status.events.jsonl`: the truth about a mission's progress.

mod events;
mod reduce;
pub mod row;
pub mod snapshot;
mod state;

use std::borrow::Cow;

pub use events::{Move, Stage};
pub use reduce::{Standing, Standings};
use row::{Annotation, Kind, Row, Transition};
use serde_json::Value;
pub use state::{State, Summary};

use crate::{
    formats::{ends_lines_with_returns, json, line_ending, lines_with_endings},
    mission::{Mission, file},
    platform::{ChangeSet, files},
    refusal::{Code, Refusal, Result},
};

/// A log as it was read, and the events that this call has added to it.
pub struct Log {
    folder: String,
    text: String,
    pub rows: Vec<Row>,
    /// How much of the text is on disk.
    stored: usize,
    /// False if the file has a byte-order mark or odd line endings, so that adding to it means writing it anew as UTF-8.
    is_appendable: bool,
}

impl Log {
    /// The log with the design events and the decisions.
    pub fn of_design(mission: &Mission) -> Result<Self> {
        Self::read(mission.folder())
    }

    /// The log with the packages' moves. It is the same one, except under a coordination topology.
    pub fn of_status(mission: &Mission) -> Result<Self> {
        Self::read(mission.status_folder()?)
    }

    pub fn read(folder: String) -> Result<Self> {
        let path = format!("{folder}/{}", file::LOG);
        let bytes = files::bytes(&path, files::LOG_LIMIT)?.unwrap_or_default();
        let (text, is_appendable) = match String::from_utf8(bytes) {
            Ok(text) if !text.starts_with('\u{feff}') && !ends_lines_with_returns(&text) => (text, true),
            Ok(text) => (files::decode(&path, text.as_bytes())?.into_owned(), false),
            Err(error) => (files::decode(&path, error.as_bytes()).map(Cow::into_owned)?, false),
        };
        Ok(Self { is_appendable, ..Self::parse(folder, text)? })
    }

    pub fn parse(folder: String, text: String) -> Result<Self> {
        let (mut rows, mut end) = (Vec::new(), 0);
        for (index, line) in lines_with_endings(&text).enumerate() {
            let span = end..end + line.len();
            end = span.end;
            if !line.trim().is_empty() {
                let damaged = |why| {
                    let why = format!("line {} {why}. `purrser doctor --fix` sets it aside", index + 1);
                    Refusal::damaged(&format!("{folder}/{}", file::LOG), why).with("line", index + 1)
                };
                rows.push(Row { kind: row::classify(line.trim()).map_err(damaged)?, span });
            }
        }
        Ok(Self { folder, stored: text.len(), text, rows, is_appendable: true })
    }

    pub fn folder(&self) -> &str {
        &self.folder
    }

    pub fn line(&self, row: &Row) -> &str {
        self.text[row.span.clone()].trim()
    }

    /// The whole of a row.
    pub fn value(&self, row: &Row) -> Value {
        serde_json::from_str(self.line(row)).unwrap_or_default()
    }

    pub fn transitions(&self) -> impl Iterator<Item = (&Transition, &Row)> {
        self.rows
            .iter()
            .filter_map(|row| if let Kind::Transition(transition) = &row.kind { Some((transition, row)) } else { None })
    }

    pub fn annotations(&self) -> impl Iterator<Item = (&Annotation, &Row)> {
        self.rows
            .iter()
            .filter_map(|row| if let Kind::Annotation(annotation) = &row.kind { Some((annotation, row)) } else { None })
    }

    /// The design events of one type.
    pub fn events(&self, event_type: &str) -> impl Iterator<Item = Value> {
        let rows = self.rows.iter().filter(move |row| matches!(&row.kind, Kind::Event(name) if name == event_type));
        rows.map(|row| self.value(row))
    }

    pub fn push(&mut self, event: Value) {
        self.push_line(json::line(event).trim_end());
    }

    /// `line` must be a valid row, from this module or from another log.
    pub fn push_line(&mut self, line: &str) {
        let ending = line_ending(&self.text);
        if !self.text.is_empty() && !self.text.ends_with('\n') {
            self.text.push_str(ending);
        }
        let start = self.text.len();
        self.text.extend([line, ending]);
        self.rows.push(Row { span: start..self.text.len(), kind: row::classify(line).expect("a valid row") });
    }

    pub fn has_news(&self) -> bool {
        self.text.len() > self.stored
    }

    /// Adds the new events to the change set.
    pub fn store(&self, files: &mut ChangeSet) -> Result<()> {
        let path = format!("{}/{}", self.folder, file::LOG);
        if self.text.len() as u64 > files::LOG_LIMIT {
            return Err(Code::InputTooLarge.because(format!("{path} would grow past its limit of 128 MiB.")));
        }
        match (self.has_news(), self.is_appendable) {
            (false, _) => {}
            (true, true) => files.append(path, &self.text[self.stored..]),
            (true, false) => files.write(path, self.text.as_str()),
        }
        Ok(())
    }

    /// Adds the new events, and the snapshot that goes with them.
    pub fn store_with_snapshot(&self, mission: &Mission, files: &mut ChangeSet) -> Result<()> {
        if self.has_news() {
            files.write(format!("{}/{}", self.folder, file::SNAPSHOT), snapshot::render(self, mission));
        }
        self.store(files)
    }
}
