//! The vector kernel, which makes uniforms and standard variates in blocks.
//!
//! AVX2 is chosen at run time, and gives the same bits as the portable code.

mod elementary;
mod lanes;
mod variates;

pub(crate) use elementary::{exp, horner, ln};
pub(crate) use lanes::{Lanes, midpoint};
pub(crate) use variates::{Exponent, Standard, normal};
