//! A study's numbers as sentences, tables, CSV and JSON.

mod decisions;
mod export;
mod findings;
mod logs;
mod page;
pub(crate) mod phrases;
mod results;
mod sentences;
mod tidy;
pub(crate) mod verdict;
mod warnings;

pub use page::Page;
pub use results::Results;
pub use warnings::{Warning, WarningKind};
