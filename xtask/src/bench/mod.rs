//! The benchmarks. Each part prints a Markdown table.

mod callers;
mod embedded;
mod fixture;
mod lifecycle;
mod reads;
mod scaling;
mod servers;
mod timing;
mod verbs;
mod walk;
mod wire;

use std::{env, path::PathBuf, process::Command};

use anyhow::{Context, Result, bail, ensure};

type Part = (&'static str, fn(&Settings) -> Result<()>);

const PARTS: &[Part] = &[
    ("verbs", verbs::run),
    ("reads", reads::run),
    ("scaling", scaling::run),
    ("servers", servers::run),
    ("lifecycle", lifecycle::run),
];

const OPTIONS: &str = "\
  --peer PROGRAM     also time this spec-kitty
  --missions DIR     a kitty-specs folder of real missions, in place of made-up ones
  --tree DIR         a real source tree, for checkpoints
  --runs N           repetitions (default 15)
  --no-build         use the release binaries and the npm package as they are";

pub struct Settings {
    /// The folder with the release binary, and `examples/`.
    pub binaries: PathBuf,
    pub peer: Option<PathBuf>,
    pub missions: Option<PathBuf>,
    pub tree: Option<PathBuf>,
    pub runs: usize,
}

impl Settings {
    pub fn purrser(&self) -> PathBuf {
        self.binaries.join("purrser")
    }
}

pub fn run(arguments: &[&str]) -> Result<()> {
    let binaries = env::current_exe()?.parent().context("no folder")?.with_file_name("release");
    let mut settings = Settings { binaries, peer: None, missions: None, tree: None, runs: 15 };
    let (mut chosen, mut builds, mut arguments) = (Vec::new(), true, arguments.iter());
    while let Some(&argument) = arguments.next() {
        let mut value = || arguments.next().with_context(|| format!("{argument} needs a value"));
        match argument {
            "--peer" => settings.peer = Some(value()?.into()),
            "--missions" => settings.missions = Some(value()?.into()),
            "--tree" => settings.tree = Some(value()?.into()),
            "--runs" => settings.runs = value()?.parse()?,
            "--no-build" => builds = false,
            name if PARTS.iter().any(|part| part.0 == name) => chosen.push(name),
            _ => bail!(
                "the parts are {:?}, and the options:\n{OPTIONS}",
                PARTS.iter().map(|part| part.0).collect::<Vec<_>>()
            ),
        }
    }
    if builds {
        let build =
            Command::new("cargo").args(["build", "--release", "--bin", "purrser", "--example", "call"]).status()?;
        ensure!(build.success(), "the build failed");
        for arguments in [&["ci", "--silent"][..], &["run", "--silent", "build"]] {
            ensure!(Command::new("npm").args(arguments).current_dir("web").status()?.success(), "npm failed");
        }
    }
    PARTS
        .iter()
        .filter(|(name, _)| chosen.is_empty() || chosen.contains(name))
        .try_for_each(|(_, part)| part(&settings))
}
