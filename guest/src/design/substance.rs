//! Tells a spec or a plan that someone wrote from a template that nobody has filled in.

use super::{tasks::requirements, templates::Template};
use crate::{
    formats::markdown::{self, Line, in_plain_characters},
    mission::{Mission, MissionType},
    refusal::Result,
};

/// All that is left of "As a [role], I want [goal] so that [benefit]".
const STORY_FRAME: [&str; 8] = ["as", "a", "an", "i", "want", "to", "so", "that"];

/// What the spec lacks, or None if it is written.
pub fn spec_gap(mission: &Mission, text: &str) -> Result<Option<&'static str>> {
    if Template::Spec.is_untouched(mission.type_name(), text)? {
        return Ok(Some("spec.md is still the template"));
    }
    let text = in_plain_characters(text);
    let lines = markdown::lines(&text);
    // Documentation templates come with stock requirements, so those alone show nothing.
    if mission.kind() == MissionType::Documentation && has_placeholder_title(&lines) {
        return Ok(Some("the title of spec.md is still a placeholder"));
    }
    let is_written = lines.iter().enumerate().any(|(at, line)| {
        requirements::declaration(*line).is_some_and(|(id, rest)| {
            let below = lines.get(at + 1).filter(|next| line.heading().is_some() && next.heading().is_none());
            let said = line
                .cells()
                .map_or(rest.to_owned(), |cells| cells.iter().skip(1).take(2).copied().collect::<Vec<_>>().join(" "));
            id.starts_with("FR-") && (has_content(&said) || below.is_some_and(|next| has_content(next.text)))
        })
    });
    Ok((!is_written)
        .then_some("spec.md has no requirement such as `| FR-001 | Title | Description |` with its own text"))
}

/// What the plan lacks, or None if it is written.
pub fn plan_gap(mission: &Mission, text: &str) -> Result<Option<&'static str>> {
    if Template::Plan.is_untouched(mission.type_name(), text)? {
        return Ok(Some("plan.md is still the template"));
    }
    let (has_primary, has_peer, wanted) = plan_items(mission.kind(), &markdown::lines(&in_plain_characters(text)));
    Ok((!(has_primary && has_peer)).then_some(wanted))
}

/// Whether nobody has begun on the spec, whichever program's template it is.
pub fn is_spec_scaffold(mission: &Mission, text: &str) -> Result<bool> {
    let looks_unfilled =
        has_placeholder_title(&markdown::lines(&in_plain_characters(text))) && spec_gap(mission, text)?.is_some();
    Ok(looks_unfilled || Template::Spec.is_untouched(mission.type_name(), text)?)
}

/// Whether nobody has begun on the plan, whichever program's template it is.
pub fn is_plan_scaffold(mission: &Mission, text: &str) -> Result<bool> {
    let plain = in_plain_characters(text);
    let lines = markdown::lines(&plain);
    Ok(Template::Plan.is_untouched(mission.type_name(), text)?
        || (has_placeholder_title(&lines) && !plan_items(mission.kind(), &lines).0))
}

/// Whether the plan has its primary item, whether it has another, and what those are.
fn plan_items(kind: MissionType, lines: &[Line]) -> (bool, bool, &'static str) {
    let section = |title| markdown::section(lines, title);
    let primary_and_peer = |label: &str, wanted| {
        let fields = filled_fields(section("Technical Context"));
        let is_primary = |field: &&str| field.replace(' ', "").eq_ignore_ascii_case(label);
        (fields.iter().any(is_primary), !fields.iter().all(is_primary), wanted)
    };
    match kind {
        MissionType::SoftwareDev => primary_and_peer(
            "Language/Version",
            "plan.md needs `**Language/Version**:` and one more field filled in, under `## Technical Context`",
        ),
        MissionType::Documentation => primary_and_peer(
            "DocumentationFramework",
            "plan.md needs `**Documentation Framework**:` and one more field filled in, under `## Technical Context`",
        ),
        MissionType::Research => (
            filled_fields(section("Research Context"))
                .iter()
                .any(|label| label.eq_ignore_ascii_case("Research Question")),
            !filled_fields(section("Data Sources")).is_empty(),
            "plan.md needs `**Research Question**:` under `## Research Context`, and a field under `### Data Sources`",
        ),
        MissionType::Plan => (
            has_filled_row(section("Problem Decomposition")),
            has_filled_row(section("Sequencing"))
                || ["Scope", "Decisions"].iter().any(|title| !filled_fields(section(title)).is_empty()),
            "plan.md needs a table row under `## Problem Decomposition`, and an entry under Scope, Sequencing or Decisions",
        ),
    }
}

/// The labels of the bold fields that have a value, on their own line or in a list below.
fn filled_fields<'a>(lines: &[Line<'a>]) -> Vec<&'a str> {
    let filled = |(at, line): (usize, &Line<'a>)| {
        let (label, value) = line.field().filter(|_| line.list_item().unwrap_or(line.text).starts_with("**"))?;
        let below = lines
            .get(at + 1)
            .and_then(|next| next.list_item().filter(|item| next.is_indented || !item.starts_with("**")));
        let below = below.filter(|item| value.is_empty() && !has_placeholder(item));
        (has_content(value) || below.is_some_and(has_content)).then_some(label)
    };
    lines.iter().enumerate().filter_map(filled).collect()
}

fn has_filled_row(lines: &[Line]) -> bool {
    let is_filled = |cells: &[&str]| cells.get(1).is_some_and(|cell| has_content(cell));
    // The first row is the header.
    lines.iter().filter_map(|line| line.cells()).skip(1).any(|cells| is_filled(&cells))
}

fn has_placeholder_title(lines: &[Line]) -> bool {
    lines.iter().find_map(|line| line.heading()).is_some_and(|(_, title)| has_placeholder(title))
}

fn has_placeholder(text: &str) -> bool {
    without_placeholders(text).len() < text.len()
}

fn has_content(text: &str) -> bool {
    let left = without_placeholders(text).replace("NEEDS CLARIFICATION", "");
    let mut words = left.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.any(|word| !STORY_FRAME.iter().any(|frame| word.eq_ignore_ascii_case(frame)))
}

/// Text in square brackets is a placeholder, unless it is a link.
fn without_placeholders(mut text: &str) -> String {
    let mut left = String::new();
    while let Some((before, (inside, after))) =
        text.split_once('[').and_then(|(before, rest)| Some((before, rest.split_once(']')?)))
    {
        left.push_str(before);
        if after.starts_with('(') {
            left.extend(["[", inside, "]"]);
        }
        text = after;
    }
    left + text
}
