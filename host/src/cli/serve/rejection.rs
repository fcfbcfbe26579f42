//! Why a request never reached a verb. Each reason has a status, and an envelope like any other reply.

use axum::{
    Json,
    http::{HeaderValue, StatusCode, header::WWW_AUTHENTICATE},
    response::{IntoResponse, Response},
};
use purrser::{Envelope, ErrorCode};

use crate::service::MOST_REQUEST_BYTES;

pub enum Rejection {
    ForeignHost,
    ForeignOrigin,
    WrongToken,
    NoSuchPath,
    NoSuchVerb(Box<Envelope>),
    WrongMethod,
    TooLarge,
    TooSlow,
    Malformed(String),
    CannotWatch(String),
}

impl IntoResponse for Rejection {
    fn into_response(self) -> Response {
        let failure = |code, message: &str| Envelope::failure("unknown", code, message);
        let usage = |message: &str| failure(ErrorCode::UsageError, message);
        let (status, envelope) = match self {
            Self::ForeignHost => {
                (StatusCode::FORBIDDEN, usage("The server does not answer to this Host. Name it with --allow-host."))
            }
            Self::ForeignOrigin => {
                (StatusCode::FORBIDDEN, usage("A page from another origin may not call this server."))
            }
            Self::WrongToken => {
                (StatusCode::UNAUTHORIZED, usage("Send the server's token as `Authorization: Bearer TOKEN`."))
            }
            Self::NoSuchPath => (StatusCode::NOT_FOUND, usage("No such path. /v1/openapi.json lists them.")),
            Self::NoSuchVerb(envelope) => (StatusCode::NOT_FOUND, *envelope),
            Self::WrongMethod => (StatusCode::METHOD_NOT_ALLOWED, usage("Verbs take POST. Other paths take GET.")),
            Self::TooLarge => {
                let message = format!("The request is larger than {} MiB.", MOST_REQUEST_BYTES >> 20);
                (StatusCode::PAYLOAD_TOO_LARGE, failure(ErrorCode::InputTooLarge, &message))
            }
            Self::TooSlow => {
                (StatusCode::REQUEST_TIMEOUT, failure(ErrorCode::DeadlineExceeded, "The request did not end in time."))
            }
            Self::Malformed(why) => (StatusCode::BAD_REQUEST, usage(&format!("The request is malformed: {why}."))),
            Self::CannotWatch(why) => {
                let message = format!("The project cannot be watched: {why}.");
                (StatusCode::SERVICE_UNAVAILABLE, failure(ErrorCode::InternalError, &message))
            }
        };
        let mut response = (status, Json(envelope)).into_response();
        if status == StatusCode::UNAUTHORIZED {
            response.headers_mut().insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        response
    }
}
