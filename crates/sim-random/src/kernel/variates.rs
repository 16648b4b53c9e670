//! Turns blocks of uniforms into standard variates.
//!
//! Each loop is written once, without branches, and compiled twice: for the baseline processor
//! and for AVX2. Rust neither fuses nor reorders floating-point operations, so both give the bits
//! of the scalar functions.

// The coefficients stand as they were published.
#![allow(clippy::excessive_precision)]

use super::elementary::{MODERATE, Reduced, horner, ln, moderate_exp};

/// A distribution of which a stream keeps a block ready.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Standard {
    Uniform,
    Exponential,
    Normal,
    /// With the stream's one [`Exponent`].
    LogNormal,
}

/// The mean and standard deviation of a lognormal value's logarithm.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Exponent {
    mean: f64,
    sd: f64,
}

impl Exponent {
    /// It is `None` if a value could overflow or underflow.
    pub(crate) fn new(mean: f64, sd: f64) -> Option<Self> {
        let farthest = -normal(f64::MIN_POSITIVE, 1.0);
        (mean.abs() + farthest * sd < MODERATE).then_some(Self { mean, sd })
    }

    #[inline(always)]
    fn raise(self, z: f64) -> f64 {
        moderate_exp(z * self.sd + self.mean)
    }
}

impl Standard {
    pub(crate) const COUNT: usize = 4;

    /// The variate at `u`, which lies strictly between 0 and 1.
    pub(crate) fn at(self, u: f64, exponent: Exponent) -> f64 {
        match self {
            Self::Uniform => u,
            Self::Exponential => -ln(1.0 - u),
            Self::Normal => normal(u, 1.0 - u),
            Self::LogNormal => exponent.raise(normal(u, 1.0 - u)),
        }
    }

    /// Sets each of `variates` to the variate [`at`](Self::at) its uniform.
    #[allow(unsafe_code)]
    pub(crate) fn fill(self, uniforms: &[f64], variates: &mut [f64], exponent: Exponent) {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2") {
            // SAFETY: the function asks only that the processor has AVX2, as was just checked.
            return unsafe { self.fill_with_avx2(uniforms, variates, exponent) };
        }
        self.fill_portably(uniforms, variates, exponent);
    }

    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2")]
    fn fill_with_avx2(self, uniforms: &[f64], variates: &mut [f64], exponent: Exponent) {
        self.fill_portably(uniforms, variates, exponent);
    }

    // Always inlined, like all that it calls, to be compiled with its caller's instructions.
    #[inline(always)]
    fn fill_portably(self, uniforms: &[f64], variates: &mut [f64], exponent: Exponent) {
        match self {
            Self::Uniform => variates.copy_from_slice(uniforms),
            Self::Exponential => {
                for (variates, uniforms) in variates.chunks_mut(32).zip(uniforms.chunks(32)) {
                    // In one loop, each value is too long a chain for the processor to overlap many.
                    let (mut ks, mut fs) = ([0.0; 32], [0.0; 32]);
                    let parts = variates.iter_mut().zip(&mut ks).zip(&mut fs);
                    for (((ratio, k), f), &u) in parts.zip(uniforms) {
                        let reduced = Reduced::new(1.0 - u);
                        (*ratio, *k, *f) = (reduced.ratio(), reduced.k, reduced.f);
                    }
                    for ((x, &k), &f) in variates.iter_mut().zip(&ks).zip(&fs) {
                        *x = -Reduced { k, f }.ln(*x);
                    }
                }
            }
            Self::Normal | Self::LogNormal => {
                for (z, &u) in variates.iter_mut().zip(uniforms) {
                    *z = normal_centre(u);
                }
                // One uniform in twenty is in a tail. A mask finds them with no branch to miss.
                for (variates, uniforms) in variates.chunks_mut(64).zip(uniforms.chunks(64)) {
                    let mut tails = 0_u64;
                    for (i, &u) in uniforms.iter().enumerate() {
                        tails |= u64::from(is_normal_tail(u)) << (i % 64);
                    }
                    while tails != 0 {
                        let i = tails.trailing_zeros() as usize;
                        variates[i] = normal_tail(uniforms[i], 1.0 - uniforms[i]);
                        tails &= tails - 1;
                    }
                }
                if self == Self::LogNormal {
                    variates.iter_mut().for_each(|z| *z = exponent.raise(*z));
                }
            }
        }
    }
}

/// The standard normal value with probability `below` under it and `above` over it.
///
/// This is Peter Acklam's approximation, whose relative error is under 1.15e-9. It is not
/// refined, because published results rest on these very values.
pub(crate) fn normal(below: f64, above: f64) -> f64 {
    if is_normal_tail(below) { normal_tail(below, above) } else { normal_centre(below) }
}

#[inline(always)]
fn is_normal_tail(u: f64) -> bool {
    !(0.02425..=0.97575).contains(&u)
}

#[inline(always)]
fn normal_centre(u: f64) -> f64 {
    const A: [f64; 6] = [
        -39.69683028665376,
        220.9460984245205,
        -275.9285104469687,
        138.3577518672690,
        -30.66479806614716,
        2.506628277459239,
    ];
    const B: [f64; 6] = [
        -54.47609879822406,
        161.5858368580409,
        -155.6989798598866,
        66.80131188771972,
        -13.28068155288572,
        1.0,
    ];
    let q = u - 0.5;
    horner(&A, q * q) * q / horner(&B, q * q)
}

#[inline(always)]
fn normal_tail(below: f64, above: f64) -> f64 {
    const C: [f64; 6] = [
        -0.007784894002430293,
        -0.3223964580411365,
        -2.400758277161838,
        -2.549732539343734,
        4.374664141464968,
        2.938163982698783,
    ];
    const D: [f64; 5] =
        [0.007784695709041462, 0.3224671290700398, 2.445134137142996, 3.754408661907416, 1.0];
    let q = (-2.0 * ln(below.min(above).max(f64::MIN_POSITIVE))).sqrt();
    (horner(&C, q) / horner(&D, q)).copysign(below - above)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// An even grid, and every octave of both tails.
    fn uniforms() -> Vec<f64> {
        let grid = (1..20_011).map(|i| f64::from(i) / 20_011.0);
        let tails = (1..=53).map(|i| 0.5_f64.powi(i)).flat_map(|u| [u, 1.0 - u]);
        grid.chain(tails).collect()
    }

    #[test]
    fn vector_and_plain_code_give_the_same_bits() {
        let uniforms = uniforms();
        let exponent = Exponent::new(-0.3, 1.7).unwrap();
        for standard in
            [Standard::Uniform, Standard::Exponential, Standard::Normal, Standard::LogNormal]
        {
            let (mut chosen, mut portable) = (vec![0.0; uniforms.len()], vec![0.0; uniforms.len()]);
            standard.fill(&uniforms, &mut chosen, exponent);
            standard.fill_portably(&uniforms, &mut portable, exponent);
            for (i, &u) in uniforms.iter().enumerate() {
                let scalar = standard.at(u, exponent).to_bits();
                assert_eq!([chosen[i].to_bits(), portable[i].to_bits()], [scalar; 2], "at {u}");
            }
        }
    }

    #[test]
    fn the_logarithm_is_within_one_ulp_of_the_platforms() {
        for x in uniforms().into_iter().flat_map(|u| [u, 1.0 / u, u * 1e-280]) {
            assert!(ln(x).to_bits().abs_diff(x.ln().to_bits()) <= 1, "at {x}");
        }
    }
}
