//! Which scenarios could be the best.

use crate::estimate::Student;
use crate::{Analysis, Direction, Ranking};

/// How many of the leaders each scenario is tested against. Leaving out the others can only keep
/// more contenders, and saves testing every pair.
const CHALLENGERS: usize = 32;

/// There is no ranking without a goal, or of a single scenario.
pub(crate) fn rank(analysis: &Analysis) -> Option<Ranking> {
    let design = analysis.design();
    let goal = design.goal.clone().filter(|_| design.scenarios.len() > 1)?;
    let column = analysis.column(&goal.output).ok()?;
    let lacks_values = |&at: &usize| analysis.at(at).series(column).gaps() > 0;
    let incomplete = Vec::from_iter((0..design.scenarios.len()).filter(lacks_values));
    if !incomplete.is_empty() {
        let (order, contenders) = (Vec::new(), Vec::new());
        return Some(Ranking { goal, incomplete, order, contenders, margin: None });
    }
    let sign = if goal.direction == Direction::Minimize { 1.0 } else { -1.0 };
    let costs = analysis.scenarios().enumerate();
    let costs = costs.filter_map(|(at, it)| Some((at, sign * it.estimate(column)?.mean)));
    let mut costs: Vec<_> = costs.collect();
    costs.sort_by(|a, b| a.1.total_cmp(&b.1));
    let order: Vec<_> = costs.iter().map(|cost| cost.0).collect();

    let series = |at: usize| analysis.at(at).series(column);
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
    let margin = order.get(1).and_then(|&next| gap(order[0], next).estimate(&analysis.student));
    Some(Ranking { goal, incomplete, order, contenders, margin })
}
