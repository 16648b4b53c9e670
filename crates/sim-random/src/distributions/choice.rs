//! A weighted choice among values.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use super::form::list;
use super::{Distribution, Moments, Numeric, Scalar};
use crate::error::{Rule, or_misuse};
use crate::inverse::{Steps, Tails};
use crate::kernel::Standard;
use crate::{ArgumentError, Dist, Stream};

/// One of several values of any type, each as likely as its share of the weights.
///
/// A draw gives the first value whose cumulative share exceeds the uniform. A choice of numbers
/// converts to a [`Dist`].
///
/// ```
/// # use sim_random::*;
/// # async fn model() {
/// let mix = Choice::new([("high", 25.0), ("medium", 60.0), ("low", 15.0)]);
/// let class = Random::new("class", mix);
/// let is_urgent = class.draw() == "high";
/// # }
/// ```
#[derive(Clone, Debug)]
pub struct Choice<T>(Arc<Weighted<T>>);

impl<T> Choice<T> {
    /// From pairs of a value and its weight. No weight is negative, and not all are 0.
    #[track_caller]
    pub fn new(options: impl IntoIterator<Item = (T, f64)>) -> Self {
        or_misuse(Self::try_new(options))
    }

    /// [`new`](Self::new), for data that may be wrong.
    ///
    /// # Errors
    ///
    /// Names the row of a bad weight, or says that there is nothing to choose.
    pub fn try_new(options: impl IntoIterator<Item = (T, f64)>) -> Result<Self, ArgumentError> {
        Weighted::new("choice", options).map(|weighted| Self(Arc::new(weighted)))
    }
}

impl<T: Clone + 'static> Distribution for Choice<T> {
    type Value = T;

    #[inline]
    fn draw_from(&self, stream: &Stream) -> T {
        self.0.at(stream.take(Standard::Uniform)).clone()
    }

    fn known_mean(&self) -> Option<f64> {
        let part =
            |(value, weight): &(T, f64)| Some((Moments::certain(as_number(value)?), *weight));
        let parts: Vec<_> = self.0.options.iter().map(part).collect::<Option<_>>()?;
        Some(Moments::blend(parts.into_iter()).mean).filter(|mean| mean.is_finite())
    }
}

/// The value as a number, if its type is a [`Scalar`].
fn as_number(value: &dyn Any) -> Option<f64> {
    fn of<T: Scalar>(value: &dyn Any) -> Option<f64> {
        value.downcast_ref::<T>().map(|number| number.to_f64())
    }
    let types = [of::<f64>, of::<i32>, of::<i64>, of::<u32>, of::<u64>, of::<usize>, of::<bool>];
    types.iter().find_map(|of| of(value))
}

impl<T: Scalar> From<Choice<T>> for Dist {
    #[track_caller]
    fn from(choice: Choice<T>) -> Self {
        let options = choice.0.options.iter().map(|&(value, weight)| (value.to_f64(), weight));
        or_misuse(Self::choice(options.collect()))
    }
}

impl Dist {
    pub(crate) fn choice(mut options: Vec<(f64, f64)>) -> Result<Self, ArgumentError> {
        for (index, &(value, _)) in options.iter().enumerate() {
            Rule::Number.check("value", value).map_err(|fault| fault.in_row("choice", index))?;
        }
        let given = Weighted::new("choice", options.iter().copied())?;
        options.retain(|&(_, weight)| weight > 0.0);
        options.sort_by(|a, b| a.0.total_cmp(&b.0));
        Ok(Self::new(NumberChoice { given, sorted: Weighted::new("choice", options)? }))
    }
}

/// Values with checked weights.
#[derive(Debug)]
pub(super) struct Weighted<T> {
    pub(super) options: Vec<(T, f64)>,
    pub(super) total: f64,
    steps: Steps,
}

impl<T> Weighted<T> {
    pub(super) fn new(
        of: &'static str,
        options: impl IntoIterator<Item = (T, f64)>,
    ) -> Result<Self, ArgumentError> {
        let options: Vec<_> = options.into_iter().collect();
        if options.is_empty() {
            return Err(ArgumentError::Empty { of });
        }
        let mut total = 0.0;
        let mut sums = Vec::with_capacity(options.len());
        for (index, &(_, weight)) in options.iter().enumerate() {
            total += Rule::NotNegative.check("weight", weight).map_err(|e| e.in_row(of, index))?;
            sums.push(total);
        }
        Rule::Positive.check("the sum of the weights", total).map_err(|fault| fault.of(of))?;
        sums.iter_mut().for_each(|sum| *sum /= total);
        Ok(Self { options, total, steps: Steps::new(sums) })
    }

    pub(super) fn weights(&self) -> impl fmt::Display {
        list(self.options.iter().map(|option| option.1))
    }

    #[inline]
    fn at(&self, u: f64) -> &T {
        &self.steps.pick(&self.options, u).0
    }
}

/// Draws in the order given, as a [`Choice`] does, and has a CDF as well.
struct NumberChoice {
    given: Weighted<f64>,
    sorted: Weighted<f64>,
}

impl Numeric for NumberChoice {
    type Number = f64;

    fn tails(&self, x: f64) -> Tails {
        match self.sorted.options.partition_point(|option| option.0 <= x) {
            0 => Tails::ALL_ABOVE,
            count => Tails::with_below(self.sorted.steps.height(count - 1)),
        }
    }

    fn invert(&self, p: Tails) -> f64 {
        *self.sorted.at(p.below.min(1.0).next_down())
    }

    fn variate(&self, stream: &Stream) -> f64 {
        *self.given.at(stream.take(Standard::Uniform))
    }

    fn moments(&self) -> Moments {
        Moments::blend(self.sorted.options.iter().map(|&(x, weight)| (Moments::certain(x), weight)))
    }
}

impl fmt::Display for NumberChoice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let values = list(self.given.options.iter().map(|option| option.0));
        write!(f, "choice(values={values}, weights={})", self.given.weights())
    }
}
