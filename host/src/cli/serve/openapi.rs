//! The OpenAPI document, derived from the catalog.

use purrser::{
    catalog::{CONTRACT_VERSION, Verb},
    schema,
};
use serde_json::{Map, Value, json};

pub fn document(verbs: impl Iterator<Item = &'static Verb>) -> Value {
    let mut paths: Map<_, _> = verbs.map(|verb| (format!("/v1/{}", verb.name), json!({"post": call(verb)}))).collect();
    paths.insert("/v1/events".into(), json!({"get": events()}));
    let rejection = json!({"type": "object", "required": ["success", "error_code", "data"], "properties": {
        "success": {"const": false},
        "error_code": {"type": "string"},
        "data": {"type": "object", "required": ["message"], "properties": {"message": {"type": "string"}}},
    }});
    json!({
        "openapi": "3.1.0",
        "info": {"title": "Purrser", "description": env!("CARGO_PKG_DESCRIPTION"), "version": CONTRACT_VERSION},
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
            "responses": {"rejected": {
                "description": "The request was turned away, and no verb ran.",
                "content": {"application/json": {"schema": rejection}},
            }},
        },
    })
}

fn call(verb: &Verb) -> Value {
    json!({
        "operationId": verb.name,
        "tags": [verb.group],
        "description": verb.doc,
        "requestBody": {"required": true, "content": {"application/json": {"schema": schema::request(verb)}}},
        "responses": {
            "200": {
                "description": "The verb's envelope. `success` says whether it did what was asked.",
                "content": {"application/json": {"schema": schema::reply(verb)}},
            },
            "default": {"$ref": "#/components/responses/rejected"},
        },
    })
}

fn events() -> Value {
    json!({
        "operationId": "events",
        "description": "Sends the event `ready`, then a `change` whenever missions or tasks change on disk. \
            Its data is `{\"missions\": [folder names], \"tasks\": boolean}`.",
        "responses": {
            "200": {"description": "Server-sent events.", "content": {"text/event-stream": {"schema": {"type": "string"}}}},
            "default": {"$ref": "#/components/responses/rejected"},
        },
    })
}
