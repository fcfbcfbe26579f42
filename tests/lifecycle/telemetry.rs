//! Decodes what a collector on the loopback interface is sent, and reads the JSON log.

use std::{
    collections::{BTreeMap, BTreeSet},
    io::{BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    process::Output,
    sync::mpsc,
    thread,
    time::Duration,
};

use opentelemetry_proto::tonic::{
    collector::{metrics::v1::ExportMetricsServiceRequest, trace::v1::ExportTraceServiceRequest},
    common::v1::{KeyValue, any_value},
    metrics::v1::{metric::Data, number_data_point},
};
use prost::Message;
use serde_json::{Value, json};

use super::TASK;
use crate::support::{self, Scratch};

const ENDPOINT: &str = "OTEL_EXPORTER_OTLP_ENDPOINT";

fn listen() -> (TcpListener, String) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let endpoint = format!("http://{}", listener.local_addr().unwrap());
    (listener, endpoint)
}

/// A request's head, in lower case, and its body.
fn receive(mut stream: &TcpStream, status: &str) -> (String, Vec<u8>) {
    let mut reader = BufReader::new(stream);
    let head: Vec<_> =
        reader.by_ref().lines().map(|line| line.unwrap().to_lowercase()).take_while(|line| !line.is_empty()).collect();
    let mut body =
        vec![0; head.iter().find_map(|line| line.strip_prefix("content-length: ")).unwrap().parse().unwrap()];
    reader.read_exact(&mut body).unwrap();
    write!(stream, "HTTP/1.1 {status}\r\nContent-Length: 0\r\nConnection: close\r\n\r\n").unwrap();
    (head.join("\n"), body)
}

fn ask(scratch: &Scratch, words: &str, variables: &[(&str, &str)]) -> Output {
    let mut command = scratch.command(&["lifecycle"]);
    // No collector or proxy of the person who runs the tests may be reached.
    command.args(words.split(' ')).args(["--task-id", TASK]).env_clear().env("PATH", "/usr/bin:/bin");
    command.envs(variables.iter().copied()).output().unwrap()
}

fn label<'a>(attributes: &'a [KeyValue], key: &str) -> &'a str {
    match attributes
        .iter()
        .find(|attribute| attribute.key == key)
        .and_then(|attribute| attribute.value.as_ref()?.value.as_ref())
    {
        Some(any_value::Value::StringValue(text)) => text,
        other => panic!("{key} is {other:?}"),
    }
}

/// What a metric is, and its number of samples or its value.
fn reading(data: Data) -> (&'static str, f64) {
    let value = |point: &opentelemetry_proto::tonic::metrics::v1::NumberDataPoint| match point.value.unwrap() {
        number_data_point::Value::AsDouble(value) => value,
        number_data_point::Value::AsInt(value) => value as f64,
    };
    match data {
        Data::Histogram(histogram) => ("histogram", histogram.data_points.iter().map(|point| point.count as f64).sum()),
        Data::Sum(sum) => ("counter", sum.data_points.iter().map(value).sum()),
        Data::Gauge(gauge) => ("gauge", value(&gauge.data_points[0])),
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_collector_gets_the_spans_the_event_and_the_six_metrics() {
    let ((listener, endpoint), (sender, received)) = (listen(), mpsc::channel());
    thread::spawn(move || listener.incoming().try_for_each(|stream| sender.send(receive(&stream.unwrap(), "200 OK"))));
    let scratch = Scratch::with_task();
    scratch.write("PLAN.md", "# Plan");
    scratch.staff(&[("execute", "true"), ("verify", "false")]);
    let (mut spans, mut metrics) = (Vec::new(), BTreeMap::new());
    for (words, exports) in
        [("advance", 2), ("run --approved-by owner", 2), ("context-check --token-usage-percent 75", 1)]
    {
        ask(&scratch, words, &[(ENDPOINT, &endpoint)]);
        for (line, body) in (0..exports).map(|_| received.recv_timeout(Duration::from_secs(10)).unwrap()) {
            if line.starts_with("post /v1/traces ") {
                let resource = ExportTraceServiceRequest::decode(&body[..]).unwrap().resource_spans.remove(0);
                assert_eq!(label(&resource.resource.unwrap().attributes, "service.name"), "purrser");
                spans.extend(resource.scope_spans.into_iter().flat_map(|scope| scope.spans));
                continue;
            }
            let scopes =
                ExportMetricsServiceRequest::decode(&body[..]).unwrap().resource_metrics.remove(0).scope_metrics;
            for metric in scopes.into_iter().flat_map(|scope| scope.metrics) {
                let (kind, value) = reading(metric.data.unwrap());
                let total = &mut metrics.entry(metric.name).or_insert((kind, 0.0)).1;
                *total = if kind == "gauge" { value } else { *total + value };
            }
        }
    }

    let trace_ids: BTreeSet<String> =
        spans.iter().map(|span| span.trace_id.iter().map(|byte| format!("{byte:02x}")).collect()).collect();
    assert_eq!(json!(trace_ids), json!([scratch.task("status", json!({}))["pipeline"]["trace_id"]]));
    let rollback = spans.pop().unwrap().events.remove(0);
    assert_eq!(rollback.name, "LIFECYCLE_ROLLBACK");
    assert_eq!(
        ["checkpoint_id", "failed_phase"].map(|key| label(&rollback.attributes, key)),
        ["checkpoint_2", "verify"]
    );
    let phases: Vec<_> = spans.iter().map(|span| label(&span.attributes, "phase")).collect();
    assert_eq!(phases.join(" "), "input plan execute verify execute verify execute verify");
    assert!(
        spans
            .iter()
            .all(|span| span.name == "lifecycle_phase_duration" && span.start_time_unix_nano < span.end_time_unix_nano)
    );
    assert!(spans.is_sorted_by(|earlier, later| earlier.end_time_unix_nano <= later.start_time_unix_nano));
    let expected = json!({
        "lifecycle.checkpoint.duration": ["histogram", 5.0],
        "lifecycle.context.usage": ["gauge", 75.0],
        "lifecycle.phase.duration": ["histogram", 8.0],
        "lifecycle.phase_retry.count": ["counter", 2.0],
        "lifecycle.pipeline.completion_rate": ["gauge", 1.0 / 6.0],
        "lifecycle.rollback.count": ["counter", 1.0],
    });
    assert_eq!(json!(metrics), expected);
}

#[test]
fn the_standard_variables_mean_what_their_specification_says() {
    let ((listener, endpoint), (_unused, proxy), (sender, received)) = (listen(), listen(), mpsc::channel());
    thread::spawn(move || listener.incoming().try_for_each(|stream| sender.send(receive(&stream.unwrap(), "200 OK"))));
    let variables = [
        (ENDPOINT, &*format!("{endpoint}/base/")),
        ("OTEL_EXPORTER_OTLP_METRICS_ENDPOINT", &endpoint),
        ("OTEL_EXPORTER_OTLP_PROTOCOL", "HTTP/Protobuf"),
        ("OTEL_EXPORTER_OTLP_HEADERS", "key=two%20words, other=1"),
        ("OTEL_EXPORTER_OTLP_TRACES_HEADERS", ""),
        ("OTEL_EXPORTER_OTLP_TIMEOUT", "0"),
        ("OTEL_RESOURCE_ATTRIBUTES", "peer.service.name=theirs"),
        ("HTTPS_PROXY", &proxy),
    ];
    ask(&Scratch::with_task(), "advance", &variables);
    let mut requests = [(); 2].map(|()| received.recv_timeout(Duration::from_secs(10)).unwrap());
    requests.sort();
    for ((head, _), path) in requests.iter().zip(["/", "/base/v1/traces"]) {
        assert!(head.starts_with(&format!("post {path} ")), "{head}");
        assert!(["key: two words", "other: 1", "application/x-protobuf"].iter().all(|it| head.contains(it)), "{head}");
    }
    let traces = ExportTraceServiceRequest::decode(&requests[1].1[..]).unwrap().resource_spans.remove(0);
    assert_eq!(label(&traces.resource.unwrap().attributes, "service.name"), "purrser");
}

#[test]
fn a_collector_that_refuses_is_named() {
    let ((listener, endpoint), scratch) = (listen(), Scratch::with_task());
    thread::spawn(move || listener.incoming().for_each(|stream| drop(receive(&stream.unwrap(), "401 Unauthorized"))));
    // On a busy machine, a command may stop waiting before the answer comes.
    let is_named = (0..20).any(|_| {
        let output = ask(&scratch, "checkpoint", &[(ENDPOINT, &endpoint)]);
        assert!(output.status.success());
        String::from_utf8_lossy(&output.stderr).contains("metrics are not exported: the collector answered 401")
    });
    assert!(is_named);
}

#[test]
fn a_collector_that_never_answers_fails_no_request() {
    let ((_silent, endpoint), scratch) = (listen(), Scratch::with_task());
    assert_eq!(support::parsed(ask(&scratch, "advance", &[(ENDPOINT, &endpoint)])).0, 0);

    let output = ask(&scratch, "checkpoint", &[(ENDPOINT, &endpoint.replace("http", "https"))]);
    assert!(output.status.success() && String::from_utf8_lossy(&output.stderr).contains("must begin with http://"));
}

#[test]
fn the_log_has_every_field_from_the_level_asked_for() {
    let scratch = Scratch::with_task();
    let lines = |level, words| -> Vec<Value> {
        ask(&scratch, words, &[("PURRSER_LOG", level)])
            .stderr
            .lines()
            .map(|line| serde_json::from_str(&line.unwrap()).unwrap())
            .collect()
    };
    let saved = lines("info", "advance").remove(0);
    let fields = "trace_id skill_name contract_version execution_id timestamp task_id request_type current_phase next_phase \
                  checkpoint_id files_count status duration_ms";
    assert!(fields.split(' ').all(|field| !saved[field].is_null()), "{saved}");
    assert_eq!((&saved["message"], &saved["files_count"]), (&json!("saved"), &json!(2)));

    for (level, words, expected) in [
        ("", "checkpoint", json!([])),
        ("warn", "checkpoint", json!([])),
        ("warn", "advance", json!([["ERROR", "ERR_PHASE_FAILED"]])),
        ("warn", "rollback", json!([["WARN", null]])),
        ("warn", "context-check --token-usage-percent 70", json!([["WARN", null]])),
        ("critical", "context-check --token-usage-percent 90", json!([["CRITICAL", "WARN_CONTEXT_CRITICAL"]])),
    ] {
        let logged: Value = lines(level, words).iter().map(|line| json!([line["level"], line["error_code"]])).collect();
        assert_eq!(logged, expected, "{words}");
    }
}
