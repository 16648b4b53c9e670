//! The constant, uniform and triangular distributions.

use super::form::{Form, Given, Span, written_as_given};
use super::{Dist, Moments, Numeric, Shortcut};
use crate::error::Rule;
use crate::inverse::Tails;

written_as_given!(Constant, Uniform, Triangular);

/// Always the same value.
///
/// A draw still takes its uniform, so a scenario that makes one duration constant leaves the
/// other draws on its stream as they were.
///
/// ```
/// # use sim_random::*;
/// assert_eq!(Constant::new(5.0).quantile(0.9), 5.0);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Constant {
    value: f64,
    given: Given,
}

impl Constant {
    pub(crate) const FORM: Form<Self> = Form {
        name: "constant",
        keys: &["value"],
        build: |given| Ok(Self { value: given.get(0, Rule::Number)?, given }),
    };

    /// The value may be infinite, as a patience that never runs out is.
    #[track_caller]
    pub fn new(value: f64) -> Self {
        Self::FORM.make(&[value])
    }
}

impl From<f64> for Dist {
    #[track_caller]
    fn from(value: f64) -> Self {
        Constant::new(value).into()
    }
}

impl Numeric for Constant {
    type Number = f64;

    fn tails(&self, x: f64) -> Tails {
        Tails::step(self.value, x)
    }

    #[inline]
    fn invert(&self, _: Tails) -> f64 {
        self.value
    }

    #[inline]
    fn shortcut(&self) -> Option<Shortcut> {
        Some(Shortcut::Constant(self.value))
    }

    fn moments(&self) -> Moments {
        Moments::certain(self.value)
    }
}

/// Every value between two ends, with equal likelihood.
///
/// ```
/// # use sim_random::*;
/// assert_eq!(Uniform::new(2.0, 6.0).quantile(0.25), 3.0);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Uniform {
    span: Span,
    given: Given,
}

impl Uniform {
    pub(crate) const FORM: Form<Self> = Form {
        name: "uniform",
        keys: &["min", "max"],
        build: |given| Ok(Self { span: given.span(0, 1)?, given }),
    };

    /// It is misuse unless `min ≤ max`.
    #[track_caller]
    pub fn new(min: f64, max: f64) -> Self {
        Self::FORM.make(&[min, max])
    }
}

impl Numeric for Uniform {
    type Number = f64;

    fn tails(&self, x: f64) -> Tails {
        self.span.split(x)
    }

    #[inline]
    fn invert(&self, p: Tails) -> f64 {
        self.span.at(p.below)
    }

    #[inline]
    fn shortcut(&self) -> Option<Shortcut> {
        Some(Shortcut::Scaled(self.span.scaled()))
    }

    fn moments(&self) -> Moments {
        self.span.moments(0.5, 1.0 / 12.0)
    }
}

/// A density that rises straight from the least value to the likeliest, and falls to the greatest.
///
/// ```
/// # use sim_random::*;
/// let walk = Triangular::new(8.0, 9.0, 12.0);
/// assert!((walk.cdf(9.0) - 0.25).abs() < 1e-12);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Triangular {
    span: Span,
    /// How far along the span the mode is, which is also the probability below it.
    peak: f64,
    given: Given,
}

impl Triangular {
    pub(crate) const FORM: Form<Self> = Form {
        name: "triangular",
        keys: &["min", "mode", "max"],
        build: |given| given.span_and_peak().map(|(span, peak)| Self { span, peak, given }),
    };

    /// It is misuse unless `min ≤ mode ≤ max`.
    #[track_caller]
    pub fn new(min: f64, mode: f64, max: f64) -> Self {
        Self::FORM.make(&[min, mode, max])
    }
}

impl Numeric for Triangular {
    type Number = f64;

    fn tails(&self, x: f64) -> Tails {
        match self.span.split(x) {
            split if split.is_certain() => split,
            Tails { below, .. } if below <= self.peak => {
                Tails::with_below(below * below / self.peak)
            }
            Tails { above, .. } => Tails::with_above(above * above / (1.0 - self.peak)),
        }
    }

    #[inline]
    fn invert(&self, p: Tails) -> f64 {
        // 0 below the mode and 1 above it. A branch here would be missed half the time.
        let end = 0.5 + 0.5_f64.copysign(p.below - self.peak);
        let tail = end * p.above + (1.0 - end) * p.below;
        self.span.at((end - ((end - self.peak).abs() * tail).sqrt()).abs())
    }

    fn moments(&self) -> Moments {
        self.span.moments((1.0 + self.peak) / 3.0, (1.0 - self.peak * (1.0 - self.peak)) / 18.0)
    }
}
