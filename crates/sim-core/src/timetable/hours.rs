//! The part of a day that a period of a schedule takes.

use std::fmt;
use std::str::FromStr;

use jiff::civil::Time;

use crate::TimeError;

pub(super) const DAY: f64 = 86_400.0;

/// From one time of day to the next time that the clock shows another, as in `19:30-07:30`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hours {
    /// In seconds after midnight.
    pub(super) from: f64,
    pub(super) to: f64,
}

impl Hours {
    /// From seconds after midnight. An end that is not after the start is on the next day.
    ///
    /// There are none unless the start is within the day, and the end at most 24 hours later.
    pub fn new(from: f64, to: f64) -> Option<Self> {
        let end = if to <= from { to + DAY } else { to };
        ((0.0..DAY).contains(&from) && to >= 0.0 && end - from <= DAY)
            .then_some(Self { from, to: end })
    }
}

impl FromStr for Hours {
    type Err = TimeError;

    fn from_str(text: &str) -> Result<Self, TimeError> {
        let seconds = |clock: &str| {
            let time =
                ["%H:%M", "%H:%M:%S%.f"].iter().find_map(|it| Time::strptime(it, clock).ok());
            let seconds = time.map(|time| time.duration_since(Time::MIN).as_secs_f64());
            seconds.or((clock == "24:00").then_some(DAY))
        };
        let hours = text.split_once(['-', '–']);
        let hours =
            hours.and_then(|(from, to)| Self::new(seconds(from.trim())?, seconds(to.trim())?));
        hours.ok_or_else(|| TimeError::unreadable("hours such as `07:00-15:00`", text))
    }
}

impl fmt::Display for Hours {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let clock = |seconds: f64| {
            let time = Time::MIN.wrapping_add(std::time::Duration::from_secs_f64(seconds));
            time.strftime(if seconds % 60.0 == 0.0 { "%H:%M" } else { "%H:%M:%S%.f" })
        };
        write!(f, "{}-{}", clock(self.from), clock(self.to))
    }
}
