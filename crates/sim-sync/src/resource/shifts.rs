//! A capacity that follows a schedule.

use sim_core::{Preempt, exact_time, misuse, now};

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

/// A schedule of capacities for [`Resource::shifts`](super::Resource::shifts).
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
    pub(super) stop: Option<Preempt>,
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

    pub(super) fn coming(&self) -> (impl Iterator<Item = Shift> + use<>, bool) {
        let (mut this, start) = (self.clone(), now());
        if this.closes && !this.repeats {
            this.shifts.push((f64::MIN_POSITIVE, 0));
        }
        let mut period = sim_core::Sum::default();
        let starts: Vec<f64> = this.shifts.iter().map(|shift| {
                let next = period.plus(shift.0);
                std::mem::replace(&mut period, next).get()
            }).collect();
        let (rounds, count) = (if this.repeats { u64::MAX } else { 1 }, starts.len());
        let changes = (0..rounds).flat_map(move |round| (0..count).map(move |index| (round, index)));
        let planned = this.planned_after();
        let shift = move |(round, index): (u64, usize)| Shift {
            time: exact_time(start + round as f64 * period.get() + starts[index]),
            capacity: this.shifts[index].1,
            planned: planned[index],
        };
        (changes.map(shift), self.repeats)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Shift {
    pub(super) time: f64,
    pub(super) capacity: usize,
    pub(super) planned: usize,
}
