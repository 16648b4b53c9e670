//! The logarithm and the exponential function, by the methods of Sun's fdlibm.
//!
//! The `libm` crate has the same methods, but with branches that random arguments make the
//! processor miss, and that keep a loop from being vectorised.

// `ln` follows fdlibm's e_log.c, which has this notice:
//
//     Copyright (C) 1993 by Sun Microsystems, Inc. All rights reserved.
//
//     Developed at SunSoft, a Sun Microsystems, Inc. business.
//     Permission to use, copy, modify, and distribute this
//     software is freely granted, provided that this notice
//     is preserved.
//
// `exp` follows its e_exp.c, which has this one:
//
//     Copyright (C) 2004 by Sun Microsystems, Inc. All rights reserved.
//
//     Permission to use, copy, modify, and distribute this
//     software is freely granted, provided that this notice
//     is preserved.

// The coefficients stand as they were published.
#![allow(clippy::excessive_precision)]

use std::f64::consts::LOG2_E;

const LN_2_HIGH: f64 = 6.93147180369123816490e-01;
const LN_2_LOW: f64 = 1.90821492927058770002e-10;

/// e^x, to less than 1 ulp.
#[inline]
pub(crate) fn exp(x: f64) -> f64 {
    if x.abs() < MODERATE {
        moderate_exp(x)
    } else {
        std::hint::cold_path();
        libm::exp(x)
    }
}

/// Below this size, an exponent can neither overflow nor underflow.
pub(super) const MODERATE: f64 = 700.0;

/// The same for such an exponent.
#[inline(always)]
pub(super) fn moderate_exp(x: f64) -> f64 {
    const P: [f64; 5] = [
        4.13813679705723846039e-08,
        -1.65339022054652515390e-06,
        6.61375632143793436117e-05,
        -2.77777777770155933842e-03,
        1.66666666666666019037e-01,
    ];
    // Adding this rounds to a whole number, and leaves that in the low bits.
    const ROUNDER: f64 = (3_u64 << 51) as f64;
    let rounded = x * LOG2_E + ROUNDER;
    let k = rounded - ROUNDER;
    let (high, low) = (x - k * LN_2_HIGH, k * LN_2_LOW);
    let r = high - low;
    let c = r - r * r * horner(&P, r * r);
    let y = 1.0 + (r * c / (2.0 - c) - low + high);
    f64::from_bits(y.to_bits().wrapping_add(rounded.to_bits() << 52))
}

/// The logarithm of a positive, finite number that is not subnormal, to less than 1 ulp.
#[inline(always)]
pub(crate) fn ln(x: f64) -> f64 {
    let reduced = Reduced::new(x);
    reduced.ln(reduced.ratio())
}

/// A number as 2^k × (1 + f), with 1 + f between √½ and √2.
#[derive(Clone, Copy)]
pub(super) struct Reduced {
    pub(super) k: f64,
    pub(super) f: f64,
}

impl Reduced {
    #[inline(always)]
    pub(super) fn new(x: f64) -> Self {
        const ROOT_HALF: u64 = 0x3fe6_a09e << 32;
        const FRACTION: u64 = (1 << 52) - 1;
        const TWO_TO_52: f64 = (1_u64 << 52) as f64;
        let bits = x.to_bits().wrapping_add(1.0_f64.to_bits() - ROOT_HALF);
        Self {
            // AVX2 cannot convert 64-bit integers, so k is placed in the low bits of a float.
            k: f64::from_bits(bits >> 52 | TWO_TO_52.to_bits()) - (TWO_TO_52 + 1023.0),
            f: f64::from_bits((bits & FRACTION).wrapping_add(ROOT_HALF)) - 1.0,
        }
    }

    #[inline(always)]
    pub(super) fn ratio(self) -> f64 {
        self.f / (2.0 + self.f)
    }

    /// The logarithm, as a series in the [`ratio`](Self::ratio) `s`.
    #[inline(always)]
    pub(super) fn ln(self, s: f64) -> f64 {
        const EVEN: [f64; 3] =
            [1.531383769920937332e-01, 2.222219843214978396e-01, 3.999999999940941908e-01];
        const ODD: [f64; 4] = [
            1.479819860511658591e-01,
            1.818357216161805012e-01,
            2.857142874366239149e-01,
            6.666666666666735130e-01,
        ];
        let Self { k, f } = self;
        let half_square = 0.5 * f * f;
        let z = s * s;
        let w = z * z;
        let series = z * horner(&ODD, w) + w * horner(&EVEN, w);
        s * (half_square + series) + k * LN_2_LOW - half_square + f + k * LN_2_HIGH
    }
}

/// A polynomial whose coefficients run from the highest power down.
#[inline(always)]
pub(crate) fn horner<const N: usize>(coefficients: &[f64; N], x: f64) -> f64 {
    let mut sum = coefficients[0];
    for coefficient in &coefficients[1..] {
        sum = sum * x + coefficient;
    }
    sum
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_exponential_function_is_within_one_ulp_of_the_platforms() {
        let grid = (-80_000..80_000).map(|i| f64::from(i) / 100.3);
        for x in grid.flat_map(|x| [x, x / 500.0]).chain([f64::INFINITY, f64::NEG_INFINITY]) {
            assert!(exp(x).to_bits().abs_diff(x.exp().to_bits()) <= 1, "at {x}");
        }
        assert_eq!(exp(0.0), 1.0);
    }
}
