//! Data that is one column of numbers.

use std::path::Path;

use sim_core::TimeUnit;
use sim_random::{ArrivalTimes, Empirical, ParameterError};
use sim_table::{FileError, Files, Layout, Table};

use crate::clock::Clock;
use crate::{FromFile, locate, or_misuse, time_unit};

/// Data that can be read from any one column of a table.
///
/// ```no_run
/// # use {sim_data::*, sim_random::*};
/// let service = Random::new("service", Empirical::column("visits.xlsx", "Minutes with doctor"));
/// ```
pub trait FromColumn: FromFile {
    /// From the column's numbers, in their order.
    fn from_numbers(numbers: Vec<f64>) -> Result<Self, ParameterError>;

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
    let (table, mut clock) = (Table::read(path, layout)?, Clock::new(unit));
    let column = table.column(names)?;
    let numbers = table.rows().map(|row| clock.time(row.cell(column)));
    T::from_numbers(numbers.collect::<Result<_, _>>()?)
        .map_err(|error| locate(&table, column, &error))
}

/// A column `time`, or the only column.
impl FromFile for ArrivalTimes {
    fn read(path: &Path, unit: Option<TimeUnit>) -> Result<Self, FileError> {
        read(path, Layout::List(&["time", "arrival", "arrival_time"]), unit)
    }
}

impl FromColumn for ArrivalTimes {
    fn from_numbers(times: Vec<f64>) -> Result<Self, ParameterError> {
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
    fn from_numbers(observations: Vec<f64>) -> Result<Self, ParameterError> {
        Self::try_new(observations)
    }
}
