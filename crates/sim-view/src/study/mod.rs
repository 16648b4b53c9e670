//! A study's numbers as sentences, tables, CSV and JSON.

mod export;
mod page;
pub(crate) mod phrases;
mod results;
mod sentences;
mod tidy;
mod warnings;

pub use page::Page;
pub use results::Results;
pub use warnings::{Warning, WarningKind};
