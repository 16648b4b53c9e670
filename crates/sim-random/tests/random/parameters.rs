//! A bad parameter stops the run, and says what and where.

use sim_random::*;

use crate::support::*;

const NAN: f64 = f64::NAN;
const INFINITY: f64 = f64::INFINITY;

#[track_caller]
fn refuses<T>(make: impl FnOnce() -> T, reason: &str) {
    let message = misuse_of(make);
    assert!(message.contains(reason) && message.contains(file!()), "{message}");
}

#[test]
fn constructors_name_the_parameter_and_the_callers_file() {
    refuses(|| Constant::new(NAN), "constant: value must be a number, not NaN");
    refuses(|| Uniform::new(3.0, 2.0), "uniform: max must be at least min (3), not 2");
    refuses(|| Uniform::new(-1e308, 1e308), "max - min must be finite");
    refuses(|| Triangular::new(1.0, 5.0, 3.0), "triangular: mode must be from 1 to 3, not 5");
    refuses(|| Pert::new(NAN, 2.0, 3.0), "pert: min must be finite");
    refuses(|| Exponential::mean(0.0), "exponential: mean must be above 0, not 0");
    refuses(|| Exponential::rate(INFINITY), "rate must be finite and above 0, not inf");
    refuses(|| Erlang::stages_mean(0, 1.0), "erlang: stages must be a whole number from 1");
    refuses(|| Gamma::shape_scale(1e11, 1.0), "shape must be from 0.0001 to 1e10, not 1e11");
    refuses(|| Gamma::mean_sd(1.0, 1e3), "the shape, (mean / sd)^2, must be");
    refuses(|| Weibull::shape_scale(1.0, -1.0), "weibull: scale");
    refuses(|| Normal::mean_variance(0.0, -1.0), "normal: variance must be 0 or more");
    refuses(|| LogNormal::mean_sd(-1.0, 1.0), "lognormal: mean");
    refuses(|| LogNormal::mu_sigma(1000.0, 1.0), "the median, e^mu,");
    refuses(|| Beta::new(1.0, 0.0), "beta: beta");
    refuses(|| Pareto::shape_min(0.0, 1.0), "pareto: shape");
    refuses(|| Bernoulli::new(12.0), "bernoulli: p must be from 0 to 1, not 12");
    refuses(|| UniformInt::new(6, 1), "uniform_int: max");
    refuses(|| Binomial::new(5, -0.1), "binomial: p");
    refuses(|| Poisson::mean(-1.0), "poisson: mean");
    refuses(|| Geometric::new(0.0), "geometric: p");
    refuses(|| Choice::new([('a', 1.0), ('b', -1.0)]), "choice, row 2: weight must be 0 or more");
    refuses(|| Choice::new([('a', 0.0)]), "the sum of the weights must be above 0");
    refuses(|| Empirical::new([]), "empirical needs at least one row");
    refuses(|| Mixture::new([(1.0, NAN)]), "mixture, row 1: weight");
    refuses(|| RateTable::steps(0.0, [1.0]), "the length of a step must be above 0");
    refuses(|| RateTable::steps(60.0, [1.0, 2.0]).repeat_every(100.0), "last period (120)");
    refuses(|| ArrivalTimes::new([2.0, 1.0]), "row 2: the time must be at least the one before");
}

#[test]
fn bounds_must_leave_something_to_draw() {
    let unit = Uniform::new(0.0, 1.0);
    refuses(|| unit.truncated(2.0..), "uniform(min=0, max=1).truncated(min=2) has no probability");
    refuses(|| unit.truncated(0.8..0.2), "no probability");
    refuses(|| unit.truncated(NAN..), "a bound must be a number");
    refuses(|| unit.at_least(NAN), "at_least");
    refuses(|| unit.at_least(0.8).at_most(0.2), "at_most: the limit must be from 0.8");
    refuses(|| unit.quantile(1.0), "above 0 and below 1");
}

#[test]
#[should_panic(expected = "mean must be above 0")]
fn outside_a_run_a_bad_parameter_panics() {
    let _ = Exponential::mean(-1.0);
}

#[test]
fn fallible_constructors_say_which_row_is_wrong() {
    let row = |error| match error {
        ArgumentError::Row { index, .. } => index,
        other => panic!("{other}"),
    };
    assert_eq!(row(Empirical::try_new([1.0, 2.0, NAN]).unwrap_err()), 2);
    assert_eq!(row(ArrivalTimes::try_new([-1.0]).unwrap_err()), 0);
    assert_eq!(row(Choice::try_new([(1, 1.0), (2, INFINITY)]).unwrap_err()), 1);
    for second in [(0.5..2.0, 1.0), (1.0..1.0, 1.0), (1.0..2.0, -1.0), (1.0..INFINITY, 1.0)] {
        assert_eq!(row(RateTable::try_new([(0.0..1.0, 1.0), second]).unwrap_err()), 1);
    }
}
