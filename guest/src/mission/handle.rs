//! Finds the mission that a caller means.

use super::{MISSIONS, Meta};
use crate::{
    platform::{clock, files},
    refusal::{Code, Result},
};

/// The parts of a folder name such as `012-todo-list-01MBBM27`.
pub struct Name<'a> {
    pub number: Option<u64>,
    pub short: &'a str,
    /// The first 8 characters of the mission's id.
    pub mid8: Option<&'a str>,
}

impl<'a> Name<'a> {
    pub fn parse(name: &'a str) -> Self {
        let suffixed = name
            .rsplit_once('-')
            .filter(|(_, last)| last.len() == 8 && last.starts_with('0') && clock::is_ulid_text(last));
        let (stem, mid8) = suffixed.map_or((name, None), |(stem, mid8)| (stem, Some(mid8)));
        let numbered = stem
            .split_once('-')
            .filter(|(first, _)| first.len() == 3)
            .and_then(|(first, rest)| Some((first.parse().ok()?, rest)));
        Self { number: numbered.map(|(number, _)| number), short: numbered.map_or(stem, |(_, rest)| rest), mid8 }
    }
}

/// Every mission's folder name, sorted.
pub fn all() -> Result<Vec<String>> {
    let folders =
        files::list(MISSIONS)?.into_iter().filter(|entry| !entry.is_regular() && !entry.name.starts_with('.'));
    Ok(folders.map(|entry| entry.name).collect())
}

/// The folder name. A caller who gives exactly that costs no listing.
pub fn resolve(handle: &str) -> Result<String> {
    let handle = handle.trim();
    if handle.is_empty()
        || handle.starts_with('.')
        || handle.contains(|c: char| c.is_control() || matches!(c, '/' | '\\'))
    {
        let message =
            format!("--mission {handle:?} is not a plain name. Give a folder name under {MISSIONS}, or an id.");
        return Err(Code::InvalidMission.because(message));
    }
    if files::is_folder(&format!("{MISSIONS}/{handle}"))? {
        return Ok(handle.to_owned());
    }
    let mut candidates = all()?;
    candidates.retain(|name| answers_to(name, handle));
    match candidates.len() {
        0 => Err(Code::MissionNotFound
            .because(format!("No mission in {MISSIONS} is called `{handle}`. `list-missions` shows them."))),
        1 => Ok(candidates.remove(0)),
        _ => Err(Code::MissionAmbiguous
            .because(format!("`{handle}` could be {}. Give the whole name.", candidates.join(" or ")))
            .with("candidates", candidates)),
    }
}

fn answers_to(folder: &str, handle: &str) -> bool {
    let name = Name::parse(folder);
    let without_mid8 = &folder[..folder.len() - name.mid8.map_or(0, |mid8| mid8.len() + 1)];
    let spellings = [Some(folder), Some(without_mid8), Some(name.short), name.mid8];
    if spellings.into_iter().flatten().any(|spelling| spelling.eq_ignore_ascii_case(handle)) {
        return true;
    }
    if name.number.is_some() && handle.parse().ok() == name.number {
        return true;
    }
    // Only meta.json has the whole id, and it is read only where the folder's name cannot rule a match out.
    let id = handle.to_ascii_uppercase();
    let is_id = matches!(id.len(), 8 | 26) && id.starts_with('0') && clock::is_ulid_text(&id);
    is_id
        && name.mid8.is_none_or(|mid8| id.starts_with(mid8))
        && Meta::read(folder)
            .map_or(name.mid8.is_some(), |meta| meta.text("mission_id").is_some_and(|own| own.starts_with(&id)))
}
