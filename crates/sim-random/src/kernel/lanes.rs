//! Four xoshiro256++ generators (Blackman and Vigna) that take turns, and so fit one vector.
//!
//! `rand` has the generator, but hides its state, and the compiler does not vectorise the
//! rotations by itself. Both forms here are tested against `rand`'s.

use std::array::from_fn;

use rand::Rng;

const LANES: usize = 4;
const ONE: u64 = 1.0_f64.to_bits();
const ALMOST_ONE: f64 = 1.0 - f64::EPSILON / 2.0;

/// The middle of one of 2^52 equal parts of the unit interval: never 0 or 1, with 1 − u exact.
#[inline]
pub(crate) fn midpoint(bits: u64) -> f64 {
    f64::from_bits(ONE | bits >> 12) - ALMOST_ONE
}

/// Each of the four words of state, for every lane.
pub(crate) struct Lanes([[u64; LANES]; 4]);

impl Lanes {
    pub(crate) fn seeded_by(generator: &mut impl Rng) -> Self {
        let lanes: [[u64; 4]; LANES] = from_fn(|_| from_fn(|_| generator.next_u64()));
        Self(from_fn(|word| lanes.map(|lane| lane[word])))
    }

    /// Makes uniforms, whose number is a multiple of four.
    #[allow(unsafe_code)]
    pub(crate) fn fill(&mut self, uniforms: &mut [f64]) {
        let (turns, rest) = uniforms.as_chunks_mut();
        debug_assert!(rest.is_empty());
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2") {
            // SAFETY: the function asks only that the processor has AVX2, as was just checked.
            return unsafe { self.fill_with_avx2(turns) };
        }
        self.fill_portably(turns);
    }

    fn fill_portably(&mut self, turns: &mut [[f64; LANES]]) {
        for lane in 0..LANES {
            let [mut a, mut b, mut c, mut d] = self.0.map(|word| word[lane]);
            for turn in &mut *turns {
                turn[lane] = midpoint(a.wrapping_add(d).rotate_left(23).wrapping_add(a));
                let (e, f) = (c ^ a, d ^ b);
                (a, b, c, d) = (a ^ f, b ^ e, e ^ b << 17, f.rotate_left(45));
            }
            self.0.iter_mut().zip([a, b, c, d]).for_each(|(word, value)| word[lane] = value);
        }
    }

    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2")]
    fn fill_with_avx2(&mut self, turns: &mut [[f64; LANES]]) {
        use std::arch::x86_64::{
            _mm256_add_epi64 as add, _mm256_extract_epi64 as lane, _mm256_or_si256 as or,
            _mm256_setr_epi64x, _mm256_slli_epi64 as left, _mm256_srli_epi64 as right,
            _mm256_xor_si256 as xor,
        };

        let load = |[a, b, c, d]: [u64; 4]| _mm256_setr_epi64x(a as _, b as _, c as _, d as _);
        let store =
            |v| [lane::<0>(v) as u64, lane::<1>(v) as _, lane::<2>(v) as _, lane::<3>(v) as _];
        let [a, b, c, d] = self.0;
        let (mut a, mut b, mut c, mut d) = (load(a), load(b), load(c), load(d));
        for turn in turns {
            let sum = add(a, d);
            *turn = store(add(or(left::<23>(sum), right::<41>(sum)), a)).map(midpoint);
            let (e, f) = (xor(c, a), xor(d, b));
            (a, b, c) = (xor(a, f), xor(b, e), xor(e, left::<17>(b)));
            d = or(left::<45>(f), right::<19>(f));
        }
        self.0 = [store(a), store(b), store(c), store(d)];
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand::rngs::Xoshiro256PlusPlus;

    use super::*;

    #[test]
    fn vector_and_plain_code_are_four_of_rands_generators_taking_turns() {
        let mut parent = Xoshiro256PlusPlus::from_seed([7; 32]);
        let [mut chosen, mut portable] = [(); 2].map(|()| Lanes::seeded_by(&mut parent.clone()));
        let mut theirs: [_; LANES] = from_fn(|_| Xoshiro256PlusPlus::from_rng(&mut parent));
        for _ in 0..3 {
            let expected: [f64; 64] = from_fn(|i| midpoint(theirs[i % LANES].next_u64()));
            let mut blocks = [[0.0; 64]; 2];
            chosen.fill(&mut blocks[0]);
            portable.fill_portably(blocks[1].as_chunks_mut().0);
            assert_eq!(blocks, [expected; 2]);
        }
    }

    #[test]
    fn a_uniform_is_never_0_or_1_and_mirrors_exactly() {
        assert_eq!(midpoint(0), 0.5_f64.powi(53));
        assert_eq!(midpoint(u64::MAX), 1.0 - midpoint(0));
    }
}
