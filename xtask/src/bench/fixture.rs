//! Scratch projects to measure on.

use std::{
    ffi::OsStr,
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::{
    Settings,
    callers::{Caller, CommandLine},
};

pub const REPORT_FILE: &str = "report.md";
pub const REPORT: &str =
    "---\nschema: analysis-findings/v1\nfindings:\n  - {id: A1, severity: low, summary: Vague.}\n---\n\nFine.\n";
pub const PLAN: &str = "# Plan\n\n## Technical Context\n\n**Language/Version**: Rust\n**Storage**: one file\n";

const ENVIRONMENT: [(&str, &str); 9] = [
    ("GIT_CONFIG_GLOBAL", "/dev/null"),
    ("GIT_AUTHOR_NAME", "Bench"),
    ("GIT_AUTHOR_EMAIL", "bench@example.com"),
    ("GIT_COMMITTER_NAME", "Bench"),
    ("GIT_COMMITTER_EMAIL", "bench@example.com"),
    // Spec Kitty is timed without its network calls.
    ("SPEC_KITTY_NO_UPGRADE_CHECK", "1"),
    ("SPEC_KITTY_NO_NAG", "1"),
    ("SPEC_KITTY_SYNC_DISABLE", "1"),
    ("SPEC_KITTY_NON_INTERACTIVE", "1"),
];

pub fn command(program: impl AsRef<OsStr>, folder: &Path) -> Command {
    let mut command = Command::new(program);
    // Cargo's library path would send every process through folders that its users never search.
    command.current_dir(folder).envs(ENVIRONMENT).env_remove("LD_LIBRARY_PATH");
    command
}

pub fn git(folder: &Path, arguments: &[&str]) -> Result<()> {
    let output =
        command("git", folder).args(["-c", "gc.auto=0", "-c", "maintenance.auto=false"]).args(arguments).output()?;
    ensure!(output.status.success(), "git {arguments:?}: {}", String::from_utf8_lossy(&output.stderr));
    Ok(())
}

pub fn policy() -> Value {
    json!({
        "orchestrator_id": "bench", "orchestrator_version": "1", "agent_family": "bench", "approval_mode": "supervised",
        "sandbox_mode": "workspace_write", "network_mode": "none", "dangerous_flags": [],
    })
}

pub struct Project {
    _folder: tempfile::TempDir,
    pub root: PathBuf,
    pub cli: CommandLine,
}

impl Project {
    /// A small repository, on the branch `work`.
    pub fn new(settings: &Settings) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let root = folder.path().canonicalize()?.join("project");
        let mut project = Self { cli: CommandLine::new(&settings.purrser(), &root), root, _folder: folder };
        (0..30).try_for_each(|n| project.write(format!("src/part{}/file{n}.txt", n % 10), "text\n"))?;
        project.write(Path::new("..").join(REPORT_FILE), REPORT)?;
        git(&project.root, &["init", "--quiet", "--initial-branch=work"])?;
        project.cli.call("init", &json!({}))?;
        project.save()?;
        Ok(project)
    }

    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> Result<()> {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().context("no folder")?)?;
        Ok(fs::write(path, content)?)
    }

    /// Commits everything, and lets the disk settle so that no timed sync pays for it.
    pub fn save(&self) -> Result<()> {
        git(&self.root, &["add", "--all"])?;
        git(&self.root, &["commit", "--quiet", "--allow-empty", "--message", "Save"])?;
        ensure!(Command::new("sync").status()?.success(), "sync failed");
        Ok(())
    }

    /// Writes a design whose packages are independent, and about as long as real ones.
    pub fn draft(&self, mission: &str, packages: usize) -> Result<()> {
        let (folder, numbers) = (Path::new("kitty-specs").join(mission), 1..=packages);
        let requirements: String = numbers.clone().map(|n| format!("| FR-{n:03} | Part {n} | It works. |\n")).collect();
        self.write(
            folder.join("spec.md"),
            format!("# Spec\n\n## Requirements\n\n| ID | Title | Text |\n|---|---|---|\n{requirements}"),
        )?;
        self.write(folder.join("plan.md"), PLAN)?;
        self.write(
            folder.join("tasks.md"),
            numbers.clone().map(|n| format!("## WP{n:02} - Part\n\n- [ ] T{n:03} Do it\n\n")).collect::<String>(),
        )?;
        numbers.into_iter().try_for_each(|n| {
            let fields = format!(
                "work_package_id: WP{n:02}\ntitle: Part {n}\ndependencies: []\nrequirement_refs: [FR-{n:03}]\nsubtasks: []\n\
                 execution_mode: code_change\nowned_files: [src/part{n}/**]\nauthoritative_surface: src/part{n}/"
            );
            self.write(folder.join(format!("tasks/WP{n:02}.md")), format!("---\n{fields}\n---\n\n{}", "Build this part with care.\n".repeat(400)))
        })
    }

    /// A mission that is written and not yet finalized. Gives its folder's name.
    pub fn drafted(&mut self, name: &str, packages: usize) -> Result<String> {
        let (created, _) =
            self.cli.call("specify", &json!({"mission": name, "mission_type": "software-dev", "policy": policy()}))?;
        let mission = created["mission_slug"].as_str().context("no slug")?.to_owned();
        self.draft(&mission, packages).map(|()| mission)
    }

    /// A finalized mission whose log has this many more moves.
    pub fn mission(&mut self, name: &str, packages: usize, moves: usize) -> Result<String> {
        let mission = self.drafted(name, packages)?;
        self.cli.call("tasks", &json!({"mission": mission, "policy": policy()}))?;
        let path = self.root.join(format!("kitty-specs/{mission}/status.events.jsonl"));
        let event = |n: usize| {
            let event = json!({
                "actor": "bench", "at": format!("2020-01-01T00:00:00.{n:06}+00:00"), "event_id": format!("{n:026}"), "evidence": null,
                "execution_mode": "worktree", "force": true, "from_lane": "planned", "mission_slug": mission, "policy_metadata": policy(),
                "reason": "Earlier work", "review_ref": null, "to_lane": "planned", "wp_id": format!("WP{:02}", n % packages + 1),
            });
            format!("{event}\n")
        };
        fs::write(&path, fs::read_to_string(&path)? + &(0..moves).map(event).collect::<String>())?;
        Ok(mission)
    }

    /// Fills the project up to this many missions with copies of these, which share their files.
    pub fn multiply(&self, missions: &[String], total: usize) -> Result<()> {
        let folder = self.root.join("kitty-specs");
        (missions.len()..total).zip(missions.iter().cycle()).try_for_each(|(n, mission)| {
            ensure!(
                command("cp", &folder).args(["-al", mission, &format!("copy{n}-0{n:07}")]).status()?.success(),
                "cp failed"
            );
            Ok(())
        })
    }
}
