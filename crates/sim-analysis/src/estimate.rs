//! Means with Student-t intervals.

use std::sync::{Mutex, PoisonError};

use hashbrown::HashMap;
use serde::{Deserialize, Serialize};
use statrs::distribution::{ContinuousCDF, Normal, StudentsT};

use sim_stats::figure;

/// A spread under this share of the mean is rounding error. A short time late in a long run is the
/// difference of two large ones, and so has far fewer good digits than they do.
const ROUNDING: f64 = 1e-10;

/// The mean of independent observations, and how far it may be from the truth.
///
/// It prints with the digits that its interval supports.
///
/// ```
/// # use sim_analysis::Estimate;
/// let estimate = Estimate { mean: 2.99614, half_width: Some(0.12349), n: 30 };
/// assert_eq!(estimate.to_string(), "3.00 ± 0.12");
/// assert_eq!(format!("{estimate:.4}"), "2.9961 ± 0.1235");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Estimate {
    /// The mean.
    pub mean: f64,
    /// Half the width of its confidence interval. One observation gives none.
    pub half_width: Option<f64>,
    /// The replications, antithetic pairs or batches in which the output is defined.
    pub n: usize,
}

impl Estimate {
    /// Whether there is an interval, and `value` is in it.
    pub fn covers(&self, value: f64) -> bool {
        self.half_width.is_some_and(|half_width| (self.mean - value).abs() <= half_width)
    }

    /// Whether there is an interval, and it is wider than rounding error.
    pub fn has_varied(&self) -> bool {
        self.half_width.is_some_and(|it| it > ROUNDING * self.mean.abs())
    }

    /// Whether every observation is zero.
    pub fn is_zero(&self) -> bool {
        self.mean == 0.0 && !self.has_varied()
    }

    /// Whether there is an interval, and zero is outside it.
    pub(crate) fn is_clear_of_zero(&self) -> bool {
        self.half_width.is_some() && !self.covers(0.0)
    }

    /// The same with `margin` more on each side of its interval.
    pub(crate) fn widened(self, margin: f64) -> Self {
        Self { half_width: self.half_width.map(|it| it + margin), ..self }
    }

    /// The mean and the half-width as text: to `decimals`, or to the half-width's second digit.
    pub fn rounded(&self, decimals: Option<usize>) -> (String, Option<String>) {
        let spread = self.half_width.filter(|_| self.has_varied());
        let Some(place) = decimals.map(|it| -(it as i32)).or_else(|| spread.map(second_digit))
        else {
            return (figure(self.mean), self.half_width.map(|_| "0".to_owned()));
        };
        let round = |value: f64| {
            let unit = 10f64.powi(place);
            let text = if decimals.is_none() && !(-9..=9).contains(&place) {
                let digits = (value.abs() / unit).log10().max(0.0) as usize;
                format!("{value:.digits$e}")
            } else if place > 0 {
                format!("{:.0}", (value / unit).round() * unit)
            } else {
                format!("{value:.*}", -place as usize)
            };
            if text.parse() == Ok(0.0) { text.trim_start_matches('-').to_owned() } else { text }
        };
        (round(self.mean), self.half_width.map(round))
    }
}

/// The power of ten of the second digit of `value`, once it is rounded to two.
fn second_digit(value: f64) -> i32 {
    (value / 0.995).log10().floor() as i32 - 1
}

impl std::fmt::Display for Estimate {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.rounded(f.precision()) {
            (mean, Some(half_width)) => write!(f, "{mean} ± {half_width}"),
            (mean, None) => f.write_str(&mean),
        }
    }
}

/// A value, and how much it counts: 1, or a half for an antithetic pair that lacks one of its two.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Observation {
    pub(crate) value: f64,
    pub(crate) weight: f64,
}

impl From<f64> for Observation {
    fn from(value: f64) -> Self {
        Self { value, weight: 1.0 }
    }
}

/// The mean and spread of observations so far. It skips NaN. With unequal weights, the standard
/// error is that of a ratio of two sums.
///
/// Distances are taken from the first observation. That is within √n deviations of the mean, so
/// the variance loses no more than n roundings however large the mean is.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Spread {
    n: usize,
    first: f64,
    /// Sums of each weight, its square, and its product with the value.
    weight: f64,
    squared_weights: f64,
    sum: f64,
    /// Sums of each weighted distance: alone, times its weight, squared and cubed.
    gaps: f64,
    weighted_gaps: f64,
    squared_gaps: f64,
    cubed_gaps: f64,
}

impl Spread {
    pub(crate) fn of(values: impl IntoIterator<Item: Into<Observation>>) -> Self {
        let mut spread = Self::default();
        values.into_iter().for_each(|value| spread.add(value.into()));
        spread
    }

    #[inline]
    pub(crate) fn add(&mut self, Observation { value, weight }: Observation) {
        if !value.is_nan() {
            if self.n == 0 {
                self.first = value;
            }
            let gap = weight * (value - self.first);
            self.n += 1;
            self.weight += weight;
            self.squared_weights += weight * weight;
            self.sum += weight * value;
            self.gaps += gap;
            self.weighted_gaps += weight * gap;
            self.squared_gaps += gap * gap;
            self.cubed_gaps += gap * gap * gap;
        }
    }

    pub(crate) fn n(&self) -> usize {
        self.n
    }

    /// NaN if there is nothing. It is exact for a constant, and rounded once for counts.
    pub(crate) fn mean(&self) -> f64 {
        if self.n > 0 && self.squared_gaps == 0.0 { self.first } else { self.sum / self.weight }
    }

    /// The sum of squared distances from the mean.
    pub(crate) fn squares(&self) -> f64 {
        let cross = 2.0 * self.weighted_gaps - self.gaps * (self.squared_weights / self.weight);
        (self.squared_gaps - self.gaps * cross / self.weight).max(0.0)
    }

    /// Whether the observations differ by more than rounding error.
    pub(crate) fn has_varied(&self) -> bool {
        self.standard_error().is_some_and(|error| error > ROUNDING * self.mean().abs())
    }

    /// The sample's skewness, which is only rough if the weights differ.
    pub(crate) fn skewness(&self) -> f64 {
        let moment = |sum: f64| sum / self.n as f64;
        let (mean, square) = (moment(self.gaps), moment(self.squared_gaps));
        let third = moment(self.cubed_gaps) - 3.0 * mean * square + 2.0 * mean.powi(3);
        let variance = square - mean * mean;
        third / (variance * variance.sqrt())
    }

    pub(crate) fn standard_error(&self) -> Option<f64> {
        let divisor = self.weight * (self.weight / self.n as f64);
        (self.n > 1).then(|| (self.squares() / (self.n - 1) as f64 / divisor).sqrt())
    }

    pub(crate) fn estimate(&self, student: &Student) -> Option<Estimate> {
        let error = self.standard_error().map(|error| if self.has_varied() { error } else { 0.0 });
        let half_width = error.map(|error| error * student.quantile(self.n - 1));
        (self.n > 0).then(|| Estimate { mean: self.mean(), half_width, n: self.n })
    }
}

/// The values of Student's t that one chance is left above.
#[derive(Debug)]
pub(crate) struct Student {
    tail: f64,
    normal: f64,
    known: Mutex<HashMap<usize, f64>>,
}

impl Student {
    /// From here on statrs loses digits, and in the end hangs, while the series is exact.
    const SERIES_FROM: usize = 1_000;

    pub(crate) fn new(tail: f64) -> Self {
        Self { tail, normal: -Normal::standard().inverse_cdf(tail), known: Mutex::default() }
    }

    /// The value for infinite degrees of freedom.
    pub(crate) fn normal(&self) -> f64 {
        self.normal
    }

    pub(crate) fn quantile(&self, freedom: usize) -> f64 {
        let v = freedom as f64;
        if freedom >= Self::SERIES_FROM {
            // Abramowitz and Stegun, 26.7.5.
            let (z, s) = (self.normal, self.normal * self.normal);
            let terms = [
                (s + 1.0) / 4.0,
                ((5.0 * s + 16.0) * s + 3.0) / 96.0,
                (((3.0 * s + 19.0) * s + 17.0) * s - 15.0) / 384.0,
                ((((79.0 * s + 776.0) * s + 1482.0) * s - 1920.0) * s - 945.0) / 92160.0,
            ];
            return z * (1.0 + terms.iter().rfold(0.0, |rest, term| (term + rest) / v));
        }
        let mut known = self.known.lock().unwrap_or_else(PoisonError::into_inner);
        *known.entry(freedom).or_insert_with(|| {
            -StudentsT::new(0.0, 1.0, v).expect("there are two observations").inverse_cdf(self.tail)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_constant_time_that_the_clock_has_rounded_has_no_half_width() {
        let half_width = |length: fn(f64) -> f64| {
            let starts = [1e4_f64, 3e4, 7e4, 2e5].map(|time| time + time.sqrt());
            let lengths = Spread::of(starts.into_iter().map(|start| start + length(start) - start));
            assert!(lengths.squares() > 0.0);
            lengths.estimate(&Student::new(0.025)).unwrap().half_width
        };
        assert_eq!(half_width(|_| 0.37), Some(0.0));
        assert!(half_width(|start| 0.37 + start * 1e-12) > Some(0.0));
    }
}
