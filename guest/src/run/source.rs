//! Finds a mission's workflow. A project's own comes before the built-in one.

use serde::Deserialize;
use serde_json::{Value, json};

use super::workflow::{Workflow, built_in_text, invalid, parse_yaml};
use crate::{
    formats::{json, spelling},
    mission::{Mission, MissionType},
    platform::files,
    refusal::{Code, Result},
};

/// A workflow's text, and where it came from.
pub struct Source {
    /// None for a built-in one.
    pub path: Option<String>,
    pub bytes: Vec<u8>,
    /// Whether the bytes are that file's, so that a change to it can be noticed.
    pub is_verbatim: bool,
}

impl Source {
    /// An invalid file is an error. It is never passed over for the built-in workflow.
    pub fn find(mission: &Mission) -> Result<(Self, Workflow)> {
        let source = Self::locate(mission)?;
        let path = source.path.as_deref().unwrap_or("built-in");
        let workflow = Workflow::parse(path, &source.bytes)?;
        if !workflow.key.eq_ignore_ascii_case(mission.type_name()) {
            return Err(invalid(
                path,
                format_args!("its mission.key is {}, and must be {}", workflow.key, mission.type_name()),
            ));
        }
        Ok((source, workflow))
    }

    fn locate(mission: &Mission) -> Result<Self> {
        let kind = mission.type_name();
        if let Some(id) = mission.meta.text("workflow_id") {
            let path = format!(".kittify/overrides/workflows/{id}.workflow.yaml");
            match files::bytes(&path, files::DOCUMENT_LIMIT)? {
                Some(bytes) => {
                    return Ok(Self {
                        bytes: from_actions(mission, &path, &bytes)?,
                        path: Some(path),
                        is_verbatim: false,
                    });
                }
                None if id == format!("{kind}-default") => {}
                None => return Err(invalid(&path, "meta.json names this workflow, but the file is missing")),
            }
        }
        for folder in [".kittify/overrides/missions", ".kittify/missions"] {
            for name in ["mission-runtime.yaml", "mission-runtime.yml", "mission.yaml"] {
                let path = format!("{folder}/{kind}/{name}");
                let Some(bytes) = files::bytes(&path, files::DOCUMENT_LIMIT)? else { continue };
                // Older projects keep a mission type's settings, which are no workflow, under the last name.
                if name != "mission.yaml" || !parse_yaml(&path, &bytes)?["steps"].is_null() {
                    return Ok(Self { path: Some(path), bytes, is_verbatim: true });
                }
            }
            spelling::check_file_names(&format!("{folder}/{kind}"), &["mission-runtime.yaml"])
                .map_err(|refusal| refusal.damage_as(Code::WorkflowInvalid))?;
        }
        let missing = || {
            invalid(
                &format!(".kittify/overrides/missions/{kind}/mission-runtime.yaml"),
                "this mission type needs the file",
            )
        };
        Ok(Self {
            path: None,
            bytes: built_in_text(MissionType::named(kind).ok_or_else(missing)?).into(),
            is_verbatim: false,
        })
    }
}

#[derive(Deserialize)]
struct ActionChain {
    initial: String,
    actions: Vec<Action>,
}

#[derive(Deserialize)]
struct Action {
    action_name: String,
    description: Option<String>,
    #[serde(default)]
    next: Vec<String>,
    human_in_the_loop: Option<String>,
}

/// Rewrites a chain of actions as steps.
fn from_actions(mission: &Mission, path: &str, bytes: &[u8]) -> Result<Vec<u8>> {
    let file = parse_yaml(path, bytes)?;
    for action in file["actions"].as_array().into_iter().flatten().filter_map(Value::as_object) {
        spelling::check_keys(action, &["human_in_the_loop", "next"]).map_err(|why| invalid(path, why))?;
    }
    let chain: ActionChain = json::typed(file).map_err(|error| invalid(path, error))?;
    let wrong = |step: &str, why: &str| invalid(path, format_args!("step {step} {why}")).with("step_id", step);
    let (mut visited, mut steps, mut wanted) = (Vec::<&str>::new(), Vec::new(), Some(&chain.initial));
    while let Some(name) = wanted {
        let action = chain.actions.iter().find(|action| action.action_name == *name);
        let action = action.ok_or_else(|| {
            wrong(visited.last().unwrap_or(&"initial"), &format!("leads to {name}, which is not an action"))
        })?;
        if visited.contains(&name.as_str()) {
            return Err(wrong(name, "is in a cycle"));
        }
        if action.next.len() > 1 {
            return Err(wrong(name, "has more than one `next`"));
        }
        steps.push(json!({
            "id": name, "title": name, "description": action.description.as_deref().unwrap_or_default(),
            "depends_on": Vec::from_iter(visited.last()), "requires_inputs": Vec::from_iter(&action.human_in_the_loop),
        }));
        visited.push(name);
        wanted = action.next.first();
    }
    if let Some(stray) = chain.actions.iter().find(|action| !visited.contains(&action.action_name.as_str())) {
        return Err(wrong(&stray.action_name, "cannot be reached from `initial`"));
    }
    let kind = mission.type_name();
    Ok(json::document(json!({"mission": {"key": kind, "name": kind, "version": "1.0.0"}, "steps": steps})).into_bytes())
}
