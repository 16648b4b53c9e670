//! Sums that do not drift.

/// A running sum that keeps its rounding error, so that a term taken out again leaves no trace.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sum {
    rounded: f64,
    error: f64,
}

impl Sum {
    /// A sum of one term.
    #[inline]
    pub fn of(term: f64) -> Self {
        Self { rounded: term, error: 0.0 }
    }

    /// The sum with one more finite term, by Knuth's two-sum.
    #[inline]
    #[must_use]
    pub fn plus(self, term: f64) -> Self {
        let rounded = self.rounded + term;
        let part = rounded - self.rounded;
        Self { rounded, error: self.error + ((self.rounded - (rounded - part)) + (term - part)) }
    }

    /// The value.
    #[inline]
    pub fn get(self) -> f64 {
        self.rounded + self.error
    }
}
