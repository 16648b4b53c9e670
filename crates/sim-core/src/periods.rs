//! The periods by which a run's figures can be split, and which of them a model time is in.

use jiff::civil::{Date, Time, Weekday};
use jiff::{SignedDuration, ToSpan};

use crate::{ROUNDING, TimeBase, TimeUnit};

/// A way to split a run's figures by the calendar.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Period {
    /// `Mon` to `Sun`, each over all weeks.
    Weekday,
    /// `00:00` to `23:00`, each over all days.
    HourOfDay,
    /// `Mon 00:00` to `Sun 23:00`, each over all weeks.
    HourOfWeek,
    /// Each date, such as `2027-01-04`, or without a start date `day 1` and so on.
    Day,
    /// Each week, named after its Monday, or without a start date `week 1` and so on.
    Week,
    /// Each month, named after its first day. It needs a start date.
    Month,
}

impl Period {
    /// All of them.
    pub const ALL: [Self; 6] =
        [Self::Weekday, Self::HourOfDay, Self::HourOfWeek, Self::Day, Self::Week, Self::Month];

    /// How far days, weeks and months reach on either side of time 0, in days. Beyond that are the
    /// two periods `earlier` and `later`.
    pub const MOST_DAYS: i32 = 36_600;

    /// Its name on the command line, such as `hour-of-day`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Weekday => "weekday",
            Self::HourOfDay => "hour-of-day",
            Self::HourOfWeek => "hour-of-week",
            Self::Day => "day",
            Self::Week => "week",
            Self::Month => "month",
        }
    }

    /// The one of that name.
    pub fn parse(word: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|period| period.as_str() == word)
    }

    /// How many there are, if they come round again.
    pub fn cycle(self) -> Option<i32> {
        match self {
            Self::Weekday => Some(7),
            Self::HourOfDay => Some(24),
            Self::HourOfWeek => Some(168),
            Self::Day | Self::Week | Self::Month => None,
        }
    }

    /// Says why a run that ends at `until` cannot be split by all of these `periods`.
    pub(crate) fn fault(periods: &[Self], base: TimeBase, until: Option<f64>) -> Option<String> {
        let first = periods.first()?.as_str();
        let Some(unit) = base.unit else {
            return Some(format!("`by {first}` needs the model's unit; set it with `time_unit`"));
        };
        let mut dated = periods.iter().filter(|it| it.cycle().is_none()).map(|it| it.as_str());
        let name = dated.next()?;
        let days = until.map_or(0.0, |until| unit.to(TimeUnit::Days, until));
        if let Some(other) = dated.next() {
            Some(format!(
                "`by {name}` and `by {other}` would give periods the same names; choose one"
            ))
        } else if periods.contains(&Self::Month) && base.starts.is_none() {
            Some("`by month` needs the date of time 0; set it with `starts`".into())
        } else {
            (days > f64::from(Self::MOST_DAYS)).then(|| {
                format!("`by {name}` is for runs of up to {} days, not {days}", Self::MOST_DAYS)
            })
        }
    }
}

/// One occurrence of a period.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Occurrence {
    /// The period's place in its cycle, or else after the one that holds time 0.
    pub index: i32,
    /// When it begins.
    pub start: f64,
    /// When the next one begins.
    pub end: f64,
}

/// The periods of one kind, in a run's model time.
#[derive(Clone, Copy, Debug)]
pub struct Periods {
    kind: Period,
    /// The time and the date of the midnight from which they are counted.
    origin: f64,
    first: Date,
    is_dated: bool,
    /// The length of one or, for months, of a day.
    width: f64,
}

impl Periods {
    /// There are none without a unit of time.
    pub fn new(kind: Period, base: TimeBase) -> Option<Self> {
        let (unit, start) = (base.unit?, base.origin());
        let days_back = match kind {
            Period::HourOfDay | Period::Day => 0,
            Period::Month => start.day() - 1,
            _ => start.weekday().to_monday_zero_offset(),
        };
        let first = start.date().saturating_sub(days_back.days());
        let before = start.duration_since(first.to_datetime(Time::MIN)).as_secs_f64();
        let hours = match kind {
            Period::HourOfDay | Period::HourOfWeek => 1.0,
            Period::Week => 168.0,
            _ => 24.0,
        };
        let (origin, width) =
            (-TimeUnit::Seconds.to(unit, before), TimeUnit::Hours.to(unit, hours));
        Some(Self { kind, origin, first, is_dated: base.starts.is_some(), width })
    }

    /// Which kind they are.
    #[inline]
    pub fn kind(&self) -> Period {
        self.kind
    }

    /// The length of each, if they come round again.
    #[inline]
    pub fn width(&self) -> f64 {
        self.width
    }

    /// How near to an edge at `time` the clock's sums may leave what happens on that edge.
    #[inline]
    pub fn rounding(&self, time: f64) -> f64 {
        (time.abs() + self.width) * ROUNDING
    }

    /// The occurrence that holds `time`.
    #[inline]
    pub fn at(&self, time: f64) -> Occurrence {
        let widths = (time + self.rounding(time) - self.origin) / self.width;
        // A cast is quicker than `floor`, which is a call.
        let step = (widths as i64).saturating_sub(i64::from(widths < 0.0));
        let index = match self.kind {
            Period::Weekday => step.rem_euclid(7),
            Period::HourOfDay => step.rem_euclid(24),
            Period::HourOfWeek => step.rem_euclid(168),
            _ => return self.dated(step),
        };
        let start = self.edge(step);
        Occurrence { index: index as i32, start, end: start + self.width }
    }

    #[inline]
    fn edge(&self, step: i64) -> f64 {
        self.origin + step as f64 * self.width
    }

    /// The greatest index of a day, week or month, on either side.
    fn last(&self) -> i32 {
        match self.kind {
            Period::Week => Period::MOST_DAYS / 7 + 2,
            Period::Month => Period::MOST_DAYS / 30,
            _ => Period::MOST_DAYS + 1,
        }
    }

    fn dated(&self, step: i64) -> Occurrence {
        let most = i64::from(self.last()) + 1;
        let (index, from, to) = if self.kind == Period::Month {
            let days = SignedDuration::from_hours(24 * step.clamp(-31 * most, 31 * most));
            let date = self.first.saturating_add(days);
            let month = |it: Date| 12 * i64::from(it.year()) + i64::from(it.month());
            let from = step.saturating_sub(i64::from(date.day() - 1));
            (
                month(date) - month(self.first),
                from,
                from.saturating_add(date.days_in_month().into()),
            )
        } else {
            (step, step, step.saturating_add(1))
        };
        Occurrence {
            index: index.clamp(-most, most) as i32,
            start: if index > -most { self.edge(from) } else { f64::NEG_INFINITY },
            end: if index < most { self.edge(to) } else { f64::INFINITY },
        }
    }

    /// The first day of a day, week or month, if the run has a start date.
    fn date(&self, index: i32) -> Option<Date> {
        let length = match self.kind {
            Period::Day => index.days(),
            Period::Week => index.weeks(),
            Period::Month => index.months(),
            _ => return None,
        };
        self.is_dated.then(|| self.first.saturating_add(length))
    }

    /// A number that puts the periods of this kind in order, whatever the start date.
    pub fn order(&self, index: i32) -> i32 {
        let days = |date: Date| (date.duration_since(Date::ZERO).as_hours() / 24) as i32;
        self.date(index).map_or(index, days)
    }

    /// The name of a period, such as `Mon 22:00`.
    pub fn label(&self, index: i32) -> String {
        let weekday = |index: i32| {
            let name = format!("{:?}", Weekday::Monday.wrapping_add(index));
            name[..3].to_owned()
        };
        match (self.kind, self.date(index)) {
            (Period::Weekday, _) => weekday(index),
            (Period::HourOfDay, _) => format!("{index:02}:00"),
            (Period::HourOfWeek, _) => format!("{} {:02}:00", weekday(index / 24), index % 24),
            _ if index > self.last() => "later".into(),
            _ if index < -self.last() => "earlier".into(),
            (_, Some(date)) => date.to_string(),
            (kind, None) => format!("{} {}", kind.as_str(), index + 1),
        }
    }
}
