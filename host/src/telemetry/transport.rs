//! Plain HTTP for the OTLP exporters, on their own threads.

use std::time::Duration;

use opentelemetry_http::{Bytes, HttpClient, HttpError, Request, Response};

const TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Debug)]
pub struct Transport(ureq::Agent);

impl Default for Transport {
    fn default() -> Self {
        Self(ureq::Agent::config_builder().timeout_global(Some(TIMEOUT)).http_status_as_error(false).build().into())
    }
}

#[async_trait::async_trait]
impl HttpClient for Transport {
    async fn send_bytes(&self, request: Request<Bytes>) -> Result<Response<Bytes>, HttpError> {
        let (head, mut body) = self.0.run(request.map(Vec::from))?.into_parts();
        Ok(Response::from_parts(head, body.read_to_vec()?.into()))
    }
}
