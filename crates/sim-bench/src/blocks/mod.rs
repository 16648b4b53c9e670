//! The cost of each building block, with few and with very many waiters or items.
//!
//! Statistics are on. A figure is the time for each operation that completes, with the wake-up and
//! the next wait of its process, and usually one delay of the process that drives it.

mod cases;
mod movement;
mod pools;

use std::cell::Cell;
use std::fmt;
use std::rc::Rc;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use dwell::prelude::*;
use serde::Serialize;

use crate::output;
use crate::timing::{self, RunOptions};

const OPERATIONS: f64 = 1e5;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Only the blocks whose names contain this
    #[arg(default_value = "")]
    only: String,
    /// The numbers of waiters or items
    #[arg(long, value_delimiter = ',', default_value = "10,1000,1000000")]
    #[arg(value_parser = clap::value_parser!(u32).range(4..))]
    sizes: Vec<u32>,
    #[command(flatten)]
    options: RunOptions,
}

/// What a case is given: its size, and the means to time it.
#[derive(Clone)]
struct Bench {
    size: usize,
    goal: u64,
    done: Rc<Cell<u64>>,
    ns: Rc<Cell<Option<f64>>>,
    places: Random<usize>,
}

impl Bench {
    fn count(&self, operations: usize) {
        self.done.update(|done| done + operations as u64);
    }

    /// One of `0..size`.
    fn any(&self) -> usize {
        self.places.draw()
    }

    /// Starts `size` processes that do `work` over and over, and counts each time.
    fn crowd(&self, work: impl AsyncFn(usize) + 'static) -> Vec<ProcessId> {
        let shared = Rc::new((work, self.clone()));
        let member = |number| {
            let shared = shared.clone();
            spawn(async move {
                loop {
                    shared.0(number).await;
                    shared.1.count(1);
                }
            })
        };
        (0..self.size).map(|number| member(number).id()).collect()
    }

    /// Does `step` once in each unit of time until enough is counted, and then stops the run.
    async fn time(&self, mut step: impl AsyncFnMut()) -> Result<()> {
        let mut started = Instant::now();
        // The first lap builds whatever is built on first use.
        for goal in [1, self.goal] {
            self.done.set(0);
            started = Instant::now();
            for _ in 0..10 * goal + 10 {
                delay(1.0).await;
                if self.done.get() >= goal {
                    break;
                }
                step().await;
            }
            ensure!(self.done.get() >= goal, "only {} operations completed", self.done.get());
        }
        self.ns.set(Some(timing::ns_each(started.elapsed(), self.done.get())));
        stop();
        Ok(())
    }
}

#[derive(Serialize)]
struct Blocks {
    sizes: Vec<u32>,
    blocks: Vec<Row>,
}

#[derive(Serialize)]
struct Row {
    block: &'static str,
    /// For each size.
    ns: Vec<f64>,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let mut blocks = Blocks { sizes: args.sizes.clone(), blocks: Vec::new() };
    for &(block, case) in cases::ALL.iter().filter(|case| case.0.contains(&args.only)) {
        eprintln!("{block}");
        let time = |&size| time(case, size as usize, args.options.scale).context(block);
        blocks.blocks.push(Row { block, ns: args.sizes.iter().map(time).collect::<Result<_>>()? });
    }
    ensure!(!blocks.blocks.is_empty(), "no block's name contains `{}`", args.only);
    output::print(&blocks, args.options.json)
}

fn time(case: cases::Case, size: usize, scale: f64) -> Result<f64> {
    let ns = Rc::new(Cell::new(None));
    Simulation::new().run(async {
        let places = Random::new("places", UniformInt::new(0, size - 1));
        let goal = (OPERATIONS * scale) as u64;
        case(Bench { size, goal, done: Rc::default(), ns: ns.clone(), places }).await
    })?;
    ns.get().context("the case ended before it was timed")
}

impl fmt::Display for Blocks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sizes = self.sizes.iter().map(|size| format!("ns, among {size}"));
        let rows = self.blocks.iter().map(|row| {
            let figures = row.ns.iter().map(|ns| format!("{ns:.0}"));
            [row.block.to_owned()].into_iter().chain(figures).collect()
        });
        output::table(["block".to_owned()].into_iter().chain(sizes), rows).fmt(f)
    }
}
