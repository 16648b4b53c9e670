//! Studies, from code and from the command line.

#![cfg(feature = "study")]

mod command_line;
mod comparisons;
mod estimates;
mod failures;
mod folder;
mod inputs;
mod models;
mod parameters;
mod precision;
mod repeats;
mod rates;
mod replay;
mod report;
mod runs;
mod saved;
mod shards;
mod support;
mod verdicts;
mod warnings;
