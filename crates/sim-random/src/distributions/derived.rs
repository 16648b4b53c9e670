//! Distributions that are another one scaled, shifted, or with a time already spent.

use std::fmt;
use std::ops::Bound;

use super::{Exponential, Moments, Numeric, Truncated};
use crate::error::{Rule, Short, or_misuse};
use crate::inverse::{Tails, least_reaching};
use crate::{ArgumentError, Dist, Stream};

/// `scale` × a value + `shift`, which is written as `source.modifier(argument)`.
struct Derived {
    inner: Dist,
    scale: f64,
    shift: f64,
    source: Dist,
    modifier: &'static str,
    argument: f64,
}

impl Dist {
    /// Every value multiplied by `factor`, which is 0 or more: `scaled(1.1)` is 10% longer.
    #[must_use]
    #[track_caller]
    pub fn scaled(&self, factor: f64) -> Self {
        or_misuse(self.try_scaled(factor))
    }

    /// Every value with `amount` added.
    #[must_use]
    #[track_caller]
    pub fn shifted(&self, amount: f64) -> Self {
        or_misuse(self.try_shifted(amount))
    }

    pub(crate) fn try_scaled(&self, factor: f64) -> Result<Self, ArgumentError> {
        let scale = Rule::NotNegative.check("the factor", factor).map_err(|e| e.of("scaled"))?;
        let same = self.derived("scaled", factor);
        // A value may be infinite, and 0 times that is not a number.
        let derived = if scale == 0.0 {
            Derived { inner: 0.0.into(), ..same }
        } else {
            Derived { scale, ..same }
        };
        Ok(Self::new(derived))
    }

    pub(crate) fn try_shifted(&self, amount: f64) -> Result<Self, ArgumentError> {
        let shift = Rule::Finite.check("the amount", amount).map_err(|e| e.of("shifted"))?;
        Ok(Self::new(Derived { shift, ..self.derived("shifted", amount) }))
    }

    pub(crate) fn try_remaining(&self, spent: f64) -> Result<Self, ArgumentError> {
        Rule::NotNegative.check("the time spent", spent).map_err(|e| e.of("remaining"))?;
        let same = self.derived("remaining", spent);
        Ok(Self::new(match self.above(spent) {
            Some(inner) => Derived { inner, shift: -spent, ..same },
            None => Derived { inner: self.exponential_tail()?, ..same },
        }))
    }

    fn derived(&self, modifier: &'static str, argument: f64) -> Derived {
        let (inner, source) = (self.clone(), self.clone());
        Derived { inner, scale: 1.0, shift: 0.0, source, modifier, argument }
    }

    /// This given a value above `limit`, if there are any.
    fn above(&self, limit: f64) -> Option<Self> {
        let bounds = [Bound::Excluded(limit), Bound::Unbounded];
        Truncated::try_new(self.clone(), bounds).ok().map(Self::from)
    }

    /// An exponential with the mean by which the longest tenth of the values exceed the rest.
    fn exponential_tail(&self) -> Result<Self, ArgumentError> {
        let mut threshold = self.quantile(0.9);
        if self.above(threshold).is_none() {
            // More than a tenth are the greatest value itself, so take the value before that.
            let before = self.tails(threshold.next_down());
            if !before.is_certain() {
                threshold = self.invert(before);
            }
        }
        match self.above(threshold).map(|tail| tail.mean() - threshold) {
            Some(excess) if excess > 0.0 => Exponential::MEAN.try_make(&[excess]).map(Self::from),
            _ => Ok(0.0.into()),
        }
    }
}

impl Derived {
    #[inline]
    fn at(&self, inner: f64) -> f64 {
        inner * self.scale + self.shift
    }
}

impl Numeric for Derived {
    type Number = f64;

    fn tails(&self, x: f64) -> Tails {
        if x.is_infinite() {
            return self.inner.tails(x);
        }
        // Undoing the arithmetic could round to the wrong side of a step, so this searches.
        let is_past = |inner| Tails::step(x.next_up(), self.at(inner));
        self.inner.tails(least_reaching(Tails::with_below(0.5), is_past).next_down())
    }

    fn invert(&self, p: Tails) -> f64 {
        self.at(self.inner.invert(p))
    }

    #[inline]
    fn variate(&self, stream: &Stream) -> f64 {
        self.at(self.inner.variate(stream))
    }

    fn moments(&self) -> Moments {
        self.inner.moments().linear(self.scale, self.shift)
    }
}

impl fmt::Display for Derived {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}({})", self.source, self.modifier, Short(self.argument))
    }
}
