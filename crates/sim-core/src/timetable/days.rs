//! The days on which a period of a schedule begins.

use std::fmt;
use std::str::FromStr;

use jiff::civil::{Date, Weekday};

use crate::TimeError;

const NAMES: [&str; 7] =
    ["Mondays", "Tuesdays", "Wednesdays", "Thursdays", "Fridays", "Saturdays", "Sundays"];
/// Follows the bits of the seven weekdays.
pub(super) const HOLIDAY: u8 = 1 << 7;
const GROUPS: [(&str, u8); 8] = [
    ("weekday", 0b001_1111),
    ("weekend", 0b110_0000),
    ("daily", 0b111_1111),
    ("all", 0b111_1111),
    ("everyday", 0b111_1111),
    ("holiday", HOLIDAY),
    ("bankholiday", HOLIDAY),
    ("publicholiday", HOLIDAY),
];

/// Days of the week, or a run of dates.
///
/// It is read from text such as `Mon-Fri`, `Sat, Sun`, `weekends`, `daily`, `holidays`,
/// `2027-12-24` or `2027-12-24 to 2027-12-31`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Days {
    /// One bit for each weekday, from Monday's, and an eighth for holidays.
    Weekly(u8),
    /// From the first to the last, both included.
    Dates(Date, Date),
}

impl Days {
    /// All seven.
    pub const DAILY: Self = Self::Weekly(0b111_1111);

    /// Whichever dates are said to be holidays.
    pub const HOLIDAYS: Self = Self::Weekly(HOLIDAY);

    /// The weekday, if this is exactly one.
    pub fn weekday(self) -> Option<Weekday> {
        Weekday::Monday.cycle_forward().take(7).find(|&day| self == day.into())
    }
}

pub(super) fn bit(day: Weekday) -> u8 {
    1 << day.to_monday_zero_offset()
}

impl From<Weekday> for Days {
    fn from(day: Weekday) -> Self {
        Self::Weekly(bit(day))
    }
}

impl FromStr for Days {
    type Err = TimeError;

    fn from_str(text: &str) -> Result<Self, TimeError> {
        let expected = "days such as `Mon-Fri`, `Sat, Sun`, `daily`, `holidays` or `2027-12-24`";
        dates(text).or_else(|| weekly(text)).ok_or_else(|| TimeError::unreadable(expected, text))
    }
}

fn dates(text: &str) -> Option<Days> {
    let (first, last) = text.split_once(" to ").unwrap_or((text, text));
    let (first, last) = (first.trim().parse().ok()?, last.trim().parse().ok()?);
    (first <= last).then_some(Days::Dates(first, last))
}

fn weekly(text: &str) -> Option<Days> {
    let text = text.to_lowercase().replace(" and ", ",").replace(" to ", "-");
    let mut bits = 0;
    for part in text.split([',', ';', '/', '&', '+']) {
        let name = part.replace([' ', '.'], "");
        let group = GROUPS.iter().find(|group| group.0 == name.trim_end_matches('s'));
        bits |= match (group, name.split_once(['-', '–', '—'])) {
            (Some(group), _) => group.1,
            (None, Some((first, last))) => {
                let (first, last) = (weekday(first)?, weekday(last)?);
                let between = first.cycle_forward().take_while(|&day| day != last);
                between.fold(bit(last), |bits, day| bits | bit(day))
            }
            (None, None) => {
                let days = part.split_whitespace().map(|word| weekday(word.trim_end_matches('.')));
                days.map(|day| day.map(bit)).reduce(|a, b| Some(a? | b?))??
            }
        };
    }
    Some(Days::Weekly(bits))
}

/// From two letters or more of its name.
fn weekday(word: &str) -> Option<Weekday> {
    let is_start =
        |name: &str| name.get(..word.len()).is_some_and(|it| it.eq_ignore_ascii_case(word));
    let mut days = Weekday::Monday.cycle_forward().zip(NAMES);
    days.find(|(_, name)| word.len() >= 2 && is_start(name)).map(|(day, _)| day)
}

impl fmt::Display for Days {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Dates(first, last) if first == last => write!(f, "{first}"),
            Self::Dates(first, last) => write!(f, "{first} to {last}"),
            Self::DAILY => f.write_str("daily"),
            Self::Weekly(bits) => {
                let names = NAMES.iter().map(|name| &name[..3]).chain(["holidays"]).enumerate();
                let names = names.filter(|(day, _)| bits >> day & 1 == 1).map(|(_, name)| name);
                f.write_str(&Vec::from_iter(names).join(", "))
            }
        }
    }
}
