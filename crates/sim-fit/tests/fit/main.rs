//! Fits to samples of known distributions and rates.

mod rates;

use sim_core::{Executor, Settings, Weekday};
use sim_fit::{Fit, FitError, FitWarning, Fits, Sample};
use sim_random::{Dist, Numeric, Random};

fn draws(dist: &str, stream: &str, count: usize) -> Vec<f64> {
    let run = Executor::new(Settings::default(), async {}).unwrap().enter(|| {
        let random = Random::new(stream, dist.parse::<Dist>().unwrap());
        (0..count).map(|_| random.draw()).collect()
    });
    run.unwrap()
}

fn family<'a>(fits: &'a Fits, name: &str) -> &'a Fit {
    fits.fits.iter().find(|fit| fit.family == name).unwrap()
}

/// Checks the family, and that the CDF is within KS's 0.1% point for a sample of `count`.
#[track_caller]
fn assert_recovers(sample: &Sample, truth: &str, count: f64) {
    let (best, dist) = (sample.best().unwrap(), truth.parse::<Dist>().unwrap());
    assert_eq!(best.to_string().split('(').next(), truth.split('(').next(), "{best} for {truth}");
    assert_eq!(best.to_string().parse(), Ok(best.clone()));
    for x in (1..100).map(|percent| dist.quantile(f64::from(percent) / 100.0)) {
        assert!((best.cdf(x) - dist.cdf(x)).abs() < 1.95 / count.sqrt(), "{best} for {truth}");
    }
}

#[test]
fn each_family_is_recovered_from_a_large_sample() {
    for truth in [
        "gamma(shape=3, scale=2)",
        "weibull(shape=0.6, scale=1e-4)",
        "lognormal(mu=8, sigma=1)",
        "loglogistic(shape=3, median=5)",
        "pareto(shape=1.5, min=2)",
        "normal(mean=-1, sd=3)",
        "triangular(2, 3, 9)",
        "uniform(2, 9)",
        "beta(2, 0.8)",
        "mixture([0, lognormal(mu=1, sigma=0.7)], [3, 7])",
    ] {
        assert_recovers(&Sample::new(draws(truth, "x", 4000)), truth, 4000.0);
    }
    let truth = "negative_binomial(size=0.4, mean=8)";
    assert_recovers(&Sample::new(draws(truth, "x", 4000)).counts(), truth, 4000.0);
    let truth = "gamma(shape=0.5, scale=2).shifted(10)";
    assert_recovers(&Sample::new(draws(truth, "x", 4000)).starting_from(10.0), truth, 4000.0);
}

#[test]
fn estimates_and_aic_are_those_of_the_formulas() {
    let values = draws("lognormal(mu=1, sigma=0.5)", "x", 40);
    let fits = Sample::new(values.clone()).fit().unwrap();
    let mean = values.iter().sum::<f64>() / 40.0;
    let exponential = family(&fits, "exponential");
    assert!((exponential.dist.mean() / mean - 1.0).abs() < 2e-5);
    assert!((exponential.aic - (2.0 + 80.0 * (mean.ln() + 1.0))).abs() < 1e-6);
    let mu = values.iter().map(|x| x.ln()).sum::<f64>() / 40.0;
    assert!((family(&fits, "lognormal").dist.quantile(0.5).ln() - mu).abs() < 2e-5);
    assert!(fits.fits.is_sorted_by(|a, b| a.aic <= b.aic) && exponential.p <= 0.01);
    assert!(family(&fits, "normal").dist.to_string().ends_with(".at_least(0)"));
}

#[test]
fn unfinished_and_rounded_stays_leave_no_bias() {
    let truth = "weibull(shape=1.6, scale=3)";
    let stays = draws(truth, "x", 6000);
    let cut = stays.iter().zip(draws("uniform(0, 6)", "cut", 6000));
    assert_recovers(&Sample::censored(cut.map(|(&x, cut)| (x.min(cut), x <= cut))), truth, 3000.0);
    // To the nearest 2, about a sixth are 0, and those need no share of their own.
    assert_recovers(&Sample::new(stays.iter().map(|x| (x / 2.0).round() * 2.0)), truth, 3000.0);
}

#[test]
fn p_values_are_uniform_when_the_family_is_right() {
    let p_of = |sample: usize| {
        let fits =
            Sample::new(draws("poisson(4)", &sample.to_string(), 40)).counts().fit().unwrap();
        family(&fits, "poisson").p
    };
    // Their mean has a standard deviation of 0.065.
    let mean = (0..20).map(p_of).sum::<f64>() / 20.0;
    assert!((mean - 0.5).abs() < 0.195, "{mean}");
}

#[test]
fn warnings_name_what_is_wrong_with_the_data() {
    let warnings = |sample: Sample| sample.fit().unwrap().warnings;
    let counts = draws("poisson(6)", "x", 200);
    let rising = counts.iter().enumerate().map(|(index, x)| x + (index / 40) as f64);
    assert!(matches!(
        warnings(Sample::new(rising).counts())[0],
        FitWarning::Drift { correlation: 0.0.. }
    ));
    let doubled = counts[..100].iter().flat_map(|&x| [x, x]);
    let is_correlated =
        |it: &FitWarning| matches!(it, FitWarning::Correlated { correlation: 0.4..0.6 });
    assert!(warnings(Sample::new(doubled).counts()).iter().any(is_correlated));
    let by_day =
        counts.iter().enumerate().map(|(index, x)| x + if index % 7 == 4 { 5.0 } else { 0.0 });
    let weekdays = Weekday::Monday.cycle_forward().take(200);
    assert!(
        warnings(Sample::new(by_day).counts().starting_on(weekdays))
            .contains(&FitWarning::DiffersByWeekday)
    );

    let two_peaks = draws("mixture([poisson(3), poisson(30)], [1, 1])", "x", 200);
    assert_eq!(warnings(Sample::new(two_peaks).counts()), [FitWarning::NothingFits]);
}

#[test]
fn late_stays_that_are_cut_short_are_no_drift() {
    let stays = draws("geometric(0.05)", "x", 200).into_iter().enumerate();
    let seen = stays
        .map(|(index, x)| (x, ((200 - index) / 4) as f64))
        .map(|(x, left)| (x.min(left), x <= left));
    let fits = Sample::censored(seen).counts().fit().unwrap();
    assert!(fits.unfinished > 40 && fits.observed.mean.is_none());
    assert!(
        !fits.warnings.iter().any(|it| matches!(it, FitWarning::Drift { .. })),
        "{:?}",
        fits.warnings
    );
}

#[test]
fn data_that_cannot_be_fitted_are_refused() {
    let error = |sample: Sample| sample.fit().unwrap_err();
    assert_eq!(error(Sample::new([1.0, 2.0]).with_unfinished([3.0; 9])), FitError::TooFew(2));
    assert_eq!(error(Sample::new([])), FitError::TooFew(0));
    assert_eq!(error(Sample::new([4.0, 0.0, 4.0, 4.0, 4.0])), FitError::NoSpread(4.0));
    assert!(matches!(error(Sample::new([1.0, f64::NAN])), FitError::Value { index: 1, .. }));
    assert!(matches!(error(Sample::new([1.0, 2.5]).counts()), FitError::Value { index: 1, .. }));
}
