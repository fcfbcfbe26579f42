//! Turns an edit into the whole file that will replace the old one.

use std::io::{self, Read, Write};

use cap_std::fs::{Dir, File};

use super::{
    folders,
    journal::{Action, Entry},
};
use crate::{
    os,
    sandbox::wit::writes::{Change, Edit},
};

/// Stages one change as `staged_name`. None if the project is already as the change wants it.
///
/// Whatever could stop the rename later is found here, while a refusal still changes nothing.
pub fn stage(
    root: &Dir,
    journals: &Dir,
    staged_name: &str,
    change: &Change,
) -> io::Result<Option<(Entry, Option<File>)>> {
    let entry = |action| Entry { path: change.path.clone(), action };
    let (parent, name) = folders::split(&change.path);
    let (folder, missing) = folders::deepest(root, parent)?;
    let old = match folder.symlink_metadata(name) {
        Ok(old) if missing.is_empty() => Some(old),
        Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
        _ => None,
    };
    if old.as_ref().is_some_and(|old| old.is_symlink()) {
        return Err(folders::link_error(&change.path));
    }
    os::require_writable(&folder)?;
    if !os::same_filesystem(&folder, journals)? {
        return Err(io::Error::other("it is on another filesystem than .kittify"));
    }

    let lines;
    let (keeps_old, bytes) = match (&change.edit, &old) {
        (Edit::MakeFolder, None) => return Ok(Some((entry(Action::MakeFolder), None))),
        (Edit::MakeFolder, Some(old)) if old.is_dir() => return Ok(None),
        (Edit::MakeFolder, Some(_)) => return Err(io::ErrorKind::NotADirectory.into()),
        (_, Some(old)) if !old.is_file() => return Err(io::Error::other("it is not a regular file")),
        (Edit::Remove, _) => return Ok(old.map(|_| (entry(Action::Remove), None))),
        (Edit::Write(bytes), Some(old)) if old.len() == bytes.len() as u64 && folder.read(name)? == *bytes => {
            return Ok(None);
        }
        (Edit::Write(bytes), _) => (false, bytes),
        (Edit::Append(bytes), _) => (true, bytes),
        (Edit::EnsureLines(wanted), _) => {
            let mut text = Vec::new();
            old.as_ref().map(|_| folder.open(name)?.read_to_end(&mut text)).transpose()?;
            lines = missing_lines(&text, wanted);
            (true, &lines)
        }
    };
    if keeps_old && bytes.is_empty() {
        return Ok(None);
    }

    let mut staged = journals.create(staged_name)?.into_std();
    if keeps_old && old.is_some() {
        io::copy(&mut folder.open(name)?.into_std(), &mut staged)?;
    }
    staged.write_all(bytes)?;
    let staged = File::from_std(staged);
    old.map_or(Ok(()), |old| staged.set_permissions(old.permissions()))?;
    os::start_writeback(&staged);
    Ok(Some((entry(Action::Replace { staged: staged_name.to_owned() }), Some(staged))))
}

/// What to append so that the text has all of these lines, in its own line ending.
fn missing_lines(text: &[u8], wanted: &[String]) -> Vec<u8> {
    let text = String::from_utf8_lossy(text);
    let ending = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let missing = wanted.iter().filter(|line| !text.lines().any(|present| present.trim() == *line));
    let mut added: String = missing.flat_map(|line| [line, ending]).collect();
    if !added.is_empty() && !text.is_empty() && !text.ends_with('\n') {
        added.insert_str(0, ending);
    }
    added.into_bytes()
}
