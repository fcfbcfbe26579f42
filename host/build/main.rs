//! Derives the verb catalog from the WIT, and compiles the component to machine code.

mod catalog;
#[path = "../src/runtime/config.rs"]
mod config;
mod declarations;
mod requests;

use std::{env, fs, path::PathBuf};

fn main() -> anyhow::Result<()> {
    println!("cargo::rerun-if-changed=wit");
    println!("cargo::rerun-if-changed=component/purrser.wasm");
    let out = PathBuf::from(env::var("OUT_DIR")?);

    let contract = declarations::read("wit")?;
    fs::write(out.join("catalog.rs"), catalog::render(&contract)?)?;
    fs::write(out.join("requests.rs"), requests::render(&contract)?)?;

    let mut config = config::engine_config();
    // Naming the target selects its baseline CPU, so the binary runs on other machines too.
    config.target(&env::var("TARGET")?)?;
    let machine_code = wasmtime::Engine::new(&config)?.precompile_component(&fs::read("component/purrser.wasm")?)?;
    Ok(fs::write(out.join("purrser.cwasm"), machine_code)?)
}
