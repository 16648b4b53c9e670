//! The normal and lognormal distributions.

use std::f64::consts::FRAC_1_SQRT_2;

use libm::{erfc, log, log1p};

use super::form::{Form, Given, written_as_given};
use super::{Moments, Numeric, Scaled, Shortcut};
use crate::error::Rule;
use crate::inverse::Tails;
use crate::kernel::{self, Exponent, Standard, exp};
use crate::{ArgumentError, Stream};

written_as_given!(Normal, LogNormal);

/// The bell curve.
///
/// It can be negative, which a duration cannot: see [`at_least`](Numeric::at_least) and
/// [`truncated`](Numeric::truncated). The standard value under each draw has a relative error
/// below 1.2e-9.
///
/// ```
/// # use sim_random::*;
/// let exam = Normal::mean_sd(16.0, 3.0);
/// assert!((exam.quantile(0.975) - (16.0 + 1.96 * 3.0)).abs() < 1e-3);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Normal {
    bell: Bell,
    given: Given,
}

impl Normal {
    pub(crate) const MEAN_SD: Form<Self> = Form {
        name: "normal",
        keys: &["mean", "sd"],
        build: |given| Ok(Self { bell: Bell::new(&given)?, given }),
    };

    pub(crate) const MEAN_VARIANCE: Form<Self> = Form {
        name: "normal",
        keys: &["mean", "variance"],
        build: |given| {
            let Bell { mean, sd: variance } = Bell::new(&given)?;
            Ok(Self { bell: Bell { mean, sd: variance.sqrt() }, given })
        },
    };

    /// From the mean and the standard deviation, which may be 0.
    #[track_caller]
    pub fn mean_sd(mean: f64, sd: f64) -> Self {
        Self::MEAN_SD.make(&[mean, sd])
    }

    /// From the mean and the variance, which may be 0.
    #[track_caller]
    pub fn mean_variance(mean: f64, variance: f64) -> Self {
        Self::MEAN_VARIANCE.make(&[mean, variance])
    }
}

impl Numeric for Normal {
    type Number = f64;

    fn tails(&self, x: f64) -> Tails {
        self.bell.tails(x)
    }

    fn invert(&self, p: Tails) -> f64 {
        self.bell.scaled().at(kernel::normal(p.below, p.above))
    }

    #[inline]
    fn shortcut(&self) -> Option<Shortcut> {
        Some(Shortcut::Scaled(self.bell.scaled()))
    }

    fn moments(&self) -> Moments {
        Moments::new(0.0, 1.0).linear(self.bell.sd, self.bell.mean)
    }
}

/// A positive value with a long right tail, whose logarithm is normal.
///
/// ```
/// # use sim_random::*;
/// let stay = LogNormal::mean_sd(4.0, 3.0);
/// assert!((stay.quantile(0.5) - 3.2).abs() < 1e-9); // the median is below the mean
/// ```
#[derive(Clone, Copy, Debug)]
pub struct LogNormal {
    /// The value is `scale` × e^bell. Keeping a given mean out of the exponent makes it exact
    /// when there is no spread.
    scale: f64,
    bell: Bell,
    given: Given,
}

impl LogNormal {
    pub(crate) const MEAN_SD: Form<Self> = Form {
        name: "lognormal",
        keys: &["mean", "sd"],
        build: |given| Self::from_moments(given, |sd| sd),
    };

    pub(crate) const MEAN_VARIANCE: Form<Self> = Form {
        name: "lognormal",
        keys: &["mean", "variance"],
        build: |given| Self::from_moments(given, f64::sqrt),
    };

    pub(crate) const MU_SIGMA: Form<Self> = Form {
        name: "lognormal",
        keys: &["mu", "sigma"],
        build: |given| {
            let bell = Bell::new(&given)?;
            given.derived("the median, e^mu,", exp(bell.mean), Rule::Positive)?;
            Ok(Self { scale: 1.0, bell, given })
        },
    };

    /// From the mean and standard deviation of the value itself, not of its logarithm.
    #[track_caller]
    pub fn mean_sd(mean: f64, sd: f64) -> Self {
        Self::MEAN_SD.make(&[mean, sd])
    }

    /// From the mean and variance of the value itself, not of its logarithm.
    #[track_caller]
    pub fn mean_variance(mean: f64, variance: f64) -> Self {
        Self::MEAN_VARIANCE.make(&[mean, variance])
    }

    /// From the mean and standard deviation of the value's logarithm.
    #[track_caller]
    pub fn mu_sigma(mu: f64, sigma: f64) -> Self {
        Self::MU_SIGMA.make(&[mu, sigma])
    }

    fn from_moments(given: Given, to_sd: fn(f64) -> f64) -> Result<Self, ArgumentError> {
        let mean = given.get(0, Rule::Positive)?;
        let spread = to_sd(given.get(1, Rule::NotNegative)?) / mean;
        let variance = log1p(given.derived("(sd / mean)^2", spread * spread, Rule::Finite)?);
        Ok(Self { scale: mean, bell: Bell { mean: -variance / 2.0, sd: variance.sqrt() }, given })
    }

    #[inline]
    fn at(&self, z: f64) -> f64 {
        self.scale * exp(self.bell.scaled().at(z))
    }
}

impl Numeric for LogNormal {
    type Number = f64;

    fn tails(&self, x: f64) -> Tails {
        self.bell.tails(log(x.max(0.0) / self.scale))
    }

    fn invert(&self, p: Tails) -> f64 {
        self.at(kernel::normal(p.below, p.above))
    }

    #[inline]
    fn variate(&self, stream: &Stream) -> f64 {
        self.at(stream.take(Standard::Normal))
    }

    fn shortcut_on(&self, stream: &Stream) -> Option<Shortcut> {
        let scaled = Scaled { standard: Standard::LogNormal, scale: self.scale, shift: 0.0 };
        let exponent = Exponent::new(self.bell.mean, self.bell.sd)?;
        stream.adopt(exponent).then_some(Shortcut::Scaled(scaled))
    }

    fn moments(&self) -> Moments {
        let spread = self.bell.sd * self.bell.sd;
        let mean = self.scale * libm::exp(self.bell.mean + spread / 2.0);
        Moments::new(mean, mean * mean * libm::expm1(spread))
    }
}

#[derive(Clone, Copy, Debug)]
struct Bell {
    mean: f64,
    sd: f64,
}

impl Bell {
    fn new(given: &Given) -> Result<Self, ArgumentError> {
        Ok(Self { mean: given.get(0, Rule::Finite)?, sd: given.get(1, Rule::NotNegative)? })
    }

    #[inline]
    fn scaled(self) -> Scaled {
        Scaled { standard: Standard::Normal, scale: self.sd, shift: self.mean }
    }

    fn tails(self, x: f64) -> Tails {
        if self.sd == 0.0 {
            return Tails::step(self.mean, x);
        }
        let z = (x - self.mean) / self.sd;
        let smaller = erfc(z.abs() * FRAC_1_SQRT_2) / 2.0;
        if z < 0.0 { Tails::with_below(smaller) } else { Tails::with_above(smaller) }
    }
}
