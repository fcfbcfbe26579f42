//! `purrser completions`: a script that teaches a shell the commands and their flags.

use anyhow::Context;
use clap::{Arg, Command, value_parser};
use clap_complete::Shell;

use super::show;
use crate::tools::Tool;

pub const COMPLETIONS: Tool = Tool {
    name: "completions",
    command: || {
        let shell = Arg::new("shell").value_name("SHELL").required(true).value_parser(value_parser!(Shell));
        Command::new("completions").about("Prints a completion script for a shell").arg(shell)
    },
    run: |matches| {
        let shell: Shell = *matches.get_one("shell").context("no shell")?;
        let mut script = Vec::new();
        clap_complete::generate(shell, &mut crate::whole_command(), "purrser", &mut script);
        show(script)
    },
};
