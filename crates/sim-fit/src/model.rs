//! One family's fit by maximum likelihood.

use std::cell::LazyCell;

use libm::log;
use sim_random::{Dist, Mixture, Numeric};

use crate::data::Data;
use crate::family::{Family, Parameters};
use crate::simplex::maximize;

/// Rounding that is finer than this share of a value and of the spread leaves its density as it is.
const FINE: f64 = 0.02;

/// A family, with or without a share of zeros besides its own.
#[derive(Clone, Copy)]
pub(crate) struct Candidate {
    pub(crate) family: Family,
    pub(crate) has_zeros: bool,
}

/// A fitted candidate.
pub(crate) struct Model {
    pub(crate) candidate: Candidate,
    parameters: Parameters,
    pub(crate) dist: Dist,
    /// The share of added zeros, which is negative if the family gives too many by itself.
    pub(crate) zeros: f64,
    pub(crate) log_likelihood: f64,
}

impl Candidate {
    /// A rough fit is close enough for a test statistic, and much quicker.
    pub(crate) fn fit(self, data: &Data, is_rough: bool) -> Option<Model> {
        let family = self.family;
        data.others().get(1)?;
        let least = if self.has_zeros { data.others()[0].x } else { data.finished[0].x };
        let value = |place| self.log_likelihood(family.at(place, data, least), data);
        let search =
            |start, size, tolerance| maximize(&value, family.dimensions(), start, size, tolerance);
        let size = 2.0 / data.count.sqrt();
        let (mut place, mut log_likelihood) = search([0.0; 3], size, 5e-3);
        // A simplex can collapse before the top, so the search starts again until it gains nothing.
        for _ in 0..if is_rough { 0 } else { 10 } {
            let before = log_likelihood;
            (place, log_likelihood) = search(place, size, 1e-10 + 1e-14 * before.abs());
            if log_likelihood - before < 1e-7 {
                break;
            }
        }
        let parameters = family.at(place, data, least);
        let dist = family.dist(parameters).filter(|_| log_likelihood.is_finite())?;
        let rest = || (1.0 - data.zeros() / data.count) / dist.survival(data.scale.step / 2.0);
        let zeros = if self.has_zeros { 1.0 - rest() } else { 0.0 };
        zeros.is_finite().then_some(Model {
            candidate: self,
            parameters,
            dist,
            zeros,
            log_likelihood,
        })
    }

    /// A rounded value has the probability of all that rounds to it, divided by the step to be on
    /// the scale of a density. An unfinished one has the probability of any larger value.
    fn log_likelihood(self, parameters: Parameters, data: &Data) -> f64 {
        let (step, half) = (data.scale.step, data.scale.step / 2.0);
        let dist = LazyCell::new(|| self.family.dist(parameters));
        let ln_of = |probability: &dyn Fn(&Dist) -> f64| {
            // The floor lets the search climb out of a start that an outlier makes impossible.
            dist.as_ref().map_or(f64::NEG_INFINITY, |dist| log(probability(dist).max(1e-300)))
        };
        let ln_density = self.family.ln_density(parameters);
        let mut sum = 0.0;
        for point in data.others() {
            let (low, high) = (point.x - half, point.x + half);
            let is_fine = data.scale.is_counts || step <= FINE * point.x.abs().min(data.sd);
            let between = |dist: &Dist| match dist.survival(low) {
                above if above < 0.5 => above - dist.survival(high),
                _ => dist.cdf(high) - dist.cdf(low),
            };
            sum +=
                point.count * if is_fine { ln_density(point) } else { ln_of(&between) - log(step) };
        }
        let zeros = data.zeros();
        for point in &data.unfinished {
            let least = if zeros > 0.0 { point.x.max(half) } else { point.x };
            sum += point.count * ln_of(&|dist| dist.survival(least));
        }
        match (zeros > 0.0, self.has_zeros) {
            (false, false) => sum,
            (true, false) => sum + zeros * ln_of(&|dist| dist.cdf(half)),
            // The best share gives as many zeros as there are, and leaves the rest to the family.
            (_, true) => {
                let (rest, share) = (data.count - zeros, zeros / data.count);
                let of_zeros = if zeros > 0.0 { zeros * log(share) } else { 0.0 };
                let above = ln_of(&|dist| dist.survival(half));
                if above < -20.0 {
                    f64::NEG_INFINITY
                } else {
                    sum + of_zeros + rest * (log(1.0 - share) - above)
                }
            }
        }
    }
}

impl Model {
    /// The family's fit, with added zeros if they are worth their parameter. Counts are then also
    /// given without them, since that is the fit that people look for.
    pub(crate) fn of(family: Family, data: &Data) -> Vec<Self> {
        let fit = |has_zeros| Candidate { family, has_zeros }.fit(data, false);
        let plain = (data.zeros() == 0.0 || data.scale.step > 0.0).then(|| fit(false)).flatten();
        let gains =
            |it: &Self| it.zeros > 0.0 && plain.as_ref().is_none_or(|plain| it.aic() < plain.aic());
        let with_zeros = (data.zeros() > 0.0).then(|| fit(true)).flatten().filter(gains);
        let plain = plain.filter(|_| with_zeros.is_none() || data.scale.is_counts);
        plain.into_iter().chain(with_zeros).collect()
    }

    pub(crate) fn aic(&self) -> f64 {
        let cost = self.candidate.family.cost() + usize::from(self.candidate.has_zeros);
        2.0 * (cost as f64 - self.log_likelihood)
    }

    pub(crate) fn cdf(&self, x: f64) -> f64 {
        self.zeros + (1.0 - self.zeros) * self.dist.cdf(x)
    }

    /// What a model should draw from, with parameters of a readable length.
    pub(crate) fn written(&self, data: &Data) -> Dist {
        // Data with little spread for their size need more figures.
        let figures = 5 + libm::log10(data.mean.abs() / data.sd).clamp(0.0, 11.0) as usize;
        let round = |x: f64| format!("{x:.figures$e}").parse().unwrap_or(x);
        let rounded = self.candidate.family.dist(self.parameters.map(round));
        let mut dist = rounded.unwrap_or_else(|| self.dist.clone());
        if !data.scale.is_signed && dist.cdf(-f64::MIN_POSITIVE) > 1e-16 {
            dist = dist.at_least(0.0).into();
        }
        if self.zeros > 0.0 {
            dist = Mixture::new([(0.0.into(), round(self.zeros)), (dist, round(1.0 - self.zeros))])
                .into();
        }
        dist
    }
}
