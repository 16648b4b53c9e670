//! What the distributions have in common.

use std::fmt::Display;
use std::ops::RangeBounds;

use sim_core::misuse;

use super::{Clamped, Moments, Shortcut, Truncated};
use crate::error::{Short, or_misuse};
use crate::inverse::Tails;
use crate::kernel::Standard;
use crate::{Dist, Stream};

/// Anything that makes values from a stream.
///
/// Every distribution of this crate takes exactly one uniform for a draw. One of your own should
/// do so too, so that scenarios stay paired.
///
/// ```
/// # use sim_random::*;
/// struct Logistic;
///
/// impl Distribution for Logistic {
///     type Value = f64;
///
///     fn draw_from(&self, stream: &Stream) -> f64 {
///         let u = stream.uniform();
///         (u / (1.0 - u)).ln()
///     }
/// }
/// ```
pub trait Distribution: 'static {
    /// What a draw gives.
    type Value;

    /// Makes one value. Models call [`Random::draw`](crate::Random::draw) or [`Stream::draw`].
    fn draw_from(&self, stream: &Stream) -> Self::Value;

    /// The mean of the draws, if they are numbers and it is known and finite. `true` counts as 1.
    ///
    /// Ask once: that of a truncated or clamped distribution is integrated at each call.
    fn known_mean(&self) -> Option<f64> {
        None
    }

    /// The known mean, if the draws can serve as a control variate.
    #[doc(hidden)]
    fn mean_for_control(&self) -> Option<f64> {
        self.known_mean()
    }

    /// The same draws in a form that a `Random` can inline, if there is one.
    #[doc(hidden)]
    fn inlined(&self, _stream: &Stream) -> Option<Shortcut> {
        None
    }
}

impl Stream {
    /// One value of `distribution`, at the next uniform.
    #[inline]
    #[track_caller]
    pub fn draw<D: Distribution>(&self, distribution: &D) -> D::Value {
        self.check();
        distribution.draw_from(self)
    }
}

/// This crate's distributions of numbers, which can be inspected, truncated and clamped.
///
/// Each displays as the short text that a [`Dist`](crate::Dist) reads.
///
/// ```
/// # use sim_random::*;
/// let exam = Normal::mean_sd(16.0, 3.0).at_least(0.5);
/// assert_eq!(exam.quantile(0.5), 16.0);
/// assert_eq!(exam.cdf(0.0), 0.0);
/// assert_eq!(exam.to_string(), "normal(mean=16, sd=3).at_least(0.5)");
/// ```
pub trait Numeric: Display + Send + Sync + 'static {
    /// What a draw gives.
    type Number: Scalar;

    /// The probability of a value of at most `x`.
    #[track_caller]
    fn cdf(&self, x: f64) -> f64 {
        if x.is_nan() {
            misuse("a CDF needs a number, not NaN");
        }
        self.tails(x).below
    }

    /// The probability of a value above `x`, which keeps its precision where `1 - cdf` would not.
    #[track_caller]
    fn survival(&self, x: f64) -> f64 {
        if x.is_nan() {
            misuse("a survival function needs a number, not NaN");
        }
        self.tails(x).above
    }

    /// The least value whose [`cdf`](Self::cdf) reaches `p`, for `p` strictly between 0 and 1.
    #[track_caller]
    fn quantile(&self, p: f64) -> Self::Number {
        if !(p > 0.0 && p < 1.0) {
            misuse(format_args!("a quantile needs p above 0 and below 1, not {}", Short(p)));
        }
        Scalar::from_f64(self.invert(Tails::with_below(p)))
    }

    /// The distribution given that the value is in `range`, as if any other were drawn again.
    ///
    /// A draw still takes one uniform. It is misuse if the range has no probability.
    #[track_caller]
    fn truncated(self, range: impl RangeBounds<Self::Number>) -> Truncated<Self>
    where
        Self: Sized,
    {
        let bounds = [range.start_bound(), range.end_bound()].map(|b| b.map(|x| x.to_f64()));
        or_misuse(Truncated::try_new(self, bounds))
    }

    /// Turns every value below `min` into `min`.
    #[track_caller]
    fn at_least(self, min: Self::Number) -> Clamped<Self>
    where
        Self: Sized,
    {
        or_misuse(Clamped::try_at_least(self, min.to_f64()))
    }

    /// Turns every value above `max` into `max`.
    #[track_caller]
    fn at_most(self, max: Self::Number) -> Clamped<Self>
    where
        Self: Sized,
    {
        or_misuse(Clamped::try_at_most(self, max.to_f64()))
    }

    /// What is left of a stay that has lasted `spent` and is not over.
    ///
    /// If no value is longer than `spent`, the rest is exponential. Its mean is that by which the
    /// longest tenth of the values exceed the 90th percentile. Nothing remains of a constant.
    ///
    /// ```
    /// # use sim_random::*;
    /// let rest = Uniform::new(0.0, 10.0).remaining(6.0);
    /// assert!((rest.mean() - 2.0).abs() < 1e-9);
    /// ```
    #[track_caller]
    fn remaining(&self, spent: f64) -> Dist
    where
        Self: Clone,
    {
        or_misuse(Dist::new(self.clone()).try_remaining(spent))
    }

    /// The mean and the variance.
    #[doc(hidden)]
    fn moments(&self) -> Moments {
        Moments::integrate(self)
    }

    /// The probabilities of at most `x` and of more, for any `x` but NaN.
    #[doc(hidden)]
    fn tails(&self, x: f64) -> Tails;

    /// The least value that reaches `p`, neither of whose tails is 0.
    #[doc(hidden)]
    fn invert(&self, p: Tails) -> f64;

    /// The value at the stream's next uniform.
    #[doc(hidden)]
    #[inline]
    fn variate(&self, stream: &Stream) -> f64 {
        let quick = self.shortcut().and_then(|shortcut| shortcut.draw(stream));
        quick.unwrap_or_else(|| self.invert(Tails::with_below(stream.take(Standard::Uniform))))
    }

    /// See [`Distribution::inlined`].
    #[doc(hidden)]
    #[inline]
    fn shortcut(&self) -> Option<Shortcut> {
        None
    }

    /// The same for a `Random`, which draws from no other stream than this.
    #[doc(hidden)]
    fn shortcut_on(&self, _stream: &Stream) -> Option<Shortcut> {
        self.shortcut()
    }

    /// The least and greatest values that clamping has left.
    #[doc(hidden)]
    fn clamps(&self) -> (f64, f64) {
        (f64::NEG_INFINITY, f64::INFINITY)
    }
}

impl<D: Numeric> Distribution for D {
    type Value = D::Number;

    #[inline]
    fn draw_from(&self, stream: &Stream) -> D::Number {
        Scalar::from_f64(self.variate(stream))
    }

    fn known_mean(&self) -> Option<f64> {
        Some(self.moments().mean).filter(|mean| mean.is_finite())
    }

    fn mean_for_control(&self) -> Option<f64> {
        crate::stream::mean_for_control(self)
    }

    fn inlined(&self, stream: &Stream) -> Option<Shortcut> {
        self.shortcut_on(stream)
    }
}

/// What a [`Numeric`] distribution can give: `f64`, an integer or `bool`.
pub trait Scalar: Copy + Send + Sync + 'static {
    #[doc(hidden)]
    fn to_f64(self) -> f64;

    #[doc(hidden)]
    fn from_f64(x: f64) -> Self;
}

macro_rules! integers {
    ($($number:ty)*) => {$(
        impl Scalar for $number {
            #[inline]
            fn to_f64(self) -> f64 {
                self as f64
            }

            #[inline]
            fn from_f64(x: f64) -> Self {
                // Every value fits, and the processor converts to a signed integer in one step.
                x as i64 as Self
            }
        }
    )*};
}

integers!(i32 i64 u32 u64 usize);

impl Scalar for f64 {
    #[inline]
    fn to_f64(self) -> f64 {
        self
    }

    #[inline]
    fn from_f64(x: f64) -> Self {
        x
    }
}

impl Scalar for bool {
    #[inline]
    fn to_f64(self) -> f64 {
        f64::from(self)
    }

    #[inline]
    fn from_f64(x: f64) -> Self {
        x != 0.0
    }
}
