//! What can be wrong with a distribution as it is written.

use thiserror::Error;

use crate::ArgumentError;

/// Why a [`Dist`](crate::Dist) could not be read.
///
/// ```
/// # use sim_random::*;
/// let error = "normal(16, 3)".parse::<Dist>().unwrap_err();
/// assert!(matches!(error, DistError::Parameters { .. })); // 3 could be the sd or the variance
/// ```
#[derive(Clone, Debug, Error, PartialEq)]
#[non_exhaustive]
pub enum DistError {
    /// The text is not of the form `name(key=value, …)`.
    #[error("expected {expected} at character {column} of the distribution, but found {found}")]
    Syntax {
        /// Where, counted from 1.
        column: usize,
        /// What could stand there.
        expected: &'static str,
        /// What does.
        found: String,
    },
    /// No distribution, or nothing that can follow one, has this name.
    #[error("`{name}` is not one of {known}")]
    UnknownName {
        /// The name as it was written.
        name: String,
        /// The names that could stand there.
        known: String,
    },
    /// A parameter is missing, unknown or repeated, or needs its name.
    #[error("expected {expected}, but found {found}")]
    Parameters {
        /// The ways to write this distribution.
        expected: String,
        /// The parameters that were given.
        found: String,
    },
    /// Something is of the wrong kind, such as a list where a number belongs.
    #[error("{what} must be {expected}")]
    Kind {
        /// What is wrong.
        what: String,
        /// What it must be.
        expected: &'static str,
    },
    /// A parameter is out of its range.
    #[error(transparent)]
    Parameter(#[from] ArgumentError),
}
