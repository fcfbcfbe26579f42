//! The line-by-line structure of Markdown: headings, list items, table rows and labelled fields.

use std::borrow::Cow;

/// A line of prose. Fenced code and HTML comments are not prose.
#[derive(Clone, Copy)]
pub struct Line<'a> {
    /// From 1.
    pub number: usize,
    /// Without surrounding space.
    pub text: &'a str,
    pub is_indented: bool,
}

/// The text with ASCII for the look-alikes that word processors and other keyboards give.
pub fn in_plain_characters(text: &str) -> Cow<'_, str> {
    let plain = |c: char| match c {
        '\u{200b}'..='\u{200d}' | '\u{2060}' | '\u{feff}' | '\u{ad}' => None,
        '\u{ff01}'..='\u{ff5e}' => char::from_u32(u32::from(c) - 0xfee0),
        '\u{2010}' | '\u{2011}' | '\u{2212}' | '•' | '◦' | '▪' | '‣' => Some('-'),
        '\n' | '\r' => Some(c),
        _ => Some(if c.is_whitespace() { ' ' } else { c }),
    };
    if text.is_ascii() && !text.contains('\t') { text.into() } else { text.chars().filter_map(plain).collect() }
}

pub fn lines(text: &str) -> Vec<Line<'_>> {
    let (mut fence, mut in_comment) = (None::<&str>, false);
    let mut prose = Vec::new();
    for (index, raw) in text.lines().enumerate() {
        let text = raw.trim();
        let run = |mark| &text[..text.len() - text.trim_start_matches(mark).len()];
        let opens = [run('`'), run('~')].into_iter().find(|run| run.len() >= 3 && !text[run.len()..].contains('`'));
        if let Some(open) = fence {
            fence = fence.filter(|_| opens != Some(text) || !text.starts_with(open));
        } else if in_comment || text.starts_with("<!--") {
            in_comment = !text.contains("-->");
        } else if opens.is_some() {
            fence = opens;
        } else if !text.is_empty() {
            prose.push(Line { number: index + 1, text, is_indented: raw.starts_with([' ', '\t']) });
        }
    }
    prose
}

impl<'a> Line<'a> {
    /// The level and the title.
    pub fn heading(self) -> Option<(usize, &'a str)> {
        let title = self.text.trim_start_matches('#');
        let level = self.text.len() - title.len();
        ((1..=6).contains(&level) && title.starts_with(char::is_whitespace)).then(|| (level, title.trim()))
    }

    /// What follows a bullet or a number, and any checkbox.
    pub fn list_item(self) -> Option<&'a str> {
        let after_number = self.text.trim_start_matches(|c: char| c.is_ascii_digit());
        let markers: &[char] = if after_number.len() < self.text.len() { &['.', ')'] } else { &['-', '*', '+'] };
        let item = after_number.strip_prefix(markers)?.strip_prefix(char::is_whitespace)?.trim_start();
        Some(["[ ]", "[x]", "[X]"].iter().find_map(|checkbox| item.strip_prefix(checkbox)).unwrap_or(item).trim_start())
    }

    pub fn cells(self) -> Option<Vec<&'a str>> {
        let row = self.text.strip_prefix('|')?;
        Some(row.strip_suffix('|').unwrap_or(row).split('|').map(str::trim).collect())
    }

    /// `Label: value`, with or without bold and a bullet.
    pub fn field(self) -> Option<(&'a str, &'a str)> {
        let (label, value) = self.list_item().unwrap_or(self.text).split_once(':')?;
        Some((unstyled(label), value.trim_start_matches(['*', '_']).trim()))
    }
}

pub fn unstyled(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || matches!(c, '*' | '_' | '`'))
}

pub fn strip_prefix_any_case<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    text.split_at_checked(prefix.len()).filter(|(start, _)| start.eq_ignore_ascii_case(prefix)).map(|(_, rest)| rest)
}

/// The lines under the first heading that starts with this title, down to the next of its level.
pub fn section<'a, 'b>(lines: &'b [Line<'a>], title: &str) -> &'b [Line<'a>] {
    let named = |line: &Line| {
        let (level, text) = line.heading()?;
        strip_prefix_any_case(text.trim_start_matches(|c: char| !c.is_alphabetic()), title)
            .map(|_| level)
            .filter(|level| *level > 1)
    };
    let Some((start, level)) = lines.iter().enumerate().find_map(|(at, line)| Some((at + 1, named(line)?))) else {
        return &[];
    };
    until_heading(&lines[start..], level)
}

/// The lines before the first heading of this level or a higher one.
pub fn until_heading<'a, 'b>(lines: &'b [Line<'a>], level: usize) -> &'b [Line<'a>] {
    let end = lines.iter().position(|line| line.heading().is_some_and(|(other, _)| other <= level));
    &lines[..end.unwrap_or(lines.len())]
}

/// Someone's text as one line that Markdown shows literally.
pub fn escaped(text: &str) -> String {
    let one_line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    one_line.chars().flat_map(|c| "\\`*_[]<>#|&~".contains(c).then_some('\\').into_iter().chain([c])).collect()
}
