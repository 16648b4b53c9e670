//! The clock, and what happens when it moves.

use std::cell::Cell;
use std::thread;
use std::time::{Duration, Instant};

use crate::run::no_run;
use crate::spans::SpanEvent;
use crate::{Run, Settings, current};

/// The model time. It is misuse outside a run.
#[inline]
#[track_caller]
pub fn now() -> f64 {
    let Some(now) = try_now() else { no_run() };
    now
}

/// The model time, or `None` outside a run.
#[inline]
pub fn try_now() -> Option<f64> {
    current::with(|run| {
        run.0.clock.was_read.set(true);
        run.now()
    })
}

pub(crate) struct Clock {
    now: Cell<f64>,
    /// How far a driver has run. The clock follows only when something happens there, so that
    /// looking ahead does not change where the run ends.
    reached: Cell<f64>,
    /// A move past this time needs more than a store: a warm-up reset, pacing, or a count of events.
    quiet_until: Cell<f64>,
    /// When the warm-up ends, until it has.
    warm_up: Cell<Option<f64>>,
    /// Set by the model's `now`.
    was_read: Cell<bool>,
    /// When a paced run started.
    started: Option<Instant>,
}

impl Clock {
    pub(crate) fn new(settings: &Settings) -> Self {
        Self {
            now: Cell::new(0.0),
            reached: Cell::new(0.0),
            quiet_until: Cell::new(0.0),
            warm_up: Cell::new(Some(settings.warm_up).filter(|&end| end > 0.0)),
            was_read: Cell::new(false),
            started: settings.pace.map(|_| Instant::now()),
        }
    }

    #[inline]
    pub(crate) fn now(&self) -> f64 {
        self.now.get()
    }

    /// The last time that the clock may be set to quietly.
    #[inline]
    pub(super) fn quiet_until(&self) -> f64 {
        self.quiet_until.get()
    }

    #[inline]
    pub(super) fn set_quietly(&self, time: f64) {
        self.now.set(time);
    }

    pub(crate) fn reached(&self) -> f64 {
        self.reached.get().max(self.now())
    }

    pub(crate) fn reach(&self, time: f64) {
        self.reached.set(self.reached().max(time));
    }
}

impl Run {
    /// Moves the clock to `time`, which is not in the past.
    #[inline(always)]
    pub(crate) fn advance(&self, time: f64) {
        let clock = &self.0.clock;
        if time > clock.quiet_until.get() {
            self.prepare_for(time);
        }
        clock.now.set(time);
    }

    /// Moves the clock to where a driver has run.
    pub(crate) fn catch_up(&self) {
        self.advance(self.0.clock.reached());
    }

    #[cold]
    fn prepare_for(&self, time: f64) {
        let clock = &self.0.clock;
        if clock.warm_up.get().is_some_and(|end| end < time) {
            self.end_warm_up();
        }
        if let (Some(pace), Some(started)) = (self.settings().pace, clock.started) {
            let due = Duration::try_from_secs_f64(pace.as_secs_f64() * time);
            thread::sleep(due.unwrap_or(Duration::MAX).saturating_sub(started.elapsed()));
        } else {
            let warm_up = clock.warm_up.get().unwrap_or(f64::INFINITY);
            clock.quiet_until.set(warm_up.min(self.check_events(time)));
        }
    }

    /// Has the next move of the clock work out anew what it needs.
    pub(crate) fn recheck_clock(&self) {
        self.0.clock.quiet_until.set(0.0);
        self.0.fast_path.close();
    }

    /// Calls a model's closure, and says whether it asked for the time.
    pub fn reads_clock<T>(&self, call: impl FnOnce() -> T) -> (T, bool) {
        let was_read = &self.0.clock.was_read;
        let before = was_read.replace(false);
        (call(), was_read.replace(before || was_read.get()))
    }

    /// Resets the statistics, if that is still to do. Every event of the warm-up has run.
    pub(crate) fn end_warm_up(&self) {
        if let Some(end) = self.0.clock.warm_up.take() {
            self.0.clock.now.set(end);
            self.announce(SpanEvent::WarmUp);
        }
    }
}
