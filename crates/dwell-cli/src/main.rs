//! The `dwell` command.

#![forbid(unsafe_code)]

mod fit;
mod new;

use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;

use clap::Parser;

/// Discrete-event simulation for Rust.
#[derive(Parser)]
#[command(name = "dwell", version)]
enum Command {
    /// Start a study in a new folder: a model, parameters, scenarios and tests
    New(new::Args),
    /// Fit distributions or arrival rates to a CSV or XLSX file
    Fit(Box<fit::Args>),
}

fn main() -> ExitCode {
    let output = match Command::parse() {
        Command::New(args) => new::run(&args),
        Command::Fit(args) => fit::run(&args),
    };
    let print = |text: String| match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    };
    match output.and_then(print) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::from(2)
        }
    }
}
