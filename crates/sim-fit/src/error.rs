//! What stops a fit, and what casts doubt on one.

use thiserror::Error;

/// Why data could not be fitted.
#[derive(Clone, Debug, Error, PartialEq)]
#[non_exhaustive]
pub enum FitError {
    /// There are too few finished values.
    #[error("a fit needs at least 5 finished values, and there are {0}")]
    TooFew(usize),
    /// The values have no spread to fit.
    #[error("zeros aside, every value is {0}; use a constant or `empirical`")]
    NoSpread(f64),
    /// A value is not what it must be.
    #[error("value {} is {value}, but must be {expected}", index + 1)]
    Value {
        /// Its place in the sample, from 0.
        index: usize,
        /// The value.
        value: f64,
        /// What it must be.
        expected: &'static str,
    },
    /// An option is out of range, and this says how.
    #[error("{0}")]
    Option(&'static str),
    /// Every family failed to give a likelihood.
    #[error("no family of distributions suits these values; use `empirical`")]
    NoFamily,
}

/// A reason not to take a fit as it stands.
#[derive(Clone, Debug, Error, PartialEq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages are the documentation")]
pub enum FitWarning {
    #[error(
        "nothing fits: the data differ from every family by more than chance; split them into \
         groups, or draw from the data themselves with `empirical`"
    )]
    NothingFits,
    #[error(
        "the values drift: they {} from first to last (rank correlation {correlation:.2}), so \
         they do not share one distribution; fit a shorter stretch, or a rate table for gaps",
        if *correlation > 0.0 { "rise" } else { "fall" }
    )]
    Drift { correlation: f64 },
    #[error(
        "the values are not independent: each has a rank correlation of {correlation:.2} with \
         the one before, which independent draws will lack"
    )]
    Correlated { correlation: f64 },
    #[error(
        "the values are sorted, so drift cannot be checked; if they are times of arrival, fit \
         their rates or their gaps"
    )]
    Sorted,
    #[error("the values differ by the weekday on which they start; fit those days apart")]
    DiffersByWeekday,
    #[error(
        "there are only {distinct} distinct values where about {expected} would be expected, so \
         many seem to be rounded more coarsely than others; say how they are rounded"
    )]
    Heaped { distinct: usize, expected: usize },
    #[error("there are only {0} finished values, too few to tell the families apart")]
    FewValues(usize),
    #[error(
        "the rate changes within periods (p = {p:.1e}), or arrivals are booked; use shorter periods"
    )]
    UnevenWithinPeriods { p: f64 },
    #[error(
        "daily totals vary {ratio:.1} times as much as Poisson arrivals at these rates would, so \
         a model will have too few busy days; look for a trend, seasons, holidays or missing days"
    )]
    Overdispersed { ratio: f64 },
}
