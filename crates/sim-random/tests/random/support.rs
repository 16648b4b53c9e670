//! Running code inside a run, and comparing samples with theory.

use std::cell::RefCell;
use std::rc::Rc;

use sim_core::{Executor, RunError, Settings, delay, now};
use sim_random::{Arrivals, Distribution, Random};

/// The stream that [`draws`] uses.
pub(crate) const STREAM: &str = "customers";

/// Runs to the last event, and gives its time.
pub(crate) fn run(root: impl Future<Output = ()>) -> Result<f64, RunError> {
    Executor::new(Settings::default(), root)?.finish()
}

pub(crate) fn in_run_with<T>(settings: Settings, action: impl FnOnce() -> T) -> T {
    Executor::new(settings, async {}).unwrap().enter(action).unwrap()
}

pub(crate) fn in_run<T>(action: impl FnOnce() -> T) -> T {
    in_run_with(Settings::default(), action)
}

/// The error that `action` ends its run with.
#[track_caller]
pub(crate) fn misuse_of<T>(action: impl FnOnce() -> T) -> String {
    run(async { drop(action()) }).expect_err("the run should fail").to_string()
}

pub(crate) fn draws<D: Distribution>(distribution: D, count: usize) -> Vec<D::Value> {
    in_run(|| {
        let random = Random::new(STREAM, distribution);
        (0..count).map(|_| random.draw()).collect()
    })
}

/// When each process starts, for arrivals that are spawned at `start`.
pub(crate) fn arrival_times_from(start: f64, arrivals: impl FnOnce() -> Arrivals) -> Vec<f64> {
    let times = Rc::new(RefCell::new(Vec::new()));
    let log = Rc::clone(&times);
    let root = async {
        delay(start).await;
        arrivals().spawn(async move || log.borrow_mut().push(now()));
    };
    run(root).unwrap();
    times.take()
}

pub(crate) fn arrival_times(arrivals: impl FnOnce() -> Arrivals) -> Vec<f64> {
    arrival_times_from(0.0, arrivals)
}

#[track_caller]
pub(crate) fn assert_close(actual: f64, expected: f64, relative: f64) {
    let is_close = (actual - expected).abs() <= relative * expected.abs();
    assert!(is_close, "{actual:e} is not within {relative:e} of {expected:e}");
}

/// Kolmogorov and Smirnov's test, which a true sample fails less than once in 10,000 times.
#[track_caller]
pub(crate) fn assert_follows(mut sample: Vec<f64>, cdf: impl Fn(f64) -> f64, what: &str) {
    sample.sort_by(f64::total_cmp);
    let count = sample.len() as f64;
    let (mut seen, mut worst) = (0.0, 0.0_f64);
    for equal in sample.chunk_by(|a, b| a == b) {
        let before = (cdf(equal[0].next_down()) - seen / count).abs();
        seen += equal.len() as f64;
        let after = (cdf(equal[0]) - seen / count).abs();
        assert!(!(before + after).is_nan(), "{what} has no CDF at {}", equal[0]);
        worst = worst.max(before).max(after);
    }
    assert!(worst * count.sqrt() < 2.23, "{what} is {worst} away from its CDF");
}
