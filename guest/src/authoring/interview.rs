//! The optional questions of a stage. Their answers are resolved decisions.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use crate::{
    decisions::{Closing, Ledger, Origin, Question, Status},
    formats::json,
    log::Log,
    mission::{Committed, Mission, Pending},
    platform::Project,
    policy::Policy,
    refusal::{Code, Result, not_blank},
    requests::authoring::{InterviewRecordRequest, Stage},
};

#[derive(Serialize, JsonSchema)]
pub struct Prompted {
    key: &'static str,
    question: &'static str,
}

#[derive(Serialize, JsonSchema)]
pub struct Interview {
    questions: Vec<Prompted>,
    complete: bool,
    /// The keys with no answer yet.
    incomplete: Vec<&'static str>,
    answers: BTreeMap<&'static str, String>,
    decision_ids: BTreeMap<&'static str, String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Recorded {
    mission_slug: String,
    stage: &'static str,
    /// The decision of each answer in this call.
    decision_ids: BTreeMap<&'static str, String>,
    interview: Interview,
    /// Every answer was recorded already.
    idempotent: bool,
}

pub fn questions(stage: Stage) -> Vec<Prompted> {
    let asked: &[_] = match stage {
        Stage::Specify => &[
            ("problem_statement", "Who has the problem, and what does it cost them?"),
            ("success_criteria", "How can anyone tell that it is solved?"),
            ("scope_boundaries", "What is left out?"),
        ],
        Stage::Plan => &[
            ("approach", "How will it be built?"),
            ("risks", "What is most likely to go wrong?"),
            ("dependencies", "What does it need that the mission does not control?"),
        ],
        Stage::Tasks => &[],
    };
    asked.iter().map(|&(key, question)| Prompted { key, question }).collect()
}

fn origin(stage: Stage) -> Origin {
    if stage == Stage::Specify { Origin::Specify } else { Origin::Plan }
}

fn step_id(stage: Stage, key: &str) -> String {
    format!("{}.{key}", stage.name())
}

impl Interview {
    pub fn of(ledger: &Ledger, stage: Stage) -> Self {
        let (mut answers, mut decision_ids, mut incomplete) = (BTreeMap::new(), BTreeMap::new(), Vec::new());
        for Prompted { key, .. } in questions(stage) {
            let decision =
                ledger.asking(origin(stage), Some(&step_id(stage, key)), key).map(|place| &ledger.decisions()[place]);
            decision_ids.extend(decision.map(|decision| (key, decision.decision_id.clone())));
            match decision.and_then(|decision| decision.final_answer.clone()) {
                Some(answer) => drop(answers.insert(key, answer)),
                None => incomplete.push(key),
            }
        }
        Self { questions: questions(stage), complete: incomplete.is_empty(), incomplete, answers, decision_ids }
    }

    /// An interview may be skipped, but not left half done.
    pub fn check(ledger: &Ledger, stage: Stage) -> Result<()> {
        let Self { complete, answers, incomplete, .. } = Self::of(ledger, stage);
        if complete || answers.is_empty() {
            return Ok(());
        }
        let message = format!(
            "The {} interview lacks {}. Finish it with `interview-record`.",
            stage.name(),
            incomplete.join(" and ")
        );
        Err(Code::DesignInterviewIncomplete.because(message).with("stage", stage.name()).with("incomplete", incomplete))
    }
}

pub fn interview_record(project: &Project, request: InterviewRecordRequest) -> Result<Committed<Recorded>> {
    Policy::required(request.policy.as_deref())?;
    let (mission, stage, actor) =
        (Mission::lock(project, &request.mission)?, request.stage, not_blank("actor", &request.actor)?);
    let answers: BTreeMap<String, String> =
        json::parse(&request.answers).map_err(|error| error.refusal(Code::DesignInterviewInvalid, "--answers"))?;
    let asked = questions(stage);
    let is_valid = |(key, answer): (&String, &String)| {
        !answer.trim().is_empty() && asked.iter().any(|prompted| prompted.key == key)
    };
    if answers.is_empty() || !answers.iter().all(is_valid) {
        let keys: Vec<_> = asked.iter().map(|prompted| prompted.key).collect();
        let message = format!(
            "--answers needs some text for keys of the {} stage, which are [{}].",
            stage.name(),
            keys.join(", ")
        );
        return Err(Code::DesignInterviewInvalid.because(message).with("valid_keys", keys));
    }

    let mut log = Log::of_design(&mission)?;
    let (mut ledger, mut decision_ids) = (Ledger::read(&mission, &log)?, BTreeMap::new());
    for (&Prompted { key, question }, answer) in
        asked.iter().filter_map(|prompted| Some((prompted, answers.get(prompted.key)?)))
    {
        let (origin, step_id) = (origin(stage), step_id(stage, key));
        let question = Question {
            origin,
            step_id: Some(&step_id),
            slot_key: None,
            input_key: key,
            text: question,
            options: Vec::new(),
        };
        let place = ledger
            .asking(origin, Some(&step_id), key)
            .unwrap_or_else(|| ledger.open(&mission, &mut log, question, actor));
        let closing = Closing {
            status: Status::Resolved,
            final_answer: Some(answer),
            other_answer: false,
            rationale: None,
            resolved_by: None,
        };
        ledger.close(&mission, &mut log, place, &closing, actor)?;
        decision_ids.insert(key, ledger.decisions()[place].decision_id.clone());
    }
    let mut pending =
        Pending::new(format!("chore(decisions): record the {} interview of {}", stage.name(), mission.name));
    ledger.store(&mission, &mut pending.files);
    log.store(&mut pending.files)?;
    let (mission_slug, interview) = (mission.slug().to_owned(), Interview::of(&ledger, stage));
    mission.publish(
        pending,
        Recorded { mission_slug, stage: stage.name(), decision_ids, interview, idempotent: !log.has_news() },
    )
}
