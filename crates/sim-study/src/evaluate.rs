//! The one way in which a study gets its runs.

use std::borrow::{Borrow, BorrowMut};

use sim_analysis::{Job, Replication, Samples};

use crate::StudyError;
use crate::runner::Runner;

/// Where finished runs are kept: in memory, or also in a study's folder.
pub(crate) trait Store: Send {
    type Error: From<StudyError> + Send;

    /// The runs that it should have and lacks, of each scenario's first `replications`.
    fn missing(&self, replications: &[u64]) -> Vec<Job>;

    fn add(&mut self, job: Job, replication: Replication) -> Result<(), Self::Error>;

    /// Comes before the runs of an evaluation.
    fn begin(&mut self) -> Result<(), Self::Error> {
        Ok(())
    }

    /// Comes after them, and passes their outcome on.
    fn end(&mut self, outcome: Result<(), Self::Error>) -> Result<(), Self::Error> {
        outcome
    }
}

impl<S: BorrowMut<Samples> + Send> Store for S {
    type Error = StudyError;

    fn missing(&self, replications: &[u64]) -> Vec<Job> {
        Samples::missing(self.borrow(), replications)
    }

    fn add(&mut self, job: Job, replication: Replication) -> Result<(), StudyError> {
        Ok(Samples::add(self.borrow_mut(), job, replication)?)
    }
}

/// Runs each scenario up to its number of `replications`, which may be 0. What `store` already has
/// is not run again.
pub(crate) fn evaluate<S: Store>(
    runner: &Runner<'_>,
    replications: &[u64],
    store: &mut S,
) -> Result<(), S::Error> {
    let jobs = store.missing(replications);
    if jobs.is_empty() {
        return Ok(());
    }
    store.begin()?;
    let outcome = runner.run(&jobs, |job, replication| store.add(job, replication));
    store.end(outcome)
}

/// Evaluates what the design asks for: a fixed count in one round, and a precision in as many as it
/// takes.
pub(crate) fn complete<S: Store + Borrow<Samples>>(
    runner: &Runner<'_>,
    store: &mut S,
) -> Result<(), S::Error> {
    while let Some(replications) = Samples::wanted((*store).borrow()) {
        evaluate(runner, &replications, store)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::sync::Mutex;

    use sim_core::Run;
    use sim_stats::Tally;
    use sim_view::Results;

    use super::*;
    use crate::Study;
    use crate::plan::Plan;

    #[test]
    fn scenarios_are_run_up_to_their_own_counts_and_compared_in_the_runs_that_both_have() {
        static RUNS: Mutex<Vec<(u64, u64)>> = Mutex::new(Vec::new());
        let model = async |factor: u64| {
            let replication = Run::current().settings().replication;
            RUNS.lock().unwrap().push((factor, replication));
            Tally::new("x").record((factor * replication) as f64);
        };
        let study = Study::new(model, 1)
            .scenario("once", |_| {})
            .scenario("twice", |factor| *factor = 2)
            .scenario("thrice", |factor| *factor = 3)
            .minimize("x.mean")
            .threads(1);
        let plan = Plan::new(&study, &study.request).unwrap();
        let runner = Runner::new(&plan, &study.request).unwrap();
        let samples_of = |rounds: &[[u64; 3]]| {
            let mut samples = Samples::new(plan.design().clone());
            rounds.iter().for_each(|counts| evaluate(&runner, counts, &mut samples).unwrap());
            samples.finish_early()
        };

        let results = Results::new(samples_of(&[[2, 0, 5], [3, 2, 4]]).unwrap(), None);
        let runs = [(1, 1), (1, 2), (3, 1), (3, 2), (3, 3), (3, 4), (3, 5), (1, 3), (2, 1), (2, 2)];
        assert_eq!(*RUNS.lock().unwrap(), runs);
        let figures = |it: Option<crate::Estimate>| it.map(|it| (it.mean, it.n));
        let means = Vec::from_iter(results.scenarios().map(|it| figures(it.get("x.mean"))));
        assert_eq!(means, [Some((2.0, 3)), Some((3.0, 2)), Some((9.0, 5))]);
        // The differences are 1 and 2 for `twice`, and 2, 4 and 6 for `thrice`.
        let difference = |at, output| figures(results.at(at).difference(output));
        assert_eq!([1, 2].map(|at| difference(at, "x.mean")), [Some((1.5, 2)), Some((4.0, 3))]);
        // A count is 0 in a run that lacks it, but not in a run that was never done.
        assert_eq!([1, 2].map(|at| difference(at, "x.count")), [Some((0.0, 2)), Some((0.0, 3))]);
        assert_eq!(results.ranking().unwrap().order, [0, 1, 2]);
        assert!(results.title().starts_with("3 scenarios, each with 2 to 5 replications"));
        let mut table = Vec::new();
        results.write_replications_csv(&mut table).unwrap();
        assert_eq!(String::from_utf8(table).unwrap().matches(",x.count,").count(), 10);

        assert!(samples_of(&[[1, 0, 1]]).is_none());
    }
}
