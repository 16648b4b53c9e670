//! A run whose statistics are being gathered.

use std::fmt;
use std::rc::Rc;

use sim_core::spans::packed;
use sim_core::{Executor, Listing, ProcessOutput, RunError, Settings};

use crate::recorder::{Home, Recorder};
use crate::report::{Report, Thing};
use crate::{Measure, Timeline};

/// A run that is driven from outside. Splitting a run changes nothing in it.
///
/// `Simulation::start` gives one.
///
/// ```
/// # use sim_core::*;
/// # use sim_stats::*;
/// let mut run = Simulation::new().start(async {
///     let _visit = Zone::new("shop").enter();
///     delay(7.0).await;
/// })?;
/// run.run_until(3.0)?;
/// assert_eq!(run.listing().processes.len(), 1);
/// assert_eq!(run.finish()?.get("shop.stay.mean"), Some(7.0));
/// # Ok::<(), RunError>(())
/// ```
pub struct Running<'a> {
    executor: Executor<'a>,
    home: Rc<Home>,
}

impl<'a> Running<'a> {
    /// Sets up a run whose first process is `root`, with this crate's recorder.
    #[track_caller]
    pub(crate) fn new(
        settings: Settings,
        root: impl Future<Output: ProcessOutput> + 'a,
    ) -> Result<Self, RunError> {
        let recorder: fn() -> packed::Recorder =
            if settings.periods.is_empty() { || &Recorder::<false> } else { || &Recorder::<true> };
        let executor = Executor::new(Settings { recorder: Some(recorder), ..settings }, root)?;
        Ok(Self { home: executor.run().local(), executor })
    }

    /// How far the run has been driven.
    pub fn now(&self) -> f64 {
        self.executor.now()
    }

    /// Runs one event: the next timer and every process that it wakes or spawns in turn.
    ///
    /// Returns `false` if there was none left before the end of the run.
    pub fn step(&mut self) -> Result<bool, RunError> {
        self.executor.step()
    }

    /// Runs every event up to and including `time`, or to the end of the run if that is sooner.
    #[track_caller]
    pub fn run_until(&mut self, time: f64) -> Result<(), RunError> {
        self.executor.run_until(time)
    }

    /// Calls `action` inside the run, at the time that it has reached.
    ///
    /// Processes that it wakes or spawns run in the next step.
    pub fn enter<T>(&mut self, action: impl FnOnce() -> T) -> Result<T, RunError> {
        self.executor.enter(action)
    }

    /// Calls `visit` with each level of each thing that `is_wanted`: the thing's name, the measure,
    /// its value now and its [timeline](Thing::timeline) so far.
    pub fn levels(
        &self,
        is_wanted: impl Fn(&str) -> bool,
        mut visit: impl FnMut(&str, Measure, f64, Timeline),
    ) {
        self.home.with(|collector| {
            collector.flush_all();
            let (set, end) = (&collector.metrics, self.executor.run().reached());
            let things =
                (0..set.all.len()).map(|at| Thing { set, at, end, open: None, period: None });
            for thing in things.filter(|thing| is_wanted(thing.name())) {
                for (measure, level) in
                    thing.measures().filter_map(|it| Some((it, thing.level(it)?)))
                {
                    visit(thing.name(), measure, level.value(), level.timeline(end));
                }
            }
        });
    }

    /// Every live process, and what it is waiting for.
    pub fn listing(&self) -> Listing {
        self.executor.run().listing()
    }

    /// Runs to the end.
    pub fn finish(self) -> Result<Report, RunError> {
        let (home, end) = (self.home, self.executor.finish()?);
        let mut report = Report::new(home.take(), end);
        report.logs = home.logs.take();
        Ok(report)
    }
}

impl fmt::Debug for Running<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Running").field("now", &self.now()).finish_non_exhaustive()
    }
}
