//! The hash that ties the committed component to its sources. The tests share this file.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use sha2::{Digest, Sha256};

pub const RECORDED: &str = "host/component/sources.sha256";
const SOURCES: [&str; 5] = ["wit", "guest/Cargo.toml", "guest/src", "guest/templates", "tests/probe/guest/src"];

pub fn of_sources(workspace: &Path) -> io::Result<String> {
    let mut files = Vec::new();
    SOURCES.iter().try_for_each(|source| collect(workspace, source.into(), &mut files))?;
    files.sort();
    let mut hash = Sha256::new();
    for file in files {
        let bytes = fs::read(workspace.join(&file))?;
        hash.update(format!("{}\0{}\0", file.display(), bytes.len()));
        hash.update(bytes);
    }
    Ok(hash.finalize().iter().map(|byte| format!("{byte:02x}")).chain(["\n".into()]).collect())
}

fn collect(workspace: &Path, path: PathBuf, files: &mut Vec<PathBuf>) -> io::Result<()> {
    if !workspace.join(&path).is_dir() {
        files.push(path);
        return Ok(());
    }
    let names =
        fs::read_dir(workspace.join(&path))?.map(|entry| Ok(entry?.file_name())).collect::<io::Result<Vec<_>>>()?;
    let mut visible = names.iter().filter(|name| !name.to_string_lossy().starts_with('.'));
    visible.try_for_each(|name| collect(workspace, path.join(name), files))
}
