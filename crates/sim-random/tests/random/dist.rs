//! Distributions and tables in parameter files.

use serde::{Deserialize, Serialize};
use sim_random::*;

use crate::support::*;

#[derive(Debug, Deserialize)]
struct Service {
    service: Dist,
}

fn from_toml(value: &str) -> Result<Dist, toml::de::Error> {
    toml::from_str::<Service>(&format!("\nservice = {value}")).map(|params| params.service)
}

fn every_kind() -> Vec<(Dist, &'static str)> {
    let short = Exponential::mean(1.0);
    vec![
        (Constant::new(f64::INFINITY).into(), "constant(value=inf)"),
        (Uniform::new(-0.1, 1e300).into(), "uniform(min=-0.1, max=1e300)"),
        (Triangular::new(8.0, 12.0, 15.0).into(), "triangular(min=8, mode=12, max=15)"),
        (Pert::new(8.0, 12.0, 15.0).into(), "pert(min=8, mode=12, max=15)"),
        (Exponential::mean(1.0 / 3.0).into(), "exponential(mean=0.3333333333333333)"),
        (Exponential::rate(1e-7).into(), "exponential(rate=1e-7)"),
        (Erlang::stages_mean(3, 6.0).into(), "erlang(stages=3, mean=6)"),
        (Gamma::shape_scale(2.0, 3.0).into(), "gamma(shape=2, scale=3)"),
        (Gamma::shape_rate(2.0, 3.0).into(), "gamma(shape=2, rate=3)"),
        (Gamma::mean_sd(2.0, 3.0).into(), "gamma(mean=2, sd=3)"),
        (Weibull::shape_scale(2.0, 3.0).into(), "weibull(shape=2, scale=3)"),
        (Normal::mean_sd(2.0, 3.0).into(), "normal(mean=2, sd=3)"),
        (Normal::mean_variance(2.0, 3.0).into(), "normal(mean=2, variance=3)"),
        (LogNormal::mean_sd(2.0, 3.0).into(), "lognormal(mean=2, sd=3)"),
        (LogNormal::mean_variance(2.0, 3.0).into(), "lognormal(mean=2, variance=3)"),
        (LogNormal::mu_sigma(2.0, 3.0).into(), "lognormal(mu=2, sigma=3)"),
        (Beta::new(2.0, 3.0).into(), "beta(alpha=2, beta=3)"),
        (Beta::between(2.0, 3.0, 4.0, 5.0).into(), "beta(alpha=2, beta=3, min=4, max=5)"),
        (Pareto::shape_min(2.0, 3.0).into(), "pareto(shape=2, min=3)"),
        (Bernoulli::new(0.5).into(), "bernoulli(p=0.5)"),
        (UniformInt::new(-1, 6).into(), "uniform_int(min=-1, max=6)"),
        (Binomial::new(10, 0.5).into(), "binomial(trials=10, p=0.5)"),
        (Poisson::mean(4.0).truncated(1..9).into(), "poisson(mean=4).truncated(min=1, below=9)"),
        (Geometric::new(0.5).at_most(3).into(), "geometric(p=0.5).at_most(3)"),
        (Choice::new([(5, 1.0), (3, 3.0)]).into(), "choice(values=[5, 3], weights=[1, 3])"),
        (Empirical::new([2.0, 1.0]).into(), "empirical(values=[1, 2])"),
        (Empirical::new([2.0, 1.0]).interpolated().into(), "interpolated(values=[1, 2])"),
        (
            Mixture::new([(Dist::from(short.at_least(0.5)), 2.0), (7.0.into(), 1.0)]).into(),
            "mixture(parts=[exponential(mean=1).at_least(0.5), constant(value=7)], weights=[2, 1])",
        ),
    ]
}

#[test]
fn every_kind_is_written_as_a_short_text_and_read_back() {
    for (dist, text) in every_kind() {
        let json = serde_json::to_string(&dist).unwrap();
        assert_eq!(json, format!("\"{text}\""));
        let read: Dist = serde_json::from_str(&json).unwrap();
        assert_eq!(draws(read, 20), draws(dist, 20), "{text}");
    }
}

#[test]
fn every_kind_takes_exactly_one_uniform() {
    let fourth = draws(Uniform::new(0.0, 1.0), 4)[3];
    for (dist, text) in every_kind() {
        let next = in_run(|| {
            let random = Random::new(STREAM, dist);
            for _ in 0..3 {
                random.draw();
            }
            Stream::named(STREAM).uniform()
        });
        assert_eq!(next, fourth, "{text}");
    }
}

#[test]
fn every_cdf_rises_from_0_to_1_over_all_numbers() {
    let sizes = [5e-324, 1e-300, 1e-9, 0.5, 1.0, 4.5, 13.0, 1e9, 1e15, 1e305, f64::INFINITY];
    for (dist, text) in every_kind() {
        let points = sizes.iter().rev().map(|x| -x).chain([0.0]).chain(sizes);
        let cdf: Vec<_> = points.map(|x| dist.cdf(x)).collect();
        assert!(cdf.is_sorted() && cdf[0] == 0.0 && cdf[22] == 1.0, "{text}: {cdf:?}");
    }
}

#[test]
fn it_is_read_as_people_write_it() {
    let exam = "normal(mean=16, sd=2).truncated(above=0).at_most(20)";
    for (written, meaning) in [
        ("5", "constant(value=5)"),
        ("2.5", "constant(value=2.5)"),
        ("' 2.5 '", "constant(value=2.5)"),
        ("'Uniform(2,3)'", "uniform(min=2, max=3)"),
        ("'triangular( 8 , 12 , max = 1.5e1, )'", "triangular(min=8, mode=12, max=15)"),
        ("'Log_Normal(SD=2,\u{a0}Mean=+5)'", "lognormal(mean=5, sd=2)"),
        ("'choice([3, 5])'", "choice(values=[3, 5], weights=[1, 1])"),
        ("'normal(mean=16, sd=2) .truncated(above=0) .at_most(20)'", exam),
        ("{ type = 'normal', mean = 16, sd = 2, at_most = 20, truncated = { above = 0 } }", exam),
        (
            "{ type = 'mixture', weights = [1, 2, 3], parts = [0, 'poisson(4)', { type = 'bernoulli', p = 1 }] }",
            "mixture(parts=[constant(value=0), poisson(mean=4), bernoulli(p=1)], weights=[1, 2, 3])",
        ),
    ] {
        assert_eq!(from_toml(written).unwrap().to_string(), meaning);
    }
}

#[test]
fn a_mistake_is_an_error_that_names_its_cause_and_line() {
    for (written, cause) in [
        ("'exponential(mean=-3)'", "exponential: mean must be above 0, not -3"),
        ("'exponential(3)'", "expected exponential(mean=…) or exponential(rate=…)"),
        ("'normal(16, 3)'", "normal(mean=…, sd=…) or normal(mean=…, variance=…)"),
        ("'normal(mean=1, std=2)'", "but found normal(mean=…, std=…)"),
        ("'normal(mean=1, mean=2)'", "but found normal(mean=…, mean=…)"),
        ("'exponential(mean=1, rate=1)'", "but found exponential(mean=…, rate=…)"),
        ("'expo(mean=1)'", "`expo` is not one of constant, uniform"),
        (
            "'poisson(4).atmost(3).floor(1)'",
            "`floor` is not one of scaled, shifted, truncated, at_least, at_most",
        ),
        ("'poisson(4).truncated(1, 5)'", "`min` or `above`"),
        ("'poisson(4).truncated(min=1, above=2)'", "`min` or `above`"),
        ("'poisson(4).truncated(min=1.2, max=1.8)'", "no probability"),
        ("'binomial(2.5, 0.5)'", "trials must be a whole number"),
        ("'exponential(mean=2,5)'", "(decimals take a point) at character 20"),
        ("'2,5'", "decimals take a point"),
        ("'90%'", "with no percentage"),
        ("'empirical([1,5, 2,5])'", "a decimal point"),
        ("'uniform(1; 2)'", "expected `,` or `)` at character 10"),
        ("'uniform(1, 2'", "but found the end"),
        ("'uniform(1, 2) min'", "but found `min`"),
        ("''", "such as exponential(mean=3)"),
        ("'choice([1, 2], [1])'", "expected 2 weights, but found 1"),
        ("'choice([1, nan])'", "row 2: value must be a number"),
        ("nan", "must be a number"),
        ("true", "a number, or a distribution"),
        ("[1, 2]", "inside empirical"),
        ("{ mean = 3 }", "`type`"),
        ("{ type = 'poisson', mean = 'four' }", "`mean` must be a number"),
    ] {
        let message = from_toml(written).unwrap_err().to_string();
        assert!(message.contains(cause) && message.contains("line 2"), "{written}: {message}");
    }
}

#[test]
fn endless_nesting_is_refused() {
    for text in ["[".repeat(100_000), format!("poisson(4){}", ".at_least(1)".repeat(100_000))] {
        assert!(text.parse::<Dist>().unwrap_err().to_string().contains("at most 16"));
    }
}

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
struct Params {
    service: Dist,
    observed: Empirical,
    smooth: Empirical,
    bookings: ArrivalTimes,
    demand: RateTable,
}

#[test]
fn parameters_cross_threads_and_formats() {
    let text = "
        service = 'gamma(shape=2, scale=3)'
        observed = [3, 1.5]
        smooth = { type = 'interpolated', values = [1, 2] }
        bookings = [0, 15]
        demand = { per = 60, repeat_every = 1440, periods = [{ from = 480, to = 720, rate = 12 }] }
    ";
    let expected = Params {
        service: Gamma::shape_scale(2.0, 3.0).into(),
        observed: Empirical::new([1.5, 3.0]),
        smooth: Empirical::new([1.0, 2.0]).interpolated(),
        bookings: ArrivalTimes::new([0.0, 15.0]),
        demand: RateTable::new([(480.0..720.0, 12.0)]).per(60.0).repeat_every(1440.0),
    };
    let read: Params = std::thread::spawn(|| toml::from_str(text).unwrap()).join().unwrap();
    assert_eq!(read, expected);
    let json = std::thread::scope(|s| s.spawn(|| serde_json::to_string(&read)).join()).unwrap();
    assert_eq!(serde_json::from_str::<Params>(&json.unwrap()).unwrap(), expected);
    assert_eq!(toml::from_str::<Params>(&toml::to_string(&read).unwrap()).unwrap(), expected);

    for (right, wrong, cause) in [
        ("rate = 12", "rate = -12", "rate table, row 1: the rate must be 0 or more"),
        ("repeat_every", "repeat", "unknown field `repeat`"),
        ("[0, 15]", "[15, 0]", "arrival times, row 2"),
        ("[3, 1.5]", "[]", "at least one row"),
    ] {
        let message =
            toml::from_str::<Params>(&text.replace(right, wrong)).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}
