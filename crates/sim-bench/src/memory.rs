//! The memory of ten million live processes, and of runs that go on for long.

use std::time::Instant;
use std::{fmt, fs};

use anyhow::{Context, Result};
use clap::ValueEnum;
use dwell::prelude::*;
use serde::{Deserialize, Serialize};

use crate::output;
use crate::timing::{self, RunOptions};

const COUNT: f64 = 1e7;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Only this case, in this process
    only: Option<Case>,
    #[command(flatten)]
    options: RunOptions,
}

#[derive(Clone, Copy, Debug, ValueEnum, Serialize, Deserialize)]
enum Case {
    /// Live processes, each in a delay
    Delaying,
    /// Live processes in one resource's line, with statistics off
    Queueing,
    /// The same with statistics on
    QueueingMeasured,
    /// Customers who have passed through an M/M/4 queue, with statistics on
    Served,
    /// Timeouts that were cancelled among a thousand live timers
    Cancelled,
}

#[derive(Serialize, Deserialize)]
struct Row {
    case: Case,
    count: usize,
    /// The size of a live process's own future.
    future: usize,
    /// How much the resident memory grew from the first tenth of the count to the end.
    growth_mb: f64,
    /// That growth for each of the count, less the future.
    bytes_each: f64,
    seconds: f64,
}

#[derive(Serialize, Deserialize)]
struct Rows(Vec<Row>);

/// A figure from the process's status, such as its peak resident memory. Only Linux has one.
pub(crate) fn status_mb(name: &str) -> Option<f64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix(name))?;
    Some(line.trim_end_matches("kB").trim().parse::<f64>().ok()? * 1024.0 / 1e6)
}

/// Adds `count` of what the case counts, and returns the size of the future that each keeps.
async fn add(case: Case, count: usize, servers: &Resource) -> usize {
    async fn crowd<F: Future<Output = ()> + 'static>(count: usize, make: impl Fn() -> F) -> usize {
        (0..count).for_each(|_| drop(spawn(make())));
        yield_now().await;
        size_of::<F>()
    }
    let times = Random::new("times", Exponential::mean(1.0));
    match case {
        Case::Delaying => crowd(count, || delay(1.0 + times.draw())).await,
        Case::Queueing | Case::QueueingMeasured => {
            let customer = async |servers: Resource| servers.serve(1.0).await;
            crowd(count, || customer(servers.clone())).await
        }
        Case::Served => {
            let servers = servers.clone();
            let arrivals = Arrivals::gaps("customers", Exponential::rate(3.6)).limit(count);
            let _ = arrivals.spawn(async move || servers.serve(&times).await).await;
            0
        }
        Case::Cancelled => {
            crowd(1000, || delay(1e12 * (1.0 + times.draw()))).await;
            for _ in 0..count {
                let _ = timeout(1e11, delay(&times)).await;
            }
            0
        }
    }
}

fn measure(case: Case, count: usize) -> Result<Row> {
    let (started, mut readings, mut future) = (Instant::now(), Vec::new(), 0);
    Simulation::new().statistics(!matches!(case, Case::Queueing)).run(async {
        let servers = Resource::new("servers", 4);
        for count in [count / 10, count - count / 10] {
            future = add(case, count, &servers).await;
            readings.extend(status_mb("VmRSS:"));
        }
        stop();
    })?;
    let [first, last] = readings[..].try_into().ok().context("memory is read only on Linux")?;
    let bytes_each = (last - first) * 1e6 / (count - count / 10) as f64 - future as f64;
    let seconds = started.elapsed().as_secs_f64();
    Ok(Row { case, count, future, growth_mb: last - first, bytes_each, seconds })
}

pub(crate) fn run(args: &Args) -> Result<()> {
    if let Some(case) = args.only {
        let row = measure(case, (COUNT * args.options.scale) as usize)?;
        return output::print(&Rows(vec![row]), args.options.json);
    }
    // Each in a new process, so that none uses memory that another has freed.
    let mut rows = Vec::new();
    for case in Case::value_variants().iter().filter_map(Case::to_possible_value) {
        let args = ["memory", case.get_name(), "--scale", &args.options.scale.to_string()];
        rows.extend(timing::apart::<Rows>(&args)?.0);
    }
    output::print(&Rows(rows), args.options.json)
}

impl fmt::Display for Rows {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rows =
            self.0.iter().map(|Row { case, count, future, growth_mb, bytes_each, seconds }| {
                let figures = [growth_mb, bytes_each, seconds].map(|figure| format!("{figure:.1}"));
                [format!("{case:?}"), count.to_string(), future.to_string()]
                    .into_iter()
                    .chain(figures)
                    .collect()
            });
        let header =
            ["case", "count", "own future, B", "growth, MB", "B each beyond it", "whole run, s"];
        output::table(header, rows).fmt(f)
    }
}
