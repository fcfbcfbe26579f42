//! Requirement ids: those that the spec declares, and those that packages refer to.

use std::collections::BTreeSet;

use crate::formats::markdown::{self, Line, strip_prefix_any_case};

const KINDS: [&str; 3] = ["FR", "NFR", "C"];

/// The id that the text begins with, in upper case, and what follows it.
pub fn leading_id(text: &str) -> Option<(String, &str)> {
    let (kind, after_kind) = KINDS.iter().find_map(|kind| Some((kind, strip_prefix_any_case(text, kind)?)))?;
    // Word processors turn a hyphen into one of its look-alikes.
    let number = after_kind.strip_prefix(['-', '\u{2010}', '\u{2011}', '\u{2013}'])?;
    let rest = number.trim_start_matches(|c: char| c.is_ascii_digit());
    let digits = &number[..number.len() - rest.len()];
    (!digits.is_empty() && !rest.starts_with(|c: char| c.is_ascii_alphanumeric()))
        .then(|| (format!("{kind}-{digits}"), rest))
}

/// Every id in the text.
pub fn ids_in(text: &str) -> Vec<String> {
    let starts_word = |at: usize| !text[..at].ends_with(|c: char| c.is_ascii_alphanumeric() || c == '-');
    text.char_indices()
        .filter(|(at, _)| starts_word(*at))
        .filter_map(|(at, _)| Some(leading_id(&text[at..])?.0))
        .collect()
}

/// An id is declared by coming first in a table row, a heading, a list item or a bold opening.
pub fn declaration(line: Line<'_>) -> Option<(String, &str)> {
    let opening = line.text.strip_prefix('|').or_else(|| Some(line.heading()?.1)).or_else(|| line.list_item());
    let opening = opening.or_else(|| line.text.strip_prefix("**"))?;
    leading_id(opening.trim_start_matches(|c: char| c.is_whitespace() || matches!(c, '*' | '_' | '`' | '[')))
}

/// The functional requirement that a line or its second cell seems to open with, however it is typed, and what follows it.
fn seeming_id(line: Line<'_>) -> Option<(String, &str)> {
    // What is struck through is no requirement any more.
    let is_mark = |c: char| !c.is_alphanumeric() && c != '~';
    let after_number = line.list_item().unwrap_or(line.text);
    let second_cell = line.cells().and_then(|cells| cells.get(1).copied()).filter(|cell| !cell.contains(' '));
    let after_kind = [after_number]
        .into_iter()
        .chain(second_cell)
        .find_map(|text| strip_prefix_any_case(text.trim_start_matches(is_mark), "FR"))?;
    let number = after_kind.trim_start_matches([' ', '_', '\\', '-', '–', '—']);
    let rest = number.trim_start_matches(|c: char| c.is_ascii_digit());
    (rest.len() < number.len()).then(|| (format!("FR-{}", &number[..number.len() - rest.len()]), rest))
}

pub struct Requirements {
    pub declared: BTreeSet<String>,
    /// Ids that open a line of plain prose under a heading about requirements, and are declared nowhere.
    pub only_in_prose: Vec<String>,
    /// What is there in some other form, such as `FR-004a` or `(FR 4)`, and may be a requirement or a remark.
    pub doubtful: Vec<String>,
}

impl Requirements {
    pub fn of_spec(spec: &str) -> Self {
        let spec = markdown::in_plain_characters(spec);
        let lines = markdown::lines(&spec);
        let declared: BTreeSet<_> = lines.iter().filter_map(|line| Some(declaration(*line)?.0)).collect();
        let (mut is_about_requirements, mut only_in_prose, mut doubtful) = (false, BTreeSet::new(), BTreeSet::new());
        for line in lines {
            if let Some((_, title)) = line.heading() {
                is_about_requirements = title.to_ascii_lowercase().contains("requirement");
            } else if is_about_requirements && !line.is_indented && declaration(line).is_none() {
                let with_letter = |(id, rest): (String, &str)| {
                    id + rest.get(..1).filter(|_| rest.starts_with(char::is_alphabetic)).unwrap_or_default()
                };
                match leading_id(line.text) {
                    Some((id, _)) => only_in_prose.extend([id]),
                    None => doubtful.extend(seeming_id(line).map(with_letter)),
                }
            }
        }
        let undeclared = |ids: BTreeSet<String>| ids.difference(&declared).cloned().collect();
        Self { only_in_prose: undeclared(only_in_prose), doubtful: undeclared(doubtful), declared }
    }

    pub fn functional(&self) -> impl Iterator<Item = &String> {
        self.declared.iter().filter(|id| id.starts_with("FR-"))
    }
}
