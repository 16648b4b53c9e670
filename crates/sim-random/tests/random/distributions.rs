//! Every distribution against statrs's CDF.

use sim_random::*;
use statrs::distribution::{self as theory, ContinuousCDF, DiscreteCDF};

use crate::support::*;

/// An even grid, and both tails down to 1e-12.
fn probabilities() -> impl Iterator<Item = f64> {
    let tails = (2..=24).map(|i| 10_f64.powf(-f64::from(i) / 2.0)).flat_map(|p| [p, 1.0 - p]);
    (1..199).map(|i| f64::from(i) / 199.0).chain(tails)
}

/// The true quantile lies within a relative `error` of ours, and the CDF and the draws agree too.
fn check_continuous(
    ours: impl Numeric<Number = f64>,
    theory: impl ContinuousCDF<f64, f64>,
    error: f64,
) {
    for p in probabilities() {
        let x = ours.quantile(p);
        let margin = (x.abs() * error).max(1e-300);
        let (low, high) = (x - margin, x + margin);
        // statrs's own functions are good to about 1e-10, and some subtract from 1.
        let is_between = |low: f64, p: f64, high: f64| {
            let slack = 1e-9 * p + 3e-16;
            low - slack <= p && p <= high + slack
        };
        let holds = if p < 0.5 {
            is_between(theory.cdf(low), p, theory.cdf(high))
        } else {
            is_between(theory.sf(high), 1.0 - p, theory.sf(low))
        };
        assert!(holds, "{ours} gives {x} at {p}");
        assert!((ours.cdf(x) - theory.cdf(x)).abs() < 1e-9, "the CDF of {ours} at {x}");
    }
    check_draws(ours, |x| theory.cdf(x));
}

fn check_discrete<D: Numeric<Number = usize>>(ours: D, theory: impl DiscreteCDF<u64, f64>) {
    // Twice, because a table takes over from the search after some draws.
    for p in probabilities().chain(probabilities()) {
        let k = ours.quantile(p) as u64;
        let reaches = |k| if p < 0.5 { theory.cdf(k) >= p } else { theory.sf(k) <= 1.0 - p };
        assert!(reaches(k) && (k == 0 || !reaches(k - 1)), "{ours} gives {k} at {p}");
        assert!((ours.cdf(k as f64 + 0.5) - theory.cdf(k)).abs() < 1e-9, "{ours} at {k}");
    }
    check_draws(ours, |x| if x < 0.0 { 0.0 } else { theory.cdf(x as u64) });
}

/// Each draw is the quantile at one uniform, and together they follow the CDF.
fn check_draws(ours: impl Numeric, cdf: impl Fn(f64) -> f64) {
    let name = ours.to_string();
    let quantiles: Vec<_> = draws(Uniform::new(0.0, 1.0), 2000)
        .into_iter()
        .map(|u| ours.quantile(u).to_f64())
        .collect();
    let drawn: Vec<_> = draws(ours, 2000).into_iter().map(Scalar::to_f64).collect();
    drawn.iter().zip(quantiles).for_each(|(&x, quantile)| assert_close(x, quantile, 1e-13));
    assert_follows(drawn, cdf, &name);
}

#[test]
fn uniform_and_triangular() {
    check_continuous(Uniform::new(-2.0, 7.5), theory::Uniform::new(-2.0, 7.5).unwrap(), 1e-14);
    for (min, mode, max) in [(8.0, 12.0, 15.0), (1.0, 1.0, 2.0), (-3.0, -1.0, -1.0)] {
        let theory = theory::Triangular::new(min, max, mode).unwrap();
        check_continuous(Triangular::new(min, mode, max), theory, 1e-14);
    }
}

#[test]
fn exponential_weibull_and_pareto() {
    check_continuous(Exponential::mean(4.0), theory::Exp::new(0.25).unwrap(), 1e-14);
    check_continuous(Exponential::rate(1e-9), theory::Exp::new(1e-9).unwrap(), 1e-14);
    for shape in [0.1, 0.5, 1.0, 3.5, 50.0] {
        let theory = theory::Weibull::new(shape, 2.0).unwrap();
        check_continuous(Weibull::shape_scale(shape, 2.0), theory, 1e-13);
        let theory = theory::Pareto::new(2.0, shape).unwrap();
        check_continuous(Pareto::shape_min(shape, 2.0), theory, 1e-13);
    }
}

#[test]
fn normal_and_lognormal() {
    check_continuous(Normal::mean_sd(0.0, 3.0), theory::Normal::new(0.0, 3.0).unwrap(), 1.2e-9);
    let theory = theory::Normal::new(16.0, 2.0).unwrap();
    check_continuous(Normal::mean_variance(16.0, 4.0), theory, 1e-8);
    let theory = theory::LogNormal::new(-1.0, 2.5).unwrap();
    check_continuous(LogNormal::mu_sigma(-1.0, 2.5), theory, 1.2e-9 * 2.5 * 7.1);
}

#[test]
fn a_lognormals_moments_are_those_of_the_value_itself() {
    use statrs::statistics::Distribution as _;

    let variance = (1.0_f64 + 64.0 / (38.0 * 38.0)).ln();
    let theory = theory::LogNormal::new(38_f64.ln() - variance / 2.0, variance.sqrt()).unwrap();
    assert_close(theory.mean().unwrap(), 38.0, 1e-12);
    assert_close(theory.std_dev().unwrap(), 8.0, 1e-12);
    check_continuous(LogNormal::mean_sd(38.0, 8.0), theory, 1e-8);
    check_continuous(LogNormal::mean_variance(38.0, 64.0), theory, 1e-8);
}

#[test]
fn gamma_and_erlang() {
    let theory = |shape, rate| theory::Gamma::new(shape, rate).unwrap();
    for shape in [0.05, 0.5, 1.0, 2.5, 40.0, 5000.0] {
        check_continuous(Gamma::shape_scale(shape, 4.0), theory(shape, 0.25), 1e-10);
    }
    check_continuous(Gamma::shape_rate(2.0, 4.0), theory(2.0, 4.0), 1e-10);
    check_continuous(Gamma::mean_sd(6.0, 2.0), theory(9.0, 1.5), 1e-10);
    check_continuous(Erlang::stages_mean(3, 12.0), theory(3.0, 0.25), 1e-10);
}

#[test]
fn beta_and_pert() {
    let theory = |a, b| theory::Beta::new(a, b).unwrap();
    for (a, b) in [(1.0, 1.0), (2.0, 5.0), (0.05, 3.0), (0.5, 1.5), (300.0, 2.0), (400.0, 900.0)] {
        check_continuous(Beta::new(a, b), theory(a, b), 1e-10);
    }
    check_continuous(Pert::new(0.0, 0.25, 1.0), theory(2.0, 4.0), 1e-10);
    check_continuous(Pert::new(0.0, 0.0, 1.0), theory(1.0, 5.0), 1e-10);
    for p in probabilities() {
        let expected = 10.0 + 20.0 * Beta::new(2.0, 4.0).quantile(p);
        assert_eq!(Pert::new(10.0, 15.0, 30.0).quantile(p), expected);
        assert_eq!(Beta::between(2.0, 4.0, 10.0, 30.0).quantile(p), expected);
    }
}

#[test]
fn binomial_and_poisson() {
    for (trials, p) in [(1, 0.3), (100, 0.8), (20, 0.001), (1000, 0.999), (5000, 0.4)] {
        check_discrete(Binomial::new(trials, p), theory::Binomial::new(p, trials as u64).unwrap());
    }
    for mean in [0.001, 0.7, 4.0, 75.0, 3000.0] {
        check_discrete(Poisson::mean(mean), theory::Poisson::new(mean).unwrap());
    }
}

#[test]
fn geometric_counts_from_0_and_truncated_from_1() {
    for p in [0.003, 0.3, 0.95] {
        let trials = theory::Geometric::new(p).unwrap();
        check_discrete(Geometric::new(p).truncated(1..), trials);
        check_draws(Geometric::new(p), |x| trials.cdf((x.floor() + 1.0) as u64));
    }
}

#[test]
fn integer_uniform_includes_both_ends() {
    let theory = theory::DiscreteUniform::new(-3, 4).unwrap();
    check_draws(UniformInt::new(-3, 4), |x| theory.cdf(x.floor() as i64));
    let die = UniformInt::new(1, 6);
    assert_eq!([1e-300, 0.5, 0.5001, 1.0_f64.next_down()].map(|p| die.quantile(p)), [1, 3, 4, 6]);
}

#[test]
fn bernoulli() {
    for p in [0.0, 0.12, 1.0] {
        let theory = theory::Bernoulli::new(p).unwrap();
        let drawn = draws(Dist::from(Bernoulli::new(p)), 20_000);
        assert_follows(drawn, |x| if x < 0.0 { 0.0 } else { theory.cdf(x as u64) }, "bernoulli");
    }
    assert_eq!([0.7, 0.8].map(|p| Bernoulli::new(0.25).quantile(p)), [false, true]);
}

#[test]
fn a_choice_follows_its_weights_and_never_takes_a_zero() {
    let weights = [0.0, 3.0, 0.0, 1.0, 6.0, 0.0];
    let theory = theory::Categorical::new(&weights).unwrap();
    let drawn = draws(Choice::new((0..6).map(f64::from).zip(weights)), 20_000);
    assert!(drawn.iter().all(|&x| weights[x as usize] > 0.0));
    assert_follows(drawn, |x| theory.cdf(x as u64), "choice");
}

#[test]
fn a_choice_of_numbers_draws_the_same_as_a_dist_and_has_a_cdf() {
    let choice = Choice::new([(5.0, 1.0), (9.0, 0.0), (3.0, 3.0)]);
    let dist = Dist::from(choice.clone());
    assert_eq!([2.0, 3.0, 4.0, 5.0].map(|x| dist.cdf(x)), [0.0, 0.75, 0.75, 1.0]);
    assert_eq!([0.75, 0.76].map(|p| dist.quantile(p)), [3.0, 5.0]);
    assert_eq!(draws(dist, 200), draws(choice, 200));
}

#[test]
fn empirical_data_is_resampled_or_interpolated() {
    let data = [7.0, 3.0, 4.0, 12.0, 4.0];
    let theory: theory::Empirical = data.into_iter().collect();
    check_draws(Empirical::new(data), |x| theory.cdf(x));

    let smooth = Empirical::new(data).interpolated();
    assert_eq!([0.125, 0.3, 0.625, 0.875].map(|p| smooth.quantile(p)), [3.5, 4.0, 5.5, 9.5]);
    assert_eq!([2.0, 3.5, 4.0, 9.5, 12.0].map(|x| smooth.cdf(x)), [0.0, 0.125, 0.5, 0.875, 1.0]);
}

#[test]
fn a_mixture_inverts_the_blended_cdf() {
    let (fast, slow) = (theory::Exp::new(1.0).unwrap(), theory::Gamma::new(9.0, 0.5).unwrap());
    let cdf = |x| 0.8 * fast.cdf(x) + 0.2 * slow.cdf(x);
    let mixture = Mixture::new([
        (Dist::from(Exponential::mean(1.0)), 4.0),
        (Dist::from(Gamma::shape_scale(9.0, 2.0)), 1.0),
    ]);
    for p in probabilities() {
        let x = mixture.quantile(p);
        assert!((cdf(x) - p).abs() < 1e-10, "{x} at {p}");
    }
    check_draws(mixture, cdf);
}

#[test]
fn a_mixture_keeps_its_atoms_and_its_gaps() {
    let mixture = Mixture::new([
        (Dist::from(0.0), 0.3),
        (Dist::from(Uniform::new(10.0, 20.0)), 0.6),
        (Dist::from(f64::INFINITY), 0.1),
    ]);
    for p in probabilities().chain([0.3 - 1e-9, 0.3 + 1e-9, 0.9 - 1e-9, 0.9 + 1e-9]) {
        match p {
            ..=0.3 => assert_eq!(mixture.quantile(p), 0.0),
            ..=0.9 => assert_close(mixture.quantile(p), 10.0 + (p - 0.3) / 0.06, 1e-10),
            _ => assert_eq!(mixture.quantile(p), f64::INFINITY),
        }
    }
}

#[test]
fn truncation_rescales_and_clamping_piles_up() {
    let normal = theory::Normal::new(1.0, 2.0).unwrap();
    let ours = Normal::mean_sd(1.0, 2.0);
    let (low, high) = (normal.cdf(0.0), normal.cdf(4.0));
    let truncated = |x| ((normal.cdf(x) - low) / (high - low)).clamp(0.0, 1.0);
    assert_close(ours.truncated(0.0..4.0).cdf(3.0), truncated(3.0), 1e-9);
    check_draws(ours.truncated(0.0..4.0), truncated);
    let clamped = |x| if (0.0..4.0).contains(&x) { normal.cdf(x) } else { f64::from(x >= 4.0) };
    check_draws(ours.at_least(0.0).at_most(4.0), clamped);
}

#[test]
fn a_discrete_truncation_honours_open_and_closed_ends() {
    let ends = |d: Dist| [1e-300, 1.0_f64.next_down()].map(|p| d.quantile(p));
    assert_eq!(ends(Poisson::mean(4.0).truncated(2..6).into()), [2.0, 5.0]);
    assert_eq!(ends(Poisson::mean(4.0).truncated(2..=6).into()), [2.0, 6.0]);
    assert_eq!(ends(Dist::from(Poisson::mean(4.0)).truncated(1.5..6.5).into()), [2.0, 6.0]);
    // P(2) : P(3) = 3 : 4.
    assert_close(Poisson::mean(4.0).truncated(2..=3).cdf(2.0), 3.0 / 7.0, 1e-14);
}

#[test]
fn a_distribution_with_no_spread_is_a_constant() {
    let all: [Dist; 11] = [
        Constant::new(5.0).into(),
        Uniform::new(5.0, 5.0).into(),
        Triangular::new(5.0, 5.0, 5.0).into(),
        Pert::new(5.0, 5.0, 5.0).into(),
        Normal::mean_sd(5.0, 0.0).into(),
        LogNormal::mean_sd(5.0, 0.0).into(),
        UniformInt::new(5, 5).into(),
        Binomial::new(5, 1.0).into(),
        Empirical::new([5.0]).interpolated().into(),
        Poisson::mean(0.0).at_least(5).into(),
        Geometric::new(1.0).at_least(5).into(),
    ];
    for dist in all {
        assert_eq!([4.999, 5.0].map(|x| dist.cdf(x)), [0.0, 1.0], "{dist}");
        assert_eq!(draws(dist.clone(), 100), [5.0; 100], "{dist}");
    }
}
