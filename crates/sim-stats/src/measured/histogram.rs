//! A measure's values as bars of text.

use std::fmt;

use serde::Serialize;

use crate::Summary;
use crate::report::table::{Table, figure};

const BARS: usize = 10;
/// Whole values that span fewer than this get a bar each.
const WHOLE_BARS: f64 = 25.0;
const MOST_BARS: usize = 1_000;
const LONGEST_BAR: f64 = 40.0;

/// One bar of a [`Histogram`].
///
/// ```
/// # use {sim_core::*, sim_stats::*};
/// # Simulation::new().start(async {
/// let orders = Tally::new("orders");
/// for size in [1.0, 2.0, 9.0] {
///     orders.record(size);
/// }
/// let histogram = orders.monitor(Measure::Value).histogram();
/// assert_eq!(histogram.bars().iter().map(|bar| bar.weight).sum::<f64>(), 3.0);
/// # })?.finish()?;
/// # Ok::<(), RunError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Bar {
    /// The least value that it counts.
    pub from: f64,
    /// Where the next bar starts. The last bar, and the bar of one value, count this value too.
    pub to: f64,
    /// The number of observations, or the time at these levels.
    pub weight: f64,
}

/// How a measure's values are spread. A value that is not whole may count on the other side of an
/// edge within 1% of it.
///
/// ```
/// # use sim_core::*;
/// # use sim_stats::*;
/// Simulation::new().start(async {
///     let groups = Tally::new("groups");
///     [1.0, 3.0, 3.0].into_iter().for_each(|size| groups.record(size));
///     let histogram = groups.stats().value.histogram();
///     assert_eq!(Vec::from_iter(histogram.bars().iter().map(|bar| bar.weight)), [1.0, 0.0, 2.0]);
///     println!("{histogram}");
/// })?
/// .finish()?;
/// # Ok::<(), RunError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Histogram {
    is_level: bool,
    bars: Vec<Bar>,
}

impl Histogram {
    /// The bars, ascending. There are none if nothing was gathered.
    pub fn bars(&self) -> &[Bar] {
        &self.bars
    }
}

impl Summary {
    /// Ten equal bars from the least value to the greatest, or one for each of a few whole values.
    pub fn histogram(&self) -> Histogram {
        match self.min().zip(self.max()) {
            Some((min, max)) if self.is_whole() && max - min < WHOLE_BARS => {
                let values = (0..=(max - min).round() as usize).map(|step| min + step as f64);
                self.fill(values.map(|value| (value, value)))
            }
            _ => self.histogram_of(BARS),
        }
    }

    /// `bars` equal bars, from 1 to 1,000, from the least value to the greatest.
    pub fn histogram_of(&self, bars: usize) -> Histogram {
        let (min, max) = self.min().zip(self.max()).unwrap_or_default();
        let bars = if min < max {
            bars.clamp(1, MOST_BARS)
        } else {
            self.weight().ceil().min(1.0) as usize
        };
        // Halves, so that the widest range does not overflow.
        let step = |bar: usize| (max / 2.0 - min / 2.0) / bars as f64 * bar as f64;
        let edge = |bar| if bar == bars { max } else { (min / 2.0 + step(bar)) * 2.0 };
        self.fill((0..bars).map(|bar| (edge(bar), edge(bar + 1))))
    }

    fn fill(&self, edges: impl Iterator<Item = (f64, f64)>) -> Histogram {
        let mut bars: Vec<_> = edges.map(|(from, to)| Bar { from, to, weight: 0.0 }).collect();
        for (value, weight) in self.points() {
            let bar = bars.partition_point(|bar| bar.from <= value).saturating_sub(1);
            bars[bar].weight += weight;
        }
        Histogram { is_level: self.is_level(), bars }
    }
}

impl fmt::Display for Histogram {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.bars.is_empty() {
            return f.write_str("no values");
        }
        let weights = || self.bars.iter().map(|bar| bar.weight);
        let (total, most) = (weights().sum::<f64>(), weights().fold(0.0, f64::max));
        let mut table =
            Table::new("value", [if self.is_level { "time" } else { "count" }, "share"]);
        for &Bar { from, to, weight } in &self.bars {
            let rest = if from == to { String::new() } else { format!(" to {}", figure(to)) };
            let share = format!("{:.1}%", 100.0 * weight / total);
            table.row(&(figure(from) + &rest), vec![figure(weight), share]);
        }
        let table = table.to_string();
        let mut lines = table.trim_start().lines();
        f.write_str(lines.next().unwrap_or_default())?;
        lines.zip(weights()).try_for_each(|(line, weight)| {
            let bar = "#".repeat((LONGEST_BAR * weight / most).ceil() as usize);
            write!(f, "\n{}", format!("{line}  {bar}").trim_end())
        })
    }
}
