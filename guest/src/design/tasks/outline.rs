//! What `tasks.md` or `wps.yaml` says about each package.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::requirements;
use crate::{
    formats::{
        markdown::{self, Line, escaped, strip_prefix_any_case, unstyled},
        yaml,
    },
    packages::file::{leading_id, parse_id},
    refusal::{Refusal, Result},
};

/// Marks a `tasks.md` that holds nothing of an author's.
pub const GENERATED: &str = "<!-- Generated from wps.yaml. Remove this line to keep your own edits. -->";
const WAYS_TO_SAY_NONE: [&str; 7] = ["none", "nothing", "no", "n/a", "na", "nil", "independent"];

#[derive(Default)]
pub struct Entry {
    pub title: String,
    pub dependencies: Vec<String>,
    pub requirement_refs: Vec<String>,
    pub subtasks: Vec<String>,
    /// A line that is about dependencies, and names no package.
    pub unclear: Option<String>,
}

pub type Outline = BTreeMap<String, Entry>;

pub fn from_markdown(text: &str) -> Outline {
    let (lines, mut outline) = (markdown::lines(text), Outline::new());
    let heading = |line: &Line| {
        line.heading()
            .filter(|(level, _)| (2..=4).contains(level))
            .and_then(|(level, title)| Some((level, heading_id(title)?)))
    };
    for (at, (level, id)) in lines.iter().enumerate().filter_map(|(at, line)| Some((at, heading(line)?))) {
        let section = markdown::until_heading(&lines[at + 1..], level);
        let end = section.iter().position(|line| heading(line).is_some_and(|(_, other)| other != id));
        let section = &section[..end.unwrap_or(section.len())];
        outline.entry(id.clone()).or_insert_with(|| read_section(&id, section));
    }
    outline
}

/// `WP01`, `Work Package WP01` or `Work Package 1`, at the start of a heading.
fn heading_id(title: &str) -> Option<String> {
    // A heading that is struck through names a package that is no more.
    let title = title.trim_start_matches(|c: char| !c.is_alphanumeric() && c != '~');
    let named = strip_prefix_any_case(title, "Work Package")
        .map(|rest| rest.trim_start_matches([' ', ':', '\u{a0}', '-', '—', '–']));
    let (id, rest) = match named {
        Some(number) if number.starts_with(|c: char| c.is_ascii_digit()) => {
            return Some(leading_id(&format!("WP{number}"))?.0);
        }
        _ => leading_id(named.unwrap_or(title))?,
    };
    (!rest.starts_with(char::is_alphanumeric)).then_some(id)
}

fn read_section(id: &str, lines: &[Line]) -> Entry {
    let (mut entry, mut in_dependency_list) = (Entry::default(), false);
    for line in lines {
        if let Some((_, title)) = line.heading() {
            in_dependency_list = unstyled(title).trim_end_matches(':').eq_ignore_ascii_case("Dependencies");
            continue;
        }
        let item = line.list_item();
        let stated = dependency_statement(item.unwrap_or(line.text));
        in_dependency_list &= item.is_some() || stated.is_none();
        // A sentence that names the package itself may well say who waits for it.
        let listing = stated.or(item.filter(|_| in_dependency_list));
        let is_about_itself =
            |text: &&str| text.split(['(', '.', '|', ';']).next().is_some_and(|clause| clause.contains(id));
        let ids = listing.filter(|text| !is_about_itself(text)).map(leading_ids).unwrap_or_default();
        match stated.map(unstyled) {
            Some("") => in_dependency_list = true,
            Some(said) if ids.is_empty() && !says_none(said) && line.field().is_some() => {
                entry.unclear.get_or_insert(format!("line {}: `{}`", line.number, line.text));
            }
            _ => {}
        }
        extend_once(&mut entry.dependencies, ids);

        let is_about_requirements = |label: &str| {
            ["Requirements", "Requirement Refs", "Requirement"].iter().any(|own| label.eq_ignore_ascii_case(own))
        };
        if let Some((_, value)) = line.field().filter(|(label, _)| is_about_requirements(label)) {
            extend_once(&mut entry.requirement_refs, requirements::ids_in(value));
        }
        let first_word = item.or_else(|| line.text.strip_prefix('|')).and_then(|text| text.split_whitespace().next());
        let word = first_word.map(|word| word.trim_matches(|c: char| !c.is_alphanumeric()));
        let subtask = word.filter(|word| word.strip_prefix('T').is_some_and(|number| number.parse::<u32>().is_ok()));
        extend_once(&mut entry.subtasks, subtask.map(String::from));
    }
    entry
}

/// What follows `Dependencies:` or `Depends on`, at the start of the text or of one of its fields.
fn dependency_statement(text: &str) -> Option<&str> {
    let starts = [0].into_iter().chain(text.match_indices(['|', '·', '.', ';']).map(|(at, mark)| at + mark.len()));
    starts.into_iter().find_map(|start| {
        let field = text[start..].trim_start_matches(['*', '_', ' ']);
        let after_label =
            |label| strip_prefix_any_case(field, label).map(|rest| rest.trim_start_matches(['*', '_', ' ']));
        let labelled =
            ["Dependencies", "Dependency"].into_iter().find_map(|label| after_label(label)?.strip_prefix([':', '：']));
        labelled.or_else(|| after_label("Depends on").map(|rest| rest.trim_start_matches([':', '：'])))
    })
}

/// The ids in a list such as `WP01 (the store), WP02 and WP04-WP06`, up to the first other word.
fn leading_ids(mut text: &str) -> Vec<String> {
    let mut ids: Vec<String> = Vec::new();
    loop {
        let rest = text.trim_start_matches(|c: char| c.is_whitespace() || "*_`,&+/[]".contains(c));
        let range_end =
            ["-", "–", "..", "through ", "to "].iter().find_map(|mark| leading_id(rest.strip_prefix(mark)?));
        let number = |id: &str| id[2..].parse::<u16>().ok();
        text = if let Some((id, after)) = leading_id(rest) {
            ids.push(id);
            after
        } else if let Some(((last, after), first)) = range_end.zip(ids.last().and_then(|id| number(id))) {
            ids.extend((first..=number(&last).unwrap_or(0)).skip(1).map(|number| format!("WP{number:02}")));
            after
        } else if let Some((_, after)) = rest.strip_prefix('(').and_then(|remark| remark.split_once(')')) {
            after
        } else if let Some(after) = strip_prefix_any_case(rest, "and ") {
            after
        } else {
            return ids;
        };
    }
}

fn says_none(text: &str) -> bool {
    let first_word = text.split(|c: char| !c.is_alphanumeric() && c != '/').find(|word| !word.is_empty());
    text.starts_with(['—', '–', '-'])
        || first_word.is_none_or(|word| WAYS_TO_SAY_NONE.iter().any(|none| word.eq_ignore_ascii_case(none)))
}

fn extend_once(list: &mut Vec<String>, more: impl IntoIterator<Item = String>) {
    more.into_iter().for_each(|item| list.extend((!list.contains(&item)).then_some(item)));
}

#[derive(Deserialize)]
struct Manifest {
    work_packages: Vec<ManifestEntry>,
}

#[derive(Deserialize)]
struct ManifestEntry {
    id: String,
    title: Option<String>,
    dependencies: Option<Vec<String>>,
    requirement_refs: Option<Vec<String>>,
    subtasks: Option<Vec<String>>,
}

pub fn from_manifest(path: &str, text: &str) -> Result<Outline> {
    let manifest: Manifest = yaml::parse(text).map_err(|error| error.in_file(path))?;
    let id = |text: &String| {
        parse_id(text).ok_or_else(|| Refusal::damaged(path, format_args!("`{text}` is not an id such as WP01")))
    };
    let mut outline = Outline::new();
    for listed in manifest.work_packages {
        let entry = Entry {
            title: listed.title.unwrap_or_default(),
            dependencies: listed.dependencies.iter().flatten().map(id).collect::<Result<_>>()?,
            requirement_refs: requirements::ids_in(&listed.requirement_refs.unwrap_or_default().join(" ")),
            subtasks: listed.subtasks.unwrap_or_default(),
            unclear: None,
        };
        if outline.insert(id(&listed.id)?, entry).is_some() {
            return Err(Refusal::damaged(path, format_args!("{} is listed twice", listed.id)));
        }
    }
    Ok(outline)
}

pub fn to_markdown(outline: &Outline) -> String {
    let section = |(id, entry): (&String, &Entry)| {
        let dependencies =
            if entry.dependencies.is_empty() { "none".to_owned() } else { entry.dependencies.join(", ") };
        let subtasks: String = entry.subtasks.iter().map(|subtask| format!("\n- [ ] {}", escaped(subtask))).collect();
        format!("\n## {id} - {}\n\nDependencies: {dependencies}\n{subtasks}\n", escaped(&entry.title))
    };
    format!("# Tasks\n\n{GENERATED}\n{}", outline.iter().map(section).collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn entry(section: &str) -> Entry {
        from_markdown(&format!("## Work Package 9: Title\n\n{section}\n\n## Notes\n\nDepends on WP77\n"))
            .remove("WP09")
            .unwrap()
    }

    #[test]
    fn dependencies_are_read_as_people_write_them() {
        for section in [
            "Dependencies: WP01, WP02",
            "**Dependencies**: wp01 and wp2.",
            "- **Depends on:** `WP01` (the store, not WP05), **WP02**. Blocks WP07.",
            "**Priority**: P1 | **Dependencies**: WP01-WP02",
            "### Dependencies\n- Depends on WP01 for the store\n- WP02: the index\n### Risks\n- WP08 may clash",
            "Dependencies:\n- WP01\n- WP02",
        ] {
            assert_eq!(entry(section).dependencies, ["WP01", "WP02"], "{section}");
        }
    }

    #[test]
    fn a_dependency_that_names_no_package_is_not_taken_for_none() {
        assert!(entry("Dependencies: the first one").unclear.is_some());
        assert!(entry("Dependencies: WP05 must wait until WP09 is merged").unclear.is_some());
        for section in ["Dependencies: None (runs beside WP01)", "Dependencies: —", "```\nDependencies: WP01\n```"] {
            assert!(entry(section).unclear.is_none() && entry(section).dependencies.is_empty(), "{section}");
        }
    }
}
