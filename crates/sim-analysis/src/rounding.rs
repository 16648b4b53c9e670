//! How far the rounding of percentiles may have moved a figure.
//!
//! Runs that are alike are rounded alike, so their spread does not show it, and more runs do not
//! lessen it. It is a bound, which is added to an interval. A model's own output counts as exact,
//! since what it is made from is not known.

use sim_stats::{Output, Statistic, Summary};

use crate::estimate::Spread;
use crate::sum::{Name, Sum};
use crate::{Column, Samples, ScenarioResults};

impl Samples {
    /// How far an output may be off in each of a scenario's first `rows`, unless it is never rounded.
    fn roundings(
        &self,
        column: &Column,
        scenario: usize,
        rows: usize,
    ) -> Option<impl Iterator<Item = f64>> {
        let (heading, output) = column.source().filter(|it| it.1.may_be_rounded(it.0.shape))?;
        let Output::Statistic(measure, _) = output else { return None };
        let sheet = &self.sheets[scenario];
        let sibling = |statistic| {
            let name = heading.name_of(Output::Statistic(measure, statistic));
            let series = self.catalog.get(&name, u64::MAX).map(|it| sheet.series(it, rows));
            move |row| series.map_or(f64::NAN, |it| it.get(row))
        };
        let [count, min, max] = [Statistic::Count, Statistic::Min, Statistic::Max].map(sibling);
        Some(sheet.series(column, rows).values().enumerate().map(move |(row, value)| {
            let is_exact = count(row) <= Summary::EXACT_OBSERVATIONS as f64 || min(row) == max(row);
            value.abs() * if is_exact { 0.0 } else { Summary::QUANTILE_ROUNDING }
        }))
    }

    /// How far an output's mean over a scenario's first `rows` may be off.
    fn rounding_in(&self, column: &Column, scenario: usize, rows: usize) -> f64 {
        match (&column.sum, self.roundings(column, scenario, rows)) {
            (Some(sum), _) => self.rounding_of_sum(sum, scenario, rows),
            // With no value the mean is NaN, which `max` makes 0.
            (None, Some(roundings)) => Spread::of(roundings).mean().max(0.0),
            (None, None) => 0.0,
        }
    }

    fn rounding_of_sum(&self, sum: &Sum, scenario: usize, rows: usize) -> f64 {
        let of_term = |(factor, name): &(f64, Name)| {
            let Name::Output(name, _) = name else { return None };
            Some(factor.abs() * self.rounding_in(self.catalog.get(name, u64::MAX)?, scenario, rows))
        };
        sum.terms.iter().filter_map(of_term).sum()
    }

    /// How far the mean of a sum's [values](Self::values_of) may be off.
    pub(crate) fn rounding_of(&self, sum: &Sum, scenario: usize) -> f64 {
        self.rounding_of_sum(sum, scenario, self.design.rows(self.sheets[scenario].unbroken()))
    }
}

impl ScenarioResults<'_> {
    /// How far the rounding of percentiles may have moved an output's mean. It is 0 for most outputs.
    pub fn rounding(&self, column: &Column) -> f64 {
        self.analysis.samples.rounding_in(column, self.place(), self.rows())
    }

    /// The same for an output's difference from `other`'s.
    pub(crate) fn rounding_between(&self, other: Self, column: &Column) -> f64 {
        let rows = self.rows().min(other.rows());
        [self, &other]
            .map(|it| self.analysis.samples.rounding_in(column, it.place(), rows))
            .iter()
            .sum()
    }

    /// Whether an output is rounded, and by enough to account for its difference from `other`'s.
    pub fn is_within_rounding_of(&self, other: Self, column: &Column) -> bool {
        self.gaps(other, column).mean().abs() < self.rounding_between(other, column)
    }

    /// How far an output may be off in each run.
    pub(crate) fn roundings(&self, column: &Column) -> Vec<f64> {
        let roundings = self.analysis.samples.roundings(column, self.place(), self.rows());
        roundings.map_or_else(|| vec![self.rounding(column); self.rows()], Vec::from_iter)
    }
}
