//! Which scenarios could be the best.

use super::estimate::Student;
use super::{Direction, Estimate, Goal, Results};

/// How many of the leaders each scenario is tested against. Leaving out the others can only keep
/// more contenders, and saves testing every pair.
const CHALLENGERS: usize = 32;

/// The scenarios in order of the study's goal. Each is given by its place in the design.
///
/// The contenders come from the screening of Nelson, Swann, Goldsman and Song (2001): a scenario
/// is ruled out if another beats it in a paired test, with Bonferroni's allowance for the number
/// of scenarios. The true best is among the rest with at least the study's confidence.
///
#[doc = example!(
    "let results = bank.sweep(\"clerks\", \"1,2\").minimize(\"clerks.wait.mean\").run()?;"
    "assert_eq!(results.ranking().unwrap().order, [1, 0]);"
)]
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Ranking {
    /// What is ranked.
    pub goal: Goal,
    /// The scenarios in which some run has no value for the goal. The runs that have one may be
    /// the lucky ones, so if there are any such scenarios, nothing is ranked.
    pub incomplete: Vec<usize>,
    /// The scenarios, the best mean first.
    pub order: Vec<usize>,
    /// Those of them that could be the best, in the same order.
    pub contenders: Vec<usize>,
    /// The first of the order less the second.
    pub margin: Option<Estimate>,
}

impl Ranking {
    pub(super) fn of(results: &Results) -> Option<Self> {
        let design = results.design();
        let goal = design.goal.clone().filter(|_| design.scenarios.len() > 1)?;
        let column = results.column(&goal.output).ok()?;
        let lacks_values = |&at: &usize| results.at(at).series(column).gaps() > 0;
        let incomplete = Vec::from_iter((0..design.scenarios.len()).filter(lacks_values));
        if !incomplete.is_empty() {
            let (order, contenders) = (Vec::new(), Vec::new());
            return Some(Self { goal, incomplete, order, contenders, margin: None });
        }
        let sign = if goal.direction == Direction::Minimize { 1.0 } else { -1.0 };
        let costs = results.scenarios().enumerate();
        let costs = costs.filter_map(|(at, it)| Some((at, sign * it.estimate(column)?.mean)));
        let mut costs: Vec<_> = costs.collect();
        costs.sort_by(|a, b| a.1.total_cmp(&b.1));
        let order: Vec<_> = costs.iter().map(|cost| cost.0).collect();

        let series = |at: usize| results.at(at).series(column);
        let gap = |a: usize, b: usize| series(a).minus(series(b), design);
        let strict = Student::new(design.tail() / (order.len().max(2) - 1) as f64);
        let beats = |a: usize, b: usize| {
            let gap = gap(a, b).estimate(&strict);
            gap.is_some_and(|gap| sign * gap.mean < 0.0 && gap.is_clear_of_zero())
        };
        let stands = |&(rank, &at): &(usize, &usize)| {
            !order[..rank.min(CHALLENGERS)].iter().any(|&leader| beats(leader, at))
        };
        let contenders = order.iter().enumerate().filter(stands).map(|(_, &at)| at).collect();
        let margin = order.get(1).and_then(|&next| gap(order[0], next).estimate(&results.student));
        Some(Self { goal, incomplete, order, contenders, margin })
    }
}
