//! The one function behind every call that moves a run.

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{
    guards::Guard,
    handout, prompt,
    questions::REJECT,
    records::Records,
    reply::{Kind, Next},
    state::{AUDIT, actor},
    store::Run,
    workflow::{Step, Workflow},
};
use crate::{
    host::writes::LockScope,
    log::{Log, Standings},
    mission::{Committed, Mission, Pending},
    refusal::{Code, Result},
};

/// How the step in hand ended.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Success,
    Failed,
    Blocked,
}

pub struct Advance<'a> {
    pub agent: &'a str,
    /// None only when reopening.
    pub outcome: Option<Outcome>,
    pub answer: Option<&'a str>,
    pub decision_id: Option<&'a str>,
    pub reopen: Option<&'a str>,
}

pub struct Engine<'a> {
    mission: &'a Mission,
    pub agent: &'a str,
    standings: Standings<'a>,
    pub run: Run,
    pub records: Records<'a>,
}

/// Pairs the last lifecycle record, advances the run, logs the call and records the new issuance,
/// all in one change set.
pub fn advance(mission: &Mission, call: &Advance) -> Result<Committed<Next>> {
    mission.project.lock(&LockScope::Project)?;
    let (log, (run, mut workflow)) = (Log::of_status(mission)?, Run::read_or_start(mission)?);
    let records = Records::new(mission, call.agent);
    let mut engine = Engine { mission, agent: call.agent, standings: log.standings(), run, records };

    let was_finished = workflow.next_step(&engine.run.state.completed_steps).is_none();
    if let Some(reason) = call.reopen {
        engine.reopen(reason, &mut workflow)?;
    }
    let answered = call.answer.map(|answer| engine.answer(call.decision_id, answer)).transpose()?;
    let mut failures = Vec::new();
    if let Some(outcome) = call.outcome {
        engine.records.pair(outcome)?;
        failures = engine.settle(outcome)?;
    }
    let mut pending = Pending::new(format!("chore(run): advance {}", mission.name));
    let (mut next, prompt_path) = engine.decide(&workflow, failures)?;
    next.answered_decision_id = answered;
    if matches!(next.kind, Kind::Terminal) && !was_finished {
        engine.run.log("MissionRunCompleted", actor(call.agent, "llm"), json!({"mission_type": workflow.key}));
    }
    if let Some((path, prompt)) = prompt_path.zip(next.prompt.as_ref()) {
        next.prompt_file = Some(mission.project.absolute(&path));
        pending.files.write(path, prompt.content.as_str());
    }
    engine.records.invoked(&next, call.outcome, call.reopen);

    engine.run.store(mission, &mut pending.files)?;
    engine.records.store(&mut pending.files)?;
    mission.publish(pending, next)
}

impl Engine<'_> {
    fn reopen(&mut self, reason: &str, workflow: &mut Workflow) -> Result<()> {
        let has_changed = self.run.changed_workflow_file()?.is_some();
        let Some(cleared) =
            self.run.state.blocked_reason.take().or(has_changed.then(|| "The workflow changed.".to_owned()))
        else {
            return Err(Code::RuntimeNextFailed
                .because("The run is not blocked, so there is nothing to reopen. Call `next` with --result."));
        };
        if has_changed {
            *workflow = self.run.freeze(self.mission)?;
            self.run.state.pending_decisions.clear();
        }
        self.run.state.issued_step_id = None;
        self.run.state.decisions.retain(|id, decision| !(id.starts_with(AUDIT) && decision["answer"] == REJECT));
        self.run.log("MissionRunReopened", actor(self.agent, "human"), json!({"reason": reason, "cleared": cleared}));
        Ok(())
    }

    /// Ends the issued step, unless its guard gives reasons not to.
    fn settle(&mut self, outcome: Outcome) -> Result<Vec<String>> {
        let Some(step_id) = self.run.state.issued_step_id.clone() else { return Ok(Vec::new()) };
        if outcome == Outcome::Success {
            let failures = Guard::of(self.mission, &step_id)
                .map_or(Ok(Vec::new()), |guard| guard.failures(self.mission, &self.standings))?;
            if !failures.is_empty() {
                return Ok(failures);
            }
        }
        self.finish(&step_id, outcome);
        Ok(Vec::new())
    }

    fn finish(&mut self, step_id: &str, outcome: Outcome) {
        let state = &mut self.run.state;
        state.issued_step_id = None;
        match outcome {
            Outcome::Success => state.completed_steps.push(step_id.to_owned()),
            Outcome::Failed => state.blocked_reason = Some(format!("The step {step_id} failed.")),
            Outcome::Blocked => state.blocked_reason = Some(format!("The step {step_id} was blocked.")),
        }
        self.run.log(
            "NextStepAutoCompleted",
            actor(self.agent, "llm"),
            json!({"agent_id": self.agent, "step_id": step_id, "result": outcome}),
        );
    }

    pub fn reply(&self, kind: Kind) -> Next {
        Next::new(kind, self.mission, Some(self.agent), &self.run, &self.standings)
    }

    /// What comes next, and where its prompt goes.
    fn decide(&mut self, workflow: &Workflow, mut failures: Vec<String>) -> Result<(Next, Option<String>)> {
        loop {
            let step = workflow.next_step(&self.run.state.completed_steps);
            if let Some(reason) = blockage(&self.run)? {
                let mut next = step.into_iter().fold(self.reply(Kind::Blocked), |next, step| next.at(&step.id));
                next.reason = Some(reason);
                return Ok((next, None));
            }
            if let Some(request) = self.run.state.pending_decisions.values().next() {
                return Ok((self.reply(Kind::DecisionRequired).asking(&request.decision, "pending_decision"), None));
            }
            let Some(step) = step else { return Ok((self.reply(Kind::Terminal), None)) };
            if let Some(question) = self.ask(step) {
                return Ok((question, None));
            }
            let per_package = Guard::of(self.mission, &step.id).filter(|guard| guard.is_per_package());
            if let Some(guard) = per_package {
                failures = guard.failures(self.mission, &self.standings)?;
                if failures.is_empty() {
                    self.finish(&step.id, Outcome::Success);
                    continue;
                }
            }
            return self.issue(workflow, step, per_package.is_some(), failures);
        }
    }

    fn issue(
        &mut self,
        workflow: &Workflow,
        step: &Step,
        is_per_package: bool,
        failures: Vec<String>,
    ) -> Result<(Next, Option<String>)> {
        let handout = if is_per_package { handout::next(self.mission, &self.standings, self.agent)? } else { None };
        if is_per_package && handout.is_none() {
            // This is not stored: it ends when somebody else's package moves.
            let mut next = self.reply(Kind::Blocked).at(&step.id);
            (next.reason, next.guard_failures) =
                (Some(format!("No package is free for {} now. Ask again later.", self.agent)), failures);
            return Ok((next, None));
        }
        if self.run.state.issued_step_id.replace(step.id.clone()).is_none() {
            self.run.log(
                "NextStepIssued",
                actor(self.agent, "llm"),
                json!({"agent_id": self.agent, "step_id": step.id}),
            );
        }
        let mut next = self.reply(Kind::Step).at(&step.id);
        // Packages that remain are the normal course of things, and no failure.
        next.guard_failures = if is_per_package { Vec::new() } else { failures };
        next.prompt = Some(prompt::render(self.mission, workflow, step, handout.as_ref(), &next.guard_failures)?);
        let path = prompt::path(self.mission, step, handout.as_ref());
        let own_action = if step.id == "discovery" { "research" } else { &step.id };
        next.action = Some(handout.as_ref().map_or(own_action, |handout| handout.action).to_owned());
        (next.wp_id, next.workspace_path) = handout.map(|handout| (handout.package.id, handout.workspace)).unzip();
        Ok((next, Some(path)))
    }
}

/// Why the run cannot go on until it is reopened.
pub fn blockage(run: &Run) -> Result<Option<String>> {
    let changed = run.changed_workflow_file()?.map(|path| format!("{path} changed after the run began."));
    Ok(run
        .state
        .blocked_reason
        .clone()
        .or(changed)
        .map(|reason| format!("{reason} Go on with `next --reopen REASON`.")))
}
