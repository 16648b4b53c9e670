//! Whether a level settles, and when.

use super::estimate::{Spread, Student};
use super::{LevelProfile, Track};

/// With fewer runs than this, their spread says too little, and the shape of the mean decides.
const ENOUGH_RUNS: usize = 5;
/// The fewest batches that MSER is tried on.
const FEWEST_BATCHES: usize = 10;

/// How many of `batches` to drop from the start, by White's marginal standard error rule.
///
/// MSER-5 gives it the means of five observations each. It is `None` if the best cut is at the
/// middle, the last that is tried, which says that the series has not settled.
///
/// ```
/// # use sim_stats::study::mser;
/// assert_eq!(mser(&[0.0, 3.0, 5.0, 6.0, 5.0, 6.0, 5.0, 6.0, 5.0, 6.0]), Some(2));
/// assert_eq!(mser(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0, 10.0]), None);
/// ```
pub fn mser(batches: &[f64]) -> Option<usize> {
    let half = batches.len() / 2;
    let (mut rest, mut best) = (Spread::default(), (f64::INFINITY, half));
    for (cut, &batch) in batches.iter().enumerate().rev() {
        rest.add(batch);
        let error = rest.squares() / (rest.n() * rest.n()) as f64;
        if cut <= half && error <= best.0 {
            best = (error, cut);
        }
    }
    (best.1 < half).then_some(best.1)
}

/// What a level says about the warm-up.
pub(super) struct Settling {
    /// Where MSER-5 cuts, unless the level does not settle in the first half of the run.
    pub(super) cut: Option<f64>,
    /// Its mean as measured and after the cut, if the start makes a clear and material difference.
    pub(super) bias: Option<(f64, f64)>,
}

/// Tests levels, with a false alarm rarer the more of them there are.
pub(super) struct Trends {
    strict: Student,
    loose: Student,
}

impl Trends {
    pub(super) fn new(levels: usize) -> Self {
        Self { strict: Student::new(0.005 / levels.max(1) as f64), loose: Student::new(0.05) }
    }

    /// Its mean in the second and last quarters of the run, if it is still rising at the end.
    pub(super) fn growth(&self, level: &LevelProfile) -> Option<(f64, f64)> {
        let eighths = |track: &Track| -> [f64; 8] {
            let at = |eighth: usize| track.end() * eighth as f64 / 8.0;
            std::array::from_fn(|eighth| track.mean(at(eighth), at(eighth + 1)))
        };
        let quarter = |eighths: &[f64; 8], at: usize| eighths[2 * at].midpoint(eighths[2 * at + 1]);
        let runs: Vec<_> = level.tracks.iter().map(eighths).collect();
        let mean: [f64; 8] =
            std::array::from_fn(|at| runs.iter().map(|it| it[at]).sum::<f64>() / runs.len() as f64);
        let (early, late) = (quarter(&mean, 1), quarter(&mean, 3));
        let rises_from = |from: usize, student: &Student| {
            let rise = Spread::of(runs.iter().map(|run| quarter(run, 3) - quarter(run, from)));
            rise.estimate(student).is_some_and(|rise| rise.mean > 0.0 && rise.is_clear_of_zero())
        };
        let is_large = late >= 1.25 * early && late >= early + 1.0 && mean[7] > mean[6];
        let is_clear = || {
            let is_steady = mean.is_sorted_by(|a, b| a < b);
            let is_tested = runs.len() >= ENOUGH_RUNS && rises_from(2, &self.loose);
            is_steady && (is_tested || runs.len() < ENOUGH_RUNS)
                || is_tested && rises_from(1, &self.strict)
        };
        (is_large && is_clear()).then_some((early, late))
    }

    /// `replications` is the study's count, which may be more than the level has tracks.
    pub(super) fn settling(
        &self,
        level: &LevelProfile,
        warm_up: f64,
        replications: u64,
    ) -> Option<Settling> {
        let end = level.tracks.iter().map(Track::end).reduce(f64::min)?;
        let width = level.tracks.iter().map(Track::batch_width).reduce(f64::max)?;
        let batch = |at: usize| level.mean(at as f64 * width, (at + 1) as f64 * width);
        let batches: Vec<_> = (0..(end / width) as usize).map(batch).collect();
        if batches.len() < FEWEST_BATCHES {
            return None;
        }
        let cut = mser(&batches);
        let dropped = cut.unwrap_or(batches.len() / 2);
        let (settled, rest) = (dropped as f64 * width, &batches[dropped..]);
        // The bin that the warm-up ends in holds some of what it has already left out.
        let bin = level.tracks.iter().map(Track::width).fold(0.0, f64::max);
        let from = (warm_up / bin).ceil() * bin;

        let bias = (from < settled).then(|| (level.mean(from, end), level.mean(settled, end)));
        let bias = bias.filter(|&(measured, after)| {
            // A level that comes back to where it started is a cycle, not a start-up.
            let start = level.mean(from, settled.min(from + width));
            let is_apart = rest.iter().all(|&it| it > start) || rest.iter().all(|&it| it < start);
            let size = (measured - after).abs();
            if !is_apart || size < 0.01 * after.abs() {
                return false;
            }
            let runs = level.tracks.iter();
            if runs.len() < ENOUGH_RUNS {
                let error = Spread::of(rest.iter().copied()).standard_error();
                return error.is_some_and(|error| size > 3.0 * error);
            }
            let error = Spread::of(runs.clone().map(|run| run.mean(from, end))).standard_error();
            let error = error.unwrap_or(0.0) * (runs.len() as f64 / replications as f64).sqrt();
            let bias = Spread::of(runs.map(|run| run.mean(from, end) - run.mean(settled, end)));
            size > error && bias.estimate(&self.strict).is_some_and(|it| it.is_clear_of_zero())
        });
        Some(Settling { cut: cut.map(|_| settled), bias })
    }
}

/// Whether each batch is clearly like the one before, so that they are not independent.
pub(super) fn is_correlated(batches: &[f64]) -> bool {
    let (spread, n) = (Spread::of(batches.iter().copied()), batches.len() as f64);
    let steps: f64 = batches.array_windows().map(|[a, b]| (a - b) * (a - b)).sum();
    // Von Neumann's test, at 0.5% on one side.
    let likeness = 1.0 - steps / (2.0 * spread.squares());
    batches.len() >= 8 && likeness > 2.576 * ((n - 2.0) / (n * n - 1.0)).sqrt()
}
