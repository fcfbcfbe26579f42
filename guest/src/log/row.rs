//! One line of the event log.

use std::{borrow::Cow, ops::Range};

use serde::{Deserialize, Deserializer, de::IgnoredAny};
use serde_json::{Value, value::RawValue};

use super::State;

pub const CUT_OFF: &str = "is cut off";
const RETROSPECTIVE_TYPES: [&str; 3] = ["RetrospectiveCaptured", "RetrospectiveCaptureFailed", "RetrospectiveSkipped"];

pub struct Row {
    /// Where the line is in the log's text. What few callers need is parsed from there, on demand.
    pub span: Range<usize>,
    pub kind: Kind,
}

pub enum Kind {
    Transition(Transition),
    Annotation(Annotation),
    /// A design event, or a kind that Purrser only carries along.
    Event(String),
}

pub struct Transition {
    pub event_id: String,
    pub wp_id: String,
    pub from: State,
    pub to: State,
    pub at: String,
    pub actor: String,
    pub force: bool,
    pub has_review_ref: bool,
    pub has_review_result: bool,
    /// Whether it cancels the package for a reason that a person gave.
    pub has_operators_reason: bool,
}

pub struct Annotation {
    pub event_id: String,
    pub wp_id: String,
    pub at: String,
    pub actor: String,
}

/// The keys that matter, left unparsed until the line's kind is known.
#[derive(Deserialize)]
struct Keys<'a> {
    #[serde(borrow)]
    kind: Option<&'a RawValue>,
    #[serde(default, deserialize_with = "even_if_null")]
    event_type: Option<&'a RawValue>,
    event_name: Option<&'a RawValue>,
    r#type: Option<&'a RawValue>,
    event_id: Option<&'a RawValue>,
    wp_id: Option<&'a RawValue>,
    from_lane: Option<&'a RawValue>,
    to_lane: Option<&'a RawValue>,
    at: Option<&'a RawValue>,
    actor: Option<&'a RawValue>,
    force: Option<&'a RawValue>,
    reason: Option<&'a RawValue>,
    reason_source: Option<&'a RawValue>,
    review_ref: Option<IgnoredAny>,
    review_result: Option<&'a RawValue>,
}

fn even_if_null<'a, D: Deserializer<'a>>(deserializer: D) -> Result<Option<&'a RawValue>, D::Error> {
    Deserialize::deserialize(deserializer).map(Some)
}

/// The error says what is wrong with the line.
pub fn classify(line: &str) -> Result<Kind, String> {
    if !line.starts_with('{') {
        let is_marker = ["<<<<<<<", "=======", ">>>>>>>"].iter().any(|marker| line.starts_with(marker));
        return Err(if is_marker { "is a conflict marker from git" } else { "is not a JSON object" }.into());
    }
    let keys: Keys = serde_json::from_str(line).map_err(|error| match error.is_eof() {
        true => CUT_OFF.to_owned(),
        false if line.contains('\0') => "is not UTF-8 text".to_owned(),
        false => format!("is not valid JSON, at column {}", error.column()),
    })?;
    if let Some(kind) = keys.kind {
        return if text(Some(kind)).as_deref() == Some("annotation") {
            annotation(&keys)
        } else {
            Err(format!("has the unknown kind {kind}"))
        };
    }
    let retrospective = text(keys.event_name).filter(|name| name.starts_with("retrospective."));
    let retrospective =
        retrospective.or_else(|| text(keys.r#type).filter(|name| RETROSPECTIVE_TYPES.contains(&name.as_ref())));
    match retrospective.or_else(|| keys.event_type.map(|name| text(Some(name)).unwrap_or_default())) {
        Some(name) => Ok(Kind::Event(name.into_owned())),
        None => transition(&keys),
    }
}

fn annotation(keys: &Keys) -> Result<Kind, String> {
    let (event_id, wp_id, at) =
        (required("event_id", keys.event_id)?, required("wp_id", keys.wp_id)?, required("at", keys.at)?);
    Ok(Kind::Annotation(Annotation { event_id, wp_id, at, actor: actor(keys.actor)? }))
}

fn transition(keys: &Keys) -> Result<Kind, String> {
    let state = |key, raw: Option<&RawValue>| {
        text(raw).and_then(|name| State::named(&name)).ok_or_else(|| format!("has no valid state in `{key}`"))
    };
    let to = state("to_lane", keys.to_lane)?;
    let is_given = |reason: &str| {
        !reason.trim().is_empty() && !["Force move to ", "move-task: "].iter().any(|start| reason.starts_with(start))
    };
    Ok(Kind::Transition(Transition {
        event_id: required("event_id", keys.event_id)?,
        wp_id: required("wp_id", keys.wp_id)?,
        from: state("from_lane", keys.from_lane)?,
        to,
        at: required("at", keys.at)?,
        actor: actor(keys.actor)?,
        force: keys.force.is_some_and(|force| force.get() == "true"),
        has_review_ref: keys.review_ref.is_some(),
        has_review_result: keys.review_result.is_some_and(|result| result.get() != "{}"),
        has_operators_reason: to == State::Canceled
            && text(keys.reason_source).map_or_else(
                || text(keys.reason).is_some_and(|reason| is_given(&reason)),
                |source| source == "operator",
            ),
    }))
}

fn text(raw: Option<&RawValue>) -> Option<Cow<'_, str>> {
    let json = raw?.get();
    let inner = json.strip_prefix('"')?.strip_suffix('"')?;
    if inner.contains('\\') { serde_json::from_str::<String>(json).ok().map(Cow::Owned) } else { Some(inner.into()) }
}

fn required(key: &str, raw: Option<&RawValue>) -> Result<String, String> {
    text(raw).map(Cow::into_owned).ok_or_else(|| format!("has no `{key}`"))
}

/// An actor is a name, or an object that is known by its tool or else its role.
fn actor(raw: Option<&RawValue>) -> Result<String, String> {
    required("actor", raw).or_else(|missing| {
        let parts = raw
            .and_then(|raw| serde_json::from_str::<Value>(raw.get()).ok())
            .filter(Value::is_object)
            .ok_or(missing)?;
        let name = ["tool", "role"].iter().find_map(|key| parts[key].as_str().filter(|name| !name.is_empty()));
        Ok(name.unwrap_or_default().to_owned())
    })
}
