//! The period of time that each row of a table stands for.

use std::ops::Range;

use sim_core::{Sum, TimeUnit};
use sim_table::{Cell, Column, FileError, Row, Table, is_one_of};

use crate::heading::{Format, Unit};
use crate::times::{Meaning, Times};

const FROM: &[&str] = &["from", "start", "start_time", "time"];
const TO: &[&str] = &["to", "end", "end_time", "until"];
const DURATION: &[&str] = &["duration"];
const HOUR: &[&str] = &["hour", "hour_of_day"];
const PERIOD: &[&str] = &["period", "hours", "interval", "time_period"];
/// What the header of a table of periods has, whatever its values are called.
pub(super) const HEADINGS: &[&str] = &[
    "from",
    "start",
    "start_time",
    "time",
    "duration",
    "hour",
    "hour_of_day",
    "period",
    "hours",
    "day",
];

/// The columns that give the periods.
#[derive(Clone, Copy)]
pub(super) enum Columns<'a> {
    Durations(&'a Column),
    Ends(&'a Column, &'a Column),
    /// Each cell has both ends, as `6AM-7AM` does.
    Ranges(&'a Column),
    Starts(&'a Column),
    /// There are none, and each row is for the whole of its days.
    WholeDays,
}

/// One period for each row.
pub(super) struct Spans {
    pub(super) ranges: Vec<Range<f64>>,
    /// Whether they count from midnight.
    pub(super) by_clock: bool,
    /// Whether one of them ends on the day after it starts.
    pub(super) has_night: bool,
}

/// A row, and whether it gives a value of 0.
pub(super) type Line<'a> = (Row<'a>, bool);

impl<'a> Columns<'a> {
    pub(super) fn find(table: &'a Table, has_days: bool) -> Result<Self, FileError> {
        let (from, to) = (table.find(FROM)?, table.find(TO)?);
        let single = match (from, to, table.find(DURATION)?) {
            (_, Some(to), _) => return Ok(Self::Ends(table.column(FROM)?, to)),
            (None, None, Some(duration)) if !has_days => return Ok(Self::Durations(duration)),
            (.., Some(_)) => return table.column(TO).map(Self::Starts),
            (Some(from), ..) => Some(from),
            (None, ..) => table.find(HOUR)?.or(table.find(PERIOD)?),
        };
        let is_range = |column| table.rows().any(|row| row.cell(column).period().is_some());
        match single {
            Some(column) if is_range(column) => Ok(Self::Ranges(column)),
            // A `period` that is a plain number is more likely its count than its start.
            Some(column) if !is_one_of(column.heading(), PERIOD) || has_colons(table, column) => {
                Ok(Self::Starts(column))
            }
            None if has_days && !table.columns().iter().any(|it| has_colons(table, it)) => {
                Ok(Self::WholeDays)
            }
            _ => table.column(FROM).map(Self::Starts),
        }
    }

    pub(super) fn used(self) -> Vec<&'a Column> {
        match self {
            Self::Durations(one) | Self::Ranges(one) | Self::Starts(one) => vec![one],
            Self::Ends(from, to) => vec![from, to],
            Self::WholeDays => Vec::new(),
        }
    }

    /// Whether their plain numbers are hours of the day, by the heading.
    pub(super) fn count_hours(self) -> bool {
        self.used().iter().any(|column| {
            let name = column.brackets().map_or(column.heading(), |(name, _)| name);
            is_one_of(name, HOUR) || is_one_of(name, &["hours"])
        })
    }

    /// The cell that an error about a row's period is shown at.
    pub(super) fn refuse(self, row: Row<'a>, why: &str) -> FileError {
        self.used().first().map_or(row.place(), |column| row.cell(column).place()).refuse(why)
    }

    /// The periods of `lines`, in `unit`. `length` is what a duration is, or `Moment` in a table by
    /// day, where plain numbers are hours and a row with no times is for the whole day.
    pub(super) fn read(
        self,
        table: &'a Table,
        lines: &[Line<'a>],
        unit: Option<TimeUnit>,
        length: Meaning,
    ) -> Result<Spans, FileError> {
        let (is_by_day, used) = (length == Meaning::Moment, self.used());
        let meaning = if matches!(self, Self::Durations(_)) { length } else { Meaning::Moment };
        let mut times = Times::new(table, unit, meaning);
        // A unit or pattern in only one of two headings applies to both.
        let names = [FROM, TO, DURATION].concat();
        let formats = used.iter().map(|column| times.format(column, &names));
        let formats = formats.collect::<Result<Vec<_>, _>>()?;
        let written = formats.iter().flatten().next().copied();
        let counts_hours = is_by_day || self.count_hours() && unit.is_some();
        let format = |index: usize| {
            let hours = || Unit::named("hours").filter(|_| counts_hours).map(Format::Counts);
            formats[index].or(written).or_else(hours)
        };

        let (day, mut end, mut ranges) = (day(unit), Sum::default(), Vec::new());
        for &(row, _) in lines {
            let is_blank = used.iter().all(|column| row.cell(column).is_empty());
            ranges.push(match self {
                _ if is_by_day && is_blank => 0.0..day.unwrap_or_default(),
                Self::Durations(duration) => {
                    let (cell, start) = (row.cell(duration), end.get());
                    end = end.plus(times.read(cell, format(0))?);
                    if !(end.get() > start && end.get().is_finite()) {
                        return Err(cell.expected("a time above 0"));
                    }
                    start..end.get()
                }
                Self::Ends(from, to) => {
                    times.read(row.cell(from), format(0))?..times.read(row.cell(to), format(1))?
                }
                Self::Ranges(column) => {
                    let cell = row.cell(column);
                    let unreadable = || cell.expected("a period such as 6AM-7AM or 06:00-07:00");
                    let (from, to) = cell.period().ok_or_else(unreadable)?;
                    times.convert(cell, from, format(0))?..times.convert(cell, to, format(0))?
                }
                Self::Starts(column) => times.read(row.cell(column), format(0))?..f64::NAN,
                Self::WholeDays => unreachable!("every row of such a table is blank"),
            });
        }
        if !matches!(self, Self::Ranges(_)) {
            times.check(&used, written, lines.iter().map(|line| line.0))?;
        }
        let by_clock = meaning == Meaning::Moment && (times.are_clock_times() || counts_hours);
        let mut spans = Spans { ranges, by_clock, has_night: false };
        if meaning == Meaning::Moment {
            self.end_at_next_start(&mut spans, lines, day.filter(|_| by_clock))?;
            self.pass_midnight(&mut spans, lines, day.filter(|_| by_clock))?;
        }
        Ok(spans)
    }

    /// Ends the periods that are given by their start alone.
    fn end_at_next_start(
        self,
        spans: &mut Spans,
        lines: &[Line<'a>],
        day: Option<f64>,
    ) -> Result<(), FileError> {
        let ranges = &mut spans.ranges;
        let Some(last) = ranges.len().checked_sub(1).filter(|_| matches!(self, Self::Starts(_)))
        else {
            return Ok(());
        };
        for index in 0..last {
            if ranges[index].end.is_nan() {
                ranges[index].end = ranges[index + 1].start;
            }
        }
        if !ranges[last].end.is_nan() {
            return Ok(());
        }
        let length =
            |it: &Range<f64>| it.end - it.start + day.filter(|_| it.end <= it.start).unwrap_or(0.0);
        let (first, start, (row, is_zero)) = (ranges[0].start, ranges[last].start, lines[last]);
        let step = Some(length(&ranges[0])).filter(|_| last > 0);
        let is_even =
            |step: &f64| ranges[..last].iter().all(|it| (length(it) / step - 1.0).abs() < 1e-9);
        ranges[last].end = match (step.filter(is_even), day) {
            (Some(step), Some(day)) if start == day && first == step => {
                let why = "these hours may name their period's start or its end; count them from 0";
                return Err(self.refuse(row, why));
            }
            (Some(step), _) => sim_core::exact_time(start + step),
            (None, Some(day)) if (is_zero || first == 0.0) && start < day => day,
            (None, _) if is_zero && last > 0 => start + length(&ranges[last - 1]),
            _ => {
                let why = "nothing shows when this last period ends; add a column `to`, or a last \
                           row of 0 that starts then";
                return Err(self.refuse(row, why));
            }
        };
        Ok(())
    }

    /// Checks that each period ends after it starts, on the next day if need be.
    fn pass_midnight(
        self,
        spans: &mut Spans,
        lines: &[Line<'a>],
        day: Option<f64>,
    ) -> Result<(), FileError> {
        let used = self.used();
        let cells = |row: Row<'a>| used.iter().map(move |column| row.cell(column));
        let says_am_or_pm = |cell: Cell| cell.raw().ends_with(['m', 'M']);
        let may_be_afternoon = day.is_some_and(|day| {
            let hours = day / 24.0..day / 24.0 * 13.0;
            spans.ranges.iter().all(|it| hours.contains(&it.start))
                && spans
                    .ranges
                    .iter()
                    .all(|it| hours.contains(&it.end) || matches!(self, Self::Starts(_)))
                && !lines.iter().any(|line| cells(line.0).any(says_am_or_pm))
        });
        let mut start_before = 0.0;
        for (range, &(row, _)) in spans.ranges.iter_mut().zip(lines) {
            let (Some(from), Some(to)) = (cells(row).next(), cells(row).next_back()) else {
                continue;
            };
            // Nobody lists 1:00 to 5:00 after 8:00 to 12:00 and means the night.
            let goes_back =
                range.start < start_before && day.is_some_and(|day| range.start < day / 4.0);
            if may_be_afternoon && (range.end < range.start || goes_back) {
                return Err(to.place().refuse(format_args!(
                    "`{:.60}` may be before noon or after; add AM or PM, or write an afternoon as 13:00 or later",
                    to.raw()
                )));
            }
            if range.start < 0.0 {
                return Err(from.expected("a time from 0 on"));
            }
            let is_repeated = matches!(self, Self::Starts(_)) && range.end == range.start;
            if let Some(day) =
                day.filter(|&day| range.end <= range.start && range.start < day && !is_repeated)
            {
                spans.has_night |= range.end > 0.0;
                range.end += day;
            }
            if !(range.end > range.start && range.end.is_finite()) {
                return Err(to.expected(match self {
                    Self::Starts(_) => "a time before that of the next row",
                    _ => "a time after the start",
                }));
            }
            start_before = range.start;
        }
        Ok(())
    }
}

impl Spans {
    /// Puts the small hours on the next day, where they follow straight on from the evening.
    pub(super) fn carry_on_after_midnight(&mut self, day: f64) {
        for index in 1..self.ranges.len() {
            let Range { start, end } = self.ranges[index];
            if start < self.ranges[0].start
                && (start + day - self.ranges[index - 1].end).abs() < 1e-9 * day
            {
                self.ranges[index] = self.ranges[index - 1].end..end + day;
                self.has_night = true;
            }
        }
    }
}

pub(super) fn day(unit: Option<TimeUnit>) -> Option<f64> {
    unit.map(|unit| TimeUnit::Days.to(unit, 1.0))
}

fn has_colons(table: &Table, column: &Column) -> bool {
    let is_clock = |cell: Cell| {
        cell.period().is_some() && cell.raw().contains([':', 'm', 'M'])
            || matches!(cell.time(), Ok(sim_table::Time::Clock(_) | sim_table::Time::Pair(_)))
    };
    !column.is_for_people() && table.rows().take(100).any(|row| is_clock(row.cell(column)))
}
