//! The incomplete gamma and beta functions, and their inverses.
//!
//! statrs has them too, but on the platform's maths library, with an absolute tolerance that
//! fails small shapes and an iteration limit that fails large ones.
//!
//! Everything here works on the logarithm of a gamma value, or the log-odds of a beta value. On
//! that scale nothing underflows, and the logarithm of either tail is concave, so Newton's method
//! goes straight to the root from any start that is further out in the tail.

use std::f64::consts::{LN_2, TAU};

use libm::{exp, expm1, lgamma, log, log1p};

use super::Tails;
use crate::error::Rule;
use crate::kernel::horner;

/// The shapes for which these functions keep their precision.
pub(crate) const SHAPE: Rule = Rule::Between(1e-4, LARGEST_SHAPE);
pub(crate) const LARGEST_SHAPE: f64 = 1e10;

/// The tails at `x` of a gamma value with shape `a` and scale 1.
pub(crate) fn gamma_tails(a: f64, x: f64) -> Tails {
    if x <= 0.0 || x > 1e3 * LARGEST_SHAPE {
        return Tails::step(f64::MIN_POSITIVE, x);
    }
    gamma_point(a, x, log(x)).tails()
}

/// The gamma value with shape `a` and scale 1 whose tails are `p`.
pub(crate) fn gamma_quantile(a: f64, p: Tails) -> f64 {
    exp(if p.below <= p.above {
        let ln_p = log(p.below);
        newton(ln_gamma_floor(a, ln_p), ln_p, |t| gamma_point(a, exp(t), t))
    } else {
        let ln_p = log(p.above);
        -newton(-ln_gamma_ceiling(a, ln_p), ln_p, |t| gamma_point(a, exp(-t), -t).mirrored())
    })
}

/// The tails of a beta value with shapes `a` and `b`, at the point that splits 0 to 1 as `x`.
pub(crate) fn beta_tails(a: f64, b: f64, x: Tails) -> Tails {
    if x.is_certain() {
        return x;
    }
    beta_point(a, b, x, [log(x.below), log(x.above)]).tails()
}

/// The beta value with shapes `a` and `b` whose tails are `p`.
pub(crate) fn beta_quantile(a: f64, b: f64, p: Tails) -> f64 {
    let log_odds = if p.below <= p.above {
        beta_log_odds(a, b, log(p.below))
    } else {
        -beta_log_odds(b, a, log(p.above))
    };
    exp(ln_logistic(log_odds))
}

fn beta_log_odds(a: f64, b: f64, ln_p: f64) -> f64 {
    // The odds are a ratio of two gamma values, and each may take half of the tail.
    let start = ln_gamma_floor(a, ln_p - LN_2) - ln_gamma_ceiling(b, ln_p - LN_2);
    newton(start, ln_p, |t| {
        let logs = [ln_logistic(t), ln_logistic(-t)];
        beta_point(a, b, Tails { below: exp(logs[0]), above: exp(logs[1]) }, logs)
    })
}

fn ln_logistic(t: f64) -> f64 {
    t.min(0.0) - log1p(exp(-t.abs()))
}

/// The logarithm of a point that a gamma value is below with probability at most p.
fn ln_gamma_floor(a: f64, ln_p: f64) -> f64 {
    let by_power = (ln_p + lgamma(a + 1.0)) / a;
    let by_variance = a - (-2.0 * a * ln_p).sqrt();
    by_power.max(log(by_variance.max(0.0)))
}

/// The logarithm of a point that a gamma value is above with probability at most p.
fn ln_gamma_ceiling(a: f64, ln_p: f64) -> f64 {
    log(a + (-2.0 * a * ln_p).sqrt() - ln_p)
}

/// Finds where the logarithm of the lower tail is `ln_p`, from a start below there.
fn newton(mut t: f64, ln_p: f64, point: impl Fn(f64) -> Point) -> f64 {
    // This converges in under twenty steps, unless the root is so large that rounding dominates.
    for _ in 0..100 {
        let point = point(t);
        let ln_below = point.ln_below();
        let step = (ln_p - ln_below) * exp(ln_below - point.ln_density);
        t += step;
        if step < 1e-9 {
            break;
        }
    }
    t
}

/// A distribution at one point of the logarithmic scale.
struct Point {
    ln_density: f64,
    /// The logarithm of the tail that was computed directly, and whether it is the lower one.
    ln_tail: f64,
    is_lower: bool,
}

impl Point {
    /// The tail is the density divided by a continued fraction.
    fn new(ln_density: f64, fraction: f64, is_lower: bool) -> Self {
        Self { ln_density, ln_tail: (ln_density - log(fraction)).min(0.0), is_lower }
    }

    fn mirrored(self) -> Self {
        Self { is_lower: !self.is_lower, ..self }
    }

    fn ln_below(&self) -> f64 {
        if self.is_lower { self.ln_tail } else { log(-expm1(self.ln_tail)) }
    }

    fn tails(&self) -> Tails {
        let tails = Tails::with_hazard(-self.ln_tail);
        if self.is_lower { tails.swapped() } else { tails }
    }
}

fn gamma_point(a: f64, x: f64, ln_x: f64) -> Point {
    let ln_density = ln_gamma_density_at_mean(a) - deviance(a, x, ln_x);
    if x < a + 0.5 {
        // The limit of the beta fraction below, as b grows.
        let fraction = continued_fraction(a * (a - x + 1.0) / (a + 1.0), |m| {
            let ratio = x / (a + (2.0 * m - 1.0));
            let last = (a + m) * (a - x + 1.0 + 2.0 * m) / (a + 2.0 * m + 1.0);
            ((a + (m - 1.0)) * m * ratio * ratio, m + m * ratio + last)
        });
        Point::new(ln_density, fraction, true)
    } else {
        // Legendre's fraction.
        let fraction = continued_fraction(x - a + 1.0, |m| (m * (a - m), x - a + 1.0 + 2.0 * m));
        Point::new(ln_density, fraction, false)
    }
}

fn beta_point(a: f64, b: f64, split: Tails, [ln_x, ln_y]: [f64; 2]) -> Point {
    let (Tails { below: x, above: y }, n) = (split, a + b);
    let ln_n = log(n);
    let ln_density = ln_gamma_density_at_mean(a) + ln_gamma_density_at_mean(b)
        - ln_gamma_density_at_mean(n)
        - deviance(a, n * x, ln_n + ln_x)
        - deviance(b, n * y, ln_n + ln_y);
    let is_lower = (b + 0.5) * x < (a + 0.5) * y;
    let fraction = if is_lower { beta_fraction(a, b, x, y) } else { beta_fraction(b, a, y, x) };
    Point::new(ln_density, fraction, is_lower)
}

/// DiDonato and Morris's fraction, which takes y = 1 − x too, and so loses nothing near 1.
fn beta_fraction(a: f64, b: f64, x: f64, y: f64) -> f64 {
    let lead = a * y - b * x + 1.0;
    continued_fraction(a * lead / (a + 1.0), |m| {
        let ratio = x / (a + (2.0 * m - 1.0));
        let middle = m * (b - m) * ratio;
        let last = (a + m) * (lead + m * (1.0 + y)) / (a + 2.0 * m + 1.0);
        ((a + (m - 1.0)) * (a + b + (m - 1.0)) * middle * ratio, m + middle + last)
    })
}

/// `first` + a₁ / (b₁ + a₂ / (b₂ + …)) by Lentz's method, where `term` gives aₘ and bₘ.
fn continued_fraction(first: f64, term: impl Fn(f64) -> (f64, f64)) -> f64 {
    let (mut value, mut c, mut d) = (first, first, 0.0);
    // The terms needed grow as the cube root of the shape, to some 20,000 at the largest.
    for m in 1..100_000 {
        let (a, b) = term(f64::from(m));
        d = 1.0 / (b + a * d);
        c = b + a / c;
        value *= c * d;
        if (c * d - 1.0).abs() <= f64::EPSILON {
            break;
        }
    }
    value
}

/// ln(aᵃ e⁻ᵃ / Γ(a)), by Stirling's series where the three terms would cancel.
fn ln_gamma_density_at_mean(a: f64) -> f64 {
    const SERIES: [f64; 5] = [1.0 / 1188.0, -1.0 / 1680.0, 1.0 / 1260.0, -1.0 / 360.0, 1.0 / 12.0];
    if a < 15.0 {
        a * log(a) - a - lgamma(a)
    } else {
        log(a / TAU) / 2.0 - horner(&SERIES, 1.0 / (a * a)) / a
    }
}

/// a ln(a / x) + x − a, without cancellation when x is near a.
fn deviance(a: f64, x: f64, ln_x: f64) -> f64 {
    let excess = (x - a) / a;
    if excess.abs() < 0.5 { a * (excess - log1p(excess)) } else { a * (log(a) - ln_x) + x - a }
}
