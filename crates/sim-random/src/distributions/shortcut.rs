//! Draws that are so cheap that they are made in line, without a call through a pointer.

use std::any::{Any, TypeId};

use crate::Stream;
use crate::kernel::Standard;

/// A distribution in a form that a `Random` inlines. These are most draws of most models.
// Public only because hidden trait methods mention it. No other crate can name it.
#[derive(Clone, Copy, Debug)]
pub enum Shortcut {
    /// A uniform, exponential, normal or lognormal value.
    Scaled(Scaled),
    /// Always this value.
    Constant(f64),
    /// `true` with this probability.
    Chance(f64),
    /// One of `count` whole numbers.
    Whole {
        /// The least of them.
        min: i64,
        /// How many there are.
        count: f64,
    },
}

impl Shortcut {
    /// Whether its values are `T`s. Those of a `Dist` are `f64`, whatever it holds.
    #[inline]
    pub(crate) fn gives<T: 'static>(&self) -> bool {
        match self {
            Self::Scaled(_) | Self::Constant(_) => TypeId::of::<T>() == TypeId::of::<f64>(),
            Self::Chance(_) => TypeId::of::<T>() == TypeId::of::<bool>(),
            Self::Whole { .. } => as_integer::<T>(0).is_some(),
        }
    }

    pub(crate) fn exponential_mean(self) -> Option<f64> {
        match self {
            Self::Scaled(Scaled { standard: Standard::Exponential, scale, shift: 0.0 }) => {
                Some(scale)
            }
            _ => None,
        }
    }

    /// The next value, if it [`gives`](Self::gives) a `T`.
    ///
    /// The compiler knows `T`, and removes the casts and the arms for other types.
    #[inline(always)]
    pub(crate) fn draw<T: 'static>(&self, stream: &Stream) -> Option<T> {
        match *self {
            _ if !self.gives::<T>() => None,
            Self::Scaled(scaled) => cast(scaled.draw(stream)),
            Self::Constant(value) => {
                stream.skip();
                cast(value)
            }
            Self::Chance(p) => cast(chance(stream, p)),
            Self::Whole { min, count } => as_integer(whole(stream, min, count)),
        }
    }
}

/// The customary rule, which published results rest on, is the inverse CDF at 1 − u.
#[inline]
pub(super) fn chance(stream: &Stream, p: f64) -> bool {
    stream.take(Standard::Uniform) <= p
}

#[inline]
pub(super) fn whole(stream: &Stream, min: i64, count: f64) -> i64 {
    min + (stream.take(Standard::Uniform) * count) as i64
}

/// `value`, if it is a `T`.
#[inline(always)]
pub(crate) fn cast<T: 'static>(value: impl Any) -> Option<T> {
    (&mut Some(value) as &mut dyn Any).downcast_mut().and_then(Option::take)
}

#[inline(always)]
fn as_integer<T: 'static>(n: i64) -> Option<T> {
    cast(n).or(cast(n as i32)).or(cast(n as u32)).or(cast(n as u64)).or(cast(n as usize))
}

/// A standard variate, scaled and shifted.
#[derive(Clone, Copy, Debug)]
pub struct Scaled {
    pub(super) standard: Standard,
    pub(super) scale: f64,
    pub(super) shift: f64,
}

impl Scaled {
    #[inline]
    pub(super) fn at(self, standard_value: f64) -> f64 {
        standard_value * self.scale + self.shift
    }

    #[inline(always)]
    pub(crate) fn draw(self, stream: &Stream) -> f64 {
        self.at(stream.take(self.standard))
    }
}
