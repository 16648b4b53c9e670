//! The distributions.

mod beta;
mod bounded;
mod choice;
mod counts;
mod discrete;
mod dist;
mod empirical;
mod exponential;
mod form;
mod from_rand;
mod gamma;
mod mixture;
mod normal;
mod shortcut;
mod traits;
mod uniform;

pub use self::beta::{Beta, Pert};
pub(crate) use self::bounded::BOUND_KEYS;
pub use self::bounded::{Clamped, Truncated};
pub use self::choice::Choice;
pub use self::counts::{Binomial, Poisson};
pub use self::discrete::{Bernoulli, Geometric, UniformInt};
pub use self::dist::Dist;
pub use self::empirical::Empirical;
pub use self::exponential::{Exponential, Pareto, Weibull};
pub(crate) use self::form::Written;
pub use self::from_rand::FromRand;
pub use self::gamma::{Erlang, Gamma};
pub use self::mixture::Mixture;
pub use self::normal::{LogNormal, Normal};
use self::shortcut::Scaled;
pub(crate) use self::shortcut::{Shortcut, cast};
pub use self::traits::{Distribution, Numeric, Scalar};
pub use self::uniform::{Constant, Triangular, Uniform};
