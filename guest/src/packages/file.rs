//! A work package's file, `tasks/WP01-title.md`.

use serde_json::Value;

use crate::{
    formats::{
        frontmatter::Document,
        json::{self, Object},
        markdown::strip_prefix_any_case,
    },
    mission::{Mission, file},
    platform::files,
    refusal::{Code, Refusal, Result},
};

const USUAL_FRONTMATTER_BYTES: u64 = 4096;

pub struct Package {
    pub id: String,
    pub path: String,
    pub fields: Object,
    source: String,
    body_start: usize,
}

/// A package's id and the path of its file.
#[derive(Clone)]
pub struct Located {
    pub id: String,
    pub path: String,
}

/// The id that the text begins with, as `WP01`, and what follows it. `wp1` is `WP01` too.
pub fn leading_id(text: &str) -> Option<(String, &str)> {
    let after_letters = strip_prefix_any_case(text, "WP")?;
    let rest = after_letters.trim_start_matches(|c: char| c.is_ascii_digit());
    let digits = &after_letters[..after_letters.len() - rest.len()];
    (!digits.is_empty()).then(|| (format!("WP{digits:0>2}"), rest))
}

pub fn parse_id(text: &str) -> Option<String> {
    leading_id(text.trim()).filter(|(_, rest)| rest.is_empty()).map(|(id, _)| id)
}

/// The id in a package's file name.
pub fn id_of_file(name: &str) -> Option<String> {
    let (id, rest) = leading_id(name)?;
    (rest.to_ascii_lowercase().ends_with(".md") && !rest.starts_with(char::is_alphanumeric)).then_some(id)
}

/// Every package file, by id and then by name.
pub fn locate_all(mission: &Mission) -> Result<Vec<Located>> {
    let folder = mission.path(file::PACKAGES);
    let locate =
        |entry: files::Entry| Some(Located { id: id_of_file(&entry.name)?, path: format!("{folder}/{}", entry.name) });
    let mut located: Vec<_> =
        files::list(&folder)?.into_iter().filter(|entry| !entry.is_folder()).filter_map(locate).collect();
    located.sort_by(|a, b| a.id.cmp(&b.id));
    Ok(located)
}

pub fn locate(mission: &Mission, typed: &str) -> Result<Located> {
    let id = parse_id(typed);
    let found = locate_all(mission)?.into_iter().find(|located| Some(&located.id) == id.as_ref());
    found.ok_or_else(|| {
        Code::WpNotFound.because(format!(
            "{} has no file for {typed}. `mission-state` lists the packages.",
            mission.path(file::PACKAGES)
        ))
    })
}

impl Located {
    pub fn read(self) -> Result<Package> {
        let source = files::text(&self.path)?.ok_or_else(|| Refusal::damaged(&self.path, "it is a link to nothing"))?;
        self.parse(source)
    }

    /// May leave the body out. It is most of the file, and the verbs that hosts poll have no use for it.
    fn read_fields(self) -> Result<Package> {
        const FENCE: &[u8] = b"\n---\n";
        let head = files::head(&self.path, USUAL_FRONTMATTER_BYTES)?.unwrap_or_default();
        let header = head.windows(FENCE.len()).position(|bytes| bytes == FENCE).map(|at| &head[..at + FENCE.len()]);
        let parsed = header.and_then(|header| self.clone().parse(files::decode(&self.path, header).ok()?.into()).ok());
        parsed.map_or_else(|| self.read(), Ok)
    }

    pub fn parse(self, source: String) -> Result<Package> {
        let Self { id, path } = self;
        let document = Document::parse(&source).map_err(|error| error.in_file(&path))?;
        let document = document
            .ok_or_else(|| Refusal::damaged(&path, "it does not begin with frontmatter between two `---` lines"))?;
        let (body_start, fields) = (source.len() - document.body.len(), document.fields);
        Ok(Package { id, path, fields, source, body_start })
    }
}

impl Package {
    /// A package that only the log still knows.
    pub fn without_file(id: String) -> Self {
        Self { id, path: String::new(), fields: Object::new(), source: String::new(), body_start: 0 }
    }

    /// One for each id, for their frontmatter alone.
    pub fn all(mission: &Mission) -> Result<Vec<Self>> {
        let mut located = locate_all(mission)?;
        located.dedup_by(|later, first| later.id == first.id);
        located.into_iter().map(Located::read_fields).collect()
    }

    pub fn body(&self) -> &str {
        &self.source[self.body_start..]
    }

    pub fn text(&self, key: &str) -> Option<String> {
        json::scalar_text(self.fields.get(key)?).filter(|text| !text.trim().is_empty())
    }

    /// A list, also if it was written as one line of text with commas.
    pub fn list(&self, key: &str) -> Result<Vec<String>> {
        let not_a_list = || Refusal::damaged(&self.path, format_args!("`{key}` must be a list of names"));
        let items: Vec<String> = match self.fields.get(key) {
            None | Some(Value::Null) => Vec::new(),
            Some(Value::String(text)) => text.trim_matches(['[', ']', ' ']).split(',').map(String::from).collect(),
            Some(Value::Array(items)) => {
                items.iter().map(json::scalar_text).collect::<Option<_>>().ok_or_else(not_a_list)?
            }
            Some(_) => return Err(not_a_list()),
        };
        Ok(items.iter().map(|item| item.trim().to_owned()).filter(|item| !item.is_empty()).collect())
    }

    pub fn dependencies(&self) -> Result<Vec<String>> {
        let not_an_id = |text: &str| {
            Refusal::damaged(&self.path, format_args!("the dependency `{text}` is not an id such as WP01"))
        };
        let is_near_miss = |key: &&String| {
            let key = key.to_ascii_lowercase().replace('-', "_");
            ["dependencies", "dependency", "depends_on", "depends", "deps"].contains(&key.as_str())
        };
        if let Some(key) = self.fields.keys().find(is_near_miss).filter(|_| !self.fields.contains_key("dependencies")) {
            return Err(Refusal::damaged(&self.path, format_args!("`{key}` must be spelt `dependencies`")));
        }
        let listed = self.list("dependencies")?;
        let named = listed.iter().filter(|text| !text.eq_ignore_ascii_case("none"));
        named.map(|text| parse_id(text).ok_or_else(|| not_an_id(text))).collect()
    }

    /// The file's text with these keys set.
    pub fn with(&self, updates: &Object) -> Result<String> {
        let edited = Document::parse(&self.source).and_then(|document| document.expect("parsed before").with(updates));
        edited.map_err(|error| error.in_file(&self.path))
    }
}
