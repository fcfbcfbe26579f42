//! The text that tells an agent what a step asks of it.

use schemars::JsonSchema;
use serde::Serialize;

use super::{
    handout::Handout,
    workflow::{Step, Workflow},
};
use crate::{
    formats::sha256,
    mission::Mission,
    platform::files,
    refusal::{Result, filled},
};

#[derive(Serialize, JsonSchema)]
pub struct Prompt {
    pub content: String,
    sha256: String,
    bytes: usize,
}

/// Where the prompt is also written, for an agent that is given a path.
pub fn path(mission: &Mission, step: &Step, handout: Option<&Handout>) -> String {
    let name = handout.map_or(step.id.clone(), |handout| format!("{}-{}", handout.action, handout.package.id));
    let plain: String = name.chars().take(100).map(|c| if c.is_ascii_alphanumeric() { c } else { '-' }).collect();
    format!(".kittify/runtime/prompts/{}/{plain}.md", mission.name)
}

pub fn render(
    mission: &Mission,
    workflow: &Workflow,
    step: &Step,
    handout: Option<&Handout>,
    failures: &[String],
) -> Result<Prompt> {
    let built_in = Workflow::built_in(mission.kind());
    // The implement step may hand out a review, and the other way round.
    let step =
        handout.and_then(|handout| workflow.step(handout.action).or(built_in.step(handout.action))).unwrap_or(step);
    let own = match &step.prompt_template {
        Some(name) => files::text(&format!(".kittify/overrides/missions/{}/templates/{name}", mission.type_name()))?,
        None => None,
    };
    let instructions = own.as_deref().or(step.prompt.as_deref()).or_else(|| built_in.step(&step.id)?.prompt.as_deref());

    let mut parts = vec![
        format!("# {}", step.title()),
        format!("Mission `{}`, whose files are in `{}`.", mission.name, mission.folder()),
    ];
    parts.extend([step.description.as_deref(), instructions].into_iter().filter_map(filled).map(String::from));
    parts.extend(step.expected_output.iter().map(|output| format!("Expected output: {output}")));
    if !failures.is_empty() {
        parts.push(format!("This step is not finished yet:\n\n- {}", failures.join("\n- ")));
    }
    parts.push(
        "When you are done, call `next` with `--result success`. If you cannot finish, give `failed` or `blocked`."
            .to_owned(),
    );
    if let Some(Handout { package, workspace, .. }) = handout {
        parts.push(format!(
            "## Work package {}\n\nFile: `{}`. Workspace: `{workspace}`.\n\n{}",
            package.id,
            package.path,
            package.body().trim()
        ));
    }
    let content = parts.join("\n\n") + "\n";
    Ok(Prompt { sha256: sha256(&content), bytes: content.len(), content })
}
