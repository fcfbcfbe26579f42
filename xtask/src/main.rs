//! The project's own chores: `cargo xtask COMMAND`.

mod component;
mod fingerprint;

use std::{env, path::Path};

use anyhow::{Context, Result, bail};

const USAGE: &str = "\
cargo xtask component [--quick | --check]   rebuild the committed component, or compare it with a fresh build";

fn main() -> Result<()> {
    // Cargo sets this at run time too, which keeps a shared target folder honest.
    let manifest = env::var("CARGO_MANIFEST_DIR").context("run this through `cargo xtask`")?;
    env::set_current_dir(Path::new(&manifest).join(".."))?;
    let arguments: Vec<String> = env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["component"] => component::build(component::Mode::Release),
        ["component", "--quick"] => component::build(component::Mode::Quick),
        ["component", "--check"] => component::build(component::Mode::Check),
        _ => bail!("usage:\n{USAGE}"),
    }
}
