//! The file formats that missions use, apart from what they mean.

pub mod frontmatter;
pub mod json;
pub mod markdown;
pub mod spelling;
pub mod yaml;

use std::{borrow::Cow, fmt, mem};

use sha2::{Digest, Sha256};

use crate::refusal::{Code, Refusal};

/// The deepest nesting that a JSON or YAML document may have.
const MOST_DEPTH: usize = 64;

#[derive(Debug)]
pub enum ParseError {
    Malformed(String),
    TooLarge(&'static str),
}

impl ParseError {
    const TOO_DEEP: Self = Self::TooLarge("it nests more than 64 levels deep");

    pub fn in_file(self, path: &str) -> Refusal {
        self.refusal(Code::FileUnreadable, path).with("path", path)
    }

    /// `source` names the file or the flag.
    pub fn refusal(self, malformed: Code, source: &str) -> Refusal {
        let code = if matches!(self, Self::TooLarge(_)) { Code::InputTooLarge } else { malformed };
        code.because(format!("{source}: {self}."))
    }
}

impl fmt::Display for ParseError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Malformed(why) => why,
            Self::TooLarge(why) => why,
        })
    }
}

impl<E: std::error::Error> From<E> for ParseError {
    fn from(error: E) -> Self {
        Self::Malformed(error.to_string())
    }
}

pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    let digits = Sha256::digest(bytes).into_iter().flat_map(|byte| [byte >> 4, byte & 15]);
    digits.filter_map(|digit| char::from_digit(digit.into(), 16)).collect()
}

/// Each line with its ending. It is `split_inclusive`, but several times as fast on long lines.
pub fn lines_with_endings(text: &str) -> impl Iterator<Item = &str> {
    let ends = memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1).chain([text.len()]);
    ends.scan(0, |start, end| Some(&text[mem::replace(start, end)..end])).filter(|line| !line.is_empty())
}

/// Whether its lines end in a carriage return alone, as on an old Mac.
pub fn ends_lines_with_returns(text: &str) -> bool {
    memchr::memchr(b'\n', text.trim_end().as_bytes()).is_none() && text.trim_end().contains('\r')
}

pub fn with_line_feeds(text: Cow<'_, str>) -> Cow<'_, str> {
    if ends_lines_with_returns(&text) { text.replace('\r', "\n").into() } else { text }
}

/// The line ending that the text uses.
pub fn line_ending(text: &str) -> &'static str {
    if text.split_once('\n').is_some_and(|(first, _)| first.ends_with('\r')) { "\r\n" } else { "\n" }
}
