//! Data that is one column of numbers.

use std::path::Path;

use sim_core::TimeBase;
use sim_random::{ArgumentError, ArrivalTimes, Empirical};
use sim_table::{Cell, FileError, Files, Layout, Row, Table, same_name};

use crate::skipped::Skipped;
use crate::times::{Meaning, Times};
use crate::{FromFile, locate, or_misuse};

/// Data that can be read from any one column of a table.
///
/// ```no_run
/// # use {sim_data::*, sim_random::*};
/// let service = Random::new("service", Empirical::column("visits.xlsx", "Minutes with doctor"));
/// ```
pub trait FromColumn: FromFile {
    /// Whether the numbers are points in time, of which none may be missing. Otherwise they are
    /// observations, and empty cells and `NA` are left out.
    const ARE_MOMENTS: bool = false;

    /// From the column's numbers, in their order.
    fn from_numbers(numbers: Vec<f64>) -> Result<Self, ArgumentError>;

    /// As [`file`](FromFile::file), from the column with this heading.
    #[track_caller]
    fn column(path: impl AsRef<Path>, heading: &str) -> Self {
        let (path, base) = (path.as_ref(), TimeBase::current());
        let manner = format!("{base:?}:{heading}");
        or_misuse(Files::once(path, &manner, || read(path, &[heading], true, base)))
    }
}

/// `is_chosen` says that the model has named the column, and so it need not stand alone.
fn read<T: FromColumn>(
    path: &Path,
    names: &[&str],
    is_chosen: bool,
    base: TimeBase,
) -> Result<T, FileError> {
    let table =
        Table::read(path, if is_chosen { Layout::With(names) } else { Layout::List(names) })?;
    let (column, unit) = (table.column(names)?, base.unit);
    let is_dated = T::ARE_MOMENTS && table.rows().take(1).any(|row| row.cell(column).is_date());
    let has_dates = |it: &&_| table.rows().take(1).any(|row| row.cell(it).is_date());
    let date = if T::ARE_MOMENTS && !is_dated && base.starts.is_some() {
        table.find(&["date"])?.filter(has_dates)
    } else {
        None
    };
    let skipped = Skipped::beside(&table, &Vec::from_iter(date.into_iter().chain([column])));
    if T::ARE_MOMENTS {
        if !is_dated && date.is_none() {
            skipped
                .check_one_day("call a column of dates `date`, and date the run with `starts`")?;
        }
        skipped.check_no_counts(&["arrivals", "batch", "batch_size", "group_size", "quantity"])?;
    } else {
        // Beside a column of a log, `weight` is more likely a patient's or a parcel's.
        skipped.check_no_counts(if is_chosen { &[] } else { &["weight", "weights", "n", "p"] })?;
    }

    // A column that is one of several may end before the others do.
    let last = table.rows().rposition(|row| !is_chosen || !row.cell(column).is_missing());
    let rows = || {
        let rows = table.rows().take(last.map_or(1, |last| last + 1));
        rows.filter(|row| T::ARE_MOMENTS || !row.cell(column).is_missing())
    };
    let cells = || rows().map(|row| row.cell(column));
    let meaning = if T::ARE_MOMENTS { Meaning::Moment } else { Meaning::Observation };
    let mut times = Times::new(&table, unit, meaning);
    let format = if is_dated { None } else { times.format(column, names)? };
    let time_of = |cell: Cell| base.time_of(cell.date_time()?).map_err(|e| cell.place().refuse(e));
    let mut read = |row: Row| {
        let cell = row.cell(column);
        let time = if is_dated { time_of(cell)? } else { times.read(cell, format)? };
        let is_clock_time = T::ARE_MOMENTS && times.are_clock_times();
        let time = match date {
            Some(date) if is_clock_time => time_of(row.cell(date))? + time,
            Some(_) => return Err(cell.expected("a time such as 08:30, to go with the date")),
            None if is_clock_time => time - base.time_of_day(),
            None => time,
        };
        if time < 0.0 && (is_dated || is_clock_time) {
            return Err(cell.expected("a time that is not before the run starts"));
        }
        Ok(if is_clock_time && base.starts.is_some() { sim_core::exact_time(time) } else { time })
    };
    let numbers = rows().map(&mut read).collect::<Result<_, _>>()?;
    times.check(&[column], format, table.rows())?;
    let list = T::from_numbers(numbers).map_err(|error| locate(&table, cells(), &error))?;

    // These come last, since they alone depend on the model's unit.
    skipped.check_units(unit, &format!("`{} (hours)`", names[0]))?;
    // A model that asks for the observations in `stay_days` knows their unit.
    let knows_unit = !T::ARE_MOMENTS && same_name(column.heading(), names[0]);
    if format.is_none() && !knows_unit {
        times.check_unit(column, names[0])?;
    }
    Ok(list)
}

/// A column `time`, or the only column.
impl FromFile for ArrivalTimes {
    fn read(path: &Path, base: TimeBase) -> Result<Self, FileError> {
        read(path, &["time", "arrival", "arrival_time"], false, base)
    }
}

impl FromColumn for ArrivalTimes {
    const ARE_MOMENTS: bool = true;

    fn from_numbers(times: Vec<f64>) -> Result<Self, ArgumentError> {
        Self::try_new(times)
    }
}

/// A column `value`, or the only column.
impl FromFile for Empirical {
    fn read(path: &Path, base: TimeBase) -> Result<Self, FileError> {
        read(path, &["value"], false, base)
    }
}

impl FromColumn for Empirical {
    fn from_numbers(observations: Vec<f64>) -> Result<Self, ArgumentError> {
        Self::try_new(observations)
    }
}
