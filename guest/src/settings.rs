//! The project's `.kittify/config.yaml`. Every key has a default, and so does the whole file.

use serde::Deserialize;

use crate::{formats::yaml, host, platform::Project, refusal::Result};

pub const PATH: &str = ".kittify/config.yaml";

#[derive(Default, Deserialize)]
pub struct Settings {
    pub mission_type_activations: Option<Vec<String>>,
    agents: Option<Agents>,
    protection: Option<Protection>,
}

#[derive(Deserialize)]
struct Agents {
    auto_commit: Option<Switch>,
}

#[derive(Deserialize)]
struct Protection {
    protected_branches: Option<Vec<String>>,
}

/// People write `no` and `off` for false, as YAML 1.1 allows.
#[derive(Deserialize)]
#[serde(try_from = "serde_json::Value")]
struct Switch(bool);

impl TryFrom<serde_json::Value> for Switch {
    type Error = String;

    fn try_from(value: serde_json::Value) -> std::result::Result<Self, String> {
        match value.to_string().trim_matches('"').to_ascii_lowercase().as_str() {
            "true" | "yes" | "on" => Ok(Self(true)),
            "false" | "no" | "off" => Ok(Self(false)),
            _ => Err(format!("agents.auto_commit is {value}, and must be true or false")),
        }
    }
}

impl Settings {
    pub fn read() -> Result<Self> {
        Ok(yaml::read(PATH)?.unwrap_or_default())
    }

    pub fn commits_automatically(&self) -> bool {
        self.agents.as_ref().and_then(|agents| agents.auto_commit.as_ref()).is_none_or(|switch| switch.0)
    }

    pub fn protects(&self, project: &Project, branch: &str) -> Result<bool> {
        Ok(match self.protection.as_ref().and_then(|protection| protection.protected_branches.as_ref()) {
            Some(listed) => listed.iter().any(|name| name == branch),
            None if matches!(branch, "main" | "master") => true,
            None => project.can_inspect() && host::git::origin_default_branch()?.as_deref() == Some(branch),
        })
    }
}
