//! A chart as data, which the page's script draws at whatever width it has.

use serde::Serialize;

/// The data of something that a script draws.
pub(super) fn json(chart: &impl Serialize) -> String {
    serde_json::to_string(chart).expect("a chart is lists, numbers and text")
}

/// `value` to the four digits that a chart can show, or in full if it is whole.
pub(super) fn short(value: f64) -> f64 {
    if value.abs() >= 0.5 && (value - value.round()).abs() < 1e-6 {
        return value.round();
    }
    format!("{value:.3e}").parse().unwrap_or(value)
}

/// What runs along the bottom of a chart.
#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(super) enum Axis {
    Number {
        label: String,
    },
    /// Model time, which the clock of the chart's scenario turns into dates.
    Time,
    /// Hours from midnight or, if there are over 24, from Monday's.
    Hours,
    /// The places of these names, from 0.
    Names {
        names: Vec<String>,
    },
}

/// Where a line's values are along the axis.
#[derive(Serialize)]
#[serde(untagged)]
pub(super) enum Positions {
    /// Equal bins from 0, of which the last may be cut short.
    Bins {
        width: f64,
        end: f64,
    },
    Points(Vec<f64>),
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Style {
    Line,
    /// A line with a dot for each value.
    Dotted,
    /// Dots alone, in black.
    Observed,
    /// Dashed steps.
    Capacity,
    Bars,
}

#[derive(Serialize)]
pub(super) struct Line {
    pub(super) name: String,
    pub(super) style: Style,
    pub(super) x: Positions,
    /// NaN is a gap.
    pub(super) y: Vec<f64>,
    /// The lower and upper edge at each value.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) band: Vec<[f64; 2]>,
    /// For each value, what is said of it beside its number, and whether its dot is hollow.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) notes: Vec<(String, bool)>,
}

impl Line {
    pub(super) fn new(name: impl Into<String>, style: Style, x: Positions, y: Vec<f64>) -> Self {
        Self { name: name.into(), style, x, y, band: Vec::new(), notes: Vec::new() }
    }
}

/// A labelled line across a chart.
#[derive(Serialize)]
pub(super) struct Rule {
    pub(super) at: f64,
    pub(super) text: String,
}

#[derive(Serialize)]
pub(super) struct Chart {
    pub(super) x: Axis,
    /// What the values are.
    pub(super) y: String,
    pub(super) lines: Vec<Line>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) x_rules: Vec<Rule>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) y_rules: Vec<Rule>,
    /// The end of the warm-up, up to which it is shaded.
    pub(super) shade: f64,
    /// Whether its vertical axis must reach to 0.
    pub(super) has_zero: bool,
}

impl Chart {
    pub(super) fn new(x: Axis, y: impl Into<String>, lines: Vec<Line>) -> Self {
        let (x_rules, y_rules) = Default::default();
        Self { x, y: y.into(), lines, x_rules, y_rules, shade: 0.0, has_zero: true }
    }

    /// The chart with its heading and its caption. `kind` says what it is of.
    pub(super) fn figure(&self, kind: &'static str, title: String, note: String) -> Figure {
        Figure { kind, title, note, data: json(self) }
    }
}

#[derive(Serialize)]
pub(super) struct Figure {
    kind: &'static str,
    title: String,
    /// Sentences, with names in backticks.
    note: String,
    data: String,
}
