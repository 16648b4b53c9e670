//! L'Ecuyer's MRG32k3a (1999), with the streams and sub-streams of L'Ecuyer, Simard, Chen and
//! Kelton (2002).

const M1: u64 = 4_294_967_087;
const M2: u64 = 4_294_944_443;

type Triple = [u32; 3];
type Matrix = [Triple; 3];

/// One step of each component, as a matrix that multiplies its triple.
const STEP_X: Matrix = [[0, 1, 0], [0, 0, 1], [M1 as u32 - 810_728, 1_403_580, 0]];
const STEP_Y: Matrix = [[0, 1, 0], [0, 0, 1], [M2 as u32 - 1_370_589, 0, 527_612]];

/// Sub-streams are 2^76 steps apart, and streams 2^127.
const SUBSTREAM_POWER: usize = 76;
const STREAM_POWER: usize = 127;
const POWERS: usize = STREAM_POWER + 64;

/// Entry i jumps 2^i steps.
static JUMPS_X: [Matrix; POWERS] = squares::<M1>(STEP_X);
static JUMPS_Y: [Matrix; POWERS] = squares::<M2>(STEP_Y);

/// The last three values of each component, oldest first.
#[derive(Debug, PartialEq)]
pub(super) struct Mrg32k3a {
    x: Triple,
    y: Triple,
}

impl Mrg32k3a {
    /// The start of a sub-stream of a stream, both counted from 1.
    pub(super) fn new(stream: u64, substream: u64) -> Self {
        let mut generator = Self { x: [12_345; 3], y: [12_345; 3] };
        generator.jump(stream - 1, STREAM_POWER);
        generator.jump(substream - 1, SUBSTREAM_POWER);
        generator
    }

    /// Skips `count` × 2^`power` steps, with one product for each bit that is set in `count`.
    fn jump(&mut self, mut count: u64, power: usize) {
        while count != 0 {
            let i = power + count.trailing_zeros() as usize;
            self.x = apply::<M1>(&JUMPS_X[i], self.x);
            self.y = apply::<M2>(&JUMPS_Y[i], self.y);
            count &= count - 1;
        }
    }

    #[inline]
    pub(super) fn uniform(&mut self) -> f64 {
        let [x0, x1, x2] = self.x.map(u64::from);
        let [y0, y1, y2] = self.y.map(u64::from);
        let x = (1_403_580 * x1 + 810_728 * (M1 - x0)) % M1;
        let y = (527_612 * y2 + 1_370_589 * (M2 - y0)) % M2;
        self.x = [x1 as u32, x2 as u32, x as u32];
        self.y = [y1 as u32, y2 as u32, y as u32];
        let difference = if x > y { x - y } else { x + M1 - y };
        // The published constant: dividing by M1 + 1 may round differently.
        f64::from(difference as u32) * 2.328_306_549_295_728e-10
    }
}

const fn dot<const M: u64>(a: Triple, b: Triple) -> u32 {
    let (mut sum, mut i) = (0, 0);
    while i < 3 {
        sum = (sum + a[i] as u64 * b[i] as u64) % M;
        i += 1;
    }
    sum as u32
}

const fn apply<const M: u64>(matrix: &Matrix, column: Triple) -> Triple {
    [dot::<M>(matrix[0], column), dot::<M>(matrix[1], column), dot::<M>(matrix[2], column)]
}

/// A matrix, its square, the square of that, and so on.
const fn squares<const M: u64>(step: Matrix) -> [Matrix; POWERS] {
    let mut powers = [step; POWERS];
    let mut i = 1;
    while i < POWERS {
        let [a, b, c] = powers[i - 1];
        let columns = [[a[0], b[0], c[0]], [a[1], b[1], c[1]], [a[2], b[2], c[2]]];
        powers[i] = [apply::<M>(&columns, a), apply::<M>(&columns, b), apply::<M>(&columns, c)];
        i += 1;
    }
    powers
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_jump_matrices_are_the_published_ones() {
        assert_eq!(JUMPS_X[76][0], [82758667, 1871391091, 4127413238]);
        assert_eq!(JUMPS_Y[76][2], [3859662829, 4292754251, 3708466080]);
        assert_eq!(JUMPS_X[127][1], [226153695, 1230515664, 3580155704]);
        assert_eq!(JUMPS_Y[127][0], [1464411153, 277697599, 1610723613]);
    }

    #[test]
    fn one_long_jump_equals_many_short_ones() {
        let mut stepped = Mrg32k3a::new(1, 1);
        (1..23).for_each(|_| stepped.jump(1, STREAM_POWER));
        (1..1000).for_each(|_| stepped.jump(1, SUBSTREAM_POWER));
        assert_eq!(Mrg32k3a::new(23, 1000), stepped);
    }
}
