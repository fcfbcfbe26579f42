//! The subcommands that are not verbs. They print plain text, and their errors go to stderr.

use std::{ffi::OsString, fs, path::PathBuf, process::ExitCode};

use anyhow::{Context, Result};
use clap::{Arg, ArgMatches, Command, value_parser};

use crate::terminal;

pub struct Tool {
    pub name: &'static str,
    pub command: fn() -> Command,
    pub run: fn(&ArgMatches) -> Result<ExitCode>,
}

pub static TOOLS: &[Tool] = &[
    terminal::BOARD,
    terminal::GRAPH,
    #[cfg(feature = "serve")]
    crate::serve::DASHBOARD,
    #[cfg(feature = "serve")]
    crate::serve::SERVE,
    #[cfg(feature = "mcp")]
    crate::mcp::MCP,
    terminal::SCHEMA,
    terminal::COMPLETIONS,
    COMPONENT,
];

pub fn named(name: &str) -> Option<&'static Tool> {
    TOOLS.iter().find(|tool| tool.name == name)
}

impl Tool {
    pub fn main(&self, arguments: Vec<OsString>) -> ExitCode {
        let command = (self.command)().bin_name(format!("purrser {}", self.name)).no_binary_name(true);
        (self.run)(&command.get_matches_from(arguments)).unwrap_or_else(|error| {
            eprintln!("purrser {}: {error:#}", self.name);
            ExitCode::FAILURE
        })
    }
}

const COMPONENT: Tool = Tool {
    name: "component",
    command: || {
        let folder = Arg::new("folder").required(true).value_parser(value_parser!(PathBuf)).help("Where to write them");
        Command::new("component").about("Writes out purrser.wasm and its WIT, for another host").arg(folder)
    },
    run: |matches| {
        let folder: &PathBuf = matches.get_one("folder").context("no folder")?;
        let write_all = || {
            fs::create_dir_all(folder.join("wit"))?;
            fs::write(folder.join("purrser.wasm"), purrser::COMPONENT)?;
            purrser::catalog::WIT.iter().try_for_each(|(name, text)| fs::write(folder.join("wit").join(name), text))
        };
        write_all().with_context(|| folder.display().to_string())?;
        Ok(ExitCode::SUCCESS)
    },
};
