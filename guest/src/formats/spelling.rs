//! Names that were nearly typed right. To pass one over would switch off what it was meant to set.

use super::json::Object;
use crate::{
    platform::files,
    refusal::{Refusal, Result},
};

/// Other words for a name that we know, as they are after [`folded`].
const SYNONYMS: [(&str, &[&str]); 1] =
    [("dependencies", &["dependency", "dependancie", "dependson", "dependon", "depend", "dep", "blockedby"])];

/// A name without its letter case, its separators and its plural.
pub fn folded(name: &str) -> String {
    let name = name.to_ascii_lowercase().replace(".yml", ".yaml").replace(|c: char| !c.is_alphanumeric(), "");
    name.strip_suffix('s').unwrap_or(&name).to_owned()
}

/// What is wrong, if a known name is missing and one of the given ones was meant for it.
fn misspelling<'a>(given: impl Iterator<Item = &'a String> + Clone, known: &[&str]) -> Option<String> {
    known.iter().filter(|known| !given.clone().any(|name| name == *known)).find_map(|known| {
        let synonyms = SYNONYMS.iter().find(|(name, _)| name == known).map_or(&[][..], |(_, synonyms)| synonyms);
        let wanted = folded(known);
        let is_meant = |name: String| name == wanted || synonyms.contains(&name.as_str());
        given.clone().find(|name| is_meant(folded(name))).map(|name| format!("`{name}` must be spelt `{known}`"))
    })
}

pub fn check_keys(fields: &Object, known: &[&str]) -> std::result::Result<(), String> {
    misspelling(fields.keys(), known).map_or(Ok(()), Err)
}

pub fn check_file_names(folder: &str, known: &[&str]) -> Result<()> {
    let entries = files::list(folder)?;
    misspelling(entries.iter().map(|entry| &entry.name), known).map_or(Ok(()), |why| Err(Refusal::damaged(folder, why)))
}
