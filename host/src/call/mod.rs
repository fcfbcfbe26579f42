//! One call: a fresh instance on a worker thread, under a deadline.
//!
//! Fuel stops the component, but not a host function that is blocked. So the caller's
//! thread keeps the time, and a [`Gate`] settles whether an abandoned worker may still write.

mod gate;
mod values;
mod workers;

use std::{
    pin::pin,
    sync::{Arc, mpsc::RecvTimeoutError},
    task::{Context, Poll, Waker},
    time::{Duration, Instant},
};

use anyhow::{Context as _, Result};
pub use gate::Gate;
use serde_json::Value;
use wasmtime::{Store, Trap, component::Val};

use crate::{
    Envelope, ErrorCode, Grants, Options, Project, Runtime,
    catalog::{Access, CONTRACT_VERSION, Verb},
    sandbox::Sandbox,
};

/// How long a call that has begun to change the project may overrun, to finish and say so.
const GRACE: Duration = Duration::from_millis(500);
/// The time and the fuel kept back for a last look at the disk.
const LAST_LOOK: (Duration, u64) = (Duration::from_secs(1), 20_000_000_000);

/// About a millisecond of work. Pausing by fuel stops a component as epochs would, without a second check in every loop.
const FUEL_SLICE: u64 = 5_000_000;

/// Why the component gave no reply.
#[derive(Debug)]
pub struct Interruption {
    pub code: ErrorCode,
    pub message: String,
}

impl Interruption {
    pub fn new(code: ErrorCode, message: impl Into<String>) -> Self {
        Self { code, message: message.into() }
    }
}

/// What a worker is asked to do.
struct Job {
    project: Project,
    interface: String,
    function: &'static str,
    arguments: Vec<Val>,
    /// False for the last look, which must not wait for the lock of the call that it follows.
    settle: bool,
}

pub fn call(project: &Project, verb: &'static Verb, request: Value) -> Envelope {
    let request = match values::request(verb, request) {
        Ok(request) => request,
        Err(refusal) => return Envelope::failure(verb.name, refusal.code, refusal.message),
    };
    let project = match verb.access {
        Access::Read => project.with(Options { grants: Grants::READ, ..project.options().clone() }),
        Access::Write | Access::Worktree => project.clone(),
    };
    let gate = Arc::new(Gate::default());
    let timeout = project.options.timeout.unwrap_or(verb.default_timeout());
    let job = Job {
        project: project.clone(),
        interface: verb.interface.to_owned(),
        function: verb.name,
        arguments: vec![request],
        settle: true,
    };
    supervise(job, &gate, timeout).unwrap_or_else(|interruption| last_look(&project, verb, &gate, interruption))
}

fn supervise(job: Job, gate: &Arc<Gate>, timeout: Duration) -> Result<Envelope, Interruption> {
    let internal = |error: anyhow::Error| Interruption::new(ErrorCode::InternalError, format!("{error:#}"));
    // The first call loads it here, because a new thread's heap is slow to grow.
    let runtime = Runtime::of(&job.project).map_err(internal)?;
    let deadline = Instant::now() + timeout.min(Duration::from_secs(u32::MAX.into()));
    let worker_gate = gate.clone();
    let reply = workers::run(move || {
        let mut instance = None;
        (work(&runtime, job, worker_gate, deadline, &mut instance), instance)
    })
    .map_err(internal)?;

    let time_left = || (deadline + gate.extension()).saturating_duration_since(Instant::now());
    let mut outcome = reply.recv_timeout(time_left());
    while matches!(outcome, Err(RecvTimeoutError::Timeout)) && !time_left().is_zero() {
        outcome = reply.recv_timeout(time_left());
    }
    if matches!(outcome, Err(RecvTimeoutError::Timeout)) && gate.close() {
        outcome = reply.recv_timeout(GRACE);
    }
    outcome.unwrap_or_else(|error| {
        gate.abandon();
        Err(match error {
            RecvTimeoutError::Timeout => {
                let message =
                    format!("The call took more than {} s. Allow more with --timeout.", timeout.as_secs_f64());
                Interruption::new(ErrorCode::DeadlineExceeded, message)
            }
            RecvTimeoutError::Disconnected => Interruption::new(ErrorCode::InternalError, "A host function panicked."),
        })
    })
}

/// It leaves the instance in `spent`, so that the caller need not wait while its memory is unmapped.
fn work(
    runtime: &Runtime,
    job: Job,
    gate: Arc<Gate>,
    deadline: Instant,
    spent: &mut Option<Store<Sandbox>>,
) -> Result<Envelope, Interruption> {
    let sandbox = Sandbox::new(&job.project, gate.clone(), deadline, job.settle)?;
    let _executor = runtime.executor.enter();
    let fuel = job.project.options.fuel;
    let store = spent.insert(Store::new(runtime.linked.engine(), sandbox));
    let outcome = until_abandoned(run(runtime, store, job), &gate);
    store.data_mut().release();
    outcome.map_err(|error| match error.downcast_ref() {
        Some(Trap::OutOfFuel) => {
            let message = format!("The call used up its {fuel} units of fuel. Allow more with --fuel.");
            Interruption::new(ErrorCode::FuelExhausted, message)
        }
        _ => store.data_mut().explain_trap(&error),
    })
}

/// The component pauses after each [`FUEL_SLICE`], and never waits for anything else.
fn until_abandoned(call: impl Future<Output = Result<Envelope>>, gate: &Gate) -> Result<Envelope> {
    let mut call = pin!(call);
    while !gate.is_abandoned() {
        if let Poll::Ready(outcome) = call.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            return outcome;
        }
    }
    anyhow::bail!("the call was abandoned")
}

async fn run(runtime: &Runtime, store: &mut Store<Sandbox>, job: Job) -> Result<Envelope> {
    store.limiter(|sandbox| &mut sandbox.memory);
    store.set_fuel(job.project.options.fuel)?;
    store.fuel_async_yield_interval(Some(FUEL_SLICE))?;

    let component = runtime.linked.component();
    let export = component
        .get_export_index(None, &job.interface)
        .and_then(|interface| component.get_export_index(Some(&interface), job.function));
    let instance = runtime.linked.instantiate_async(&mut *store).await?;
    let function = export.and_then(|export| instance.get_func(&mut *store, export));
    let function = function.with_context(|| format!("the component lacks {}", job.function))?;

    let mut arguments = job.arguments;
    arguments.insert(0, values::context(&job.project, store.data()));
    let mut results = [Val::Bool(false)];
    function.call_async(&mut *store, &arguments, &mut results).await?;
    let [reply] = results;
    values::envelope(reply).context("the component's reply is malformed")
}

/// Lets a fresh instance compare the disk with what the interrupted one meant to write.
fn last_look(project: &Project, verb: &Verb, gate: &Gate, interruption: Interruption) -> Envelope {
    let began = gate.close();
    let confirmed = gate.receipt().and_then(|receipt| {
        let (timeout, fuel) = LAST_LOOK;
        let job = Job {
            project: project.with(Options { grants: Grants::READ, fuel, ..project.options().clone() }),
            interface: format!("purrser:core/recovery@{CONTRACT_VERSION}"),
            function: "confirm",
            arguments: vec![Val::String(receipt), values::interruption(&interruption, began)],
            settle: false,
        };
        supervise(job, &Arc::default(), timeout).ok()
    });
    confirmed.unwrap_or_else(|| {
        let Interruption { code, message } = interruption;
        if began {
            let message =
                format!("{message} It had begun to change the project: read the state, then repeat the call.");
            Envelope::failure(verb.name, ErrorCode::OutcomeUnknown, message)
        } else {
            Envelope::failure(verb.name, code, message)
        }
    })
}
