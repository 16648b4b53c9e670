//! Shifts from files.

use std::ops::Range;
use std::path::Path;

use sim_core::TimeBase;
use sim_core::timetable::{Period, Timetable};
use sim_sync::Shifts;
use sim_table::FileError;

use super::spans::{Columns, day};
use super::{Content, Periods, Values, open};
use crate::FromFile;

const CAPACITY: &[&str] = &["capacity", "staff", "servers"];

/// Periods with a `capacity`, or a grid of periods and weekdays.
///
/// Unless the periods are given by `duration`, the capacity is 0 outside them, and adds up where
/// they overlap. A table of times of day [`repeat`](Shifts::repeat)s daily on request, and one by
/// weekday repeats weekly by itself.
impl FromFile for Shifts {
    fn read(path: &Path, TimeBase { unit, .. }: TimeBase) -> Result<Self, FileError> {
        let table = open(path, CAPACITY)?;
        let capacity = table.find(CAPACITY)?;
        if let Some(capacity) = capacity.filter(|column| column.brackets().is_some()) {
            let why = "a capacity is a count, so its heading takes no brackets";
            return Err(table.place_of_heading(capacity).refuse(why));
        }
        let periods = Periods::new(&table, capacity, CAPACITY[0], unit)?;
        let (spans, capacities) = match periods.read(Values::Capacities)? {
            Content::ByDay(schedule) => return Ok(schedule.into()),
            Content::Timed(spans, capacities) => (spans, capacities),
        };
        let rows = spans.ranges.iter().zip(capacities);
        let list =
            Vec::from_iter(rows.map(|(it, value)| Period { from: it.start, to: it.end, value }));
        if let Columns::Durations(_) = periods.columns {
            let shifts = list.iter().map(|it| (it.to - it.from, it.value as usize));
            return Self::try_new(shifts).map_err(|error| table.place().refuse(error));
        }

        let start = list.iter().map(|period| period.from).fold(f64::INFINITY, f64::min);
        let end = list.iter().map(|period| period.to).fold(0.0, f64::max);
        let is_closed = list.last().is_some_and(|last| last.value == 0.0 && last.to == end);
        let cycle = match day(unit) {
            Some(day) if spans.has_night && end <= 2.0 * day => Some(day),
            Some(day) if spans.by_clock && (is_closed || end <= day) => {
                Some((end / day).ceil() * day)
            }
            Some(day) if spans.by_clock && end - start == day => Some(day),
            _ if is_closed => Some(end),
            day => implied_cycle(start..end, day),
        };
        let in_doubt = || {
            let last = table.rows().next_back().zip(periods.columns.used().pop());
            let place =
                last.map_or(table.place().clone(), |(row, column)| row.cell(column).place());
            place.refuse(CYCLE_IN_DOUBT).to_string()
        };
        let timetable = Timetable::Timed { periods: list, cycle: None, by_clock: spans.by_clock };
        Ok(Self::following(timetable, cycle.ok_or_else(in_doubt)))
    }
}

const CYCLE_IN_DOUBT: &str = "a repeat of these shifts might start here, or with the next day or \
    week; add a column of days, or a last row of capacity 0 that lasts until they start again";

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
