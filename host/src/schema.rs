//! JSON Schemas of requests and replies.

use std::sync::LazyLock;

use serde_json::{Map, Value, json};

use crate::catalog::{ERRORS, Field, Kind, Verb};

/// Generated from the component's reply types, and rebuilt with it.
static REPLIES: LazyLock<Value> =
    LazyLock::new(|| serde_json::from_str(include_str!("../component/replies.json")).expect("generated as JSON"));

/// The schema of the object that [`Project::call_json`](crate::Project::call_json) takes.
pub fn request(verb: &Verb) -> Value {
    let properties: Map<_, _> = verb.fields.iter().map(|field| (field.name.to_owned(), property(field))).collect();
    let required: Vec<_> = verb.fields.iter().filter(|field| field.required()).map(|field| field.name).collect();
    json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
}

/// The schema of `data` in a successful reply.
pub fn data(verb: &Verb) -> &'static Value {
    &REPLIES[verb.name]
}

/// The schema of the whole reply, successful or not.
pub fn reply(verb: &Verb) -> Value {
    let codes = ERRORS.iter().filter(|info| info.common || verb.errors.contains(&info.code));
    let codes: Vec<_> = codes.map(|info| json!(info.name)).chain([Value::Null]).collect();
    let failure = json!({"type": "object", "properties": {"message": {"type": "string"}}, "required": ["message"]});
    json!({
        "type": "object",
        "properties": {
            "contract_version": {"type": "string"},
            "command": {"type": "string"},
            "timestamp": {"type": "string"},
            "correlation_id": {"type": "string"},
            "success": {"type": "boolean"},
            "error_code": {"enum": codes},
            "data": {"anyOf": [data(verb), failure]},
        },
        "required": ["contract_version", "command", "timestamp", "correlation_id", "success", "error_code", "data"],
    })
}

fn property(field: &Field) -> Value {
    let mut schema = match field.kind {
        Kind::Text | Kind::Document => json!({"type": "string"}),
        Kind::Json => json!({"anyOf": [{"type": "object"}, {"type": "array", "items": {}}, {"type": "string"}]}),
        Kind::Switch => json!({"type": "boolean"}),
        Kind::Count => json!({"type": "integer", "minimum": 0}),
        Kind::Number => json!({"type": "number"}),
        Kind::Texts => json!({"type": "array", "items": {"type": "string"}}),
        Kind::Choice(cases) => json!({"type": "string", "enum": cases}),
    };
    schema["description"] = field.doc.into();
    schema
}
