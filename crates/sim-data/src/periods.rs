//! Data that gives a value to each period of time.

use std::ops::Range;
use std::path::Path;

use sim_core::TimeUnit;
use sim_random::RateTable;
use sim_sync::Shifts;
use sim_table::{Cell, Column, FileError, Layout, Table};

use crate::heading::Unit;
use crate::skipped::Skipped;
use crate::times::{Meaning, Times};
use crate::{FromFile, locate};

const FROM: &[&str] = &["from", "start", "start_time", "time"];
const TO: &[&str] = &["to", "end", "end_time", "until"];
const DURATION: &[&str] = &["duration"];
const RATE: &[&str] = &["rate", "arrival_rate"];
const CAPACITY: &[&str] = &["capacity", "staff", "servers"];

/// The period of each row, in order and without overlap.
struct Periods {
    ranges: Vec<Range<f64>>,
    given_by: GivenBy,
}

#[derive(Clone, Copy, PartialEq)]
enum GivenBy {
    Durations,
    ClockTimes,
    Numbers,
}

/// `value` is the other column that is used, and `length` what a `duration` is.
fn periods(
    table: &Table,
    value: &Column,
    unit: Option<TimeUnit>,
    length: Meaning,
) -> Result<Periods, FileError> {
    let check_skipped = |used: &[&Column]| {
        let skipped = Skipped::beside(table, used);
        skipped.check_no_days()?;
        skipped.check_units(unit, "`from (hours)` or `rate (per hour)`")
    };
    if let (None, None, Some(duration)) =
        (table.find(FROM)?, table.find(TO)?, table.find(DURATION)?)
    {
        check_skipped(&[value, duration])?;
        return end_to_end(table, duration, Times::new(table, unit, length));
    }
    let (from, to) = (table.column(FROM)?, table.column(TO)?);
    check_skipped(&[value, from, to])?;
    from_and_to(table, from, to, unit)
}

fn end_to_end<'a>(
    table: &'a Table,
    duration: &'a Column,
    mut times: Times<'a>,
) -> Result<Periods, FileError> {
    let format = times.format(duration, DURATION)?;
    let mut end = sim_core::Sum::default();
    let ranges = table.rows().map(|row| {
        let (cell, start) = (row.cell(duration), end.get());
        end = end.plus(times.read(cell, format)?);
        if end.get() > start { Ok(start..end.get()) } else { Err(cell.expected("a time above 0")) }
    });
    let ranges = ranges.collect::<Result<_, _>>()?;
    times.check(&[duration], format)?;
    Ok(Periods { ranges, given_by: GivenBy::Durations })
}

fn from_and_to(
    table: &Table,
    from: &Column,
    to: &Column,
    unit: Option<TimeUnit>,
) -> Result<Periods, FileError> {
    let mut times = Times::new(table, unit, Meaning::Moment);
    // A unit or pattern in only one of the two headings applies to both.
    let (of_from, of_to) = (times.format(from, FROM)?, times.format(to, TO)?);
    let (of_from, of_to) = (of_from.or(of_to), of_to.or(of_from));
    let mut last_end = 0.0;
    let ranges = table.rows().map(|row| {
        let (from, to) = (row.cell(from), row.cell(to));
        let (start, end) = (times.read(from, of_from)?, times.read(to, of_to)?);
        // A day ends at 00:00.
        let end = day(unit).filter(|_| end == 0.0 && times.are_clock_times()).unwrap_or(end);
        if start < last_end {
            return Err(from.expected("a time from 0 on, and not before the row above ends"));
        }
        if end <= start {
            return Err(to.expected(if times.are_clock_times() {
                "a time after the start (split a period that passes midnight in two)"
            } else {
                "a time after the start"
            }));
        }
        last_end = end;
        Ok(start..end)
    });
    let ranges = ranges.collect::<Result<_, _>>()?;
    times.check(&[from, to], of_from)?;
    let given_by = if times.are_clock_times() { GivenBy::ClockTimes } else { GivenBy::Numbers };
    Ok(Periods { ranges, given_by })
}

fn day(unit: Option<TimeUnit>) -> Option<f64> {
    unit.map(|unit| TimeUnit::Days.to(unit, 1.0))
}

/// The columns `from`, `to` and `rate`, or `duration` and `rate`.
///
/// A heading such as `rate (per hour)` does what [`per`](RateTable::per) does.
impl FromFile for RateTable {
    fn read(path: &Path, unit: Option<TimeUnit>) -> Result<Self, FileError> {
        let table = Table::read(path, Layout::With(RATE))?;
        let rate = table.column(RATE)?;
        let refuse = |why| Err(table.place_of_heading(rate).refuse(why));
        let per = match (rate.brackets().map(|(_, inside)| Unit::after_per(inside)), unit) {
            (None, _) => 1.0,
            (Some(Some(per)), Some(unit)) => per.to(unit, 1.0),
            (Some(Some(_)), None) => return refuse("a rate's unit needs the model's `time_unit`"),
            (Some(None), _) => return refuse("the brackets must hold a unit such as `per hour`"),
        };
        let ranges = periods(&table, rate, unit, Meaning::Length)?.ranges;
        let cells = || table.rows().map(|row| row.cell(rate));
        let number = |cell: Cell| {
            if cell.is_percentage() { Err(cell.expected("a rate")) } else { cell.number() }
        };
        let rates = cells().map(number).collect::<Result<Vec<_>, _>>()?;
        let rates = Self::try_new(ranges.into_iter().zip(rates));
        Ok(rates.map_err(|error| locate(&table, cells(), &error))?.per(per))
    }
}

/// The columns `from`, `to` and `capacity`, or `duration` and `capacity`.
///
/// With `from` and `to`, the capacity is 0 outside the periods, and a table of times of day lasts
/// whole days, so that [`repeat`](Shifts::repeat) starts it again at midnight.
impl FromFile for Shifts {
    fn read(path: &Path, unit: Option<TimeUnit>) -> Result<Self, FileError> {
        let table = Table::read(path, Layout::With(CAPACITY))?;
        let capacity = table.column(CAPACITY)?;
        if capacity.brackets().is_some() {
            let why = "a capacity is a count, so its heading takes no brackets";
            return Err(table.place_of_heading(capacity).refuse(why));
        }
        let Periods { ranges, given_by } = periods(&table, capacity, unit, Meaning::Shift)?;
        let (mut shifts, mut end, mut is_closed) = (Vec::new(), 0.0, false);
        for (row, period) in table.rows().zip(&ranges) {
            let count = row.cell(capacity).count()?;
            shifts.extend([(period.start - end, 0), (period.end - period.start, count)]);
            (end, is_closed) = (period.end, count == 0);
        }
        let cycle = match (given_by, day(unit)) {
            (GivenBy::Durations, _) => Some(end),
            (GivenBy::ClockTimes, Some(day)) if is_closed || end <= day => {
                Some((end / day).ceil() * day)
            }
            _ if is_closed => Some(end),
            (_, day) => implied_cycle(ranges[0].start..end, day),
        };
        shifts.extend(cycle.map(|cycle| (cycle - end, 0)));
        shifts.retain(|&(duration, _)| duration > 0.0);
        let mut shifts = Self::try_new(shifts).map_err(|error| table.place().refuse(error))?;
        if cycle.is_none() {
            shifts = shifts.without_cycle(cycle_in_doubt(&table, table.column(TO)?).to_string());
        }
        Ok(if given_by == GivenBy::Durations { shifts } else { shifts.then_close() })
    }
}

/// When shifts that span these times would start again, unless that is in doubt.
fn implied_cycle(span: Range<f64>, day: Option<f64>) -> Option<f64> {
    let Range { start, end } = span;
    match day {
        Some(day) if end == day || end % (7.0 * day) == 0.0 => Some(end),
        // Eight hours from 0 may come once a day or three times.
        Some(day) => (end < day && (start > 0.0 || day % end != 0.0)).then_some(day),
        // The times could be the hours of a day, if they end before 24.
        None => (end == 24.0 || start == 0.0 && end > 24.0).then_some(end),
    }
}

fn cycle_in_doubt(table: &Table, to: &Column) -> FileError {
    let last = table.rows().next_back().map(|row| row.cell(to).place());
    last.as_ref().unwrap_or(table.place()).refuse(
        "a repeat of these shifts might start here, or with the next day or week; add a last row \
         of capacity 0 that lasts until they start again, or give each row a `duration` in place \
         of `from` and `to`",
    )
}
