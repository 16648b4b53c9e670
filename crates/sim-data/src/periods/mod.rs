//! Data that gives a value to each period of time.

mod by_day;
mod rates;
mod shifts;
mod spans;

use std::ops::Range;
use std::path::Path;

use sim_core::{Schedule, TimeUnit};
use sim_table::{Cell, Column, FileError, Layout, Problem, Row, Table};

use self::by_day::DayColumns;
use self::spans::{Columns, Spans};
use crate::skipped::Skipped;
use crate::times::Meaning;

/// What the numbers of a table are.
#[derive(Clone, Copy, PartialEq)]
enum Values {
    Capacities,
    Rates,
    /// Rates with no unit, which is clear only if each period is an hour.
    HourlyRates,
    /// Arrivals in each period.
    Counts,
    /// Mean times between arrivals, of which this many make the time that rates are per.
    Gaps(f64),
}

impl Values {
    /// The capacity or the rate of a period of this `length`. A count becomes a rate per `per`.
    fn read(self, cell: Cell, length: f64, per: f64) -> Result<f64, FileError> {
        let value = match self {
            Self::Capacities => return Ok(cell.count()? as f64),
            _ if cell.is_percentage() => return Err(cell.expected("a rate")),
            Self::Rates | Self::HourlyRates => cell.number()?,
            Self::Counts => cell.number()? * (per / length),
            Self::Gaps(count) => count / cell.number()?,
        };
        match self {
            _ if value >= 0.0 && value.is_finite() => Ok(value),
            Self::Gaps(_) => Err(cell.expected("a mean gap above 0")),
            _ => Err(cell.expected("a rate of 0 or more")),
        }
    }
}

/// A table of periods, and the columns that it is read by.
struct Periods<'a> {
    table: &'a Table,
    columns: Columns<'a>,
    days: Option<DayColumns<'a>>,
    /// A grid has none.
    value: Option<&'a Column>,
    unit: Option<TimeUnit>,
}

/// What a table of periods holds.
enum Content {
    ByDay(Schedule),
    /// With each row's value.
    Timed(Spans, Vec<f64>),
}

/// The table with one of these headings, or else with those of periods, as a grid has.
fn open(path: &Path, names: &[&str]) -> Result<Table, FileError> {
    let lacks_column = |error: &FileError| matches!(error.problem(), Problem::NoColumn { .. });
    match Table::read(path, Layout::With(names)) {
        Err(first) if lacks_column(&first) => Table::read(path, Layout::With(spans::HEADINGS))
            .map_err(|second| if lacks_column(&second) { first } else { second }),
        table => table,
    }
}

impl<'a> Periods<'a> {
    /// `name` is what the column of values is asked for by, if the table needs one and has none.
    fn new(
        table: &'a Table,
        value: Option<&'a Column>,
        name: &str,
        unit: Option<TimeUnit>,
    ) -> Result<Self, FileError> {
        let days = DayColumns::find(table, value)?;
        if value.is_none() && !days.as_ref().is_some_and(DayColumns::is_grid) {
            table.column(&[name])?;
        }
        let columns = Columns::find(table, days.is_some())?;
        let mut used = columns.used();
        used.extend(days.iter().flat_map(DayColumns::used).chain(value));
        let skipped = Skipped::beside(table, &used);
        skipped.check_no_days(days.is_some())?;
        skipped.check_units(unit, "`from (hours)` or `rate (per hour)`")?;
        Ok(Self { table, columns, days, value, unit })
    }

    /// An hour in model time, or else the unit itself.
    fn hour(&self) -> f64 {
        self.unit.map_or(1.0, |unit| TimeUnit::Hours.to(unit, 1.0))
    }

    fn read(&self, values: Values) -> Result<Content, FileError> {
        let Self { table, columns, value, unit, .. } = *self;
        if let Some(days) = &self.days {
            if unit.is_none() {
                return Err(table.place().refuse("a table by day needs the model's `time_unit`"));
            }
            return days.read(table, columns, value, values).map(Content::ByDay);
        }
        let cells = || table.rows().map(|row| row.cell(value.expect("only a grid has no value")));
        let are_zero = cells().map(|cell| cell.number().is_ok_and(|number| number == 0.0));
        let length = if values == Values::Capacities { Meaning::Shift } else { Meaning::Length };
        let mut spans =
            columns.read(table, &Vec::from_iter(table.rows().zip(are_zero)), unit, length)?;
        if let Some(day) = spans::day(unit).filter(|_| spans.by_clock) {
            spans.carry_on_after_midnight(day);
        }
        let read = |(cell, span): (Cell, &Range<f64>)| {
            values.read(cell, span.end - span.start, self.hour())
        };
        let values = cells().zip(&spans.ranges).map(read).collect::<Result<_, _>>()?;
        Ok(Content::Timed(spans, values))
    }
}

/// Sorts the periods of rates, which unlike shifts are not meant to add up.
fn check_no_overlap<'a>(
    spans: &mut [(Range<f64>, Row<'a>)],
    columns: Columns<'a>,
) -> Result<(), FileError> {
    spans.sort_by(|a, b| a.0.start.total_cmp(&b.0.start));
    spans.windows(2).find(|pair| pair[1].0.start < pair[0].0.end).map_or(Ok(()), |pair| {
        let other = pair[0].1.number();
        let why = format!("this period overlaps that of row {other}; give each time one rate");
        Err(columns.refuse(pair[1].1, &why))
    })
}
