//! What a heading says about the times or rates below it.

use sim_core::TimeUnit;
use sim_table::{Column, is_one_of, same_name, words};

/// A unit of time that a file may name. There are more of these than a model can count in.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Unit {
    pub(crate) name: &'static str,
    /// It is this many of `base`.
    count: f64,
    base: TimeUnit,
}

const fn unit(name: &'static str, count: f64, base: TimeUnit) -> Unit {
    Unit { name, count, base }
}

/// Each unit with its other spellings.
const UNITS: [(Unit, &[&str]); 6] = [
    (unit("milliseconds", 0.001, TimeUnit::Seconds), &["millisecond", "ms"]),
    (unit("seconds", 1.0, TimeUnit::Seconds), &["second", "secs", "sec", "s"]),
    (unit("minutes", 1.0, TimeUnit::Minutes), &["minute", "mins", "min"]),
    (unit("hours", 1.0, TimeUnit::Hours), &["hour", "hrs", "hr", "h"]),
    (unit("days", 1.0, TimeUnit::Days), &["day", "d"]),
    (unit("weeks", 7.0, TimeUnit::Days), &["week", "wk"]),
];

impl Unit {
    pub(crate) fn named(word: &str) -> Option<Self> {
        let is_it = |(unit, others): &(Self, &[&str])| {
            same_name(word, unit.name) || is_one_of(word, others)
        };
        UNITS.into_iter().find(is_it).map(|(unit, _)| unit)
    }

    /// The unit in `per hour` or `/h`.
    pub(crate) fn after_per(text: &str) -> Option<Self> {
        Self::named(text.to_lowercase().strip_prefix("per").or(text.strip_prefix('/'))?)
    }

    /// The unit that ends a heading such as `stay_days`, or is spelt out anywhere in it.
    pub(crate) fn mentioned(heading: &str) -> Option<Self> {
        if words(heading).any(|word| same_name(word, "per")) || heading.contains('/') {
            return None;
        }
        let is_spelt_out = |word: &str| Self::named(word).filter(|it| same_name(word, it.name));
        // The `day` in `time of day` is not a unit.
        let last = words(heading).next_back().filter(|word| !same_name(word, "day"));
        last.and_then(Self::named).or_else(|| words(heading).find_map(is_spelt_out))
    }

    pub(crate) fn is(self, unit: TimeUnit) -> bool {
        self.count == 1.0 && self.base == unit
    }

    pub(crate) fn to(self, unit: TimeUnit, amount: f64) -> f64 {
        self.base.to(unit, amount * self.count)
    }
}

/// How the times in a column are written.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Format {
    /// Plain numbers are in this unit.
    Counts(Unit),
    /// `h:mm`
    HoursMinutes,
    /// `mm:ss`
    MinutesSeconds,
    /// `h:mm:ss`
    Full,
}

impl Format {
    /// A unit in brackets at the end of the heading, or a pattern such as `mm:ss` anywhere in it.
    pub(crate) fn of(column: &Column) -> Option<Self> {
        let heading = column.heading().to_lowercase();
        match (heading.contains("h:m"), heading.contains("m:s") || heading.contains("min:sec")) {
            (true, true) => Some(Self::Full),
            (true, false) => Some(Self::HoursMinutes),
            (false, true) => Some(Self::MinutesSeconds),
            (false, false) => Unit::named(column.brackets()?.1).map(Self::Counts),
        }
    }
}
