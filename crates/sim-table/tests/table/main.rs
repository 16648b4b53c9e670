//! The table reader, on files as people save them.

mod delimited;
mod files;
mod numbers;
mod support;
#[cfg(feature = "xlsx")]
mod workbooks;
#[cfg(feature = "xlsx")]
mod xlsx;
