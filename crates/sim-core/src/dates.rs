//! Dates and lengths of time, and the model times that they stand for.

use std::fmt;
use std::str::FromStr;

use jiff::civil::{Date, DateTime, Time, date};
use jiff::{SignedDuration, Span, SpanFieldwise};

use crate::{Run, TimeUnit, exact_time, misuse, now};

/// Time 0 of a run with no start date: a Monday's midnight that nobody takes for a real date.
const UNDATED: DateTime = date(1, 1, 1).at(0, 0, 0, 0);

/// Why a date, a length or a schedule has no model time.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum TimeError {
    /// A text is not what it must be.
    #[error("expected {expected}, found `{found:.60}`")]
    Unreadable {
        /// What could stand there.
        expected: &'static str,
        /// The text.
        found: String,
    },
    /// A date's month is too short for it.
    #[error("`{found:.60}` is no date, since that month has {days} days")]
    NoSuchDay {
        /// The text.
        found: String,
        /// The length of its month.
        days: i8,
    },
    /// This has no meaning until the model has a unit.
    #[error("{0} needs the model's unit; set it with `time_unit`")]
    NeedsUnit(String),
    /// This has no meaning until time 0 has a date.
    #[error("{0} needs the date of time 0; set it with `starts`")]
    NeedsStart(String),
    /// This is beyond what dates can hold, or a schedule can list.
    #[error("{0} is too far from the start")]
    TooFar(String),
}

impl TimeError {
    pub(crate) fn unreadable(expected: &'static str, found: &str) -> Self {
        Self::Unreadable { expected, found: found.to_owned() }
    }
}

/// A point in a run: a model time, a length of time after time 0, or a date.
///
/// It is read from text such as `480`, `52w`, `1d 12h`, `2027-01-04` or `2027-01-04 06:00`, and
/// [`TimeBase::time_of`] gives its model time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum When {
    /// In the model's unit.
    Time(f64),
    /// So long after time 0.
    Length(SpanFieldwise),
    /// In civil time. A date alone is the midnight that begins it.
    Date(DateTime),
}

impl FromStr for When {
    type Err = TimeError;

    fn from_str(text: &str) -> Result<Self, TimeError> {
        let text = text.trim();
        let expected = "a number, a length such as 52w, 1d 12h or 90min (with a fraction only of \
                        hours or less), or a date such as 2027-01-04 06:00";
        // jiff would take `08:30:00` for a length, where it may as well be a time of day.
        let length = || text.parse::<Span>().ok().filter(|_| !text.contains(':'));
        (text.parse().ok().map(Self::Time))
            .or_else(|| text.parse().ok().map(Self::Date))
            .or_else(|| length().map(|span| Self::Length(span.fieldwise())))
            .ok_or_else(|| {
                no_such_day(text).unwrap_or_else(|| TimeError::unreadable(expected, text))
            })
    }
}

/// The error of a text that starts as a date does, with a day past the end of its month.
fn no_such_day(text: &str) -> Option<TimeError> {
    let days = format!("{}01", text.get(..8)?).parse::<Date>().ok()?.days_in_month();
    let day: i8 = text.get(8..10)?.parse().ok()?;
    (day > days).then(|| TimeError::NoSuchDay { found: text.to_owned(), days })
}

impl fmt::Display for When {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Time(time) => write!(f, "{time}"),
            Self::Length(length) => write!(f, "{:#}", length.0),
            Self::Date(date) if date.time() == Time::MIN => write!(f, "{}", date.date()),
            Self::Date(date) => write!(f, "{} {}", date.date(), date.time()),
        }
    }
}

/// What can stand for a [`When`]: a number, its text, or a date.
pub trait ToWhen {
    /// Fails only for a text that cannot be read.
    fn to_when(&self) -> Result<When, TimeError>;

    /// The same, for where only a date will do.
    fn to_date_time(&self) -> Result<DateTime, TimeError> {
        let expected = "a date such as 2027-01-04 or 2027-01-04 06:00";
        match self.to_when() {
            Ok(When::Date(date)) => Ok(date),
            Ok(other) => Err(TimeError::unreadable(expected, &other.to_string())),
            Err(TimeError::Unreadable { found, .. }) => {
                Err(TimeError::unreadable(expected, &found))
            }
            Err(error) => Err(error),
        }
    }
}

macro_rules! to_when {
    ($($type:ty: $convert:expr;)*) => {$(
        impl ToWhen for $type {
            fn to_when(&self) -> Result<When, TimeError> {
                $convert(self)
            }
        }
    )*};
}

to_when! {
    When: |when: &When| Ok(*when);
    f64: |time: &f64| Ok(When::Time(*time));
    DateTime: |date: &DateTime| Ok(When::Date(*date));
    Date: |date: &Date| Ok(When::Date((*date).into()));
    str: When::from_str;
    String: When::from_str;
}

impl<T: ToWhen + ?Sized> ToWhen for &T {
    fn to_when(&self) -> Result<When, TimeError> {
        T::to_when(self)
    }
}

/// What model times stand for: their unit, and the date of time 0.
///
/// Dates are in civil time with no clock changes, so every day has 24 hours.
///
/// ```
/// # use sim_core::*;
/// let base = TimeBase { unit: Some(TimeUnit::Hours), starts: "2027-01-04 06:00".parse().ok() };
/// assert_eq!(base.time_of("2w"), Ok(336.0));
/// assert_eq!(base.time_of("2027-01-05"), Ok(18.0));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TimeBase {
    /// What one unit of model time stands for.
    pub unit: Option<TimeUnit>,
    /// The date of time 0. Without one, that is a Monday's midnight.
    pub starts: Option<DateTime>,
}

impl TimeBase {
    /// That of the current run. Outside a run it has no unit and no date.
    pub fn current() -> Self {
        Run::try_current().map(|run| run.settings().time_base()).unwrap_or_default()
    }

    /// The start, or else the first Monday of the year 1.
    pub fn origin(self) -> DateTime {
        self.starts.unwrap_or(UNDATED)
    }

    /// The model time of a number, a length or a date. A date before the start has a negative time.
    pub fn time_of(self, when: impl ToWhen) -> Result<f64, TimeError> {
        let when = when.to_when()?;
        let name = || format!("`{when}`");
        let (date, needs_start) = match when {
            When::Time(time) => return Ok(time),
            When::Date(date) => (date, true),
            When::Length(SpanFieldwise(length)) => (
                self.origin().checked_add(length).map_err(|_| TimeError::TooFar(name()))?,
                length.get_months() != 0 || length.get_years() != 0,
            ),
        };
        let unit = self.unit.ok_or_else(|| TimeError::NeedsUnit(name()))?;
        if needs_start && self.starts.is_none() {
            return Err(TimeError::NeedsStart(name()));
        }
        let seconds = date.duration_since(self.origin()).as_secs_f64();
        Ok(exact_time(TimeUnit::Seconds.to(unit, seconds)))
    }

    /// The date at a model time, to the nearest microsecond, so that rounding leaves 08:00 at 08:00.
    pub fn date_time_at(self, time: f64) -> Result<DateTime, TimeError> {
        let unit = self.unit.ok_or_else(|| TimeError::NeedsUnit("a date".into()))?;
        let microseconds = (unit.to(TimeUnit::Seconds, time) * 1e6).round();
        let date = self.origin().checked_add(SignedDuration::from_micros(microseconds as i64));
        let date = date.ok().filter(|_| !time.is_nan());
        date.ok_or_else(|| TimeError::TooFar(format!("the time {time}")))
    }

    /// A time as `Mon 2027-01-04 06:00:00`, if there is a start date.
    pub fn label(self, time: f64) -> Option<impl fmt::Display> {
        self.starts?;
        Some(self.date_time_at(time).ok()?.strftime("%a %Y-%m-%d %H:%M:%S"))
    }

    /// A time, with its [`label`](Self::label) in brackets if it has one.
    pub(crate) fn show(self, time: f64) -> impl fmt::Display {
        fmt::from_fn(move |f| match self.label(time) {
            Some(label) => write!(f, "{time} [{label}]"),
            None => write!(f, "{time}"),
        })
    }

    /// How long time 0 comes after midnight, in model time.
    pub fn time_of_day(self) -> f64 {
        let seconds = self.origin().time().duration_since(Time::MIN).as_secs_f64();
        self.unit.map_or(0.0, |unit| TimeUnit::Seconds.to(unit, seconds))
    }
}

/// The value, or misuse at the caller's line.
#[track_caller]
pub(crate) fn or_misuse<T>(result: Result<T, TimeError>) -> T {
    match result {
        Ok(value) => value,
        Err(error) => misuse(error),
    }
}

/// The date and time now. It is misuse if the run has no time unit.
///
/// In a run with no start date, only its weekday and time of day have a meaning.
#[track_caller]
pub fn date_time() -> DateTime {
    date_time_at(now())
}

/// The date and time at a model time, as [`date_time`] gives them.
#[track_caller]
pub fn date_time_at(time: f64) -> DateTime {
    or_misuse(Run::current().settings().time_base().date_time_at(time))
}

/// The model time of a date, which is negative before the start, or of a length such as `"2w"`.
///
/// It is misuse if the run has no time unit, or is asked for a date and has no start date.
#[track_caller]
pub fn time_of(when: impl ToWhen) -> f64 {
    or_misuse(Run::current().settings().time_base().time_of(when))
}
