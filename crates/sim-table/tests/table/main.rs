//! The table reader, on files as people save them.

mod delimited;
mod files;
mod numbers;
mod support;
mod workbooks;
mod xlsx;
