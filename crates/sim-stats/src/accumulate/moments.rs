//! Weight, sum, spread and range, which merge without losing digits.

use sim_core::Sum;

/// Independent sums, so that the additions of a block overlap.
const LANES: usize = 4;

#[derive(Clone, Copy, Debug)]
pub(super) struct Moments {
    pub(super) weight: f64,
    sum: Sum,
    /// The weighted sum of squared distances from the mean.
    pub(super) squares: f64,
    pub(super) min: f64,
    pub(super) max: f64,
}

impl Default for Moments {
    fn default() -> Self {
        let (min, max) = (f64::INFINITY, f64::NEG_INFINITY);
        Self { weight: 0.0, sum: Sum::default(), squares: 0.0, min, max }
    }
}

impl Moments {
    /// The moments of a block. `split` gives an item's value and positive weight.
    #[inline]
    pub(super) fn of<T: Copy>(block: &[T], split: impl Fn(T) -> (f64, f64)) -> Self {
        let (mut weights, mut sums, mut squares) = ([0.0; LANES], [0.0; LANES], [0.0; LANES]);
        let (mut mins, mut maxes) = ([f64::INFINITY; LANES], [f64::NEG_INFINITY; LANES]);
        // One loop for each, since the compiler vectorises a joint one badly.
        in_lanes(block, |lane, item| weights[lane] += split(item).1);
        in_lanes(block, |lane, item| sums[lane] += split(item).0 * split(item).1);
        in_lanes(block, |lane, item| {
            let value = split(item).0;
            mins[lane] = if value < mins[lane] { value } else { mins[lane] };
            maxes[lane] = if value > maxes[lane] { value } else { maxes[lane] };
        });
        let mut moments = Self {
            weight: weights.iter().sum(),
            sum: Sum::of(sums.iter().sum()),
            min: mins.into_iter().fold(f64::INFINITY, f64::min),
            max: maxes.into_iter().fold(f64::NEG_INFINITY, f64::max),
            ..Self::default()
        };
        let mean = moments.mean();
        in_lanes(block, |lane, item| {
            let (value, weight) = split(item);
            squares[lane] += (value - mean) * (value - mean) * weight;
        });
        moments.squares = squares.iter().sum();
        moments
    }

    pub(super) fn of_zeros(weight: f64) -> Self {
        Self { weight, min: 0.0, max: 0.0, ..Self::default() }
    }

    pub(super) fn sum(&self) -> f64 {
        self.sum.get()
    }

    /// Not finite if there is no weight, or the sum has overflowed.
    pub(super) fn mean(&self) -> f64 {
        let mean = self.sum() / self.weight;
        // Rounding must not give a constant a spread.
        if mean.is_finite() { mean.max(self.min).min(self.max) } else { mean }
    }

    /// Chan, Golub and LeVeque's pairwise update.
    pub(super) fn merge(&mut self, other: &Self) {
        if self.weight == 0.0 && other.weight > 0.0 {
            *self = *other;
        } else if other.weight > 0.0 {
            let (gap, weight) = (other.mean() - self.mean(), self.weight + other.weight);
            self.squares += other.squares + gap * gap * (self.weight / weight * other.weight);
            (self.sum, self.weight) = (self.sum.plus(other.sum()), weight);
            (self.min, self.max) = (self.min.min(other.min), self.max.max(other.max));
        }
    }
}

#[inline(always)]
fn in_lanes<T: Copy>(block: &[T], mut visit: impl FnMut(usize, T)) {
    let (rows, rest) = block.as_chunks::<LANES>();
    for row in rows {
        row.iter().enumerate().for_each(|(lane, &item)| visit(lane, item));
    }
    rest.iter().for_each(|&item| visit(0, item));
}
