//! Names damage, and repairs what can be repaired without a guess.

use memchr::memmem;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use crate::{
    decisions::Ledger,
    design::analysis::Analysis,
    formats::{json, with_line_feeds},
    host::{git, writes::LockScope},
    log::{Log, State, row, snapshot},
    mission::{Commit, Committed, Mission, Pending, coordination::Coordination, file, handle},
    packages::{file::locate_all, lanes::Lanes},
    platform::{Project, clock::Time, files},
    refusal::{Code, Refusal, Result},
    requests::setup::DoctorRequest,
    run,
    settings::Settings,
};

#[derive(Clone, Serialize, JsonSchema)]
pub struct Report {
    /// Nothing is wrong now.
    healthy: bool,
    missions_checked: usize,
    findings: Vec<Finding>,
    /// Nothing was repaired.
    no_op: bool,
}

#[derive(Clone, Serialize, JsonSchema)]
struct Finding {
    mission: String,
    kind: Damage,
    message: String,
    /// Whether `--fix` can repair it.
    fixable: bool,
    fixed: bool,
    /// Where a repair put a copy of the file as it was.
    backup: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Damage {
    TornLog,
    StaleSnapshot,
    StaleIndex,
    MissingWorktree,
    UnreadableFile,
}

/// One pass over one mission. It notes each repair in `pending`, which only a fixing pass publishes.
struct Examination<'a> {
    mission: &'a Mission,
    is_fixing: bool,
    findings: Vec<Finding>,
    pending: Pending,
}

pub fn doctor(project: &Project, request: DoctorRequest) -> Result<Committed<Report>> {
    let names = request.mission.map_or_else(handle::all, |typed| Ok(vec![handle::resolve(&typed)?]))?;
    Settings::read()?;
    let mut report = Report { healthy: false, missions_checked: names.len(), findings: Vec::new(), no_op: true };
    let mut to_fix = Vec::new();
    for name in names {
        let findings = match Mission::named(project, name.clone()) {
            Ok(mission) => Examination::run(&mission, false).findings,
            Err(refusal) => vec![Finding::new(&name, Damage::UnreadableFile, refusal.message)],
        };
        if request.fix && findings.iter().any(|finding| finding.fixable) {
            to_fix.push(name)
        } else {
            report.findings.extend(findings)
        }
    }

    // Every mission's lock comes before the project's, which the first repair may take.
    to_fix.iter().try_for_each(|name| project.lock(&LockScope::Mission(name.clone())))?;
    let mut commit = Commit::unchanged();
    for name in to_fix {
        let mission = Mission::lock(project, &name)?;
        let Examination { findings, pending, .. } = Examination::run(&mission, true);
        report.no_op &= !findings.iter().any(|finding| finding.fixed);
        report.findings.extend(findings);
        commit = commit.and(mission.publish(pending, &report)?.commit);
    }
    report.healthy = report.findings.iter().all(|finding| finding.fixed);
    Ok(Committed { reply: report, commit })
}

impl Finding {
    fn new(mission: &str, kind: Damage, message: String) -> Self {
        Self {
            mission: mission.to_owned(),
            kind,
            message,
            fixable: kind != Damage::UnreadableFile,
            fixed: false,
            backup: None,
        }
    }
}

impl<'a> Examination<'a> {
    fn run(mission: &'a Mission, is_fixing: bool) -> Self {
        let pending = Pending::new(format!("chore(spec-kitty): repair {}", mission.name));
        let mut examination = Self { mission, is_fixing, findings: Vec::new(), pending };
        let status = examination.check_status();
        let packages =
            locate_all(mission).unwrap_or_default().into_iter().map(|located| located.read()?.dependencies().map(drop));
        for outcome in
            packages.chain([status, Analysis::read(mission).map(drop), run::pending_decisions(mission).map(drop)])
        {
            examination.findings.extend(
                outcome.err().map(|refusal| Finding::new(&mission.name, Damage::UnreadableFile, refusal.message)),
            );
        }
        examination
    }

    /// `replaced` is the file whose content a repair removes.
    fn found(&mut self, kind: Damage, message: String, replaced: Option<&str>) -> Result<()> {
        let mut finding = Finding { fixed: self.is_fixing, ..Finding::new(&self.mission.name, kind, message) };
        if let Some(path) = replaced.filter(|_| self.is_fixing)
            && let Some(bytes) = files::bytes(path, files::LOG_LIMIT)?
        {
            let name = path.rsplit('/').next().unwrap_or_default();
            let backup = format!(".kittify/runtime/doctor/{}/{}-{name}", self.mission.name, Time::now().ulid());
            finding.backup = Some(self.mission.project.absolute(&backup));
            self.pending.files.write(backup, bytes);
        }
        self.findings.push(finding);
        Ok(())
    }

    fn check_status(&mut self) -> Result<()> {
        let mission = self.mission;
        let design = self.check_log(mission.folder())?;
        self.check_index(&design)?;
        if let Coordination::WorktreeMissing(branch) = mission.coordination()? {
            if self.is_fixing {
                mission.check_out_coordination(branch)?;
            }
            self.found(Damage::MissingWorktree, format!("The coordination branch {branch} has no worktree."), None)?;
            if !self.is_fixing {
                return Ok(());
            }
        }
        let folder = mission.status_folder()?;
        let status = if folder == mission.folder() { design } else { self.check_log(folder)? };
        self.check_snapshot(&status)?;
        mission.require_status_at_hand(&status)?;
        let is_checked_out = status.folder() != mission.folder() && mission.project.has_git();
        if is_checked_out && git::head_of(Some(&mission.coordination_worktree()))?.is_none() {
            return Err(Refusal::damaged(
                status.folder(),
                "git does not know this worktree. If the project has moved, run `git worktree repair .worktrees/*`",
            ));
        }
        self.check_worktrees(&status)
    }

    /// Gives the log without its damaged lines.
    fn check_log(&mut self, folder: String) -> Result<Log> {
        let path = format!("{folder}/{}", file::LOG);
        match Log::read(folder.clone()) {
            Err(Refusal { code: Code::FileUnreadable, .. }) => {}
            intact => return intact,
        }
        // A write that was torn may end in the middle of a character.
        let bytes = files::bytes(&path, files::LOG_LIMIT)?.unwrap_or_default();
        let text = with_line_feeds(encoding_rs::UTF_8.decode(&bytes).0);
        let (mut kept, mut torn) = (String::new(), Vec::new());
        for (index, line) in text.split_inclusive('\n').enumerate() {
            match row::classify(line.trim()) {
                Err(why) if !line.trim().is_empty() => torn.push(format!("line {} {why}", index + 1)),
                _ => kept.push_str(line),
            }
        }
        let is_one_torn_line = matches!(&torn[..], [only] if only.ends_with(row::CUT_OFF));
        if kept.trim().is_empty() && !is_one_torn_line {
            return Err(Refusal::damaged(&path, "no line of it can be read. Save it as UTF-8, or restore it from git"));
        }
        // A repair would keep such a line, but not the letters that were meant in it.
        if kept.lines().any(|line| line.contains('\u{fffd}') && memmem::find(&bytes, line.as_bytes()).is_none()) {
            return Err(Refusal::damaged(&path, "it is not UTF-8 text. Save it as UTF-8"));
        }
        let why = torn.join("; ");
        self.found(Damage::TornLog, format!("{path}: {why}."), Some(&path))?;
        self.pending.files.write(path, kept.as_str());
        Log::parse(folder, kept)
    }

    fn check_index(&mut self, log: &Log) -> Result<()> {
        let path = Ledger::path(self.mission);
        match Ledger::read(self.mission, log) {
            Ok(mut ledger) if ledger.is_unstored() => {
                ledger.store(self.mission, &mut self.pending.files);
                self.found(Damage::StaleIndex, format!("{path} lacks decisions that the log has."), None)
            }
            Err(Refusal { code: Code::FileUnreadable, message, .. }) => {
                Ledger::from_log(self.mission, log).store_index(self.mission, &mut self.pending.files);
                self.found(Damage::StaleIndex, message, Some(&path))
            }
            other => other.map(drop),
        }
    }

    fn check_snapshot(&mut self, log: &Log) -> Result<()> {
        let (path, fresh) = (format!("{}/{}", log.folder(), file::SNAPSHOT), snapshot::render(log, self.mission));
        let is_current = match json::read::<Value>(&path) {
            Ok(None) => log.transitions().next().is_none(),
            Ok(Some(mut stored)) => {
                // Spec Kitty adds this from events that Purrser only carries along.
                stored.as_object_mut().map(|keys| keys.remove("retrospective"));
                json::sorted_document(stored) == fresh
            }
            Err(_) => false,
        };
        if !is_current {
            self.found(Damage::StaleSnapshot, format!("{path} is not what the log gives."), Some(&path))?;
            self.pending.files.write(path, fresh);
        }
        Ok(())
    }

    fn check_worktrees(&mut self, log: &Log) -> Result<()> {
        let (mission, standings) = (self.mission, log.standings());
        let is_active = |id: &String| {
            matches!(standings.state(id), State::Claimed | State::InProgress | State::ForReview | State::InReview)
        };
        let lanes =
            Lanes::read(mission)?.filter(|_| mission.project.has_git()).into_iter().flat_map(|lanes| lanes.lanes);
        for lane in lanes.filter(|lane| lane.wp_ids.iter().any(is_active)) {
            let (branch, worktree) = (lane.branch(mission), lane.worktree(mission));
            if git::head_of(Some(&worktree))?.is_none() && git::branch_tip(&branch)?.is_some() {
                if self.is_fixing {
                    git::add_worktree(&worktree, &branch, None)?;
                }
                self.found(Damage::MissingWorktree, format!("{branch} has work under way, and no worktree."), None)?;
            }
        }
        Ok(())
    }
}
