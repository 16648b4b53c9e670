//! What can be wrong with the numbers that a distribution or a table is made from.

use std::fmt;

use sim_core::misuse;
use thiserror::Error;

/// Why a distribution, a rate table or a list of times could not be made.
#[derive(Clone, Debug, Error, PartialEq)]
#[non_exhaustive]
pub enum ArgumentError {
    /// A parameter is out of its range.
    #[error("{of}: {fault}")]
    Parameter {
        /// What was being made.
        of: &'static str,
        /// The parameter.
        fault: BadValue,
    },
    /// One row of a list is wrong. The message counts rows from 1.
    #[error("{of}, row {}: {fault}", index + 1)]
    Row {
        /// What was being made.
        of: &'static str,
        /// The row's place in the list, from 0.
        index: usize,
        /// The value in that row.
        fault: BadValue,
    },
    /// A list has no rows.
    #[error("{of} needs at least one row")]
    Empty {
        /// What was being made.
        of: &'static str,
    },
    /// Something other than a number is wrong.
    #[error("{of}: {why}")]
    Unfit {
        /// What was being made.
        of: &'static str,
        /// What is wrong.
        why: String,
    },
    /// A truncation leaves nothing to draw. It holds the distribution, in its short form.
    #[error("{0} has no probability in that range")]
    NoProbability(String),
}

/// A number that is not what it must be.
#[derive(Clone, Debug, Error, PartialEq)]
#[error("{name} must be {expected}, not {}", Short(*value))]
pub struct BadValue {
    name: &'static str,
    value: f64,
    expected: String,
}

impl BadValue {
    pub(crate) fn of(self, of: &'static str) -> ArgumentError {
        ArgumentError::Parameter { of, fault: self }
    }

    pub(crate) fn in_row(self, of: &'static str, index: usize) -> ArgumentError {
        ArgumentError::Row { of, index, fault: self }
    }
}

/// What a number may be. NaN is never allowed.
#[derive(Clone, Copy)]
pub(crate) enum Rule {
    Number,
    Finite,
    Positive,
    NotNegative,
    Between(f64, f64),
    WholeBetween(f64, f64),
    /// Finite, and no less than the named value.
    AtLeast(&'static str, f64),
    /// Finite, and more than the named value.
    Above(&'static str, f64),
}

impl Rule {
    pub(crate) const PROBABILITY: Self = Self::Between(0.0, 1.0);

    #[inline]
    pub(crate) fn check(self, name: &'static str, value: f64) -> Result<f64, BadValue> {
        let holds = match self {
            Self::Number => !value.is_nan(),
            Self::Finite => value.is_finite(),
            Self::Positive => value.is_finite() && value > 0.0,
            Self::NotNegative => value.is_finite() && value >= 0.0,
            Self::Between(low, high) => (low..=high).contains(&value),
            Self::WholeBetween(low, high) => (low..=high).contains(&value) && value.fract() == 0.0,
            Self::AtLeast(_, low) => value.is_finite() && value >= low,
            Self::Above(_, low) => value.is_finite() && value > low,
        };
        if holds { Ok(value) } else { Err(self.broken(name, value)) }
    }

    #[cold]
    fn broken(self, name: &'static str, value: f64) -> BadValue {
        let finite = if value.is_finite() { "" } else { "finite and " };
        let expected = match self {
            Self::Number => "a number".to_owned(),
            Self::Finite => "finite".to_owned(),
            Self::Positive => format!("{finite}above 0"),
            Self::NotNegative => format!("{finite}0 or more"),
            Self::Between(low, high) => format!("from {} to {}", Short(low), Short(high)),
            Self::WholeBetween(low, high) => {
                format!("a whole number from {} to {}", Short(low), Short(high))
            }
            Self::AtLeast(other, low) => format!("{finite}at least {other} ({})", Short(low)),
            Self::Above(other, low) => format!("{finite}above {other} ({})", Short(low)),
        };
        BadValue { name, value, expected }
    }
}

/// The value, or misuse at the caller's line.
#[inline]
#[track_caller]
pub(crate) fn or_misuse<T>(result: Result<T, impl fmt::Display>) -> T {
    match result {
        Ok(value) => value,
        Err(error) => misuse(error),
    }
}

/// Writes a number briefly, and so that it reads back exactly.
pub(crate) struct Short(pub(crate) f64);

impl fmt::Display for Short {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0 == 0.0 || (1e-5..1e9).contains(&self.0.abs()) {
            write!(f, "{}", self.0)
        } else {
            write!(f, "{:e}", self.0)
        }
    }
}
