//! Chooses among a stage's scenarios, and estimates the winner on runs that did not choose it.

use sim_analysis::{Analysis, Budget, Conclusions, Found, Samples, Selection};

use super::{ESTIMATING, Source, Stages, as_trial};
use crate::plan::Plan;

impl<S: Source> Stages<'_, '_, S> {
    /// The first scenario is only there to be compared with unless `can_first_win`.
    pub(super) fn select(
        &mut self,
        plan: &Plan<'_>,
        budget: Option<Budget>,
        can_first_win: bool,
    ) -> Result<Analysis, S::Error> {
        let design = plan.design();
        let mut samples = Samples::new(design.clone());
        let mut selection = Selection::new(&samples, budget.map(|it| it.confirming), can_first_win);
        loop {
            self.fill(plan, selection.counts(), &mut samples)?;
            if !selection.advance(&samples) {
                break;
            }
            self.runner.tell(|| {
                let (selected, left) = (selection.selected(&samples), selection.left().count());
                let leader = selected.winner().map(|at| &design.scenarios[at].name);
                let leader = leader.map(|name| format!(", and the best so far is `{name}`"));
                let all = design.scenarios.len();
                format!("{left} of {all} scenarios are left{}.", leader.unwrap_or_default())
            });
        }

        let (selected, counts) = (selection.selected(&samples), selection.counts().to_vec());
        let mut found = Found::default();
        if let Some(winner) = selected.winner() {
            let places = if winner == 0 { vec![0] } else { vec![0, winner] };
            let replications = match budget {
                Some(budget) => budget.estimating / places.len() as u64,
                None => design.replications.max(counts[winner] / 4),
            };
            let fresh = plan.stage(
                |_| Ok(places.iter().map(|&at| plan.made(at)).collect()),
                |design| as_trial(design, ESTIMATING, replications),
            )?;
            found = samples.asked().estimate(&self.run(&fresh)?);
            found.scenario = Some(design.scenarios[winner].name.clone());
            found.parameters = Some(design.choices(winner));
        }
        found.runs = self.spent();
        let (selected, found) = (Some(selected), Some(found));
        Ok(samples.conclude(counts, Conclusions { selected, found, ..Conclusions::default() }))
    }
}
