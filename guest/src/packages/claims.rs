//! Taking a package: to implement it, or to review it.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Package, Workspace, file, machine, publish, workspace::Resolved};
use crate::{
    formats::json,
    log::{Log, Move, Standing, Standings, State},
    mission::{Committed, Identity, Mission},
    platform::Project,
    policy::Policy,
    refusal::{Code, Refusal, Result, filled, not_blank},
    requests::packages::{StartImplementationRequest, StartReviewRequest},
};

/// Names that older tools logged when they did not know who acted.
const NOBODY: [&str; 2] = ["implement-command", "unknown"];

#[derive(Serialize, JsonSchema)]
pub struct Claim {
    from_lane: State,
    to_lane: State,
    policy_metadata_recorded: bool,
    /// This actor held the package already.
    no_op: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct ImplementationStarted {
    #[serde(flatten)]
    workspace: Resolved,
    #[serde(flatten)]
    claim: Claim,
}

#[derive(Serialize, JsonSchema)]
pub struct ReviewStarted {
    #[serde(flatten)]
    identity: Identity,
    wp_id: String,
    prompt_path: String,
    #[serde(flatten)]
    claim: Claim,
}

/// Who has the package in hand. A reviewer who sends it back does not take it from its implementer.
fn holder<'a>(standing: &Standing<'a>) -> &'a str {
    let is_sent_back = |from| matches!(from, State::ForReview | State::InReview | State::Approved | State::Blocked);
    let mut moves = standing.applied.iter().rev().map(|(step, _)| *step);
    let claim = moves.find(|step| matches!(step.to, State::Claimed | State::InProgress) && !is_sent_back(step.from));
    &claim.filter(|_| standing.state() == State::InProgress).unwrap_or(standing.last()).actor
}

pub fn holds(standing: &Standing, actor: &str) -> bool {
    holder(standing) == actor || NOBODY.contains(&holder(standing))
}

fn require_holder(mission: &Mission, standing: &Standing, actor: &str) -> Result<()> {
    // Whoever made the last move may carry on too, as with Spec Kitty.
    if holds(standing, actor) || standing.last().actor == actor {
        return Ok(());
    }
    let (wp_id, holder) = (&standing.last().wp_id, holder(standing));
    Err(Code::WpAlreadyClaimed
        .because(format!("{wp_id} is {} with {holder}. Take another from `list-ready`.", standing.state()))
        .with_all(mission.identity())
        .with("claimed_by", holder)
        .with("requesting_actor", actor))
}

pub fn standing<'a, 'b>(standings: &'b Standings<'a>, wp_id: &str) -> Result<&'b Standing<'a>> {
    standings
        .of(wp_id)
        .ok_or_else(|| Code::TransitionRejected.because(format!("{wp_id} has no status yet. Call `tasks` first.")))
}

pub fn rejected(wp_id: &str, from: State, to: State, why: &str) -> Refusal {
    let legal = machine::legal_moves(from);
    let names: Vec<_> = legal.iter().map(|state| state.name()).collect();
    let others = if legal.is_empty() {
        "Only --force leaves that state".to_owned()
    } else {
        format!("Its legal moves: {}", names.join(", "))
    };
    Code::TransitionRejected
        .because(format!(
            "{wp_id} cannot move from {from} to {to}{}{why}. {others}.",
            if why.is_empty() { "" } else { ": " }
        ))
        .with("wp_id", wp_id)
        .with("from_lane", from)
        .with("legal_moves", legal)
}

pub fn require_dependencies(mission: &Mission, package: &Package, standings: &Standings) -> Result<()> {
    let mut unsettled = package.dependencies()?;
    unsettled.retain(|id| !standings.is_settled(id));
    if unsettled.is_empty() {
        return Ok(());
    }
    Err(Code::DependenciesNotSatisfied
        .because(format!(
            "{} waits for {} to be approved, done, or canceled with a note.",
            package.id,
            unsettled.join(" and ")
        ))
        .with_all(mission.identity())
        .with("wp_id", &package.id)
        .with("unsatisfied_dependencies", unsettled))
}

pub fn start_implementation(
    project: &Project,
    request: StartImplementationRequest,
) -> Result<Committed<ImplementationStarted>> {
    let policy = json::value(Policy::required(request.policy.as_deref())?);
    let (mission, actor) = (Mission::lock(project, &request.mission)?, not_blank("actor", &request.actor)?);
    let package = file::locate(&mission, &request.wp)?.read()?;
    let (mut log, workspace) = (Log::of_status(&mission)?, Workspace::of(&mission, &package.id)?);

    let standings = log.standings();
    let standing = standing(&standings, &package.id)?;
    let from = standing.state();
    let path: &[State] = match from {
        State::Planned => &[State::Planned, State::Claimed, State::InProgress],
        State::Claimed => &[State::Claimed, State::InProgress],
        State::InProgress => &[],
        _ => {
            return Err(rejected(
                &package.id,
                from,
                State::InProgress,
                "this verb starts only planned or claimed packages",
            ));
        }
    };
    if from != State::InProgress {
        require_dependencies(&mission, &package, &standings)?;
    }
    if from != State::Planned {
        require_holder(&mission, standing, actor)?;
    }
    workspace.prepare(&log, &standings)?;

    let step = |pair: &[State]| Move {
        policy_metadata: Some(policy.clone()),
        ..Move::new(&package.id, pair[0], pair[1], actor)
    };
    log.record_moves(&mission, path.windows(2).map(step).collect())?;
    let claim =
        Claim { from_lane: from, to_lane: State::InProgress, policy_metadata_recorded: true, no_op: path.is_empty() };
    let reply = ImplementationStarted { workspace: workspace.resolved(&package.path)?, claim };
    publish(&mission, &log, &format!("status transition batch {}", package.id), reply)
}

pub fn start_review(project: &Project, request: StartReviewRequest) -> Result<Committed<ReviewStarted>> {
    let policy = json::value(Policy::required(request.policy.as_deref())?);
    let (mission, actor) = (Mission::lock(project, &request.mission)?, not_blank("actor", &request.actor)?);
    let (package, mut log) = (file::locate(&mission, &request.wp)?, Log::of_status(&mission)?);

    let standings = log.standings();
    let standing = standing(&standings, &package.id)?;
    let from = standing.state();
    match from {
        State::InReview => require_holder(&mission, standing, actor)?,
        State::ForReview => {
            let (reason, review_ref) = (Some("Review started"), filled(request.review_ref.as_deref()));
            let step = Move {
                reason,
                review_ref,
                policy_metadata: Some(policy),
                ..Move::new(&package.id, from, State::InReview, actor)
            };
            log.record_moves(&mission, vec![step])?;
        }
        _ => return Err(rejected(&package.id, from, State::InReview, "")),
    }
    let claim = Claim {
        from_lane: from,
        to_lane: State::InReview,
        policy_metadata_recorded: true,
        no_op: from == State::InReview,
    };
    let reply = ReviewStarted {
        identity: mission.identity(),
        wp_id: package.id.clone(),
        prompt_path: project.absolute(&package.path),
        claim,
    };
    publish(&mission, &log, &format!("status transition {}", package.id), reply)
}
