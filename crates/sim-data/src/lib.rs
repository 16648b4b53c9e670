//! A model's data from CSV and XLSX files: rates, shifts, times, observations, networks and any rows.
//!
//! Models use this crate through `dwell`.

#![forbid(unsafe_code)]

mod data_file;
#[cfg(feature = "fit")]
mod extract;
#[cfg(feature = "fit")]
mod fitted;
mod heading;
mod lists;
mod networks;
mod periods;
mod rows;
mod skipped;
mod times;

use std::path::Path;

use sim_core::{TimeBase, misuse};
use sim_random::ArgumentError;
use sim_table::{Cell, FileError, Files, Table};

pub use data_file::DataFile;
#[cfg(feature = "fit")]
pub use extract::{Extract, Extracted, Timestamps};
#[cfg(feature = "fit")]
pub use fitted::Fitted;
pub use lists::FromColumn;
pub use rows::{DataFolder, Rows};

/// Data that can be read from a table in a CSV or XLSX file.
///
/// A study reads each file once, however many replications ask for it, and saves its hash.
///
/// ```no_run
/// # use {sim_data::*, sim_random::*, sim_sync::*};
/// let rates = RateTable::file("arrivals.csv").per(60.0).repeat_every(1440.0);
/// let nurses = Resource::new("nurses", 0).shifts(Shifts::file("plan.xlsx#Nurses").repeat());
/// ```
pub trait FromFile: Clone + Send + Sync + 'static {
    /// Reads the file, with clock times such as `08:30` and dates turned into the model time of `base`.
    fn read(path: &Path, base: TimeBase) -> Result<Self, FileError>;

    /// Whether what is read depends on the time base. If not, one reading serves for all.
    #[doc(hidden)]
    const NEEDS_TIME_BASE: bool = true;

    /// Reads the file, with clock times in the run's time unit. A bad file is misuse.
    #[track_caller]
    fn file(path: impl AsRef<Path>) -> Self {
        or_misuse(Self::try_file(path))
    }

    /// [`file`](Self::file), with an error that names the file, row and column.
    fn try_file(path: impl AsRef<Path>) -> Result<Self, FileError> {
        read_once(path.as_ref(), TimeBase::current())
    }
}

fn read_once<T: FromFile>(path: &Path, base: TimeBase) -> Result<T, FileError> {
    let base = if T::NEEDS_TIME_BASE { base } else { TimeBase::default() };
    Files::once(path, &format!("{base:?}"), || T::read(path, base))
}

#[track_caller]
fn or_misuse<T>(result: Result<T, FileError>) -> T {
    match result {
        Ok(value) => value,
        Err(error) => misuse(error),
    }
}

/// Turns an error about the nth value into one that names the nth cell.
fn locate<'a>(
    table: &Table,
    mut cells: impl Iterator<Item = Cell<'a>>,
    error: &ArgumentError,
) -> FileError {
    if let ArgumentError::Row { index, fault, .. } = error
        && let Some(cell) = cells.nth(*index)
    {
        return cell.place().refuse(fault);
    }
    table.place().refuse(error)
}
