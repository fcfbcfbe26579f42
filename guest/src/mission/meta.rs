use super::{MISSIONS, file};
use crate::{
    formats::{
        json::{self, Object},
        spelling,
    },
    refusal::{Refusal, Result, filled},
};

/// A mission's `meta.json`, with every key kept. A mission without the file has no keys.
#[derive(Clone, Default)]
pub struct Meta(pub Object);

impl Meta {
    pub fn read(mission: &str) -> Result<Self> {
        Ok(Self(json::read(&format!("{MISSIONS}/{mission}/{}", file::META))?.unwrap_or_default()))
    }

    /// For a verb that would act on their absence.
    pub fn check_hand_written_keys(&self, path: &str) -> Result<()> {
        let keys = ["retain_branches", "retain_worktrees", "workflow_id", "merge_target_branch"];
        spelling::check_keys(&self.0, &keys).map_err(|why| Refusal::damaged(path, why))
    }

    pub fn text(&self, key: &str) -> Option<&str> {
        filled(self.0.get(key)?.as_str())
    }

    /// These keys keep work from being deleted, so whatever is not clearly false counts.
    pub fn is_set(&self, key: &str) -> bool {
        self.0.get(key).is_some_and(|value| !value.is_null() && json::switch(value) != Some(false))
    }

    pub fn number(&self) -> Option<u64> {
        json::scalar_text(self.0.get("mission_number")?)?.trim().parse().ok()
    }

    pub fn to_text(&self) -> String {
        json::sorted_document(&self.0)
    }
}
