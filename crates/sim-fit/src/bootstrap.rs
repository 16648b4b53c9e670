//! Tests of fit whose p-values allow for the parameters having come from the same data.
//!
//! Samples are drawn from the fit, rounded and cut off as the data were, and fitted again. The
//! p-value is the share of them that are as far from their own fit as the data are from theirs.

use libm::log;
use rand::distr::Open01;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use sim_random::Numeric;

use crate::data::{Data, Observation};
use crate::model::Model;

/// A larger sample is tested on this many of its values. No real data pass a test on a million.
pub(crate) const MOST_TESTED: usize = 500;

/// Uniform numbers that are the same at every call.
pub(crate) fn uniforms(seed: u64) -> impl FnMut() -> f64 {
    let mut generator = Xoshiro256PlusPlus::seed_from_u64(seed);
    move || generator.sample(Open01)
}

/// At most [`MOST_TESTED`] of the observations, by selection sampling.
pub(crate) fn choose_tested(observations: &[Observation]) -> Vec<Observation> {
    let (mut uniform, mut chosen) = (uniforms(1), Vec::new());
    for (index, &observation) in observations.iter().enumerate() {
        if uniform() * ((observations.len() - index) as f64) < (MOST_TESTED - chosen.len()) as f64 {
            chosen.push(observation);
        }
    }
    chosen
}

/// The statistics of Anderson and Darling, and of Kolmogorov and Smirnov.
///
/// For rounded data the CDFs are compared only where rounding leaves them known, and for unfinished
/// data only as far as the last finished value.
pub(crate) fn distances(model: &Model, data: &Data) -> [f64; 2] {
    let cdf = |x: f64| model.cdf(x).clamp(1e-12, 1.0 - 1e-12);
    // The integral of (height − u)² / (u (1 − u)) over a stretch with no data.
    let level = |height: f64, from: f64, to: f64| {
        let rest = 1.0 - height;
        from - to + height * height * log(to / from) - rest * rest * log((1.0 - to) / (1.0 - from))
    };
    let (mut squares, mut largest, mut end) = (0.0, 0.0_f64, 1e-12);
    let half = data.scale.step / 2.0;
    for (index, point) in data.finished.iter().enumerate() {
        let (before, after, to) = (data.cdf_before(index), data.cdf[index], cdf(point.last + half));
        let from = match point.x {
            0.0 if data.zeros() > 0.0 => end,
            _ if half == 0.0 => to,
            x => cdf(x - half),
        };
        squares += level(before, end, from)
            + (to - from) * (after - to) * (after - to) / (to * (1.0 - to));
        largest = largest.max((before - from).abs()).max((after - to).abs());
        end = to;
    }
    if data.cdf.last() == Some(&1.0) {
        squares += level(1.0, end, 1.0 - 1e-12);
    }
    [data.count * squares, largest]
}

/// A sample like `data` from the model. `cut_off` is [`Data::cut_off_cdf`].
pub(crate) fn simulate(
    model: &Model,
    data: &Data,
    cut_off: &[f64],
    uniform: &mut impl FnMut() -> f64,
) -> Data {
    let observe = |_| {
        let is_zero = model.zeros > 0.0 && uniform() < model.zeros;
        let value = if is_zero { 0.0 } else { model.dist.quantile(uniform()) };
        let u = if cut_off.is_empty() { 1.0 } else { uniform() };
        match data.unfinished.get(cut_off.partition_point(|&cdf| cdf < u)) {
            Some(limit) if limit.x < data.scale.record(value) => (limit.x, false),
            _ => (data.scale.record(value), true),
        }
    };
    Data::new(&Vec::from_iter((0..data.count as usize).map(observe)), data.scale)
}

/// The p-values of both [`distances`], from at most `rounds` samples.
///
/// It stops once a tenth of that many have been as far off, by Besag and Clifford's rule.
pub(crate) fn p_values(model: &Model, data: &Data, rounds: u32) -> [f64; 2] {
    let (observed, cut_off, mut uniform) =
        (distances(model, data), data.cut_off_cdf(), uniforms(2));
    let (mut as_far, mut settled, enough) = ([0; 2], [None; 2], rounds.div_ceil(10));
    for round in 1..=rounds {
        let sample = simulate(model, data, &cut_off, &mut uniform);
        // A sample that cannot be fitted is no evidence against the model.
        let refit = model.candidate.fit(&sample, true);
        let distances = refit.map_or([f64::INFINITY; 2], |refit| distances(&refit, &sample));
        for test in 0..2 {
            as_far[test] += u32::from(distances[test] >= observed[test]);
            if as_far[test] == enough {
                settled[test].get_or_insert(f64::from(enough) / f64::from(round));
            }
        }
        if settled.iter().all(Option::is_some) {
            break;
        }
    }
    [0, 1].map(|test| settled[test].unwrap_or(f64::from(as_far[test] + 1) / f64::from(rounds + 1)))
}
