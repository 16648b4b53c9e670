//! The settings of one run, and the call that runs it.

use std::time::Duration;

use sim_core::{Period, ProcessOutput, RunError, Settings, TimeError, TimeUnit, ToWhen, When};
use tracing::Dispatch;

use crate::report::Report;
use crate::running::Running;

/// Sets up a run of a model. One value can start any number of runs, on any thread.
///
/// ```
/// # use sim_core::*;
/// # use sim_stats::*;
/// let report = Simulation::new().warm_up(10.0).until(100.0).run(async {
///     let ticks = Counter::new("ticks");
///     loop {
///         delay(1.0).await;
///         ticks.increment();
///     }
/// })?;
/// assert_eq!(report.get("ticks"), Some(90.0));
/// # Ok::<(), RunError>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use = "a simulation does nothing until it is run"]
pub struct Simulation {
    settings: Settings,
    /// These are kept as they were given, since the unit and the start may be set after them.
    warm_up: Option<Result<When, TimeError>>,
    until: Option<Result<When, TimeError>>,
    bad_start: Option<TimeError>,
}

impl From<Settings> for Simulation {
    fn from(settings: Settings) -> Self {
        Self { settings, ..Self::default() }
    }
}

impl Simulation {
    /// Seed 0, replication 1, no warm-up, and an end at the last event.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the seed of every named random stream.
    pub fn seed(mut self, seed: u64) -> Self {
        self.settings.seed = seed;
        self
    }

    /// Sets the replication, from 1. Each has its own random numbers.
    pub fn replication(mut self, replication: u64) -> Self {
        self.settings.replication = replication;
        self
    }

    /// Makes replications 2j − 1 and 2j a pair, of which the second draws 1 − u for each u.
    pub fn antithetic(mut self, antithetic: bool) -> Self {
        self.settings.antithetic = antithetic;
        self
    }

    /// Says what one unit of model time stands for, so that `minutes`, `hours` and `days` convert.
    pub fn time_unit(mut self, unit: TimeUnit) -> Self {
        self.settings.time_unit = Some(unit);
        self.with_model_times()
    }

    /// Dates time 0, as in `starts("2027-01-04 06:00")`, in civil time with no clock changes. It
    /// needs a [`time_unit`](Self::time_unit). Without it, time 0 is a Monday's midnight.
    pub fn starts(mut self, date: impl ToWhen) -> Self {
        let date = date.to_date_time();
        (self.settings.starts, self.bad_start) = (date.clone().ok(), date.err());
        self.with_model_times()
    }

    /// Starts the statistics afresh after the events at `time`, which is a number in the model's
    /// unit, a length such as `"4w"`, or a date.
    pub fn warm_up(mut self, time: impl ToWhen) -> Self {
        self.warm_up = Some(time.to_when());
        self.with_model_times()
    }

    /// Ends the run after the events at `time`, which includes the warm-up. It is a number in the
    /// model's unit, a length such as `"52w"`, or a date, which alone means the midnight before it.
    pub fn until(mut self, time: impl ToWhen) -> Self {
        self.until = Some(time.to_when());
        self.with_model_times()
    }

    fn with_model_times(mut self) -> Self {
        let base = self.settings.time_base();
        let mut fault = self.bad_start.as_ref().map(|error| format!("`starts`: {error}"));
        let mut time_of = |name: &str, given: &mut Option<Result<When, TimeError>>| {
            let time = given.clone()?.and_then(|when| base.time_of(when));
            // A number needs no second look, which could undo a change through `settings_mut`.
            given.take_if(|given| matches!(given, Ok(When::Time(_))));
            time.map_err(|error| _ = fault.get_or_insert(format!("`{name}`: {error}"))).ok()
        };
        let settings = &mut self.settings;
        settings.warm_up = time_of("warm_up", &mut self.warm_up).unwrap_or(settings.warm_up);
        settings.until = time_of("until", &mut self.until).or(settings.until);
        settings.time_fault = fault;
        self
    }

    /// Turns statistics on or off. Without them a report has only the end time and the notices.
    pub fn statistics(mut self, statistics: bool) -> Self {
        self.settings.statistics = statistics;
        self
    }

    /// Also measures each of `count` equal stretches between the warm-up and `until` by itself,
    /// for [`Report::batches`].
    pub fn batches(mut self, count: usize) -> Self {
        self.settings.batches = Some(count);
        self
    }

    /// Also gives every output for each period of this kind, as in `desk.wait.mean[Mon]`. It needs
    /// a [`time_unit`](Self::time_unit), and may be called for several kinds.
    ///
    /// A wait, stay or service belongs to the period in which it began. Levels are weighted by time
    /// within each period.
    pub fn by(mut self, period: Period) -> Self {
        if let Err(at) = self.settings.periods.binary_search(&period) {
            self.settings.periods.insert(at, period);
        }
        self
    }

    /// Sets how many polls one instant may take, beside 100 for each live process, before the run
    /// is taken to be stuck in a loop.
    pub fn poll_limit(mut self, polls: u64) -> Self {
        self.settings.poll_limit = polls;
        self
    }

    /// Sets how many events a run with no `until` may have before it is taken to be endless. Each
    /// live process counts as 20.
    ///
    /// Without this, the limit is 50 million, and applies in a study, and while there are arrivals,
    /// shifts or breakdowns that never end.
    pub fn event_limit(mut self, events: u64) -> Self {
        self.settings.event_limit = Some(events);
        self
    }

    /// Slows the run down, so that one unit of model time takes at least `pace` on the wall clock.
    pub fn pace(mut self, pace: Duration) -> Self {
        self.settings.pace = Some(pace);
        self
    }

    /// Shows the run's spans to a `tracing` subscriber, beside the thread's default one.
    pub fn observe(mut self, subscriber: impl Into<Dispatch>) -> Self {
        self.settings.observers.push(subscriber.into());
        self
    }

    /// The settings so far.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The settings, for what no method above sets.
    pub fn settings_mut(&mut self) -> &mut Settings {
        &mut self.settings
    }

    /// Runs `model` as the first process, and goes on to the end of the run.
    #[track_caller]
    pub fn run(&self, model: impl Future<Output: ProcessOutput>) -> Result<Report, RunError> {
        self.start(model)?.finish()
    }

    /// Sets up a run of `model` that the caller drives, an event or a stretch at a time.
    #[track_caller]
    pub fn start<'a>(
        &self,
        model: impl Future<Output: ProcessOutput> + 'a,
    ) -> Result<Running<'a>, RunError> {
        Running::new(self.settings.clone(), model)
    }
}

#[cfg(test)]
mod tests {
    use sim_core::Run;

    use super::*;

    #[test]
    fn every_setting_reaches_a_run_on_another_thread() {
        let simulation = Simulation::new().seed(7).replication(4).antithetic(true).poll_limit(99);
        let simulation = simulation.time_unit(TimeUnit::Hours).warm_up(1.0).until(3.0).batches(2);
        let simulation = simulation.statistics(false).pace(Duration::ZERO);
        let model = async || {
            let run = Run::current();
            let settings = run.settings();
            assert!(run.is_mirrored() && !settings.statistics);
            assert_eq!((settings.poll_limit, settings.pace), (99, Some(Duration::ZERO)));
        };
        let report = std::thread::scope(|scope| scope.spawn(|| simulation.run(model())).join());
        let report = report.unwrap().unwrap();
        assert_eq!((report.seed(), report.replication()), (7, 4));
        assert_eq!((report.start_time(), report.end_time()), (1.0, 3.0));
        assert_eq!((report.time_unit(), report.batches().len()), (Some("hours"), 2));
    }
}
