use super::{
    paths,
    phase::Phase,
    reply::{self, Reply},
    session::{self, Session},
    task::{Halt, Happening, Task, TaskId},
};
use crate::{
    mission::handle,
    platform::Project,
    refusal::{Code, Result},
    requests::lifecycle::LifecycleStartRequest,
};

pub fn start(project: &Project, request: LifecycleStartRequest) -> Result<Reply> {
    reply::answer(project, || {
        let id = TaskId::parse(&request.task_id)?;
        let scope = paths::scope(project, &request.scope)?;
        let mission = request.mission.as_deref().map(handle::resolve).transpose()?;
        let asked = Task::new(id.clone(), scope, mission);
        if !id.exists(project)? {
            asked.require_phase(request.current_phase)?;
        }
        match session::lock(project, &id)? {
            Some(task) => Session::new(project, task).conclude(|session| resume(session, &request, &asked)),
            None => Session::new(project, asked).conclude(|session| {
                session.task.record(Happening::Started);
                Ok(Reply::success())
            }),
        }
    })
}

fn resume(session: &mut Session, request: &LifecycleStartRequest, asked: &Task) -> Result<Reply> {
    session.settle()?;
    let task = &mut session.task;
    // A task that failed in `input` has no checkpoint to roll back to.
    if task.halt != Some(Halt::RolledBack) && (task.halt, task.phase) != (Some(Halt::Failed), Phase::Input) {
        task.require_running()?;
        return Err(Code::ErrInvalidTask
            .because(format!("Task `{}` has started already, and is in `{}`.", task.id, task.phase)));
    }
    task.require_phase(request.current_phase)?;
    if (!request.scope.is_empty() && asked.scope != task.scope)
        || (asked.mission.is_some() && asked.mission != task.mission)
    {
        let message =
            format!("Task `{}` keeps the scope and the mission that it began with. Start another task.", task.id);
        return Err(Code::ErrInvalidRequest.because(message));
    }
    task.halt = None;
    task.failures.clear();
    task.enter(task.phase);
    task.record(Happening::Resumed);
    Ok(Reply::success())
}
