//! Plain HTTP for the exporters, on their own threads.

use std::sync::Once;

use opentelemetry_http::{Bytes, HttpClient, HttpError, Request, Response};
use opentelemetry_otlp::{RetryPolicy, WithHttpConfig};

use super::settings::Signal;

pub fn connect<Builder: WithHttpConfig>(exporter: Builder, signal: Signal) -> Builder {
    // `ureq` would send even a local collector's plain HTTP to `HTTPS_PROXY`.
    let config = ureq::Agent::config_builder().proxy(None).timeout_global(signal.timeout()).http_status_as_error(false);
    let transport = Transport { agent: config.build().into(), signal, complaint: Once::new() };
    exporter.with_http_client(transport).with_headers(signal.headers()).with_retry_policy(RetryPolicy::disabled())
}

#[derive(Debug)]
struct Transport {
    agent: ureq::Agent,
    signal: Signal,
    complaint: Once,
}

#[async_trait::async_trait]
impl HttpClient for Transport {
    async fn send_bytes(&self, request: Request<Bytes>) -> Result<Response<Bytes>, HttpError> {
        let (head, mut body) = self.agent.run(request.map(Vec::from))?.into_parts();
        // A wrong path or key would otherwise lose everything unseen.
        if head.status.is_client_error() {
            self.complaint.call_once(|| self.signal.complain(&format!("the collector answered {}", head.status)));
        }
        Ok(Response::from_parts(head, body.read_to_vec()?.into()))
    }
}
