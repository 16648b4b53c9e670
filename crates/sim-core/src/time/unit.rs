//! Units of model time.

use std::fmt;

use crate::{Run, misuse};

/// What one unit of model time stands for.
///
/// ```
/// # use sim_core::*;
/// assert_eq!(TimeUnit::Days.to(TimeUnit::Minutes, 2.0), 2_880.0);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TimeUnit {
    /// One unit is a second.
    Seconds,
    /// One unit is a minute.
    Minutes,
    /// One unit is an hour.
    Hours,
    /// One unit is a day of 24 hours.
    Days,
}

impl TimeUnit {
    /// The plural, in lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Seconds => "seconds",
            Self::Minutes => "minutes",
            Self::Hours => "hours",
            Self::Days => "days",
        }
    }

    /// The unit of that [`name`](Self::name).
    pub fn parse(name: &str) -> Option<Self> {
        [Self::Seconds, Self::Minutes, Self::Hours, Self::Days]
            .into_iter()
            .find(|it| it.name() == name)
    }

    fn in_seconds(self) -> f64 {
        match self {
            Self::Seconds => 1.0,
            Self::Minutes => 60.0,
            Self::Hours => 3_600.0,
            Self::Days => 86_400.0,
        }
    }

    /// Converts `amount` of this unit to `unit`.
    pub fn to(self, unit: Self, amount: f64) -> f64 {
        // Every ratio is a whole number one way round, so there is one rounding at most.
        let (from, to) = (self.in_seconds(), unit.in_seconds());
        if from >= to { amount * (from / to) } else { amount / (to / from) }
    }

    #[track_caller]
    fn to_model(self, amount: f64) -> f64 {
        let Some(run) = Run::try_current() else {
            misuse(format_args!(
                "`{self}` needs a run to know the model's unit; \
                 for `warm_up` and `until`, write `TimeUnit::{self:?}.to(unit, amount)`"
            ))
        };
        let Some(unit) = run.settings().time_unit else {
            misuse(format_args!("`{self}` needs the model's own unit; set it with `time_unit`"))
        };
        self.to(unit, amount)
    }
}

impl fmt::Display for TimeUnit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// `amount` seconds in the run's time unit. It is misuse if the run has none.
#[track_caller]
pub fn seconds(amount: f64) -> f64 {
    TimeUnit::Seconds.to_model(amount)
}

/// `amount` minutes in the run's time unit. It is misuse if the run has none.
#[track_caller]
pub fn minutes(amount: f64) -> f64 {
    TimeUnit::Minutes.to_model(amount)
}

/// `amount` hours in the run's time unit. It is misuse if the run has none.
#[track_caller]
pub fn hours(amount: f64) -> f64 {
    TimeUnit::Hours.to_model(amount)
}

/// `amount` days in the run's time unit. It is misuse if the run has none.
#[track_caller]
pub fn days(amount: f64) -> f64 {
    TimeUnit::Days.to_model(amount)
}
