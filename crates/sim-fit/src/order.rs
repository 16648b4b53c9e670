//! Checks that values are independent and alike, which any one distribution takes for granted.

use sim_core::Weekday;
use sim_random::{Gamma, Numeric};

use crate::FitWarning;
use crate::data::{Data, Observation};

/// The chance of a false warning. The three checks of order share it.
pub(crate) const RISK: f64 = 0.01;
/// A large sample shows correlations that are too weak to matter.
const LEAST_CORRELATION: f64 = 0.05;

/// The probability of a chi-squared value above `x`.
pub(crate) fn chi_squared_p(x: f64, degrees: f64) -> f64 {
    Gamma::shape_scale(degrees / 2.0, 2.0).survival(x)
}

/// `weekdays` has that on which each observation starts, or is empty.
pub(crate) fn check(
    observations: &[Observation],
    weekdays: &[Weekday],
    data: &Data,
) -> Vec<FitWarning> {
    let values = || observations.iter().map(|observation| observation.0);
    if observations.len() >= 10 && (values().is_sorted() || values().rev().is_sorted()) {
        return vec![FitWarning::Sorted];
    }
    // Peto's scores are ranks whose mean stays 0 where later values are cut off sooner.
    let score = |&(value, is_finished): &Observation| {
        if !is_finished {
            return data.cdf_at(value);
        }
        let index = data.finished.partition_point(|point| point.last < value);
        data.cdf_before(index) + data.cdf[index] - 1.0
    };
    let scores = Vec::from_iter(observations.iter().map(score));
    let (count, squares) = (data.count, scores.iter().map(|score| score * score).sum::<f64>());
    let stands_out = |explained: f64, degrees: f64| {
        explained > LEAST_CORRELATION * LEAST_CORRELATION
            && chi_squared_p(count * explained, degrees) < RISK / 3.0
    };

    let mut warnings = Vec::new();
    let places = (0..scores.len()).map(|index| index as f64 - (count - 1.0) / 2.0);
    let with_place: f64 = places.zip(&scores).map(|(place, score)| place * score).sum();
    let correlation = with_place / (squares * count * (count * count - 1.0) / 12.0).sqrt();
    if stands_out(correlation * correlation, 1.0) {
        warnings.push(FitWarning::Drift { correlation });
    }
    let correlation = scores.windows(2).map(|pair| pair[0] * pair[1]).sum::<f64>() / squares;
    if stands_out(correlation * correlation, 1.0) {
        warnings.push(FitWarning::Correlated { correlation });
    }

    // Kruskal and Wallis's test.
    let mut days = [(0.0, 0.0); 7];
    for (day, score) in weekdays.iter().zip(&scores) {
        let (sum, count) = &mut days[day.to_monday_zero_offset() as usize];
        (*sum, *count) = (*sum + score, *count + 1.0);
    }
    let days =
        Vec::from_iter(days.iter().filter(|day| day.1 > 0.0).map(|(sum, count)| sum * sum / count));
    if days.len() > 1 && stands_out(days.iter().sum::<f64>() / squares, (days.len() - 1) as f64) {
        warnings.push(FitWarning::DiffersByWeekday);
    }
    warnings
}
