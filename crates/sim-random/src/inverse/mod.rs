//! Inverting a CDF that has no closed-form inverse, and making a repeated draw cheap.
//!
//! A table only ever holds what follows from the distribution's parameters, so a value does not
//! depend on which draws, runs or threads came before.

mod curve;
mod lazy;
mod special;
mod steps;
mod tails;

pub(crate) use curve::{Curve, least_reaching};
pub(crate) use lazy::{Key, Lazy};
pub(crate) use special::{
    LARGEST_SHAPE, SHAPE, beta_quantile, beta_tails, gamma_quantile, gamma_tails,
};
pub(crate) use steps::{Counts, Steps};
pub(crate) use tails::Tails;
