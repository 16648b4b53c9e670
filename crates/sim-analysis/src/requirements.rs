//! Whether a scenario meets a requirement.

use serde::{Deserialize, Serialize};
use sim_stats::{Measure, Output, Statistic, Summary};

use crate::estimate::{Spread, Student};
use crate::sum::{Name, Requirement, Sum};
use crate::{Analysis, Direction, Samples};

/// With this, 30 runs of a lognormal whose deviation is twice its mean keep to the risk.
const HIDDEN_SKEWNESS: f64 = 16.0;

/// What the runs show of a requirement in one scenario, the worst last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// Its mean is on the right side of the bound.
    Met,
    /// Its mean could be on either side.
    TooCloseToTell,
    /// Some run has no value for it, and those that have one may be the lucky ones.
    NoValue,
    /// Its mean is on the wrong side.
    NotMet,
}

/// A requirement, and its verdict in each scenario.
///
/// The chance that any verdict of a study is wrongly `Met` or `NotMet` is within the study's risk.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Judged {
    /// The requirement as it was written.
    pub requirement: String,
    /// The name of the output, or the sum, that it bounds.
    pub figure: String,
    /// The bound, and whether the figure must be under it or over it.
    pub bound: (f64, Direction),
    /// In the design's order.
    pub verdicts: Vec<Verdict>,
}

impl Requirement {
    /// The verdict on these observations. `strict` has the chance of a wrong one, which should be
    /// half of what is allowed: a short sample of a skewed output errs more often than it says.
    /// `rounding` is how far all the observations together may be off.
    pub(crate) fn judge(
        &self,
        values: &Spread,
        rounding: f64,
        has_gaps: bool,
        strict: &Student,
    ) -> Verdict {
        let excess = self.excess(values.mean());
        let by_mean = if self.holds(values.mean()) { Verdict::Met } else { Verdict::NotMet };
        match values.standard_error() {
            _ if has_gaps => Verdict::NoValue,
            _ if self.sum.is_exact() => by_mean,
            None => Verdict::TooCloseToTell,
            Some(_) if excess.abs() < rounding => Verdict::TooCloseToTell,
            Some(_) if !values.has_varied() => by_mean,
            Some(error) => {
                let (t, n) = (strict.quantile(values.n() - 1), values.n() as f64);
                // A sample that misses a long tail is both far from it and narrow, so a bound on
                // the side of the tail takes Johnson's (1978) term for skewness. A short sample
                // shows only a part of the skewness that there is, so that is scaled up.
                let towards_bound = -excess.signum() * self.sign() * values.skewness();
                let skewness = (towards_bound * (1.0 + HIDDEN_SKEWNESS / n.sqrt())
                    + (6.0 / n).sqrt())
                .max(0.0);
                let reach = t + skewness * (2.0 * t * t + 1.0) / (6.0 * n.sqrt());
                if excess.abs() > reach * error + rounding {
                    by_mean
                } else {
                    Verdict::TooCloseToTell
                }
            }
        }
    }
}

impl Samples {
    /// How far the rounding of percentiles may have moved a sum's mean. Runs that are alike are
    /// rounded alike, so no interval shows it.
    pub(crate) fn rounding_of(&self, sum: &Sum, scenario: usize) -> f64 {
        use Statistic::{P50, P90, P95, P99, Percentile};
        let values = |name| self.values_of(&Sum::of(Name::Output(name, f64::NAN)), scenario);
        let rounding = |(factor, name): &(f64, Name)| {
            let Name::Output(name, _) = name else { return None };
            let (heading, Output::Statistic(measure, P50 | P90 | P95 | P99 | Percentile(_))) =
                self.catalog.get(name, u64::MAX)?.source()?
            else {
                return None;
            };
            let is_whole = matches!(
                measure,
                Measure::Queue | Measure::Busy | Measure::Capacity | Measure::Length
            );
            let mut counts =
                values(Output::Statistic(measure, Statistic::Count).name(&heading.name));
            let is_exact =
                is_whole || counts.all(|count| count <= Summary::EXACT_OBSERVATIONS as f64);
            let size = Spread::of(values(name.clone()).map(f64::abs)).mean();
            (!is_exact).then_some(Summary::QUANTILE_ROUNDING * factor.abs() * size)
        };
        sum.terms.iter().filter_map(rounding).sum()
    }
}

pub(crate) fn judge(analysis: &Analysis) -> Vec<Judged> {
    let (design, asked) = (analysis.design(), analysis.asked());
    let tests = design.scenarios.len() * asked.on_outputs().count();
    let strict = Student::new(design.tail() / tests.max(1) as f64);
    let requirements = design.questions.requirements.iter().zip(&asked.requirements).enumerate();
    let judged = requirements.map(|(at, (text, requirement))| {
        let column = analysis.known(&requirement.figure).expect("each figure has a column");
        let verdicts = match &analysis.conclusions().selected {
            Some(selected) => selected.verdicts[at].clone(),
            None => Vec::from_iter(analysis.scenarios().enumerate().map(|(place, scenario)| {
                let series = scenario.adjusted(column);
                let values = Spread::of(series.observations(design));
                let rounding = analysis.samples.rounding_of(&requirement.sum, place);
                requirement.judge(&values, rounding, series.gaps() > 0, &strict)
            })),
        };
        let way = if requirement.sign() > 0.0 { Direction::Minimize } else { Direction::Maximize };
        let (figure, bound) = (requirement.figure.clone(), (requirement.bound, way));
        Judged { requirement: text.clone(), figure, bound, verdicts }
    });
    judged.collect()
}
