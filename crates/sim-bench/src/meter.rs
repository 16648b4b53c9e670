//! The stopwatch and the answer of one run.

use std::cell::Cell;
use std::time::{Duration, Instant};

use crate::workload::Workload;

/// What a model is given and reports to.
///
/// The stopwatch runs from one model time to another, so every engine is timed over the same
/// stretch of steady state, and neither its set-up nor its tear-down counts.
pub(crate) struct Meter {
    pub(crate) seed: u64,
    /// The model time at which to call [`start`](Self::start).
    pub(crate) warm_up: f64,
    /// The model time from then until [`stop`](Self::stop).
    pub(crate) length: f64,
    count: Cell<u64>,
    time: Cell<f64>,
    started: Cell<Option<Instant>>,
    reading: Cell<Option<Reading>>,
}

/// What happened between the start and the stop.
#[derive(Clone, Copy)]
pub(crate) struct Reading {
    pub(crate) elapsed: Duration,
    /// The number of customers, visits or events.
    pub(crate) count: u64,
    /// The sum of the recorded times.
    pub(crate) time: f64,
    pub(crate) means: Option<Means>,
}

/// The statistics of the `-stats` workloads.
#[derive(Clone, Copy)]
pub(crate) struct Means {
    pub(crate) wait: f64,
    pub(crate) queue: f64,
}

impl Meter {
    /// Leaked, so that no engine's processes pay for a reference count to reach it.
    pub(crate) fn new(workload: &Workload, scale: f64, seed: u64) -> &'static Self {
        Box::leak(Box::new(Self {
            seed,
            warm_up: workload.warm_up,
            length: workload.length(scale),
            count: Cell::default(),
            time: Cell::default(),
            started: Cell::default(),
            reading: Cell::default(),
        }))
    }

    /// The model time at which to call [`stop`](Self::stop).
    pub(crate) fn end(&self) -> f64 {
        self.warm_up + self.length
    }

    /// Counts an event.
    #[inline]
    pub(crate) fn count(&self) {
        self.count.update(|count| count + 1);
    }

    /// Counts a customer or a visit that took `time`.
    #[inline]
    pub(crate) fn record(&self, time: f64) {
        self.count();
        self.time.update(|sum| sum + time);
    }

    pub(crate) fn start(&self) {
        self.count.set(0);
        self.time.set(0.0);
        self.started.set(Some(Instant::now()));
    }

    pub(crate) fn stop(&self) {
        self.reading.set(self.started.get().map(|started| Reading {
            elapsed: started.elapsed(),
            count: self.count.get(),
            time: self.time.get(),
            means: None,
        }));
    }

    /// Adds the engine's statistics, after the stop.
    pub(crate) fn set_means(&self, means: Option<Means>) {
        self.reading.update(|reading| Some(Reading { means, ..reading? }));
    }

    /// Nothing, unless the model both started and stopped the meter.
    pub(crate) fn reading(&self) -> Option<Reading> {
        self.reading.get()
    }
}
