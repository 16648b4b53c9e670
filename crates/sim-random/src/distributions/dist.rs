//! Any distribution as one type, which parameter files can hold.

use std::fmt;
use std::sync::Arc;

use serde::{Serialize, Serializer};

use super::{Moments, Numeric, Shortcut};
use crate::Stream;
use crate::inverse::Tails;

/// Any distribution of numbers, for a model's parameters.
///
/// It is written as a short text, such as `triangular(min=8, mode=12, max=15)`. It is read from
/// that text, from a bare number, which is a constant, or from a table with a `type`, and is
/// checked as it is read. Draws are `f64`, and equal those of the distribution that it holds.
///
/// ```
/// # use sim_random::*;
/// let default = Dist::from(Exponential::mean(3.0));
/// assert_eq!(default.to_string(), "exponential(mean=3)");
///
/// let read: Dist = "normal(mean=16, variance=3).at_least(0.5)".parse()?;
/// assert_eq!(read.quantile(0.5), 16.0);
/// # Ok::<(), DistError>(())
/// ```
#[derive(Clone)]
pub struct Dist(Arc<dyn AnyNumeric>);

impl Dist {
    pub(crate) fn new(distribution: impl Numeric) -> Self {
        Self(Arc::new(distribution))
    }

    /// The mean, which is infinite for a tail that is too heavy to have one.
    ///
    /// That of a truncated or clamped distribution is integrated, which can take a millisecond.
    pub fn mean(&self) -> f64 {
        Numeric::moments(self).mean
    }

    /// The variance, which may be infinite as the [`mean`](Self::mean) may.
    pub fn variance(&self) -> f64 {
        Numeric::moments(self).variance
    }
}

/// Lets a `Dist` hold a [`Numeric`] whatever its type of number, and passes these methods on.
macro_rules! erase {
    ($(fn $method:ident($($argument:ident: $type:ty),*) -> $output:ty;)*) => {
        trait AnyNumeric: fmt::Display + Send + Sync {
            $(fn $method(&self, $($argument: $type),*) -> $output;)*
        }

        impl<D: Numeric> AnyNumeric for D {
            $(fn $method(&self, $($argument: $type),*) -> $output {
                Numeric::$method(self, $($argument),*)
            })*
        }

        impl Numeric for Dist {
            type Number = f64;

            $(#[inline]
            fn $method(&self, $($argument: $type),*) -> $output {
                AnyNumeric::$method(&*self.0, $($argument),*)
            })*
        }
    };
}

erase! {
    fn tails(x: f64) -> Tails;
    fn invert(p: Tails) -> f64;
    fn variate(stream: &Stream) -> f64;
    fn shortcut() -> Option<Shortcut>;
    fn shortcut_on(stream: &Stream) -> Option<Shortcut>;
    fn clamps() -> (f64, f64);
    fn moments() -> Moments;
}

impl fmt::Display for Dist {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Debug for Dist {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Two are equal if they are written the same.
impl PartialEq for Dist {
    fn eq(&self, other: &Self) -> bool {
        self.to_string() == other.to_string()
    }
}

impl Serialize for Dist {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
