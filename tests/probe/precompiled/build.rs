#[path = "../../../host/src/runtime/config.rs"]
mod config;

use std::{env, fs, path::Path};

fn main() -> anyhow::Result<()> {
    println!("cargo::rerun-if-changed=probe.wasm");
    let engine = wasmtime::Engine::new(config::engine_config().target(&env::var("TARGET")?)?)?;
    Ok(fs::write(
        Path::new(&env::var("OUT_DIR")?).join("probe.cwasm"),
        engine.precompile_component(&fs::read("probe.wasm")?)?,
    )?)
}
