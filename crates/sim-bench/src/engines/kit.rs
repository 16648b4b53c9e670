//! What the peers' models share: the fastest common random numbers and the cheapest statistics.

use std::cell::{Cell, RefCell};

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::Exp1;

use crate::meter::{Means, Meter};

/// Gives shared state to `'static` processes without the cost of a reference count.
pub(super) fn leak<T>(value: T) -> &'static T {
    Box::leak(Box::new(value))
}

pub(super) struct Kit {
    pub(super) meter: &'static Meter,
    rng: RefCell<Xoshiro256PlusPlus>,
    waiting: Cell<f64>,
    /// When `waiting` last changed, and its integral until then.
    changed: Cell<f64>,
    area: Cell<f64>,
    waits: Cell<u64>,
    waited: Cell<f64>,
}

impl Kit {
    pub(super) fn new(meter: &'static Meter) -> &'static Self {
        leak(Self {
            meter,
            rng: RefCell::new(Xoshiro256PlusPlus::seed_from_u64(meter.seed)),
            waiting: Cell::default(),
            changed: Cell::default(),
            area: Cell::default(),
            waits: Cell::default(),
            waited: Cell::default(),
        })
    }

    /// An exponential time, by the ziggurat method.
    #[inline]
    pub(super) fn exp(&self, mean: f64) -> f64 {
        mean * self.rng.borrow_mut().sample::<f64, _>(Exp1)
    }

    /// A uniform choice from `0..count`.
    #[inline]
    pub(super) fn below(&self, count: usize) -> usize {
        self.rng.borrow_mut().random_range(0..count)
    }

    /// Notes that a customer joins the line.
    #[inline]
    pub(super) fn join_line(&self, now: f64) {
        self.change_line(now, 1.0);
    }

    /// Notes that the customer who joined the line at `since` leaves it.
    #[inline]
    pub(super) fn leave_line(&self, now: f64, since: f64) {
        self.change_line(now, -1.0);
        self.waits.update(|waits| waits + 1);
        self.waited.update(|waited| waited + (now - since));
    }

    #[inline]
    fn change_line(&self, now: f64, step: f64) {
        let lasted = now - self.changed.replace(now);
        self.area.update(|area| area + self.waiting.get() * lasted);
        self.waiting.update(|waiting| waiting + step);
    }

    /// Clears the statistics and starts the meter.
    pub(super) fn start(&self) {
        self.changed.set(self.meter.warm_up);
        self.area.set(0.0);
        self.waits.set(0);
        self.waited.set(0.0);
        self.meter.start();
    }

    /// Stops the meter and gives it the statistics, if any were kept.
    pub(super) fn stop(&self) {
        self.meter.stop();
        self.change_line(self.meter.end(), 0.0);
        self.meter.set_means((self.waits.get() > 0).then(|| Means {
            wait: self.waited.get() / self.waits.get() as f64,
            queue: self.area.get() / self.meter.length,
        }));
    }

    /// Times an engine that can be run up to a model time and then further.
    pub(super) fn drive(&self, mut run_until: impl FnMut(f64)) {
        run_until(self.meter.warm_up);
        self.start();
        run_until(self.meter.end());
        self.stop();
    }
}
