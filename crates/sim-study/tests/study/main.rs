//! Studies, from code and from the command line.

mod command_line;
mod comparisons;
mod decisions;
mod estimates;
mod extending;
mod failures;
mod folder;
mod inputs;
mod logs;
mod models;
mod own_measure;
mod parameters;
mod periods;
mod precision;
mod rates;
mod reading;
mod repeats;
mod replay;
mod report;
mod runs;
mod saved;
mod sensitivity;
mod shards;
mod support;
mod verdicts;
mod warnings;
