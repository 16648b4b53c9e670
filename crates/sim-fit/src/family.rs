//! The families of distributions that are fitted.

use std::f64::consts::TAU;

use libm::{exp, lgamma, log, log1p};
use sim_random::Dist;

use crate::data::{Data, Point};
use crate::simplex::Place;

/// In the order of a family's [`keys`](Family::keys).
pub(crate) type Parameters = [f64; 3];

/// Beyond this shape a gamma is a normal, and a negative binomial a Poisson.
const LARGEST_SHAPE: f64 = 1e5;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Family {
    Exponential,
    Gamma,
    Weibull,
    LogNormal,
    LogLogistic,
    Pareto,
    Normal,
    Triangular,
    Uniform,
    Beta,
    Poisson,
    Geometric,
    NegativeBinomial,
}

use Family::*;

impl Family {
    /// Those that could have given the data.
    pub(crate) fn suiting(data: &Data) -> Vec<Self> {
        if data.scale.is_counts {
            return vec![Poisson, Geometric, NegativeBinomial];
        }
        let mut families = vec![Normal, Triangular];
        if !data.scale.is_signed {
            families.extend([Exponential, Gamma, Weibull, LogNormal, LogLogistic, Pareto]);
        }
        if data.unfinished.is_empty() {
            families.push(Uniform);
            families.extend((!data.scale.is_signed && greatest(data) < 1.0).then_some(Beta));
        }
        families
    }

    /// Its name in a [`Dist`]'s text, and those of its parameters.
    pub(crate) fn keys(self) -> (&'static str, &'static [&'static str]) {
        match self {
            Exponential => ("exponential", &["mean"]),
            Gamma => ("gamma", &["shape", "scale"]),
            Weibull => ("weibull", &["shape", "scale"]),
            LogNormal => ("lognormal", &["mu", "sigma"]),
            LogLogistic => ("loglogistic", &["shape", "median"]),
            Pareto => ("pareto", &["shape", "min"]),
            Normal => ("normal", &["mean", "sd"]),
            Triangular => ("triangular", &["min", "mode", "max"]),
            Uniform => ("uniform", &["min", "max"]),
            Beta => ("beta", &["alpha", "beta"]),
            Poisson => ("poisson", &["mean"]),
            Geometric => ("geometric", &["p"]),
            NegativeBinomial => ("negative_binomial", &["size", "mean"]),
        }
    }

    /// What its parameters cost in the AIC. An end of the range counts twice: fitting one gains a
    /// chi-squared with two degrees of freedom in place of one, and leaves out what has not yet
    /// been seen.
    pub(crate) fn cost(self) -> usize {
        let keys = self.keys().1;
        keys.len() + keys.iter().filter(|key| matches!(**key, "min" | "max")).count()
    }

    /// How many coordinates are searched. A Pareto's least value is that of the data.
    pub(crate) fn dimensions(self) -> usize {
        if self == Pareto { 1 } else { self.keys().1.len() }
    }

    /// The parameters at a place of the search. The origin is an estimate from moments, and a step
    /// of 1 in any direction is a large change. `least` is the least value to be covered.
    pub(crate) fn at(self, [a, b, c]: Place, data: &Data, least: f64) -> Parameters {
        let Data { mean, sd, log_mean, log_sd, scale, .. } = *data;
        let (variance, spread) = (sd * sd, (sd / mean).min(1.0));
        let logistic = |x: f64| 1.0 / (1.0 + exp(-x));
        let from_zero = |x: f64| if scale.is_signed { x } else { x.max(0.0) };
        match self {
            Exponential => [mean * exp(a), 0.0, 0.0],
            Gamma => {
                let shape = (mean * mean / variance * exp(a)).min(LARGEST_SHAPE);
                [shape, mean * exp(b * spread) / shape, 0.0]
            }
            Weibull => [1.28 / log_sd * exp(a), exp(log_mean + (0.45 + b) * log_sd), 0.0],
            LogNormal => [log_mean + a * log_sd, log_sd * exp(b), 0.0],
            LogLogistic => [1.81 / log_sd * exp(a), exp(log_mean + b * log_sd), 0.0],
            Pareto => {
                let min = least - scale.step / 2.0;
                [exp(a) / (log_mean - log(min)), min, 0.0]
            }
            Normal => [mean + a * sd, sd * exp(b), 0.0],
            Triangular => {
                let margin = sd / data.count.sqrt();
                let (min, max) =
                    (from_zero(least - margin * exp(a)), greatest(data) + margin * exp(b));
                let peak = ((3.0 * mean - 2.0 * min - max) / (max - min)).clamp(0.02, 0.98);
                [min, min + (max - min) * logistic(log(peak / (1.0 - peak)) + c), max]
            }
            // An end may lie anywhere among the values that round to the outermost.
            Uniform => [
                from_zero(least + scale.step * (0.5 - logistic(1.0 + a))),
                greatest(data) + scale.step * (logistic(1.0 + b) - 0.5),
                0.0,
            ],
            Beta => {
                let sum = (mean * (1.0 - mean) / variance - 1.0).min(LARGEST_SHAPE) * exp(a);
                let share = logistic(log(mean / (1.0 - mean)) + b * spread);
                [sum * share, sum * (1.0 - share), 0.0]
            }
            Poisson => [mean * exp(a * spread), 0.0, 0.0],
            Geometric => [1.0 / (1.0 + mean * exp(a)), 0.0, 0.0],
            NegativeBinomial => {
                let size = mean * mean / (variance - mean).max(0.05 * mean) * exp(a);
                [size.clamp(1e-3, LARGEST_SHAPE), mean * exp(b * spread), 0.0]
            }
        }
    }

    /// The distribution, unless the parameters are out of its range.
    pub(crate) fn dist(self, parameters: Parameters) -> Option<Dist> {
        let (name, keys) = self.keys();
        let arguments = keys.iter().zip(parameters).map(|(key, value)| format!("{key}={value:e}"));
        format!("{name}({})", Vec::from_iter(arguments).join(", ")).parse().ok()
    }

    /// The logarithm of the density, or of a count's probability.
    pub(crate) fn ln_density(self, [a, b, c]: Parameters) -> Box<dyn Fn(&Point) -> f64> {
        fn plus(
            constant: f64,
            rest: impl Fn(f64, f64) -> f64 + 'static,
        ) -> Box<dyn Fn(&Point) -> f64> {
            Box::new(move |point| constant + rest(point.x, point.ln_x))
        }
        let (ln_a, ln_b) = (log(a), log(b));
        let half_square = move |x: f64| (x - a) * (x - a) / (2.0 * b * b);
        let within =
            |is_within: bool, value: f64| if is_within { value } else { f64::NEG_INFINITY };
        match self {
            Exponential => plus(-ln_a, move |x, _| -x / a),
            Gamma => plus(-lgamma(a) - a * ln_b, move |x, ln_x| (a - 1.0) * ln_x - x / b),
            Weibull => plus(ln_a, move |_, ln_x| a * (ln_x - ln_b) - ln_x - exp(a * (ln_x - ln_b))),
            LogNormal => plus(-ln_b - log(TAU) / 2.0, move |_, ln_x| -ln_x - half_square(ln_x)),
            LogLogistic => plus(ln_a, move |_, ln_x| {
                let z = -(a * (ln_x - ln_b)).abs();
                z - 2.0 * log1p(exp(z)) - ln_x
            }),
            Pareto => plus(ln_a + a * ln_b, move |_, ln_x| -(a + 1.0) * ln_x),
            Normal => plus(-ln_b - log(TAU) / 2.0, move |x, _| -half_square(x)),
            Triangular => plus(log(2.0 / (c - a)), move |x, _| {
                log(if x < b { (x - a) / (b - a) } else { (c - x) / (c - b) })
            }),
            Uniform => plus(-log(b - a), move |x, _| within((a..=b).contains(&x), 0.0)),
            Beta => plus(lgamma(a + b) - lgamma(a) - lgamma(b), move |x, ln_x| {
                (a - 1.0) * ln_x + (b - 1.0) * log1p(-x)
            }),
            Poisson => plus(-a, move |x, _| x * ln_a - lgamma(x + 1.0)),
            Geometric => plus(ln_a, move |x, _| x * log1p(-a)),
            NegativeBinomial => plus(-lgamma(a) - a * log1p(b / a), move |x, _| {
                lgamma(x + a) - lgamma(x + 1.0) - x * log1p(a / b)
            }),
        }
    }
}

fn greatest(data: &Data) -> f64 {
    let lasts = [&data.finished, &data.unfinished].into_iter().filter_map(|points| points.last());
    lasts.map(|point| point.last).fold(f64::NEG_INFINITY, f64::max)
}
