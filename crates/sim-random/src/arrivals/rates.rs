//! An arrival rate that changes with time.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};
use sim_core::timetable::{Period, Timetable};
use sim_core::{Schedule, TimeBase, TimeError, ToWhen, When, misuse};

use super::cumulative::Cumulative;
use super::written::Written;
use crate::error::{Rule, or_misuse};
use crate::{ArgumentError, BadValue};

pub(super) const OF: &str = "rate table";

/// Arrival rates by period, for [`Arrivals::rates`](crate::Arrivals::rates).
///
/// The rate is 0 outside the periods, so arrivals stop after the last unless the table is told to
/// [`repeat_every`](Self::repeat_every) day or week. One that is made from a [`Schedule`] repeats
/// weekly.
///
/// ```
/// # use sim_random::*;
/// // Time is in minutes: 12 an hour from 08:00 to 12:00 and 6 an hour from 13:00 to 17:00, daily.
/// let table = RateTable::new([(480.0..720.0, 12.0), (780.0..1020.0, 6.0)])
///     .per(60.0)
///     .repeat_every(1440.0);
/// assert_eq!(table.expected_by(2880.0), 144.0);
/// ```
///
/// In a parameter file it is a table with `periods = [{ from = 480, to = 720, rate = 12 }, …]` or
/// `schedule = [{ days = "Mon-Fri", hours = "08:00-12:00", rate = 12 }, …]`, and perhaps `per`.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(try_from = "Written", into = "Written")]
pub struct RateTable {
    pub(super) timetable: Arc<Timetable>,
    pub(super) per: When,
    /// The table in the first time base that asked for it. Clones share it until they are changed.
    laid_out: Arc<OnceLock<(TimeBase, Arc<Cumulative>)>>,
}

impl PartialEq for RateTable {
    fn eq(&self, other: &Self) -> bool {
        (&self.timetable, self.per) == (&other.timetable, other.per)
    }
}

/// The rates are per hour, unless [`per`](RateTable::per) says otherwise.
impl From<Schedule> for RateTable {
    fn from(schedule: Schedule) -> Self {
        Self::from(Timetable::ByDay(schedule)).per("1h")
    }
}

#[doc(hidden)]
impl From<Timetable> for RateTable {
    fn from(timetable: Timetable) -> Self {
        Self { timetable: Arc::new(timetable), per: When::Time(1.0), laid_out: Arc::default() }
    }
}

impl RateTable {
    /// From periods in order of time, each with its rate. They may leave gaps, but not overlap.
    #[track_caller]
    pub fn new(periods: impl IntoIterator<Item = (Range<f64>, f64)>) -> Self {
        or_misuse(Self::try_new(periods))
    }

    /// From the rates of consecutive periods of one `length`, starting at time 0.
    #[track_caller]
    pub fn steps(length: f64, rates: impl IntoIterator<Item = f64>) -> Self {
        or_misuse(Rule::Positive.check("the length of a step", length).map_err(|e| e.of(OF)));
        let start = |step: u32| f64::from(step) * length;
        Self::new((0..).map(|step| start(step)..start(step + 1)).zip(rates))
    }

    /// [`new`](Self::new), for data that may be wrong.
    ///
    /// # Errors
    ///
    /// Names the row of a bad time or rate, or says that there is none.
    pub fn try_new(
        rows: impl IntoIterator<Item = (Range<f64>, f64)>,
    ) -> Result<Self, ArgumentError> {
        Self::timed(rows, false)
    }

    /// [`try_new`](Self::try_new), for times that may be those of the clock.
    #[doc(hidden)]
    pub fn timed(
        rows: impl IntoIterator<Item = (Range<f64>, f64)>,
        by_clock: bool,
    ) -> Result<Self, ArgumentError> {
        let (mut periods, mut area) = (Vec::<Period>::new(), 0.0);
        for (index, (range, value)) in rows.into_iter().enumerate() {
            let period = Period { from: range.start, to: range.end, value };
            area = check(period, periods.last(), area).map_err(|fault| fault.in_row(OF, index))?;
            periods.push(period);
        }
        if periods.is_empty() {
            return Err(ArgumentError::Empty { of: OF });
        }
        Ok(Timetable::Timed { periods, cycle: None, by_clock }.into())
    }

    /// Reads the rates as arrivals per so much time: `per("1h")`, or `per(60.0)` in a model that
    /// counts minutes.
    #[must_use]
    #[track_caller]
    pub fn per(self, time: impl ToWhen) -> Self {
        or_misuse(self.try_per(or_misuse(time.to_when())))
    }

    /// Starts the table again at every multiple of `cycle`, which is no earlier than its end.
    ///
    /// The last period of a table of clock times may run on until the first begins again.
    #[must_use]
    #[track_caller]
    pub fn repeat_every(self, cycle: f64) -> Self {
        if matches!(*self.timetable, Timetable::ByDay(_))
            && TimeBase::current().time_of("1w") == Ok(cycle)
        {
            return self;
        }
        or_misuse(self.try_repeat_every(cycle))
    }

    /// As [`Schedule::holidays`]. It is misuse unless the table is by weekday.
    #[must_use]
    #[track_caller]
    pub fn holidays(self, dates: impl IntoIterator<Item: ToWhen>) -> Self {
        Self { per: self.per, ..Arc::unwrap_or_clone(self.timetable).holidays(dates).into() }
    }

    pub(super) fn try_per(self, per: When) -> Result<Self, ArgumentError> {
        match per {
            When::Time(time) => _ = Rule::Positive.check("per", time).map_err(|e| e.of(OF))?,
            When::Length(length) if length.0.is_positive() => {}
            _ => return Err(unfit("`per` must be a number or a length of time, above 0")),
        }
        Ok(Self { per, laid_out: Arc::default(), ..self })
    }

    pub(super) fn try_repeat_every(mut self, length: f64) -> Result<Self, ArgumentError> {
        let Timetable::Timed { periods, cycle, by_clock } = Arc::make_mut(&mut self.timetable)
        else {
            return Err(unfit("a table by weekday or date repeats weekly, and at no other length"));
        };
        let (first, last) = (periods[0], periods[periods.len() - 1]);
        let is_night = *by_clock && first.from < length;
        let end = if is_night { last.to - first.from } else { last.to };
        // Three steps of 0.1 end a rounding error after 0.3.
        let least = if (length - end).abs() <= 2.0 * f64::EPSILON * last.to { length } else { end };
        let rule = Rule::AtLeast("the end of the last period", least);
        *cycle = Some(rule.check("repeat_every", length).map_err(|fault| fault.of(OF))?);
        Ok(Self { laid_out: Arc::default(), ..self })
    }

    /// When the last period ends. That is never for a table that repeats by weekday.
    #[track_caller]
    pub fn end(&self) -> f64 {
        let base = TimeBase::current();
        match &*self.timetable {
            Timetable::Timed { periods, by_clock, .. } => {
                periods[periods.len() - 1].to - if *by_clock { base.time_of_day() } else { 0.0 }
            }
            Timetable::ByDay(_) => self.cumulative().end(),
        }
    }

    /// The mean number of arrivals from time 0 to `time`. A table by weekday needs a run for this.
    #[track_caller]
    pub fn expected_by(&self, time: f64) -> f64 {
        self.cumulative().expected_by(time.clamp(0.0, f64::MAX))
    }

    /// The table in the model time of the current run.
    #[track_caller]
    pub(super) fn cumulative(&self) -> Arc<Cumulative> {
        let base = TimeBase::current();
        if let Some((_, cumulative)) = self.laid_out.get().filter(|it| it.0 == base) {
            return Arc::clone(cumulative);
        }
        let lay_out =
            || Ok(Cumulative::new(self.timetable.lay_out(base)?, base.time_of(self.per)?));
        match lay_out() {
            Ok(cumulative) if cumulative.is_finite() => {
                let cumulative = Arc::new(cumulative);
                self.laid_out.get_or_init(|| (base, Arc::clone(&cumulative)));
                cumulative
            }
            Ok(_) => misuse("the rates of this table are too large to add up"),
            Err::<_, TimeError>(error) => misuse(error),
        }
    }
}

pub(super) fn unfit(why: impl ToString) -> ArgumentError {
    ArgumentError::Unfit { of: OF, why: why.to_string() }
}

/// The area up to the period's end, if the period is sound.
fn check(period: Period, before: Option<&Period>, area_before: f64) -> Result<f64, BadValue> {
    let Period { from, to, value: rate } = period;
    let rule = |before: &Period| Rule::AtLeast("the end of the period before", before.to);
    before.map_or(Rule::NotNegative, rule).check("the start", from)?;
    Rule::Above("the start", from).check("the end", to)?;
    Rule::NotNegative.check("the rate", rate)?;
    Rule::Finite.check("the expected count", area_before + rate * (to - from))
}
