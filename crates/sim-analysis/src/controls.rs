//! Control variates: takes out of each run's outputs what the luck of its draws explains.
//!
//! A control has a mean of exactly zero. Each run is adjusted with slopes that were fitted to the
//! other runs, which is Nelson's (1990) splitting, so the fit can neither bias the mean nor flatter
//! its interval.

use crate::estimate::Spread;
use crate::regression::{Factor, Gram, dot};
use crate::sheet::{Series, Sheet};

const FEWEST_RUNS: usize = 10;
const MOST_CONTROLS: usize = 256;
/// Each stretch of a stream is a control of its own only with this many runs for each.
const RUNS_PER_CONTROL: usize = 10;
/// A control whose mean is this many standard errors from zero has not yet shown its rare values.
const MOST_ERRORS: f64 = 4.0;

/// The controls of one scenario's first runs, ready to adjust any output.
pub(crate) struct Adjuster {
    /// Each run's controls, less their means and in units of their deviations.
    rows: Vec<Vec<f64>>,
    means: Vec<f64>,
    factor: Factor,
    /// For each run, how much of its own residual the fit with it has put into its adjustment.
    own_shares: Vec<f64>,
    /// Adjusted values are slightly correlated, since each helped to fit the others.
    widening: f64,
}

impl Adjuster {
    /// It is `None` with too few runs, or with no stream that has a known mean.
    pub(crate) fn new(sheet: &Sheet, runs: usize) -> Option<Self> {
        let streams = Vec::from_iter(sheet.controls.values().filter_map(|stream| {
            let stream = &stream[..runs.min(stream.len())];
            let stretches = stream.iter().map(Vec::len).max()?;
            (stretches > 0).then_some((stream, stretches))
        }));
        let stretches = streams.iter().map(|it| it.1).max().filter(|_| runs >= FEWEST_RUNS)?;
        let affordable = (runs / RUNS_PER_CONTROL).min(MOST_CONTROLS) / streams.len();
        let width = stretches.div_ceil(1 << affordable.max(1).ilog2());

        let (mut rows, mut means) = (vec![Vec::new(); runs], Vec::new());
        for (stream, _) in streams {
            for start in (0..stretches).step_by(width) {
                let sum = |run: usize| {
                    stream.get(run).map_or(0.0, |it| it.iter().skip(start).take(width).sum())
                };
                let spread = Spread::of((0..runs).map(sum));
                let error = spread.standard_error()?;
                if spread.mean().abs() < MOST_ERRORS * error && means.len() < MOST_CONTROLS {
                    let deviation = error * (runs as f64).sqrt();
                    means.push(spread.mean() / deviation);
                    for (run, row) in rows.iter_mut().enumerate() {
                        row.push((sum(run) - spread.mean()) / deviation);
                    }
                }
            }
        }
        // This ridge is the best one if the controls explain half of the variance.
        let mut gram = Gram::with_ridge(vec![means.len() as f64; means.len()]);
        rows.iter().for_each(|row| gram.add(row, 1.0));
        let (factor, n, mut freedom) = (gram.factor(), runs as f64, 0.0);
        let own_shares = Vec::from_iter(rows.iter().map(|row| {
            let solved = factor.solve(row.clone());
            let leverage = dot(row, &solved);
            freedom += leverage;
            (leverage + dot(&means, &solved)) / (1.0 - 1.0 / n - leverage)
        }));
        let widening = (1.0 + freedom / n).sqrt();
        (!means.is_empty()).then_some(Self { rows, means, factor, own_shares, widening })
    }

    /// An output's adjusted values, unless it never varies or some run lacks it. Among the runs
    /// that have such an output, a control's mean need not be zero.
    pub(crate) fn adjust(&self, series: Series<'_>) -> Option<Vec<f64>> {
        let spread = Spread::of(series.values());
        if spread.n() < self.rows.len() || !spread.has_varied() {
            return None;
        }
        let mut products = vec![0.0; self.means.len()];
        for (row, value) in self.rows.iter().zip(series.values()) {
            let gap = value - spread.mean();
            products.iter_mut().zip(row).for_each(|(sum, control)| *sum += control * gap);
        }
        let slopes = self.factor.solve(products);
        let shift = dot(&slopes, &self.means);
        let runs = self.rows.iter().zip(&self.own_shares).zip(series.values());
        let adjusted = Vec::from_iter(runs.map(|((row, own_share), value)| {
            let rest = value - dot(&slopes, row);
            rest - shift + own_share * (rest - spread.mean())
        }));
        let mean = Spread::of(adjusted.iter().copied()).mean();
        Some(adjusted.into_iter().map(|it| mean + self.widening * (it - mean)).collect())
    }
}
