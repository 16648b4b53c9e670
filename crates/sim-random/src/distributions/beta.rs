//! The beta and PERT distributions.

use super::form::{Form, Given, Span, written_as_given};
use super::{Moments, Numeric};
use crate::inverse::{Curve, Key, Lazy, SHAPE, Tails, beta_quantile, beta_tails};

written_as_given!(Beta, Pert);

/// A value between two ends, with two shapes. On 0 to 1, its mean is alpha / (alpha + beta).
///
/// Shapes run from 1e-4 to 1e10. A draw on 0 to 1 has a relative error below 1e-10.
///
/// ```
/// # use sim_random::*;
/// let share = Beta::new(2.0, 1.0);
/// assert!((share.cdf(0.5) - 0.25).abs() < 1e-9);
/// ```
#[derive(Clone, Debug)]
pub struct Beta {
    alpha: f64,
    beta: f64,
    span: Span,
    curve: Lazy<Curve>,
    given: Given,
}

impl Beta {
    pub(crate) const UNIT: Form<Self> = Form {
        name: "beta",
        keys: &["alpha", "beta"],
        build: |given| Ok(Self::on(given.get(0, SHAPE)?, given.get(1, SHAPE)?, Span::UNIT, given)),
    };

    pub(crate) const STRETCHED: Form<Self> = Form {
        name: "beta",
        keys: &["alpha", "beta", "min", "max"],
        build: |given| Ok(Self { span: given.span(2, 3)?, ..(Self::UNIT.build)(given)? }),
    };

    /// On 0 to 1.
    #[track_caller]
    pub fn new(alpha: f64, beta: f64) -> Self {
        Self::UNIT.make(&[alpha, beta])
    }

    /// Stretched from 0 to 1 over `min` to `max`.
    #[track_caller]
    pub fn between(alpha: f64, beta: f64, min: f64, max: f64) -> Self {
        Self::STRETCHED.make(&[alpha, beta, min, max])
    }

    fn on(alpha: f64, beta: f64, span: Span, given: Given) -> Self {
        Self { alpha, beta, span, curve: Lazy::default(), given }
    }
}

impl Numeric for Beta {
    type Number = f64;

    fn tails(&self, x: f64) -> Tails {
        beta_tails(self.alpha, self.beta, self.span.split(x))
    }

    #[inline]
    fn invert(&self, p: Tails) -> f64 {
        let curve = self.curve.get(|| Some(Key::Beta(self.alpha.to_bits(), self.beta.to_bits())));
        self.span.at(curve.at(p, &|p| beta_quantile(self.alpha, self.beta, p)))
    }

    fn moments(&self) -> Moments {
        let sum = self.alpha + self.beta;
        let mean = self.alpha / sum;
        self.span.moments(mean, mean * (self.beta / sum) / (sum + 1.0))
    }
}

/// A smooth three-point estimate: the beta distribution with mean (min + 4 × mode + max) / 6.
///
/// ```
/// # use sim_random::*;
/// let task = Pert::new(8.0, 12.0, 16.0);
/// assert!((task.quantile(0.5) - 12.0).abs() < 1e-6);
/// ```
#[derive(Clone, Debug)]
pub struct Pert {
    beta: Beta,
    given: Given,
}

impl Pert {
    pub(crate) const FORM: Form<Self> = Form {
        name: "pert",
        keys: &["min", "mode", "max"],
        build: |given| {
            let (span, peak) = given.span_and_peak()?;
            Ok(Self { beta: Beta::on(1.0 + 4.0 * peak, 5.0 - 4.0 * peak, span, given), given })
        },
    };

    /// It is misuse unless `min ≤ mode ≤ max`.
    #[track_caller]
    pub fn new(min: f64, mode: f64, max: f64) -> Self {
        Self::FORM.make(&[min, mode, max])
    }
}

impl Numeric for Pert {
    type Number = f64;

    fn tails(&self, x: f64) -> Tails {
        self.beta.tails(x)
    }

    #[inline]
    fn invert(&self, p: Tails) -> f64 {
        self.beta.invert(p)
    }

    fn moments(&self) -> Moments {
        self.beta.moments()
    }
}
