//! A run whose statistics are being gathered.

use std::cell::{Cell, OnceCell};
use std::fmt;
use std::rc::Rc;

use sim_core::{Executor, Listing, Outcome, RunError, Settings};

use crate::Report;
use crate::recorder::{self, Home, RECORDER};

/// What a run keeps, so that its things can read their own statistics.
#[derive(Default)]
pub(crate) struct Link {
    pub(crate) home: OnceCell<Home>,
    /// How far the run has been driven, which can be past its last event.
    pub(crate) reached: Cell<f64>,
}

/// A run that is driven from outside. Splitting a run changes nothing in it.
///
/// `Simulation::start` gives one.
///
/// ```
/// # use sim_core::*;
/// # use sim_stats::*;
/// let mut run = Running::new(Settings::default(), async {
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
    home: Home,
    link: Rc<Link>,
}

impl<'a> Running<'a> {
    /// Sets up a run whose first process is `root`, with this crate's recorder.
    #[track_caller]
    pub fn new(
        settings: Settings,
        root: impl Future<Output: Outcome> + 'a,
    ) -> Result<Self, RunError> {
        let executor = Executor::new(Settings { recorder: Some(&RECORDER), ..settings }, root)?;
        let (home, link) = (recorder::newest(), executor.run().local::<Link>());
        link.home.get_or_init(|| home.clone());
        Ok(Self { executor, home, link })
    }

    /// As [`new`](Self::new), and also measures each of `batches` equal stretches between the
    /// warm-up and `until` by itself, for [`Report::batches`].
    #[track_caller]
    pub fn in_batches(
        settings: Settings,
        batches: usize,
        root: impl Future<Output: Outcome> + 'a,
    ) -> Result<Self, RunError> {
        let location = std::panic::Location::caller();
        let until = settings.until.filter(|&until| until > settings.warm_up);
        let mut running = Self::new(settings, root)?;
        let home = running.home.clone();
        running.enter(|| match until {
            Some(until) if (1..=Report::MOST_BATCHES).contains(&batches) => {
                recorder::with_ledger(&home, |ledger| ledger.split(batches, until));
            }
            Some(_) => {
                let most = Report::MOST_BATCHES;
                let message = format!("`batches` must be from 1 to {most}, but is {batches}");
                sim_core::misuse_at(location, message)
            }
            None => sim_core::misuse_at(location, "`batches` needs an `until` after the warm-up"),
        })?;
        Ok(running)
    }

    /// How far the run has been driven.
    pub fn now(&self) -> f64 {
        self.executor.now()
    }

    /// Runs one event: the next timer and every process that it wakes or spawns in turn.
    ///
    /// Returns `false` if there was none left before the end of the run.
    pub fn step(&mut self) -> Result<bool, RunError> {
        self.executor.step().inspect(|_| self.link.reached.set(self.now()))
    }

    /// Runs every event up to and including `time`, or to the end of the run if that is sooner.
    #[track_caller]
    pub fn run_until(&mut self, time: f64) -> Result<(), RunError> {
        self.executor.run_until(time).inspect(|()| self.link.reached.set(self.now()))
    }

    /// Calls `action` inside the run, at the time that it has reached.
    ///
    /// Processes that it wakes or spawns run in the next step.
    pub fn enter<T>(&mut self, action: impl FnOnce() -> T) -> Result<T, RunError> {
        self.executor.enter(action)
    }

    /// Every live process, and what it is waiting for.
    pub fn listing(&self) -> Listing {
        self.executor.run().listing()
    }

    /// Runs to the end.
    pub fn finish(self) -> Result<Report, RunError> {
        let end = self.executor.finish()?;
        Ok(self.home.take().expect("a run that has ended is not current").into_report(end))
    }
}

impl fmt::Debug for Running<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Running").field("now", &self.now()).finish_non_exhaustive()
    }
}
