//! The one reader of tables in the dwell simulation framework.
//!
//! A [`Table`] comes from a CSV or XLSX file as people save it, and every error names the file,
//! the row and the column. [`Files`] remembers what a study has read.

#![forbid(unsafe_code)]

mod body;
mod calendar;
mod cell;
mod column;
mod dates;
mod delimited;
mod error;
mod files;
mod grid;
mod layout;
mod marks;
mod number;
mod read;
mod row;
mod rows;
mod strays;
mod table;
#[cfg(feature = "xlsx")]
mod workbook;

pub use calendar::names_a_day;
pub use cell::Cell;
pub use column::Column;
pub use error::{FileError, Place, Problem};
pub use files::{Files, MAX_FILE_BYTES, hash_of, hash_of_file, is_garbled, read_text};
pub use layout::{Layout, is_one_of, name_key, same_name, words};
pub use number::Time;
pub use row::Row;
pub use rows::read_rows;
pub use table::Table;
