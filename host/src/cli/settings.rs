//! The flags that every verb shares, and the project that they select.

use std::{env, io, path::PathBuf, time::Duration};

use clap::{Arg, ArgMatches, value_parser};
use purrser::{Options, Project};

pub const FLAGS: [&str; 3] = ["project", "timeout", "fuel"];

pub fn arguments() -> [Arg; 3] {
    let [project, timeout, fuel] = FLAGS.map(|name| Arg::new(name).long(name).help_heading("For every verb"));
    [
        project
            .value_name("DIR")
            .value_parser(value_parser!(PathBuf))
            .help("The project. Default: $SPECIFY_REPO_ROOT, else the one around the working directory"),
        timeout.value_name("SECONDS").value_parser(seconds).help(
            "The time limit. Default: 30, 600 to make or merge worktrees, and from 5 for checkpoints, by their size",
        ),
        fuel.value_name("N").value_parser(value_parser!(u64)).help("The limit on WebAssembly instructions"),
    ]
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds.filter(|seconds| !seconds.is_zero()).ok_or("give a number of seconds above 0")
}

pub fn options(matches: &ArgMatches) -> Options {
    let defaults = Options::default();
    Options {
        timeout: matches.get_one("timeout").copied(),
        fuel: matches.get_one("fuel").copied().unwrap_or(defaults.fuel),
        merge_driver: env::current_exe().unwrap_or(defaults.merge_driver),
        ..Options::default()
    }
}

pub fn project(matches: &ArgMatches) -> io::Result<Project> {
    let named_by_host = || env::var_os("SPECIFY_REPO_ROOT").filter(|folder| !folder.is_empty()).map(PathBuf::from);
    let project = match matches.get_one::<PathBuf>("project") {
        Some(folder) => Project::open(folder),
        None => Project::discover(named_by_host().map_or_else(env::current_dir, Ok)?),
    };
    Ok(project?.with(options(matches)))
}
