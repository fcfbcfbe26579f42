//! Which path does what, and what a request must pass on its way there.

use std::{sync::Arc, time::Duration};

use axum::{
    Json, Router,
    body::{Bytes, HttpBody},
    extract::{DefaultBodyLimit, FromRequest, Path, Request, State, rejection::PathRejection},
    http::{HeaderName, HeaderValue, StatusCode, header},
    middleware::{Next, from_fn_with_state},
    response::{IntoResponse, Response},
    routing::{get, post},
};
use purrser::Envelope;
use serde_json::{Value, json};

use super::{Server, openapi, page, rejection::Rejection};
use crate::service::MOST_REQUEST_BYTES;

const SAFETY_HEADERS: [(HeaderName, &str); 5] = [
    (header::CONTENT_SECURITY_POLICY, page::CONTENT_POLICY),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::REFERRER_POLICY, "no-referrer"),
    (header::CACHE_CONTROL, "no-store"),
    (HeaderName::from_static("cross-origin-resource-policy"), "same-origin"),
];

type Shared = State<Arc<Server>>;

pub fn router(server: Arc<Server>) -> Router {
    Router::new()
        .route("/v1/{verb}", post(call))
        .route("/v1/events", get(async |State(server): Shared| server.feed.listen().await))
        .route("/v1/openapi.json", get(async |State(server): Shared| Json(openapi::document(server.service.verbs()))))
        .route_layer(from_fn_with_state(server.clone(), require_token))
        .merge(page::router())
        .fallback(async || Rejection::NoSuchPath)
        .method_not_allowed_fallback(async || Rejection::WrongMethod)
        .layer(DefaultBodyLimit::max(MOST_REQUEST_BYTES))
        .layer(from_fn_with_state(server.clone(), guard_site))
        .with_state(server)
}

async fn guard_site(State(server): Shared, request: Request, next: Next) -> Response {
    let mut response = match server.gate.check_site(request.headers()) {
        Ok(()) => next.run(request).await,
        Err(rejection) => rejection.into_response(),
    };
    for (name, value) in SAFETY_HEADERS {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

async fn require_token(State(server): Shared, request: Request, next: Next) -> Result<Response, Rejection> {
    server.gate.check_token(request.headers())?;
    Ok(next.run(request).await)
}

async fn call(
    State(server): Shared,
    verb: Result<Path<String>, PathRejection>,
    request: Request,
) -> Result<Json<Envelope>, Rejection> {
    let Path(verb) = verb.map_err(|_| Rejection::NoSuchPath)?;
    // The turn comes first, so that those who wait hold no body in memory.
    let turn = server.service.turn(&verb).await.map_err(Rejection::NoSuchVerb)?;
    Ok(Json(turn.call(json_body(request, server.read_timeout).await?).await))
}

async fn json_body(request: Request, patience: Duration) -> Result<Value, Rejection> {
    if request.body().size_hint().lower() > MOST_REQUEST_BYTES as u64 {
        return Err(Rejection::TooLarge);
    }
    match tokio::time::timeout(patience, Bytes::from_request(request, &())).await {
        Ok(Ok(body)) if body.is_empty() => Ok(json!({})),
        Ok(Ok(body)) => serde_json::from_slice(&body).map_err(|error| Rejection::Malformed(error.to_string())),
        Ok(Err(error)) if error.status() == StatusCode::PAYLOAD_TOO_LARGE => Err(Rejection::TooLarge),
        Ok(Err(error)) => Err(Rejection::Malformed(error.body_text())),
        Err(_) => Err(Rejection::TooSlow),
    }
}
