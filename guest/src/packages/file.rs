//! A work package's file, `tasks/WP01-title.md`.

use serde_json::Value;

use crate::{
    formats::{
        frontmatter::Document,
        json::{self, Object},
        markdown::strip_prefix_any_case,
        spelling,
    },
    mission::{Mission, file},
    platform::files::{self, Entry},
    refusal::{Code, Refusal, Result},
};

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

/// The id that the text begins with, as `WP01`, and what follows it. `wp1` and `WP-01` are `WP01` too.
pub fn leading_id(text: &str) -> Option<(String, &str)> {
    let after_letters = strip_prefix_any_case(text, "WP")?;
    let after_letters = after_letters.strip_prefix(['-', '_']).unwrap_or(after_letters);
    let rest = after_letters.trim_start_matches(|c: char| c.is_ascii_digit());
    let digits = &after_letters[..after_letters.len() - rest.len()];
    (!digits.is_empty()).then(|| (format!("WP{digits:0>2}"), rest))
}

pub fn parse_id(text: &str) -> Option<String> {
    leading_id(text.trim()).filter(|(_, rest)| rest.is_empty()).map(|(id, _)| id)
}

/// The id in a package's file name.
pub fn id_of_file(name: &str) -> Option<String> {
    let (id, rest) = leading_id(name).filter(|_| name.as_bytes()[2].is_ascii_digit())?;
    (rest.to_ascii_lowercase().ends_with(".md") && !rest.starts_with(char::is_alphanumeric)).then_some(id)
}

/// Every package file, by id and then by name.
pub fn locate_all(mission: &Mission) -> Result<Vec<Located>> {
    Ok(list(mission)?.into_iter().map(|(located, _)| located).collect())
}

/// The first file of each id.
pub fn list_each(mission: &Mission) -> Result<Vec<(Located, Entry)>> {
    let mut listed = list(mission)?;
    listed.dedup_by(|(later, _), (first, _)| later.id == first.id);
    Ok(listed)
}

fn list(mission: &Mission) -> Result<Vec<(Located, Entry)>> {
    let folder = mission.path(file::PACKAGES);
    let locate = |entry: Entry| {
        Some((Located { id: id_of_file(&entry.name)?, path: format!("{folder}/{}", entry.name) }, entry))
    };
    let mut listed: Vec<_> =
        files::list(&folder)?.into_iter().filter(|entry| !entry.is_folder()).filter_map(locate).collect();
    listed.sort_by(|(a, _), (b, _)| a.id.cmp(&b.id));
    Ok(listed)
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

    pub fn all(mission: &Mission) -> Result<Vec<Self>> {
        list_each(mission)?.into_iter().map(|(located, _)| located.read()).collect()
    }

    pub fn body(&self) -> &str {
        &self.source[self.body_start..]
    }

    pub fn text(&self, key: &str) -> Option<String> {
        json::scalar_text(self.fields.get(key)?).filter(|text| !text.trim().is_empty())
    }

    pub fn check_keys(&self, known: &[&str]) -> Result<()> {
        spelling::check_keys(&self.fields, known).map_err(|why| Refusal::damaged(&self.path, why))
    }

    /// A list, also if it was written as one line of text with commas, or as entries that each have an `id`.
    pub fn list(&self, key: &str) -> Result<Vec<String>> {
        let not_a_list = || {
            Refusal::damaged(
                &self.path,
                format_args!("`{key}` must be a list of names, such as `[a, b]`, with no curly quotes"),
            )
        };
        let items: Vec<String> = match self.fields.get(key) {
            None | Some(Value::Null) => self.check_keys(&[key]).map(|()| Vec::new())?,
            // YAML takes a list with a word processor's bullets for one text.
            Some(Value::String(text)) if text.len() > 3 && text.starts_with(['-', '–', '—', '•']) => {
                return Err(not_a_list());
            }
            Some(Value::String(text)) => text.trim_matches(['[', ']', ' ']).split(',').map(String::from).collect(),
            Some(Value::Array(items)) => items
                .iter()
                .map(|item| json::scalar_text(item.get("id").unwrap_or(item)))
                .collect::<Option<_>>()
                .ok_or_else(not_a_list)?,
            Some(_) => return Err(not_a_list()),
        };
        if items.iter().any(|item| item.trim().starts_with(['“', '‘', '„']) || item.contains('，')) {
            return Err(not_a_list());
        }
        Ok(items.iter().map(|item| item.trim().to_owned()).filter(|item| !item.is_empty()).collect())
    }

    pub fn dependencies(&self) -> Result<Vec<String>> {
        let not_an_id = |text: &str| {
            Refusal::damaged(&self.path, format_args!("the dependency `{text}` is not an id such as WP01"))
        };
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
