//! A schedule laid out in model time.

use crate::exact_time;

/// A value from one time until another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Period {
    /// When it starts.
    pub from: f64,
    /// When it ends, which may be never.
    pub to: f64,
    /// What it adds meanwhile.
    pub value: f64,
}

/// A value that holds until the next step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Step {
    /// When it starts to.
    pub time: f64,
    /// The value.
    pub value: f64,
}

/// Steps that repeat for ever.
#[derive(Clone, Debug, PartialEq)]
pub struct Cycle {
    /// When the first round begins.
    pub start: f64,
    /// How long each takes.
    pub length: f64,
    /// Their times count from the start of a round, and the first is at 0.
    pub steps: Vec<Step>,
}

/// A value at every time from 0 on. The first step may be earlier than that.
#[derive(Clone, Debug, PartialEq)]
pub struct Steps {
    /// What comes before the cycle. With no cycle, the last value stays.
    pub once: Vec<Step>,
    /// What repeats afterwards.
    pub cycle: Option<Cycle>,
}

impl Steps {
    /// From periods whose times count from `start`.
    pub(super) fn timed(periods: &[Period], start: f64, cycle: Option<f64>) -> Self {
        let Some(length) = cycle else {
            let mut once = within(periods, 0.0, f64::INFINITY);
            if start != 0.0 {
                once.iter_mut().for_each(|step| step.time = exact_time(step.time + start));
            }
            return Self { once, cycle: None };
        };
        // An end that is past the cycle's only by rounding carries nothing over.
        let is_over = |period: &&Period| period.to > length * (1.0 + 4.0 * f64::EPSILON);
        let carried = periods.iter().filter(is_over).map(|period| Period {
            from: period.from - length,
            to: exact_time(period.to - length),
            ..*period
        });
        let steps = within(&Vec::from_iter(periods.iter().copied().chain(carried)), 0.0, length);
        Self { once: Vec::new(), cycle: Some(Cycle { start, length, steps }) }
    }
}

/// The sum of the periods from `from` until `to`, as steps of which the first is at `from`.
pub(super) fn within(periods: &[Period], from: f64, to: f64) -> Vec<Step> {
    let periods = periods.iter().filter(|period| period.from < period.to);
    let edges = periods.flat_map(|it| [(it.from, true, it.value), (it.to, false, -it.value)]);
    let mut edges = Vec::from_iter(edges.chain([(from, true, 0.0), (from, false, 0.0)]));
    edges.sort_by(|a, b| (a.0 + 0.0).total_cmp(&(b.0 + 0.0)).then(a.1.cmp(&b.1)));
    let (mut steps, mut open, mut value) = (Vec::new(), 0, 0.0_f64);
    for edges in edges.chunk_by(|a, b| a.0 == b.0).take_while(|edges| edges[0].0 < to) {
        for &(_, opens, change) in edges.iter().filter(|edge| edge.2 != 0.0) {
            open += if opens { 1 } else { -1 };
            // Starting afresh when nothing is open keeps rounding from building up.
            value = if open == 0 { 0.0 } else { (value + change).max(0.0) };
        }
        if edges[0].0 >= from {
            steps.push(Step { time: edges[0].0 + 0.0, value });
        }
    }
    steps
}
