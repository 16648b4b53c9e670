//! The stopwatch and the answer of one run.

use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use crate::workload::{Workload, tandem};

/// What a model is given and reports to.
///
/// The stopwatch runs from one model time to another, so every engine is timed over the same
/// stretch of steady state, and neither its set-up nor its tear-down counts. Short runs are the
/// exception: there it runs from before the first until all results are read.
///
/// A study runs its model on a thread of its own, so the sums are atomic. Only one thread adds to
/// them at a time, so a plain load and store will do.
pub(crate) struct Meter {
    pub(crate) seed: u64,
    /// The model time at which to call [`start`](Self::start).
    pub(crate) warm_up: f64,
    /// The model time from then until [`stop`](Self::stop).
    pub(crate) length: f64,
    count: AtomicU64,
    /// The bits of an `f64`.
    time: AtomicU64,
    started: OnceLock<Instant>,
    reading: OnceLock<Reading>,
    means: OnceLock<Means>,
}

/// What happened between the start and the stop.
#[derive(Clone, Copy)]
pub(crate) struct Reading {
    pub(crate) elapsed: Duration,
    /// The number of customers, visits or events.
    pub(crate) count: u64,
    /// The sum of the recorded times.
    pub(crate) time: f64,
    pub(crate) means: Means,
}

/// The statistics of a station, or their average over stations and replications. One that was not
/// read is NaN, which passes no check.
#[derive(Clone, Copy)]
pub(crate) struct Means {
    pub(crate) wait: f64,
    pub(crate) queue: f64,
    pub(crate) utilization: f64,
}

impl Means {
    pub(crate) const UNREAD: Self = Self { wait: f64::NAN, queue: f64::NAN, utilization: f64::NAN };

    pub(crate) fn average(all: &[Self]) -> Self {
        let mean = |of: fn(&Self) -> f64| all.iter().map(of).sum::<f64>() / all.len() as f64;
        Self {
            wait: mean(|it| it.wait),
            queue: mean(|it| it.queue),
            utilization: mean(|it| it.utilization),
        }
    }
}

impl Meter {
    /// Leaked, so that no engine's processes pay for a reference count to reach it.
    pub(crate) fn new(workload: &Workload, scale: f64, seed: u64) -> &'static Self {
        Box::leak(Box::new(Self {
            seed,
            warm_up: workload.warm_up,
            length: workload.length(scale),
            count: AtomicU64::default(),
            time: AtomicU64::default(),
            started: OnceLock::new(),
            reading: OnceLock::new(),
            means: OnceLock::new(),
        }))
    }

    /// The model time at which to call [`stop`](Self::stop).
    pub(crate) fn end(&self) -> f64 {
        self.warm_up + self.length
    }

    /// How many short runs make up the length.
    pub(crate) fn replications(&self) -> u64 {
        (self.length / tandem::UNTIL) as u64
    }

    /// Counts an event.
    #[inline]
    pub(crate) fn count(&self) {
        self.count.store(self.count.load(Relaxed) + 1, Relaxed);
    }

    /// Counts a customer or a visit that took `time`.
    #[inline]
    pub(crate) fn record(&self, time: f64) {
        self.count();
        self.time.store((self.time() + time).to_bits(), Relaxed);
    }

    #[inline]
    fn time(&self) -> f64 {
        f64::from_bits(self.time.load(Relaxed))
    }

    pub(crate) fn start(&self) {
        self.count.store(0, Relaxed);
        self.time.store(0.0_f64.to_bits(), Relaxed);
        self.started.get_or_init(Instant::now);
    }

    pub(crate) fn stop(&self) {
        let Some(started) = self.started.get() else { return };
        self.reading.get_or_init(|| Reading {
            elapsed: started.elapsed(),
            count: self.count.load(Relaxed),
            time: self.time(),
            means: Means::UNREAD,
        });
    }

    /// Adds the average of the engine's statistics.
    pub(crate) fn set_means(&self, all: &[Means]) {
        self.means.get_or_init(|| Means::average(all));
    }

    /// Nothing, unless the model both started and stopped the meter.
    pub(crate) fn reading(&self) -> Option<Reading> {
        Some(Reading { means: *self.means.get().unwrap_or(&Means::UNREAD), ..*self.reading.get()? })
    }
}
