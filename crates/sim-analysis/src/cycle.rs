//! Whether a level follows the day or the week, and its typical course if it does.
//!
//! Without a cycle, each day's peak is as likely at one hour as another, so the days' Fourier
//! coefficients point every way and their sum is short. That is Rayleigh's test.

use std::f64::consts::TAU;

/// The chance that any of a model's levels is given a cycle that it does not have.
const RISK: f64 = 1e-3;

/// A length of time after which a level may repeat itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cycle {
    /// From midnight.
    Day,
    /// From Monday's midnight.
    Week,
}

impl Cycle {
    /// Its length in hours.
    pub fn hours(self) -> usize {
        match self {
            Self::Day => 24,
            Self::Week => 168,
        }
    }

    /// The harmonics that are tested. A week's leave out those that its days would give.
    fn harmonics(self) -> [usize; 5] {
        match self {
            Self::Day => [1, 2, 3, 4, 6],
            Self::Week => [1, 2, 3, 6, 8],
        }
    }
}

/// A level's mean in each hour of one or more runs, which all start at the same hour.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Hourly {
    /// The hour of the week at which each run's means start, from Monday's midnight.
    pub first_hour: usize,
    /// Each run's means.
    pub runs: Vec<Vec<f64>>,
}

impl Hourly {
    /// The longest cycle that it is shown to have, allowing for so many `levels` being tested.
    pub fn cycle(&self, levels: usize) -> Option<Cycle> {
        let threshold = (10.0 * levels as f64 / RISK).ln();
        let is_shown = |cycle: &Cycle| {
            let mut harmonics = cycle.harmonics().into_iter();
            self.repeats_exactly(*cycle) || harmonics.any(|it| self.has(*cycle, it, threshold))
        };
        [Cycle::Week, Cycle::Day].into_iter().find(is_shown)
    }

    /// Its values at each hour of a cycle, from every run.
    pub fn by_hour(&self, cycle: Cycle) -> Vec<Vec<f64>> {
        let mut hours = vec![Vec::new(); cycle.hours()];
        for (at, &mean) in self.runs.iter().flat_map(|run| run.iter().enumerate()) {
            hours[(self.first_hour + at) % cycle.hours()].push(mean);
        }
        hours
    }

    /// Whether it is a timetable, which needs no test: it repeats after this cycle, and not sooner.
    fn repeats_exactly(&self, cycle: Cycle) -> bool {
        let repeats = |lag: usize| {
            let is_same = |(a, b): (&f64, &f64)| (a - b).abs() <= 1e-6 * a.abs().max(1.0);
            self.runs
                .iter()
                .all(|run| run.len() >= 2 * lag && run.iter().zip(&run[lag..]).all(is_same))
        };
        repeats(cycle.hours()) && !repeats(if cycle == Cycle::Week { 24 } else { 1 })
    }

    fn has(&self, cycle: Cycle, harmonic: usize, threshold: f64) -> bool {
        let hours = cycle.hours();
        let turns = (0..hours).map(|at| (TAU * (harmonic * at) as f64 / hours as f64).sin_cos());
        let turns = Vec::from_iter(turns);
        // Of the changes from hour to hour, so that a steady rise adds nothing.
        let coefficient = |means: &[f64]| {
            let changes = means.windows(2).map(|pair| pair[1] - pair[0]).zip(&turns);
            changes.fold([0.0; 2], |[x, y], (it, (sin, cos))| [x + it * cos, y + it * sin])
        };
        let (mut each, mut by_date) = (Vec::new(), Vec::new());
        for run in &self.runs {
            for (date, [x, y]) in run.windows(hours + 1).step_by(hours).map(coefficient).enumerate()
            {
                by_date.resize(by_date.len().max(date + 1), [0.0; 2]);
                by_date[date] = [by_date[date][0] + x, by_date[date][1] + y];
                each.push([x, y]);
            }
        }
        // What every run has on one date, such as its start or a closure, is no cycle.
        let dates = rayleigh(&by_date);
        let is_regular = by_date.len() > 1 && dates > threshold.min(0.6 * by_date.len() as f64);
        is_regular && rayleigh(&each) > threshold
    }
}

/// About exponential with a mean of 1 if the vectors point every way, and their number if they are
/// all the same. Vectors that are only rounding error give 0.
fn rayleigh(vectors: &[[f64; 2]]) -> f64 {
    let square = |[x, y]: [f64; 2]| x * x + y * y;
    let sum = vectors.iter().fold([0.0; 2], |sum, it| [sum[0] + it[0], sum[1] + it[1]]);
    let squares: f64 = vectors.iter().copied().map(square).sum();
    if squares > 1e-9 { square(sum) / squares } else { 0.0 }
}

#[cfg(test)]
mod tests {
    use rand::rngs::Xoshiro256PlusPlus;
    use rand::{RngExt, SeedableRng};

    use super::*;

    /// Six runs of four weeks of `shape`, on top of noise that lasts for about ten hours.
    fn noisy(seed: u64, shape: impl Fn(usize) -> f64) -> Hourly {
        let (mut random, mut noise) = (Xoshiro256PlusPlus::seed_from_u64(seed), 0.0);
        let mut next = |hour| {
            noise = 0.9 * noise + random.random_range(-1.0..1.0);
            noise + shape(hour)
        };
        Hourly { first_hour: 0, runs: (0..6).map(|_| (0..=672).map(&mut next).collect()).collect() }
    }

    #[test]
    fn noise_a_trend_and_one_closure_are_no_cycle() {
        let closure = |hour| if (200..210).contains(&hour) { 50.0 } else { 0.0 };
        for seed in 0..20 {
            assert_eq!(noisy(seed, |_| 0.0).cycle(1), None);
            assert_eq!(noisy(seed, |hour| hour as f64).cycle(1), None);
            assert_eq!(noisy(seed, closure).cycle(1), None);
        }
    }

    #[test]
    fn a_daily_peak_and_a_quiet_weekend_are_found() {
        let peak = |hour| f64::from((9..17).contains(&(hour % 24)));
        let weekend = |hour| if hour % 168 < 120 { 4.0 } else { 0.0 };
        for seed in 0..20 {
            assert_eq!(noisy(seed, peak).cycle(50), Some(Cycle::Day));
            assert_eq!(noisy(seed, weekend).cycle(50), Some(Cycle::Week));
        }
    }
}
