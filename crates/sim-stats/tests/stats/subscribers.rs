//! The numbers do not depend on who else is listening, and `StatsLayer` gives the same ones.

use std::io;
use std::sync::Barrier;

use sim_core::*;
use sim_stats::*;
use tracing::level_filters::LevelFilter;
use tracing::subscriber::with_default;
use tracing::{Dispatch, Metadata};
use tracing_subscriber::filter::filter_fn;
use tracing_subscriber::prelude::*;
use tracing_subscriber::{EnvFilter, fmt, registry};

use crate::workshop::workshop;
use crate::{between, json, run, try_run};

fn numbers(seed: u64) -> String {
    json(&run(between(50.0, 300.0), workshop(seed, false)))
}

fn taken(layer: &StatsLayer) -> Vec<Result<String, LayerError>> {
    layer.take_reports().into_iter().map(|report| report.map(|report| json(&report))).collect()
}

#[test]
fn the_model_of_these_tests_has_every_outcome() {
    let report = run(between(50.0, 300.0), workshop(1, false));
    let counts = ["preemptions", "abandoned", "shy.balked", "downtime", "rush.wait.sum"];
    let counts = counts.map(|name| format!("lathes.{name}"));
    let others = ["shop.abandoned", "parts.senders.wait.sum", "light.3.time"];
    for name in counts.iter().map(String::as_str).chain(others) {
        assert!(report.get(name).unwrap() > 0.0, "{name}");
    }
    assert_eq!(report.notices().len(), 1);
}

#[test]
fn a_fmt_subscriber_changes_nothing() {
    let subscriber = fmt().with_max_level(LevelFilter::TRACE).with_writer(io::sink).finish();
    assert_eq!(with_default(subscriber, || numbers(1)), numbers(1));
}

#[test]
fn a_filter_of_off_changes_nothing() {
    let subscriber = registry().with(EnvFilter::new("off")).with(fmt::layer());
    assert_eq!(with_default(subscriber, || numbers(1)), numbers(1));
}

#[test]
fn the_layer_agrees_over_a_run_long_enough_for_every_accumulator() {
    let layer = StatsLayer::new();
    let long = || json(&run(between(50.0, 4_000.0), workshop(1, false)));
    let observed = with_default(registry().with(layer.clone()), long);
    assert_eq!(observed, long());
    assert_eq!(taken(&layer), [Ok(observed)]);
    assert_eq!(taken(&layer), []);
}

#[test]
fn a_filter_on_another_layer_hides_nothing() {
    let layer = StatsLayer::new();
    let log = fmt::layer().with_filter(EnvFilter::new("off"));
    let own = with_default(registry().with(log).with(layer.clone()), || numbers(1));
    assert_eq!(taken(&layer), [Ok(own)]);
}

#[test]
fn the_layer_keeps_runs_apart_across_threads_and_steps() {
    let (layer, start) = (StatsLayer::new(), Barrier::new(2));
    let observers = vec![Dispatch::new(registry().with(layer.clone()))];
    let in_turns = |seeds: [u64; 2]| {
        let settings = Settings { observers: observers.clone(), ..between(50.0, 300.0) };
        let mut runs =
            seeds.map(|it| Simulation::from(settings.clone()).start(workshop(it, false)).unwrap());
        for time in 1..30 {
            start.wait();
            runs.iter_mut().for_each(|run| run.run_until(f64::from(time) * 10.0).unwrap());
        }
        runs.into_iter().for_each(|run| drop(run.finish().unwrap()));
    };
    std::thread::scope(|scope| {
        scope.spawn(|| in_turns([1, 2]));
        in_turns([3, 4]);
    });
    let mut found: Vec<_> = taken(&layer).into_iter().map(Result::unwrap).collect();
    let mut alone = [1, 2, 3, 4].map(numbers);
    found.sort();
    alone.sort();
    assert_eq!(found, alone);
}

#[test]
fn the_layer_refuses_a_run_of_which_any_part_is_hidden() {
    let spans = ["run", "wait", "stay", "claim"];
    let events =
        ["instrument", "level", "observation", "request", "control", "warm_up", "end", "notice"];
    for hidden in spans.into_iter().chain(events) {
        let layer = StatsLayer::new();
        let filter = filter_fn(move |site: &Metadata<'_>| site.name() != hidden);
        with_default(registry().with(layer.clone().with_filter(filter)), || numbers(1));
        assert_eq!(taken(&layer), [Err(LayerError::Filtered)], "without `{hidden}`");
    }
    let layer = StatsLayer::new();
    with_default(registry().with(EnvFilter::new("info")).with(layer.clone()), || numbers(1));
    assert_eq!(taken(&layer), [Err(LayerError::Filtered)]);
}

#[test]
fn the_layer_needs_no_process_or_delay() {
    let layer = StatsLayer::new();
    let filter = filter_fn(|site| !["process", "delay"].contains(&site.name()));
    let own = with_default(registry().with(layer.clone().with_filter(filter)), || numbers(1));
    assert_eq!(taken(&layer), [Ok(own)]);
}

#[test]
fn the_layer_has_no_report_of_a_failed_run_or_of_colliding_names() {
    let layer = StatsLayer::new();
    with_default(registry().with(layer.clone()), || {
        try_run(Settings::default(), async { Tally::new("x").record(f64::NAN) }).unwrap_err();
        drop(Simulation::new().start(workshop(1, false)));
        let off = Settings { statistics: false, ..Settings::default() };
        run(off, async { drop((Tally::new("x"), Gauge::new("x"))) });
    });
    use LayerError::*;
    assert!(matches!(taken(&layer)[..], [Err(Failed), Err(Failed), Err(Collision(_))]));
}

#[test]
fn model_time_is_the_clock_of_the_run() {
    let stamp = || {
        let mut text = String::new();
        fmt::time::FormatTime::format_time(&ModelTime, &mut fmt::format::Writer::new(&mut text))
            .unwrap();
        text.trim().to_owned()
    };
    run(Settings::default(), async {
        delay(2e-6).await;
        assert_eq!(stamp(), "2.000e-6");
        delay_until(12.5).await;
        assert_eq!(stamp(), "12.500");
    });
    let dated = Simulation::new().time_unit(sim_core::TimeUnit::Hours).starts("2027-01-04 06:00");
    dated.run(async { assert_eq!(stamp(), "Mon 2027-01-04 06:00:00      0.000") }).unwrap();
    assert_eq!(stamp(), "-");
}
