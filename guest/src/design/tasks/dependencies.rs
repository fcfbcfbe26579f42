//! Dependencies as people write them in a package's section of `tasks.md`.

use crate::{
    formats::{
        markdown::{Line, strip_prefix_any_case, unstyled},
        spelling::folded,
    },
    packages::file::leading_id,
};

const WAYS_TO_SAY_NONE: [&str; 7] = ["none", "nothing", "no", "n/a", "na", "nil", "independent"];

/// One of these just before another package's id names a dependency, whatever the line's form.
const CUES: [&str; 8] =
    ["depend", "dependency", "dependencie", "dependson", "dep", "blocked", "prerequisite", "require"];

/// What a longer range names past this is reported as unclear.
const LONGEST_RANGE: usize = 1000;

#[derive(Default)]
pub struct Dependencies {
    pub ids: Vec<String>,
    /// Whether the section says anything of them, if only that there are none.
    pub is_stated: bool,
    /// A line that is about dependencies, and says more than could be read from it.
    pub unclear: Option<String>,
}

/// `own_id` is the package whose section this is.
pub fn read(own_id: &str, lines: &[Line]) -> Dependencies {
    let (mut found, mut doubts) = (Dependencies::default(), Vec::new());
    let (mut in_list, mut is_wrapped) = (false, false);
    for line in lines {
        if let Some((_, title)) = line.heading() {
            in_list = unstyled(title).trim_end_matches(':').eq_ignore_ascii_case("Dependencies");
            continue;
        }
        let item = line.list_item();
        let stated = statement(item.unwrap_or(line.text)).or(is_wrapped.then_some(line.text));
        in_list &= item.is_some() || (stated.is_none() && line.field().is_none());
        let Some(text) = stated.or(in_list.then(|| item.unwrap_or(line.text))) else { continue };
        in_list |= unstyled(text).is_empty();
        is_wrapped = text.ends_with([',', '&']) || text.ends_with(" and");

        // A sentence that names the package itself may well say who waits for it.
        let mentioned = mentioned_ids(text);
        let (taken, rest) = if mentioned.iter().any(|id| id == own_id) { (Vec::new(), "") } else { leading_ids(text) };
        let names_nothing = stated.is_some() && taken.is_empty() && !says_none(text);
        doubts.push((line, names_nothing || (!taken.is_empty() && goes_on(rest)), mentioned));
        for id in taken {
            found.ids.extend((!found.ids.contains(&id)).then_some(id));
        }
    }
    let doubt = doubts.iter().find(|(_, is_unread, mentioned)| {
        *is_unread || mentioned.iter().any(|id| id != own_id && !found.ids.contains(id))
    });
    let unclear = if doubts.is_empty() { hint(own_id, lines) } else { doubt.map(|(line, ..)| *line) };
    found.unclear = unclear.map(|line| format!("line {}: `{}`", line.number, line.text));
    found.is_stated = !doubts.is_empty() || found.unclear.is_some();
    found
}

/// A line that seems to name a dependency: just after a cue, or first in a list below one.
fn hint<'a, 'b>(own_id: &str, lines: &'b [Line<'a>]) -> Option<&'b Line<'a>> {
    let is_cue = |word: &str| CUES.iter().any(|cue| folded(word) == folded(cue));
    let is_other = |word: &str| leading_id(word).is_some_and(|(id, _)| id != own_id);
    let mut is_below_cue = false;
    lines.iter().find(|line| {
        let text = line.list_item().unwrap_or(line.text).to_ascii_lowercase().replace("wp-", "wp");
        let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !["", "on", "upon", "by"].contains(word));
        let words: Vec<_> = [""].into_iter().chain(words).collect();
        if line.list_item().is_none() && words.len() > 1 {
            is_below_cue = is_cue(words[1]) && words.len() <= 4;
        }
        (is_below_cue && words.get(1).is_some_and(|first| is_other(first)))
            || words.windows(3).any(|run| !["no", "not"].contains(&run[0]) && is_other(run[2]) && is_cue(run[1]))
    })
}

/// Whether what follows a list looks like more of it, as in `WP01, 02` or `WP01 | WP02`.
fn goes_on(rest: &str) -> bool {
    let next = strip_prefix_any_case(rest, "WP ").or(rest.strip_prefix('-')).unwrap_or(rest);
    let after_number = next.trim_start_matches(|c: char| c.is_ascii_digit());
    let is_padded = next.starts_with('0') || next.len() - after_number.len() == 2;
    let is_bare = after_number.len() < next.len() && (is_padded || after_number.trim_end_matches('.').is_empty());
    is_bare || leading_id(next.trim_start_matches(['|', '·', ' '])).is_some()
}

/// What follows `Dependencies:` or `Depends on`, at the start of the text or of one of its fields.
fn statement(text: &str) -> Option<&str> {
    let starts = [0].into_iter().chain(text.match_indices(['|', '·', '.', ';']).map(|(at, mark)| at + mark.len()));
    let mut last_field = None;
    starts.into_iter().find_map(|start| {
        if last_field.is_some_and(|last| start <= last) {
            return None;
        }
        let field = text[start..].trim_start_matches(|c: char| !c.is_alphanumeric() && !matches!(c, '(' | '~'));
        last_field = Some(text.len() - field.len());
        let after =
            |label| strip_prefix_any_case(field, label).map(|rest| rest.trim_start_matches(['*', '_', '`', ' ']));
        let labels = ["Dependencies", "Dependency", "Depends on", "Depends", "Deps"];
        // A table's header row has the label too, but no id beside it.
        let in_next_cell = |rest| str::strip_prefix(rest, '|').filter(|cell| leading_id(unstyled(cell)).is_some());
        let labelled =
            labels.into_iter().filter_map(after).find_map(|rest| rest.strip_prefix(':').or(in_next_cell(rest)));
        labelled.or_else(|| after("Depends on").filter(|rest| !rest.starts_with('|')))
    })
}

/// The ids in a list such as `WP01 (the store), WP02 and WP04-WP06`, up to the first other word, and the text from there.
fn leading_ids(text: &str) -> (Vec<String>, &str) {
    let (mut ids, mut text) = (Vec::<String>::new(), text.trim_start_matches(['*', '_', ' ', '-']));
    loop {
        let rest = text.trim_start_matches(|c: char| c.is_whitespace() || "*_`,;、&+/[]".contains(c));
        let range_end =
            ["-", "–", "..", "through ", "to "].iter().find_map(|mark| leading_id(rest.strip_prefix(mark)?));
        let number = |id: &str| id[2..].parse::<u16>().ok();
        text = if let Some((id, after)) = leading_id(rest) {
            ids.push(id);
            after
        } else if let Some(((last, after), first)) = range_end.zip(ids.last().and_then(|id| number(id))) {
            ids.extend(
                (first..=number(&last).unwrap_or(0)).skip(1).take(LONGEST_RANGE).map(|number| format!("WP{number:02}")),
            );
            after
        } else if let Some((_, after)) = rest.strip_prefix('(').and_then(|remark| remark.split_once(')')) {
            after
        } else if let Some(after) = strip_prefix_any_case(rest, "and ") {
            after
        } else {
            return (ids, rest);
        };
    }
}

/// The ids in the first sentence, apart from remarks in brackets.
fn mentioned_ids(text: &str) -> Vec<String> {
    let outside = text
        .split('(')
        .enumerate()
        .map(|(at, part)| if at == 0 { part } else { part.split_once(')').map_or("", |(_, after)| after) });
    let outside: String = outside.collect();
    let sentence =
        outside.split(". ").next().and_then(|sentence| sentence.split(['|', '·']).next()).unwrap_or_default();
    ids_in(sentence).collect()
}

fn ids_in(text: &str) -> impl Iterator<Item = String> {
    let starts_word = |at: &usize| !text[..*at].ends_with(|c: char| c.is_ascii_alphanumeric());
    text.match_indices(['W', 'w'])
        .map(|(at, _)| at)
        .filter(starts_word)
        .filter_map(|at| Some(leading_id(&text[at..])?.0))
}

fn says_none(text: &str) -> bool {
    let first_word = text.split(|c: char| !c.is_alphanumeric() && c != '/').find(|word| !word.is_empty());
    unstyled(text).starts_with(['—', '–', '-'])
        || first_word.is_none_or(|word| WAYS_TO_SAY_NONE.iter().any(|none| word.eq_ignore_ascii_case(none)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formats::markdown::lines;

    #[test]
    fn dependencies_are_read_as_people_write_them() {
        for section in [
            "Dependencies: WP01, WP02",
            "**Dependencies**: wp01 and wp2.",
            "- **Depends on:** `WP01` (the store, not WP05), **WP02**. Blocks WP07.",
            "**Priority**: P1 | **Dependencies**: WP01-WP02",
            "### Dependencies\n- Depends on WP01 for the store\n- WP02: the index\n### Risks\n- WP08 may clash",
            "Dependencies:\n- WP01\n- WP02",
            "### Dependencies\nWP01、WP02",
            "> **Depends**: - WP01; WP02",
            "Dependencies: WP01,\nWP02\nWP03 comes later.",
            "| Dependencies | WP01, WP02 |",
            "**Deps**: WP-01 and\nWP02; 2 reviewers are needed",
            "🔗 `Dependencies`: WP01, WP02",
        ] {
            let found = read("WP09", &lines(section));
            assert_eq!((found.ids, found.unclear), (vec!["WP01".into(), "WP02".into()], None), "{section}");
        }
    }

    #[test]
    fn what_cannot_be_read_is_not_taken_for_none() {
        for section in [
            "Dependencies: the first one",
            "Dependencies: WP05 must wait until WP09 is merged",
            "Dependencies: WP01 for the store, WP03 for the guide",
            "Dependencies: No work until WP01 lands",
            "Depends on the store (WP01)",
            "### Dependencies\n- Needs WP01",
            "Dependencies: WP01, 02",
            "Dependencies: WP01, WP 02",
            "depends_on: WP-01",
            "Dependencies: WP01 | WP02",
            "Dependencies: WP01とWP02",
            "## WP09 - Guide (depends on WP01)",
            "**Dependencies** — WP01",
            "Blocked by: WP01",
            "### Depends on\n- WP01",
            "Dependencies\n---\n- WP01",
        ] {
            assert!(read("WP09", &lines(section)).unclear.is_some(), "{section}");
        }
        for section in [
            "Dependencies: None (runs beside WP01)",
            "Dependencies: —",
            "```\nDependencies: WP01\n```",
            "| Task | Depends on |",
            "It is independent of WP01.",
            "WP10 depends on this.",
            "No dependencies; can run in parallel with WP03.",
            "It has no dependency on WP03.",
            "This is a prerequisite for WP02.",
            "Dependents: WP02, WP03",
            "Sets up dependency injection, which WP02 uses.",
            "Requires WP 6.4.",
            &".".repeat(1_000_000),
        ] {
            let found = read("WP09", &lines(section));
            assert!(found.unclear.is_none() && found.ids.is_empty(), "{section}");
        }
    }
}
