//! The distributions that can be read by name.

use crate::distributions::*;

/// Every form whose parameters are single numbers, and not lists.
pub(super) static FORMS: &[&(dyn Written + Sync)] = &[
    &Constant::FORM,
    &Uniform::FORM,
    &Triangular::FORM,
    &Pert::FORM,
    &Exponential::MEAN,
    &Exponential::RATE,
    &Erlang::FORM,
    &Gamma::SHAPE_SCALE,
    &Gamma::SHAPE_RATE,
    &Gamma::MEAN_SD,
    &Weibull::FORM,
    &Normal::MEAN_SD,
    &Normal::MEAN_VARIANCE,
    &LogNormal::MEAN_SD,
    &LogNormal::MEAN_VARIANCE,
    &LogNormal::MU_SIGMA,
    &Beta::UNIT,
    &Beta::STRETCHED,
    &Pareto::FORM,
    &LogLogistic::FORM,
    &Bernoulli::FORM,
    &UniformInt::<i64>::FORM,
    &Binomial::FORM,
    &Poisson::FORM,
    &Geometric::FORM,
    &NegativeBinomial::FORM,
];
