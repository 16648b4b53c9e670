//! A log of what a model did, as `what@time`, and checks of it and of errors.
//!
//! Futures are boxed, so that the executor is not compiled anew for each.

use std::cell::RefCell;
use std::fmt::Display;
use std::panic::Location;

use futures::FutureExt;
use sim_core::{Cause, Executor, Process, ProcessOutput, RunError, Settings, Spawner, try_now};

thread_local! {
    static NOTES: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

pub(crate) fn note(what: impl Display) {
    let note = try_now().map_or_else(|| what.to_string(), |now| format!("{what}@{now}"));
    NOTES.with_borrow_mut(|notes| notes.push(note));
}

/// Empties the log.
pub(crate) fn notes() -> String {
    NOTES.take().join(" ")
}

/// Calls its closure when it is dropped.
pub(crate) struct OnDrop<F: FnMut()>(pub(crate) F);

impl<F: FnMut()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        self.0();
    }
}

/// Starts a process after `lag`.
pub(crate) fn after(lag: f64, process: impl Future<Output: ProcessOutput> + 'static) -> Process {
    Spawner::new().after(lag).spawn(process.boxed_local())
}

/// Runs `model` to its last event. An endless instant is caught early.
pub(crate) fn run(model: impl Future<Output: ProcessOutput>) -> Result<f64, RunError> {
    Executor::new(Settings { poll_limit: 20_000, ..Settings::default() }, model.boxed_local())?
        .finish()
}

/// Checks that `model` runs without an error and notes exactly `expected`.
#[track_caller]
pub(crate) fn check(expected: &str, model: impl Future<Output: ProcessOutput>) {
    run(model).unwrap();
    assert_eq!(notes(), expected);
}

/// Checks that `model` gets to its end, so that the assertions in it were all made.
#[track_caller]
pub(crate) fn complete(model: impl Future<Output = ()>) {
    let mut is_complete = false;
    let root = async {
        model.await;
        is_complete = true;
    };
    run(root).unwrap();
    assert!(is_complete, "the model is stuck");
}

/// Checks that `model`, which is written in the call, is refused with `words` and one of its lines.
#[track_caller]
pub(crate) fn check_misuse(words: &str, model: impl Future<Output: ProcessOutput>) {
    let (error, call) = (run(model).unwrap_err(), Location::caller());
    let Cause::Misuse { location, .. } = error.cause() else { panic!("no misuse: {error}") };
    assert!(error.to_string().contains(words), "{error}");
    assert!(error.to_string().contains(&format!("{}:", call.file())), "{error}");
    assert!((call.line()..call.line() + 16).contains(&location.line()), "{error}");
}
