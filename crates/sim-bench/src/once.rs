//! One checked timing of one engine on one workload.

use std::fmt;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::check::{self, Check};
use crate::engines::Engine;
use crate::meter::Meter;
use crate::output;
use crate::timing::{self, RunOptions};
use crate::workload::Workload;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[arg(value_parser = Engine::parser())]
    engine: &'static Engine,
    #[arg(value_parser = Workload::parser())]
    workload: &'static Workload,
    /// Seeds the random numbers; a comparison uses the number of the round
    #[arg(long, default_value_t = 1)]
    seed: u64,
    #[command(flatten)]
    options: RunOptions,
}

/// The timing of a run whose answer was right.
#[derive(Serialize, Deserialize)]
pub(crate) struct Timing {
    /// Nanoseconds for each unit.
    pub(crate) ns: f64,
    unit: String,
    count: u64,
    checks: Vec<Check>,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let timing = here(args.engine, args.workload, args.options.scale, args.seed)?;
    output::print(&timing, args.options.json)
}

fn here(engine: &Engine, workload: &Workload, scale: f64, seed: u64) -> Result<Timing> {
    ensure!(engine.runs(workload), "{} has no model of {}", engine.name, workload.name);
    let meter = Meter::new(workload, scale, seed);
    (engine.run)(workload.model, meter)?;
    let reading = meter.reading().context("the model ended before it stopped its meter")?;
    let checks = check::verify(workload.model, meter.length, &reading)
        .with_context(|| format!("{} gave a wrong answer on {}", engine.name, workload.name))?;
    let ns = timing::ns_each(reading.elapsed, reading.count);
    Ok(Timing { ns, unit: workload.unit().to_owned(), count: reading.count, checks })
}

/// Takes the timing in a new process, so that no engine inherits another's heap.
pub(crate) fn apart(engine: &Engine, workload: &Workload, scale: f64, seed: u64) -> Result<Timing> {
    let (scale, seed) = (scale.to_string(), seed.to_string());
    let args = ["once", engine.name, workload.name, "--scale", &scale, "--seed", &seed];
    timing::apart(&args)
}

impl fmt::Display for Timing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rows = self.checks.iter().map(|check| {
            let figures = [check.found, check.expected, check.tolerance].map(|x| format!("{x:.4}"));
            [check.measure.clone()].into_iter().chain(figures).collect()
        });
        let table = output::table(["measure", "found", "theory", "tolerance"], rows);
        write!(f, "{:.1} ns per {}, over {}\n\n{table}", self.ns, self.unit, self.count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engines::ENGINES;
    use crate::workload::WORKLOADS;

    #[test]
    fn every_engine_agrees_with_theory() {
        // These two spend seconds on their set-up and warm-up, which no scale shortens.
        let slow = ["hold-1000000", "network"];
        for workload in WORKLOADS.iter().filter(|workload| !slow.contains(&workload.name)) {
            for engine in ENGINES.iter().filter(|engine| engine.runs(workload)) {
                here(engine, workload, 0.01, 1).unwrap();
            }
        }
    }

    #[test]
    fn an_engine_that_runs_another_model_fails() {
        let run = |_, meter| (ENGINES[0].run)(crate::workload::Model::Renege, meter);
        let resource = Workload::named("resource").unwrap();
        let error = here(&Engine { run, ..ENGINES[0] }, resource, 0.01, 1).err().unwrap();
        assert!(error.to_string().contains("wrong answer on resource"));
    }
}
