//! What a study costs around its model.
//!
//! The baseline is a plain loop of the same runs that reads one output from each. The study is the
//! whole command: its plan, every output of every run, the warnings, and all of its JSON.

use std::process::ExitCode;
use std::time::Instant;
use std::{fmt, io};

use anyhow::{Context, Result, ensure};
use dwell::prelude::*;
use serde::{Deserialize, Serialize};

use crate::memory::status_mb;
use crate::output;
use crate::timing::{self, Options, Spread};

const CHECKED: &str = "clerks.busy.mean";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The cases to time [default: all]
    #[arg(value_enum)]
    cases: Vec<Case>,
    #[command(flatten)]
    options: Options,
}

#[derive(Clone, Copy, Serialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
enum Case {
    /// 100,000 replications of about 10 customers
    Tiny,
    /// 1,000 scenarios of 100 replications of about 1,000 customers, which is 2,000 timers
    Scenarios,
}

#[derive(Clone, Serialize, Deserialize)]
struct Params {
    service: f64,
}

/// An M/M/4 queue with one arrival for each unit of time.
async fn bank(params: Params) {
    let clerks = Resource::new("clerks", 4);
    let service = Random::new("service", Exponential::mean(params.service));
    Arrivals::gaps("customers", Exponential::mean(1.0))
        .spawn(async move || clerks.serve(&service).await);
}

struct Work {
    /// Each scenario's mean service time.
    services: Vec<f64>,
    replications: u64,
    simulation: Simulation,
}

impl Work {
    fn new(case: Case, scale: f64) -> Self {
        let (scenarios, replications, until) = match case {
            Case::Tiny => (1, (1e5 * scale) as u64, 10.0),
            Case::Scenarios => ((1e3 * scale) as u32, 100, 1_000.0),
        };
        let services = (0..scenarios).map(|at| 3.0 + 0.5 * f64::from(at) / f64::from(scenarios));
        Self {
            services: services.collect(),
            replications,
            simulation: Simulation::new().until(until),
        }
    }

    fn runs(&self) -> u64 {
        self.services.len() as u64 * self.replications
    }

    /// The sum of the checked output over every run.
    fn plain_loop(&self) -> Result<f64> {
        let mut sum = 0.0;
        for &service in &self.services {
            for replication in 1..=self.replications {
                let simulation = self.simulation.clone().replication(replication);
                sum += simulation.run(bank(Params { service }))?.get(CHECKED).context(CHECKED)?;
            }
        }
        Ok(sum)
    }

    fn study(&self) -> Study<Params> {
        let simulation = self.simulation.clone();
        let services = Vec::from_iter(self.services.iter().map(f64::to_string));
        Study::new(bank, Params { service: 3.0 })
            .simulation(move |_| simulation.clone())
            .replications(self.replications)
            .sweep("service", &services.join(","))
            .minimize("clerks.wait.mean")
    }

    fn command(&self, threads: usize) -> Result<()> {
        let args = ["bench", "--format", "json", "--threads", &threads.to_string()];
        let code = self.study().main_with(args, &mut io::sink(), &mut io::sink());
        ensure!(code == ExitCode::SUCCESS, "the study failed");
        Ok(())
    }
}

#[derive(Serialize)]
struct Studies {
    rounds: u32,
    cases: Vec<Row>,
}

#[derive(Serialize)]
struct Row {
    case: Case,
    scenarios: usize,
    replications: u64,
    loop_us: Spread,
    study_us: Spread,
    /// The study's time on one thread over the loop's, round by round.
    over_loop: Spread,
    /// Its time on one thread over its time on two.
    speed_up: Spread,
    /// Eight bytes for each output of each run.
    numbers_mb: f64,
    /// How far the study raised the process's resident memory, where Linux tells.
    peak_mb: Option<f64>,
}

fn time(case: Case, options: &Options, resident: Option<f64>) -> Result<Row> {
    let work = Work::new(case, options.run.scale);
    let results = work.study().run()?;
    let peak_mb = status_mb("VmHWM:").zip(resident).map(|(peak, before)| peak - before);
    let numbers_mb = 8e-6 * (results.columns().len() as u64 * work.runs()) as f64;
    let sum: f64 = results.scenarios().flat_map(|it| it.values(CHECKED).flatten()).sum();
    drop(results);

    let mut us = [const { Vec::new() }; 3];
    for round in 0..options.rounds {
        for turn in timing::turns(us.len(), round) {
            let start = Instant::now();
            match turn {
                0 => ensure!(work.plain_loop()? == sum, "the study and the loop disagree"),
                threads => work.command(threads)?,
            }
            us[turn].push(timing::ns_each(start.elapsed(), work.runs()) / 1e3);
        }
    }
    Ok(Row {
        case,
        scenarios: work.services.len(),
        replications: work.replications,
        loop_us: Spread::of(us[0].clone()),
        study_us: Spread::of(us[1].clone()),
        over_loop: Spread::of_ratios(&us[1], &us[0]),
        speed_up: Spread::of_ratios(&us[1], &us[2]),
        numbers_mb,
        peak_mb,
    })
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let all = [Case::Tiny, Case::Scenarios];
    let cases = if args.cases.is_empty() { &all[..] } else { &args.cases };
    let resident = status_mb("VmRSS:");
    let cases =
        cases.iter().map(|&case| time(case, &args.options, resident)).collect::<Result<_>>()?;
    output::print(&Studies { rounds: args.options.rounds, cases }, args.options.run.json)
}

impl fmt::Display for Studies {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let header = [
            "scenarios × replications",
            "loop, µs a run",
            "study, µs a run",
            "study ÷ loop",
            "2 threads",
            "numbers, MB",
            "peak so far, MB",
        ];
        let rows = self.cases.iter().map(|row| {
            let spreads = [row.loop_us, row.study_us, row.over_loop, row.speed_up];
            let sizes = [Some(row.numbers_mb), row.peak_mb];
            let sizes = sizes.map(|size| size.map_or("-".to_owned(), |size| format!("{size:.1}")));
            let name = format!("{} × {}", row.scenarios, row.replications);
            [name].into_iter().chain(spreads.map(|it| it.to_string())).chain(sizes).collect()
        });
        write!(f, "{}", output::table(header, rows))
    }
}
