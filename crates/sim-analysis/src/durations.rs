//! How a run's length can bias a mean wait or stay.

use crate::estimate::{Spread, Student};
use crate::{Analysis, Column, ScenarioResults, Unfinished, Unweighted};
use sim_stats::{Measure, Number, Output, Statistic};

/// With no more than this share unfinished, only stays with an interval are judged. A line's area
/// also holds time that is nobody's wait, such as that of requests which were served elsewhere.
const FEW_UNFINISHED: f64 = 0.1;
/// The share of a mean that the unfinished may add to it without a warning, and if they are few.
const SLIGHT: f64 = 0.05;
const SLIGHT_IF_FEW: f64 = 0.1;

/// The outputs about one thing's waits or stays.
#[derive(Clone, Copy)]
pub(crate) struct Durations<'a> {
    thing: &'a str,
    /// `Wait` or `Stay`.
    measure: Measure,
    mean: &'a Column,
    max: &'a Column,
    count: &'a Column,
    sum: &'a Column,
    /// The mean number who wait or stay.
    present: &'a Column,
    abandoned: &'a Column,
    unfinished: &'a Column,
}

impl<'a> Durations<'a> {
    pub(crate) fn all(analysis: &'a Analysis) -> Vec<Self> {
        let durations = analysis.whole_columns().filter_map(|mean| {
            let (heading, Output::Statistic(measure, Statistic::Mean)) = mean.source()? else {
                return None;
            };
            let level = match measure {
                Measure::Wait => Measure::Queue,
                Measure::Stay => Measure::Length,
                _ => return None,
            };
            let find = |output: Output| analysis.known(&output.name(&heading.name));
            Some(Self {
                thing: &heading.name,
                measure,
                mean,
                max: find(Output::Statistic(measure, Statistic::Max))?,
                count: find(Output::Statistic(measure, Statistic::Count))?,
                sum: find(Output::Statistic(measure, Statistic::Sum))?,
                present: find(Output::Statistic(level, Statistic::Mean))?,
                abandoned: find(Output::Number(Number::Abandoned))?,
                unfinished: find(Output::Number(Number::Unfinished))?,
            })
        });
        durations.collect()
    }

    /// Whether any ended in a scenario, and any took time. Otherwise no figure can mislead.
    pub(crate) fn occur(&self, scenario: ScenarioResults<'_>) -> bool {
        scenario.series(self.count).happens() && scenario.series(self.present).happens()
    }

    /// The unfinished, if the mean would be clearly higher with them.
    ///
    /// By Little's law, the area under the number present is the sum of the times that ended, and
    /// of the ages of those still there. In a steady system those who were there as the warm-up
    /// ended make up for these ages, and no bias is left.
    pub(crate) fn unfinished(&self, scenario: ScenarioResults<'_>) -> Option<Unfinished> {
        let (design, ends) = (scenario.analysis.design(), scenario.ends());
        let (rows, batches) = (design.rows(ends.len() as u64), design.batches.unwrap_or(1));
        let values = |column| scenario.series(column).values().take(rows);
        let total = |column| values(column).filter(|it| !it.is_nan()).sum::<f64>();
        // What is unfinished at the end of a batch goes on into the next.
        let left: f64 = values(self.unfinished).skip(batches - 1).sum();
        let (count, sum, abandoned) = (total(self.count), total(self.sum), total(self.abandoned));
        let share = left / (left + count + abandoned);
        let half_width = scenario.estimate(self.mean)?.half_width;
        let is_judged = self.measure == Measure::Stay && half_width.is_some();
        if left == 0.0 || share <= FEW_UNFINISHED && !is_judged {
            return None;
        }

        let length =
            |row: usize| (ends[row / batches] - scenario.design().warm_up) / batches as f64;
        let areas = values(self.present).enumerate().map(|(row, mean)| mean * length(row));
        let area: f64 = areas.filter(|it| !it.is_nan()).sum();
        // Nothing records how long the abandoned had waited. The longest is the cautious guess.
        let longest = Spread::of(values(self.max)).mean();
        let age = (area - sum - abandoned * longest) / left;
        // On average each is halfway through, but none is taken to outlast all that were seen.
        let expected = (2.0 * age).min(longest.max(age));
        let (mean, whole) = (sum / count, (sum + left * expected) / (count + left));
        let slight = if share > FEW_UNFINISHED { SLIGHT } else { SLIGHT_IF_FEW };
        (whole - mean > (slight * mean).max(half_width.unwrap_or(0.0))).then(|| Unfinished {
            thing: self.thing.to_owned(),
            measure: self.measure,
            share,
        })
    }

    /// The two means, if they differ beyond chance and by over this `share` of the half-width.
    pub(crate) fn unweighted(
        &self,
        scenario: ScenarioResults<'_>,
        strict: &Student,
        share: f64,
    ) -> Option<Unweighted> {
        let estimate = scenario.estimate(self.mean).filter(|it| it.has_varied())?;
        let runs = || {
            let runs =
                scenario.series(self.mean).values().zip(scenario.series(self.count).values());
            runs.filter(|(mean, _)| !mean.is_nan())
        };
        let usual_count = Spread::of(runs().map(|(_, count)| count)).mean();
        let gaps = runs().map(|(mean, count)| (mean - estimate.mean) * (count / usual_count - 1.0));
        let gap = Spread::of(gaps).estimate(strict)?;
        (gap.is_clear_of_zero() && gap.mean.abs() > share * estimate.half_width?).then(|| {
            Unweighted {
                output: self.mean.name().to_owned(),
                measure: self.measure,
                estimated: estimate.mean,
                pooled: estimate.mean + gap.mean,
            }
        })
    }
}
