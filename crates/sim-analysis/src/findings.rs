//! What the checks of a scenario, and the ranking of scenarios, find.

use serde::Serialize;
use sim_stats::Measure;

use crate::{Estimate, Goal};

/// The ways in which one scenario's estimates may mislead.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Findings {
    /// The notices that its runs ended with, by kind.
    pub notices: Vec<NoticeCount>,
    /// The queues that are still growing.
    pub growing: Vec<Growth>,
    /// The check of its warm-up, if there is one.
    pub warm_up: Option<WarmUpCheck>,
    /// The means that unfinished waits or stays would raise.
    pub unfinished: Vec<Unfinished>,
    /// The means that are biased by short runs.
    pub unweighted: Vec<Unweighted>,
    /// The outputs in which each batch is like the one before.
    pub correlated: Vec<String>,
}

/// The replications that ended with one kind of notice.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct NoticeCount {
    /// Whether the notice is of a deadlock.
    pub is_deadlock: bool,
    /// How many replications had it.
    pub count: usize,
    /// The first of them.
    pub first: u64,
    /// The notice in that one's report.
    pub message: String,
}

/// A level that is still rising when its run ends.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Growth {
    /// The level's name, such as `clerks.queue`.
    pub name: String,
    /// Its mean in the second quarter of the run.
    pub early: f64,
    /// Its mean in the last quarter.
    pub late: f64,
}

/// Waits or stays that had not ended, and are longer than those that had.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Unfinished {
    /// The name of the thing that they are at.
    pub thing: String,
    /// `Wait` or `Stay`.
    pub measure: Measure,
    /// Their share of all.
    pub share: f64,
}

/// A mean of runs' means that is not the mean of all waits or stays, since busy runs have more.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Unweighted {
    /// The output's name.
    pub output: String,
    /// `Wait` or `Stay`.
    pub measure: Measure,
    /// The mean of the runs' means, which is the study's estimate.
    pub estimated: f64,
    /// The mean of all waits or stays together.
    pub pooled: f64,
}

/// Whether a scenario's warm-up is long enough for the intervals that the study has reached.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct WarmUpCheck {
    /// The worst verdict of any level.
    pub verdict: WarmUpVerdict,
    /// The levels that have that verdict, unless it is `LongEnough`.
    pub levels: Vec<LevelBias>,
    /// A longer warm-up to try, if this one is too short and the levels settle in time to tell.
    #[serde(skip)]
    pub longer: Option<f64>,
}

/// How a level's mean changes if more of the start is left out.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct LevelBias {
    /// The level's name, such as `clerks.queue`.
    pub name: String,
    /// Its mean after the warm-up.
    pub measured: f64,
    /// Its mean without the first eighth, quarter or half of that stretch.
    pub later: f64,
    /// The half-width of its measured mean.
    pub half_width: Option<f64>,
}

/// What a study can say of a scenario's warm-up, the worst last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum WarmUpVerdict {
    /// With the study's confidence, the bias is under the half-width.
    LongEnough,
    /// Neither of the others is shown.
    Unknown,
    /// There is a bias beyond chance, of over half the half-width.
    TooShort,
}

/// The scenarios in order of the study's goal. Each is given by its place in the design.
///
/// The contenders come from the screening of Nelson, Swann, Goldsman and Song (2001): a scenario
/// is ruled out if another beats it in a paired test, with Bonferroni's allowance for the number
/// of scenarios. The true best is among the rest with at least the study's confidence.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Ranking {
    /// What is ranked.
    pub goal: Goal,
    /// The scenarios in which some run has no value for the goal. The runs that have one may be
    /// the lucky ones, so if there are any such scenarios, nothing is ranked.
    pub incomplete: Vec<usize>,
    /// The scenarios that are shown to meet the requirements, the best mean first.
    pub order: Vec<usize>,
    /// Those of them that could be the best, in the same order.
    pub contenders: Vec<usize>,
    /// The scenarios that could be better still, but may or may not meet the requirements.
    pub undecided: Vec<usize>,
    /// The first of the order less the second.
    pub margin: Option<Estimate>,
}

impl Ranking {
    /// The first of the order, then the undecided, and then the rest of the order.
    pub fn leaders(&self) -> impl Iterator<Item = usize> {
        let (first, rest) = self.order.split_at(self.order.len().min(1));
        first.iter().chain(&self.undecided).chain(rest).copied()
    }
}
