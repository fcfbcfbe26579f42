//! What `tasks.md` or `wps.yaml` says about each package.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::{
    dependencies::{self, Dependencies},
    requirements,
};
use crate::{
    formats::{
        json,
        markdown::{self, Line, escaped, strip_prefix_any_case},
        spelling, yaml,
    },
    packages::file::{leading_id, parse_id},
    refusal::{Refusal, Result},
};

/// Marks a `tasks.md` that holds nothing of an author's.
pub const GENERATED: &str = "<!-- Generated from wps.yaml. Remove this line to keep your own edits. -->";

#[derive(Default)]
pub struct Entry {
    pub title: String,
    pub dependencies: Vec<String>,
    pub requirement_refs: Vec<String>,
    pub subtasks: Vec<String>,
    /// A line about dependencies that could not be fully read.
    pub unclear: Option<String>,
}

pub type Outline = BTreeMap<String, Entry>;

pub fn from_markdown(text: &str) -> Outline {
    let text = markdown::in_plain_characters(text);
    let (lines, mut sections) = (markdown::lines(&text), BTreeMap::<String, Vec<&[Line]>>::new());
    let heading = |line: &Line| {
        line.heading()
            .filter(|(level, _)| (2..=4).contains(level))
            .and_then(|(level, title)| Some((level, heading_id(title)?)))
    };
    for (at, (level, id)) in lines.iter().enumerate().filter_map(|(at, line)| Some((at, heading(line)?))) {
        let section = markdown::until_heading(&lines[at + 1..], level);
        let end = section.iter().position(|line| heading(line).is_some_and(|(_, other)| other != id));
        // A package may have a short section in an overview, and its full one later.
        sections.entry(id).or_default().push(&lines[at..=at + end.unwrap_or(section.len())]);
    }
    sections.iter().map(|(id, sections)| (id.clone(), read_sections(id, sections))).collect()
}

/// `WP01`, `Work Package WP01` or `Work Package 1`, at the start of a heading.
fn heading_id(title: &str) -> Option<String> {
    // A heading that is struck through names a package that is no more.
    let title = title.trim_start_matches(|c: char| !c.is_alphanumeric() && c != '~');
    let named =
        strip_prefix_any_case(title, "Work Package").map(|rest| rest.trim_start_matches([' ', ':', '-', '—', '–']));
    let (id, rest) = match named {
        Some(number) if number.starts_with(|c: char| c.is_ascii_digit()) => {
            return Some(leading_id(&format!("WP{number}"))?.0);
        }
        _ => leading_id(named.unwrap_or(title))?,
    };
    (!rest.starts_with(char::is_alphanumeric)).then_some(id)
}

fn read_sections(id: &str, sections: &[&[Line]]) -> Entry {
    let stated = sections.iter().map(|lines| dependencies::read(id, lines)).find(|found| found.is_stated);
    let Dependencies { ids, unclear, .. } = stated.unwrap_or_default();
    let mut entry = Entry { dependencies: ids, unclear, ..Entry::default() };
    for line in sections.iter().copied().flatten() {
        let item = line.list_item();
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

/// `prose` is what `tasks.md` says, which counts where the manifest says nothing.
pub fn from_manifest(path: &str, text: &str, mut prose: Outline) -> Result<Outline> {
    let file: Value = yaml::parse(text).map_err(|error| error.in_file(path))?;
    for listed in file["work_packages"].as_array().into_iter().flatten().filter_map(Value::as_object) {
        let keys = ["dependencies", "requirement_refs", "subtasks"];
        spelling::check_keys(listed, &keys).map_err(|why| Refusal::damaged(path, why))?;
    }
    let manifest: Manifest = json::typed(file).map_err(|error| error.in_file(path))?;
    let id = |text: &String| {
        parse_id(text).ok_or_else(|| Refusal::damaged(path, format_args!("`{text}` is not an id such as WP01")))
    };
    let mut outline = Outline::new();
    for listed in manifest.work_packages {
        let prose = prose.remove(&id(&listed.id)?).unwrap_or_default();
        let entry = Entry {
            title: listed.title.unwrap_or_default(),
            unclear: prose.unclear.filter(|_| listed.dependencies.is_none()),
            dependencies: listed.dependencies.map_or(Ok(prose.dependencies), |ids| ids.iter().map(id).collect())?,
            requirement_refs: listed
                .requirement_refs
                .map_or(prose.requirement_refs, |ids| requirements::ids_in(&ids.join(" "))),
            subtasks: listed.subtasks.unwrap_or_default(),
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
