//! The exponential distribution, and those that are a function of it.

use super::form::{Form, Given, written_as_given};
use super::{Moments, Numeric, Scaled, Shortcut};
use crate::Stream;
use crate::error::Rule;
use crate::inverse::Tails;
use crate::kernel::{Standard, exp, ln};

written_as_given!(Exponential, Weibull, Pareto, LogLogistic);

/// The time between events that come at a steady rate, with no memory.
///
/// ```
/// # use sim_random::*;
/// assert_eq!(Exponential::mean(4.0).quantile(0.9), Exponential::rate(0.25).quantile(0.9));
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Exponential {
    mean: f64,
    given: Given,
}

impl Exponential {
    pub(crate) const MEAN: Form<Self> = Form {
        name: "exponential",
        keys: &["mean"],
        build: |given| Ok(Self { mean: given.get(0, Rule::Positive)?, given }),
    };

    pub(crate) const RATE: Form<Self> = Form {
        name: "exponential",
        keys: &["rate"],
        build: |given| {
            let mean = 1.0 / given.get(0, Rule::Positive)?;
            Ok(Self { mean: given.derived("1 / rate", mean, Rule::Positive)?, given })
        },
    };

    /// From the mean time, which is positive.
    #[inline]
    #[track_caller]
    pub fn mean(mean: f64) -> Self {
        Self::MEAN.make(&[mean])
    }

    /// From the number of events in a unit of time, which is positive.
    #[inline]
    #[track_caller]
    pub fn rate(rate: f64) -> Self {
        Self::RATE.make(&[rate])
    }
}

impl Numeric for Exponential {
    type Number = f64;

    fn tails(&self, x: f64) -> Tails {
        Tails::with_hazard(x.max(0.0) / self.mean)
    }

    fn invert(&self, p: Tails) -> f64 {
        self.mean * p.hazard()
    }

    #[inline]
    fn shortcut(&self) -> Option<Shortcut> {
        let standard = Standard::Exponential;
        Some(Shortcut::Scaled(Scaled { standard, scale: self.mean, shift: 0.0 }))
    }

    fn moments(&self) -> Moments {
        Moments::new(self.mean, self.mean * self.mean)
    }
}

/// A lifetime whose failure rate falls with age (shape below 1) or rises (shape above 1).
///
/// ```
/// # use sim_random::*;
/// let life = Weibull::shape_scale(2.0, 100.0);
/// assert!((life.cdf(100.0) - (1.0 - f64::exp(-1.0))).abs() < 1e-12);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Weibull {
    shape: f64,
    scale: f64,
    given: Given,
}

impl Weibull {
    pub(crate) const FORM: Form<Self> = Form {
        name: "weibull",
        keys: &["shape", "scale"],
        build: |given| {
            let (shape, scale) = (given.get(0, Rule::Positive)?, given.get(1, Rule::Positive)?);
            Ok(Self { shape, scale, given })
        },
    };

    /// Both are positive.
    #[track_caller]
    pub fn shape_scale(shape: f64, scale: f64) -> Self {
        Self::FORM.make(&[shape, scale])
    }

    #[inline]
    fn at_hazard(&self, hazard: f64) -> f64 {
        self.scale * exp(ln(hazard) / self.shape)
    }
}

impl Numeric for Weibull {
    type Number = f64;

    fn tails(&self, x: f64) -> Tails {
        Tails::with_hazard(libm::pow(x.max(0.0) / self.scale, self.shape))
    }

    fn invert(&self, p: Tails) -> f64 {
        self.at_hazard(p.hazard().max(f64::MIN_POSITIVE))
    }

    #[inline]
    fn variate(&self, stream: &Stream) -> f64 {
        self.at_hazard(stream.take(Standard::Exponential))
    }

    fn moments(&self) -> Moments {
        let [first, second] = [1.0, 2.0].map(|order| libm::lgamma(1.0 + order / self.shape));
        let mean = self.scale * libm::exp(first);
        Moments::new(mean, mean * mean * libm::expm1(second - 2.0 * first).max(0.0))
    }
}

/// A heavy tail: the probability of more than `x` is (min / x)^shape.
///
/// ```
/// # use sim_random::*;
/// let size = Pareto::shape_min(2.0, 10.0);
/// assert!((size.cdf(20.0) - 0.75).abs() < 1e-12);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Pareto {
    shape: f64,
    min: f64,
    given: Given,
}

impl Pareto {
    pub(crate) const FORM: Form<Self> = Form {
        name: "pareto",
        keys: &["shape", "min"],
        build: |given| {
            let (shape, min) = (given.get(0, Rule::Positive)?, given.get(1, Rule::Positive)?);
            Ok(Self { shape, min, given })
        },
    };

    /// Both are positive. The least value, `min`, is also called the scale.
    #[track_caller]
    pub fn shape_min(shape: f64, min: f64) -> Self {
        Self::FORM.make(&[shape, min])
    }

    #[inline]
    fn at_hazard(&self, hazard: f64) -> f64 {
        self.min * exp(hazard / self.shape)
    }
}

impl Numeric for Pareto {
    type Number = f64;

    fn tails(&self, x: f64) -> Tails {
        Tails::with_hazard(self.shape * libm::log1p((x - self.min).max(0.0) / self.min))
    }

    fn invert(&self, p: Tails) -> f64 {
        self.at_hazard(p.hazard())
    }

    #[inline]
    fn variate(&self, stream: &Stream) -> f64 {
        self.at_hazard(stream.take(Standard::Exponential))
    }

    fn moments(&self) -> Moments {
        let mean = self.min * self.shape / (self.shape - 1.0).max(0.0);
        Moments::new(mean, mean * mean / (self.shape * (self.shape - 2.0).max(0.0)))
    }
}

/// Like a lognormal with a heavier tail: the odds of at most `x` are (x / median)^shape.
///
/// ```
/// # use sim_random::*;
/// let stay = LogLogistic::shape_median(2.0, 4.0);
/// assert!((stay.cdf(8.0) - 0.8).abs() < 1e-12);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct LogLogistic {
    shape: f64,
    median: f64,
    given: Given,
}

impl LogLogistic {
    pub(crate) const FORM: Form<Self> = Form {
        name: "loglogistic",
        keys: &["shape", "median"],
        build: |given| {
            let (shape, median) = (given.get(0, Rule::Positive)?, given.get(1, Rule::Positive)?);
            Ok(Self { shape, median, given })
        },
    };

    /// Both are positive. The median is also called the scale.
    #[track_caller]
    pub fn shape_median(shape: f64, median: f64) -> Self {
        Self::FORM.make(&[shape, median])
    }
}

impl Numeric for LogLogistic {
    type Number = f64;

    fn tails(&self, x: f64) -> Tails {
        let odds = libm::pow(x.max(0.0) / self.median, self.shape);
        Tails { below: 1.0 / (1.0 + 1.0 / odds), above: 1.0 / (1.0 + odds) }
    }

    fn invert(&self, p: Tails) -> f64 {
        self.median * libm::pow(p.below / p.above, 1.0 / self.shape)
    }

    fn moments(&self) -> Moments {
        let [mean, square] = [1.0, 2.0].map(|order| {
            let angle = order * std::f64::consts::PI / self.shape;
            if self.shape > order { angle / libm::sin(angle) } else { f64::INFINITY }
        });
        Moments::new(mean, (square - mean * mean).max(0.0)).linear(self.median, 0.0)
    }
}
