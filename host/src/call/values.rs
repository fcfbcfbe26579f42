//! Converts between JSON and the component's typed values, as the catalog describes them.

use serde_json::Value;
use wasmtime::component::Val;

use super::Interruption;
use crate::{
    Envelope, ErrorCode, Project,
    catalog::{Field, Kind, Verb},
    sandbox::Sandbox,
};

pub fn request(verb: &Verb, request: Value) -> Result<Val, Interruption> {
    let usage = |message: String| Interruption::new(ErrorCode::UsageError, message);
    let Value::Object(mut given) = request else { return Err(usage("The request must be a JSON object.".into())) };
    if let Some(unknown) = given.keys().find(|name| verb.field(name).is_none()) {
        let known: Vec<_> = verb.fields.iter().map(|field| field.name).collect();
        return Err(usage(format!("`{}` has no field `{unknown}`. It takes: {}.", verb.name, known.join(", "))));
    }
    let mut record = Vec::new();
    for field in verb.fields {
        let value = match given.remove(field.name).unwrap_or_default() {
            Value::Null => absent(field).ok_or_else(|| usage(format!("`{}` needs `{}`.", verb.name, field.name)))?,
            value => present(field, value).map_err(|wanted| usage(format!("`{}` must be {wanted}.", field.name)))?,
        };
        record.push((field.flag(), value));
    }
    Ok(Val::Record(record))
}

fn absent(field: &Field) -> Option<Val> {
    match field.kind {
        _ if field.optional => Some(Val::Option(None)),
        Kind::Switch => Some(Val::Bool(false)),
        Kind::Texts => Some(Val::List(Vec::new())),
        _ => None,
    }
}

/// The error says what was wanted instead.
fn present(field: &Field, value: Value) -> Result<Val, String> {
    let case = |name: &str, text: String| Val::Variant(name.to_owned(), Some(Box::new(Val::String(text))));
    let value = match (field.kind, value) {
        (Kind::Text | Kind::Json, Value::String(text)) => Val::String(text),
        (Kind::Json, value) => Val::String(value.to_string()),
        (Kind::Document, Value::String(text)) => case("text", text),
        // How the command line passes on a file that it could not read.
        (Kind::Document, value) => case("unreadable", value["unreadable"].as_str().ok_or("a string")?.to_owned()),
        (Kind::Text, _) => return Err("a string".into()),
        (Kind::Switch, value) => Val::Bool(value.as_bool().ok_or("true or false")?),
        (Kind::Count, value) => Val::U32(serde_json::from_value(value).map_err(|_| "a whole number from 0")?),
        (Kind::Number, value) => Val::Float64(value.as_f64().ok_or("a number")?),
        (Kind::Texts, value) => {
            let texts: Vec<String> = serde_json::from_value(value).map_err(|_| "a list of strings")?;
            Val::List(texts.into_iter().map(Val::String).collect())
        }
        (Kind::Choice(cases), value) => match value.as_str().filter(|text| cases.contains(text)) {
            Some(text) => Val::Enum(text.replace('_', "-")),
            None => return Err(format!("one of {}", cases.join(", "))),
        },
    };
    Ok(if field.optional { Val::Option(Some(Box::new(value))) } else { value })
}

pub fn context(project: &Project, sandbox: &Sandbox) -> Val {
    let grants = [("inspect", true), ("write", sandbox.may_write()), ("git", sandbox.may_use_git())];
    let grants = grants.into_iter().filter(|(_, granted)| *granted).map(|(name, _)| name.to_owned());
    record([
        ("root", Val::String(project.root.to_string_lossy().into_owned())),
        ("prefix", Val::String(sandbox.prefix().to_owned())),
        ("from-worktree", Val::Bool(project.from_worktree)),
        ("grants", Val::Flags(grants.collect())),
    ])
}

pub fn interruption(Interruption { code, message }: &Interruption, began: bool) -> Val {
    record([("code", Val::Enum(code.to_wit())), ("message", Val::String(message.clone())), ("began", Val::Bool(began))])
}

fn record<const N: usize>(fields: [(&str, Val); N]) -> Val {
    Val::Record(fields.into_iter().map(|(name, value)| (name.to_owned(), value)).collect())
}

pub fn envelope(reply: Val) -> Option<Envelope> {
    use Val::{Bool, String as Text};
    let Val::Record(fields) = reply else { return None };
    let fields: [Val; 7] = fields.into_iter().map(|(_, value)| value).collect::<Vec<_>>().try_into().ok()?;
    let [Text(contract_version), Text(command), Text(timestamp), Text(correlation_id), Bool(success), code, Text(data)] =
        fields
    else {
        return None;
    };
    let error_code = match code {
        Val::Option(Some(code)) => match *code {
            Val::Enum(name) => Some(ErrorCode::from_wit(&name)?),
            _ => return None,
        },
        _ => None,
    };
    let data = serde_json::from_str(&data).ok()?;
    Some(Envelope { contract_version, command, timestamp, correlation_id, success, error_code, data })
}
