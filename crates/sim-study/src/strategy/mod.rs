//! The ways in which a study chooses its runs, all over the one `evaluate`.
//!
//! A strategy goes through stages, each a plan with its own scenarios, and one of them gives the
//! study's tables. What it runs next depends on the results alone, so it takes the same course on any
//! number of threads, and again when its runs come from a folder.

mod search;
mod selection;
mod shares;
mod warm_up;

use sim_analysis::{Analysis, Design, Questions, Samples};

pub(crate) use self::shares::least_for_shares;
use crate::StudyError;
use crate::evaluate::evaluate;
use crate::plan::Plan;
use crate::runner::Runner;

/// The replications before those of each kind of stage. The tables have the first ones.
const EXPLORING: u64 = 1_000_000_000;
const ESTIMATING: u64 = 2_000_000_000;
const NAMING: u64 = 3_000_000_000;
/// How many runs a study with a budget does again to check that they repeat. The budget counts them.
const RERUNS_IN_A_BUDGET: usize = 2;

/// Where a strategy's runs come from.
pub(crate) trait Source {
    type Error: From<StudyError>;

    /// Brings each scenario of the runner's plan up to its count.
    fn fill(
        &mut self,
        runner: &Runner,
        counts: &[u64],
        samples: &mut Samples,
    ) -> Result<(), Self::Error>;
}

/// Runs everything, and saves nothing.
pub(crate) struct InMemory;

impl Source for InMemory {
    type Error = StudyError;

    fn fill(
        &mut self,
        runner: &Runner,
        counts: &[u64],
        samples: &mut Samples,
    ) -> Result<(), StudyError> {
        evaluate(runner, counts, samples)
    }
}

/// A study that is done.
pub(crate) struct Concluded<'a> {
    pub(crate) analysis: Analysis,
    /// The plan of the stage that was analysed, unless it is the study's own.
    pub(crate) plan: Option<Plan<'a>>,
}

/// Runs the strategy that the plan's questions call for.
pub(crate) fn conduct<'a, S: Source>(
    runner: &Runner<'a>,
    source: &mut S,
) -> Result<Concluded<'a>, S::Error> {
    let (plan, asked) = (runner.plan(), &runner.plan().design().questions);
    let most_reruns = asked.budget.map_or(usize::MAX, |_| RERUNS_IN_A_BUDGET);
    let mut stages = Stages { runner: runner.with_most_reruns(most_reruns), source, runs: 0 };
    let analysis = if !asked.search.is_empty() {
        return stages.search();
    } else if asked.auto_warm_up {
        return stages.lengthen();
    } else if !asked.uncertain.is_empty() {
        stages.share_out()?
    } else if asked.indifference.is_some() {
        stages.select(plan, None, true)?
    } else {
        stages.analyse(plan)?
    };
    Ok(Concluded { analysis, plan: None })
}

struct Stages<'a, 's, S> {
    runner: Runner<'a>,
    source: &'s mut S,
    /// How many runs the stages have asked for.
    runs: u64,
}

impl<S: Source> Stages<'_, '_, S> {
    fn fill(
        &mut self,
        plan: &Plan<'_>,
        counts: &[u64],
        samples: &mut Samples,
    ) -> Result<(), S::Error> {
        self.runs += samples.missing(counts).len() as u64;
        self.source.fill(&self.runner.for_stage(plan), counts, samples)
    }

    /// Runs a stage's fixed count, or as many rounds as its precision takes.
    fn run(&mut self, plan: &Plan<'_>) -> Result<Samples, S::Error> {
        let mut samples = Samples::new(plan.design().clone());
        while let Some(counts) = samples.wanted() {
            self.fill(plan, &counts, &mut samples)?;
        }
        Ok(samples)
    }

    fn analyse(&mut self, plan: &Plan<'_>) -> Result<Analysis, S::Error> {
        Ok(self.run(plan)?.finish().expect("the design wants no more runs"))
    }

    /// Every run so far, with those that checked that they repeat if a budget counts those.
    fn spent(&self) -> u64 {
        let budget = self.runner.plan().design().questions.budget;
        self.runs + budget.map_or(0, |_| self.runner.reruns_of(self.runs as usize) as u64)
    }
}

/// Makes a stage one of these replications alone, which is asked nothing.
fn as_trial(design: &mut Design, skipped: u64, replications: u64) {
    (design.replications, design.max_replications) = (replications, replications);
    (design.goal, design.questions, design.is_trial) = (None, Questions::default(), true);
    design.scenarios.iter_mut().for_each(|scenario| scenario.skipped += skipped);
}
