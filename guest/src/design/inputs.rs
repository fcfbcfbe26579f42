//! The files that an analysis was made of, known by their hashes.

use std::borrow::Cow;

use serde_json::{Value, json};

use crate::{
    formats::{json::Object, lines_with_endings, sha256},
    mission::{Mission, file},
    platform::files,
    refusal::Result,
};

pub const REQUIRED: [&str; 3] = [file::SPEC, file::PLAN, file::TASKS];
const CHARTER: &str = "charter";
const CHARTERS: [&str; 2] = [".kittify/charter/charter.yaml", ".kittify/charter/charter.md"];

/// The project's charter: its path and its bytes.
pub fn charter() -> Result<Option<(&'static str, Vec<u8>)>> {
    let read = |path| files::bytes(path, files::DOCUMENT_LIMIT).map(|bytes| Some((path, bytes?))).transpose();
    CHARTERS.into_iter().find_map(read).transpose()
}

/// A report's `input_artifacts`.
pub fn describe(mission: &Mission) -> Result<Value> {
    let mut inputs = Object::new();
    for name in REQUIRED.into_iter().chain([CHARTER]) {
        let (path, content) = read(mission, name)?;
        inputs.insert(name.into(), json!({"path": path, "sha256": content.map(sha256)}));
    }
    Ok(inputs.into())
}

pub fn have_changed(mission: &Mission, described: &Value) -> Result<bool> {
    for name in REQUIRED.into_iter().chain([CHARTER]) {
        let is_same = match (read(mission, name)?.1, described[name]["sha256"].as_str()) {
            (Some(unticked), Some(hash)) if name == file::TASKS => sha256(unticked) == hash,
            (Some(content), Some(hash)) => has_hash_on_some_system(&content, hash),
            (content, hash) => content.is_none() && hash.is_none(),
        };
        if !is_same {
            return Ok(true);
        }
    }
    Ok(false)
}

/// An input's path, and what of it is hashed.
fn read(mission: &Mission, name: &str) -> Result<(Option<String>, Option<Vec<u8>>)> {
    let path = mission.path(name);
    let content = match name {
        CHARTER => return Ok(charter()?.map(|(path, bytes)| (path.to_owned(), bytes)).unzip()),
        file::TASKS => files::text(&path)?.map(|text| without_progress(&text).into_bytes()),
        _ => files::bytes(&path, files::DOCUMENT_LIMIT)?,
    };
    Ok((Some(path), content))
}

/// A checkout on another system changes the line endings, and not the design.
fn has_hash_on_some_system(content: &[u8], hash: &str) -> bool {
    sha256(content) == hash || {
        let text = encoding_rs::UTF_8.decode(content).0;
        let unix = with_unix_endings(&text);
        (unix.as_bytes() != content && sha256(&*unix) == hash) || sha256(unix.replace('\n', "\r\n")) == hash
    }
}

fn with_unix_endings(text: &str) -> Cow<'_, str> {
    let has_returns = memchr::memchr(b'\r', text.as_bytes()).is_some();
    if has_returns { text.replace("\r\n", "\n").replace('\r', "\n").into() } else { text.into() }
}

/// Ticking a task off is not a change of design.
fn without_progress(tasks: &str) -> String {
    let mut unticked = String::with_capacity(tasks.len());
    for line in lines_with_endings(&with_unix_endings(tasks)) {
        let has_box = memchr::memchr(b'[', line.as_bytes()).is_some();
        if has_box { unticked.push_str(&untick(line)) } else { unticked.push_str(line) }
    }
    unticked
}

fn untick(line: &str) -> String {
    let item = line
        .trim_start()
        .strip_prefix(['-', '*'])
        .map(str::trim_start)
        .filter(|item| item.starts_with("[x]") || item.starts_with("[X]"));
    let line = item.map_or(line.to_owned(), |item| [&line[..line.len() - item.len()], "[ ]", &item[3..]].concat());
    if !line.contains('|') {
        return line;
    }
    let cell = |cell| match str::trim(cell) {
        mark @ ("[x]" | "[X]" | "[D]" | "[P]") => Cow::Owned(cell.replace(mark, "[ ]")),
        _ => Cow::Borrowed(cell),
    };
    line.split('|').map(cell).collect::<Vec<_>>().join("|")
}
