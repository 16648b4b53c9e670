//! Sobol's shares of an output's variance, with the simulation's noise kept apart.
//!
//! A row has two points A and B, and for each input A with that input from B. All of a row is run
//! on two replications. Each square in the estimators of Saltelli and others (2010) becomes a
//! product of the two, whose noises are independent, and so is free of noise on average.

use serde::{Deserialize, Serialize};

use crate::estimate::{Spread, Student};
use crate::{Design, Estimate};

/// The jackknife leaves out one of this many stretches of the rows at a time.
const GROUPS: usize = 16;

/// Where one output's variance comes from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Shares {
    /// The output's name.
    pub output: String,
    /// How many runs they are from.
    pub runs: u64,
    /// Its mean over the uncertain inputs. There are no figures if some run lacks a value.
    pub mean: Option<Estimate>,
    /// The variance of one run, from the inputs and the noise together.
    pub variance: Option<Estimate>,
    /// The share of that which is the simulation's own noise, unless the output never varies.
    pub noise: Option<Estimate>,
    /// Each input's share of the rest. It is empty unless the inputs are shown to have an effect.
    pub inputs: Vec<InputShare>,
}

/// One input's share of the variance that the inputs cause.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct InputShare {
    /// The parameter's key.
    pub parameter: String,
    /// What it causes alone.
    pub first_order: Estimate,
    /// What it causes alone or together with others.
    pub total: Estimate,
}

/// The places of a row's sums. Each input's two follow.
const MEAN: usize = 0;
const NOISE: usize = 1;
const EXPLAINED: usize = 2;
const INPUTS: usize = 3;

impl Shares {
    /// The fewest rows that give any intervals.
    pub const FEWEST_ROWS: usize = 4 * GROUPS;
    /// The most inputs, for which the Sobol sequence has twice as many dimensions.
    pub const MOST_INPUTS: usize = sobol_burley::NUM_DIMENSIONS as usize / 2;

    /// How many rows to run of the `affordable`. The sequence is most even at round binary numbers.
    pub fn rows(affordable: u64) -> usize {
        let most = (affordable as usize).clamp(Self::FEWEST_ROWS, 1 << 16);
        most - most % GROUPS.max(1 << (most.ilog2() - 3))
    }

    /// The points of a row, each as the probability of each input's quantile.
    pub fn points(row: usize, inputs: usize, seed: u64) -> Vec<Vec<f64>> {
        let [a, b] = [0, inputs]
            .map(|skip| Vec::from_iter((0..inputs).map(|input| sobol(row, skip + input, seed))));
        let crossed =
            (0..inputs).map(|input| [&a[..input], &b[input..=input], &a[input + 1..]].concat());
        [a.clone(), b.clone()].into_iter().chain(crossed).collect()
    }

    /// `values` has the output in two replications at each of the [`points`](Self::points) of each row.
    pub fn of(design: &Design, output: &str, values: &[[f64; 2]], runs: u64) -> Self {
        let inputs = &design.questions.uncertain;
        let (output, none) = (output.to_owned(), Vec::new());
        let shares = Self { output, runs, mean: None, variance: None, noise: None, inputs: none };
        let all = Spread::of(values.as_flattened().iter().copied());
        if all.n() < 2 * values.len() {
            return shares;
        }
        let rows = values.len() / (inputs.len() + 2);
        let mut groups = vec![vec![0.0; INPUTS + 2 * inputs.len()]; GROUPS];
        for (at, row) in values.chunks(inputs.len() + 2).enumerate() {
            let sums = &mut groups[at * GROUPS / rows];
            let gap = |a: usize, b: usize| [0, 1].map(|run| row[a][run] - row[b][run]);
            let product = |a: [f64; 2], b: [f64; 2]| (a[0] * b[1]).midpoint(a[1] * b[0]);
            let centred = |at: usize| row[at].map(|value| value - all.mean());
            let each = row.len() as f64;
            sums[MEAN] += row.as_flattened().iter().sum::<f64>() / (2.0 * each);
            sums[NOISE] += row.iter().map(|[a, b]| (a - b) * (a - b)).sum::<f64>() / (2.0 * each);
            sums[EXPLAINED] +=
                (0..row.len()).map(|at| product(centred(at), centred(at))).sum::<f64>() / each;
            for input in 0..inputs.len() {
                let change = gap(2 + input, 0);
                sums[INPUTS + 2 * input] += product(centred(1), change);
                sums[INPUTS + 2 * input + 1] += product(change, change) / 2.0;
            }
        }

        let student = Student::new(design.tail());
        let estimate = |figure: &dyn Fn(&[f64]) -> f64| {
            let without = |left_out: Option<usize>| {
                let kept = || groups.iter().enumerate().filter(|it| Some(it.0) != left_out);
                let rows = (kept().count() * rows / GROUPS) as f64;
                let mean = |at: usize| kept().map(|it| it.1[at]).sum::<f64>() / rows;
                figure(&Vec::from_iter((0..groups[0].len()).map(mean)))
            };
            let spread = Spread::of((0..GROUPS).map(|group| without(Some(group))));
            let half_width = spread.estimate(&student)?.half_width? * (GROUPS - 1) as f64;
            let estimate = Estimate { mean: without(None), half_width: Some(half_width), n: rows };
            (estimate.mean + half_width).is_finite().then_some(estimate)
        };
        let explained = estimate(&|it| it[EXPLAINED]).filter(|_| all.has_varied());
        let has_effect = explained.is_some_and(|it| it.mean > 0.0 && it.is_clear_of_zero());
        let share = |(at, (key, _)): (usize, &(String, String))| {
            Some(InputShare {
                parameter: key.clone(),
                first_order: estimate(&|it| it[INPUTS + 2 * at] / it[EXPLAINED])?,
                total: estimate(&|it| it[INPUTS + 2 * at + 1] / it[EXPLAINED])?,
            })
        };
        Self {
            mean: estimate(&|it| it[MEAN]),
            variance: estimate(&|it| it[NOISE] + it[EXPLAINED]),
            noise: explained.and_then(|_| estimate(&|it| it[NOISE] / (it[NOISE] + it[EXPLAINED]))),
            inputs: inputs.iter().enumerate().filter(|_| has_effect).filter_map(share).collect(),
            ..shares
        }
    }
}

/// One coordinate of a point of a scrambled Sobol sequence, strictly between 0 and 1.
pub(crate) fn sobol(point: usize, dimension: usize, seed: u64) -> f64 {
    assert!(point < 1 << 16, "the sequence has 65,536 points");
    let seed = (seed ^ seed >> 32) as u32;
    // The coordinates are multiples of 2^-23, from 0.
    f64::from(sobol_burley::sample(point as u32, dimension as u32, seed)) + 0.5_f64.powi(24)
}
