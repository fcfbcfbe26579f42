//! The task lifecycle as whole processes: against its time budgets, beside git, and as a tree grows.

use std::{
    fs::{self, File},
    io::Write,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::{
    Settings,
    callers::{Caller, CommandLine},
    fixture,
    timing::{figure, header, median_of, peak_memory, quantile, row, timed},
};

const CHANGED_FILES: usize = 10;
const SOURCE_BYTES: usize = 12_000;
/// Enough for a 99th percentile.
const BUDGET_RUNS: usize = 200;
/// A first checkpoint copies the whole tree, so it is repeated less.
const FIRST_RUNS: usize = 5;

pub fn run(settings: &Settings) -> Result<()> {
    budgets(settings)?;
    beside_git(settings)?;
    growth(settings)?;
    large_file(settings)
}

struct Task {
    _folder: tempfile::TempDir,
    root: PathBuf,
    cli: CommandLine,
    /// The files that edits choose from.
    files: Vec<PathBuf>,
    edits: usize,
}

impl Task {
    fn made_up(settings: &Settings, files: usize, bytes: usize) -> Result<Self> {
        Self::new(settings, |root| {
            (0..files).try_for_each(|n| {
                let folder = root.join(format!("part{}/module{}", n / 400, n / 20 % 20));
                fs::create_dir_all(&folder)?;
                Ok(fs::write(folder.join(format!("file{n}.rs")), format!("// {n:06}\n").repeat(bytes / 10))?)
            })
        })
    }

    fn new(settings: &Settings, fill: impl FnOnce(&Path) -> Result<()>) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let root = folder.path().canonicalize()?.join("project");
        fs::create_dir(&root)?;
        fill(&root)?;
        let mut task = Self {
            cli: CommandLine::new(&settings.purrser(), &root),
            root,
            _folder: folder,
            files: Vec::new(),
            edits: 0,
        };
        task.start_afresh()?;
        let saved = task.call("checkpoint", json!({}))?.0["checkpoint"]["files"].take();
        task.files = serde_json::from_value(saved)?;
        task.files.retain(|path| task.root.join(path).is_file() && !path.ends_with(".gitignore"));
        Ok(task)
    }

    fn start_afresh(&mut self) -> Result<()> {
        remove(&self.root.join(".agent"))?;
        // So that the project is this folder, whatever is around it.
        fs::create_dir_all(self.root.join(".agent/state"))?;
        self.call("start", json!({}))?;
        settle()
    }

    fn call(&mut self, request: &str, mut fields: Value) -> Result<(Value, f64)> {
        fields["task_id"] = json!("bench");
        let (mut reply, time) = self.cli.call(&format!("lifecycle-{request}"), &fields)?;
        Ok((reply["data"].take(), time))
    }

    fn time(&mut self, request: &str) -> Result<f64> {
        Ok(self.call(request, json!({}))?.1)
    }

    fn memory(&self, request: &str, mut fields: Value) -> Result<f64> {
        fields["task_id"] = json!("bench");
        peak_memory(&self.cli.command(&format!("lifecycle-{request}"), &fields))
    }

    /// Gives the files that it changed.
    fn edit(&mut self, count: usize) -> Result<Vec<PathBuf>> {
        self.edits += 1;
        let chosen: Vec<_> = self.files.iter().step_by(self.files.len() / count).take(count).cloned().collect();
        for path in &chosen {
            writeln!(File::options().append(true).open(self.root.join(path))?, "// edit {}", self.edits)?;
        }
        Ok(chosen)
    }

    fn time_after_edits(&mut self, request: &str) -> Result<f64> {
        self.edit(CHANGED_FILES)?;
        let (data, time) = self.call(request, json!({}))?;
        ensure!(request != "restore" || data["restore"]["restored_count"] == CHANGED_FILES, "{data}");
        Ok(time)
    }

    /// A repository beside the project, with the project as its work tree.
    fn shadow_git(&self, commands: &[&[&str]]) -> Result<f64> {
        let place = ["--git-dir=../shadow", "--work-tree=."];
        Ok(timed(|| commands.iter().try_for_each(|words| fixture::git(&self.root, &[&place, *words].concat())))?.1)
    }
}

fn remove(folder: &Path) -> Result<()> {
    if folder.exists() { Ok(fs::remove_dir_all(folder)?) } else { Ok(()) }
}

/// So that no timed sync pays for earlier writes.
fn settle() -> Result<()> {
    ensure!(Command::new("sync").status()?.success(), "sync failed");
    Ok(())
}

fn budgets(settings: &Settings) -> Result<()> {
    let mut task = Task::made_up(settings, 100, SOURCE_BYTES)?;
    fs::write(task.root.join("PLAN.md"), "# Plan\n")?;
    let mut times: [Vec<f64>; 5] = Default::default();
    for _ in 0..BUDGET_RUNS {
        task.start_afresh()?;
        for (count, times) in [10, 100].into_iter().zip(&mut times) {
            let files = task.edit(count)?;
            times.push(task.call("checkpoint", json!({"files": files}))?.1);
        }
        task.edit(100)?;
        times[2].push(task.time("restore")?);
        task.time("advance")?;
        let (data, time) = task.call("advance", json!({"approved_by": "bench"}))?;
        times[3].push(time - data["events"][0]["duration_ms"].as_f64().unwrap_or_default());
        times[4].push(task.time("status")?);
    }
    let budgets = [
        ("Save 10 named files", [200.0, 500.0, 1000.0]),
        ("Save 100 named files", [500.0, 2000.0, 5000.0]),
        ("Restore 100 named files", [500.0, 3000.0, 10_000.0]),
        ("`advance`, its checkpoint aside", [50.0, 200.0, 500.0]),
        ("`status`", [5.0, 20.0, 50.0]),
    ];
    header(&format!("Lifecycle requests, ms over {BUDGET_RUNS} runs (budget)"), &["Request", "P50", "P99", "Worst"]);
    for ((label, budget), times) in budgets.into_iter().zip(times) {
        let cells = [0.5, 0.99, 1.0].into_iter().zip(budget).map(|(share, limit)| {
            let time = quantile(&times, share);
            format!("{} ({limit}){}", figure(time), if time > limit { " MISSED" } else { "" })
        });
        row([label.to_owned()].into_iter().chain(cells));
    }
    Ok(())
}

fn beside_git(settings: &Settings) -> Result<()> {
    const SAVE: &[&[&str]] = &[&["add", "-A"], &["commit", "--quiet", "--message", "Checkpoint"]];
    const RESTORE: &[&[&str]] = &[&["reset", "--quiet", "--hard"], &["clean", "--quiet", "-fd"]];
    let mut task = match &settings.tree {
        Some(tree) => Task::new(settings, |root| {
            ensure!(Command::new("cp").arg("-R").arg(tree.join(".")).arg(root).status()?.success(), "cp failed");
            Ok(())
        })?,
        None => Task::made_up(settings, 8000, SOURCE_BYTES)?,
    };
    let ours = median_of(FIRST_RUNS, || task.start_afresh().and_then(|()| task.time("checkpoint")))?;
    let theirs = median_of(FIRST_RUNS, || {
        remove(&task.root.with_file_name("shadow"))?;
        task.shadow_git(&[&["init", "--quiet"]])?;
        settle()?;
        task.shadow_git(SAVE)
    })?;
    let mut rows = vec![("First checkpoint", ours, theirs)];
    settle()?;
    // Each restores to its own last save, so each does all of its runs in one go.
    let [our_save, our_restore] =
        ["checkpoint", "restore"].map(|request| median_of(settings.runs, || task.time_after_edits(request)));
    let [git_save, git_restore] = [SAVE, RESTORE]
        .map(|commands| median_of(settings.runs, || task.edit(CHANGED_FILES).and_then(|_| task.shadow_git(commands))));
    rows.extend([
        ("Checkpoint, 10 files changed", our_save?, git_save?),
        ("Restore, 10 files changed", our_restore?, git_restore?),
    ]);

    let saved = task.call("status", json!({}))?.0["checkpoint"].take();
    let title = format!(
        "Checkpoints of {} files and {} MB, median ms",
        saved["file_count"],
        saved["bytes"].as_u64().unwrap_or_default() / 1_000_000
    );
    header(&title, &["Work", "Purrser", "Shadow git", "Faster by"]);
    for (label, ours, theirs) in rows {
        row([label.to_owned(), figure(ours), figure(theirs), format!("{:.1}x", theirs / ours)]);
    }
    Ok(())
}

fn growth(settings: &Settings) -> Result<()> {
    let measure = |files| -> Result<[(f64, f64); 3]> {
        let mut task = Task::made_up(settings, files, 1000)?;
        let first = median_of(FIRST_RUNS, || task.start_afresh().and_then(|()| task.time("checkpoint")))?;
        task.start_afresh()?;
        let first = (first, task.memory("checkpoint", json!({}))?);
        let mut later = |request| -> Result<_> {
            let time = median_of(settings.runs, || task.time_after_edits(request))?;
            task.edit(CHANGED_FILES)?;
            Ok((time, task.memory(request, json!({}))?))
        };
        Ok([first, later("checkpoint")?, later("restore")?])
    };
    let (small, large) = (measure(10_000)?, measure(100_000)?);
    header("Checkpoints as a tree grows", &["Work", "10,000 files", "100,000 files", "Ratio of times"]);
    let show = |(time, memory): (f64, f64)| format!("{} ms, {memory:.0} MB", figure(time));
    let labels = ["First checkpoint", "Checkpoint, 10 files changed", "Restore, 10 files changed"];
    for ((label, small), large) in labels.into_iter().zip(small).zip(large) {
        row([label.to_owned(), show(small), show(large), format!("{:.1}", large.0 / small.0)]);
    }
    Ok(())
}

fn large_file(settings: &Settings) -> Result<()> {
    const BYTES: u64 = 1 << 30;
    header("One file of 1 GiB", &["Work", "Save", "Restore, with its undo"]);
    for (label, fields) in [("In a scope", json!({})), ("Named", json!({"files": ["large"]}))] {
        let task = Task::made_up(settings, 1, SOURCE_BYTES)?;
        let path = task.root.join("large");
        let fill = |byte: u8| -> Result<()> {
            let (mut file, chunk) = (File::create(&path)?, vec![byte; 1 << 20]);
            (0..BYTES >> 20).try_for_each(|_| file.write_all(&chunk))?;
            settle()
        };
        fill(1)?;
        let save = timed(|| task.memory("checkpoint", fields))?;
        fill(2)?;
        let restore = timed(|| task.memory("restore", json!({})))?;
        let mut first = [0];
        std::io::Read::read_exact(&mut File::open(&path)?, &mut first)?;
        ensure!((first, path.metadata()?.len()) == ([1], BYTES), "the file was not restored");
        row([label.to_owned()]
            .into_iter()
            .chain([save, restore].map(|(memory, time)| format!("{} ms, {memory:.0} MB", figure(time)))));
    }
    Ok(())
}
