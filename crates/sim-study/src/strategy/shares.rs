//! Draws the uncertain inputs, for their shares of each leading output's variance.

use std::ops::Range;

use sim_analysis::{Analysis, Column, Shares};

use super::{EXPLORING, RERUNS_IN_A_BUDGET, Source, Stages, as_trial};
use crate::plan::DEFAULT_REPLICATIONS;
use crate::questions::Uncertain;

/// The rows that show whether the model has any noise.
const FIRST_ROWS: usize = 32;
const MOST_POINTS_IN_A_STAGE: usize = 20_000;

/// The fewest runs that give any shares for this many inputs.
pub(crate) fn least_for_shares(inputs: usize) -> u64 {
    (2 * Shares::FEWEST_ROWS * (inputs + 2) + RERUNS_IN_A_BUDGET) as u64 + DEFAULT_REPLICATIONS
}

impl<S: Source> Stages<'_, '_, S> {
    pub(super) fn share_out(&mut self) -> Result<Analysis, S::Error> {
        let (plan, design) = (self.runner.plan(), self.runner.plan().design());
        let mut analysis = self.analyse(plan)?;
        let outputs = Vec::from_iter(analysis.lead().filter(|it| !it.is_exact()));
        let points = design.questions.uncertain.len() + 2;
        let budget = design.questions.budget.expect("uncertain inputs have a budget");
        let affordable = (budget - self.runs - RERUNS_IN_A_BUDGET as u64) / points as u64;

        let mut values = vec![Vec::new(); outputs.len()];
        self.run_rows(0..FIRST_ROWS, 2, &outputs, &mut values)?;
        // A model with no noise gains nothing from a second replication.
        let has_varied =
            |it: &&Column| analysis.at(0).estimate(it).is_some_and(|it| it.has_varied());
        let has_noise = outputs.iter().any(has_varied)
            || values.iter().flatten().any(|[a, b]| a.to_bits() != b.to_bits());
        let (replications, rows) = match has_noise {
            true => (2, Shares::rows(affordable / 2)),
            false => (1, Shares::rows(affordable - FIRST_ROWS as u64)),
        };
        let at_once = MOST_POINTS_IN_A_STAGE / points;
        for first in (FIRST_ROWS..rows).step_by(at_once) {
            self.runner.tell(|| format!("{first} of {rows} samples of the inputs are done."));
            self.run_rows(first..rows.min(first + at_once), replications, &outputs, &mut values)?;
        }

        let shares = outputs.iter().zip(&values);
        let shares =
            shares.map(|(output, values)| Shares::of(design, output.name(), values, self.spent()));
        analysis.conclusions_mut().shares = shares.collect();
        Ok(analysis)
    }

    /// Adds to each output's `values` its first and last replication at each point of these rows.
    fn run_rows(
        &mut self,
        rows: Range<usize>,
        replications: u64,
        outputs: &[&Column],
        values: &mut [Vec<[f64; 2]>],
    ) -> Result<(), S::Error> {
        let (plan, design) = (self.runner.plan(), self.runner.plan().design());
        let make = |maker: &_| {
            let inputs = Vec::from_iter(
                design.questions.uncertain.iter().map(|it| Uncertain::new(it, maker)),
            );
            let mut made = Vec::new();
            for row in rows {
                for point in Shares::points(row, inputs.len(), design.scenarios[0].seed) {
                    let drawn = Vec::from_iter(inputs.iter().zip(point).map(|(it, p)| it.at(p)));
                    made.push_mut(maker.changed(&drawn, None)?).0.skipped = 2 * row as u64;
                }
            }
            Ok(made)
        };
        let stage = plan.stage(make, |it| as_trial(it, EXPLORING, replications))?;
        let samples = self.run(&stage)?;
        for (output, values) in outputs.iter().zip(values) {
            let runs = (0..stage.design().scenarios.len()).map(|at| samples.values(output, at));
            values.extend(runs.map(|runs| [runs[0], runs[runs.len() - 1]]));
        }
        Ok(())
    }
}
