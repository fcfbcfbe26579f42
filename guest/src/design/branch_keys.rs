//! The branch keys of `specify`, `plan` and `check-prerequisites`. Prompts in the wild read every spelling.

use schemars::JsonSchema;
use serde::Serialize;

use crate::platform::{COMPATIBLE_WITH, clock::Time};

#[derive(Clone, Serialize, JsonSchema)]
struct Branches {
    /// Null when HEAD is detached, or there is no repository.
    current_branch: Option<String>,
    target_branch: String,
    base_branch: String,
    planning_base_branch: String,
    merge_target_branch: String,
    branch_strategy_summary: String,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
struct Shouted {
    current_branch: Option<String>,
    target_branch: String,
    base_branch: String,
    planning_base_branch: String,
    merge_target_branch: String,
    expected_target_branch: String,
    expected_base_branch: String,
    branch_matches_target: bool,
    now_utc_iso: String,
}

#[derive(Serialize, JsonSchema)]
struct RuntimeVars {
    now_utc_iso: String,
    #[serde(flatten)]
    branches: Branches,
    branch_matches_target: bool,
}

#[derive(Serialize, JsonSchema)]
struct BranchContext {
    #[serde(flatten)]
    branches: Branches,
    expected_checkout_branch: String,
    matches_target: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct BranchKeys {
    #[serde(flatten)]
    branches: Branches,
    branch_matches_target: bool,
    #[serde(flatten)]
    shouted: Shouted,
    runtime_vars: RuntimeVars,
    branch_context: BranchContext,
    /// The release of Spec Kitty whose files and replies these match.
    spec_kitty_version: &'static str,
}

impl BranchKeys {
    pub fn new(current: Option<String>, target_branch: &str) -> Self {
        let target = || target_branch.to_owned();
        let (matches, now) = (current.as_deref() == Some(target_branch), Time::now().whole_seconds());
        let branches = Branches {
            current_branch: current.clone(),
            target_branch: target(),
            base_branch: target(),
            planning_base_branch: target(),
            merge_target_branch: target(),
            branch_strategy_summary: format!(
                "The mission is designed on {target_branch}, and its work is merged there."
            ),
        };
        Self {
            shouted: Shouted {
                current_branch: current,
                target_branch: target(),
                base_branch: target(),
                planning_base_branch: target(),
                merge_target_branch: target(),
                expected_target_branch: target(),
                expected_base_branch: target(),
                branch_matches_target: matches,
                now_utc_iso: now.clone(),
            },
            runtime_vars: RuntimeVars { now_utc_iso: now, branches: branches.clone(), branch_matches_target: matches },
            branch_context: BranchContext {
                branches: branches.clone(),
                expected_checkout_branch: target(),
                matches_target: matches,
            },
            branches,
            branch_matches_target: matches,
            spec_kitty_version: COMPATIBLE_WITH,
        }
    }
}
