//! A capacity that follows a schedule.

use std::panic::Location;

use sim_core::{
    Endless, Instrumented, Preempt, ROUNDING, Spawner, delay_until, exact_time, misuse, now,
};

use super::Resource;
use super::changes::{Change, together};

/// Why a schedule was refused.
///
#[doc = example!(
    "assert!(Shifts::try_new([(8.0, 2), (-1.0, 1)]).is_err());"
)]
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum ShiftError {
    /// There is no shift.
    #[error("a schedule needs at least one shift")]
    Empty,
    /// A shift's duration is not positive and finite.
    #[error("shift {} must last a positive, finite time, but lasts {duration}", index + 1)]
    Duration {
        /// Which shift it is, from 0.
        index: usize,
        /// Its duration.
        duration: f64,
    },
}

/// A schedule of capacities for [`Resource::shifts`].
///
/// All changes of an instant come first in it, and together, so no work starts at closing time. Unless the schedule
/// repeats, its last capacity stays. Work in hand finishes, unless the schedule pre-empts it.
///
#[doc = example!(
    "let day = Shifts::new([(8.0, 0), (8.0, 2), (8.0, 1)]).repeat();"
    "let nurses = Resource::new(\"nurses\", 0).shifts(day);"
    "nurses.serve(1.0).await;"
    "assert_eq!(now(), 9.0);"
)]
#[derive(Clone, Debug, PartialEq)]
pub struct Shifts {
    shifts: Vec<(f64, usize)>,
    repeats: bool,
    closes: bool,
    stop: Option<Preempt>,
    /// Why it cannot repeat, if it cannot.
    no_cycle: Option<String>,
}

impl Shifts {
    /// Shifts one after another, each a duration and a capacity. A bad one is misuse.
    #[track_caller]
    pub fn new(shifts: impl IntoIterator<Item = (f64, usize)>) -> Self {
        match Self::try_new(shifts) {
            Ok(shifts) => shifts,
            Err(error) => misuse(error),
        }
    }

    /// As [`new`](Self::new), for shifts that come from outside the program.
    pub fn try_new(shifts: impl IntoIterator<Item = (f64, usize)>) -> Result<Self, ShiftError> {
        let shifts: Vec<_> = shifts.into_iter().collect();
        match shifts.iter().position(|shift| !(shift.0 > 0.0 && shift.0.is_finite())) {
            Some(index) => Err(ShiftError::Duration { index, duration: shifts[index].0 }),
            None if shifts.is_empty() => Err(ShiftError::Empty),
            None => Ok(Self { shifts, repeats: false, closes: false, stop: None, no_cycle: None }),
        }
    }

    /// Starts again after the last shift, for ever, so the run needs an `until` or a `stop`.
    #[must_use]
    #[track_caller]
    pub fn repeat(mut self) -> Self {
        if let Some(why) = self.no_cycle {
            misuse(why);
        }
        self.repeats = true;
        self
    }

    /// Makes [`repeat`](Self::repeat) misuse, for a file that does not show when it starts again.
    #[doc(hidden)]
    #[must_use]
    pub fn without_cycle(mut self, why: String) -> Self {
        self.no_cycle = Some(why);
        self
    }

    /// Has no capacity after the last shift, unless the schedule repeats.
    #[must_use]
    pub fn then_close(mut self) -> Self {
        self.closes = true;
        self
    }

    /// Stops the work that a smaller shift has no room for.
    ///
    /// A lease is taken away. A service queues again in its old place, and a [`Claim`](super::Claim)
    /// ahead of the line. Both stand still meanwhile, and `then` says how much of the delay is left, unless it has a rule of
    /// its own.
    #[must_use]
    pub fn preempt(mut self, then: Preempt) -> Self {
        self.stop = Some(then);
        self
    }

    /// For each shift, the largest capacity that is still to come.
    fn planned_after(&self) -> Vec<usize> {
        let capacities = self.shifts.iter().map(|shift| shift.1);
        let mut largest = capacities.clone().max().filter(|_| self.repeats).unwrap_or(0);
        let after = |capacity: usize| {
            let after = largest;
            largest = largest.max(capacity);
            after
        };
        let mut planned: Vec<_> = capacities.rev().map(after).collect();
        planned.reverse();
        planned
    }

    async fn keep(self, resource: Resource, start: f64, location: &'static Location<'static>) {
        let mut period = sim_core::Sum::default();
        let starts: Vec<f64> = self
            .shifts
            .iter()
            .map(|shift| {
                let next = period.plus(shift.0);
                std::mem::replace(&mut period, next).get()
            })
            .collect();
        let rounds = if self.repeats { u64::MAX } else { 1 };
        let changes =
            (0..rounds).flat_map(|round| (0..starts.len()).map(move |index| (round, index)));
        let planned = self.planned_after();
        let units = &resource.0;
        let _endless = self.repeats.then(|| Endless::new(|| format!("the shifts of {resource:?}")));
        for (round, index) in changes.skip(1) {
            let time = exact_time(start + round as f64 * period.get() + starts[index]).max(now());
            let capacity = self.shifts[index].1;
            // Work that would start before the end of a shift only by rounding does not start.
            let just_before = time * (1.0 - ROUNDING);
            if capacity < units.capacity.get() && just_before > now() {
                delay_until(just_before).first().at(location).await;
                units.in_service.update(|in_service| in_service.min(capacity));
            }
            delay_until(time).first().at(location).await;
            units.capacity.set(capacity);
            units.planned.set(planned[index]);
            together(units, Change::Shift(self.stop), location).await;
        }
    }
}

impl Resource {
    /// Makes the capacity follow `shifts`, from now.
    #[track_caller]
    pub fn shifts(self, mut shifts: Shifts) -> Self {
        self.instrument().check();
        if shifts.closes && !shifts.repeats {
            shifts.shifts.push((f64::MIN_POSITIVE, 0));
        }
        if let Some(then) = shifts.stop {
            self.0.has_fast_path.set(false);
            self.0.expect_stops(then);
        }
        self.0.capacity.set(shifts.shifts[0].1);
        self.0.planned.set(shifts.planned_after()[0]);
        self.0.change(Change::Shift(shifts.stop));
        let spawner = Spawner::new().name(format!("{} shifts", self.instrument().name()));
        spawner.spawn(shifts.keep(self.clone(), now(), Location::caller()));
        self
    }
}
