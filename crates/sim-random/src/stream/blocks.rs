//! The variates that a stream has made ahead.
//!
//! There is one position in the sequence, whoever draws. Beside the block of uniforms stand the
//! standard exponentials and normals at the same uniforms, each made for the whole block when it
//! is first asked for. They have no parameters, so every distribution on the stream shares them,
//! and draws can interleave in any order without waste. The first lognormal `Random` on a stream gets
//! a block of its own in the same way. The length of a block changes no value.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::generator::{Generator, SINGLE_DRAWS};
use crate::kernel::{Exponent, Standard};

/// The first draws are made singly, which spares a short-lived stream any buffer. After those, each
/// block is twice as long as the last, within these lengths and the run's [`Allowance`].
const SHORTEST_BLOCK: usize = 32;
const LONGEST_BLOCK: usize = 256;

/// By how many values a run's blocks may exceed the shortest length, all together.
///
/// A long block pays only while it stays in the cache. The busiest streams ask first.
pub(super) struct Allowance(Cell<usize>);

impl Default for Allowance {
    fn default() -> Self {
        Self(Cell::new(256 * LONGEST_BLOCK))
    }
}

impl Allowance {
    /// The length of the block that follows one of `length`.
    #[inline]
    fn lengthen(&self, length: usize) -> usize {
        match self.0.get().checked_sub(length) {
            Some(left) if length < LONGEST_BLOCK => {
                self.0.set(left);
                SHORTEST_BLOCK.max(2 * length)
            }
            _ => length,
        }
    }
}

pub(super) struct Blocks {
    /// The place of the next draw, from the start of the blocks. Skips may take it past their end.
    next: Cell<u64>,
    state: RefCell<State>,
}

struct State {
    /// One for each [`Standard`]: empty, or as long as the block of uniforms.
    blocks: [Vec<f64>; Standard::COUNT],
    exponent: Option<Exponent>,
    generator: Generator,
    allowance: Rc<Allowance>,
    mirrored: bool,
    singles_left: u8,
}

impl Blocks {
    pub(super) fn new(generator: Generator, mirrored: bool, allowance: Rc<Allowance>) -> Self {
        let (blocks, singles_left) = (Default::default(), SINGLE_DRAWS);
        let state = State { blocks, exponent: None, generator, allowance, mirrored, singles_left };
        Self { next: Cell::new(0), state: RefCell::new(state) }
    }

    /// The variate at the next uniform.
    #[inline(always)]
    pub(super) fn take(&self, standard: Standard) -> f64 {
        let next = self.next.get();
        let place = usize::try_from(next).unwrap_or(usize::MAX);
        let ready = self.state.borrow_mut().blocks[standard as usize].get(place).copied();
        let Some(variate) = ready else { return self.make(standard) };
        self.next.set(next + 1);
        variate
    }

    /// Says whether the lognormal block has this exponent. The first to ask decides.
    pub(super) fn adopt(&self, exponent: Exponent) -> bool {
        *self.state.borrow_mut().exponent.get_or_insert(exponent) == exponent
    }

    /// Passes over the next uniform, which is made only if a later one is wanted.
    #[inline]
    pub(super) fn skip(&self) {
        self.next.set(self.next.get() + 1);
    }

    #[cold]
    #[inline(never)]
    fn make(&self, standard: Standard) -> f64 {
        let State { blocks, exponent, generator, allowance, mirrored, singles_left } =
            &mut *self.state.borrow_mut();
        let (mut next, exponent) = (self.next.get(), exponent.unwrap_or_default());
        while *singles_left > 0 {
            *singles_left -= 1;
            let u = generator.single();
            if next == 0 {
                self.next.set(0);
                return standard.at(if *mirrored { 1.0 - u } else { u }, exponent);
            }
            next -= 1;
        }
        let [uniforms, derived @ ..] = blocks;
        while let Some(beyond) = next.checked_sub(uniforms.len() as u64) {
            next = beyond;
            uniforms.resize(allowance.lengthen(uniforms.len()), 0.0);
            generator.fill(uniforms);
            if *mirrored {
                uniforms.iter_mut().for_each(|u| *u = 1.0 - *u);
            }
            derived.iter_mut().for_each(Vec::clear);
        }
        if standard != Standard::Uniform {
            let variates = &mut derived[standard as usize - 1];
            variates.resize(uniforms.len(), 0.0);
            standard.fill(uniforms, variates, exponent);
        }
        self.next.set(next + 1);
        blocks[standard as usize][next as usize]
    }
}

impl Drop for State {
    fn drop(&mut self) {
        let lent = self.blocks[Standard::Uniform as usize].len().saturating_sub(SHORTEST_BLOCK);
        self.allowance.0.set(self.allowance.0.get() + lent);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn many_streams_share_one_allowance_and_give_it_back() {
        let allowance = Rc::new(Allowance::default());
        let whole = allowance.0.get();
        let drawn = |_| {
            let blocks = Blocks::new(Generator::seeded([7; 32]), false, Rc::clone(&allowance));
            let draws: Vec<_> = (0..1000).map(|_| blocks.take(Standard::Exponential)).collect();
            (blocks, draws)
        };
        let streams: Vec<_> = (0..400).map(drawn).collect();
        let room = |at: usize| streams[at].0.state.borrow().blocks[0].capacity();
        assert_eq!((room(0), room(399)), (LONGEST_BLOCK, SHORTEST_BLOCK));
        assert!((0..400).map(room).sum::<usize>() <= 400 * SHORTEST_BLOCK + whole);
        assert!(streams.iter().all(|stream| stream.1 == streams[0].1));
        drop(streams);
        assert_eq!(allowance.0.get(), whole);
    }
}
