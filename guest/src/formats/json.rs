//! JSON, laid out byte for byte as Spec Kitty lays it out.

use std::io::{self, Write};

use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, ser::Formatter};

use super::{MOST_DEPTH, ParseError};
use crate::{platform::files, refusal::Result};

pub type Object = serde_json::Map<String, Value>;

pub fn parse<T: DeserializeOwned>(text: &str) -> std::result::Result<T, ParseError> {
    let value: Value = serde_json::from_str(text).map_err(|error| match error.to_string() {
        why if why.starts_with("recursion limit") => ParseError::TOO_DEEP,
        why => ParseError::Malformed(format!("it is not valid JSON: {why}")),
    })?;
    typed(value)
}

pub fn typed<T: DeserializeOwned>(value: Value) -> std::result::Result<T, ParseError> {
    Ok(serde_path_to_error::deserialize(shallow(value)?)?)
}

/// One of an enum's names as someone typed it: in any letter case, and with any space around it.
pub fn keyword<T: DeserializeOwned>(text: &str) -> std::result::Result<T, ParseError> {
    typed(text.trim().to_ascii_lowercase().into())
}

pub fn shallow(value: Value) -> std::result::Result<Value, ParseError> {
    if depth(&value) > MOST_DEPTH { Err(ParseError::TOO_DEEP) } else { Ok(value) }
}

fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

pub fn read<T: DeserializeOwned>(path: &str) -> Result<Option<T>> {
    files::text(path)?.map(|text| parse(&text).map_err(|error| error.in_file(path))).transpose()
}

pub fn value(data: impl Serialize) -> Value {
    serde_json::to_value(data).expect("plain data")
}

pub fn compact(data: &impl Serialize) -> String {
    serde_json::to_string(data).expect("plain data")
}

/// A whole file, with its keys in their own order.
pub fn document(data: impl Serialize) -> String {
    format!("{:#}\n", value(data))
}

/// A whole file, with sorted keys.
pub fn sorted_document(data: impl Serialize) -> String {
    format!("{:#}\n", sorted(value(data)))
}

/// One line of a log: sorted keys, spaced separators, ASCII only.
pub fn line(data: Value) -> String {
    let mut bytes = Vec::new();
    sorted(data).serialize(&mut serde_json::Serializer::with_formatter(&mut bytes, LogLine)).expect("plain data");
    String::from_utf8(bytes).expect("ASCII") + "\n"
}

fn sorted(mut value: Value) -> Value {
    value.sort_all_objects();
    value
}

/// True or false as people write it, which takes in YAML 1.1's `yes` and `off`.
pub fn switch(value: &Value) -> Option<bool> {
    match scalar_text(value)?.trim().to_ascii_lowercase().as_str() {
        "true" | "yes" | "on" | "1" => Some(true),
        "false" | "no" | "off" | "0" => Some(false),
        _ => None,
    }
}

/// A scalar as the text that an author meant by it.
pub fn scalar_text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

struct LogLine;

impl Formatter for LogLine {
    fn begin_array_value<W: Write + ?Sized>(&mut self, out: &mut W, first: bool) -> io::Result<()> {
        out.write_all(if first { b"" } else { b", " })
    }

    fn begin_object_key<W: Write + ?Sized>(&mut self, out: &mut W, first: bool) -> io::Result<()> {
        self.begin_array_value(out, first)
    }

    fn begin_object_value<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        out.write_all(b": ")
    }

    fn write_string_fragment<W: Write + ?Sized>(&mut self, out: &mut W, fragment: &str) -> io::Result<()> {
        if fragment.is_ascii() {
            return out.write_all(fragment.as_bytes());
        }
        fragment.encode_utf16().try_for_each(|unit| match u8::try_from(unit) {
            Ok(byte) if byte.is_ascii() => out.write_all(&[byte]),
            _ => write!(out, "\\u{unit:04x}"),
        })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_log_line_is_sorted_spaced_and_ascii() {
        let written = line(json!({"b": [1, 2], "a": {"z": "é😀\n", "y": null}}));
        assert_eq!(written, "{\"a\": {\"y\": null, \"z\": \"\\u00e9\\ud83d\\ude00\\n\"}, \"b\": [1, 2]}\n");
    }

    #[test]
    fn nesting_is_limited() {
        let nested = |levels| parse::<Value>(&("[".repeat(levels) + &"]".repeat(levels)));
        assert!(nested(64).is_ok());
        assert!([65, 100_000].into_iter().all(|levels| matches!(nested(levels), Err(ParseError::TooLarge(_)))));
    }
}
