//! Benchmarks of dwell and its peers.
//!
//! With no subcommand, [`compare`] times every engine on every workload. A further suite is one
//! module, built on [`timing`] and [`output`], and one variant of [`Suite`].

#![forbid(unsafe_code)]

mod blocks;
mod calendar;
mod check;
mod compare;
mod draws;
mod engines;
mod memory;
mod meter;
mod once;
mod output;
mod study;
mod timing;
mod workload;

use clap::{Parser, Subcommand};

/// Times dwell and its peers in alternating runs, and checks every answer against theory.
#[derive(Parser)]
#[command(bin_name = "cargo xtask bench", args_conflicts_with_subcommands = true)]
struct Cli {
    #[command(subcommand)]
    suite: Option<Suite>,
    #[command(flatten)]
    compare: compare::Args,
}

#[derive(Subcommand)]
enum Suite {
    /// Time each building block, with few and with very many waiters or items
    Blocks(blocks::Args),
    /// Time a delay on skewed times, and as the number of timers changes
    Calendar(calendar::Args),
    /// Time a draw of every distribution, beside rand_distr
    Draws(timing::Options),
    /// Measure the memory of ten million processes, customers and timeouts
    Memory(memory::Args),
    /// Run one engine on one workload in this process, as a profiler needs
    Once(once::Args),
    /// Time what a study costs around its model, and its memory
    Study(study::Args),
}

fn main() -> anyhow::Result<()> {
    let cli = Cli::parse();
    match cli.suite {
        None => compare::run(&cli.compare),
        Some(Suite::Blocks(args)) => blocks::run(&args),
        Some(Suite::Calendar(args)) => calendar::run(&args),
        Some(Suite::Memory(args)) => memory::run(&args),
        Some(Suite::Draws(options)) => draws::run(&options),
        Some(Suite::Once(args)) => once::run(&args),
        Some(Suite::Study(args)) => study::run(&args),
    }
}
