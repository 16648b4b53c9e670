//! Whole values that are too large for the bins to keep exactly.

use hashbrown::HashMap;

use super::sketch::Bins;

/// Whether `value` is a whole number with neighbours that an `f64` can tell from it.
#[inline]
pub(super) fn is_whole(value: f64) -> bool {
    const LARGEST: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;
    value as i64 as f64 == value && value.abs() <= LARGEST
}

/// The weight of each whole value, for up to `MOST` different ones.
#[derive(Clone, Debug, Default)]
pub(super) struct Wholes<const MOST: usize> {
    weights: HashMap<i64, f64>,
    /// Totals, kept as values come, since the map's order differs from run to run.
    pub(super) weight: f64,
    pub(super) sum: f64,
}

impl<const MOST: usize> Wholes<MOST> {
    /// Adds a whole value that is not zero. When there are too many, as in a running total, the
    /// lighter half is rounded into `overflow`.
    #[inline]
    pub(super) fn add(&mut self, value: f64, weight: f64, overflow: &mut Bins) {
        self.keep(value, weight);
        if self.weights.len() > MOST {
            self.halve(overflow);
        }
    }

    #[inline]
    fn keep(&mut self, value: f64, weight: f64) {
        *self.weights.entry(value as i64).or_default() += weight;
        self.weight += weight;
        self.sum += value * weight;
    }

    #[cold]
    fn halve(&mut self, overflow: &mut Bins) {
        let mut points = Vec::from_iter(self.weights.drain().map(point));
        points.sort_unstable_by(|a, b| a.1.total_cmp(&b.1).then(a.0.total_cmp(&b.0)));
        let (lighter, heavier) = points.split_at(points.len() / 2);
        overflow.add(lighter, |point| point);
        (self.weight, self.sum) = (0.0, 0.0);
        heavier.iter().for_each(|&(value, weight)| self.keep(value, weight));
    }

    /// Each value and its weight, ascending.
    pub(super) fn points(&self) -> Vec<(f64, f64)> {
        let mut points = Vec::from_iter(self.weights.iter().map(|(&at, &it)| point((at, it))));
        points.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        points
    }
}

fn point((value, weight): (i64, f64)) -> (f64, f64) {
    (value as f64, weight)
}
