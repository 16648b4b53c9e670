//! Where a stream's uniforms come from.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, SeedableRng};

use super::mrg32k3a::Mrg32k3a;
use crate::kernel::{Lanes, midpoint};

/// How many uniforms are made one at a time, before the first block. It is part of the default
/// sequence, so changing it changes every result.
pub(super) const SINGLE_DRAWS: u8 = 16;

/// The default sequence starts with one xoshiro256++, which is all that a short-lived stream
/// needs. After the single draws, that seeds four more, which take turns.
pub(super) enum Generator {
    Start(Xoshiro256PlusPlus),
    Lanes(Box<Lanes>),
    Mrg32k3a(Mrg32k3a),
}

impl Generator {
    pub(super) fn seeded(seed: [u8; 32]) -> Self {
        Self::Start(Xoshiro256PlusPlus::from_seed(seed))
    }

    /// One of the first [`SINGLE_DRAWS`] uniforms.
    pub(super) fn single(&mut self) -> f64 {
        match self {
            Self::Start(generator) => midpoint(generator.next_u64()),
            Self::Lanes(_) => unreachable!("single draws come before any block"),
            Self::Mrg32k3a(generator) => generator.uniform(),
        }
    }

    /// A later block, whose length is a multiple of four.
    pub(super) fn fill(&mut self, uniforms: &mut [f64]) {
        match self {
            Self::Start(generator) => {
                *self = Self::Lanes(Box::new(Lanes::seeded_by(generator)));
                self.fill(uniforms);
            }
            Self::Lanes(lanes) => lanes.fill(uniforms),
            Self::Mrg32k3a(generator) => uniforms.fill_with(|| generator.uniform()),
        }
    }
}
