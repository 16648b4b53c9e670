//! Dates as people and spreadsheets write them.

use std::time::Duration;

use jiff::civil::{Date, DateTime};

use crate::body::Body;
use crate::calendar::{is_weekday, month_named};
use crate::grid::Kind;
use crate::number::clock;
use crate::{Cell, Column, FileError, Problem, Row, Time};

/// Which of the first two numbers of `03/04/2027` is the day.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Order {
    DayMonthYear,
    MonthDayYear,
    /// Only a heading can say this, of a date such as `27-01-04`.
    YearMonthDay,
}

/// What a column shows of its order.
#[derive(Clone, Copy)]
pub(crate) enum Evidence {
    None,
    For(Order),
    /// Some of its dates contradict others.
    Mixed,
}

/// The numbers of a date as they were written.
enum Written {
    /// The year, month and day, which that month may not have.
    Clear([i16; 3]),
    /// Such as `03/04/2027`, with the mark between its numbers.
    Numbers([i16; 3], char),
}

impl Cell<'_> {
    /// Whether it is written as a date, though perhaps as an ambiguous one.
    pub fn is_date(&self) -> bool {
        read(self.text).is_some() && !self.text.bytes().all(|byte| byte.is_ascii_digit())
    }

    /// A date, with its time of day or else at midnight. An offset from UTC is left out.
    ///
    /// One such as `03/04/2027` is an error unless its column shows which number is the day.
    pub fn date_time(&self) -> Result<DateTime, FileError> {
        let unreadable =
            || self.expected("a date such as 2027-01-04, 4 Jan 2027 or 04/01/2027 08:30");
        let (written, seconds) = read(self.text).ok_or_else(unreadable)?;
        let [year, month, day] = match written {
            Written::Clear(numbers) => numbers,
            Written::Numbers(numbers, mark) => {
                let evidence = self.body.orders[self.column.index]
                    .get_or_init(|| survey(self.body, self.column));
                let text = || self.text.to_owned();
                let order = match *evidence {
                    Evidence::For(order) => order,
                    Evidence::Mixed => return Err(self.place().error(Problem::MixedDates(text()))),
                    Evidence::None
                        if !may_be_year_first(numbers, mark) && numbers[0] == numbers[1] =>
                    {
                        Order::DayMonthYear
                    }
                    Evidence::None => {
                        return Err(self.place().error(Problem::AmbiguousDate(text())));
                    }
                };
                in_order(numbers, order)
            }
        };
        let first = first_of_month([year, month, day]).ok_or_else(unreadable)?;
        let date = first.with().day(day as i8).build().map_err(|_| {
            let (text, days) = (self.text, first.days_in_month());
            self.place()
                .refuse(format_args!("`{text:.60}` is no date, since that month has {days} days"))
        })?;
        DateTime::from(date).checked_add(Duration::from_secs_f64(seconds)).map_err(|_| unreadable())
    }
}

/// Whether a heading holds a pattern such as `dd/mm/yyyy`, and its order.
pub(crate) fn order_in(heading: &str) -> Option<Order> {
    let heading = heading.to_lowercase().replace(['-', '.'], "/");
    let patterns = [
        ("yy/mm", Order::YearMonthDay),
        ("dd/mm", Order::DayMonthYear),
        ("mm/dd", Order::MonthDayYear),
    ];
    patterns.into_iter().find(|(pattern, _)| heading.contains(pattern)).map(|(_, order)| order)
}

fn survey(body: &Body, column: &Column) -> Evidence {
    if let Some(order) = order_in(column.heading()) {
        return Evidence::For(order);
    }
    let (mut day_first, mut month_first, mut is_converted) = (false, false, false);
    for &index in &body.rows {
        let cell = Row { body, index: index as usize }.cell(column);
        // A spreadsheet converts the dates that suit its own order, and leaves the rest as text.
        is_converted |= cell.kind == Kind::Date;
        if let Some((Written::Numbers(numbers, mark), _)) = read(cell.text)
            && !may_be_year_first(numbers, mark)
        {
            day_first |= numbers[0] > 12 || mark == '.';
            month_first |= numbers[1] > 12;
        }
    }
    match (day_first, month_first) {
        _ if is_converted => Evidence::Mixed,
        (true, true) => Evidence::Mixed,
        (true, false) => Evidence::For(Order::DayMonthYear),
        (false, true) => Evidence::For(Order::MonthDayYear),
        (false, false) => Evidence::None,
    }
}

fn may_be_year_first(numbers: [i16; 3], mark: char) -> bool {
    mark == '-' && numbers[2] <= 31
}

fn in_order([first, second, third]: [i16; 3], order: Order) -> [i16; 3] {
    match order {
        Order::DayMonthYear => [third, second, first],
        Order::MonthDayYear => [third, first, second],
        Order::YearMonthDay => [first, second, third],
    }
}

/// The first day of a date's month, unless no month has such a day. Years of two digits run from
/// 1969 to 2068, as in POSIX.
fn first_of_month([year, month, day]: [i16; 3]) -> Option<Date> {
    let century = match year {
        0..69 => 2000,
        69..100 => 1900,
        _ => 0,
    };
    Date::new(year + century, month.try_into().ok()?, 1).ok().filter(|_| (1..=31).contains(&day))
}

/// The date, and the seconds after its midnight.
fn read(text: &str) -> Option<(Written, f64)> {
    let is_short_number = |part: &str| part.len() <= 2 && part.starts_with(char::is_numeric);
    let (mut rest, mut parts, mut count) = (text, [""; 3], 0);
    while count < 3 {
        rest = rest.trim_start_matches([' ', '\u{a0}', ',', '-', '/', '.']);
        let is_digits = rest.starts_with(|c: char| c.is_ascii_digit());
        let is_part = |c: char| if is_digits { c.is_ascii_digit() } else { c.is_alphabetic() };
        let part;
        (part, rest) = rest.split_at(rest.find(|c| !is_part(c)).unwrap_or(rest.len()));
        match part {
            "" => return None,
            "st" | "nd" | "rd" | "th" | "of" | "de" => {}
            _ if is_digits && part.len() == 8 && count == 0 => {
                (parts, count) = ([&part[..4], &part[4..6], &part[6..]], 3);
            }
            _ if !is_digits && count == 0 && is_weekday(part) => {}
            _ => (parts[count], count) = (part, count + 1),
        }
    }
    let number = |part: &str| part.parse::<i16>().ok().filter(|_| matches!(part.len(), 1 | 2 | 4));
    let month = |part: &str| if is_short_number(part) { number(part) } else { month_named(part) };
    let year = |part: &str| number(part).filter(|_| part.len() > 1);
    let clear = |numbers| first_of_month(numbers).map(|_| Written::Clear(numbers));
    let written = match parts {
        [a, b, c] if a.len() == 4 && number(a).is_some() => {
            clear([number(a)?, month(b)?, number(c)?])?
        }
        [a, b, c] if !is_short_number(a) => clear([year(c)?, month(a)?, number(b)?])?,
        [a, b, c] if !is_short_number(b) => clear([year(c)?, month(b)?, number(a)?])?,
        [a, b, c] => {
            let mark = text.chars().find(|c| "-/.".contains(*c))?;
            Written::Numbers([number(a)?, number(b)?, year(c)?], mark)
        }
    };
    Some((written, time_of_day(rest)?))
}

fn time_of_day(text: &str) -> Option<f64> {
    // SAS writes a colon between the date and the time.
    let text = text.trim_start_matches([' ', '\u{a0}', ',', 'T', ':']);
    let text = text.strip_prefix("at ").unwrap_or(text);
    if text.is_empty() {
        return Some(0.0);
    }
    let (text, offset) = text.split_at(text.find(['+', '-', 'Z', 'U']).unwrap_or(text.len()));
    let seconds = match clock(text.trim_end()).filter(|_| offset.len() <= "+01:00".len())? {
        Time::Pair(minutes) if minutes.fract() == 0.0 => minutes * 60.0,
        Time::Clock(seconds) => seconds,
        _ => return None,
    };
    (seconds <= 86_400.0).then_some(seconds)
}
