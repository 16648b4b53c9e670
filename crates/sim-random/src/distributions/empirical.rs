//! Distributions made from observations.

use std::fmt;
use std::sync::Arc;

use serde::{Serialize, Serializer};

use super::form::list;
use super::{Moments, Numeric};
use crate::error::{Rule, or_misuse};
use crate::inverse::Tails;
use crate::kernel::Standard;
use crate::{ArgumentError, Dist, Stream};

/// One of a set of observations, each with equal probability.
///
/// In a parameter file it is a list of numbers, or what a [`Dist`] reads for `empirical` or
/// `interpolated`.
///
/// ```
/// # use sim_random::*;
/// let observed = Empirical::new([7.0, 3.0, 4.0, 12.0]);
/// assert_eq!(observed.quantile(0.5), 4.0);
/// assert_eq!(observed.interpolated().quantile(0.5), 5.5);
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Empirical {
    sorted: Arc<[f64]>,
    interpolated: bool,
}

impl Empirical {
    /// From one or more finite observations, in any order.
    #[track_caller]
    pub fn new(observations: impl IntoIterator<Item = f64>) -> Self {
        or_misuse(Self::try_new(observations))
    }

    /// [`new`](Self::new), for data that may be wrong.
    ///
    /// # Errors
    ///
    /// Names the row of a value that is not finite, or says that there is none.
    pub fn try_new(observations: impl IntoIterator<Item = f64>) -> Result<Self, ArgumentError> {
        let of = "empirical";
        let check = |(i, x)| Rule::Finite.check("value", x).map_err(|fault| fault.in_row(of, i));
        let mut sorted =
            observations.into_iter().enumerate().map(check).collect::<Result<Vec<_>, _>>()?;
        sorted.sort_unstable_by(f64::total_cmp);
        let (Some(min), Some(max)) = (sorted.first(), sorted.last()) else {
            return Err(ArgumentError::Empty { of });
        };
        Rule::Finite.check("the range of the values", max - min).map_err(|fault| fault.of(of))?;
        Ok(Self { sorted: sorted.into(), interpolated: false })
    }

    /// Also draws the values in between: each gap between neighbouring observations is equally
    /// likely, and uniform within.
    ///
    /// The least and greatest observations then count half, so the mean differs from the data's.
    #[must_use]
    pub fn interpolated(self) -> Self {
        Self { interpolated: true, ..self }
    }
}

impl Numeric for Empirical {
    type Number = f64;

    fn tails(&self, x: f64) -> Tails {
        let (rank, count) = (self.sorted.partition_point(|&value| value <= x), self.sorted.len());
        if !self.interpolated || rank == 0 || rank == count {
            return Tails::of_count(rank as f64, count as f64);
        }
        let (low, high) = (self.sorted[rank - 1], self.sorted[rank]);
        Tails::of_count((rank - 1) as f64 + (x - low) / (high - low), (count - 1) as f64)
    }

    #[inline]
    fn invert(&self, p: Tails) -> f64 {
        if !self.interpolated {
            return self.sorted[p.rank_among(self.sorted.len() as f64) as usize];
        }
        let last = self.sorted.len() - 1;
        let place = p.below * last as f64;
        let rank = place as usize;
        let (low, high) = (self.sorted[rank.min(last)], self.sorted[last.min(rank + 1)]);
        high.min(low + (high - low) * (place - rank as f64))
    }

    #[inline]
    fn variate(&self, stream: &Stream) -> f64 {
        let u = stream.take(Standard::Uniform);
        if self.interpolated {
            self.invert(Tails::with_below(u))
        } else {
            // The processor converts signed integers in one step.
            self.sorted[(u * self.sorted.len() as i64 as f64) as i64 as usize]
        }
    }

    fn moments(&self) -> Moments {
        if self.interpolated && self.sorted.len() > 1 {
            let gap =
                |ends: &[f64]| Moments::new(0.5, 1.0 / 12.0).linear(ends[1] - ends[0], ends[0]);
            Moments::blend(self.sorted.windows(2).map(|ends| (gap(ends), 1.0)))
        } else {
            Moments::blend(self.sorted.iter().map(|&value| (Moments::certain(value), 1.0)))
        }
    }
}

impl fmt::Display for Empirical {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = if self.interpolated { "interpolated" } else { "empirical" };
        write!(f, "{name}(values={})", list(self.sorted.iter().copied()))
    }
}

impl From<Empirical> for Dist {
    fn from(empirical: Empirical) -> Self {
        Self::new(empirical)
    }
}

impl Serialize for Empirical {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.interpolated {
            serializer.collect_str(self)
        } else {
            self.sorted.serialize(serializer)
        }
    }
}
