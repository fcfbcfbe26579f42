//! The file formats that missions use, apart from what they mean.

pub mod frontmatter;
pub mod json;
pub mod markdown;
pub mod yaml;

use std::fmt;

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

/// The line ending that the text uses.
pub fn line_ending(text: &str) -> &'static str {
    if text.split_once('\n').is_some_and(|(first, _)| first.ends_with('\r')) { "\r\n" } else { "\n" }
}
