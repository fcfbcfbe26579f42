//! Spans and metrics, for the collector that the `OTEL_EXPORTER_OTLP_*` variables name.

use std::{
    cell::Cell,
    env,
    io::{self, Write},
    sync::{OnceLock, mpsc},
    thread,
    time::{Duration, SystemTime},
};

use chrono::DateTime;
use opentelemetry::{
    KeyValue, SpanId, TraceId,
    metrics::{Meter, MeterProvider},
    trace::{Span, Status, Tracer, TracerProvider},
};
use opentelemetry_otlp::{ExporterBuildError, MetricExporter, RetryPolicy, SpanExporter, WithHttpConfig};
use opentelemetry_sdk::{
    Resource,
    metrics::{SdkMeterProvider, Temporality},
    trace::{IdGenerator, SdkTracerProvider},
};
use serde_json::Value;

use super::{SKILL, transport::Transport};

/// A phase may take a moment or an hour.
const MILLISECOND_BUCKETS: [f64; 12] = [5.0, 20.0, 50.0, 200.0, 500.0, 2e3, 5e3, 2e4, 6e4, 3e5, 6e5, 3.6e6];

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
    let Exporters { traces, metrics } =
        EXPORTERS.get_or_init(|| Exporters { traces: start("TRACES", traces), metrics: start("METRICS", metrics) });
    if let Some(traces) = traces {
        events.iter().for_each(|event| _ = trace(traces, &data["pipeline"], event));
    }
    if let Some(metrics) = metrics {
        measure(&metrics.meter(SKILL), data, events);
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

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

/// Starts one signal's exporter, if it has an endpoint. Settings that cannot work are named once.
fn start<T>(signal: &str, build: fn() -> Result<T, ExporterBuildError>) -> Option<T> {
    let setting = |name| {
        variable(&format!("OTEL_EXPORTER_OTLP_{signal}_{name}"))
            .or_else(|| variable(&format!("OTEL_EXPORTER_OTLP_{name}")))
    };
    let is = |name: &str, value| variable(name).is_some_and(|given| given.eq_ignore_ascii_case(value));
    let endpoint = setting("ENDPOINT")
        .filter(|_| !is("OTEL_SDK_DISABLED", "true") && !is(&format!("OTEL_{signal}_EXPORTER"), "none"))?;
    let built = match setting("PROTOCOL") {
        Some(protocol) if protocol != "http/protobuf" => Err(format!("only http/protobuf is spoken, not {protocol}")),
        _ if !endpoint.starts_with("http://") => Err("the endpoint must begin with http://".to_owned()),
        _ => build().map_err(|error| error.to_string()),
    };
    built
        .inspect_err(|why| _ = writeln!(io::stderr(), "purrser: {} are not exported: {why}.", signal.to_lowercase()))
        .ok()
}

fn resource() -> Resource {
    let is_named = variable("OTEL_SERVICE_NAME").is_some()
        || variable("OTEL_RESOURCE_ATTRIBUTES").is_some_and(|all| all.contains("service.name="));
    if is_named { Resource::builder() } else { Resource::builder().with_service_name("purrser") }.build()
}

fn traces() -> Result<SdkTracerProvider, ExporterBuildError> {
    let exporter = SpanExporter::builder()
        .with_http()
        .with_http_client(Transport::default())
        .with_retry_policy(RetryPolicy::disabled());
    Ok(SdkTracerProvider::builder()
        .with_resource(resource())
        .with_id_generator(TaskTrace)
        .with_batch_exporter(exporter.build()?)
        .build())
}

fn metrics() -> Result<SdkMeterProvider, ExporterBuildError> {
    let mut exporter = MetricExporter::builder()
        .with_http()
        .with_http_client(Transport::default())
        .with_retry_policy(RetryPolicy::disabled());
    // Each command is a new process, whose running totals would all begin at zero.
    if variable("OTEL_EXPORTER_OTLP_METRICS_TEMPORALITY_PREFERENCE").is_none() {
        exporter = exporter.with_temporality(Temporality::Delta);
    }
    Ok(SdkMeterProvider::builder().with_resource(resource()).with_periodic_exporter(exporter.build()?).build())
}

/// Puts a span in its task's trace, which outlives any one process.
#[derive(Debug)]
struct TaskTrace;

thread_local! {
    static TRACE_ID: Cell<TraceId> = const { Cell::new(TraceId::INVALID) };
}

impl IdGenerator for TaskTrace {
    fn new_trace_id(&self) -> TraceId {
        TRACE_ID.get()
    }

    fn new_span_id(&self) -> SpanId {
        fastrand::u64(1..).into()
    }
}

fn time(text: &Value) -> Option<SystemTime> {
    Some(DateTime::parse_from_rfc3339(text.as_str()?).ok()?.into())
}

fn label(key: &'static str, text: &Value) -> KeyValue {
    KeyValue::new(key, text.as_str().unwrap_or_default().to_owned())
}

fn trace(provider: &SdkTracerProvider, pipeline: &Value, event: &Value) -> Option<()> {
    let (tracer, at) = (provider.tracer(SKILL), time(&event["at"])?);
    let (name, began) = match event["event"].as_str()? {
        "advanced" | "failed" => ("lifecycle_phase_duration", time(&event["phase_started_at"])?),
        "rolled_back" => ("lifecycle_rollback", at),
        _ => return None,
    };
    TRACE_ID.set(TraceId::from_hex(pipeline["trace_id"].as_str()?).ok()?);
    let labels =
        [label("task_id", &pipeline["task_id"]), label("phase", &event["phase"]), label("outcome", &event["event"])];
    // An embedder's own span must not become the parent, and take this one into another trace.
    let mut span = tracer
        .span_builder(name)
        .with_start_time(began)
        .with_attributes(labels)
        .start_with_context(&tracer, &opentelemetry::Context::new());
    if event["event"] == "rolled_back" {
        let labels = vec![label("checkpoint_id", &event["checkpoint_id"]), label("failed_phase", &event["phase"])];
        span.add_event_with_timestamp("LIFECYCLE_ROLLBACK", at, labels);
    } else if let Some(reason) = event["reason"].as_str() {
        span.set_status(Status::error(reason.to_owned()));
    }
    span.end_with_timestamp(at);
    Some(())
}

fn measure(meter: &Meter, data: &Value, events: &[Value]) {
    let histogram =
        |name| meter.f64_histogram(name).with_unit("ms").with_boundaries(MILLISECOND_BUCKETS.into()).build();
    for event in events {
        let phase = [label("phase", &event["phase"])];
        if let Some((began, ended)) = time(&event["phase_started_at"]).zip(time(&event["at"])) {
            histogram("lifecycle.phase.duration")
                .record(ended.duration_since(began).unwrap_or_default().as_secs_f64() * 1e3, &phase);
        }
        if let Some(duration) = event["duration_ms"].as_f64() {
            histogram("lifecycle.checkpoint.duration").record(duration, &phase);
        }
        if event["event"] == "rolled_back" {
            meter.u64_counter("lifecycle.rollback.count").build().add(1, &phase);
        }
        if event["will_retry"] == true {
            meter.u64_counter("lifecycle.phase_retry.count").build().add(1, &phase);
        }
    }
    let pipeline = &data["pipeline"];
    let task = Vec::from_iter(pipeline.get("task_id").map(|id| label("task_id", id)));
    if let Some(percent) = data["context"]["usage_percent"].as_f64() {
        meter.f64_gauge("lifecycle.context.usage").with_unit("%").build().record(percent, &task);
    }
    let count = |phases: &str| pipeline[phases].as_array().map(|phases| phases.len() as f64);
    if let Some((completed, remaining)) = count("phases_completed").zip(count("phases_remaining")) {
        meter
            .f64_gauge("lifecycle.pipeline.completion_rate")
            .with_unit("1")
            .build()
            .record(completed / (completed + remaining), &task);
    }
}
