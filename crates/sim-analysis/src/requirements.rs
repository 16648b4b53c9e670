//! Whether a scenario meets a requirement.

use serde::{Deserialize, Serialize};

use crate::estimate::{Spread, Student};
use crate::sum::Requirement;
use crate::{Analysis, Direction};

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

pub(crate) fn judge(analysis: &Analysis) -> Vec<Judged> {
    let (design, asked) = (analysis.design(), analysis.asked());
    let tests = design.scenarios.len() * asked.on_outputs().count();
    let strict = Student::new(design.tail() / tests.max(1) as f64);
    let requirements = design.questions.requirements.iter().zip(&asked.requirements).enumerate();
    let judged = requirements.map(|(at, (text, requirement))| {
        let column = analysis.known(&requirement.figure).expect("each figure has a column");
        let verdicts = match &analysis.conclusions().selected {
            Some(selected) => selected.verdicts[at].clone(),
            None => Vec::from_iter(analysis.scenarios().map(|scenario| {
                let series = scenario.adjusted(column);
                let values = Spread::of(series.observations(design));
                requirement.judge(&values, scenario.rounding(column), series.gaps() > 0, &strict)
            })),
        };
        let way = if requirement.sign() > 0.0 { Direction::Minimize } else { Direction::Maximize };
        let (figure, bound) = (requirement.figure.clone(), (requirement.bound, way));
        Judged { requirement: text.clone(), figure, bound, verdicts }
    });
    judged.collect()
}
