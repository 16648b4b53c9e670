//! The data that a chart is drawn from.

use serde::Serialize;

/// A chart's data.
pub(super) fn json(chart: &impl Serialize) -> String {
    serde_json::to_string(chart).expect("a chart is lists, numbers and text")
}

/// `value` to the four digits that a chart can show.
pub(super) fn short(value: f64) -> f64 {
    format!("{value:.3e}").parse().unwrap_or(value)
}
