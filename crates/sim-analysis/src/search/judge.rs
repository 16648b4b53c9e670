//! Compares trials that were run on the same random numbers.

use super::Trial;
use crate::estimate::Spread;

/// How one requirement counts.
#[derive(Clone, Copy)]
pub(super) struct Aim {
    /// The greatest excess, as a block has it, that is good enough.
    pub(super) most: f64,
    /// What makes its excess comparable with another requirement's.
    pub(super) scale: f64,
}

pub(super) struct Judge<'a> {
    /// How many standard errors make a difference clear.
    pub(super) errors: f64,
    pub(super) aims: &'a [Aim],
}

impl<'a> Judge<'a> {
    /// Its threshold is about Student's t for one chance in forty.
    pub(super) fn of(replications: u64, aims: &'a [Aim]) -> Self {
        Self { errors: 2.0 + 3.0 / (replications - 1) as f64, aims }
    }

    pub(super) fn is_above(&self, values: impl Iterator<Item = f64>, level: f64) -> bool {
        let spread = Spread::of(values);
        spread.mean() - self.errors * spread.standard_error().unwrap_or(0.0) > level
    }

    pub(super) fn is_higher(&self, a: &Trial, b: &Trial, response: usize) -> bool {
        self.is_above(a.values[response].iter().zip(&b.values[response]).map(|(a, b)| a - b), 0.0)
    }

    fn excess(&self, trial: &Trial) -> f64 {
        (1..).zip(self.aims).map(|(at, aim)| (trial.mean(at) - aim.most).max(0.0) / aim.scale).sum()
    }

    /// The responses in which a trial clearly misses its aim.
    fn missed(&self, trial: &Trial) -> impl Iterator<Item = usize> {
        let aims = (1..).zip(self.aims);
        aims.filter(|&(at, aim)| self.is_above(trial.values[at].iter().copied(), aim.most))
            .map(|it| it.0)
    }

    /// Whether `a` is clearly better than `b`.
    pub(super) fn beats(&self, a: &Trial, b: &Trial) -> bool {
        if !a.is_defined() || !b.is_defined() {
            return a.is_defined();
        } else if self.missed(b).next().is_some() {
            return self.excess(a) < self.excess(b)
                && self.missed(b).any(|at| self.is_higher(b, a, at));
        }
        let is_safe = |(at, aim): (usize, &Aim)| {
            a.mean(at) <= b.mean(at) || self.is_above(a.values[at].iter().map(|it| -it), -aim.most)
        };
        self.is_higher(b, a, 0) && (1..).zip(self.aims).all(is_safe)
    }

    /// The trials, the best first: those that clearly miss no aim by their cost, and then the rest
    /// by their excess.
    pub(super) fn ranked<'t>(&self, trials: impl IntoIterator<Item = &'t Trial>) -> Vec<&'t Trial> {
        let merit = |trial: &Trial| match self.missed(trial).next() {
            _ if !trial.is_defined() => (f64::INFINITY, 0.0),
            Some(_) => (self.excess(trial), trial.mean(0)),
            None => (0.0, trial.mean(0)),
        };
        let mut trials = Vec::from_iter(trials.into_iter().map(|it| (merit(it), it)));
        trials.sort_by(|(a, _), (b, _)| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
        trials.into_iter().map(|it| it.1).collect()
    }
}
