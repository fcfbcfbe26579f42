//! Reads text from a file or from standard input, within limits of size and time.

use std::{
    fs::File,
    io::{self, IsTerminal, Read},
    path::Path,
    sync::mpsc,
    thread,
    time::Duration,
};

use purrser::{Envelope, ErrorCode};

pub const STDIN: &str = "-";
/// The largest input that any verb takes: an event log, for its merge driver.
const MOST_BYTES: u64 = 128 << 20;

pub enum InputError {
    Unreadable(String),
    Refused(ErrorCode, String),
}

impl InputError {
    pub fn into_envelope(self, verb: &str) -> Envelope {
        match self {
            Self::Unreadable(message) => Envelope::failure(verb, ErrorCode::FileUnreadable, message),
            Self::Refused(code, message) => Envelope::failure(verb, code, message),
        }
    }
}

pub fn read(path: &Path, patience: Duration) -> Result<String, InputError> {
    let name = if path == STDIN { "Standard input".to_owned() } else { path.display().to_string() };
    let refused = |code, why: &str| InputError::Refused(code, format!("{name} {why}."));

    // A pipe that its writer never closes must not hang the call.
    let (sender, receiver) = mpsc::channel();
    let path = path.to_owned();
    thread::spawn(move || sender.send(read_bytes(&path)));
    let bytes =
        receiver.recv_timeout(patience).map_err(|_| refused(ErrorCode::DeadlineExceeded, "did not end in time"))?;
    let bytes = bytes.map_err(|error| InputError::Unreadable(format!("{name}: {error}")))?;
    if bytes.len() as u64 > MOST_BYTES {
        return Err(refused(ErrorCode::InputTooLarge, "is larger than 128 MiB"));
    }
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) if !text.contains('\0') => Ok(text.into_owned()),
        _ => Err(refused(ErrorCode::FileUnreadable, "is not UTF-8 text. Save it as UTF-8")),
    }
}

fn read_bytes(path: &Path) -> io::Result<Vec<u8>> {
    let source: Box<dyn Read> = match path == STDIN {
        true if io::stdin().is_terminal() => Box::new(io::empty()),
        true => Box::new(io::stdin()),
        false => Box::new(File::open(path)?),
    };
    let mut bytes = Vec::new();
    source.take(MOST_BYTES + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}
