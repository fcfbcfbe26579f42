//! The WASI that the component gets: read-only state folders, a clock and random bytes.
//! Sockets, the environment and standard streams are not linked at all.

use std::{
    iter,
    path::Path,
    time::{Duration, UNIX_EPOCH},
};

use wasmtime::component::{HasData, Linker, ResourceTable};
use wasmtime_wasi::{
    Deterministic, FsPerms, HostWallClock, WasiCtx, WasiCtxView, WasiView,
    clocks::{WasiClocks, WasiClocksView},
    filesystem::{WasiFilesystem, WasiFilesystemView},
    p2::bindings::{clocks, filesystem, random, sync},
    random::WasiRandom,
};

use super::Sandbox;
use crate::{ErrorCode, Project, call::Interruption, store::layout::STATE_FOLDERS};

pub struct Wasi {
    context: WasiCtx,
    table: ResourceTable,
    folders: Vec<String>,
}

impl Wasi {
    pub fn new(project: &Project) -> Result<Self, Interruption> {
        let mut builder = WasiCtx::builder();
        if let Some(time) = project.options.clock {
            builder.wall_clock(FixedClock(time.duration_since(UNIX_EPOCH).unwrap_or_default()));
        }
        if let Some(seed) = project.options.seed {
            let mut random = fastrand::Rng::with_seed(seed);
            builder.secure_random(Deterministic::new(iter::repeat_with(|| random.u8(..)).take(4099).collect()));
        }
        let folders = STATE_FOLDERS.map(String::from).into();
        let mut wasi = Self { context: builder.build(), table: ResourceTable::new(), folders };
        wasi.reopen(&project.root).map_err(|message| Interruption::new(ErrorCode::PathRefused, message))?;
        Ok(wasi)
    }

    pub fn reveal(&mut self, root: &Path, folder: String) -> Result<(), String> {
        is_plain_folder(root, &folder)?;
        if !self.folders.contains(&folder) {
            self.folders.push(folder);
        }
        self.reopen(root)
    }

    /// Opens the folders that exist now.
    pub fn reopen(&mut self, root: &Path) -> Result<(), String> {
        let mut builder = WasiCtx::builder();
        builder.allow_blocking_current_thread(true);
        for folder in &self.folders {
            if is_plain_folder(root, folder)? {
                let opened = builder.preopened_dir(root.join(folder), folder, FsPerms::ReadOnly);
                opened.map_err(|error| format!("{folder} cannot be opened: {error}."))?;
            }
        }
        *self.context.filesystem() = builder.build().filesystem().clone();
        Ok(())
    }
}

/// Whether the folder exists. A link on the way is refused: it could lead anywhere, even to `.git`.
fn is_plain_folder(root: &Path, folder: &str) -> Result<bool, String> {
    let mut path = root.to_owned();
    for name in folder.split('/') {
        path.push(name);
        match path.symlink_metadata() {
            Ok(found) if found.is_dir() => {}
            Ok(found) if found.is_symlink() => {
                return Err(format!("{} is a symbolic link. Put a real folder in its place.", path.display()));
            }
            _ => return Ok(false),
        }
    }
    Ok(true)
}

struct FixedClock(Duration);

impl HostWallClock for FixedClock {
    fn resolution(&self) -> Duration {
        Duration::from_micros(1)
    }

    fn now(&self) -> Duration {
        self.0
    }
}

impl WasiView for Sandbox {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.wasi.context, table: &mut self.wasi.table }
    }
}

struct Resources;

impl HasData for Resources {
    type Data<'a> = &'a mut ResourceTable;
}

pub fn add_to_linker(linker: &mut Linker<Sandbox>) -> wasmtime::Result<()> {
    sync::io::error::add_to_linker::<_, Resources>(linker, |sandbox| &mut sandbox.wasi.table)?;
    sync::io::streams::add_to_linker::<_, Resources>(linker, |sandbox| &mut sandbox.wasi.table)?;
    sync::filesystem::types::add_to_linker::<_, WasiFilesystem>(linker, Sandbox::filesystem)?;
    filesystem::preopens::add_to_linker::<_, WasiFilesystem>(linker, Sandbox::filesystem)?;
    clocks::wall_clock::add_to_linker::<_, WasiClocks>(linker, Sandbox::clocks)?;
    random::random::add_to_linker::<_, WasiRandom>(linker, |sandbox| sandbox.wasi.context.random())
}
