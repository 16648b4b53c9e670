//! A capacity that follows a schedule.

use sim_core::timetable::{Period, Step, Steps, Timetable};
use sim_core::{Preempt, Schedule, Sum, TimeBase, ToWhen, exact_time, misuse, now};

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
/// Shifts that are made from a [`Schedule`] follow the run's calendar, and repeat weekly.
///
#[doc = example!(
    "let day = Shifts::new([(8.0, 0), (8.0, 2), (8.0, 1)]).repeat();"
    "let nurses = Resource::new(\"nurses\", 0).shifts(day);"
    "nurses.serve(1.0).await;"
    "assert_eq!(now(), 9.0);"
)]
#[derive(Clone, Debug, PartialEq)]
pub struct Shifts {
    timetable: Timetable,
    /// How often shifts by model time would repeat, or why that is not known.
    cycle: Result<f64, String>,
    closes: bool,
    pub(super) stop: Option<Preempt>,
}

/// A capacity from some time on.
#[derive(Clone, Copy)]
pub(super) struct Shift {
    pub(super) time: f64,
    pub(super) capacity: usize,
    /// The largest capacity that is still to come.
    pub(super) planned: usize,
}

/// It is misuse unless the schedule's values are whole numbers.
impl From<Schedule> for Shifts {
    #[track_caller]
    fn from(schedule: Schedule) -> Self {
        if let Some((days, hours, value)) = schedule.periods().iter().find(|it| it.2.fract() != 0.0)
        {
            misuse(format_args!("a capacity must be whole, but is {value} on {days} at {hours}"));
        }
        Self::following(Timetable::ByDay(schedule), Ok(f64::INFINITY))
    }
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
            None => {
                let mut end = Sum::default();
                let periods = Vec::from_iter(shifts.iter().map(|&(duration, capacity)| {
                    let from = end.get();
                    end = end.plus(duration);
                    Period { from, to: end.get(), value: capacity as f64 }
                }));
                let timetable = Timetable::Timed { periods, cycle: None, by_clock: false };
                Ok(Self { closes: false, ..Self::following(timetable, Ok(end.get())) })
            }
        }
    }

    /// Shifts with no capacity outside the periods of `timetable`. `cycle` is how often they would
    /// [`repeat`](Self::repeat), or why that is misuse.
    #[doc(hidden)]
    pub fn following(timetable: Timetable, cycle: Result<f64, String>) -> Self {
        Self { timetable, cycle, closes: true, stop: None }
    }

    /// Whether they [`preempt`](Self::preempt) the work in hand.
    pub fn preempts(&self) -> bool {
        self.stop.is_some()
    }

    /// Starts again after the last shift, for ever, so the run needs an `until` or a `stop`.
    #[must_use]
    #[track_caller]
    pub fn repeat(mut self) -> Self {
        match (&mut self.timetable, &self.cycle) {
            (Timetable::ByDay(_), _) => {}
            (Timetable::Timed { cycle, .. }, Ok(length)) => *cycle = Some(*length),
            (_, Err(why)) => misuse(why),
        }
        self
    }

    /// As [`Schedule::holidays`]. It is misuse unless the shifts are by weekday.
    #[must_use]
    #[track_caller]
    pub fn holidays(self, dates: impl IntoIterator<Item: ToWhen>) -> Self {
        Self { timetable: self.timetable.holidays(dates), ..self }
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

    /// The shift that is on now and each later one, and whether they go on for ever.
    #[track_caller]
    pub(super) fn coming(&self) -> (impl Iterator<Item = Shift> + use<>, bool) {
        let mut timetable = self.timetable.clone();
        let mut start = 0.0;
        if let Timetable::Timed { periods, cycle, by_clock: false } = &mut timetable {
            start = now();
            if let Some(last) = periods.last_mut().filter(|_| cycle.is_none() && !self.closes) {
                last.to = f64::INFINITY;
            }
        }
        let Steps { once, cycle } = match timetable.lay_out(TimeBase::current()) {
            Ok(steps) => steps,
            Err(error) => misuse(error),
        };
        let shift = move |step: &Step, round_start: f64, planned| Shift {
            time: exact_time(start + round_start + step.time),
            capacity: step.value as usize,
            planned,
        };
        let in_cycle = cycle.iter().flat_map(|cycle| &cycle.steps);
        let most = in_cycle.map(|step| step.value as usize).max().unwrap_or(0);
        let mut planned = most;
        let once = Vec::from_iter(once.iter().rev().map(|step| {
            let shift = shift(step, 0.0, planned);
            planned = planned.max(shift.capacity);
            shift
        }));
        let is_endless = cycle.is_some();
        let repeated = cycle.into_iter().flat_map(move |cycle| {
            let count = cycle.steps.len() as u64;
            (0..).map(move |index: u64| {
                let round_start = cycle.start + (index / count) as f64 * cycle.length;
                shift(&cycle.steps[(index % count) as usize], round_start, most)
            })
        });
        let mut shifts = once.into_iter().rev().chain(repeated).peekable();
        let mut current = shifts.next();
        // Only shifts by the calendar can have begun already.
        while let Some(begun) = shifts.next_if(|shift| start == 0.0 && shift.time <= now()) {
            current = Some(begun);
        }
        (current.into_iter().chain(shifts), is_endless)
    }
}
