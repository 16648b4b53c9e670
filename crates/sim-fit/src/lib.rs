//! Distributions and arrival rates from data, for the dwell simulation framework.
//!
//! A [`Sample`] gives ranked [`Fits`], and timestamps give a [`RateFit`]. Models use this crate
//! through `dwell::fit`. All of it is seeded and uses `libm`, so the same data give the same fits
//! on any machine.

#![forbid(unsafe_code)]

mod bootstrap;
mod data;
mod error;
mod family;
mod model;
mod order;
mod rates;
mod results;
mod sample;
mod simplex;

pub use error::{FitError, FitWarning};
pub use rates::{Cycle, PeriodRate, RateFit};
pub use results::{Figures, Fit, Fits};
pub use sample::Sample;
