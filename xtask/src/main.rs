//! The project's own chores: `cargo xtask COMMAND`.

mod bench;
mod component;
mod fingerprint;

use std::{env, path::Path, process::Command};

use anyhow::{Context, Result, bail, ensure};

const USAGE: &str = "\
cargo xtask component [--quick | --check]   rebuild the committed component, or compare it with a fresh build
cargo xtask reference                       rewrite docs/reference.md
cargo xtask bench [PART...] [OPTION...]     run the benchmarks; `cargo xtask bench --help` lists them";

fn main() -> Result<()> {
    // Cargo sets this at run time too, which keeps a shared target folder honest.
    let manifest = env::var("CARGO_MANIFEST_DIR").context("run this through `cargo xtask`")?;
    env::set_current_dir(Path::new(&manifest).join(".."))?;
    let arguments: Vec<String> = env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["component"] => component::build(component::Mode::Release),
        ["component", "--quick"] => component::build(component::Mode::Quick),
        ["component", "--check"] => component::build(component::Mode::Check),
        ["reference"] => write_reference(),
        ["bench", ref rest @ ..] => bench::run(rest),
        _ => bail!("usage:\n{USAGE}"),
    }
}

/// The test that checks the page is also what writes it.
fn write_reference() -> Result<()> {
    let mut test = Command::new("cargo");
    test.args(["test", "--test", "end_to_end", "the_reference_page"]).env("PURRSER_WRITE_REFERENCE", "1");
    ensure!(test.status()?.success(), "the reference could not be written");
    Ok(())
}
