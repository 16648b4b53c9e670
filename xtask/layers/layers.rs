//! A run as the layers of other crates see it.

use std::collections::HashSet;
use std::fs::{self, File};

use dwell::prelude::*;
use opentelemetry::trace::TracerProvider;
use opentelemetry_sdk::trace::{InMemorySpanExporter, SdkTracerProvider};
use serde_json::Value;
use tempfile::NamedTempFile;
use tracing::Dispatch;
use tracing_chrome::{ChromeLayerBuilder, TraceStyle};
use tracing_subscriber::fmt::format::FmtSpan;
use tracing_subscriber::prelude::*;
use tracing_subscriber::{EnvFilter, fmt, registry};

/// Three processes, one wait and two claims.
async fn bank() {
    let clerk = Resource::new("clerk", 1);
    for _ in 0..2 {
        let clerk = clerk.clone();
        Spawner::new().name("customer").spawn(async move { clerk.serve(3.0).await });
    }
}

/// The two ways to give a run a subscriber.
const WAYS: [fn(Dispatch, Simulation); 2] = [
    |subscriber, simulation| drop(simulation.observe(subscriber).run(bank()).unwrap()),
    |subscriber, simulation| {
        tracing::dispatcher::with_default(&subscriber, || drop(simulation.run(bank()).unwrap()));
    },
];

fn json_lines(filter: &str, run: impl FnOnce(Dispatch)) -> Vec<Value> {
    let file = NamedTempFile::new().unwrap();
    let log = fmt().json().with_span_events(FmtSpan::NEW).with_env_filter(EnvFilter::new(filter));
    run(log.with_writer(file.reopen().unwrap()).finish().into());
    fs::read_to_string(file).unwrap().lines().map(|it| serde_json::from_str(it).unwrap()).collect()
}

#[test]
fn json_keeps_both_a_spans_name_and_its_things() {
    for way in WAYS {
        let lines = json_lines("info", |subscriber| way(subscriber, Simulation::new()));
        let wait = lines.iter().find(|line| line["span"]["name"] == "wait").unwrap();
        assert_eq!(wait["span"]["label"], "clerk");
        assert_eq!(wait["spans"][0]["name"], "run");
        assert_eq!(wait["spans"][1]["label"], "customer");
    }
}

#[test]
fn a_filter_can_choose_one_replication() {
    for way in WAYS {
        let lines = json_lines("[run{replication=7}]=debug", |subscriber| {
            (6..=8).for_each(|it| way(subscriber.clone(), Simulation::new().replication(it)));
        });
        let delays = lines.iter().filter(|line| line["fields"]["end"].is_number());
        assert_eq!(Vec::from_iter(delays.map(|it| &it["spans"][0]["replication"])), [7, 7]);
    }
}

#[test]
fn tracing_chrome_shows_waits_in_both_styles() {
    for way in WAYS {
        for style in [TraceStyle::Threaded, TraceStyle::Async] {
            let file = NamedTempFile::new().unwrap();
            let builder = ChromeLayerBuilder::new().writer(file.reopen().unwrap());
            let (layer, flush) = builder.trace_style(style).build();
            way(registry().with(layer).into(), Simulation::new());
            drop(flush);
            let events: Vec<Value> = serde_json::from_reader(File::open(file).unwrap()).unwrap();
            let waits = |phases: [&str; 2]| {
                let waits = events.iter().filter(|event| event["name"] == "wait");
                waits.filter(|wait| phases.iter().any(|phase| wait["ph"] == *phase)).count()
            };
            assert!(waits(["B", "b"]) > 0);
            assert_eq!(waits(["B", "b"]), waits(["E", "e"]));
        }
    }
}

#[test]
fn opentelemetry_gets_one_whole_trace_for_a_run() {
    for way in WAYS {
        let exporter = InMemorySpanExporter::default();
        let provider = SdkTracerProvider::builder().with_simple_exporter(exporter.clone()).build();
        let layer = tracing_opentelemetry::layer().with_tracer(provider.tracer("test"));
        way(registry().with(layer).into(), Simulation::new());

        let spans = exporter.get_finished_spans().unwrap();
        let traces: HashSet<_> = spans.iter().map(|span| span.span_context.trace_id()).collect();
        let name_of =
            |id| spans.iter().find(|it| it.span_context.span_id() == id).map(|it| &*it.name);
        let mut tree: Vec<_> =
            spans.iter().map(|it| (&*it.name, name_of(it.parent_span_id))).collect();
        tree.sort_unstable();
        let (claim, process) = (("claim", Some("process")), ("process", Some("run")));
        assert_eq!(
            tree,
            [claim, claim, process, process, process, ("run", None), ("wait", Some("process"))]
        );
        assert_eq!(traces.len(), 1);
    }
}
