//! Holds the statistics to values that were worked out on paper, or by a naive reference.

mod accuracy;
mod batches;
mod groups;
mod memory;
mod misuse;
mod monitors;
mod names;
mod numbers;
mod outputs;
mod periods;
mod printing;
mod resources;
mod runs;
mod subscribers;
mod workshop;

use sim_core::{ProcessOutput, RunError, Settings};
use sim_stats::{Report, Simulation, Thing};

fn until(time: f64) -> Settings {
    Settings { until: Some(time), ..Settings::default() }
}

fn between(warm_up: f64, time: f64) -> Settings {
    Settings { warm_up, ..until(time) }
}

fn try_run(
    settings: Settings,
    model: impl Future<Output: ProcessOutput>,
) -> Result<Report, RunError> {
    Simulation::from(settings).start(model)?.finish()
}

#[track_caller]
fn run(settings: Settings, model: impl Future<Output: ProcessOutput>) -> Report {
    try_run(settings, model).unwrap()
}

/// The message of a run that must fail.
#[track_caller]
fn failure(model: impl Future<Output: ProcessOutput>) -> String {
    try_run(Settings::default(), model).unwrap_err().to_string()
}

#[track_caller]
fn thing<'a>(report: &'a Report, name: &str) -> Thing<'a> {
    report.things().find(|thing| thing.name() == name).unwrap()
}

#[track_caller]
fn assert_near(actual: f64, expected: f64, relative: f64) {
    assert!((actual - expected).abs() <= relative * expected.abs(), "{actual} is not {expected}");
}

#[track_caller]
fn expect(report: &Report, outputs: &[(&str, f64)]) {
    for &(name, expected) in outputs {
        let actual = report.get(name).unwrap_or_else(|| panic!("no `{name}` in\n{report}"));
        let is_near = (actual - expected).abs() <= 1e-14 * expected.abs();
        assert!(is_near, "`{name}` is {actual}, not {expected}");
    }
}

#[track_caller]
fn expect_absent(report: &Report, names: &[&str]) {
    names.iter().for_each(|name| assert_eq!(report.get(name), None, "{name}"));
}

/// Every number and notice, to the last bit.
fn json(report: &Report) -> String {
    serde_json::to_string(report).unwrap()
}
