//! The `OTEL_*` variables that the SDK does not read for us, or not as their specification says.

use std::{collections::HashMap, env, time::Duration};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);

/// `TRACES` or `METRICS`.
#[derive(Clone, Copy, Debug)]
pub struct Signal(pub &'static str);

impl Signal {
    fn setting(self, name: &str) -> Option<String> {
        variable(&format!("OTEL_EXPORTER_OTLP_{}_{name}", self.0))
            .or_else(|| variable(&format!("OTEL_EXPORTER_OTLP_{name}")))
    }

    /// Whether to export it. The error names a setting that cannot work.
    pub fn is_wanted(self) -> Result<bool, String> {
        let is = |name: &str, value| variable(name).is_some_and(|given| given.eq_ignore_ascii_case(value));
        let is_off = is("OTEL_SDK_DISABLED", "true") || is(&format!("OTEL_{}_EXPORTER", self.0), "none");
        let Some(endpoint) = self.setting("ENDPOINT").filter(|_| !is_off) else { return Ok(false) };
        match self.setting("PROTOCOL").filter(|protocol| !protocol.eq_ignore_ascii_case("http/protobuf")) {
            Some(protocol) => Err(format!("only http/protobuf is spoken, not {protocol}")),
            None if !endpoint.starts_with("http://") => Err("the endpoint must begin with http://".to_owned()),
            None => Ok(true),
        }
    }

    /// Zero milliseconds means no limit.
    pub fn timeout(self) -> Option<Duration> {
        let milliseconds = self.setting("TIMEOUT").and_then(|text| text.parse::<u32>().ok());
        Some(milliseconds.map_or(DEFAULT_TIMEOUT, |count| Duration::from_millis(count.into())))
            .filter(|timeout| !timeout.is_zero())
    }

    /// The SDK lets an empty variable of one signal hide the shared one.
    pub fn headers(self) -> HashMap<String, String> {
        pairs(&self.setting("HEADERS").unwrap_or_default())
    }

    /// Says on stderr why it is not exported.
    pub fn complain(self, why: &str) {
        crate::telemetry::print(&format!("purrser: {} are not exported: {why}.", self.0.to_lowercase()));
    }
}

pub fn names_the_service() -> bool {
    variable("OTEL_SERVICE_NAME").is_some()
        || variable("OTEL_RESOURCE_ATTRIBUTES").is_some_and(|all| pairs(&all).contains_key("service.name"))
}

pub fn chooses_temporality() -> bool {
    variable("OTEL_EXPORTER_OTLP_METRICS_TEMPORALITY_PREFERENCE").is_some()
}

/// An empty one counts as unset.
fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

fn pairs(list: &str) -> HashMap<String, String> {
    let pairs = list.split(',').filter_map(|pair| pair.split_once('='));
    pairs.map(|(key, value)| (key.trim().to_owned(), value.trim().to_owned())).collect()
}
