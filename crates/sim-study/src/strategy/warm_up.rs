//! Runs a study at ever greater lengths, until its start no longer shows.

use sim_analysis::Lengthening;
use sim_stats::figure;

use super::{Concluded, EXPLORING, Source, Stages};
use crate::plan::require;

impl<'a, S: Source> Stages<'a, '_, S> {
    pub(super) fn lengthen(&mut self) -> Result<Concluded<'a>, S::Error> {
        let (plan, mut lengthening) = (self.runner.plan(), Lengthening::default());
        let all = || (0..plan.design().scenarios.len()).map(|at| plan.made(at)).collect();
        loop {
            let stage = plan.stage(
                |_| Ok(all()),
                |design| {
                    for scenario in &mut design.scenarios {
                        let (warm_up, until) = lengthening.length(scenario);
                        (scenario.warm_up, scenario.until) = (warm_up, Some(until));
                        scenario.skipped = if lengthening.is_pilot() { EXPLORING } else { 0 };
                    }
                    if lengthening.is_pilot() {
                        design.precision.clear();
                        design.replications = Lengthening::PILOT_REPLICATIONS;
                        design.max_replications = design.replications;
                    }
                },
            )?;
            let warm_up = stage.design().scenarios[0].warm_up;
            self.runner.tell(|| format!("Trying a warm-up of {}.", figure(warm_up)));
            let mut analysis = self.analyse(&stage)?;
            require(Lengthening::can_judge(&analysis), || {
                "an automatic warm-up watches queues, lengths, amounts, gauges and busy units, and \
                 this model has none; give the warm-up as a time"
                    .to_owned()
            })?;
            if let Some(settled) = lengthening.advance(&analysis) {
                analysis.conclusions_mut().settled = Some(settled);
                return Ok(Concluded { analysis, plan: Some(stage) });
            }
        }
    }
}
