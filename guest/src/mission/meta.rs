use serde_json::Value;

use super::{MISSIONS, file};
use crate::{
    formats::json::{self, Object},
    refusal::{Result, filled},
};

/// A mission's `meta.json`, with every key kept. A mission without the file has no keys.
#[derive(Clone, Default)]
pub struct Meta(pub Object);

impl Meta {
    pub fn read(mission: &str) -> Result<Self> {
        Ok(Self(json::read(&format!("{MISSIONS}/{mission}/{}", file::META))?.unwrap_or_default()))
    }

    pub fn text(&self, key: &str) -> Option<&str> {
        filled(self.0.get(key)?.as_str())
    }

    pub fn is_set(&self, key: &str) -> bool {
        self.0.get(key) == Some(&Value::Bool(true))
    }

    pub fn number(&self) -> Option<u64> {
        json::scalar_text(self.0.get("mission_number")?)?.trim().parse().ok()
    }

    pub fn to_text(&self) -> String {
        json::sorted_document(&self.0)
    }
}
