//! Threads that run calls. An idle one is reused; one that is stuck is simply never idle again.

use std::{
    sync::{
        Mutex, PoisonError,
        mpsc::{self, Receiver, Sender},
    },
    thread,
};

use anyhow::{Context, Result};

/// It is given a way to mark its thread idle, and does so before it replies.
type Task = Box<dyn FnOnce(&mut dyn FnMut()) + Send>;

static IDLE: Mutex<Vec<Sender<Task>>> = Mutex::new(Vec::new());
const MOST_IDLE: usize = 16;

/// Starts the work, which gives a value and what is left to free after it. If it panics, the channel closes with no value.
pub fn run<T: Send + 'static, Spent>(work: impl FnOnce() -> (T, Spent) + Send + 'static) -> Result<Receiver<T>> {
    let (reply, receiver) = mpsc::sync_channel(1);
    let task: Task = Box::new(move |mark_idle| {
        let (value, _spent) = work();
        mark_idle();
        // The caller may have stopped waiting.
        let _ = reply.send(value);
    });
    let idle = IDLE.lock().unwrap_or_else(PoisonError::into_inner).pop();
    match idle {
        Some(worker) => worker.send(task).ok().context("an idle worker has ended")?,
        None => drop(thread::Builder::new().name("purrser".into()).spawn(|| serve(task))?),
    }
    Ok(receiver)
}

fn serve(first: Task) {
    let mut next = Some(first);
    while let Some(task) = next {
        let (sender, receiver) = mpsc::channel();
        task(&mut || {
            let mut idle = IDLE.lock().unwrap_or_else(PoisonError::into_inner);
            if idle.len() < MOST_IDLE {
                idle.push(sender.clone());
            }
        });
        drop(sender);
        next = receiver.recv().ok();
    }
}
