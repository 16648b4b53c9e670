//! Checks that a study repeats, by running some of its replications a second time.

use std::cell::Cell;
use std::collections::HashMap;
use std::path::Path;
use std::time::{Duration, Instant};

use sim_analysis::{Design, Job, Reader, Row};
use tracing::dispatcher;
use tracing::subscriber::{self, NoSubscriber};

use crate::plan::Plan;
use crate::{Mismatch, Simulation, StudyError};

/// One rerun for more than this many runs costs under 5%.
pub(crate) const RUNS_PER_RERUN: usize = 20;

thread_local! {
    static IS_RERUN: Cell<bool> = const { Cell::new(false) };
}

/// Whether the study is doing this run only for its own use: to check that it repeats, to draw its
/// flow, or to learn which files it reads.
///
/// A model that writes something of its own for each replication should write nothing then.
///
/// ```
/// # use std::sync::Mutex;
/// # use sim_study::*;
/// static LOG: Mutex<Vec<&str>> = Mutex::new(Vec::new());
///
/// let model = async |()| {
///     if !is_rerun() {
///         LOG.lock().unwrap().push("opened");
///     }
/// };
/// Study::new(model, ()).replications(50).run()?;
/// assert_eq!(LOG.lock().unwrap().len(), 50);
/// # Ok::<(), StudyError>(())
/// ```
pub fn is_rerun() -> bool {
    IS_RERUN.get()
}

/// Calls `work`, whose runs are [reruns](is_rerun) that the caller's subscriber does not see.
pub(crate) fn as_rerun<T>(work: impl FnOnce() -> T) -> T {
    let before = IS_RERUN.replace(true);
    let outcome = if dispatcher::get_default(|it| it.is::<NoSubscriber>()) {
        work()
    } else {
        // Unlike `Dispatch::none`, this is registered, so a callsite that it meets first stays on.
        subscriber::with_default(NoSubscriber::new(), work)
    };
    IS_RERUN.set(before);
    outcome
}

/// A job's settings, at full speed and with no observer.
fn unobserved(plan: &Plan<'_>, job: Job) -> Simulation {
    let mut simulation = plan.simulation(job);
    simulation.settings_mut().observers.clear();
    simulation.settings_mut().pace = None;
    simulation
}

/// Runs `job` again, and fails unless each output has the bits that it has in `rows`.
pub(crate) fn check(
    plan: &Plan<'_>,
    job: Job,
    rows: &[Row],
    saved_in: Option<&Path>,
) -> Result<(), StudyError> {
    let run = || plan.finish(job, plan.start(job, &unobserved(plan, job)), &mut Reader::default());
    let (_, again) = as_rerun(run)?;
    let mut pairs = rows.iter().zip(&again.rows);
    match pairs.find_map(|(first, second)| difference(plan.design(), [first, second])) {
        None => Ok(()),
        Some((output, [first, second])) => Err(StudyError::Unrepeatable(Box::new(Mismatch {
            scenario: plan.design().scenarios[job.scenario].name.clone(),
            replication: plan.replication(job),
            output,
            first,
            second,
            saved_in: saved_in.map(Path::to_owned),
        }))),
    }
}

/// The first output that differs, with its two values. The order of the outputs is no difference.
fn difference(design: &Design, rows: [&Row; 2]) -> Option<(String, [Option<f64>; 2])> {
    let by_name = rows.map(|row| HashMap::<_, _>::from_iter(row.outputs(design)));
    rows.iter().flat_map(|row| row.outputs(design)).find_map(|(name, _)| {
        let [first, second] = by_name.each_ref().map(|values| values.get(&name).copied());
        (first.map(f64::to_bits) != second.map(f64::to_bits)).then_some((name, [first, second]))
    })
}

/// At most `most` of `items`, evenly spaced from the first to the last.
pub(crate) fn spread<T>(items: Vec<T>, most: usize) -> Vec<T> {
    let (last, gaps) = (items.len().saturating_sub(1), most.saturating_sub(1).max(1));
    let mut places = (0..most).map(|at| at * last / gaps.min(last).max(1)).peekable();
    let items = items.into_iter().enumerate();
    items.filter_map(|(at, item)| places.next_if_eq(&at).map(|_| item)).collect()
}

/// Takes each scenario through time 0, so that the plan knows the files that it starts by reading.
pub(crate) fn find_files(plan: &Plan<'_>) {
    /// A cluster's login node is no place for long work.
    const LONGEST: Duration = Duration::from_secs(10);
    let start = Instant::now();
    let scenarios = (0..plan.design().scenarios.len()).take_while(|_| start.elapsed() < LONGEST);
    let open = |scenario| {
        let job = Job { scenario, replication: 1 };
        plan.start(job, &unobserved(plan, job))?.run_until(0.0)
    };
    // A failure is left for the study to meet, since it may run on another machine.
    _ = plan.files().enter(|| as_rerun(|| scenarios.map(open).try_for_each(|it| it.map(drop))));
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Study;
    use crate::request::Request;

    #[test]
    fn the_files_that_each_scenario_starts_with_are_found_without_a_run() {
        let model = async |name: String| {
            sim_core::spawn(async move { sim_table::read_text(name.as_ref()).map(drop) });
            sim_core::delay(1.0).await;
            sim_table::read_text("src/repeat.rs".as_ref()).map(drop)
        };
        let study = Study::new(model, "Cargo.toml".to_owned())
            .scenario("a", |_| {})
            .scenario("b", |name| *name = "src/lib.rs".to_owned());
        let plan = Plan::new(&study, &Request::default()).unwrap();
        find_files(&plan);
        let found = Vec::from_iter(plan.files().hashes().into_keys());
        assert_eq!(found, ["Cargo.toml", "src/lib.rs"].map(Path::new));
    }

    #[test]
    fn a_spread_has_both_ends_and_no_more_than_there_is() {
        let of = |count, most| spread(Vec::from_iter(0..count), most);
        assert_eq!(of(9, 3), [0, 4, 8]);
        assert_eq!(of(3, 10), [0, 1, 2]);
        assert_eq!((of(9, 1), of(1, 5)), (vec![0], vec![0]));
        assert_eq!((of(9, 0), of(0, 5)), (vec![], vec![]));
    }
}
