//! YAML, read into JSON's data model and written so that text stays text.

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{MOST_DEPTH, ParseError, json};
use crate::{platform::files, refusal::Result};

/// No real frontmatter, workflow or settings file comes near this. The parser needs about 100 times its input.
const MOST_BYTES: usize = 1 << 20;

pub fn parse<T: DeserializeOwned>(text: &str) -> std::result::Result<T, ParseError> {
    json::typed(parse_value(text)?)
}

pub fn parse_mapping(text: &str) -> std::result::Result<json::Object, ParseError> {
    match json::shallow(parse_value(text)?)? {
        Value::Object(fields) => Ok(fields),
        _ => Err(ParseError::Malformed("it must be a list of `key: value` lines".into())),
    }
}

/// An empty document is an empty mapping.
fn parse_value(text: &str) -> std::result::Result<Value, ParseError> {
    check_size(text)?;
    let mut parsed: yaml_serde::Value = yaml_serde::from_str(text).map_err(|error| match error.to_string() {
        why if why.contains("recursion limit") => ParseError::TOO_DEEP,
        why if why.contains("repetition limit") => ParseError::TooLarge("its aliases expand too far"),
        why => ParseError::Malformed(format!("it is not valid YAML: {why}")),
    })?;
    parsed.apply_merge()?;
    Ok(if parsed.is_null() { json::Object::new().into() } else { serde_json::to_value(parsed)? })
}

/// The parser's time is quadratic in the depth of brackets, so that is measured first.
fn check_size(text: &str) -> std::result::Result<(), ParseError> {
    if text.len() > MOST_BYTES {
        return Err(ParseError::TooLarge("its YAML is larger than 1 MiB"));
    }
    let mut depths = text.bytes().scan(0_usize, |depth, byte| {
        match byte {
            b'[' | b'{' => *depth += 1,
            b']' | b'}' => *depth = depth.saturating_sub(1),
            _ => {}
        }
        Some(*depth)
    });
    // Brackets in strings count too, so this leaves room for them. The exact limit is checked after parsing.
    if depths.any(|depth| depth > 8 * MOST_DEPTH) { Err(ParseError::TOO_DEEP) } else { Ok(()) }
}

pub fn read<T: DeserializeOwned>(path: &str) -> Result<Option<T>> {
    files::text(path)?.map(|text| parse(&text).map_err(|error| error.in_file(path))).transpose()
}

/// One `key: value` entry in block style, as lines.
pub fn entry(key: &str, value: &Value) -> Vec<String> {
    let key = scalar(&key.into());
    let nested = |lines: Vec<String>| [format!("{key}:")].into_iter().chain(lines).collect();
    match value {
        Value::Array(items) if !items.is_empty() => nested(items.iter().flat_map(item).collect()),
        Value::Object(fields) if !fields.is_empty() => {
            nested(entries(fields).map(|line| format!("  {line}")).collect())
        }
        _ => vec![format!("{key}: {}", scalar(value))],
    }
}

pub fn entries(fields: &json::Object) -> impl Iterator<Item = String> {
    fields.iter().flat_map(|(key, value)| entry(key, value))
}

fn item(value: &Value) -> Vec<String> {
    match value {
        Value::Object(fields) if !fields.is_empty() => entries(fields)
            .enumerate()
            .map(|(at, line)| format!("{} {line}", if at == 0 { '-' } else { ' ' }))
            .collect(),
        _ => vec![format!("- {}", scalar(value))],
    }
}

/// Plain only where YAML 1.1 and 1.2 both read it back as the same string.
fn scalar(value: &Value) -> String {
    const RESERVED: [&str; 9] = ["y", "n", "yes", "no", "on", "off", "true", "false", "null"];
    let is_plain = |text: &str| {
        text.starts_with(|c: char| c.is_ascii_alphabetic())
            && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-./*".contains(&byte))
            && !RESERVED.iter().any(|word| text.eq_ignore_ascii_case(word))
    };
    if let Some(text) = value.as_str().filter(|text| is_plain(text)) {
        return text.to_owned();
    }
    // JSON is YAML, but for the characters that YAML forbids or takes for line breaks.
    let is_special =
        |c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}');
    value
        .to_string()
        .chars()
        .map(|c| if is_special(c) { format!("\\u{:04x}", u32::from(c)) } else { c.into() })
        .collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn any_text_reads_back_as_itself() {
        const PIECES: [&str; 22] = [
            "no", "1.0", ": ", "#", "- ", "\n", "\r", "\"", "'", "\\", "*", "&a", "{", "]", "---", "é", "\u{85}",
            "\u{2028}", "\u{7f}", "\0", " ", "word",
        ];
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let text: String = (0..random.usize(..5)).map(|_| PIECES[random.usize(..PIECES.len())]).collect();
            let value = json!({"one": text, "list": [text, {"inner": text, "more": [text]}], "map": {"key": text}});
            let written = entries(value.as_object().unwrap()).collect::<Vec<_>>().join("\n");
            assert_eq!(parse::<Value>(&written).unwrap(), value, "{written}");
        }
    }

    #[test]
    fn an_alias_bomb_is_refused() {
        let levels = (1..12).map(|n| format!("a{n}: &a{n} [{}]\n", vec![format!("*a{}", n - 1); 9].join(",")));
        let bomb = "a0: &a0 [x]\n".to_owned() + &levels.collect::<String>();
        assert!(matches!(parse::<Value>(&bomb), Err(ParseError::TooLarge(_))));
    }
}
