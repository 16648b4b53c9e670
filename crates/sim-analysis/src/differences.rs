//! Paired differences between scenarios.

use crate::estimate::{Spread, Student};
use crate::{Column, Estimate, ScenarioResults};

/// Where the interval of a scenario's difference from the first lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// Below zero.
    Lower,
    /// Above zero.
    Higher,
    /// Around zero, or there is no interval. So is a difference that rounding may hide or cause.
    Unclear,
    /// There is no difference in any run.
    Same,
    /// Some runs have a value in only one of the two scenarios, and the difference leaves them out.
    Partial,
}

impl ScenarioResults<'_> {
    /// An output less the first scenario's, paired in the replications that both have. The first
    /// scenario has none. A percentile's interval is wider by the [rounding](Self::rounding) of both.
    pub fn difference(&self, output: &str) -> Option<Estimate> {
        self.paired(self.analysis.known(output)?)
    }

    /// Which way an output differs from the first scenario's. The first scenario has none.
    pub fn change(&self, output: &str) -> Option<Change> {
        let column = self.analysis.known(output)?;
        let first = (self.place() > 0).then(|| self.analysis.at(0))?;
        let difference = self.minus(first, column, &self.analysis.student)?;
        let mut runs = self.series(column).values().zip(first.series(column).values());
        Some(if runs.any(|(own, first)| own.is_nan() != first.is_nan()) {
            Change::Partial
        } else if difference.is_zero() && !self.is_within_rounding_of(first, column) {
            Change::Same
        } else if !difference.is_clear_of_zero() {
            Change::Unclear
        } else if difference.mean < 0.0 {
            Change::Lower
        } else {
            Change::Higher
        })
    }

    /// As [`difference`](Self::difference), for an output that has been looked up.
    pub fn paired(&self, column: &Column) -> Option<Estimate> {
        let first = (self.place() > 0).then(|| self.analysis.at(0))?;
        match self.analysis.design().rules {
            // A saved study keeps the intervals that it had.
            0 => self.gaps(first, column).estimate(&self.analysis.student),
            _ => self.minus(first, column, &self.analysis.student),
        }
    }

    /// An output less `other`'s, run by run.
    pub(crate) fn gaps(&self, other: Self, column: &Column) -> Spread {
        self.adjusted(column).minus(other.adjusted(column), self.analysis.design())
    }

    /// The mean of those, with an interval that allows for the rounding of percentiles.
    pub(crate) fn minus(
        &self,
        other: Self,
        column: &Column,
        student: &Student,
    ) -> Option<Estimate> {
        Some(
            self.gaps(other, column)
                .estimate(student)?
                .widened(self.rounding_between(other, column)),
        )
    }
}
