//! The vector kernel, which makes uniforms and standard variates in blocks.
//!
//! AVX2 is chosen at run time, and gives the same bits as the plain code.

mod lanes;
mod variates;

pub(crate) use lanes::{Lanes, midpoint};
pub(crate) use variates::{Standard, horner, ln, normal};
