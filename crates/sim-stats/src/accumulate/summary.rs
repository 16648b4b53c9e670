//! What one measure has gathered, ready to be read.

use serde::{Serialize, Serializer};

use super::moments::Moments;
use super::sketch::{self, Bins};
use super::wholes::is_whole;
use crate::{Sketch, Statistic};

/// The values of one measure: observations, or a level weighted by the time that it lasted.
///
/// A statistic that is undefined is `None`.
///
/// ```
/// # use sim_core::*;
/// # use sim_stats::*;
/// let run = Simulation::new().start(async {
///     let delays = Tally::new("delays");
///     [0.0, 0.0, 3.0, 5.0].into_iter().for_each(|delay| delays.record(delay));
/// })?;
/// let report = run.finish()?;
/// let delays = report.things().next().unwrap().summary(Measure::Value).unwrap();
/// assert_eq!(delays.mean(), Some(2.0));
/// assert_eq!(delays.without_zeros().mean(), Some(4.0));
/// # Ok::<(), RunError>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Summary {
    figures: Figures,
    /// Whether a whole value among the points may stand for its neighbours too.
    rounds_wholes: bool,
    nonzero: Moments,
    /// Values and their weights, ascending.
    points: Vec<(f64, f64)>,
}

/// The shares of P50, P90, P95 and P99.
pub(super) const PERCENTILES: [f64; 4] = [0.5, 0.9, 0.95, 0.99];

/// What the statistics of a measure are read from.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Figures {
    pub(crate) is_level: bool,
    pub(super) all: Moments,
    pub(super) percentiles: [Option<f64>; 4],
}

impl Figures {
    pub(crate) fn get(&self, statistic: Statistic) -> Option<f64> {
        let all = &self.all;
        let divisor = if self.is_level { all.weight } else { (all.weight - 1.0).max(0.0) };
        let value = match statistic {
            Statistic::Mean => all.mean(),
            Statistic::Sd => (all.squares / divisor).sqrt(),
            Statistic::Min => all.min,
            Statistic::Max => all.max,
            Statistic::P50 => self.percentiles[0]?,
            Statistic::P90 => self.percentiles[1]?,
            Statistic::P95 => self.percentiles[2]?,
            Statistic::P99 => self.percentiles[3]?,
            Statistic::Count | Statistic::Sum if self.is_level => return None,
            Statistic::Count => all.weight,
            Statistic::Sum => all.sum(),
            // These need the values, which only a summary has.
            Statistic::Percentile(_)
            | Statistic::At(_)
            | Statistic::Over(_)
            | Statistic::FullAt(_) => return None,
        };
        Some(value + 0.0).filter(|value| value.is_finite())
    }
}

impl Summary {
    /// Quantiles are exact up to this many observations that are not 0.
    // Selecting among so few costs less than binning them.
    pub const EXACT_OBSERVATIONS: usize = 512;
    /// The share of itself by which a quantile of more may be off.
    pub const QUANTILE_ROUNDING: f64 = 0.0079;

    /// Joins `exact` values, none of them zero, with the binned ones and the zeros.
    pub(super) fn new(
        is_level: bool,
        mut exact: Vec<(f64, f64)>,
        bins: Option<&Bins>,
        zeros: f64,
    ) -> Self {
        let mut nonzero = Moments::of(&exact, |point| point);
        if let Some(bins) = bins {
            nonzero.merge(&bins.moments);
        }
        let mut all = nonzero;
        if zeros > 0.0 {
            all.merge(&Moments::of_zeros(zeros));
            exact.insert(0, (0.0, zeros));
        }
        exact.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let Some(bins) = bins else { return Self::of(is_level, all, nonzero, exact) };
        // The bins are in order already, and a study does this for every measure of every run.
        let (mut points, mut rest) = (Vec::with_capacity(exact.len() + bins.room()), &exact[..]);
        bins.points().for_each(|point| {
            while let [first, others @ ..] = rest
                && first.0 <= point.0
            {
                points.push(*first);
                rest = others;
            }
            points.push(point);
        });
        points.extend(rest);
        Self { rounds_wholes: bins.rounds_wholes(), ..Self::of(is_level, all, nonzero, points) }
    }

    fn of(is_level: bool, all: Moments, nonzero: Moments, points: Vec<(f64, f64)>) -> Self {
        let percentiles = sketch::quantiles(points.iter().copied(), all.weight, PERCENTILES);
        let figures = Figures { is_level, all, percentiles };
        Self { figures, rounds_wholes: false, nonzero, points }
    }

    pub(crate) fn figures(&self) -> Figures {
        self.figures
    }

    /// Whether every value is whole, and is kept as it was.
    pub(crate) fn is_whole(&self) -> bool {
        let mut values = self.points().map(|point| point.0).chain(self.min()).chain(self.max());
        !self.rounds_wholes && values.all(is_whole)
    }

    /// Whether values are weighted by time.
    pub fn is_level(&self) -> bool {
        self.figures.is_level
    }

    /// The number of observations or, for a level, the time that was measured.
    pub fn weight(&self) -> f64 {
        self.figures.all.weight
    }

    /// The sum of the observations, or the area under a level.
    pub fn sum(&self) -> f64 {
        self.figures.all.sum() + 0.0
    }

    /// The mean.
    pub fn mean(&self) -> Option<f64> {
        self.get(Statistic::Mean)
    }

    /// The standard deviation. Its variance divides by n − 1 or, for a level, by the time.
    pub fn sd(&self) -> Option<f64> {
        self.get(Statistic::Sd)
    }

    /// The least value.
    pub fn min(&self) -> Option<f64> {
        self.get(Statistic::Min)
    }

    /// The greatest value.
    pub fn max(&self) -> Option<f64> {
        self.get(Statistic::Max)
    }

    /// The least value that the share `p` of the weight does not exceed, within 1%.
    pub fn quantile(&self, p: f64) -> Option<f64> {
        sketch::quantiles(self.points(), self.weight(), [p])[0]
    }

    /// Any statistic.
    pub fn get(&self, statistic: Statistic) -> Option<f64> {
        match statistic {
            _ if !statistic.suits(self.is_level()) => None,
            Statistic::Percentile(0) => self.min(),
            Statistic::Percentile(10_000) => self.max(),
            Statistic::Percentile(hundredths) => self.quantile(f64::from(hundredths) / 1e4),
            Statistic::At(level) => self.shares().nth(level.into())?[0].1,
            Statistic::Over(level) => self.shares().nth(level.into())?[1].1,
            Statistic::FullAt(level) => self.shares().nth(level.into())?[2].1,
            _ => self.figures.get(statistic),
        }
    }

    /// `at`, `over` and `full_at` for each whole value from 0 up.
    pub(crate) fn shares(&self) -> impl Iterator<Item = [(Statistic, Option<f64>); 3]> {
        let (mut rest, mut up_to) = (&self.points[..], 0.0);
        let share = |part: f64, whole: f64| (whole > 0.0).then(|| (part / whole).clamp(0.0, 1.0));
        (0..=u16::MAX).map(move |level| {
            let mut at = 0.0;
            while let [(value, weight), others @ ..] = rest
                && *value <= f64::from(level)
            {
                at += if *value == f64::from(level) { *weight } else { 0.0 };
                (up_to, rest) = (up_to + weight, others);
            }
            let over = if rest.is_empty() { 0.0 } else { self.weight() - up_to };
            // A level that is always higher would always fill so few places.
            let full = share(at, up_to).or(share(over, over));
            [
                (Statistic::At(level), share(at, self.weight())),
                (Statistic::Over(level), share(over, self.weight())),
                (Statistic::FullAt(level), full),
            ]
        })
    }

    /// The same without the observations of zero, or the time at zero.
    pub fn without_zeros(&self) -> Self {
        let points = self.points().filter(|point| point.0 != 0.0).collect();
        let rest = Self::of(self.is_level(), self.nonzero, self.nonzero, points);
        Self { rounds_wholes: self.rounds_wholes, ..rest }
    }

    /// Values, each within 1%, and their weights, ascending. A value may be repeated.
    pub fn points(&self) -> impl Iterator<Item = (f64, f64)> {
        self.points.iter().copied()
    }

    /// The shape alone, to be merged with other replications' or saved.
    pub fn sketch(&self) -> Sketch {
        self.points().collect()
    }
}

/// Serializes the statistics that are defined and, for a level, the `time` that was measured.
impl Serialize for Summary {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let defined =
            Statistic::ALL.into_iter().filter_map(|it| Some((it.as_str(), self.get(it)?)));
        serializer.collect_map(defined.chain(self.is_level().then_some(("time", self.weight()))))
    }
}
