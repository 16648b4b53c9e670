//! Rows of bars on one scale. They are plain HTML, so they need no script and fit any width.

use serde::Serialize;
use sim_analysis::Estimate;

use super::chart::short;

/// How many colours a stack has, of which the first two are for working and idle.
pub(super) const COLOURS: usize = 14;

#[derive(Serialize)]
pub(super) struct Tag {
    pub(super) text: String,
    /// Its class: `best`, `good`, `bad` or `plain`.
    pub(super) tone: &'static str,
}

impl Tag {
    pub(super) fn new(text: impl Into<String>, tone: &'static str) -> Self {
        Self { text: text.into(), tone }
    }
}

/// A stretch of the scale, which is in percent of the width once its [`Bars`] are made.
#[derive(Serialize)]
struct Mark {
    class: String,
    from: f64,
    to: f64,
    title: String,
}

#[derive(Serialize)]
pub(super) struct Row {
    name: String,
    pub(super) tags: Vec<Tag>,
    marks: Vec<Mark>,
    /// Its figure, and a line under that.
    text: String,
    pub(super) detail: String,
}

impl Row {
    pub(super) fn new(name: String, text: String) -> Self {
        Self { name, tags: Vec::new(), marks: Vec::new(), text, detail: String::new() }
    }

    pub(super) fn mark(mut self, class: &str, ends: [f64; 2], title: String) -> Self {
        let (from, to) = (ends[0].min(ends[1]), ends[0].max(ends[1]));
        self.marks.push(Mark { class: class.to_owned(), from, to, title });
        self
    }

    fn interval(self, estimate: Estimate, within: [f64; 2]) -> Self {
        let half_width = estimate.half_width.unwrap_or(0.0);
        let ends = [estimate.mean - half_width, estimate.mean + half_width];
        self.mark("interval", ends.map(|it| it.clamp(within[0], within[1])), String::new())
    }

    /// Adds a bar from 0 with its interval, which stops where the values cannot go.
    pub(super) fn bar(self, class: &str, estimate: Estimate, within: [f64; 2]) -> Self {
        self.mark(class, [0.0, estimate.mean], String::new()).interval(estimate, within)
    }

    /// Adds a dot with its interval.
    pub(super) fn dot(self, estimate: Estimate, is_filled: bool, within: [f64; 2]) -> Self {
        let class = if is_filled { "dot" } else { "dot hollow" };
        self.interval(estimate, within).mark(class, [estimate.mean; 2], String::new())
    }
}

/// No limit to an interval.
pub(super) const ANY: [f64; 2] = [f64::NEG_INFINITY, f64::INFINITY];
pub(super) const POSITIVE: [f64; 2] = [0.0, f64::INFINITY];
pub(super) const SHARE: [f64; 2] = [0.0, 1.0];

#[derive(Serialize)]
pub(super) struct Bars {
    title: String,
    rows: Vec<Row>,
    /// Where a line goes through every row.
    line: Option<f64>,
    /// The class and the meaning of each colour.
    pub(super) key: Vec<(String, String)>,
    /// Sentences, with names in backticks.
    pub(super) note: String,
    /// How many rows are shown before the rest are folded away.
    pub(super) open: usize,
}

impl Bars {
    /// The scale spans the rows' marks, the `line` and the values that it must `reach`.
    pub(super) fn new(title: String, mut rows: Vec<Row>, line: Option<f64>, reach: &[f64]) -> Self {
        let marks = rows.iter().flat_map(|row| &row.marks).flat_map(|it| [it.from, it.to]);
        let values = marks.chain(line).chain(reach.iter().copied());
        let (low, high) = values.fold((f64::MAX, f64::MIN), |(a, b), it| (a.min(it), b.max(it)));
        let percent =
            |it: f64| if high > low { short(100.0 * (it - low) / (high - low)) } else { 0.0 };
        for mark in rows.iter_mut().flat_map(|row| &mut row.marks) {
            (mark.from, mark.to) = (percent(mark.from), percent(mark.to));
        }
        let (line, open) = (line.map(percent), rows.len());
        Self { title, rows, line, key: Vec::new(), note: String::new(), open }
    }

    pub(super) fn note(self, note: impl Into<String>) -> Self {
        Self { note: note.into(), ..self }
    }

    /// Folds away all but the first rows, unless that would hide only a few.
    pub(super) fn folded(self) -> Self {
        Self { open: if self.rows.len() > 12 { 8 } else { self.rows.len() }, ..self }
    }

    pub(super) fn if_any(self) -> Option<Self> {
        (!self.rows.is_empty()).then_some(self)
    }
}
