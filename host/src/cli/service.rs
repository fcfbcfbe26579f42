//! The verbs as a server offers them to other programs. MCP and HTTP differ only in how they carry this.

use std::sync::Arc;

use anyhow::Result;
use clap::{Arg, ArgAction, ArgMatches};
use purrser::{
    Envelope, ErrorCode, Grants, Options, Project,
    catalog::{Access, Kind, VERBS, Verb},
};
use serde_json::{Map, Value};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::{lifecycle, settings};

/// Room for the largest document that a verb takes, with its JSON escapes.
pub const MOST_REQUEST_BYTES: usize = 32 << 20;
/// How many reads run at once, and how many writes. Each has a thread and an instance of the component.
const MOST_CALLS: u32 = 16;

pub struct Service {
    pub missions: Project,
    /// In a linked worktree, the tasks are its own, though the missions are the main checkout's.
    pub tasks: Project,
    /// For calls that give none.
    pub policy: Option<Value>,
    reads: Arc<Semaphore>,
    /// Apart from the reads, so that writers who wait for a lock or a hook hold up no reader.
    writes: Arc<Semaphore>,
}

/// The right to run one verb now.
pub struct Turn<'a> {
    service: &'a Service,
    verb: &'static Verb,
    /// The verb as the caller named it.
    name: String,
    permit: OwnedSemaphorePermit,
}

pub fn arguments() -> impl Iterator<Item = Arg> {
    let object = |text: &str| serde_json::from_str::<Map<String, Value>>(text).map(Value::Object);
    let own = [
        Arg::new("policy").long("policy").value_name("JSON").value_parser(object).help("For calls that give no policy"),
        Arg::new("read-only").long("read-only").action(ArgAction::SetTrue).help("Withhold writes and git"),
    ];
    own.into_iter().chain(settings::arguments())
}

impl Service {
    pub fn new(matches: &ArgMatches) -> Result<Self> {
        let project = settings::project(matches)?;
        let grants = if matches.get_flag("read-only") { Grants::READ } else { project.options().grants };
        let options = Options { grants, ..project.options().clone() };
        // `SPECIFY_REPO_ROOT` may name a project that has nothing to do with the working directory.
        let belongs = |tasks: &Project| Project::discover(tasks.root()).is_ok_and(|its| its.root() == project.root());
        let tasks = lifecycle::project(matches).ok().filter(belongs).unwrap_or_else(|| project.clone());
        let (missions, tasks) = (project.with(options.clone()), tasks.with(options));
        let slots = || Arc::new(Semaphore::new(MOST_CALLS as usize));
        Ok(Self { missions, tasks, policy: matches.get_one("policy").cloned(), reads: slots(), writes: slots() })
    }

    /// The verbs to advertise.
    pub fn verbs(&self) -> impl Iterator<Item = &'static Verb> {
        let may_write = self.missions.options().grants.write;
        VERBS.iter().filter(move |verb| !verb.local && (may_write || verb.access == Access::Read))
    }

    /// Waits until there is room to run the verb. Fails if no such verb is served.
    pub async fn turn(&self, name: &str) -> Result<Turn<'_>, Box<Envelope>> {
        let verb = Verb::named(name).filter(|verb| !verb.local).ok_or_else(|| {
            Envelope::failure("unknown", ErrorCode::UsageError, format!("This server offers no verb `{name}`."))
        })?;
        let slots = if verb.access == Access::Read { &self.reads } else { &self.writes };
        let permit = slots.clone().acquire_owned().await.expect("it is never closed");
        Ok(Turn { service: self, verb, name: name.to_owned(), permit })
    }

    /// Waits for the writes under way, even those whose caller has gone.
    pub async fn finish_writes(&self) {
        self.writes.acquire_many(MOST_CALLS).await.expect("it is never closed").forget();
    }
}

impl Turn<'_> {
    pub async fn call(self, mut request: Value) -> Envelope {
        let Self { service, verb, name, permit } = self;
        if let Some(field) = document_without_text(verb, &request) {
            return Envelope::failure(verb.name, ErrorCode::UsageError, format!("`{field}` must be a string."));
        }
        if let Some(policy) = &service.policy
            && verb.field("policy").is_some()
            && request.is_object()
            && request["policy"].is_null()
        {
            request["policy"] = policy.clone();
        }
        let project = if verb.group == lifecycle::NAME { &service.tasks } else { &service.missions }.clone();
        let call = tokio::task::spawn_blocking(move || {
            let _held_until_the_call_ends = permit;
            project.call_json(&name, request)
        });
        call.await.unwrap_or_else(|error| Envelope::failure(verb.name, ErrorCode::InternalError, error.to_string()))
    }
}

/// Only the command line, which reads files, may say that a document was unreadable.
fn document_without_text(verb: &Verb, request: &Value) -> Option<&'static str> {
    let mut documents = verb.fields.iter().filter(|field| field.kind == Kind::Document).map(|field| field.name);
    documents.find(|name| !matches!(request[name], Value::String(_) | Value::Null))
}
