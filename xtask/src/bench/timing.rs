//! Measuring, and showing what was measured.

use std::{
    process::{Command, Stdio},
    time::Instant,
};

use anyhow::{Context, Result};

/// The work's result, and the milliseconds that it took.
pub fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<(T, f64)> {
    let began = Instant::now();
    let value = work()?;
    Ok((value, began.elapsed().as_secs_f64() * 1000.0))
}

/// `share` is 0.5 for the median, and 1 for the worst.
pub fn quantile(samples: &[f64], share: f64) -> f64 {
    let mut sorted = samples.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted[((sorted.len() - 1) as f64 * share).round() as usize]
}

/// The median of several samples.
pub fn median_of(runs: usize, mut sample: impl FnMut() -> Result<f64>) -> Result<f64> {
    Ok(quantile(&(0..runs).map(|_| sample()).collect::<Result<Vec<_>>>()?, 0.5))
}

/// The command's peak resident memory in MB, from GNU time.
pub fn peak_memory(command: &Command) -> Result<f64> {
    let mut time = Command::new("time");
    time.args(["-f", "%M"]).arg(command.get_program()).args(command.get_args()).stdout(Stdio::null());
    time.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    let output =
        time.current_dir(command.get_current_dir().unwrap_or(".".as_ref())).output().context("GNU time is needed")?;
    Ok(String::from_utf8_lossy(&output.stderr).lines().last().unwrap_or_default().parse::<f64>()? / 1024.0)
}

/// About three significant digits.
pub fn figure(value: f64) -> String {
    let decimals = [100.0, 1.0].iter().position(|floor| value >= *floor).unwrap_or(2);
    format!("{value:.decimals$}")
}

pub fn header(title: &str, columns: &[&str]) {
    println!("\n## {title}\n\n| {} |\n|{}", columns.join(" | "), "---|".repeat(columns.len()));
}

pub fn row(cells: impl IntoIterator<Item = String>) {
    println!("| {} |", cells.into_iter().collect::<Vec<_>>().join(" | "));
}
