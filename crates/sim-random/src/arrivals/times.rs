//! A list of arrival times.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::ArgumentError;
use crate::error::{Rule, or_misuse};

/// Model times in order, for [`Arrivals::times`](crate::Arrivals::times). Equal times are allowed.
///
/// In a parameter file it is a list of numbers.
///
/// ```
/// # use sim_random::*;
/// let bookings = ArrivalTimes::new([0.0, 15.0, 15.0, 30.0]);
/// assert!(ArrivalTimes::try_new([15.0, 10.0]).is_err());
/// ```
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
#[serde(try_from = "Vec<f64>", into = "Vec<f64>")]
pub struct ArrivalTimes(Arc<[f64]>);

impl ArrivalTimes {
    /// It is misuse if a time is negative, or earlier than the one before it.
    #[track_caller]
    pub fn new(times: impl IntoIterator<Item = f64>) -> Self {
        or_misuse(Self::try_new(times))
    }

    /// [`new`](Self::new), for data that may be wrong.
    ///
    /// # Errors
    ///
    /// Names the row of a bad time. Times out of order are refused and not sorted, since they
    /// are more often gaps, or clock times that passed midnight.
    pub fn try_new(times: impl IntoIterator<Item = f64>) -> Result<Self, ArgumentError> {
        let mut rule = Rule::NotNegative;
        let check = |(index, time)| {
            rule.check("the time", time).map_err(|fault| fault.in_row("arrival times", index))?;
            rule = Rule::AtLeast("the one before", time);
            Ok(time)
        };
        times.into_iter().enumerate().map(check).collect::<Result<_, _>>().map(Self)
    }

    /// The times.
    pub fn as_slice(&self) -> &[f64] {
        &self.0
    }
}

impl TryFrom<Vec<f64>> for ArrivalTimes {
    type Error = ArgumentError;

    fn try_from(times: Vec<f64>) -> Result<Self, ArgumentError> {
        Self::try_new(times)
    }
}

impl From<ArrivalTimes> for Vec<f64> {
    fn from(times: ArrivalTimes) -> Self {
        times.0.to_vec()
    }
}
