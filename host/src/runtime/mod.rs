//! The component, loaded and linked once for the whole process.

mod config;

use std::{
    ptr::NonNull,
    sync::{Arc, LazyLock},
};

use anyhow::{Result, anyhow};
use wasmtime::{
    Engine,
    component::{Component, InstancePre, Linker},
};

use crate::{Project, os, sandbox::Sandbox};

/// The machine code runs where the linker put it, so it must have whole pages to itself.
#[repr(C, align(16384))]
struct Pages<T>(T);

const LENGTH: usize = include_bytes!(concat!(env!("OUT_DIR"), "/purrser.cwasm")).len();
static MACHINE_CODE: Pages<[u8; LENGTH]> = Pages(*include_bytes!(concat!(env!("OUT_DIR"), "/purrser.cwasm")));

/// A component that is ready to be instantiated.
pub struct Runtime {
    pub(crate) linked: InstancePre<Sandbox>,
    /// WASI's blocking calls look for a Tokio runtime, and would otherwise start a threaded one.
    pub(crate) executor: tokio::runtime::Handle,
}

impl Runtime {
    pub(crate) fn of(project: &Project) -> Result<Arc<Self>> {
        static SHARED: LazyLock<Result<Arc<Runtime>>> = LazyLock::new(|| Runtime::embedded().map(Arc::new));
        project.runtime.clone().map_or_else(|| SHARED.as_ref().cloned().map_err(|error| anyhow!("{error:#}")), Ok)
    }

    fn embedded() -> Result<Self> {
        let mut config = config::engine_config();
        if !os::InPlaceCode::suits(&MACHINE_CODE.0) {
            // SAFETY: the build script made these bytes with the same Wasmtime and settings.
            return unsafe { Self::from_precompiled(&MACHINE_CODE.0) };
        }
        let engine = Engine::new(config.with_custom_code_memory(Some(Arc::new(os::InPlaceCode))))?;
        // SAFETY: as above, and a static is never changed or freed.
        Self::link(&unsafe { Component::deserialize_raw(&engine, NonNull::from(&MACHINE_CODE.0[..])) }?)
    }

    /// Loads another component.
    ///
    /// # Safety
    /// The bytes are run as machine code. They must come from `Engine::precompile_component`.
    pub unsafe fn from_precompiled(machine_code: &[u8]) -> Result<Self> {
        let engine = Engine::new(&config::engine_config())?;
        // SAFETY: the caller vouches for the bytes.
        Self::link(&unsafe { Component::deserialize(&engine, machine_code) }?)
    }

    fn link(component: &Component) -> Result<Self> {
        static EXECUTOR: LazyLock<tokio::runtime::Runtime> =
            LazyLock::new(|| tokio::runtime::Builder::new_current_thread().build().expect("it opens nothing"));
        let mut linker = Linker::new(component.engine());
        Sandbox::add_to_linker(&mut linker)?;
        Ok(Self { linked: linker.instantiate_pre(component)?, executor: EXECUTOR.handle().clone() })
    }
}
