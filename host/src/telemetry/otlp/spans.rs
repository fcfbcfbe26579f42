//! A span for each phase that has ended, and for each rollback.

use std::cell::Cell;

use opentelemetry::{
    SpanId, TraceId,
    trace::{Span, Status, Tracer, TracerProvider},
};
use opentelemetry_otlp::{ExporterBuildError, SpanExporter};
use opentelemetry_sdk::trace::{IdGenerator, SdkTracerProvider};
use serde_json::Value;

use super::{label, resource, settings::Signal, time, transport};
use crate::telemetry::SKILL;

pub fn provider(signal: Signal) -> Result<SdkTracerProvider, ExporterBuildError> {
    let exporter = transport::connect(SpanExporter::builder().with_http(), signal).build()?;
    let provider = SdkTracerProvider::builder().with_resource(resource()).with_id_generator(TaskTrace);
    Ok(provider.with_batch_exporter(exporter).build())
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

pub fn record(provider: &SdkTracerProvider, pipeline: &Value, event: &Value) -> Option<()> {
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
