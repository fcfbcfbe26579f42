use std::{
    sync::{Mutex, MutexGuard, PoisonError},
    time::Duration,
};

/// Settles the race between a worker that wants to change the project and a caller that gives up.
///
/// Once the gate is closed nothing new begins. So if nothing had begun, the caller can say that
/// nothing was written, and that stays true.
#[derive(Default)]
pub struct Gate(Mutex<State>);

#[derive(Default)]
struct State {
    began: bool,
    closed: bool,
    abandoned: bool,
    extension: Duration,
    receipt: Option<String>,
}

impl Gate {
    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Asks leave to change the project.
    pub fn pass(&self) -> bool {
        let mut state = self.state();
        state.began |= !state.closed;
        !state.closed
    }

    /// Refuses all further changes, and says whether any had begun.
    pub fn close(&self) -> bool {
        let mut state = self.state();
        state.closed = true;
        state.began
    }

    /// Also tells the component to stop, at its next pause.
    pub fn abandon(&self) {
        let mut state = self.state();
        (state.closed, state.abandoned) = (true, true);
    }

    pub fn is_abandoned(&self) -> bool {
        self.state().abandoned
    }

    /// Moves the deadline, for work that grows with the project.
    pub fn extend(&self, time: Duration) {
        self.state().extension += time;
    }

    pub fn extension(&self) -> Duration {
        self.state().extension
    }

    /// Keeps the first receipt of a call: that is the verb's own change, and the rest is tidying.
    pub fn keep_receipt(&self, receipt: String) {
        if !receipt.is_empty() {
            self.state().receipt.get_or_insert(receipt);
        }
    }

    pub fn receipt(&self) -> Option<String> {
        self.state().receipt.clone()
    }
}
