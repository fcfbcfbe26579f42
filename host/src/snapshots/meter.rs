//! Counts the work, lets the deadline grow with it, and reports progress.

use std::{
    io::{self, Read, Write},
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use super::objects::Hash;
use crate::{Options, Progress, WriteStep, call::Gate};

/// The slowest disk that counts as healthy.
const TIME_PER_PATH: Duration = Duration::from_millis(2);
const NANOS_PER_BYTE: u64 = 100;
/// Work that ends sooner than this shows no progress.
const QUIET_MILLIS: u64 = 500;
const PROGRESS_MILLIS: u64 = 100;
/// The most of a file that is in memory at once, for each thread.
pub const CHUNK: usize = 256 << 10;

pub struct Meter {
    options: Arc<Options>,
    gate: Arc<Gate>,
    began: Instant,
    patience: Instant,
    paths: AtomicU64,
    bytes: AtomicU64,
    next_report: AtomicU64,
}

impl Meter {
    pub fn new(options: Arc<Options>, gate: Arc<Gate>, patience: Instant) -> Self {
        Self {
            options,
            gate,
            began: Instant::now(),
            patience,
            paths: 0.into(),
            bytes: 0.into(),
            next_report: QUIET_MILLIS.into(),
        }
    }

    pub fn patience(&self) -> Instant {
        self.patience + self.gate.extension()
    }

    pub fn count_paths(&self, paths: usize) -> io::Result<()> {
        self.paths.fetch_add(paths as u64, Relaxed);
        self.earn(TIME_PER_PATH.mul_f64(paths as f64))
    }

    fn earn(&self, time: Duration) -> io::Result<()> {
        if self.options.timeout.is_none() {
            self.gate.extend(time);
        }
        let now = Instant::now();
        if let Some(report) = &self.options.progress {
            let millis = (now - self.began).as_millis() as u64;
            if self
                .next_report
                .fetch_update(Relaxed, Relaxed, |due| (millis >= due).then_some(millis + PROGRESS_MILLIS))
                .is_ok()
            {
                report(Progress { paths: self.paths.load(Relaxed), bytes: self.bytes.load(Relaxed) });
            }
        }
        if now < self.patience() { Ok(()) } else { Err(io::ErrorKind::TimedOut.into()) }
    }

    /// Streams up to `size` bytes, and gives their hash and their number.
    pub fn copy(&self, from: impl Read, mut to: impl Write, size: u64) -> io::Result<(Hash, u64)> {
        let (mut from, mut hasher) = (from.take(size), blake3::Hasher::new());
        let mut chunk = vec![0; size.min(CHUNK as u64) as usize];
        loop {
            let length = match from.read(&mut chunk) {
                Ok(0) => return Ok((hasher.finalize().into(), hasher.count())),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                length => length?,
            };
            hasher.update(&chunk[..length]);
            to.write_all(&chunk[..length])?;
            self.bytes.fetch_add(length as u64, Relaxed);
            self.earn(Duration::from_nanos(length as u64 * NANOS_PER_BYTE))?;
        }
    }

    pub fn observe(&self, step: WriteStep) -> io::Result<()> {
        self.options.observer.as_ref().map_or(Ok(()), |observer| observer(step))
    }

    /// Asks leave to make a change that can be seen.
    pub fn pass_gate(&self) -> io::Result<()> {
        if self.gate.pass() { Ok(()) } else { Err(io::ErrorKind::TimedOut.into()) }
    }
}
