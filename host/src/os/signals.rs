//! Passes Ctrl-C on to a child that has a session of its own, and so would not get it.

use std::{
    io,
    process::Child,
    sync::atomic::{AtomicBool, AtomicI32, Ordering::SeqCst},
};

use rustix::process::{Pid, Signal, kill_process_group};

static GROUP: AtomicI32 = AtomicI32::new(0);
static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// From now on, a signal to end this process is only noted, and ends the adopted child's group.
/// A second one kills the group.
pub fn relay() -> io::Result<()> {
    for signal in [Signal::INT, Signal::TERM, Signal::HUP] {
        // SAFETY: the action only uses atomics and `kill`, which are safe in a signal handler.
        unsafe { signal_hook_registry::register(signal.as_raw(), || end_group(INTERRUPTED.swap(true, SeqCst))) }?;
    }
    Ok(())
}

pub fn was_interrupted() -> bool {
    INTERRUPTED.load(SeqCst)
}

/// Names the child that signals go to, if there is one.
pub fn adopt(child: Option<&Child>) {
    GROUP.store(child.map_or(0, |child| child.id().cast_signed()), SeqCst);
    if was_interrupted() {
        end_group(false);
    }
}

fn end_group(by_force: bool) {
    if let Some(group) = Pid::from_raw(GROUP.load(SeqCst)) {
        // It may have ended by itself.
        let _ = kill_process_group(group, if by_force { Signal::KILL } else { Signal::TERM });
    }
}
