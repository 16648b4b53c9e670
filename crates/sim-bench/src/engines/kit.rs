//! What the peers' models share: the fastest common random numbers and the cheapest statistics.

use std::cell::{Cell, RefCell};
use std::iter;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::{Exp1, LogNormal};

use crate::meter::{Means, Meter};
use crate::workload::{Model, SERVICE, clinic, tandem};

/// Gives shared state to `'static` processes without the cost of a reference count.
pub(super) fn leak<T>(value: T) -> &'static T {
    Box::leak(Box::new(value))
}

pub(super) struct Kit {
    pub(super) meter: &'static Meter,
    rng: RefCell<Xoshiro256PlusPlus>,
    /// One for each station of the model.
    pub(super) stations: Vec<Tally>,
}

impl Kit {
    pub(super) fn new(model: Model, meter: &'static Meter) -> &'static Self {
        let tally = |servers| Tally { servers, ..Tally::default() };
        leak(Self {
            meter,
            rng: RefCell::new(Xoshiro256PlusPlus::seed_from_u64(meter.seed)),
            stations: model.servers().into_iter().map(tally).collect(),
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

    /// The station of each customer who is in the [`tandem`] at its start.
    pub(super) fn first_customers(&self) -> impl Iterator<Item = usize> {
        // The whole part of an exponential number is geometric.
        let present = || self.exp(-1.0 / tandem::STATION.load.ln()) as usize;
        (0..tandem::STATIONS).flat_map(move |station| iter::repeat_n(station, present()))
    }

    /// Draws patients of the [`clinic`].
    pub(super) fn patients(&self) -> impl Fn() -> Patient {
        let time = |mean| LogNormal::from_mean_cv(mean, clinic::VARIATION).expect("it is positive");
        let (forms, rest) = (time(clinic::FORMS), time(clinic::REST));
        let treatments = clinic::TREATMENTS.map(time);
        move || {
            let mut rng = self.rng.borrow_mut();
            let ([urgent, standard, _], place) = (clinic::SHARES, rng.random::<f64>());
            let priority = usize::from(place >= urgent) + usize::from(place >= urgent + standard);
            Patient {
                priority,
                registration: SERVICE * rng.sample::<f64, _>(Exp1),
                forms: rng.sample(forms),
                treatment: rng.sample(treatments[priority]),
                rest: rng.sample(rest),
            }
        }
    }

    /// Clears the statistics and starts the meter.
    pub(super) fn start(&self) {
        self.stations.iter().for_each(|tally| tally.restart(self.meter.warm_up));
        self.meter.start();
    }

    /// Stops the meter and gives it the statistics.
    pub(super) fn stop(&self) {
        self.meter.stop();
        let means = |tally: &Tally| tally.means(self.meter.end(), self.meter.length);
        self.meter.set_means(&Vec::from_iter(self.stations.iter().map(means)));
    }

    /// Times an engine that can be run up to a model time and then further.
    pub(super) fn drive(&self, mut run_until: impl FnMut(f64)) {
        run_until(self.meter.warm_up);
        self.start();
        run_until(self.meter.end());
        self.stop();
    }

    /// Times the replications of the [`tandem`], each of which `run` builds, runs and frees.
    pub(super) fn replicate(
        &self,
        mut run: impl FnMut() -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let mut means = Vec::new();
        self.meter.start();
        for _ in 0..self.meter.replications() {
            run()?;
            for tally in &self.stations {
                means.push(tally.means(tandem::UNTIL, tandem::UNTIL));
                tally.empty();
            }
        }
        self.meter.set_means(&means);
        self.meter.stop();
        Ok(())
    }
}

/// A patient's priority, and the time that each step takes.
pub(super) struct Patient {
    pub(super) priority: usize,
    pub(super) registration: f64,
    pub(super) forms: f64,
    pub(super) treatment: f64,
    pub(super) rest: f64,
}

/// The sums behind a station's [`Means`].
#[derive(Default)]
pub(super) struct Tally {
    pub(super) servers: usize,
    queue: Level,
    busy: Level,
    waits: Cell<u64>,
    waited: Cell<f64>,
}

impl Tally {
    /// Notes that a customer joins the line.
    #[inline]
    pub(super) fn join_line(&self, now: f64) {
        self.queue.add(now, 1.0);
    }

    /// Notes that the customer who joined the line at `since` leaves it.
    #[inline]
    pub(super) fn leave_line(&self, now: f64, since: f64) {
        self.queue.add(now, -1.0);
        self.waits.update(|waits| waits + 1);
        self.waited.update(|waited| waited + (now - since));
    }

    /// Notes that the customer who joined the line at `since` leaves it and takes a server.
    #[inline]
    pub(super) fn seize(&self, now: f64, since: f64) {
        self.leave_line(now, since);
        self.busy.add(now, 1.0);
    }

    #[inline]
    pub(super) fn release(&self, now: f64) {
        self.busy.add(now, -1.0);
    }

    /// Clears the sums and keeps the levels.
    fn restart(&self, now: f64) {
        for level in [&self.queue, &self.busy] {
            level.steps.set(level.value.get() * now);
        }
        self.waits.set(0);
        self.waited.set(0.0);
    }

    /// Makes ready for a new run.
    fn empty(&self) {
        self.queue.value.set(0.0);
        self.busy.value.set(0.0);
        self.restart(0.0);
    }

    /// The means over the `length` of time until `now`.
    fn means(&self, now: f64, length: f64) -> Means {
        Means {
            wait: self.waited.get() / self.waits.get() as f64,
            queue: self.queue.area(now) / length,
            utilization: self.busy.area(now) / (length * self.servers as f64),
        }
    }
}

#[derive(Default)]
struct Level {
    value: Cell<f64>,
    /// The sum of each step times the time at which it was made.
    steps: Cell<f64>,
}

impl Level {
    #[inline]
    fn add(&self, now: f64, step: f64) {
        self.value.update(|value| value + step);
        self.steps.update(|steps| steps + step * now);
    }

    fn area(&self, now: f64) -> f64 {
        self.value.get() * now - self.steps.get()
    }
}
