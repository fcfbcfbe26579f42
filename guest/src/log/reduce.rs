//! Reduces a log's transitions to where each package stands.

use std::collections::{BTreeMap, HashSet};

use super::{
    Log, State, Summary,
    row::{Row, Transition},
};

/// The transitions that took effect on one package, oldest first. There is at least one.
pub struct Standing<'a> {
    pub applied: Vec<(&'a Transition, &'a Row)>,
}

pub struct Standings<'a> {
    pub packages: BTreeMap<&'a str, Standing<'a>>,
    /// Every distinct transition, in the order of time and then of id.
    pub ordered: Vec<(&'a Transition, &'a Row)>,
}

impl Transition {
    /// Whether a review sent the package back.
    pub fn is_rollback(&self) -> bool {
        self.to == State::InProgress
            && (self.from == State::InReview || (self.from == State::ForReview && self.has_review_ref))
    }
}

impl<'a> Standing<'a> {
    pub fn last(&self) -> &'a Transition {
        self.last_with_row().0
    }

    pub fn last_with_row(&self) -> (&'a Transition, &'a Row) {
        self.applied[self.applied.len() - 1]
    }

    pub fn state(&self) -> State {
        self.last().to
    }

    /// Whether others may build on it, or go on without it.
    pub fn is_settled(&self) -> bool {
        self.state().is_approved_or_done() || self.last().has_operators_reason
    }
}

impl Log {
    pub fn standings(&self) -> Standings<'_> {
        let mut seen = HashSet::with_capacity(self.rows.len());
        let mut ordered: Vec<_> =
            self.transitions().filter(|(transition, _)| seen.insert(transition.event_id.as_str())).collect();
        // Times are compared as text, as Spec Kitty compares them, so that both programs agree.
        ordered.sort_by_key(|(transition, _)| (&transition.at, &transition.event_id));

        let mut packages = BTreeMap::new();
        for &(transition, row) in &ordered {
            let Standing { applied } =
                packages.entry(transition.wp_id.as_str()).or_insert(Standing { applied: Vec::new() });
            // When a rejection ties with another move, the rejection stands.
            let loses_tie =
                |last: &Transition| last.at == transition.at && last.is_rollback() && !transition.is_rollback();
            if !applied.last().is_some_and(|(last, _)| loses_tie(last)) {
                applied.push((transition, row));
            }
        }
        Standings { packages, ordered }
    }
}

impl<'a> Standings<'a> {
    pub fn of(&self, wp_id: &str) -> Option<&Standing<'a>> {
        self.packages.get(wp_id)
    }

    /// A package with no event is shown as planned.
    pub fn state(&self, wp_id: &str) -> State {
        self.of(wp_id).map_or(State::Planned, Standing::state)
    }

    pub fn is_settled(&self, wp_id: &str) -> bool {
        self.of(wp_id).is_some_and(Standing::is_settled)
    }

    pub fn summary(&self) -> Summary {
        self.packages.values().map(Standing::state).collect()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// The model sees no order of lines: for each package it picks the winner among the latest events.
    #[test]
    fn the_reduction_matches_a_simple_model() {
        for seed in 0..500 {
            let mut random = fastrand::Rng::with_seed(seed);
            let events: Vec<_> = (0..random.usize(1..25))
                .map(|id| {
                    let mut state = || State::VISIBLE[random.usize(1..6)];
                    let (from, to) = (state(), state());
                    (random.u8(..4), format!("{:03}{id}", random.u8(..)), random.u8(..3), from, to, random.bool())
                })
                .collect();
            let mut lines: Vec<_> = events
                .iter()
                .map(|(second, id, wp, from, to, reviewed)| {
                    json!({
                        "at": format!("2027-01-01T00:00:0{second}Z"), "event_id": id, "wp_id": format!("WP0{wp}"), "actor": "a",
                        "from_lane": from, "to_lane": to, "force": false, "review_ref": reviewed.then_some("r"),
                    })
                    .to_string()
                })
                .collect();
            lines.extend_from_within(..random.usize(..lines.len()));
            lines.extend([String::new(), r#"{"event_type": null, "wp_id": 7}"#.into()]);
            random.shuffle(&mut lines);

            let log = Log::parse(String::new(), lines.join("\n")).unwrap();
            let standings = log.standings();
            assert_eq!(standings.ordered.len(), events.len());
            for wp in 0..3 {
                let winner =
                    events.iter().filter(|event| event.2 == wp).max_by_key(|(second, id, _, from, to, reviewed)| {
                        let rejects = *to == State::InProgress
                            && (*from == State::InReview || (*from == State::ForReview && *reviewed));
                        (second, rejects, id)
                    });
                let reduced = standings.of(&format!("WP0{wp}")).map(|standing| &standing.last().event_id);
                assert_eq!(reduced, winner.map(|event| &event.1), "seed {seed}");
            }
        }
    }
}
