//! The decisions of `lifecycle run`. The host starts the agents, and reports how each one ended.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{
    advance,
    criteria::{self, Gap},
    phase::Phase,
    reply::{Reply, Status},
    restore::{self, Order, Target},
    session::{self, Session},
    task::{Halt, Happening, Results},
};
use crate::{
    formats::json,
    platform::Project,
    refusal::{Code, Refusal, Result},
    requests::lifecycle::LifecycleStepRequest,
};

/// A reply without it is the run's last.
#[derive(Serialize, JsonSchema)]
pub struct Next {
    run: Instruction,
}

/// What the host does before the next step.
#[derive(Serialize, JsonSchema)]
#[serde(tag = "action", rename_all = "snake_case")]
enum Instruction {
    Continue,
    StartAgent { phase: Phase, attempt: u32 },
}

#[derive(Deserialize)]
struct Staffing {
    owner: Option<String>,
    has_command: bool,
}

#[derive(Deserialize)]
struct Report {
    phase: Phase,
    ending: Ending,
    result: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Ending {
    Exited(i32),
    /// It could not start, ran out of time, or was killed. The text says which.
    Broke(String),
}

/// An agent's result file. A misspelt `errors` must not pass for none.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Findings {
    errors: Option<u32>,
    lessons: Option<String>,
}

pub fn step(project: &Project, request: LifecycleStepRequest) -> Result<Reply<Next>> {
    session::with_task(project, &request.task_id, None, |session| {
        let phases: BTreeMap<Phase, Staffing> = parse("phases", &request.phases)?;
        let report = request.report.as_deref().map(|report| parse::<Report>("report", report)).transpose()?;
        session.settle()?;
        let task = &mut session.task;
        match task.halt {
            Some(Halt::Failed) => return give_up(session),
            None if task.phase == Phase::Complete => return Ok(Reply::success().and(None)),
            _ => task.require_running()?,
        }
        task.owners = phases.iter().filter_map(|(phase, staffing)| Some((*phase, staffing.owner.clone()?))).collect();
        let has_command = phases.get(&task.phase).is_some_and(|staffing| staffing.has_command);
        let approved_by = request.approved_by.as_deref();
        // An agent may have advanced the task itself, and then its report is of no more use.
        match report.filter(|report| report.phase == task.phase) {
            Some(report) => weigh(session, report, approved_by),
            None if has_command && !task.awaits_approval => Ok(assign(session)),
            None => pass_unattended(session, approved_by),
        }
    })
}

fn parse<T: DeserializeOwned>(field: &str, text: &str) -> Result<T> {
    json::parse(text).map_err(|error| error.refusal(Code::ErrInvalidRequest, field))
}

fn then(instruction: Instruction, reply: Reply) -> Reply<Next> {
    reply.and(Some(Next { run: instruction }))
}

fn blocked(refusal: Refusal) -> Reply<Next> {
    Reply::blocked(refusal).and(None)
}

fn assign(session: &Session) -> Reply<Next> {
    let (phase, failures) = (session.task.phase, |phase| session.task.failures.get(&phase).copied().unwrap_or(0));
    // Each failed verification makes another attempt at `execute`.
    let attempt = 1 + failures(phase) + if phase == Phase::Execute { failures(Phase::Verify) } else { 0 };
    then(Instruction::StartAgent { phase, attempt }, Reply::success())
}

/// Leaves a phase for which there is no agent to start, if its criterion can be checked and is met.
fn pass_unattended(session: &mut Session, approved_by: Option<&str>) -> Result<Reply<Next>> {
    let (phase, claims) = (session.task.phase, Results::claimed(approved_by, None, None));
    if criteria::needs_a_claim(&session.task) {
        return Ok(blocked(Code::ErrPhaseFailed.because(format!(
            "`{phase}` has no command in .agent/lifecycle.toml. Add one, or do the work and call `advance`. Then run again."
        ))));
    }
    match criteria::gap(session.project, &session.task, &claims)? {
        None => Ok(then(Instruction::Continue, advance::move_on(session, claims)?)),
        Some(gap) => {
            session.task.awaits_approval &= matches!(gap, Gap::Approval);
            Ok(blocked(gap.refusal(phase)))
        }
    }
}

fn weigh(session: &mut Session, report: Report, approved_by: Option<&str>) -> Result<Reply<Next>> {
    let task = &mut session.task;
    let written = report.result.as_deref().filter(|text| !text.trim().is_empty());
    let findings = written.map_or(Ok(Findings::default()), json::parse);
    let failure = match (report.ending, findings) {
        (Ending::Broke(how), _) => format!("the agent {how}"),
        (_, Err(why)) => format!("the agent's result file cannot be read: {why}"),
        (Ending::Exited(code), Ok(Findings { errors, lessons })) => match errors.unwrap_or(0).max((code != 0).into()) {
            errors @ 1.. if task.phase == Phase::Verify => {
                advance::reject(task, errors);
                return Ok(then(Instruction::Continue, Reply::success()));
            }
            _ if code != 0 => format!("the agent exited with {code}"),
            errors @ 1.. => format!("the agent reported errors: {errors}"),
            0 => {
                let mut claims = Results::claimed(approved_by, Some(0), lessons.as_deref());
                // Exit 0 alone means done, even with nothing learned.
                claims.lessons.get_or_insert_default();
                match criteria::gap(session.project, task, &claims)? {
                    None => return Ok(then(Instruction::Continue, advance::move_on(session, claims)?)),
                    Some(Gap::Work(why)) => why,
                    Some(gap @ Gap::Approval) => {
                        task.awaits_approval = true;
                        return Ok(blocked(gap.refusal(task.phase)));
                    }
                }
            }
        },
    };
    advance::fail_attempt(task, failure);
    Ok(then(Instruction::Continue, Reply::success()))
}

/// Ends a run whose retries are spent, and undoes the agent's work if that is what failed.
fn give_up(session: &mut Session) -> Result<Reply<Next>> {
    let phase = session.task.phase;
    let reason = session.task.history.iter().rev().find_map(|event| match &event.what {
        Happening::Failed { reason, .. } => Some(reason.as_str()),
        _ => None,
    });
    let failed =
        format!("`{phase}` failed, and its retries are spent: {}.", reason.unwrap_or("no reason was recorded"));
    if !matches!(phase, Phase::Execute | Phase::Verify) {
        let remedy = if phase == Phase::Input { "Use `start`." } else { "Use `rollback`, then `start`." };
        return Ok(blocked(Code::ErrPhaseFailed.because(format!("{failed} {remedy}"))));
    }
    let order = Order { target: Target::Before(Phase::Execute), is_rollback: true, dry_run: false, force: false };
    let reply = restore::carry_out(session, &order)
        .map_err(|refusal| refusal.code.because(format!("{failed} {}", refusal.message)))?;
    let ignored = reply.data.restore.as_ref().map(|restored| restored.files_ignored.join(", ")).unwrap_or_default();
    let rest = match ignored.is_empty() {
        true => "Apart from ignored ones, the files are as they were before `execute`.".to_owned(),
        false => format!(
            "The work is rolled back, but not {ignored}, which a new ignore rule covered. Repeat `rollback` for those."
        ),
    };
    let undone = Code::ErrPhaseFailed.because(format!("{failed} {rest}"));
    Ok(reply.failing(Status::Rollback, undone).and(None))
}
