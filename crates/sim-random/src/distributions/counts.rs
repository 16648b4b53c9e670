//! The binomial, Poisson and negative binomial distributions.

use super::form::{Form, Given, written_as_given};
use super::{Moments, Numeric};
use crate::error::Rule;
use crate::inverse::{Counts, Key, LARGEST_SHAPE, Lazy, Tails, beta_tails, gamma_tails};

written_as_given!(Binomial, Poisson, NegativeBinomial);

/// The number of successes in several independent trials.
///
/// ```
/// # use sim_random::*;
/// let heads = Binomial::new(2, 0.5);
/// assert_eq!([0.2, 0.5, 0.8].map(|p| heads.quantile(p)), [0, 1, 2]);
/// ```
#[derive(Clone, Debug)]
pub struct Binomial {
    trials: f64,
    p: f64,
    counts: Lazy<Counts>,
    given: Given,
}

impl Binomial {
    pub(crate) const FORM: Form<Self> = Form {
        name: "binomial",
        keys: &["trials", "p"],
        build: |given| {
            let trials = given.get(0, Rule::WholeBetween(0.0, LARGEST_SHAPE))?;
            Ok(Self { trials, p: given.get(1, Rule::PROBABILITY)?, counts: Lazy::default(), given })
        },
    };

    /// From the number of trials, up to 1e10, and the probability that each succeeds.
    #[track_caller]
    pub fn new(trials: usize, p: f64) -> Self {
        Self::FORM.make(&[trials as f64, p])
    }
}

impl Numeric for Binomial {
    type Number = usize;

    fn tails(&self, x: f64) -> Tails {
        if !(0.0..self.trials).contains(&x) {
            return Tails::step(0.0, x);
        }
        let k = x.floor();
        beta_tails(k + 1.0, self.trials - k, Tails::with_below(self.p)).swapped()
    }

    #[inline]
    fn invert(&self, p: Tails) -> f64 {
        let key = || Some(Key::Binomial(self.trials.to_bits(), self.p.to_bits()));
        let mean = self.trials * self.p;
        self.counts.get(key).at(p, mean, mean * (1.0 - self.p), &|k| self.tails(k))
    }

    fn moments(&self) -> Moments {
        Moments::new(self.trials * self.p, self.trials * self.p * (1.0 - self.p))
    }
}

/// The number of events in a period, when they come at a steady rate.
///
/// ```
/// # use sim_random::*;
/// let calls = Poisson::mean(2.0);
/// assert!((calls.cdf(0.0) - f64::exp(-2.0)).abs() < 1e-9);
/// ```
#[derive(Clone, Debug)]
pub struct Poisson {
    mean: f64,
    counts: Lazy<Counts>,
    given: Given,
}

impl Poisson {
    pub(crate) const FORM: Form<Self> = Form {
        name: "poisson",
        keys: &["mean"],
        build: |given| {
            let mean = given.get(0, Rule::Between(0.0, LARGEST_SHAPE))?;
            Ok(Self { mean, counts: Lazy::default(), given })
        },
    };

    /// From the mean, from 0 to 1e10.
    #[track_caller]
    pub fn mean(mean: f64) -> Self {
        Self::FORM.make(&[mean])
    }
}

impl Numeric for Poisson {
    type Number = usize;

    fn tails(&self, x: f64) -> Tails {
        // An upper bound: even at the largest mean, no probability lies above twice that mean.
        if !(0.0..2.0 * LARGEST_SHAPE).contains(&x) {
            return Tails::step(0.0, x);
        }
        gamma_tails(x.floor() + 1.0, self.mean).swapped()
    }

    #[inline]
    fn invert(&self, p: Tails) -> f64 {
        let counts = self.counts.get(|| Some(Key::Poisson(self.mean.to_bits())));
        counts.at(p, self.mean, self.mean, &|k| self.tails(k))
    }

    fn moments(&self) -> Moments {
        Moments::new(self.mean, self.mean)
    }
}

/// A count that varies more than a Poisson one: its variance is mean + mean² / size.
///
/// ```
/// # use sim_random::*;
/// let visits = NegativeBinomial::size_mean(1.0, 3.0);
/// assert!((visits.cdf(0.0) - 0.25).abs() < 1e-9);
/// ```
#[derive(Clone, Debug)]
pub struct NegativeBinomial {
    size: f64,
    mean: f64,
    counts: Lazy<Counts>,
    given: Given,
}

impl NegativeBinomial {
    pub(crate) const FORM: Form<Self> = Form {
        name: "negative_binomial",
        keys: &["size", "mean"],
        build: |given| {
            let size = given.get(0, Rule::Between(1e-3, LARGEST_SHAPE))?;
            let mean = given.get(1, Rule::Between(0.0, 1e5))?;
            Ok(Self { size, mean, counts: Lazy::default(), given })
        },
    };

    /// From the size, from 1e-3 to 1e10, and the mean, from 0 to 1e5.
    #[track_caller]
    pub fn size_mean(size: f64, mean: f64) -> Self {
        Self::FORM.make(&[size, mean])
    }
}

impl Numeric for NegativeBinomial {
    type Number = usize;

    fn tails(&self, x: f64) -> Tails {
        // Even at the largest mean and the least size, no probability lies above this bound.
        if !(0.0..10.0 * LARGEST_SHAPE).contains(&x) {
            return Tails::step(0.0, x);
        }
        let sum = self.size + self.mean;
        beta_tails(
            self.size,
            x.floor() + 1.0,
            Tails { below: self.size / sum, above: self.mean / sum },
        )
    }

    #[inline]
    fn invert(&self, p: Tails) -> f64 {
        let key = || Some(Key::NegativeBinomial(self.size.to_bits(), self.mean.to_bits()));
        self.counts.get(key).at(p, self.mean, self.moments().variance, &|k| self.tails(k))
    }

    fn moments(&self) -> Moments {
        Moments::new(self.mean, self.mean + self.mean * self.mean / self.size)
    }
}
