//! A check that the fuzzer shares.

use dwell::prelude::*;

/// Checks outputs, to within rounding.
#[track_caller]
pub(crate) fn check_outputs(report: &Report, expected: &[(&str, f64)]) {
    for &(name, expected) in expected {
        let found = report.get(name);
        let is_close = found.is_some_and(|found| (found - expected).abs() <= 1e-9 * expected.abs());
        assert!(is_close, "{name} is {found:?}, not {expected}");
    }
}
