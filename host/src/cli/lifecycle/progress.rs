//! One line on the terminal, which long work keeps up to date.

use std::{
    io::{self, IsTerminal, Write},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use purrser::{Progress, ProgressObserver};

const ERASE_LINE: &str = "\r\x1b[K";
static IS_SHOWN: AtomicBool = AtomicBool::new(false);

pub fn on_terminal() -> Option<ProgressObserver> {
    io::stderr().is_terminal().then(|| Arc::new(show) as ProgressObserver)
}

fn show(Progress { paths, bytes }: Progress) {
    IS_SHOWN.store(true, Relaxed);
    let _ = write!(io::stderr(), "{ERASE_LINE}{paths} paths, {} MB read", bytes / 1_000_000);
}

pub fn clear() {
    if IS_SHOWN.swap(false, Relaxed) {
        let _ = write!(io::stderr(), "{ERASE_LINE}");
    }
}
