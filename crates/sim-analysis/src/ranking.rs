//! Which scenarios could be the best.

use crate::estimate::Student;
use crate::{Analysis, Ranking, Selected, Verdict};

/// How many of the leaders each scenario is tested against. Leaving out the others can only keep
/// more contenders, and saves testing every pair.
pub(crate) const CHALLENGERS: usize = 32;

/// There is no ranking without a goal, of a single scenario, or of changes made to see what matters.
pub(crate) fn rank(analysis: &Analysis) -> Option<Ranking> {
    let (design, selected) = (analysis.design(), analysis.conclusions().selected.clone());
    let has_rivals = design.scenarios.len() > 1 && design.questions.varied.is_empty();
    let goal = design.goal.clone().filter(|_| has_rivals || selected.is_some())?;
    let column = analysis.column(&goal.output).ok()?;
    let series = |at: usize| analysis.at(at).adjusted(column);
    let gap = |a, b, student: &Student| analysis.at(a).minus(analysis.at(b), column, student);

    let Selected { incomplete, order, contenders, undecided, .. } = selected.unwrap_or_else(|| {
        let verdict = |at: usize| analysis.at(at).verdict();
        let all = (0..design.scenarios.len()).filter(|&at| verdict(at) != Verdict::NotMet);
        let incomplete = Vec::from_iter(all.clone().filter(|&at| series(at).gaps() > 0));
        let sign = goal.direction.sign();
        let costs = all.filter(|_| incomplete.is_empty());
        let mut costs = Vec::from_iter(
            costs.filter_map(|at| Some((at, sign * analysis.at(at).estimate(column)?.mean))),
        );
        costs.sort_by(|a, b| a.1.total_cmp(&b.1));
        let strict = Student::new(design.tail() / (costs.len().max(2) - 1) as f64);
        let beats = |a: usize, b: usize| {
            let gap = gap(a, b, &strict);
            let is_sure = |gap: crate::Estimate| column.is_exact() || gap.is_clear_of_zero();
            gap.is_some_and(|gap| sign * gap.mean < 0.0 && is_sure(gap))
        };
        let (mut order, mut contenders, mut undecided) = (Vec::new(), Vec::new(), Vec::new());
        for (at, _) in costs {
            let stands = !order.iter().take(CHALLENGERS).any(|&leader| beats(leader, at));
            let is_met = verdict(at) == Verdict::Met;
            order.extend(is_met.then_some(at));
            if is_met { &mut contenders } else { &mut undecided }.extend(stands.then_some(at));
        }
        Selected { judged: Vec::new(), incomplete, order, contenders, undecided }
    });
    let margin = order.get(1).and_then(|&next| gap(order[0], next, &analysis.student));
    Some(Ranking { goal, incomplete, order, contenders, undecided, margin })
}
