//! A stream's generator, and the variates that it has made ahead.
//!
//! There is one position in the sequence, whoever draws. Beside the block of uniforms stand the
//! standard exponentials and normals at the same uniforms, each made for the whole block when it
//! is first asked for. They have no parameters, so every distribution on the stream shares them,
//! and draws can interleave in any order without waste.

use std::cell::{Cell, RefCell};

use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, SeedableRng};

use super::mrg32k3a::Mrg32k3a;
use crate::kernel::Standard;

/// So many draws are made one at a time, which spares a short-lived stream any buffer. After
/// that, a block is as long as all the draws before it, up to `LONGEST_BLOCK`.
const SINGLE_DRAWS: u16 = 16;
const LONGEST_BLOCK: u16 = 256;

pub(super) enum Generator {
    Xoshiro(Xoshiro256PlusPlus),
    Mrg32k3a(Mrg32k3a),
}

impl Generator {
    pub(super) fn seeded(seed: [u8; 32]) -> Self {
        Self::Xoshiro(Xoshiro256PlusPlus::from_seed(seed))
    }

    fn fill(&mut self, uniforms: &mut [f64], mirrored: bool) {
        match self {
            Self::Xoshiro(generator) => uniforms.fill_with(|| midpoint(generator.next_u64())),
            Self::Mrg32k3a(generator) => uniforms.fill_with(|| generator.uniform()),
        }
        if mirrored {
            uniforms.iter_mut().for_each(|u| *u = 1.0 - *u);
        }
    }
}

/// The middle of one of 2^52 equal parts of the unit interval: never 0 or 1, with 1 − u exact.
#[inline]
fn midpoint(bits: u64) -> f64 {
    f64::from_bits(1.0_f64.to_bits() | bits >> 12) - (1.0 - f64::EPSILON / 2.0)
}

pub(super) struct Blocks {
    /// The place in the blocks of the next draw.
    next: Cell<usize>,
    state: RefCell<State>,
}

struct State {
    /// One for each [`Standard`]: empty, or as long as the block of uniforms.
    blocks: [Vec<f64>; Standard::COUNT],
    generator: Generator,
    mirrored: bool,
    /// How many uniforms have been made, counted up to `LONGEST_BLOCK`.
    made: u16,
}

impl Blocks {
    pub(super) fn new(generator: Generator, mirrored: bool) -> Self {
        let state = State { blocks: Default::default(), generator, mirrored, made: 0 };
        Self { next: Cell::new(0), state: RefCell::new(state) }
    }

    /// The variate at the next uniform.
    #[inline]
    pub(super) fn take(&self, standard: Standard) -> f64 {
        let next = self.next.get();
        let ready = self.state.borrow_mut().blocks[standard as usize].get(next).copied();
        let Some(variate) = ready else { return self.make(standard) };
        self.next.set(next + 1);
        variate
    }

    #[cold]
    #[inline(never)]
    fn make(&self, standard: Standard) -> f64 {
        let State { blocks, generator, mirrored, made } = &mut *self.state.borrow_mut();
        if *made < SINGLE_DRAWS {
            *made += 1;
            let mut uniform = [0.0];
            generator.fill(&mut uniform, *mirrored);
            return standard.at(uniform[0]);
        }
        let [uniforms, derived @ ..] = blocks;
        if self.next.get() == uniforms.len() {
            uniforms.resize(usize::from(*made), 0.0);
            generator.fill(uniforms, *mirrored);
            derived.iter_mut().for_each(Vec::clear);
            *made = LONGEST_BLOCK.min(*made * 2);
            self.next.set(0);
        }
        if standard != Standard::Uniform {
            let variates = &mut derived[standard as usize - 1];
            variates.resize(uniforms.len(), 0.0);
            standard.fill(uniforms, variates);
        }
        blocks[standard as usize][self.next.replace(self.next.get() + 1)]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_uniform_is_never_0_or_1_and_mirrors_exactly() {
        assert_eq!(midpoint(0), 0.5_f64.powi(53));
        assert_eq!(midpoint(u64::MAX), 1.0 - midpoint(0));
    }
}
