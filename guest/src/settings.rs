//! The project's `.kittify/config.yaml`. Every key has a default, and so does the whole file.

use serde_json::Value;

use crate::{
    formats::{
        json::{self, Object},
        spelling::{self, folded},
        yaml,
    },
    host,
    platform::Project,
    refusal::{Refusal, Result},
};

pub const PATH: &str = ".kittify/config.yaml";

#[derive(Default)]
pub struct Settings {
    pub mission_type_activations: Option<Vec<String>>,
    auto_commit: Option<bool>,
    protected_branches: Option<Vec<String>>,
}

impl Settings {
    pub fn read() -> Result<Self> {
        let Some(file) = yaml::read(PATH)? else {
            let (folder, name) = PATH.split_once('/').expect("it is in a folder");
            return spelling::check_file_names(folder, &[name]).map(|()| Self::default());
        };
        Self::parse(&file).map_err(|why| Refusal::damaged(PATH, why))
    }

    pub fn parse(file: &Object) -> std::result::Result<Self, String> {
        let is_flat = |group: &&str| file.get(*group).is_some_and(|value| !value.is_object() && !value.is_null());
        if let Some(group) = ["agents", "protection"].into_iter().find(is_flat) {
            return Err(format!("`{group}` must have `key: value` lines below it"));
        }
        let names = |group, key| {
            let named = |value: &Value| json::typed(value.clone()).map_err(|error| format!("{key}: {error}"));
            find(file, group, key).map(named).transpose()
        };
        let switch = |value| json::switch(value).ok_or(format!("auto_commit is {value}, and must be true or false"));
        let protected_branches: Option<Vec<String>> = names("protection", "protected_branches")?;
        if let Some(name) = protected_branches.iter().flatten().find(|name| name.contains(['*', '“', '‘', ' '])) {
            return Err(format!("protected_branches has `{name}`. Give each branch's whole name, with no pattern"));
        }
        Ok(Self {
            mission_type_activations: names("", "mission_type_activations")?,
            auto_commit: find(file, "agents", "auto_commit").map(switch).transpose()?,
            protected_branches,
        })
    }

    pub fn commits_automatically(&self) -> bool {
        self.auto_commit.unwrap_or(true)
    }

    pub fn protects(&self, project: &Project, branch: &str) -> Result<bool> {
        Ok(match &self.protected_branches {
            Some(listed) => listed.iter().any(|name| name == branch),
            None if matches!(branch, "main" | "master") => true,
            None => project.can_inspect() && host::git::origin_default_branch()?.as_deref() == Some(branch),
        })
    }
}

/// A setting however it is spelt: inside its group, after the group's name and a dot, or by itself.
fn find<'a>(file: &'a Object, group: &str, key: &str) -> Option<&'a Value> {
    let get = |fields: &'a Object, name: &str| {
        let wanted = folded(name);
        let found = fields.get(name).or_else(|| Some(fields.iter().find(|(given, _)| folded(given) == wanted)?.1));
        found.filter(|value| !value.is_null())
    };
    let in_group = get(file, group).and_then(|group| get(group.as_object()?, key));
    in_group.or_else(|| get(file, &format!("{group}.{key}"))).or_else(|| get(file, key))
}
