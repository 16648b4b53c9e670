//! Far tails and awkward parameters, where statrs cannot follow.
//!
//! The expected values are from mpmath at 40 digits, and the binomial ones from SciPy.

use sim_random::*;

use crate::support::*;

#[test]
fn gamma_quantiles() {
    for (shape, p, expected) in [
        (0.0001, 0.99, 1.262699809403328e-44),
        (0.0001, 0.999999999999, 15.614065176819434),
        (0.01, 0.3, 2.9174171917458687e-53),
        (0.1, 0.01, 6.073048362407899e-21),
        (0.1, 0.999, 3.3636770117187536),
        (0.5, 1e-15, 7.853981633974484e-31),
        (2.5, 0.5, 2.1757300955477636),
        (2.5, 0.999999999999999, 39.81883170126343),
        (14.9, 0.2, 11.59307430956916),
        (15.1, 0.8, 18.236062050068572),
        (1e3, 1e-12, 793.4392266170769),
        (1e6, 0.4, 999746.3410072785),
        (1e10, 0.5, 9999999999.666666),
        (1e10, 0.999999999999, 10000703464.852423),
    ] {
        assert_close(Gamma::shape_scale(shape, 1.0).quantile(p), expected, 1e-10);
    }
}

#[test]
fn beta_quantiles() {
    for (alpha, beta, p, expected) in [
        (0.0001, 0.0001, 0.499, 2.019953838302978e-09),
        (0.01, 0.01, 0.47, 0.0020178294419971867),
        (0.01, 5.0, 0.9, 3.330817994966622e-06),
        (5.0, 0.01, 1e-06, 0.20959379151191654),
        (0.5, 0.5, 1e-12, 2.4674011002723395e-24),
        (2.0, 3.0, 0.25, 0.2430220837560763),
        (2.0, 3.0, 0.999999999999, 0.9999370034198778),
        (0.1, 1e6, 0.6, 3.6844523848780477e-09),
        (3.0, 1e10, 0.9, 5.322320335885624e-10),
        (1e10, 3.0, 0.01, 0.9999999991594053),
        (1e6, 2e6, 0.3, 0.3331905827352621),
        (1e10, 1e10, 1e-09, 0.4999787945499465),
    ] {
        assert_close(Beta::new(alpha, beta).quantile(p), expected, 1e-10);
    }
}

/// Beta(a, 1) has the quantile p^(1/a), so every cell of its table can be checked.
#[test]
fn a_table_keeps_its_stated_error_everywhere() {
    for alpha in [0.02, 0.3, 1.0, 7.0, 1e5] {
        let beta = Beta::new(alpha, 1.0);
        for tail in (0..4000).map(|i| 0.5_f64.powf(1.0 + f64::from(i) / 271.0)) {
            for p in [tail, 1.0 - tail] {
                assert_close(beta.quantile(p), p.powf(1.0 / alpha), 1e-10);
            }
        }
    }
}

/// An atom of weight w at x shifts the rest of a uniform by w, which no polynomial follows.
#[test]
fn a_table_does_not_smooth_over_a_tiny_atom() {
    let atoms = (0..100).map(|i| 0.25 + f64::from(i) / 3203.0);
    for (atom, weight) in atoms.flat_map(|x| [3e-11, 4e-11, 5e-11, 7e-11].map(|w| (x, w))) {
        let mixture =
            Mixture::new([(Dist::from(Uniform::new(0.0, 1.0)), 1.0), (atom.into(), weight)]);
        for x in [atom - 1e-6, atom + 1e-6] {
            let p = (x + if x > atom { weight } else { 0.0 }) / (1.0 + weight);
            assert_close(mixture.quantile(p), x, 1e-10);
        }
    }
}

#[test]
fn poisson_and_binomial_quantiles() {
    for (mean, p, expected) in [
        (1e-9, 0.9999999999, 1_u64),
        (0.5, 0.999999999999999, 13),
        (800.0, 1e-15, 586),
        (1e6, 0.3, 999_475),
        (1e10, 0.7, 10_000_052_440),
        (1e10, 1e-12, 9_999_296_560),
    ] {
        assert_eq!(Poisson::mean(mean).quantile(p) as u64, expected);
    }
    for (trials, success, p, expected) in [
        (10_000_000_000, 1e-10, 0.9, 2),
        (10_000_000_000, 0.999999999, 0.01, 9_999_999_982),
        (1_000_000_000, 0.3, 0.123, 299_983_188),
        (1000, 0.999, 1e-14, 984),
    ] {
        assert_eq!(Binomial::new(trials, success).quantile(p), expected);
    }
}

#[test]
fn truncation_works_where_the_cdf_rounds_to_1() {
    let normal = Normal::mean_sd(0.0, 1.0);
    assert_close(normal.truncated(10.0..).quantile(0.5), 10.06841183608143, 1.2e-9);
    assert_close(normal.truncated(..-30.0).quantile(0.1), -30.076570337034944, 1.2e-9);
    // An exponential has no memory, whichever way it is written.
    let median = 200.0 + 2_f64.ln();
    assert_close(Exponential::mean(1.0).truncated(200.0..).quantile(0.5), median, 1e-14);
    assert_close(Gamma::shape_scale(1.0, 1.0).truncated(200.0..).quantile(0.5), median, 1e-10);
    // Each count above 60 is about a sixtieth as likely as the one before.
    assert_eq!([0.98, 0.99].map(|p| Poisson::mean(1.0).truncated(60..).quantile(p)), [60, 61]);
}

#[test]
fn a_value_does_not_depend_on_earlier_draws() {
    let all: [fn() -> Dist; 4] = [
        || Gamma::shape_scale(0.07, 1.0).into(),
        || Poisson::mean(40.0).into(),
        || Binomial::new(30, 0.4).into(),
        || Mixture::new([(Exponential::mean(1.0), 0.5), (Exponential::mean(9.0), 0.5)]).into(),
    ];
    for make in all {
        let used = make();
        draws(used.clone(), 1000);
        // The first is exactly on a step of a discrete CDF.
        for p in [used.cdf(used.quantile(0.4)), 0.001, 0.37, 0.99] {
            // A new thread has no tables.
            let fresh = std::thread::spawn(move || make().quantile(p)).join().unwrap();
            assert_eq!(used.quantile(p), fresh, "{used} at {p}");
        }
    }
}

#[test]
fn distributions_that_differ_do_not_share_a_table() {
    // More than a thread keeps, so that it has to forget some.
    for alpha in (1..1200).map(|i| f64::from(i) / 100.0) {
        assert_close(Beta::new(alpha, 1.0).quantile(0.3), 0.3_f64.powf(1.0 / alpha), 1e-10);
    }
    for value in [1.0, 2.0] {
        assert_eq!(Mixture::new([(value, 1.0)]).quantile(0.5), value);
        let long = Empirical::new(vec![value; 2000]);
        assert_eq!(Mixture::new([(long, 1.0)]).quantile(0.5), value);
    }
}
