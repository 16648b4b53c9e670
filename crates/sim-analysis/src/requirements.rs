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

/// A verdict, and the interval that it rests on, if any.
pub(crate) type Judgement = (Verdict, Option<[f64; 2]>);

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
    /// The interval of the mean that each verdict rests on, if it rests on one. It is wider than
    /// the estimate's, since it allows for every verdict of the study, for skewness and for rounding.
    pub intervals: Vec<Option<[f64; 2]>>,
}

impl Requirement {
    /// The verdict on these observations, and the interval that it rests on.
    ///
    /// `strict` has the chance of a wrong one, which should be half of what is allowed: a short
    /// sample of a skewed output errs more often than it says. `rounding` is how far all the
    /// observations together may be off.
    pub(crate) fn judge(
        &self,
        values: &Spread,
        rounding: f64,
        has_gaps: bool,
        strict: &Student,
    ) -> Judgement {
        let by_mean = if self.holds(values.mean()) { Verdict::Met } else { Verdict::NotMet };
        match interval(values, rounding, strict) {
            _ if has_gaps => (Verdict::NoValue, None),
            _ if self.sum.is_exact() => (by_mean, None),
            None => (Verdict::TooCloseToTell, None),
            Some([low, high]) => {
                let is_close = low < high && (low..=high).contains(&self.bound);
                (if is_close { Verdict::TooCloseToTell } else { by_mean }, Some([low, high]))
            }
        }
    }
}

/// The least and the greatest that the mean could be. One observation gives neither.
fn interval(values: &Spread, rounding: f64, strict: &Student) -> Option<[f64; 2]> {
    let error = values.standard_error()?;
    let (t, n) = (strict.quantile(values.n() - 1), values.n() as f64);
    // A sample that misses a long tail is both far from it and narrow, so the side of the tail
    // takes Johnson's (1978) term for skewness. A short sample shows only a part of the skewness
    // that there is, so that is scaled up.
    let reach = |side: f64| {
        let seen = side * values.skewness();
        let skewness = (seen * (1.0 + HIDDEN_SKEWNESS / n.sqrt()) + (6.0 / n).sqrt()).max(0.0);
        t + skewness * (2.0 * t * t + 1.0) / (6.0 * n.sqrt())
    };
    let chance = |side| if values.has_varied() { reach(side) * error } else { 0.0 };
    Some([-1.0, 1.0].map(|side| values.mean() + side * (chance(side) + rounding)))
}

pub(crate) fn judge(analysis: &Analysis) -> Vec<Judged> {
    let (design, asked) = (analysis.design(), analysis.asked());
    let tests = design.scenarios.len() * asked.on_outputs().count();
    let strict = Student::new(design.tail() / tests.max(1) as f64);
    let requirements = design.questions.requirements.iter().zip(&asked.requirements).enumerate();
    let judged = requirements.map(|(at, (text, requirement))| {
        let column = analysis.known(&requirement.figure).expect("each figure has a column");
        let (verdicts, intervals) = match &analysis.conclusions().selected {
            Some(selected) => selected.judged[at].iter().copied().unzip(),
            None => analysis
                .scenarios()
                .map(|scenario| {
                    let series = scenario.adjusted(column);
                    let values = Spread::of(series.observations(design));
                    requirement.judge(
                        &values,
                        scenario.rounding(column),
                        series.gaps() > 0,
                        &strict,
                    )
                })
                .unzip(),
        };
        let way = if requirement.sign() > 0.0 { Direction::Minimize } else { Direction::Maximize };
        let (figure, bound) = (requirement.figure.clone(), (requirement.bound, way));
        Judged { requirement: text.clone(), figure, bound, verdicts, intervals }
    });
    judged.collect()
}
