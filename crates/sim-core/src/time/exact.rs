//! Sums of times that do not depend on the model's unit.
//!
//! Eighty delays of 0.1 hours add up to 7.999999999999988, and eighty of 6 minutes to 480, so
//! rounding would decide which of two simultaneous events comes first. Times that people write are
//! simple fractions, such as tenths or sixtieths. Two of those are added as fractions, and the
//! result is the float nearest to the true sum. Any other time, such as a random one, is added as it
//! is.

/// Times that differ by no more than this share of themselves are taken to be equal where work
/// meets a stop or the edge of a shift. It covers ten thousand additions that were not exact.
pub const ROUNDING: f64 = 1e-12;

/// The odd part of every denominator: 3³ × 5⁶ × 7.
const ODD: f64 = 2_953_125.0;

/// Each divides the one before. A time uses the first that leaves its numerator exact.
const DENOMINATORS: [f64; 3] = [ODD * 128.0, 3_024_000.0, 3_600.0];
const LARGEST_NUMERATOR: f64 = (1_u64 << 47) as f64;

/// `time + duration`.
#[inline]
pub(super) fn add(time: f64, duration: f64) -> f64 {
    // Times `ODD`, a simple fraction ends in zero bits, give or take its rounding.
    let may_be_fraction = (duration * ODD).to_bits().wrapping_add(8) & 0xff0 == 0;
    if may_be_fraction { add_fractions(time, duration) } else { time + duration }
}

#[inline(never)]
fn add_fractions(time: f64, duration: f64) -> f64 {
    // Whole numbers add exactly as they are, which saves two divisions.
    if round(duration) == duration && round(time) == time {
        return time + duration;
    }
    let exact = || {
        let denominator = denominator(time + duration)?;
        let duration = numerator_near(duration, denominator)?;
        Some((numerator(time, denominator)? + duration) / denominator)
    };
    exact().unwrap_or(time + duration)
}

/// `later - earlier`, or 0 if that is negative.
pub(super) fn difference(later: f64, earlier: f64) -> f64 {
    let exact = || {
        let denominator = denominator(later)?;
        Some((numerator(later, denominator)? - numerator(earlier, denominator)?) / denominator)
    };
    exact().unwrap_or(later - earlier).max(0.0)
}

/// The simple fraction that `time` differs from only by rounding, or else `time` itself.
///
/// Delays add up to exactly such times. Use this on a time that is worked out in another way, such
/// as the start of the `k`th period.
///
/// ```
/// assert_eq!(sim_core::exact_time(3.0 * 0.1), 0.3);
/// ```
pub fn exact_time(time: f64) -> f64 {
    let exact = |denominator| Some(numerator_near(time, denominator)? / denominator);
    denominator(time).and_then(exact).unwrap_or(time)
}

fn denominator(time: f64) -> Option<f64> {
    DENOMINATORS.into_iter().find(|denominator| time * denominator < LARGEST_NUMERATOR)
}

fn numerator(time: f64, denominator: f64) -> Option<f64> {
    Some(round(time * denominator)).filter(|numerator| numerator / denominator == time)
}

fn numerator_near(time: f64, denominator: f64) -> Option<f64> {
    let scaled = time * denominator;
    Some(round(scaled))
        .filter(|numerator| (numerator - scaled).abs() <= 2.0 * f64::EPSILON * scaled)
}

/// Rounds a number from 0 to 2⁵². `f64::round` is a call into the platform's library.
fn round(number: f64) -> f64 {
    const WHOLE_FROM: f64 = (1_u64 << 52) as f64;
    (number + WHOLE_FROM) - WHOLE_FROM
}
