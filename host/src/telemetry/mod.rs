//! Reports what the task lifecycle did, as JSON log lines and over OTLP. It is all read off the
//! reply, so nothing is reported that did not happen.

mod log;
#[cfg(feature = "telemetry")]
mod otlp;

use std::{
    io::{self, Write},
    time::Duration,
};

use crate::{Envelope, catalog::Verb};

const SKILL: &str = "lifecycle-orchestrator";

pub(crate) fn report(verb: &Verb, reply: &Envelope, elapsed: Duration) {
    if verb.group == "lifecycle" {
        log::write(verb, reply, elapsed);
        #[cfg(feature = "telemetry")]
        otlp::record(&reply.data["data"]);
    }
}

/// Sends the traces and metrics that still wait. Call it before the process ends.
///
/// It gives a collector a quarter of a second, and does nothing if there is nothing to send.
pub fn flush() {
    #[cfg(feature = "telemetry")]
    otlp::flush(Duration::from_millis(250));
}

/// One write, so that the lines of parallel calls do not mix. A closed stderr fails no request.
fn print(line: &str) {
    let _ = io::stderr().write_all(format!("{line}\n").as_bytes());
}
