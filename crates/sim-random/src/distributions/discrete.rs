//! Distributions of whole numbers whose inverse has a closed form.

use std::marker::PhantomData;

use super::form::{Form, Given, written_as_given};
use super::shortcut::{chance, whole};
use super::{Moments, Numeric, Scalar, Shortcut};
use crate::Stream;
use crate::error::Rule;
use crate::inverse::Tails;
use crate::kernel::Standard;

written_as_given!(Bernoulli, UniformInt<T>, Geometric);

/// Yes or no. A draw is `true` when its uniform is at most `p`.
///
/// As a [`Dist`](crate::Dist) it gives 1 or 0.
///
/// ```
/// # use sim_random::*;
/// let is_urgent = Bernoulli::new(0.25);
/// assert_eq!(is_urgent.cdf(0.0), 0.75);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Bernoulli {
    p: f64,
    given: Given,
}

impl Bernoulli {
    pub(crate) const FORM: Form<Self> = Form {
        name: "bernoulli",
        keys: &["p"],
        build: |given| Ok(Self { p: given.get(0, Rule::PROBABILITY)?, given }),
    };

    /// From the probability of `true`, which may be 0 or 1.
    #[track_caller]
    pub fn new(p: f64) -> Self {
        Self::FORM.make(&[p])
    }
}

impl Numeric for Bernoulli {
    type Number = bool;

    fn tails(&self, x: f64) -> Tails {
        if (0.0..1.0).contains(&x) { Tails::with_above(self.p) } else { Tails::step(0.0, x) }
    }

    fn invert(&self, p: Tails) -> f64 {
        f64::from(!self.tails(0.0).reaches(p))
    }

    #[inline]
    fn variate(&self, stream: &Stream) -> f64 {
        f64::from(chance(stream, self.p))
    }

    fn shortcut(&self) -> Option<Shortcut> {
        Some(Shortcut::Chance(self.p))
    }

    fn moments(&self) -> Moments {
        Moments::new(self.p, self.p * (1.0 - self.p))
    }
}

/// Every whole number from `min` to `max`, both included, with equal probability.
///
/// ```
/// # use sim_random::*;
/// let die = UniformInt::new(1, 6);
/// assert_eq!((die.quantile(0.01), die.quantile(0.99)), (1, 6));
/// ```
#[derive(Clone, Copy, Debug)]
pub struct UniformInt<T> {
    min: f64,
    count: f64,
    given: Given,
    number: PhantomData<T>,
}

impl<T: Scalar> UniformInt<T> {
    /// Beyond this, a uniform's 52 bits would favour some values noticeably.
    const LIMIT: f64 = 1e12;

    pub(crate) const FORM: Form<Self> = Form {
        name: "uniform_int",
        keys: &["min", "max"],
        build: |given| {
            let min = given.get(0, Rule::WholeBetween(-Self::LIMIT, Self::LIMIT))?;
            let max = given.get(1, Rule::WholeBetween(min, Self::LIMIT))?;
            Ok(Self { min, count: max - min + 1.0, given, number: PhantomData })
        },
    };

    /// It is misuse unless −1e12 ≤ `min` ≤ `max` ≤ 1e12.
    #[track_caller]
    pub fn new(min: T, max: T) -> Self {
        Self::FORM.make(&[min.to_f64(), max.to_f64()])
    }
}

impl<T: Scalar> Numeric for UniformInt<T> {
    type Number = T;

    fn tails(&self, x: f64) -> Tails {
        Tails::of_count((x.floor() - self.min + 1.0).clamp(0.0, self.count), self.count)
    }

    fn invert(&self, p: Tails) -> f64 {
        self.min + p.rank_among(self.count)
    }

    #[inline]
    fn variate(&self, stream: &Stream) -> f64 {
        whole(stream, self.min as i64, self.count) as f64
    }

    fn shortcut(&self) -> Option<Shortcut> {
        Some(Shortcut::Whole { min: self.min as i64, count: self.count })
    }

    fn moments(&self) -> Moments {
        Moments::new(self.min + (self.count - 1.0) / 2.0, (self.count * self.count - 1.0) / 12.0)
    }
}

/// The number of failures before the first success, from 0.
///
/// For the number of trials, from 1, use `.truncated(1..)`.
///
/// ```
/// # use sim_random::*;
/// let failures = Geometric::new(0.5);
/// assert_eq!([0.4, 0.7, 0.8].map(|p| failures.quantile(p)), [0, 1, 2]);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Geometric {
    /// −ln(1 − p), the hazard of each trial.
    hazard: f64,
    given: Given,
}

impl Geometric {
    pub(crate) const FORM: Form<Self> = Form {
        name: "geometric",
        keys: &["p"],
        build: |given| {
            let p = given.get(0, Rule::Between(1e-12, 1.0))?;
            Ok(Self { hazard: -libm::log1p(-p), given })
        },
    };

    /// From the probability that a trial succeeds, from 1e-12 to 1.
    #[track_caller]
    pub fn new(p: f64) -> Self {
        Self::FORM.make(&[p])
    }

    /// ⌈trials⌉ − 1, and never below 0, without `ceil`, which is a function call on baseline x86-64.
    #[inline]
    fn at_hazard(&self, hazard: f64) -> f64 {
        (hazard / self.hazard).next_down() as i64 as f64
    }
}

impl Numeric for Geometric {
    type Number = usize;

    fn tails(&self, x: f64) -> Tails {
        if x < 0.0 { Tails::ALL_ABOVE } else { Tails::with_hazard((x.floor() + 1.0) * self.hazard) }
    }

    fn invert(&self, p: Tails) -> f64 {
        self.at_hazard(p.hazard())
    }

    #[inline]
    fn variate(&self, stream: &Stream) -> f64 {
        self.at_hazard(stream.take(Standard::Exponential))
    }

    fn moments(&self) -> Moments {
        let mean = 1.0 / libm::expm1(self.hazard);
        Moments::new(mean, mean * (1.0 + mean))
    }
}
