//! Markdown that begins with a YAML block, and edits to that block that keep the rest as written.

use memchr::{memchr_iter, memmem};
use serde_json::Value;

use super::{ParseError, json::Object, line_ending, yaml};

pub struct Document<'a> {
    /// Up to the end of the opening fence.
    opening: &'a str,
    header: &'a str,
    closing: &'a str,
    pub body: &'a str,
    pub fields: Object,
}

impl<'a> Document<'a> {
    /// None if the text has no frontmatter.
    pub fn parse(text: &'a str) -> Result<Option<Self>, ParseError> {
        let mut lines = text.split_inclusive('\n').scan(0, |end, line| {
            *end += line.len();
            Some((line, *end))
        });
        let first =
            lines.find(|(line, _)| !line.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}').is_empty());
        let Some((_, start)) = first.filter(|(line, _)| line.trim_start_matches('\u{feff}').trim() == "---") else {
            return Ok(None);
        };
        let unclosed = || ParseError::Malformed("its frontmatter has no closing `---`".into());
        let (closing, end) = lines.find(|(line, _)| line.trim_end() == "---").ok_or_else(unclosed)?;
        let (opening, header) = (&text[..start], &text[start..end - closing.len()]);
        // Padding makes the line numbers in an error those of the file.
        let fields = yaml::parse_mapping(&("\n".repeat(opening.lines().count()) + header))?;
        Ok(Some(Self { opening, header, closing, body: &text[end..], fields }))
    }

    /// The text with these keys set. Other keys, comments, order and line endings stay.
    pub fn with(&self, updates: &Object) -> Result<String, ParseError> {
        let ending = line_ending(self.opening.trim_start());
        let mut lines: Vec<String> = self.header.split_inclusive('\n').map(String::from).collect();
        for (key, value) in updates {
            set(&mut lines, key, value, ending);
        }
        let header = lines.concat();

        let mut expected = self.fields.clone();
        expected.extend(updates.clone());
        if yaml::parse::<Object>(&header).ok() != Some(expected) {
            let keys: Vec<_> = updates.keys().map(String::as_str).collect();
            return Err(ParseError::Malformed(format!(
                "{} cannot be set: write one top-level key a line",
                keys.join(", ")
            )));
        }
        Ok([self.opening, &header, self.closing, self.body].concat())
    }
}

fn set(lines: &mut Vec<String>, key: &str, value: &Value, ending: &str) {
    let new = yaml::entry(key, value).into_iter().map(|line| line + ending);
    let names_key = |line: &String| {
        !line.starts_with(char::is_whitespace)
            && line.split_once(':').is_some_and(|(name, _)| name.trim_matches(['"', '\'', ' ']) == key)
    };
    let Some(start) = lines.iter().position(names_key) else { return lines.extend(new) };
    let is_inside = |line: &&String| line.starts_with([' ', '\t', '-', ']', '#', '\r', '\n']);
    let end = start + 1 + lines[start + 1..].iter().take_while(is_inside).count();
    let kept: Vec<_> = lines[start..end].iter().filter_map(|line| remark(line)).collect();
    lines.splice(start..end, new.chain(kept));
}

/// What a replaced line holds besides its value: a comment, or nothing but space.
fn remark(line: &str) -> Option<String> {
    if line.trim().is_empty() || line.trim_start().starts_with('#') {
        return Some(line.to_owned());
    }
    line.split_once(" #").map(|(_, comment)| format!("#{comment}"))
}

/// A file's frontmatter, cut short after the last entry that mentions one of these keys.
pub fn up_to_keys(head: &[u8], keys: &[&str]) -> Option<String> {
    let is_fence = |at: &usize| matches!(head[at + 4..], [b'\n' | b'\r', ..]);
    let header = &head[..=memmem::find_iter(head, b"\n---").find(is_fence)?];
    let last_mention = keys.iter().filter_map(|key| memmem::find_iter(header, key).last()).max()?;
    let mut line_starts = memchr_iter(b'\n', &header[last_mention..]).map(|at| last_mention + at + 1);
    let opens_entry = |rest: &[u8]| {
        let key = rest.iter().take_while(|byte| byte.is_ascii_lowercase() || **byte == b'_').count();
        rest.is_empty() || (key > 0 && rest.get(key) == Some(&b':'))
    };
    let next_entry = line_starts.find(|&start| opens_entry(&header[start..]))?;
    Some([str::from_utf8(&header[..next_entry]).ok()?, "---\n"].concat())
}

/// A new document.
pub fn render(fields: &Object, body: &str) -> String {
    format!("---\n{}---\n\n{body}", yaml::entries(fields).map(|line| line + "\n").collect::<String>())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn edited(text: &str, updates: Value) -> Result<String, ParseError> {
        Document::parse(text)?.unwrap().with(updates.as_object().unwrap())
    }

    #[test]
    fn an_edit_keeps_comments_order_and_line_endings() {
        let text = "\r\n---\r\nb: 1 # why\r\nneeds:\r\n- x # old\r\n# about a\r\na: 2\r\n---\r\nBody\r\n";
        let expected =
            "\r\n---\r\nb: 1 # why\r\nneeds:\r\n- WP01\r\n# old\r\n# about a\r\na: 2\r\nnew: []\r\n---\r\nBody\r\n";
        assert_eq!(edited(text, json!({"needs": ["WP01"], "new": []})).unwrap(), expected);
    }

    #[test]
    fn an_edit_that_would_change_the_meaning_is_refused() {
        assert!(edited("---\n{a: 1,\nb: 2}\n---\n", json!({"c": 3})).is_err());
    }

    #[test]
    fn an_error_gives_the_line_in_the_file() {
        let error = Document::parse("\n---\na: 1\nb: c: d\n---\n").err().unwrap();
        assert!(error.to_string().contains("line 4"), "{error}");
    }
}
