//! A distribution as text or as a table.

use dwell::prelude::*;

use crate::{Target, texts};

pub(crate) const DIST: Target = Target {
    run: |bytes| {
        let from_text = str::from_utf8(bytes).ok().and_then(|text| text.parse().ok());
        from_text.or_else(|| serde_json::from_slice(bytes).ok()).inspect(check);
    },
    examples: || {
        texts(&[
            "normal(mean=16, variance=3).at_least(0.5).at_most(1e300)",
            "mixture(parts=[0, exponential(rate=9), poisson(4), pert(1, 2, 9)], weights=[3, 7, 1, 1])",
            "mixture([lognormal(mu=1, sigma=2), geometric(0.3), bernoulli(1), inf], [1, 1, 1, 0])",
            "gamma(shape=2e-3, scale=3e9).truncated(above=1, max=20)",
            "weibull(shape=2e-9, scale=3).truncated(min=1e-9, below=2e9)",
            "choice(values=[3, -5e300], weights=[75, 25e-300])",
            "interpolated([3, -4e307, 7e307])",
            "loglogistic(shape=2, median=3).scaled(0.1).shifted(-1).remaining(4)",
            "negative_binomial(size=0.5, mean=8).at_most(9).remaining(12)",
            "binomial(1e6, 0.8)",
            "beta(2, 5e5, 1, 3)",
            "uniform_int(-1, 6)",
            "triangular(8, 12, 15)",
            "erlang(stages=3, mean=6)",
            "pareto(shape=2.5, min=1)",
            r#"{"type": "lognormal", "mean": 16, "sd": 2, "truncated": {"min": 0}, "at_most": 30}"#,
        ])
    },
};

/// One that is taken must be read back from its own text, and give numbers.
fn check(dist: &Dist) {
    assert_eq!(dist.to_string().parse::<Dist>().ok().as_ref(), Some(dist));
    for p in [1e-15, 0.3, 0.7, 1.0 - 1e-15] {
        let cdf = dist.cdf(dist.quantile(p));
        assert!((0.0..=1.0).contains(&cdf), "{dist} has a CDF of {cdf} at its quantile {p}");
    }
    assert!(dist.known_mean().is_none_or(|mean| mean == dist.mean()));
    let draws = async {
        let random = Random::new("x", dist.clone());
        assert!((0..20).all(|_| !random.draw().is_nan()), "{dist} gives NaN");
    };
    Simulation::new().statistics(false).run(draws).unwrap();
}
