//! A study's numbers as sentences, tables, CSV and JSON.

mod by_period;
pub(crate) mod choice;
#[cfg(feature = "parquet")]
mod columnar;
mod decisions;
mod export;
mod findings;
mod logs;
mod page;
pub(crate) mod phrases;
mod results;
mod sentences;
pub(crate) mod terms;
mod tidy;
pub(crate) mod verdict;
pub(crate) mod voice;
mod warnings;
#[cfg(feature = "xlsx")]
mod workbook;

pub use page::Page;
pub use results::Results;
pub use warnings::{Warning, WarningKind};
