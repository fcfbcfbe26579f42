//! The agent commands of `lifecycle run`. The component never sees them, and so cannot choose what runs.

mod run;

use std::{collections::BTreeMap, fs, io};

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde_json::{Value, json};

pub use self::run::Run;
use crate::{Project, store::layout::AGENT_COMMANDS};

const DEFAULT_SECONDS: f64 = 300.0;
const MOST_SECONDS: f64 = 600.0;

/// `.agent/lifecycle.toml`.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Agents {
    #[serde(default)]
    phases: BTreeMap<String, Agent>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Agent {
    command: Option<Vec<String>>,
    owner: Option<String>,
    timeout: Option<f64>,
}

impl Agents {
    /// A project without the file has no agents.
    pub fn read(project: &Project) -> Result<Self> {
        let text = match fs::read(project.root.join(AGENT_COMMANDS)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Self::default()),
            bytes => bytes.context(AGENT_COMMANDS)?,
        };
        Self::parse(&text).context(AGENT_COMMANDS)
    }

    fn parse(bytes: &[u8]) -> Result<Self> {
        let (text, _, false) = encoding_rs::UTF_8.decode(bytes) else { bail!("it is not UTF-8 text") };
        let agents: Self = toml::from_str(&text).map_err(|error| {
            let line =
                error.span().and_then(|span| text.get(..span.start)).map_or(1, |before| before.split('\n').count());
            anyhow::anyhow!("line {line}: {}", error.message())
        })?;
        for (phase, Agent { command, timeout, .. }) in &agents.phases {
            ensure!(command.as_ref().is_none_or(|command| !command.is_empty()), "the command of `{phase}` is empty");
            let is_allowed = timeout.is_none_or(|seconds| seconds > 0.0 && seconds <= MOST_SECONDS);
            ensure!(is_allowed, "the timeout of `{phase}` must be above 0 and at most {MOST_SECONDS} seconds");
        }
        Ok(agents)
    }

    /// The `phases` of a `lifecycle-step` request.
    pub fn staffing(&self) -> Value {
        let describe = |agent: &Agent| json!({"owner": agent.owner, "has_command": agent.command.is_some()});
        self.phases.iter().map(|(phase, agent)| (phase.clone(), describe(agent))).collect()
    }
}
