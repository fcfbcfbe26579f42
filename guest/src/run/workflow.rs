//! A workflow: steps that depend on each other. A project's own comes before the built-in one.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    design::tasks::graph::Graph,
    formats::{json, yaml},
    mission::{Mission, MissionType},
    platform::files,
    refusal::{Code, Refusal, Result},
};

pub struct Workflow {
    pub key: String,
    /// Ordinary steps, then audits.
    pub steps: Vec<Step>,
}

#[derive(Deserialize)]
pub struct Step {
    pub id: String,
    pub title: Option<String>,
    pub description: Option<String>,
    pub prompt: Option<String>,
    pub prompt_template: Option<String>,
    pub expected_output: Option<String>,
    #[serde(default)]
    pub depends_on: Vec<String>,
    #[serde(default)]
    pub requires_inputs: Vec<String>,
    audit: Option<Audit>,
}

#[derive(Deserialize)]
struct Audit {
    enforcement: Enforcement,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
enum Enforcement {
    Blocking,
    Advisory,
}

/// A workflow's text, and where it came from.
pub struct Source {
    /// None for a built-in one.
    pub path: Option<String>,
    pub bytes: Vec<u8>,
    /// Whether the bytes are that file's, so that a change to it can be noticed.
    pub is_verbatim: bool,
}

/// The keys that a step may have. A misspelt `depends_on` would otherwise skip a sign-off in silence.
const STEP_KEYS: [&str; 16] = [
    "id",
    "title",
    "description",
    "prompt",
    "prompt_template",
    "expected_output",
    "depends_on",
    "requires_inputs",
    "audit",
    "agent-profile",
    "agent_profile",
    "contract_ref",
    "raci",
    "raci_override_reason",
    "significance",
    "tags",
];

fn invalid(path: &str, why: impl std::fmt::Display) -> Refusal {
    Code::WorkflowInvalid.because(format!("{path}: {why}.")).with("path", path)
}

fn parse_yaml(path: &str, bytes: &[u8]) -> Result<Value> {
    let text = files::decode(path, bytes).map_err(|refusal| refusal.damage_as(Code::WorkflowInvalid))?;
    yaml::parse::<json::Object>(&text)
        .map(Value::from)
        .map_err(|error| error.refusal(Code::WorkflowInvalid, path).with("path", path))
}

impl Step {
    pub fn needs_sign_off(&self) -> bool {
        self.audit.as_ref().is_some_and(|audit| audit.enforcement == Enforcement::Blocking)
    }

    pub fn title(&self) -> &str {
        self.title.as_deref().unwrap_or(&self.id)
    }

    fn parse(path: &str, value: &Value, is_audit: bool) -> Result<Self> {
        let id = value["id"].as_str().unwrap_or("without an id");
        let wrong = |why: String| invalid(path, format_args!("step {id}: {why}")).with("step_id", id);
        if let Some(key) =
            value.as_object().into_iter().flatten().map(|(key, _)| key).find(|key| !STEP_KEYS.contains(&key.as_str()))
        {
            return Err(wrong(format!("`{key}` is not a key of a step")));
        }
        let step: Self = json::typed(value.clone()).map_err(|error| wrong(error.to_string()))?;
        if step.id.trim().is_empty() || (is_audit && step.audit.is_none()) {
            return Err(wrong(
                "a step needs an id, and an audit needs `audit: {enforcement: blocking}` or `advisory`".into(),
            ));
        }
        Ok(step)
    }
}

impl Workflow {
    pub fn parse(path: &str, bytes: &[u8]) -> Result<Self> {
        let file = parse_yaml(path, bytes)?;
        let key = file["mission"]["key"]
            .as_str()
            .ok_or_else(|| invalid(path, "it needs `mission: {key: <mission type>}`"))?;
        let is_misspelt = |name: &&String| name.to_ascii_lowercase().starts_with("audit") && *name != "audit_steps";
        if let Some(name) = file.as_object().into_iter().flat_map(|keys| keys.keys()).find(is_misspelt) {
            return Err(invalid(
                path,
                format_args!("`{name}` is not a key of a workflow. Audits go under `audit_steps`"),
            ));
        }
        let mut steps = Vec::new();
        for (list, is_audit) in
            [("steps", false), ("audit_steps", true)].into_iter().filter(|(list, _)| !file[list].is_null())
        {
            for step in file[list].as_array().ok_or_else(|| invalid(path, format_args!("`{list}` must be a list")))? {
                steps.push(Step::parse(path, step, is_audit)?);
            }
        }
        let workflow = Self { key: key.to_owned(), steps };
        workflow.check_graph(path)?;
        Ok(workflow)
    }

    fn check_graph(&self, path: &str) -> Result<()> {
        let wrong =
            |step: &Step, why: String| invalid(path, format_args!("step {} {why}", step.id)).with("step_id", &step.id);
        let places: std::collections::BTreeMap<_, _> =
            self.steps.iter().enumerate().map(|(place, step)| (&step.id, place)).collect();
        let mut graph = Graph(Vec::new());
        for (place, step) in self.steps.iter().enumerate() {
            if places[&step.id] != place {
                return Err(wrong(step, "is defined twice".into()));
            }
            let known = |id| {
                places.get(id).copied().ok_or_else(|| wrong(step, format!("depends on {id}, which is not a step")))
            };
            graph.0.push(step.depends_on.iter().map(known).collect::<Result<_>>()?);
        }
        match graph.order() {
            Ok(order) if order.is_empty() => Err(invalid(path, "it has no steps")),
            Ok(_) => Ok(()),
            Err(cycle) => {
                let ids: Vec<_> = cycle.iter().map(|place| self.steps[*place].id.as_str()).collect();
                Err(wrong(&self.steps[cycle[0]], format!("is in a cycle, {}", ids.join(" -> "))))
            }
        }
    }

    pub fn built_in(kind: MissionType) -> Self {
        Self::parse("built-in", built_in_text(kind).as_bytes()).expect("the built-in workflows are valid")
    }

    pub fn step(&self, id: &str) -> Option<&Step> {
        self.steps.iter().find(|step| step.id == id)
    }

    /// The first unfinished step whose dependencies are all finished.
    pub fn next_step(&self, completed: &[String]) -> Option<&Step> {
        self.steps
            .iter()
            .find(|step| !completed.contains(&step.id) && step.depends_on.iter().all(|id| completed.contains(id)))
    }
}

fn built_in_text(kind: MissionType) -> &'static str {
    match kind {
        MissionType::SoftwareDev => include_str!("../../templates/software-dev/workflow.yaml"),
        MissionType::Research => include_str!("../../templates/research/workflow.yaml"),
        MissionType::Documentation => include_str!("../../templates/documentation/workflow.yaml"),
        MissionType::Plan => include_str!("../../templates/plan/workflow.yaml"),
    }
}

impl Source {
    /// An invalid file is an error. It is never passed over for the built-in workflow.
    pub fn find(mission: &Mission) -> Result<(Self, Workflow)> {
        let source = Self::locate(mission)?;
        let path = source.path.as_deref().unwrap_or("built-in");
        let workflow = Workflow::parse(path, &source.bytes)?;
        if workflow.key != mission.type_name() {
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
    let chain: ActionChain = json::typed(parse_yaml(path, bytes)?).map_err(|error| invalid(path, error))?;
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_built_in_workflow_runs_through_its_steps_in_order() {
        for kind in MissionType::ALL {
            let (workflow, mut completed) = (Workflow::built_in(kind), Vec::new());
            while let Some(step) = workflow.next_step(&completed) {
                assert!(step.prompt.is_some(), "{}", step.id);
                completed.push(step.id.clone());
            }
            assert_eq!(workflow.key, kind.name());
            assert!(completed.iter().eq(workflow.steps.iter().map(|step| &step.id)));
        }
    }
}
