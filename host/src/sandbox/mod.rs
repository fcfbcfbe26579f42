//! All that the component can reach during one call. It is not trusted with any of it.

mod bindings {
    wasmtime::component::bindgen!({ path: "wit", world: "capabilities" });
}
mod git;
mod memory;
mod project;
mod snapshots;
mod wasi;
mod writes;

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

pub use bindings::purrser::core as wit;
use wasmtime::component::{HasSelf, Linker};

use crate::{
    ErrorCode, Project,
    call::{Gate, Interruption},
    git::Repository,
    snapshots::Snapshots,
    store::Store,
};

pub struct Sandbox {
    pub gate: Arc<Gate>,
    pub memory: memory::MemoryCap,
    project: Project,
    repository: Option<Repository>,
    /// Opened when it is first needed.
    snapshots: Option<Snapshots>,
    store: Store,
    wasi: wasi::Wasi,
    /// Waiting ends here, a little before the call does, so that the component can still reply.
    patience: Instant,
    /// Asked of git once a call.
    signs_commits: Option<bool>,
    panic: Option<String>,
}

impl Sandbox {
    pub fn new(project: &Project, gate: Arc<Gate>, deadline: Instant, settle: bool) -> Result<Self, Interruption> {
        let reserve = (deadline.saturating_duration_since(Instant::now()) / 5).min(Duration::from_millis(500));
        let patience = deadline - reserve;
        let repository = Repository::find(&project.root);
        let mut store = Store::open(project, repository.as_ref(), gate.clone(), patience)?;
        if settle {
            store.begin()?;
        }
        let wasi = wasi::Wasi::new(project)?;
        let memory = memory::MemoryCap::new(project.options.memory);
        Ok(Self {
            gate,
            memory,
            project: project.clone(),
            repository,
            snapshots: None,
            store,
            wasi,
            patience,
            signs_commits: None,
            panic: None,
        })
    }

    pub fn add_to_linker(linker: &mut Linker<Self>) -> wasmtime::Result<()> {
        wasi::add_to_linker(linker)?;
        bindings::Capabilities::add_to_linker::<_, HasSelf<_>>(linker, |sandbox| sandbox)
    }

    pub fn may_write(&self) -> bool {
        self.project.options.grants.write
    }

    pub fn may_use_git(&self) -> bool {
        self.may_write() && self.project.options.grants.git && self.repository.is_some()
    }

    pub fn prefix(&self) -> &str {
        self.repository.as_ref().map_or("", |repository| &repository.prefix)
    }

    /// Ends the call's hold on the project.
    pub fn release(&mut self) {
        self.snapshots = None;
        self.store.release();
    }

    pub fn explain_trap(&mut self, trap: &anyhow::Error) -> Interruption {
        if self.memory.was_reached() {
            let message = format!("The call needs more than its {} MiB of memory.", self.project.options.memory >> 20);
            return Interruption::new(ErrorCode::InputTooLarge, message);
        }
        let cause = self.panic.take().unwrap_or_else(|| format!("{trap:#}"));
        Interruption::new(ErrorCode::InternalError, format!("The component stopped: {cause}."))
    }
}

impl wit::diagnostics::Host for Sandbox {
    fn panicked(&mut self, message: String) {
        self.panic = Some(message);
    }
}
