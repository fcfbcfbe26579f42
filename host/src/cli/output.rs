//! What goes to stdout, and the exit code.

use std::{
    fmt::Write as _,
    io::{self, IsTerminal, Write},
    process::ExitCode,
};

use purrser::{Envelope, ErrorCode};
use serde::Serialize;

const USAGE_EXIT: u8 = 2;

/// Prints one JSON value: indented for a person, one ASCII line for a program.
pub fn print(value: &impl Serialize) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    let mut text =
        if stdout.is_terminal() { serde_json::to_string_pretty(value)? } else { ascii(serde_json::to_string(value)?) };
    text.push('\n');
    stdout.write_all(text.as_bytes())
}

/// Clients read the output in their locale's encoding, and ASCII is safe in all of them.
fn ascii(json: String) -> String {
    if json.is_ascii() {
        return json;
    }
    json.encode_utf16().fold(String::new(), |mut out, unit| {
        match u8::try_from(unit) {
            Ok(byte) if byte.is_ascii() => out.push(byte.into()),
            _ => drop(write!(out, "\\u{unit:04x}")),
        }
        out
    })
}

pub fn finish(value: &impl Serialize, success: bool) -> ExitCode {
    if print(value).is_ok() && success { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

pub fn envelope(envelope: &Envelope) -> ExitCode {
    finish(envelope, envelope.success)
}

pub fn usage_error(message: &str) -> ExitCode {
    envelope(&Envelope::failure("unknown", ErrorCode::UsageError, message));
    ExitCode::from(USAGE_EXIT)
}

/// Help and the version are plain text. Any other complaint of the parser is an envelope.
pub fn parser_error(error: &clap::Error) -> ExitCode {
    usage_error(&complaint(error))
}

/// The parser's complaint as one line. For help or the version, it prints that and exits.
pub fn complaint(error: &clap::Error) -> String {
    if !error.use_stderr() {
        error.exit();
    }
    let rendered = error.to_string();
    let cause = rendered.split("\nUsage:").next().and_then(|text| text.split("\nFor more information").next());
    let words: Vec<_> = cause.unwrap_or_default().trim_start_matches("error: ").split_whitespace().collect();
    format!("{}. See --help.", words.join(" "))
}
