//! Which work package an agent should take next.

use crate::{
    log::{Standings, State},
    mission::Mission,
    packages::{Brief, Package, Workspace, file, holds},
    refusal::Result,
    status,
};

pub struct Handout {
    /// `implement` or `review`. A package must be approved before those that depend on it can start,
    /// so either step may hand out either.
    pub action: &'static str,
    pub package: Package,
    pub workspace: String,
}

/// The agent's own unfinished work comes first, then what is ready, then what waits for review.
pub fn next(mission: &Mission, standings: &Standings, agent: &str) -> Result<Option<Handout>> {
    let packages = Brief::all(mission)?;
    let in_state = |states: &[State], must_hold: bool| {
        let suits = |package: &&Brief| {
            standings
                .of(&package.id)
                .is_some_and(|standing| states.contains(&standing.state()) && (!must_hold || holds(standing, agent)))
        };
        packages.iter().find(suits).map(|package| package.id.clone())
    };
    let ready = status::ready(&packages, standings).find(|package| standings.of(&package.id).is_some());
    let choices = [
        ("implement", in_state(&[State::Claimed, State::InProgress], true)),
        ("review", in_state(&[State::InReview], true)),
        ("implement", ready.map(|package| package.id.clone())),
        ("review", in_state(&[State::ForReview], false)),
    ];
    let Some((action, id)) = choices.into_iter().find_map(|(action, id)| Some((action, id?))) else { return Ok(None) };
    let package = file::locate(mission, &id)?.read()?;
    Ok(Some(Handout { action, package, workspace: Workspace::of(mission, &id)?.absolute_path() }))
}
