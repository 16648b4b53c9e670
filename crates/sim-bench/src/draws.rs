//! A draw of every distribution, beside rand_distr's.
//!
//! rand_distr draws from xoshiro256++, as our named streams do. Each side reaches its generator
//! and its parameters through memory for every draw, as in a model.

use std::fmt;
use std::hint::black_box;
use std::time::Instant;

use anyhow::{Result, ensure};
use dwell::prelude::*;
use dwell::random::Scalar;
use rand::rngs::Xoshiro256PlusPlus as Generator;
use rand::{RngExt, SeedableRng};
use rand_distr::{self as peer, Distribution as _};
use serde::Serialize;

use crate::output;
use crate::timing::{self, Options, Spread};

const DRAWS: f64 = 2e6;
/// The draws that are not timed, which build any table, and show that both sides agree.
const TRIAL_DRAWS: u32 = 50_000;

#[derive(Serialize)]
struct Draws {
    rounds: u32,
    scale: f64,
    distributions: Vec<Row>,
}

#[derive(Serialize)]
struct Row {
    distribution: &'static str,
    dwell_ns: Spread,
    rand_distr_ns: Spread,
    /// Our time over rand_distr's, round by round.
    ratio: Spread,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let mut draws =
        Draws { rounds: options.rounds, scale: options.run.scale, distributions: Vec::new() };
    Simulation::new().run(async { draws.time_all() })?;
    output::print(&draws, options.run.json)
}

impl Draws {
    fn time_all(&mut self) -> Result<()> {
        let (exponential, normal) = (peer::Exp::new(0.25)?, peer::Normal::new(1.0, 2.0)?);
        self.time("constant", Constant::new(5.0), |_| 5.0)?;
        self.beside("uniform", Uniform::new(2.0, 3.0), peer::Uniform::new(2.0, 3.0)?)?;
        let theirs = peer::Triangular::new(8.0, 15.0, 12.0)?;
        self.beside("triangular", Triangular::new(8.0, 12.0, 15.0), theirs)?;
        self.beside("triangular, as a Dist", Dist::from(Triangular::new(8.0, 12.0, 15.0)), theirs)?;
        self.beside(
            "PERT",
            Pert::new(8.0, 12.0, 15.0),
            peer::Pert::new(8.0, 15.0).with_mode(12.0)?,
        )?;
        self.beside("exponential", Exponential::mean(4.0), exponential)?;
        self.beside("Erlang", Erlang::stages_mean(3, 6.0), peer::Gamma::new(3.0, 2.0)?)?;
        self.beside("gamma, shape 2.5", Gamma::shape_scale(2.5, 2.0), peer::Gamma::new(2.5, 2.0)?)?;
        self.beside("gamma, shape 0.1", Gamma::shape_scale(0.1, 2.0), peer::Gamma::new(0.1, 2.0)?)?;
        self.beside("Weibull", Weibull::shape_scale(1.5, 2.0), peer::Weibull::new(2.0, 1.5)?)?;
        self.beside("normal", Normal::mean_sd(1.0, 2.0), normal)?;
        self.beside("lognormal", LogNormal::mu_sigma(1.0, 0.5), peer::LogNormal::new(1.0, 0.5)?)?;
        self.beside("beta", Beta::new(2.0, 5.0), peer::Beta::new(2.0, 5.0)?)?;
        self.beside("Pareto", Pareto::shape_min(4.5, 2.0), peer::Pareto::new(2.0, 4.5)?)?;
        self.beside("Bernoulli", Bernoulli::new(0.3), peer::Bernoulli::new(0.3)?)?;
        self.beside("integer uniform", UniformInt::new(1, 6), peer::Uniform::new(1, 7)?)?;
        self.beside("binomial", Binomial::new(100, 0.8), peer::Binomial::new(100, 0.8)?)?;
        self.beside("Poisson, mean 4", Poisson::mean(4.0), peer::Poisson::new(4.0)?)?;
        self.beside("Poisson, mean 10,000", Poisson::mean(1e4), peer::Poisson::new(1e4)?)?;
        self.beside("geometric", Geometric::new(0.3), peer::Geometric::new(0.3)?)?;

        let weights = [25.0, 60.0, 15.0];
        let theirs = peer::weighted::WeightedIndex::new(weights)?;
        self.beside("choice of 3", Choice::new((0..3).zip(weights)), theirs)?;

        // For these, rand_distr's side is what its user would write.
        let data: Vec<f64> = (0..1000).map(f64::from).collect();
        let pick = |generator: &mut Generator| data[generator.random_range(..data.len())];
        self.time("empirical, of 1,000", Empirical::new(data.iter().copied()), pick)?;
        let parts =
            [(Dist::from(Exponential::mean(4.0)), 0.7), (Normal::mean_sd(1.0, 2.0).into(), 0.3)];
        self.time("mixture of 2", Mixture::new(parts), |generator| {
            if generator.random_bool(0.7) {
                exponential.sample(generator)
            } else {
                normal.sample(generator)
            }
        })?;
        let clamped = normal.map(|x: f64| x.max(0.0));
        self.beside("normal, clamped", Normal::mean_sd(1.0, 2.0).at_least(0.0), clamped)?;
        self.time("normal, truncated", Normal::mean_sd(1.0, 2.0).truncated(0.0..), |generator| {
            normal.sample_iter(generator).find(|&x| x >= 0.0).unwrap_or_default()
        })
    }

    fn beside<T: Scalar>(
        &mut self,
        name: &'static str,
        ours: impl Distribution<Value: Scalar>,
        theirs: impl peer::Distribution<T>,
    ) -> Result<()> {
        self.time(name, ours, move |generator| theirs.sample(generator))
    }

    fn time<T: Scalar>(
        &mut self,
        name: &'static str,
        ours: impl Distribution<Value: Scalar>,
        theirs: impl Fn(&mut Generator) -> T,
    ) -> Result<()> {
        let (random, mut generator) = (Random::new(name, ours), Generator::seed_from_u64(1));
        let ours = || black_box(&random).draw();
        let mut theirs = || black_box(&theirs)(black_box(&mut generator));
        ensure!(means_agree(|| ours().to_f64() - theirs().to_f64()), "{name}: the means differ");

        let count = (DRAWS * self.scale) as u64;
        let mut ns = [Vec::new(), Vec::new()];
        for side in (1..=self.rounds).flat_map(|round| timing::turns(2, round)) {
            ns[side].push(if side == 0 {
                ns_each(count, ours)
            } else {
                ns_each(count, &mut theirs)
            });
        }
        let ratio = Spread::of_ratios(&ns[0], &ns[1]);
        let [dwell_ns, rand_distr_ns] = ns.map(Spread::of);
        self.distributions.push(Row { distribution: name, dwell_ns, rand_distr_ns, ratio });
        Ok(())
    }
}

/// Whether the differences are within five standard errors of 0 on average.
fn means_agree(mut difference: impl FnMut() -> f64) -> bool {
    let differences = (0..TRIAL_DRAWS).map(|_| difference());
    let (sum, squares) = differences.fold((0.0, 0.0), |(s, q): (f64, f64), d| (s + d, q + d * d));
    sum.abs() <= 5.0 * squares.sqrt()
}

#[inline(never)]
fn ns_each<T>(count: u64, mut draw: impl FnMut() -> T) -> f64 {
    let start = Instant::now();
    for _ in 0..count {
        black_box(draw());
    }
    timing::ns_each(start.elapsed(), count)
}

impl fmt::Display for Draws {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rows = self.distributions.iter().map(|row| {
            let [ours, theirs] =
                [row.dwell_ns, row.rand_distr_ns].map(|ns| format!("{:.1}", ns.median));
            vec![row.distribution.to_owned(), ours, theirs, row.ratio.to_string()]
        });
        let header = ["distribution", "dwell", "rand_distr", "dwell / rand_distr"];
        writeln!(f, "{}\n", output::table(header, rows))?;
        write!(
            f,
            "Times are medians in ns a draw (rounds: {}). Both sides' means agree.",
            self.rounds
        )
    }
}
