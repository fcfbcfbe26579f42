//! Spans and metrics, for the collector that the `OTEL_EXPORTER_OTLP_*` variables name.

mod metrics;
mod settings;
mod spans;
mod transport;

use std::{
    sync::{OnceLock, mpsc},
    thread,
    time::{Duration, SystemTime},
};

use chrono::DateTime;
use opentelemetry::KeyValue;
use opentelemetry_otlp::ExporterBuildError;
use opentelemetry_sdk::{Resource, metrics::SdkMeterProvider, trace::SdkTracerProvider};
use serde_json::Value;

use self::settings::Signal;

static EXPORTERS: OnceLock<Exporters> = OnceLock::new();

struct Exporters {
    traces: Option<SdkTracerProvider>,
    metrics: Option<SdkMeterProvider>,
}

/// `data` is the lifecycle reply's.
pub fn record(data: &Value) {
    let events = data["events"].as_array().map_or(&[][..], Vec::as_slice);
    if events.is_empty() && data["context"].is_null() {
        return;
    }
    let Exporters { traces, metrics } = EXPORTERS.get_or_init(|| Exporters {
        traces: start(Signal("TRACES"), spans::provider),
        metrics: start(Signal("METRICS"), metrics::provider),
    });
    if let Some(traces) = traces {
        events.iter().for_each(|event| _ = spans::record(traces, &data["pipeline"], event));
    }
    if let Some(metrics) = metrics {
        metrics::record(metrics, data, events);
    }
}

pub fn flush(patience: Duration) {
    let Some(Exporters { traces, metrics }) = EXPORTERS.get() else { return };
    // Nothing is sent on the channel: it closes when the last flush ends. A failed one fails no request.
    let (flushing, flushed) = mpsc::channel::<()>();
    let begin = |flush: Box<dyn FnOnce() + Send>| {
        let flushing = flushing.clone();
        let _ = thread::Builder::new().spawn(move || {
            flush();
            drop(flushing);
        });
    };
    traces.iter().for_each(|traces| begin(Box::new(|| _ = traces.force_flush())));
    metrics.iter().for_each(|metrics| begin(Box::new(|| _ = metrics.force_flush())));
    drop(flushing);
    let _ = flushed.recv_timeout(patience);
}

fn start<T>(signal: Signal, build: fn(Signal) -> Result<T, ExporterBuildError>) -> Option<T> {
    let built = match signal.is_wanted() {
        Ok(false) => return None,
        wanted => wanted.and_then(|_| build(signal).map_err(|error| error.to_string())),
    };
    built.inspect_err(|why| signal.complain(why)).ok()
}

fn resource() -> Resource {
    let resource = Resource::builder();
    if settings::names_the_service() { resource } else { resource.with_service_name("purrser") }.build()
}

fn time(text: &Value) -> Option<SystemTime> {
    Some(DateTime::parse_from_rfc3339(text.as_str()?).ok()?.into())
}

fn label(key: &'static str, text: &Value) -> KeyValue {
    KeyValue::new(key, text.as_str().unwrap_or_default().to_owned())
}
