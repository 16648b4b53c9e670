//! The study, as a program. `--help` lists its flags and parameters.

mod model;
#[cfg(test)]
mod tests;

use std::process::ExitCode;

use dwell::prelude::*;

use crate::model::{Params, bank};

fn study() -> Study<Params> {
    Study::new(bank, Params::default())
        .simulation(|_| Simulation::new().time_unit(TimeUnit::Minutes).until(480.0))
        // The bank opens empty every day, so it needs no warm-up.
        .terminating()
        .lead(["clerks.within_target", "clerks.wait.mean", "clerks.abandoned"])
        .maximize("clerks.within_target")
}

fn main() -> ExitCode {
    study().main()
}
