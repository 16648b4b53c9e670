//! A probability that keeps its precision at both ends.

/// Tables stop this many halvings from 0 and from 1. One draw in 8,000 falls beyond.
pub(super) const FAR_OCTAVE: u64 = 14;
pub(super) const FAR_TAIL: f64 = 1.0 / (1 << FAR_OCTAVE) as f64;

/// The probabilities of at most some value, and of more than it.
///
/// They add up to 1, but each is kept, because 1 − p loses a small tail: ten standard deviations
/// above a normal mean, the CDF rounds to 1.
// Public only because hidden methods of `Numeric` mention it. No other crate can name it.
#[derive(Clone, Copy, Debug)]
pub struct Tails {
    pub(crate) below: f64,
    pub(crate) above: f64,
}

impl Tails {
    pub(crate) const ALL_ABOVE: Self = Self { below: 0.0, above: 1.0 };
    pub(crate) const ALL_BELOW: Self = Self { below: 1.0, above: 0.0 };

    #[inline]
    pub(crate) fn with_below(below: f64) -> Self {
        Self { below, above: 1.0 - below }
    }

    pub(crate) fn with_above(above: f64) -> Self {
        Self::with_below(above).swapped()
    }

    /// From the cumulative hazard, −ln(above).
    pub(crate) fn with_hazard(hazard: f64) -> Self {
        Self { below: -libm::expm1(-hazard), above: libm::exp(-hazard) }
    }

    /// The tails at `x` of a value that is certain.
    pub(crate) fn step(value: f64, x: f64) -> Self {
        if x < value { Self::ALL_ABOVE } else { Self::ALL_BELOW }
    }

    /// With `below` of `count` equally likely values at or below.
    pub(crate) fn of_count(below: f64, count: f64) -> Self {
        Self { below: below / count, above: (count - below) / count }
    }

    /// Which of `count` equally likely values, from 0, is the first to reach this.
    #[inline]
    pub(crate) fn rank_among(self, count: f64) -> f64 {
        let rank = (self.below * count) as i64 as f64;
        // On a step, only the division that `of_count` makes says which side this is.
        if rank / count >= self.below { (rank - 1.0).max(0.0) } else { rank.min(count - 1.0) }
    }

    pub(crate) fn swapped(self) -> Self {
        Self { below: self.above, above: self.below }
    }

    pub(crate) fn is_certain(self) -> bool {
        self.below == 0.0 || self.above == 0.0
    }

    /// The cumulative hazard, which is the standard exponential value here.
    pub(crate) fn hazard(self) -> f64 {
        if self.below < 0.5 { -libm::log1p(-self.below) } else { -libm::log(self.above) }
    }

    /// Whether this is at least as far up as `p`.
    pub(crate) fn reaches(self, p: Self) -> bool {
        if p.above < FAR_TAIL { self.above <= p.above } else { self.below >= p.below }
    }

    /// The probability between this and a point further up.
    pub(crate) fn up_to(self, end: Self) -> f64 {
        if self.below < 0.5 { end.below - self.below } else { self.above - end.above }
    }
}
