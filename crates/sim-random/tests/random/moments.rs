//! Means, variances, and distributions that are derived from others.

use std::f64::consts::PI;

use sim_random::*;

use crate::support::*;

fn dist(text: &str) -> Dist {
    text.parse().unwrap()
}

#[test]
fn means_and_variances_are_those_of_the_textbook_by_formula_and_by_integral() {
    let cases = [
        ("uniform(2, 8)", 5.0, 3.0),
        ("triangular(1, 2, 6)", 3.0, 21.0 / 18.0),
        ("pert(0, 3, 12)", 4.0, 32.0 / 7.0),
        ("exponential(rate=4)", 0.25, 0.0625),
        ("erlang(stages=3, mean=6)", 6.0, 12.0),
        ("gamma(shape=0.5, scale=3)", 1.5, 4.5),
        ("weibull(shape=2, scale=2)", PI.sqrt(), 4.0 - PI),
        ("normal(mean=16, variance=3)", 16.0, 3.0),
        ("lognormal(mean=4, sd=9)", 4.0, 81.0),
        ("beta(2, 3)", 0.4, 0.04),
        ("pareto(shape=3, min=2)", 3.0, 3.0),
        ("loglogistic(shape=4, median=1)", PI / 8_f64.sqrt(), PI / 2.0 - PI * PI / 8.0),
        ("negative_binomial(size=0.5, mean=3)", 3.0, 21.0),
        ("bernoulli(0.25)", 0.25, 0.1875),
        ("uniform_int(1, 64)", 32.5, 4095.0 / 12.0),
        ("binomial(10, 0.2)", 2.0, 1.6),
        ("poisson(40)", 40.0, 40.0),
        ("geometric(0.25)", 3.0, 12.0),
        ("choice([5, 1], [1, 3])", 2.0, 3.0),
        ("empirical([1, 2, 6])", 3.0, 14.0 / 3.0),
        ("interpolated([0, 2, 4])", 2.0, 4.0 / 3.0),
        ("mixture([0, exponential(mean=2)], [1, 1])", 1.0, 3.0),
        ("uniform_int(1, 3).scaled(0.1).shifted(1)", 1.2, 0.02 / 3.0),
    ];
    for (text, mean, variance) in cases {
        for (dist, error) in [(dist(text), 1e-13), (dist(text).at_least(-1e9).into(), 1e-7)] {
            println!("{dist}");
            assert_close(dist.mean(), mean, error);
            assert_close(dist.variance(), variance, error);
        }
    }
}

#[test]
fn bounds_move_the_mean() {
    assert_close(dist("normal(mean=0, sd=1).truncated(min=0)").mean(), (2.0 / PI).sqrt(), 1e-8);
    assert_close(dist("normal(mean=0, sd=1).at_least(0)").mean(), (0.5 / PI).sqrt(), 1e-8);
    assert_close(dist("exponential(mean=1).at_most(2)").mean(), 1.0 - f64::exp(-2.0), 1e-9);
    assert_close(dist("pareto(shape=1, min=1).at_most(100)").mean(), 1.0 + f64::ln(100.0), 1e-9);
    assert_close(dist("pareto(shape=1.01, min=1).truncated(min=2)").mean(), 202.0, 1e-6);
}

#[test]
fn a_mean_is_known_only_if_it_is_a_finite_number() {
    assert_eq!(Exponential::mean(3.0).known_mean(), Some(3.0));
    assert_eq!(Choice::new([(1, 1.0), (5, 3.0)]).known_mean(), Some(4.0));
    assert_eq!(Choice::new([("a", 1.0)]).known_mean(), None);
    for text in ["inf", "pareto(shape=1, min=1)", "pareto(shape=1, min=1).at_least(2)"] {
        assert_eq!((dist(text).known_mean(), dist(text).mean()), (None, f64::INFINITY), "{text}");
    }
    assert_eq!(dist("pareto(shape=2, min=1)").variance(), f64::INFINITY);
}

#[test]
fn a_scaled_distribution_keeps_its_draws_and_its_steps() {
    let die = dist("uniform_int(1, 6)");
    let scaled = die.scaled(0.1);
    assert_eq!(scaled.to_string().parse(), Ok(scaled.clone()));
    let expected: Vec<_> = draws(die, 50).iter().map(|x| x * 0.1).collect();
    assert_eq!(draws(scaled.clone(), 50), expected);
    for face in 1..=6 {
        assert_eq!(scaled.cdf(f64::from(face) * 0.1), f64::from(face) / 6.0);
    }
}

#[test]
fn what_remains_is_the_rest_of_the_longer_stays() {
    let rest = Pareto::shape_min(3.0, 1.0).remaining(4.0);
    assert_eq!(rest.to_string().parse(), Ok(rest.clone()));
    assert_follows(draws(rest, 2000), |x| 1.0 - (4.0 / (4.0 + x)).powi(3), "the rest");
    assert_close(Empirical::new([1.0, 3.0, 4.0, 8.0]).remaining(3.0).mean(), 3.0, 1e-12);
}

#[test]
fn a_stay_that_has_outlasted_the_data_has_an_exponential_rest() {
    // The longest tenth are 19 and 20, which exceed 18 by 1.5 on average.
    let rest = Empirical::new((1..=20).map(f64::from)).remaining(25.0);
    assert_close(rest.cdf(1.5), 1.0 - f64::exp(-1.0), 1e-9);
    assert_close(dist("choice([2, 7])").remaining(7.0).mean(), 5.0, 1e-9);
    assert_close(Exponential::mean(2.0).remaining(1e6).mean(), 2.0, 1e-9);
    assert_eq!(Constant::new(5.0).remaining(6.0).mean(), 0.0);
}
