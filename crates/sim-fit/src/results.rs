//! Ranked fits, beside the data that they came from.

use sim_random::{Dist, Numeric};

use crate::FitWarning;
use crate::data::Data;

/// What [`Sample::fit`](crate::Sample::fit) finds.
#[derive(Debug)]
#[non_exhaustive]
pub struct Fits {
    /// Those of each family that suits the data, with the least AIC first. There is at least one.
    pub fits: Vec<Fit>,
    /// Reasons not to take the first as it stands.
    pub warnings: Vec<FitWarning>,
    /// How many values there are, finished or not.
    pub count: usize,
    /// How many of them are unfinished.
    pub unfinished: usize,
    /// How many of them the p-values are from.
    pub tested: usize,
    /// What they are rounded to, or 0.
    pub step: f64,
    /// Whether they were fitted as counts.
    pub is_counts: bool,
    /// The data's own figures.
    pub observed: Figures,
    pub(crate) data: Data,
    pub(crate) shift: f64,
}

/// One family's fit.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fit {
    /// The distribution, whose text a parameter file accepts.
    pub dist: Dist,
    /// The family's name in that text.
    pub family: &'static str,
    /// The largest log-likelihood.
    pub log_likelihood: f64,
    /// Akaike's criterion, with a fitted `min` or `max` counted twice. Less is better, and a difference under 2 means little.
    pub aic: f64,
    /// The chance that data from this family would be as far from their own fit, by the
    /// Anderson–Darling statistic. The least that it can be is 0.001, or 0.01 if the AIC is more
    /// than 10 behind the best.
    pub p: f64,
    /// The same by the Kolmogorov–Smirnov statistic.
    pub p_ks: f64,
    /// The largest difference between its CDF and that of all the data.
    pub distance: f64,
    /// Its figures, to compare with the data's.
    pub figures: Figures,
}

/// What queues depend on most. Data with unfinished values may leave any of them unknown.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the names are the usual ones")]
pub struct Figures {
    pub mean: Option<f64>,
    pub sd: Option<f64>,
    pub median: Option<f64>,
    pub p90: Option<f64>,
    pub p99: Option<f64>,
}

impl Fits {
    /// The distribution with the least AIC.
    pub fn best(&self) -> &Dist {
        &self.fits[0].dist
    }

    /// The data's share of values up to `x`, by Kaplan and Meier's estimate if some are unfinished.
    pub fn observed_cdf(&self, x: f64) -> f64 {
        self.data.cdf_at(x - self.shift)
    }

    /// The least and the greatest finished value.
    pub fn range(&self) -> (f64, f64) {
        let points = &self.data.finished;
        (points[0].x + self.shift, points[points.len() - 1].last + self.shift)
    }
}

impl Figures {
    pub(crate) fn of_dist(dist: &Dist) -> Self {
        let [median, p90, p99] = [0.5, 0.9, 0.99].map(|p| Some(dist.quantile(p)));
        Self { mean: Some(dist.mean()), sd: Some(dist.variance().sqrt()), median, p90, p99 }
    }

    pub(crate) fn of_data(data: &Data, shift: f64) -> Self {
        let [median, p90, p99] = [0.5, 0.9, 0.99].map(|p| {
            let index = data.cdf.partition_point(|&cdf| cdf < p - 1e-9);
            data.finished.get(index).map(|point| point.x + shift)
        });
        let known = |figure| data.unfinished.is_empty().then_some(figure);
        let sd = data.sd * (data.count / (data.count - 1.0)).sqrt();
        Self { mean: known(data.mean + shift), sd: known(sd), median, p90, p99 }
    }
}
