//! A weighted blend of distributions.

use std::fmt;
use std::sync::Arc;

use super::choice::Weighted;
use super::form::write_separated;
use super::{Moments, Numeric};
use crate::error::or_misuse;
use crate::inverse::{Curve, Key, Lazy, Tails, least_reaching};
use crate::{ArgumentError, Dist};

/// A value from one of several distributions, each as likely as its share of the weights.
///
/// A draw inverts the blended CDF at one uniform, with a relative error below 1e-10, so a larger
/// uniform gives a larger value, as paired scenarios and antithetic pairs need.
///
/// ```
/// # use sim_random::*;
/// let repair = Mixture::new([
///     (Dist::from(Uniform::new(5.0, 15.0)), 0.9),
///     (Dist::from(LogNormal::mean_sd(240.0, 60.0)), 0.1),
/// ]);
/// assert!((repair.quantile(0.45) - 10.0).abs() < 1e-9);
/// ```
#[derive(Clone, Debug)]
pub struct Mixture(Arc<Blend>);

#[derive(Debug)]
struct Blend {
    parts: Weighted<Dist>,
    curve: Lazy<Curve>,
}

impl Mixture {
    /// From pairs of a distribution and its weight. No weight is negative, and not all are 0.
    #[track_caller]
    pub fn new(parts: impl IntoIterator<Item = (impl Into<Dist>, f64)>) -> Self {
        or_misuse(Self::try_new(parts))
    }

    /// As [`new`](Self::new), with an error in place of misuse.
    pub fn try_new(
        parts: impl IntoIterator<Item = (impl Into<Dist>, f64)>,
    ) -> Result<Self, ArgumentError> {
        let parts = parts.into_iter().map(|(part, weight)| (part.into(), weight));
        let parts = Weighted::new("mixture", parts)?;
        Ok(Self(Arc::new(Blend { parts, curve: Lazy::default() })))
    }
}

impl Numeric for Mixture {
    type Number = f64;

    fn tails(&self, x: f64) -> Tails {
        let Weighted { options, total, .. } = &self.0.parts;
        let (mut below, mut above) = (0.0, 0.0);
        for (part, weight) in options {
            let tails = part.tails(x);
            below += weight * tails.below;
            above += weight * tails.above;
        }
        Tails { below: below / total, above: above / total }
    }

    fn invert(&self, p: Tails) -> f64 {
        let curve = self.0.curve.get(|| Key::text(self));
        curve.at(p, &|p| least_reaching(p, |x| self.tails(x)))
    }

    fn moments(&self) -> Moments {
        Moments::blend(
            self.0
                .parts
                .options
                .iter()
                .map(|(part, weight)| (part.moments(), *weight))
                .collect::<Vec<_>>()
                .into_iter(),
        )
    }
}

impl fmt::Display for Mixture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("mixture(parts=[")?;
        write_separated(f, &self.0.parts.options, |f, (part, _)| part.fmt(f))?;
        write!(f, "], weights={})", self.0.parts.weights())
    }
}

impl From<Mixture> for Dist {
    fn from(mixture: Mixture) -> Self {
        Self::new(mixture)
    }
}
