//! A workflow: steps that depend on each other.

use serde::Deserialize;
use serde_json::Value;

use crate::{
    design::tasks::graph::Graph,
    formats::{json, spelling, yaml},
    mission::MissionType,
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

pub fn invalid(path: &str, why: impl std::fmt::Display) -> Refusal {
    Code::WorkflowInvalid.because(format!("{path}: {why}.")).with("path", path)
}

pub fn parse_yaml(path: &str, bytes: &[u8]) -> Result<Value> {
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
        file.as_object()
            .map_or(Ok(()), |keys| spelling::check_keys(keys, &["steps"]))
            .map_err(|why| invalid(path, why))?;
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

pub fn built_in_text(kind: MissionType) -> &'static str {
    match kind {
        MissionType::SoftwareDev => include_str!("../../templates/software-dev/workflow.yaml"),
        MissionType::Research => include_str!("../../templates/research/workflow.yaml"),
        MissionType::Documentation => include_str!("../../templates/documentation/workflow.yaml"),
        MissionType::Plan => include_str!("../../templates/plan/workflow.yaml"),
    }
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
