//! Data that is one column of numbers.

use std::path::Path;

use sim_core::TimeUnit;
use sim_random::{ArgumentError, ArrivalTimes, Empirical};
use sim_table::{FileError, Files, Layout, Table, same_name};

use crate::skipped::Skipped;
use crate::times::{Meaning, Times};
use crate::{FromFile, locate, or_misuse, time_unit};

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
        let (path, unit) = (path.as_ref(), time_unit());
        let manner = format!("{}:{heading}", unit.map_or("", TimeUnit::name));
        or_misuse(Files::once(path, &manner, || read(path, Layout::With(&[heading]), unit)))
    }
}

fn read<T: FromColumn>(
    path: &Path,
    layout: Layout,
    unit: Option<TimeUnit>,
) -> Result<T, FileError> {
    let (Layout::With(names) | Layout::List(names)) = layout;
    let table = Table::read(path, layout)?;
    let (column, is_chosen) = (table.column(names)?, matches!(layout, Layout::With(_)));
    let skipped = Skipped::beside(&table, &[column]);
    if T::ARE_MOMENTS {
        skipped.check_one_day()?;
        skipped.check_no_counts(&["arrivals", "batch", "batch_size", "group_size", "quantity"])?;
    } else {
        // Beside a column of a log, `weight` is more likely a patient's or a parcel's.
        skipped.check_no_counts(if is_chosen { &[] } else { &["weight", "weights", "n", "p"] })?;
    }

    // A column that is one of several may end before the others do.
    let last = table.rows().rposition(|row| !is_chosen || !row.cell(column).is_missing());
    let cells = || {
        let cells = table.rows().take(last.map_or(1, |last| last + 1)).map(|row| row.cell(column));
        cells.filter(|cell| T::ARE_MOMENTS || !cell.is_missing())
    };
    let meaning = if T::ARE_MOMENTS { Meaning::Moment } else { Meaning::Observation };
    let mut times = Times::new(&table, unit, meaning);
    let format = times.format(column, names)?;
    let numbers = cells().map(|cell| times.read(cell, format)).collect::<Result<_, _>>()?;
    times.check(&[column], format)?;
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
    fn read(path: &Path, unit: Option<TimeUnit>) -> Result<Self, FileError> {
        read(path, Layout::List(&["time", "arrival", "arrival_time"]), unit)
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
    fn read(path: &Path, unit: Option<TimeUnit>) -> Result<Self, FileError> {
        read(path, Layout::List(&["value"]), unit)
    }
}

impl FromColumn for Empirical {
    fn from_numbers(observations: Vec<f64>) -> Result<Self, ArgumentError> {
        Self::try_new(observations)
    }
}
