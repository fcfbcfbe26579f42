//! Moving on by one phase, and failing to.

use super::{
    checkpoint,
    criteria::{self, Gap},
    phase::Phase,
    reply::Reply,
    session::{self, Session},
    task::{Halt, Happening, Results, Task},
};
use crate::{
    platform::Project,
    refusal::{Code, Refusal, Result, filled},
    requests::lifecycle::LifecycleAdvanceRequest,
};

const RETRIES: u32 = 2;

pub fn advance(project: &Project, request: LifecycleAdvanceRequest) -> Result<Reply> {
    session::with_task(project, &request.task_id, request.current_phase, |session| {
        session.settle()?;
        let task = &mut session.task;
        task.require_running()?;
        require_next(task, request.to.map(Phase::from))?;
        let claims = Results::claimed(request.approved_by.as_deref(), request.errors, request.lessons.as_deref());
        if let Some(errors @ 1..) = claims.errors {
            if task.phase != Phase::Verify {
                let message =
                    format!("--errors reports a verification, and task `{}` is in `{}`.", task.id, task.phase);
                return Err(Code::ErrInvalidRequest.because(message));
            }
            return Ok(Reply::blocked(Code::ErrVerifyRequired.because(reject(task, errors))));
        }
        match criteria::gap(project, task, &claims)? {
            Some(gap) => Ok(Reply::blocked(gap.refusal(task.phase))),
            None => move_on(session, claims),
        }
    })
}

fn require_next(task: &Task, to: Option<Phase>) -> Result<()> {
    let Some(to) = to.filter(|to| Some(*to) != task.phase.next()) else { return Ok(()) };
    let (id, phase) = (&task.id, task.phase);
    Err(if to == Phase::Deploy && phase < Phase::Verify {
        Code::ErrVerifyRequired
            .because(format!("Task `{id}` is in `{phase}`, and cannot deploy before a verification finds 0 errors."))
    } else {
        Code::ErrPhaseSkip.because(format!("Task `{id}` is in `{phase}`, and `{to}` is not the next phase."))
    })
}

/// Leaves a phase whose criterion is met.
pub fn move_on(session: &mut Session, claims: Results) -> Result<Reply> {
    let next = session.task.phase.next().expect("a running task has a next phase");
    let saved = next.is_entered_with_checkpoint().then(|| checkpoint::save(session, &[], Some(next))).transpose()?;
    let task = &mut session.task;
    match task.phase {
        Phase::Plan => task.results.approved_by = claims.approved_by,
        Phase::Verify => task.results.errors = Some(0),
        Phase::Learn => task.results.lessons = claims.lessons,
        _ => {}
    }
    task.record(Happening::Advanced { to: next, phase_started_at: task.phase_started_at.clone() });
    task.enter(next);
    Ok(Reply::success().with(|data| data.checkpoint = saved))
}

/// Sends a task whose verification found errors back to `execute`, and says what became of it.
pub fn reject(task: &mut Task, errors: u32) -> String {
    let reason = format!("verification found {errors} error{}", if errors == 1 { "" } else { "s" });
    task.results.errors = Some(errors);
    if !fail_attempt(task, reason.clone()) {
        return format!("The {reason}, and the retries are spent. `rollback --before execute` undoes the work.");
    }
    task.enter(Phase::Execute);
    format!("The {reason}. The task is back in `execute`, with its files as they are.")
}

/// Counts a failed attempt at the current phase, and says whether it may be tried again.
pub fn fail_attempt(task: &mut Task, reason: String) -> bool {
    let failures = task.failures.entry(task.phase).or_default();
    *failures += 1;
    let will_retry = *failures <= RETRIES;
    task.record(Happening::Failed { reason, will_retry, phase_started_at: task.phase_started_at.clone() });
    task.enter(task.phase);
    task.halt = (!will_retry).then_some(Halt::Failed);
    will_retry
}

impl Results {
    pub fn claimed(approved_by: Option<&str>, errors: Option<u32>, lessons: Option<&str>) -> Self {
        Self { approved_by: filled(approved_by).map(String::from), errors, lessons: filled(lessons).map(String::from) }
    }
}

impl Gap {
    pub fn refusal(&self, phase: Phase) -> Refusal {
        let code = if phase == Phase::Verify { Code::ErrVerifyRequired } else { Code::ErrPhaseFailed };
        let why = match self {
            Self::Approval => "nobody has approved the plan. Say who did with --approved-by",
            Self::Work(why) => why,
        };
        code.because(format!("The task cannot leave `{phase}`: {why}."))
    }
}
