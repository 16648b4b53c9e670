//! The ways to give a distribution's parameters, shared by its constructor and by `Dist`.

use std::fmt;

use super::{Moments, Numeric, Scaled};
use crate::error::{Rule, Short, or_misuse};
use crate::inverse::Tails;
use crate::kernel::Standard;
use crate::{ArgumentError, Dist};

const MOST_PARAMETERS: usize = 4;

/// A name, its parameters, and how to check them and make a `D`.
pub(crate) struct Form<D> {
    pub(super) name: &'static str,
    pub(super) keys: &'static [&'static str],
    pub(super) build: fn(Given) -> Result<D, ArgumentError>,
}

impl<D> Form<D> {
    /// Takes one value for each key.
    #[inline]
    #[track_caller]
    pub(super) fn make(&self, values: &[f64]) -> D {
        or_misuse(self.try_make(values))
    }

    #[inline]
    pub(super) fn try_make(&self, values: &[f64]) -> Result<D, ArgumentError> {
        let mut given = Given { name: self.name, keys: self.keys, values: [0.0; MOST_PARAMETERS] };
        given.values[..self.keys.len()].copy_from_slice(values);
        (self.build)(given)
    }
}

/// A [`Form`] of any distribution.
pub(crate) trait Written {
    fn name(&self) -> &'static str;
    fn keys(&self) -> &'static [&'static str];
    fn to_dist(&self, values: &[f64]) -> Result<Dist, ArgumentError>;
}

impl<D: Numeric> Written for Form<D> {
    fn name(&self) -> &'static str {
        self.name
    }

    fn keys(&self) -> &'static [&'static str] {
        self.keys
    }

    fn to_dist(&self, values: &[f64]) -> Result<Dist, ArgumentError> {
        self.try_make(values).map(Dist::new)
    }
}

/// Parameters as they were given, kept so that a distribution is written back in the same terms.
#[derive(Clone, Copy)]
pub(super) struct Given {
    name: &'static str,
    keys: &'static [&'static str],
    values: [f64; MOST_PARAMETERS],
}

impl Given {
    /// The parameter at this place among the keys, if it keeps the rule.
    #[inline]
    pub(super) fn get(&self, place: usize, rule: Rule) -> Result<f64, ArgumentError> {
        self.derived(self.keys[place], self.values[place], rule)
    }

    /// Checks a value that follows from the parameters, and may have overflowed.
    #[inline]
    pub(super) fn derived(
        &self,
        name: &'static str,
        value: f64,
        rule: Rule,
    ) -> Result<f64, ArgumentError> {
        rule.check(name, value).map_err(|fault| fault.of(self.name))
    }

    /// The range between the parameters at two places.
    #[inline]
    pub(super) fn span(&self, min: usize, max: usize) -> Result<Span, ArgumentError> {
        let min = self.get(min, Rule::Finite)?;
        let max = self.get(max, Rule::AtLeast("min", min))?;
        Ok(Span { min, max, width: self.derived("max - min", max - min, Rule::Finite)? })
    }

    /// The span of `min, mode, max`, and how far along it the mode is.
    #[inline]
    pub(super) fn span_and_peak(&self) -> Result<(Span, f64), ArgumentError> {
        let span = self.span(0, 2)?;
        let mode = self.get(1, Rule::Between(span.min, span.max))?;
        Ok((span, span.share(mode)))
    }
}

impl fmt::Display for Given {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}(", self.name)?;
        write_separated(f, self.keys.iter().zip(self.values), |f, (key, value)| {
            write!(f, "{key}={}", Short(value))
        })?;
        f.write_str(")")
    }
}

impl fmt::Debug for Given {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// A finite range, which may be one point, that a distribution on 0 to 1 is stretched over.
#[derive(Clone, Copy, Debug)]
pub(super) struct Span {
    min: f64,
    max: f64,
    width: f64,
}

impl Span {
    pub(super) const UNIT: Self = Self { min: 0.0, max: 1.0, width: 1.0 };

    #[inline]
    pub(super) fn at(self, share: f64) -> f64 {
        // At a share of 1, rounding could carry the sum past the end.
        let x = self.scaled().at(share);
        if x < self.max { x } else { self.max }
    }

    #[inline]
    pub(super) fn scaled(self) -> Scaled {
        Scaled { standard: Standard::Uniform, scale: self.width, shift: self.min }
    }

    /// Of a distribution with this mean and variance on 0 to 1, once it is stretched.
    pub(super) fn moments(self, mean: f64, variance: f64) -> Moments {
        Moments::new(mean, variance).linear(self.width, self.min)
    }

    /// How much of the span lies at or below `x`.
    pub(super) fn share(self, x: f64) -> f64 {
        self.split(x).below
    }

    /// The shares of the span on both sides of `x`.
    pub(super) fn split(self, x: f64) -> Tails {
        if x >= self.max {
            Tails::ALL_BELOW
        } else if x <= self.min {
            Tails::ALL_ABOVE
        } else {
            Tails { below: (x - self.min) / self.width, above: (self.max - x) / self.width }
        }
    }
}

/// Writes items with commas between them.
pub(super) fn write_separated<T>(
    f: &mut fmt::Formatter<'_>,
    items: impl IntoIterator<Item = T>,
    write: impl Fn(&mut fmt::Formatter<'_>, T) -> fmt::Result,
) -> fmt::Result {
    items.into_iter().enumerate().try_for_each(|(i, item)| {
        f.write_str(if i == 0 { "" } else { ", " })?;
        write(f, item)
    })
}

/// Numbers in brackets.
pub(super) fn list(numbers: impl Iterator<Item = f64> + Clone) -> impl fmt::Display {
    fmt::from_fn(move |f| {
        f.write_str("[")?;
        write_separated(f, numbers.clone(), |f, x| write!(f, "{}", Short(x)))?;
        f.write_str("]")
    })
}

/// Displays each type as its field `given`, and lets it become a `Dist`.
macro_rules! written_as_given {
    ($($distribution:ident $(<$number:ident>)?),*) => {$(
        impl$(<$number>)? std::fmt::Display for $distribution$(<$number>)? {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                std::fmt::Display::fmt(&self.given, f)
            }
        }

        impl$(<$number: crate::Scalar>)? From<$distribution$(<$number>)?> for crate::Dist {
            fn from(distribution: $distribution$(<$number>)?) -> Self {
                Self::new(distribution)
            }
        }
    )*};
}

pub(super) use written_as_given;
