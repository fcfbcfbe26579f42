use schemars::JsonSchema;
use serde::Serialize;

use super::{
    Package, Workspace,
    claims::{rejected, require_dependencies, standing},
    file,
    machine::{self, Guard},
    publish,
    review::{Evidence, Review},
};
use crate::{
    formats::json,
    log::{Log, Move, Standings, State, snapshot},
    mission::{Committed, Identity, Mission},
    platform::Project,
    policy::Policy,
    refusal::{Code, Result, filled, not_blank},
    requests::packages::TransitionRequest,
};

#[derive(Serialize, JsonSchema)]
pub struct Moved {
    #[serde(flatten)]
    identity: Identity,
    wp_id: String,
    from_lane: State,
    to_lane: State,
    policy_metadata_recorded: bool,
    event_id: String,
}

/// What came with a request for a move.
struct Attempt<'a> {
    note: Option<&'a str>,
    review_ref: Option<&'a str>,
    result: Option<Review>,
    evidence: Option<Evidence>,
}

/// Whether this move vouches for the lane's commits as they are.
pub fn is_approval(from: State, to: State) -> bool {
    to == State::Approved || (to == State::Done && from != State::Approved)
}

pub fn transition(project: &Project, request: TransitionRequest) -> Result<Committed<Moved>> {
    let unknown = || format!("--to {} is not one of {}.", request.to, State::VISIBLE.map(State::name).join(", "));
    let to = State::typed(&request.to).ok_or_else(|| Code::UsageError.because(unknown()))?;
    let policy = match to {
        State::Planned | State::Done | State::Blocked | State::Canceled => Policy::optional(request.policy.as_deref())?,
        _ => Some(Policy::required(request.policy.as_deref())?),
    };
    let (result, evidence) =
        (Review::parse(request.review_result_json.as_deref())?, Evidence::parse(request.evidence_json.as_deref())?);
    let (mission, actor) = (Mission::lock(project, &request.mission)?, not_blank("actor", &request.actor)?);
    let mut log = Log::of_status(&mission)?;
    let standings = log.standings();
    // A package whose file was removed would otherwise block the merge for ever.
    let removed = file::parse_id(&request.wp).filter(|id| to == State::Canceled && standings.of(id).is_some());
    let package = match file::locate(&mission, &request.wp) {
        Ok(located) => located.read()?,
        Err(missing) => removed.map(Package::without_file).ok_or(missing)?,
    };
    let workspace = Workspace::of(&mission, &package.id)?;

    // A package with no status yet can still be forced into one.
    let from = standing(&standings, &package.id).map(|standing| standing.state()).or_else(|refusal| {
        if request.force || matches!(to, State::Planned | State::Canceled) { Ok(State::Genesis) } else { Err(refusal) }
    })?;
    let attempt = Attempt {
        note: filled(request.note.as_deref()),
        review_ref: filled(request.review_ref.as_deref()),
        result,
        evidence,
    };
    let refuse = |why: &str| rejected(&package.id, from, to, why);
    if attempt.evidence.as_ref().is_some_and(|evidence| evidence.review.is_none()) {
        return Err(refuse("--evidence-json needs a `review`"));
    }
    if request.force {
        attempt.note.ok_or_else(|| refuse("--force needs a --note that says why"))?;
    } else if from != State::Genesis {
        let guard = machine::guard(from, to).ok_or_else(|| refuse(""))?;
        attempt.shortfall(guard).map_or(Ok(()), |why| Err(refuse(why)))?;
        check_state_of_work(guard, &mission, &package, &workspace, &log, &standings)?;
    }
    if to == State::Claimed {
        workspace.prepare(&log, &standings)?;
    }

    let mut policy_metadata = policy.as_ref().map(json::value);
    if let Some(tip) = workspace.tip()?.filter(|_| is_approval(from, to)) {
        policy_metadata.get_or_insert_default()["lane_head"] = tip.into();
    }
    let step = Move {
        force: request.force,
        reason: attempt.note,
        review_ref: attempt.review_ref,
        review_result: attempt.result.map(json::value),
        evidence: attempt.evidence.map(json::value),
        policy_metadata,
        ..Move::new(&package.id, from, to, actor)
    };
    let event_id = log.record_moves(&mission, vec![step])?.concat();
    let (identity, wp_id) = (mission.identity(), package.id.clone());
    let reply =
        Moved { identity, wp_id, from_lane: from, to_lane: to, policy_metadata_recorded: policy.is_some(), event_id };
    publish(&mission, &log, &format!("status transition {}", package.id), reply)
}

impl Attempt<'_> {
    /// What the request itself lacks.
    fn shortfall(&self, guard: Guard) -> Option<&'static str> {
        let vouching = self.evidence.as_ref().and_then(|evidence| evidence.review.as_ref());
        match (guard, &self.result) {
            (Guard::Note, _) if self.note.is_none() => Some("it needs a --note that says why"),
            (Guard::ReviewRef, _) if self.review_ref.is_none() => Some("it needs a --review-ref"),
            (Guard::ApprovingEvidence, _) if !vouching.is_some_and(Review::approves) => {
                Some("it needs --evidence-json with an approving `review`")
            }
            (Guard::ReviewResult | Guard::ApprovingReviewResult, None) => Some("it needs --review-result-json"),
            (Guard::ApprovingReviewResult, Some(result)) if !result.approves() => {
                Some("the review's verdict is not `approved`")
            }
            (Guard::ApprovingReviewResult, Some(result))
                if vouching.is_some_and(|review| !review.agrees_with(result)) =>
            {
                Some("the review in --evidence-json differs from --review-result-json")
            }
            (Guard::ReviewResult | Guard::ApprovingReviewResult, Some(result))
                if self.review_ref.is_some_and(|given| given != result.reference) =>
            {
                Some("--review-ref differs from the review's `reference`")
            }
            _ => None,
        }
    }
}

/// The guards that look at the mission and the repository.
fn check_state_of_work(
    guard: Guard,
    mission: &Mission,
    package: &Package,
    workspace: &Workspace,
    log: &Log,
    standings: &Standings,
) -> Result<()> {
    let unfinished =
        |why: &str| rejected(&package.id, State::InProgress, State::ForReview, why).with_all(mission.identity());
    match guard {
        Guard::DependenciesSettled => require_dependencies(mission, package, standings),
        Guard::WorkFinished if !workspace.has_work()? => {
            let why = format!("its lane has no commit. Commit the work in {}", workspace.absolute_path());
            Err(unfinished(&why).with("lane_id", workspace.lane().map(|lane| &lane.lane_id)))
        }
        Guard::WorkFinished => {
            let (mut open, done) = (package.list("subtasks")?, snapshot::done_subtasks(log, &package.id));
            open.retain(|id| !done.contains(id));
            let why = format!("these subtasks are not done: {}. Use `mark-subtask`", open.join(", "));
            if open.is_empty() { Ok(()) } else { Err(unfinished(&why).with("incomplete_subtasks", open)) }
        }
        _ => Ok(()),
    }
}
