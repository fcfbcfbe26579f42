//! Opens the dashboard in the user's browser.

use std::{
    io::{self, Write},
    process::{Command, Stdio},
    thread,
};

use purrser::program::OPENER;
use tempfile::NamedTempFile;

/// Every user of the machine can read a command's arguments, so the address, which holds the token, goes
/// through a private file that redirects to it. The file lasts as long as the value returned.
pub fn open(url: &str) -> io::Result<NamedTempFile> {
    let mut page = tempfile::Builder::new().prefix("purrser-").suffix(".html").tempfile()?;
    write!(page, r#"<!doctype html><title>Purrser</title><meta http-equiv="refresh" content="0;url={url}">"#)?;
    let mut opener = Command::new(OPENER)
        .arg(page.path())
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()?;
    thread::spawn(move || opener.wait());
    Ok(page)
}
