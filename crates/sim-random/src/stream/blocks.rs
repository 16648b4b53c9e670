//! The variates that a stream has made ahead.
//!
//! There is one position in the sequence, whoever draws. Beside the block of uniforms stand the
//! standard exponentials and normals at the same uniforms, each made for the whole block when it
//! is first asked for. They have no parameters, so every distribution on the stream shares them,
//! and draws can interleave in any order without waste.

use std::cell::{Cell, RefCell};

use super::generator::{Generator, SINGLE_DRAWS};
use crate::kernel::Standard;

/// The first draws are made singly, which spares a short-lived stream any buffer. After those, a
/// block is as long as all the draws before it, up to this.
const LONGEST_BLOCK: u16 = 256;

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
            let u = generator.single();
            return standard.at(if *mirrored { 1.0 - u } else { u });
        }
        let [uniforms, derived @ ..] = blocks;
        if self.next.get() == uniforms.len() {
            uniforms.resize(usize::from(*made), 0.0);
            generator.fill(uniforms);
            if *mirrored {
                uniforms.iter_mut().for_each(|u| *u = 1.0 - *u);
            }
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
