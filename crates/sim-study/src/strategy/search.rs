//! Explores a space of settings, and confirms the finalists against the first scenario.

use sim_analysis::{Asked, Budget, Design, Point, Space, Trials};
use sim_stats::figure;

use super::{Concluded, EXPLORING, NAMING, RERUNS_IN_A_BUDGET, Source, Stages, as_trial};
use crate::StudyError;
use crate::plan::{FIRST_ROUND, Plan, name_of};

/// The points, beside the first scenario, and the replications that show which outputs there are.
const NAMING_POINTS: usize = 3;
const NAMING_REPLICATIONS: u64 = 2;
/// The fewest replications with which a finalist is confirmed.
const FEWEST_REPLICATIONS: u64 = 4;

fn values<'a>(design: &'a Design, point: &[f64]) -> Vec<(&'a str, String)> {
    let variables = design.questions.search.iter().zip(point);
    variables.map(|(variable, value)| (&*variable.key, value.to_string())).collect()
}

/// A stage of these points, after the plan's first scenario if it `has_first`.
fn stage_of<'a>(
    plan: &Plan<'a>,
    has_first: bool,
    points: &[Point],
    change: impl FnOnce(&mut Design),
) -> Result<Plan<'a>, StudyError> {
    let first = has_first.then(|| Ok(plan.made(0))).into_iter();
    let values = points.iter().map(|point| values(plan.design(), point));
    plan.stage(|maker| first.chain(values.map(|it| maker.changed(&it, None))).collect(), change)
}

struct Explorer<'e, 'a, 's, S> {
    stages: &'e mut Stages<'a, 's, S>,
    asked: Asked,
    progress: Vec<(u64, f64)>,
}

impl<S: Source> Trials for Explorer<'_, '_, '_, S> {
    type Error = S::Error;

    fn run(
        &mut self,
        points: &[Point],
        skipped: u64,
        replications: u64,
    ) -> Result<Vec<Vec<Vec<f64>>>, S::Error> {
        let as_trial = |design: &mut _| as_trial(design, EXPLORING + skipped, replications);
        let samples =
            self.stages.run(&stage_of(self.stages.runner.plan(), false, points, as_trial)?)?;
        Ok((0..points.len()).map(|at| self.asked.responses(&samples, at)).collect())
    }

    fn lead(&mut self, point: &[f64], cost: f64) {
        let Stages { runner, runs, .. } = &*self.stages;
        let design = runner.plan().design();
        let goal = design.goal.as_ref().expect("a search has a goal");
        self.progress.extend(cost.is_finite().then(|| (*runs, goal.direction.sign() * cost)));
        runner.tell(|| {
            format!(
                "After {runs} of {} runs, the search is at `{}`, where {} is about {}.",
                design.questions.budget.unwrap_or_default(),
                name_of(&values(design, point)),
                goal.output,
                figure(goal.direction.sign() * cost)
            )
        });
    }
}

impl<'a, S: Source> Stages<'a, '_, S> {
    pub(super) fn search(&mut self) -> Result<Concluded<'a>, S::Error> {
        let (plan, design) = (self.runner.plan(), self.runner.plan().design());
        let space = Space::new(design);
        let naming = stage_of(plan, true, &space.spread(NAMING_POINTS), |it| {
            as_trial(it, NAMING, NAMING_REPLICATIONS);
            (it.goal, it.questions) = (design.goal.clone(), design.questions.clone());
        })?;
        let asked = self.run(&naming)?.asked().clone();

        let all =
            design.questions.budget.expect("a search has a budget") - RERUNS_IN_A_BUDGET as u64;
        let mut budget = Budget::new(all - self.runs, asked.has_requirement_on_outputs());
        let today = design.questions.search.iter().map(|it| Some(design.parameter(0, &it.key)?.1));
        let today = today.collect::<Option<Point>>().filter(|it| space.contains(it));
        let mut explorer = Explorer { stages: self, asked, progress: Vec::new() };
        let mut finalists = space.explore(today.as_ref(), budget, &mut explorer)?;
        let progress = explorer.progress;

        budget.confirming = all - self.runs - budget.estimating;
        finalists.retain(|it| Some(it) != today.as_ref());
        finalists.truncate((budget.confirming / FEWEST_REPLICATIONS / 2 - 1) as usize);
        let confirming = stage_of(plan, true, &finalists, |it| {
            let half = budget.confirming / it.scenarios.len() as u64 / 2;
            it.replications = half.clamp(FEWEST_REPLICATIONS, FIRST_ROUND);
            it.max_replications = budget.confirming;
        })?;
        let mut analysis = self.select(&confirming, Some(budget), today.is_some())?;
        if let Some(found) = &mut analysis.conclusions_mut().found {
            found.progress = progress;
        }
        Ok(Concluded { analysis, plan: Some(confirming) })
    }
}
