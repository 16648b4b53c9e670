//! The gamma and Erlang distributions.

use super::form::{Form, Given, written_as_given};
use super::{Moments, Numeric};
use crate::ArgumentError;
use crate::error::Rule;
use crate::inverse::{Curve, Key, LARGEST_SHAPE, Lazy, SHAPE, Tails, gamma_quantile, gamma_tails};

written_as_given!(Gamma, Erlang);

/// A positive value, skewed to the right, and the more so the smaller its shape.
///
/// Shapes run from 1e-4 to 1e10. A draw has a relative error below 1e-10.
///
/// ```
/// # use sim_random::*;
/// assert_eq!(Gamma::mean_sd(8.0, 4.0).cdf(5.0), Gamma::shape_scale(4.0, 2.0).cdf(5.0));
/// ```
#[derive(Clone, Debug)]
pub struct Gamma {
    shape: f64,
    scale: f64,
    curve: Lazy<Curve>,
    given: Given,
}

impl Gamma {
    pub(crate) const SHAPE_SCALE: Form<Self> = Form {
        name: "gamma",
        keys: &["shape", "scale"],
        build: |given| Self::new(given.get(0, SHAPE)?, given.get(1, Rule::Positive)?, given),
    };

    pub(crate) const SHAPE_RATE: Form<Self> = Form {
        name: "gamma",
        keys: &["shape", "rate"],
        build: |given| Self::new(given.get(0, SHAPE)?, 1.0 / given.get(1, Rule::Positive)?, given),
    };

    pub(crate) const MEAN_SD: Form<Self> = Form {
        name: "gamma",
        keys: &["mean", "sd"],
        build: |given| {
            let mean = given.get(0, Rule::Positive)?;
            let ratio = mean / given.get(1, Rule::Positive)?;
            let shape = given.derived("the shape, (mean / sd)^2,", ratio * ratio, SHAPE)?;
            Self::new(shape, mean / shape, given)
        },
    };

    /// The mean is shape × scale.
    #[track_caller]
    pub fn shape_scale(shape: f64, scale: f64) -> Self {
        Self::SHAPE_SCALE.make(&[shape, scale])
    }

    /// The mean is shape / rate.
    #[track_caller]
    pub fn shape_rate(shape: f64, rate: f64) -> Self {
        Self::SHAPE_RATE.make(&[shape, rate])
    }

    /// From the mean and the standard deviation, both positive.
    #[track_caller]
    pub fn mean_sd(mean: f64, sd: f64) -> Self {
        Self::MEAN_SD.make(&[mean, sd])
    }

    fn new(shape: f64, scale: f64, given: Given) -> Result<Self, ArgumentError> {
        let scale = given.derived("the scale", scale, Rule::Positive)?;
        Ok(Self { shape, scale, curve: Lazy::default(), given })
    }
}

impl Numeric for Gamma {
    type Number = f64;

    fn tails(&self, x: f64) -> Tails {
        gamma_tails(self.shape, x / self.scale)
    }

    #[inline]
    fn invert(&self, p: Tails) -> f64 {
        let curve = self.curve.get(|| Some(Key::Gamma(self.shape.to_bits())));
        self.scale * curve.at(p, &|p| gamma_quantile(self.shape, p))
    }

    fn moments(&self) -> Moments {
        Moments::new(self.shape, self.shape).linear(self.scale, 0.0)
    }
}

/// The sum of several exponential stages with one mean, drawn from a single uniform.
///
/// ```
/// # use sim_random::*;
/// assert_eq!(Erlang::stages_mean(3, 6.0).cdf(5.0), Gamma::shape_scale(3.0, 2.0).cdf(5.0));
/// ```
#[derive(Clone, Debug)]
pub struct Erlang {
    gamma: Gamma,
    given: Given,
}

impl Erlang {
    pub(crate) const FORM: Form<Self> = Form {
        name: "erlang",
        keys: &["stages", "mean"],
        build: |given| {
            let stages = given.get(0, Rule::WholeBetween(1.0, LARGEST_SHAPE))?;
            let gamma = Gamma::new(stages, given.get(1, Rule::Positive)? / stages, given)?;
            Ok(Self { gamma, given })
        },
    };

    /// From the number of stages and the mean of their sum, not of each.
    #[track_caller]
    pub fn stages_mean(stages: usize, mean: f64) -> Self {
        Self::FORM.make(&[stages as f64, mean])
    }
}

impl Numeric for Erlang {
    type Number = f64;

    fn tails(&self, x: f64) -> Tails {
        self.gamma.tails(x)
    }

    #[inline]
    fn invert(&self, p: Tails) -> f64 {
        self.gamma.invert(p)
    }

    fn moments(&self) -> Moments {
        self.gamma.moments()
    }
}
