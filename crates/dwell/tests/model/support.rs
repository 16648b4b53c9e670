//! What the tests of whole models share.

use dwell::core::Outcome;
use dwell::prelude::*;

pub(crate) use crate::outputs::check_outputs;
pub(crate) use crate::trace::{OnDrop, after, check, check_misuse, complete, note, notes, run};

/// Starts a process after a lag, with a clone of each handle that is listed.
macro_rules! at {
    ($lag:expr, [$($handle:ident),*], $body:expr) => {{
        $(let $handle = $handle.clone();)*
        $crate::support::after($lag, async move { $body })
    }};
}

/// Starts a process that notes `name` once `wait` is over, and drops what that gave it.
macro_rules! waiter {
    ($name:expr, $lag:expr, [$($handle:ident),*], $wait:expr) => {
        at!($lag, [$($handle),*], {
            let _value = $wait.await;
            $crate::support::note($name);
        })
    };
}

/// As `waiter`, and notes the value too.
macro_rules! getter {
    ($name:expr, $lag:expr, [$($handle:ident),*], $wait:expr) => {
        at!($lag, [$($handle),*], {
            let value = format!("{:?}", $wait.await).replace([' ', '"'], "");
            $crate::support::note(format!("{}={value}", $name));
        })
    };
}

/// Runs `model` with statistics, and checks what it notes.
#[track_caller]
pub(crate) fn report(expected: &str, model: impl Future<Output: ProcessOutput>) -> Report {
    report_of(Simulation::new(), expected, model)
}

/// As [`report`], with other settings.
#[track_caller]
pub(crate) fn report_of(
    simulation: Simulation,
    expected: &str,
    model: impl Future<Output: ProcessOutput>,
) -> Report {
    let report = simulation.run(futures::FutureExt::boxed_local(model)).unwrap();
    assert_eq!(notes(), expected);
    report
}

/// What `make` gave in a run that has ended.
pub(crate) fn left_over<T>(make: impl FnOnce() -> T) -> T {
    let mut kept = None;
    run(async { kept = Some(make()) }).unwrap();
    kept.unwrap()
}
