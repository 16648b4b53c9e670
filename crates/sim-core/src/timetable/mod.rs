//! Values that follow the clock and the calendar, such as staff on duty or a rate of arrival.
//!
//! Shifts and rate tables each hold a [`Timetable`], and lay it out as [`Steps`] of model time once
//! the run's [`TimeBase`] is known.

mod days;
mod hours;
mod steps;

use std::collections::{BTreeMap, BTreeSet};

use jiff::civil::{Date, Weekday};

pub use self::days::Days;
use self::days::{HOLIDAY, bit};
use self::hours::DAY;
pub use self::hours::Hours;
pub use self::steps::{Cycle, Period, Step, Steps};
use crate::dates::or_misuse;
use crate::{TimeBase, TimeError, TimeUnit, ToWhen, misuse};

/// The most periods from the start of a run to its last dated exception.
const MOST_PERIODS: usize = 2_000_000;

/// Values by weekday and time of day, with exceptions by date. It repeats weekly.
///
/// `Shifts` and `RateTable` are both made from one. Periods that overlap add up, and outside all
/// periods the value is 0. A period belongs to the day on which it begins.
///
/// ```
/// # use sim_core::*;
/// let rota = Schedule::new()
///     .on("Mon-Fri", "07:00-15:00", 3)
///     .on("daily", "19:30-07:30", 1)
///     .on("2027-12-24", "07:00-12:00", 2)
///     .holidays(["2027-12-27", "2027-12-28"]);
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[must_use]
pub struct Schedule {
    periods: Vec<(Days, Hours, f64)>,
    holidays: BTreeSet<Date>,
    like: BTreeMap<Date, Days>,
}

impl Schedule {
    /// A schedule with no periods.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds `value` on these [`Days`] for these [`Hours`]. Text that cannot be read is misuse.
    ///
    /// A date that has periods of its own has none of its weekday's.
    #[track_caller]
    pub fn on(mut self, days: &str, hours: &str, value: impl Into<f64>) -> Self {
        let value = value.into();
        if !(value.is_finite() && value >= 0.0) {
            misuse(format_args!("a schedule's value must be finite and 0 or more, not {value}"));
        }
        self.push(or_misuse(days.parse()), or_misuse(hours.parse()), value);
        self
    }

    /// Makes these dates like a Sunday, unless there are periods on `holidays`, which they then have.
    #[track_caller]
    pub fn holidays(mut self, dates: impl IntoIterator<Item: ToWhen>) -> Self {
        for date in dates {
            self.holidays.insert(or_misuse(date.to_date_time()).date());
        }
        self
    }

    /// Gives a date the periods of another weekday.
    #[track_caller]
    pub fn like(mut self, date: impl ToWhen, weekday: Weekday) -> Self {
        self.like.insert(or_misuse(date.to_date_time()).date(), weekday.into());
        self
    }

    /// [`on`](Self::on), for what has been read and checked.
    #[doc(hidden)]
    pub fn push(&mut self, days: Days, hours: Hours, value: f64) {
        self.periods.push((days, hours, value));
    }

    /// Its periods, each with its value.
    #[doc(hidden)]
    pub fn periods(&self) -> &[(Days, Hours, f64)] {
        &self.periods
    }

    /// The holidays, and the dates that are like another weekday.
    #[doc(hidden)]
    pub fn exceptions(&self) -> (&BTreeSet<Date>, &BTreeMap<Date, Days>) {
        (&self.holidays, &self.like)
    }

    /// Lists every day up to the last exception, and then one week that repeats.
    fn lay_out(&self, base: TimeBase) -> Result<Steps, TimeError> {
        let unit = base.unit.ok_or_else(|| TimeError::NeedsUnit("a schedule by day".into()))?;
        let too_far = |_| TimeError::TooFar("the last date of the schedule".into());
        let (start, mut dated) = (base.origin(), Vec::new());
        let mut by_kind: [Vec<(Hours, f64)>; 8] = Default::default();
        for &(days, hours, value) in &self.periods {
            match days {
                Days::Dates(first, last) => dated.push((first, last, hours, value)),
                Days::Weekly(bits) => (0..8)
                    .filter(|kind| bits >> kind & 1 == 1)
                    .for_each(|kind| by_kind[kind].push((hours, value))),
            }
        }
        let dates = self.holidays.iter().chain(self.like.keys()).copied();
        let last = dates.chain(dated.iter().map(|period| period.1)).max();
        if last.is_some() && base.starts.is_none() {
            return Err(TimeError::NeedsStart("a schedule with dates".into()));
        }

        // Days are counted from the start's. The night before it, and after the last, count too.
        let number = |date: Date| date.duration_since(start.date()).as_hours() / 24;
        let listed = last.map_or(0, |last| number(last) + 2).max(0);
        let (mut own, mut room) = (BTreeMap::<i64, Vec<(Hours, f64)>>::new(), MOST_PERIODS);
        let mut take_room = |count| {
            room = room.checked_sub(count).ok_or(()).map_err(too_far)?;
            Ok(())
        };
        for (first, last, hours, value) in dated {
            for day in number(first).max(-1)..=number(last) {
                take_room(1)?;
                own.entry(day).or_default().push((hours, value));
            }
        }
        let holiday = if by_kind[7].is_empty() { bit(Weekday::Sunday) } else { HOLIDAY };
        let holidays = self.holidays.iter().map(|&date| (number(date), Days::Weekly(holiday)));
        let like = self.like.iter().map(|(&date, &days)| (number(date), days));
        let kinds = BTreeMap::from_iter(holidays.chain(like));
        let periods_on = |day: i64| match (own.get(&day), kinds.get(&day)) {
            (Some(own), _) => own,
            (None, Some(Days::Weekly(bit))) => &by_kind[bit.trailing_zeros() as usize],
            _ => &by_kind[start.weekday().wrapping_add(day).to_monday_zero_offset() as usize],
        };

        let time = |seconds| TimeUnit::Seconds.to(unit, seconds);
        let mut steps_of = |first: i64, count: i64, shift: f64| {
            let mut periods = Vec::new();
            for day in -1..count {
                take_room(periods_on(first + day).len())?;
                let at = |seconds| time(day as f64 * DAY + seconds - shift);
                let period = |&(hours, value): &(Hours, f64)| Period {
                    from: at(hours.from),
                    to: at(hours.to),
                    value,
                };
                periods.extend(periods_on(first + day).iter().map(period));
            }
            Ok(steps::within(&periods, time(-shift), time(count as f64 * DAY - shift)))
        };
        let since_midnight = start.time().duration_since(jiff::civil::Time::MIN).as_secs_f64();
        let mut once = steps_of(0, listed, since_midnight)?;
        let (end, week) = (time(listed as f64 * DAY - since_midnight), steps_of(listed, 7, 0.0)?);
        if week.iter().all(|step| step.value == 0.0) {
            once.push(Step { time: end, value: 0.0 });
            return Ok(Steps { once, cycle: None });
        }
        Ok(Steps { once, cycle: Some(Cycle { start: end, length: time(7.0 * DAY), steps: week }) })
    }
}

/// Any schedule, before the run's time base is known.
#[derive(Clone, Debug, PartialEq)]
pub enum Timetable {
    /// By weekday and date.
    ByDay(Schedule),
    /// By model time.
    Timed {
        /// They add up where they overlap.
        periods: Vec<Period>,
        /// How often they repeat. What runs past its end is at the start of the next cycle.
        cycle: Option<f64>,
        /// Whether they are clock times, which count from the midnight before time 0.
        by_clock: bool,
    },
}

impl Timetable {
    /// As [`Schedule::holidays`]. It is misuse unless this is by day.
    #[must_use]
    #[track_caller]
    pub fn holidays(self, dates: impl IntoIterator<Item: ToWhen>) -> Self {
        let Self::ByDay(schedule) = self else {
            misuse("holidays need a schedule by weekday, such as a table with a column of days")
        };
        Self::ByDay(schedule.holidays(dates))
    }

    /// Its value at every model time.
    pub fn lay_out(&self, base: TimeBase) -> Result<Steps, TimeError> {
        match self {
            Self::ByDay(schedule) => schedule.lay_out(base),
            Self::Timed { periods, cycle, by_clock } => {
                let start = if *by_clock { 0.0 - base.time_of_day() } else { 0.0 };
                Ok(Steps::timed(periods, start, *cycle))
            }
        }
    }
}
