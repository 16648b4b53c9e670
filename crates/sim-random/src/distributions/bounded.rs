//! Distributions that are kept within bounds.

use std::fmt;
use std::ops::Bound;

use super::Numeric;
use super::form::write_separated;
use crate::error::{Rule, Short};
use crate::inverse::Tails;
use crate::{ArgumentError, Dist, Stream};

/// What the lower and the upper bound of a truncation are called, when included and when not.
pub(crate) const BOUND_KEYS: [[&str; 2]; 2] = [["min", "above"], ["max", "below"]];

/// With less probability than this in a range, its share of a small uniform would underflow.
const LEAST_MASS: f64 = 1e-280;

/// A distribution given that its value is in a range. See [`Numeric::truncated`].
///
/// ```
/// # use sim_random::*;
/// let short = Uniform::new(0.0, 10.0).truncated(..=4.0);
/// assert!((short.cdf(1.0) - 0.25).abs() < 1e-12);
/// ```
#[derive(Clone, Debug)]
pub struct Truncated<D> {
    inner: D,
    bounds: [Bound<f64>; 2],
    /// The least and greatest values in the range.
    min: f64,
    max: f64,
    /// The inner distribution's tails just under `min`, and at `max`.
    start: Tails,
    end: Tails,
    mass: f64,
}

impl<D: Numeric> Truncated<D> {
    pub(crate) fn try_new(inner: D, bounds: [Bound<f64>; 2]) -> Result<Self, ArgumentError> {
        let innermost = |bound, unbounded, inwards: fn(f64) -> f64| {
            let x = match bound {
                Bound::Included(x) => x,
                Bound::Excluded(x) => inwards(x),
                Bound::Unbounded => unbounded,
            };
            Rule::Number.check("a bound", x).map_err(|fault| fault.of("truncated"))
        };
        let min = innermost(bounds[0], f64::NEG_INFINITY, f64::next_up)?;
        let max = innermost(bounds[1], f64::INFINITY, f64::next_down)?;
        let (start, end) = (inner.tails(min.next_down()), inner.tails(max));
        let truncated = Self { inner, bounds, min, max, start, end, mass: start.up_to(end) };
        if min > max || truncated.mass < LEAST_MASS {
            return Err(ArgumentError::NoProbability(truncated.to_string()));
        }
        Ok(truncated)
    }
}

impl<D: Numeric> Numeric for Truncated<D> {
    type Number = D::Number;

    fn tails(&self, x: f64) -> Tails {
        if !(self.min..self.max).contains(&x) {
            return Tails::step(self.min, x);
        }
        let at = self.inner.tails(x);
        let share = |mass: f64| (mass / self.mass).clamp(0.0, 1.0);
        Tails { below: share(self.start.up_to(at)), above: share(at.up_to(self.end)) }
    }

    #[inline]
    fn invert(&self, p: Tails) -> f64 {
        // Neither end may be reached by rounding: a step there belongs to a value out of range.
        let below = (self.start.below + p.below * self.mass).max(self.start.below.next_up());
        let above = (self.end.above + p.above * self.mass).min(self.start.above.next_down());
        let p = Tails { below: below.min(self.end.below), above: above.max(f64::MIN_POSITIVE) };
        self.inner.invert(p).clamp(self.min, self.max)
    }
}

impl<D: Numeric> fmt::Display for Truncated<D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bounds = self.bounds.iter().zip(BOUND_KEYS).filter_map(|(bound, keys)| match *bound {
            Bound::Included(x) => Some((keys[0], x)),
            Bound::Excluded(x) => Some((keys[1], x)),
            Bound::Unbounded => None,
        });
        write!(f, "{}.truncated(", self.inner)?;
        write_separated(f, bounds, |f, (key, x)| write!(f, "{key}={}", Short(x)))?;
        f.write_str(")")
    }
}

impl<D: Numeric> From<Truncated<D>> for Dist {
    fn from(truncated: Truncated<D>) -> Self {
        Self::new(truncated)
    }
}

/// A distribution whose values beyond a limit become that limit. See [`Numeric::at_least`] and
/// [`Numeric::at_most`].
///
/// ```
/// # use sim_random::*;
/// let short = Uniform::new(0.0, 10.0).at_most(4.0);
/// assert_eq!((short.quantile(0.25), short.quantile(0.9)), (2.5, 4.0));
/// ```
#[derive(Clone, Debug)]
pub struct Clamped<D> {
    inner: D,
    min: f64,
    max: f64,
}

impl<D: Numeric> Clamped<D> {
    pub(crate) fn try_at_least(inner: D, min: f64) -> Result<Self, ArgumentError> {
        let rule = Rule::Between(f64::NEG_INFINITY, inner.clamps().1);
        let min = rule.check("the limit", min).map_err(|fault| fault.of("at_least"))?;
        Ok(Self { inner, min, max: f64::INFINITY })
    }

    pub(crate) fn try_at_most(inner: D, max: f64) -> Result<Self, ArgumentError> {
        let rule = Rule::Between(inner.clamps().0, f64::INFINITY);
        let max = rule.check("the limit", max).map_err(|fault| fault.of("at_most"))?;
        Ok(Self { inner, min: f64::NEG_INFINITY, max })
    }
}

impl<D: Numeric> Numeric for Clamped<D> {
    type Number = D::Number;

    fn tails(&self, x: f64) -> Tails {
        if (self.min..self.max).contains(&x) {
            self.inner.tails(x)
        } else {
            Tails::step(self.min, x)
        }
    }

    fn invert(&self, p: Tails) -> f64 {
        self.inner.invert(p).clamp(self.min, self.max)
    }

    #[inline]
    fn variate(&self, stream: &Stream) -> f64 {
        self.inner.variate(stream).clamp(self.min, self.max)
    }

    fn clamps(&self) -> (f64, f64) {
        let (min, max) = self.inner.clamps();
        (min.max(self.min), max.min(self.max))
    }
}

impl<D: Numeric> fmt::Display for Clamped<D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.max == f64::INFINITY {
            write!(f, "{}.at_least({})", self.inner, Short(self.min))
        } else {
            write!(f, "{}.at_most({})", self.inner, Short(self.max))
        }
    }
}

impl<D: Numeric> From<Clamped<D>> for Dist {
    fn from(clamped: Clamped<D>) -> Self {
        Self::new(clamped)
    }
}
