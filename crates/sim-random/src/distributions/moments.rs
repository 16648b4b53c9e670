//! The mean and variance of a distribution that has no formula for them.

use super::Numeric;
use crate::inverse::Tails;

/// A mean and a variance, either of which may be infinite.
// Public only because a hidden method of `Numeric` mentions it. No other crate can name it.
#[derive(Clone, Copy, Debug)]
pub struct Moments {
    pub(crate) mean: f64,
    pub(crate) variance: f64,
}

/// Each tail is integrated to at most 2 to the minus this.
const MOST_OCTAVES: i32 = 400;
/// The error allowed to one piece of an integral, as a share of the whole.
const TOLERANCE: f64 = 1e-12;
/// A value that is less likely than this is integrated with its neighbours, unless it is far out in
/// a tail and a large part of that.
const LEAST_ATOM: f64 = 1e-7;

impl Moments {
    /// Of a blend of parts, each with its weight.
    pub(super) fn blend(parts: impl Iterator<Item = (Self, f64)> + Clone) -> Self {
        let parts = parts.filter(|&(_, weight)| weight > 0.0);
        let total: f64 = parts.clone().map(|(_, weight)| weight).sum();
        let average = |of: &dyn Fn(Self) -> f64| {
            parts.clone().map(|(part, weight)| of(part) * weight).sum::<f64>() / total
        };
        let mean = average(&|part| part.mean);
        Self::new(mean, average(&|part| part.variance + (part.mean - mean) * (part.mean - mean)))
    }

    pub(super) fn new(mean: f64, variance: f64) -> Self {
        Self { mean, variance: if mean.is_finite() { variance } else { f64::INFINITY } }
    }

    pub(super) fn certain(value: f64) -> Self {
        Self { mean: value, variance: 0.0 }
    }

    /// Of `scale` × the value + `shift`.
    pub(super) fn linear(self, scale: f64, shift: f64) -> Self {
        Self { mean: self.mean * scale + shift, variance: self.variance * scale * scale }
    }

    /// By integrating the quantile function.
    pub(super) fn integrate(distribution: &(impl Numeric + ?Sized)) -> Self {
        let expect = |of: &dyn Fn(f64) -> f64| {
            let half = |is_upper| Half { distribution, is_upper, of }.integral();
            half(false) + half(true)
        };
        let mean = expect(&|x| x);
        Self::new(mean, expect(&|x| (x - mean) * (x - mean)))
    }
}

/// A function of the values on one side of the median, by the probability beyond each.
struct Half<'a, D: ?Sized> {
    distribution: &'a D,
    is_upper: bool,
    of: &'a dyn Fn(f64) -> f64,
}

impl<D: Numeric + ?Sized> Half<'_, D> {
    fn value(&self, tail: f64) -> f64 {
        let p = Tails::with_below(tail);
        self.distribution.invert(if self.is_upper { p.swapped() } else { p })
    }

    fn integral(&self) -> f64 {
        let octave_end = |octave: i32| libm::ldexp(1.0, -octave);
        let rough = |octave| (self.of)(self.value(octave_end(octave))).abs() * octave_end(octave);
        let mut size: f64 = (1..40).step_by(2).map(rough).sum();
        let (mut sum, mut last, mut ratio) = (0.0, 0.0_f64, 0.0);
        for octave in 1..MOST_OCTAVES {
            let part = self.piece(octave_end(octave + 1), octave_end(octave), TOLERANCE * size);
            (sum, ratio, last, size) = (sum + part, part / last, part, size.max(part.abs()));
            if !sum.is_finite() || (octave > 50 && part.abs() <= f64::EPSILON * size) {
                return sum;
            }
        }
        // Only a power law is still going here, and its octaves are a geometric series.
        sum + last * if ratio < 1.0 - 1e-6 { ratio / (1.0 - ratio) } else { f64::INFINITY }
    }

    /// Adaptive Simpson's rule, but for steps, whose even spacing could fool its estimate of error.
    fn piece(&self, from: f64, to: f64, tolerance: f64) -> f64 {
        let width = to - from;
        if width <= 8.0 * f64::EPSILON * to {
            return 0.0;
        }
        let middle = from.midpoint(to);
        let x = self.value(middle);
        let [under, at] = [x.next_down(), x].map(|x| self.distribution.tails(x));
        let (start, end) =
            if self.is_upper { (at.above, under.above) } else { (under.below, at.below) };
        if end - start > LEAST_ATOM.min(1e-3 * to) && (start..=end).contains(&middle) {
            let (start, end) = (start.max(from), end.min(to));
            let beside = self.piece(from, start, tolerance) + self.piece(end, to, tolerance);
            return (self.of)(x) * (end - start) + beside;
        }
        let y = [0.0, 0.25, 0.5, 0.75, 1.0].map(|at| (self.of)(self.value(from + at * width)));
        let coarse = width * (y[0] + 4.0 * y[2] + y[4]) / 6.0;
        let fine = width * (y[0] + 4.0 * (y[1] + y[3]) + 2.0 * y[2] + y[4]) / 12.0;
        if !fine.is_finite() {
            fine
        } else if (fine - coarse).abs() <= tolerance.max(TOLERANCE * fine.abs()) {
            fine + (fine - coarse) / 15.0
        } else {
            self.piece(from, middle, tolerance) + self.piece(middle, to, tolerance)
        }
    }
}
