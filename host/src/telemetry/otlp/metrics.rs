//! The lifecycle's histograms, counters and gauges.

use opentelemetry::metrics::MeterProvider;
use opentelemetry_otlp::{ExporterBuildError, MetricExporter};
use opentelemetry_sdk::metrics::{SdkMeterProvider, Temporality};
use serde_json::Value;

use super::{
    label, resource,
    settings::{self, Signal},
    time, transport,
};
use crate::telemetry::SKILL;

/// A phase may take a moment or an hour.
const MILLISECOND_BUCKETS: [f64; 12] = [5.0, 20.0, 50.0, 200.0, 500.0, 2e3, 5e3, 2e4, 6e4, 3e5, 6e5, 3.6e6];

pub fn provider(signal: Signal) -> Result<SdkMeterProvider, ExporterBuildError> {
    let mut exporter = transport::connect(MetricExporter::builder().with_http(), signal);
    // Each command is a new process, whose running totals would all begin at zero.
    if !settings::chooses_temporality() {
        exporter = exporter.with_temporality(Temporality::Delta);
    }
    Ok(SdkMeterProvider::builder().with_resource(resource()).with_periodic_exporter(exporter.build()?).build())
}

pub fn record(provider: &SdkMeterProvider, data: &Value, events: &[Value]) {
    let meter = provider.meter(SKILL);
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
