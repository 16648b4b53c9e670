//! A table of a costly quantile function.
//!
//! Each tail is cut into octaves, 1/4 to 1/2, 1/8 to 1/4 and so on, and each octave into eight
//! cells, so the bits of a probability say which cell it is in. The first draw in a cell fits a
//! polynomial to the exact function and checks it where such a fit is worst. A cell that fails is
//! cut into eight again, and one that still fails, as at a jump, is left to the exact function.

use std::sync::OnceLock;

use super::Tails;
use super::tails::{FAR_OCTAVE, FAR_TAIL};

/// The relative error that a fit may have at its check points: a quarter of what is promised.
const TOLERANCE: f64 = 2.5e-11;

const SPLIT_BITS: u32 = 3;
const SPLIT: usize = 1 << SPLIT_BITS;
const MOST_SPLITS: u32 = 3;
const CELLS: usize = (FAR_OCTAVE as usize - 1) * SPLIT;
/// How many low bits of a probability give its place within a cell that has not been split.
const CELL_BITS: u32 = 52 - SPLIT_BITS;

/// Chebyshev's points on −1 to 1.
const NODES: [f64; 8] = [-0.981, -0.831, -0.556, -0.195, 0.195, 0.556, 0.831, 0.981];
/// Where the error peaks, beside the ends. One lies between each two nodes, so no jump can hide.
const CHECKS: [f64; 7] = [-0.924, -0.707, -0.383, 0.0, 0.383, 0.707, 0.924];

type Exact<'a> = &'a dyn Fn(Tails) -> f64;

/// The cells of the lower tail, and of the upper.
pub(crate) struct Curve([[Cell; CELLS]; 2]);

type Cell = OnceLock<Box<Piece>>;

enum Piece {
    /// Coefficients from the constant term up, over −1 to 1.
    Polynomial([f64; 8]),
    Split([Cell; SPLIT]),
    Exact,
}

impl Default for Curve {
    fn default() -> Self {
        Self([const { [const { Cell::new() }; CELLS] }; 2])
    }
}

impl Curve {
    /// The quantile at `p`. Every call gives the same `exact` function.
    #[inline]
    pub(crate) fn at(&self, p: Tails, exact: Exact<'_>) -> f64 {
        let is_upper = p.above < p.below;
        let tail = if is_upper { p.above } else { p.below }.to_bits();
        let index = (tail.wrapping_sub(FAR_TAIL.to_bits()) >> CELL_BITS) as usize;
        let Some(mut cell) = self.0[usize::from(is_upper)].get(index) else { return exact(p) };
        let mut bits = CELL_BITS;
        loop {
            match &**cell.get_or_init(move || Piece::fit(tail, bits, is_upper, exact)) {
                Piece::Polynomial(coefficients) => {
                    // The bits within the cell, as a number from 2 to 4.
                    let place = f64::from_bits(2.0_f64.to_bits() | tail << (64 - bits) >> 12);
                    return estrin(coefficients, place - 3.0);
                }
                Piece::Split(cells) => {
                    bits -= SPLIT_BITS;
                    cell = &cells[(tail >> bits) as usize % SPLIT];
                }
                Piece::Exact => return exact(p),
            }
        }
    }
}

impl Piece {
    /// For the cell of the probabilities that differ from `tail` only in its low `bits`.
    #[cold]
    fn fit(tail: u64, bits: u32, is_upper: bool, exact: Exact<'_>) -> Box<Self> {
        let [start, end] = [0, 1].map(|i| f64::from_bits(((tail >> bits) + i) << bits));
        let value_at = |place: f64| {
            let p = Tails::with_below(start + (end - start) * (place + 1.0) / 2.0);
            exact(if is_upper { p.swapped() } else { p })
        };
        let (first, last) = (value_at(-1.0), value_at(1.0));
        // A quantile function never falls, so with equal ends it is flat.
        if first == last {
            return Box::new(Self::Polynomial([first, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]));
        }
        let coefficients = interpolate(NODES.map(value_at));
        // The least size in the cell, which is 0 if the sign changes.
        let size = 0.0_f64.max(first.min(last)).max(-first.max(last));
        let is_close =
            |(place, x): (f64, f64)| (estrin(&coefficients, place) - x).abs() <= TOLERANCE * size;
        let mut checks =
            [(-1.0, first), (1.0, last)].into_iter().chain(CHECKS.map(|x| (x, value_at(x))));
        Box::new(if checks.all(is_close) {
            Self::Polynomial(coefficients)
        } else if bits > CELL_BITS - MOST_SPLITS * SPLIT_BITS {
            Self::Split(Default::default())
        } else {
            Self::Exact
        })
    }
}

/// The polynomial through `values` at the `NODES`, by Newton's divided differences.
fn interpolate(mut values: [f64; 8]) -> [f64; 8] {
    for order in 1..8 {
        for i in (order..8).rev() {
            values[i] = (values[i] - values[i - 1]) / (NODES[i] - NODES[i - order]);
        }
    }
    for node in (0..7).rev() {
        for i in node..7 {
            values[i] -= NODES[node] * values[i + 1];
        }
    }
    values
}

/// Evaluates in pairs, which wait on each other less than Horner's terms do.
#[inline]
fn estrin(c: &[f64; 8], x: f64) -> f64 {
    let square = x * x;
    let low = (c[0] + c[1] * x) + (c[2] + c[3] * x) * square;
    let high = (c[4] + c[5] * x) + (c[6] + c[7] * x) * square;
    low + high * (square * square)
}

/// The least number whose `tails` reach `p`, by halving the floats between −∞ and ∞.
pub(crate) fn least_reaching(p: Tails, tails: impl Fn(f64) -> Tails) -> f64 {
    let float = |rank: i64| f64::from_bits(rank.unsigned_abs()).copysign(rank as f64);
    let mut high = f64::INFINITY.to_bits() as i64;
    let mut low = -high - 1;
    while low + 1 < high {
        let middle = low.midpoint(high);
        if tails(float(middle)).reaches(p) { high = middle } else { low = middle }
    }
    float(high)
}
