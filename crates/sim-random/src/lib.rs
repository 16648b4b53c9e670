//! Random streams, distributions and arrivals for the dwell simulation framework.
//!
//! A [`Stream`] is a sequence of uniforms that belongs to a run. A [`Distribution`] turns one
//! uniform into one value, by inverse transform. A [`Random`] joins the two, and [`Arrivals`]
//! starts processes at random times.
//!
//! All arithmetic is IEEE 754 or the `libm` crate's, never the platform's maths library, so that
//! a draw does not depend on the machine.

mod arrivals;
mod distributions;
mod error;
mod inverse;
mod kernel;
mod parse;
mod random;
mod stream;

pub use arrivals::{ArrivalTimes, Arrivals, RateTable};
pub use distributions::{
    Bernoulli, Beta, Binomial, Choice, Clamped, Constant, Dist, Distribution, Empirical, Erlang,
    Exponential, FromRand, Gamma, Geometric, LogLogistic, LogNormal, Mixture, NegativeBinomial,
    Normal, Numeric, Pareto, Pert, Poisson, Scalar, Triangular, Truncated, Uniform, UniformInt,
    Weibull,
};
pub use error::{ArgumentError, BadValue};
pub use parse::DistError;
pub use random::Random;
pub use stream::{Controls, Stream};
