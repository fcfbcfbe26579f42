//! Builds the committed components, byte for byte the same wherever they are built.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use anyhow::{Context, Result, ensure};

use crate::fingerprint;

const COMPILER: &str = "1.96.0";
const TARGET: &str = "wasm32-unknown-unknown";
/// Vectors speed up searching and copying. Shuffling them is slow on a baseline x86-64, so what would shuffle is off.
const VECTORS: [&str; 4] =
    ["-Ctarget-feature=+simd128", "-Cno-vectorize-loops", "-Cno-vectorize-slp", "--cfg=sha2_backend=\"soft\""];
/// Each guest crate, and where its component is kept.
const COMPONENTS: [(&str, &str); 2] =
    [("purrser-guest", "host/component/purrser.wasm"), ("probe-guest", "tests/probe/precompiled/probe.wasm")];

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Release,
    /// Barely optimised, for trying a change. The freshness test refuses it, so it cannot be shipped.
    Quick,
    Check,
}

pub fn build(mode: Mode) -> Result<()> {
    let sources = fingerprint::of_sources(Path::new("."))?;
    for (package, path) in COMPONENTS {
        if mode != Mode::Quick || package == COMPONENTS[0].0 {
            store(path, &compile(package, if mode == Mode::Quick { "guest-quick" } else { "guest" })?, mode)?;
        }
    }
    let mut schemas = guest_cargo()?;
    schemas.args(["run", "--quiet", "--locked", "--package", "purrser-guest", "--example", "reply_schemas"]);
    let schemas = schemas.env("CARGO_PROFILE_DEV_OPT_LEVEL", "0").stderr(Stdio::inherit()).output()?;
    ensure!(schemas.status.success(), "the reply schemas could not be generated");
    store("host/component/replies.json", &schemas.stdout, mode)?;
    store(fingerprint::RECORDED, if mode == Mode::Quick { "a quick build\n" } else { &sources }.as_bytes(), mode)
}

fn store(path: &str, bytes: &[u8], mode: Mode) -> Result<()> {
    if fs::read(path).is_ok_and(|stored| stored == bytes) {
        return Ok(());
    }
    ensure!(mode != Mode::Check, "{path} is not what its sources give. Run `cargo xtask component`.");
    println!("wrote {path} ({} bytes)", bytes.len());
    Ok(fs::write(path, bytes)?)
}

fn compile(package: &str, profile: &str) -> Result<Vec<u8>> {
    let cargo_home = env::var_os("CARGO_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".cargo")));
    let registries = fs::read_dir(cargo_home.context("no CARGO_HOME")?.join("registry/src"))?;
    // Paths end up in panic messages, and must not depend on the machine.
    let mut flags = vec![format!("--remap-path-prefix={}=.", env::current_dir()?.display())];
    for registry in registries {
        flags.push(format!("--remap-path-prefix={}=crates", registry?.path().display()));
    }
    flags.extend(VECTORS.map(String::from));
    let mut cargo = guest_cargo()?;
    cargo.args(["rustc", "--locked", "--lib", "--crate-type", "cdylib"]);
    cargo.args(["--package", package, "--profile", profile, "--target", TARGET]);
    ensure!(cargo.env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f")).status()?.success(), "{package} did not build");

    let module = fs::read(guest_target().join(TARGET).join(profile).join(package.replace('-', "_") + ".wasm"))?;
    wit_component::ComponentEncoder::default().module(&module)?.validate(true).encode()
}

/// The pinned compiler: from `PURRSER_GUEST_TOOLCHAIN` if that names its folder, else from rustup.
fn guest_cargo() -> Result<Command> {
    let tool = |name: &str| match env::var_os("PURRSER_GUEST_TOOLCHAIN") {
        Some(folder) => {
            let mut command = Command::new(Path::new(&folder).join("bin").join(name));
            command.env("RUSTC", Path::new(&folder).join("bin/rustc"));
            command
        }
        None => {
            let mut command = Command::new("rustup");
            command.args(["run", COMPILER, name]);
            command
        }
    };
    let version = tool("rustc").arg("--version").output().map(|output| output.stdout).unwrap_or_default();
    ensure!(
        version.starts_with(format!("rustc {COMPILER} ").as_bytes()),
        "the component needs Rust {COMPILER}: run `rustup toolchain install {COMPILER} --target {TARGET}`, \
         or set PURRSER_GUEST_TOOLCHAIN to such a toolchain's folder"
    );
    let mut cargo = tool("cargo");
    cargo.env("CARGO_TARGET_DIR", guest_target()).env_remove("RUSTFLAGS").env_remove("CARGO_INCREMENTAL");
    Ok(cargo)
}

fn guest_target() -> PathBuf {
    PathBuf::from(env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into())).join("guest-toolchain")
}
