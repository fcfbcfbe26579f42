//! The little of a package that hosts poll for, read without parsing the rest of its file.

use super::{
    Package,
    file::{Located, list_each},
};
use crate::{formats::frontmatter, mission::Mission, platform::files, refusal::Result};

pub const KEYS: [&str; 2] = ["title", "dependencies"];
const USUAL_FRONTMATTER_BYTES: u64 = 4096;

pub struct Brief {
    pub id: String,
    pub title: Option<String>,
    pub dependencies: Vec<String>,
}

impl Brief {
    pub fn all(mission: &Mission) -> Result<Vec<Self>> {
        list_each(mission)?.into_iter().map(|(located, entry)| Self::read(located, entry.is_regular())).collect()
    }

    fn read(located: Located, is_regular: bool) -> Result<Self> {
        let head = if is_regular { files::head(&located.path, USUAL_FRONTMATTER_BYTES)? } else { None };
        let package = head.and_then(|head| from_head(&located, &head)).map_or_else(|| located.read(), Ok)?;
        Ok(Self { title: package.text("title"), dependencies: package.dependencies()?, id: package.id })
    }
}

/// None if the start of the file does not settle both keys. Then all of it must be read, if only to say what is wrong.
pub fn from_head(located: &Located, head: &[u8]) -> Option<Package> {
    let package = located.clone().parse(frontmatter::up_to_keys(head, &KEYS)?).ok()?;
    KEYS.iter().all(|key| package.fields.contains_key(*key)).then_some(package)
}
