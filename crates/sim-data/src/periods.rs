//! Data that gives a value to each period of time.

use std::ops::Range;
use std::path::Path;

use sim_core::TimeUnit;
use sim_random::RateTable;
use sim_sync::Shifts;
use sim_table::{Column, FileError, Layout, Table};

use crate::clock::Clock;
use crate::{FromFile, locate};

const FROM: &[&str] = &["from", "start", "start_time", "time"];
const TO: &[&str] = &["to", "end", "end_time", "until"];
const DURATION: &[&str] = &["duration"];
const RATE: &[&str] = &["rate", "arrival_rate"];
const CAPACITY: &[&str] = &["capacity", "staff", "servers"];

/// The period of each row, in order and without overlap.
fn periods(table: &Table, clock: &mut Clock) -> Result<Vec<Range<f64>>, FileError> {
    match (table.find(FROM)?, table.find(DURATION)?) {
        (None, Some(duration)) => end_to_end(table, duration, clock),
        _ => from_and_to(table, table.column(FROM)?, table.column(TO)?, clock),
    }
}

fn end_to_end(
    table: &Table,
    duration: &Column,
    clock: &mut Clock,
) -> Result<Vec<Range<f64>>, FileError> {
    let mut end = sim_core::Sum::default();
    let periods = table.rows().map(|row| {
        let (cell, start) = (row.cell(duration), end.get());
        end = end.plus(clock.time(cell)?);
        if end.get() > start { Ok(start..end.get()) } else { Err(cell.expected("a time above 0")) }
    });
    periods.collect()
}

fn from_and_to(
    table: &Table,
    from: &Column,
    to: &Column,
    clock: &mut Clock,
) -> Result<Vec<Range<f64>>, FileError> {
    let mut last_end = 0.0;
    let periods = table.rows().map(|row| {
        let (from, to) = (row.cell(from), row.cell(to));
        let (start, end) = (clock.time(from)?, clock.time(to)?);
        // A day ends at 00:00.
        let end = clock.day().filter(|_| end == 0.0).unwrap_or(end);
        if start < last_end {
            return Err(from.expected("a time from 0 on, and not before the row above ends"));
        }
        if end <= start {
            return Err(to.expected(match clock.day() {
                Some(_) => "a time after the start (split a period that passes midnight in two)",
                None => "a time after the start",
            }));
        }
        last_end = end;
        Ok(start..end)
    });
    periods.collect()
}

/// The columns `from`, `to` and `rate`, or `duration` and `rate`.
impl FromFile for RateTable {
    fn read(path: &Path, unit: Option<TimeUnit>) -> Result<Self, FileError> {
        let table = Table::read(path, Layout::With(RATE))?;
        let (periods, rate) = (periods(&table, &mut Clock::new(unit))?, table.column(RATE)?);
        let rates = table.rows().map(|row| row.cell(rate).number());
        let rates = rates.collect::<Result<Vec<_>, _>>()?;
        Self::try_new(periods.into_iter().zip(rates)).map_err(|error| locate(&table, rate, &error))
    }
}

/// The columns `from`, `to` and `capacity`, or `duration` and `capacity`.
///
/// With `from` and `to`, the capacity is 0 outside the periods.
/// A table of clock times lasts whole days, so that [`repeat`](Shifts::repeat) starts
/// it again at midnight.
impl FromFile for Shifts {
    fn read(path: &Path, unit: Option<TimeUnit>) -> Result<Self, FileError> {
        let (table, mut clock) = (Table::read(path, Layout::With(CAPACITY))?, Clock::new(unit));
        let (periods, capacity) = (periods(&table, &mut clock)?, table.column(CAPACITY)?);
        let (mut shifts, mut end) = (Vec::new(), 0.0);
        for (row, period) in table.rows().zip(periods) {
            shifts.push((period.start - end, 0));
            shifts.push((period.end - period.start, row.cell(capacity).count()?));
            end = period.end;
        }
        let has_ends = table.find(FROM)?.is_some();
        if let Some(day) = clock.day().filter(|_| has_ends) {
            shifts.push(((end / day).ceil() * day - end, 0));
        }
        shifts.retain(|&(duration, _)| duration > 0.0);
        let shifts = Self::try_new(shifts).map_err(|error| table.place().refuse(error))?;
        Ok(if has_ends { shifts.then_close() } else { shifts })
    }
}
