//! What only the `purrser` program asks of the system.

use std::{io, os::unix::process::CommandExt, process::Command};

#[cfg(feature = "serve")]
use tokio::signal::unix::{Signal, SignalKind, signal};

/// Opens a file in the program that the user prefers for it.
pub const OPENER: &str = if cfg!(target_os = "macos") { "open" } else { "xdg-open" };

/// Turns this process into the command, under another name if one is given. It returns only if that fails.
pub fn replace_with(command: &mut Command, name: Option<&str>) -> io::Error {
    if let Some(name) = name {
        command.arg0(name);
    }
    command.exec()
}

/// SIGINT and SIGTERM, which from now on no longer end the process.
#[cfg(feature = "serve")]
pub struct StopRequests([Signal; 2]);

#[cfg(feature = "serve")]
impl StopRequests {
    /// It needs a running Tokio.
    pub fn listen() -> io::Result<Self> {
        Ok(Self([signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?]))
    }

    /// Waits for either.
    pub async fn next(&mut self) {
        let [interrupt, terminate] = &mut self.0;
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    }
}
