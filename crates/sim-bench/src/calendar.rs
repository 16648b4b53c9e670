//! The cost of a delay when the times are not exponential, or the number of timers changes.
//!
//! Each pattern turns one exponential draw into its delay with a few instructions, so that what
//! differs between the rows is the calendar's work.

use std::cell::Cell;
use std::fmt;
use std::time::Instant;

use anyhow::{Context, Result};
use dwell::prelude::*;
use serde::Serialize;

use crate::output;
use crate::timing::{self, Options, Spread};

const EVENTS: f64 = 2e6;
/// A population that swells and shrinks does so by this factor.
const SWELL: usize = 1000;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The numbers of processes
    #[arg(long, value_delimiter = ',', default_value = "100,10000,1000000")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    sizes: Vec<u32>,
    #[command(flatten)]
    options: Options,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
enum Pattern {
    Exponential,
    /// One delay in ten is a thousand times as long.
    Bimodal,
    /// Pareto-like, with an infinite variance.
    HeavyTailed,
    AllEqual,
    /// The mean moves between 0.1 and 100, and back, over and over.
    Drifting,
    /// All but a thousandth of the processes end in turn, and as many start again.
    Swelling,
}

const PATTERNS: [Pattern; 6] = {
    use Pattern::*;
    [Exponential, Bimodal, HeavyTailed, AllEqual, Drifting, Swelling]
};

/// What the processes of one run share.
struct Crowd {
    pattern: Pattern,
    size: usize,
    draws: Random,
    events: Cell<u64>,
    alive: Cell<usize>,
    is_growing: Cell<bool>,
}

impl Crowd {
    fn next_delay(&self) -> f64 {
        let (draw, events) = (self.draws.draw(), self.events.replace(self.events.get() + 1));
        match self.pattern {
            Pattern::Exponential | Pattern::Swelling => draw,
            Pattern::Bimodal => draw * [1.0, 1000.0][usize::from(events % 10 == 0)],
            // The inverse of a draw has the tail of a Pareto variate of shape 1.
            Pattern::HeavyTailed => 1.0 / draw,
            Pattern::AllEqual => 1.0,
            Pattern::Drifting => {
                let lap = self.size.next_power_of_two() as u64 * 32;
                let step = (events & (2 * lap - 1)).abs_diff(lap) >> (lap.ilog2() - 5);
                draw * 0.1 * (1 + step * step) as f64
            }
        }
    }

    /// Starts a process, which under `Swelling` starts another or ends after every tenth event.
    fn add(&'static self) {
        self.alive.update(|alive| alive + 1);
        spawn(async move {
            loop {
                delay(self.next_delay()).await;
                if self.pattern != Pattern::Swelling || !self.events.get().is_multiple_of(10) {
                    continue;
                }
                let alive = self.alive.get();
                self.is_growing
                    .update(|is| alive < self.size && (is || alive <= self.size.div_ceil(SWELL)));
                if self.is_growing.get() {
                    self.add();
                } else if alive > 1 {
                    return self.alive.set(alive - 1);
                }
            }
        });
    }
}

/// Nanoseconds for each event, after a warm-up.
fn time(pattern: Pattern, size: usize, scale: f64, seed: u64) -> Result<f64> {
    let mut running = Simulation::new().seed(seed).statistics(false).start(async {})?;
    let crowd = running.enter(|| {
        let (draws, (events, alive, is_growing)) =
            (Random::new("draws", Exponential::mean(1.0)), Default::default());
        let crowd =
            &*Box::leak(Box::new(Crowd { pattern, size, draws, events, alive, is_growing }));
        (0..size).for_each(|_| crowd.add());
        crowd
    })?;
    // Swelling and shrinking once takes twenty events for each process.
    let (events, mut stride) = (((EVENTS * scale) as u64).max(20 * size as u64), 1e-3);
    let mut run_for = |events: u64| -> Result<f64> {
        let (first, started) = (crowd.events.get(), Instant::now());
        while crowd.events.get() < first + events {
            let before = crowd.events.get();
            running.run_until(running.now() + stride)?;
            stride *= if crowd.events.get() - before < events / 100 { 2.0 } else { 0.5 };
        }
        Ok(timing::ns_each(started.elapsed(), crowd.events.get() - first))
    };
    run_for(events / 5)?;
    run_for(events)
}

#[derive(Serialize)]
struct Table {
    sizes: Vec<u32>,
    /// For each pattern, the median at each size.
    ns: Vec<(Pattern, Vec<f64>)>,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let mut ns: Vec<_> = PATTERNS.map(|pattern| (pattern, Vec::new())).into();
    for &size in &args.sizes {
        let mut rounds = PATTERNS.map(|_| Vec::new());
        for round in 1..=args.options.rounds {
            eprintln!("{size} processes, round {round}");
            for turn in timing::turns(PATTERNS.len(), round) {
                let timing =
                    time(PATTERNS[turn], size as usize, args.options.run.scale, round.into());
                rounds[turn].push(timing.with_context(|| format!("{:?}", PATTERNS[turn]))?);
            }
        }
        ns.iter_mut().zip(rounds).for_each(|(row, rounds)| row.1.push(Spread::of(rounds).median));
    }
    output::print(&Table { sizes: args.sizes.clone(), ns }, args.options.run.json)
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sizes = self.sizes.iter().map(|size| format!("ns, among {size}"));
        let rows = self.ns.iter().map(|(pattern, ns)| {
            let figure = |(ns, plain): (&f64, &f64)| format!("{ns:.0} ({:.2}×)", ns / plain);
            [format!("{pattern:?}")]
                .into_iter()
                .chain(ns.iter().zip(&self.ns[0].1).map(figure))
                .collect()
        });
        output::table(["times".to_owned()].into_iter().chain(sizes), rows).fmt(f)
    }
}
