//! Every engine on every workload, in alternating runs.

use std::fmt;

use anyhow::{Result, ensure};
use serde::Serialize;

use crate::engines::{ENGINES, Engine};
use crate::timing::{self, Options, Spread};
use crate::workload::{WORKLOADS, Workload};
use crate::{once, output};

/// The engine that the peers are compared with.
const SUBJECT: &str = "dwell";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Only these workloads, with commas between them
    #[arg(short, long, value_delimiter = ',', value_parser = Workload::parser())]
    workloads: Vec<&'static Workload>,
    /// Only these engines, with commas between them
    #[arg(short, long, value_delimiter = ',', value_parser = Engine::parser())]
    engines: Vec<&'static Engine>,
    #[command(flatten)]
    options: Options,
}

#[derive(Serialize)]
struct Comparison {
    rounds: u32,
    scale: f64,
    workloads: Vec<Row>,
    /// Of the median speed-ups of the workloads with statistics.
    geometric_mean_with_statistics: Option<f64>,
    geometric_mean_without_statistics: Option<f64>,
}

#[derive(Serialize)]
struct Row {
    workload: &'static str,
    unit: &'static str,
    /// Whether dwell keeps its default statistics.
    statistics: bool,
    engines: Vec<Timings>,
    /// By median time.
    fastest_peer: Option<&'static str>,
    /// That peer's time over dwell's, round by round.
    speed_up: Option<Spread>,
}

#[derive(Serialize)]
struct Timings {
    engine: &'static str,
    peer: bool,
    ns: Spread,
    ns_by_round: Vec<f64>,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let (rounds, scale) = (args.options.rounds, args.options.run.scale);
    let engines = chosen(ENGINES, &args.engines);
    let mut plan = Vec::new();
    for workload in chosen(WORKLOADS, &args.workloads) {
        let able = engines.iter().filter(|engine| engine.runs(workload));
        plan.push((workload, able.map(|&engine| (engine, Vec::new())).collect::<Vec<_>>()));
    }
    plan.retain(|(_, entries)| !entries.is_empty());
    ensure!(!plan.is_empty(), "none of these engines has a model of these workloads");

    // Rounds are the outer loop, so that a busy spell of the machine spoils one timing of several
    // workloads rather than all timings of one.
    for round in 1..=rounds {
        for (workload, entries) in &mut plan {
            eprintln!("round {round} of {rounds}: {}", workload.name);
            for turn in timing::turns(entries.len(), round) {
                let (engine, ns) = &mut entries[turn];
                ns.push(once::apart(engine, workload, scale, round.into())?.ns);
            }
        }
    }

    let rows = plan.into_iter().map(|(workload, entries)| {
        let timings = entries.into_iter().map(|(it, ns)| Timings::new(it.name, it.peer, ns));
        Row::new(workload, timings.collect())
    });
    output::print(&Comparison::new(rounds, scale, rows.collect()), args.options.run.json)
}

/// Those of `all` that were named, once each, or all if none was.
fn chosen<T>(all: &'static [T], named: &[&'static T]) -> Vec<&'static T> {
    let is_named = |item: &T| named.iter().any(|&name| std::ptr::eq(name, item));
    all.iter().filter(|item| named.is_empty() || is_named(item)).collect()
}

impl Timings {
    fn new(engine: &'static str, peer: bool, ns_by_round: Vec<f64>) -> Self {
        Self { engine, peer, ns: Spread::of(ns_by_round.iter().copied()), ns_by_round }
    }
}

impl Row {
    fn new(workload: &Workload, engines: Vec<Timings>) -> Self {
        let peers = engines.iter().filter(|timings| timings.peer);
        let fastest = peers.min_by(|a, b| a.ns.median.total_cmp(&b.ns.median));
        let pair = fastest.zip(engines.iter().find(|timings| timings.engine == SUBJECT));
        Self {
            workload: workload.name,
            unit: workload.unit(),
            statistics: workload.model.has_statistics(),
            fastest_peer: fastest.map(|timings| timings.engine),
            speed_up: pair.map(|(peer, us)| Spread::of_ratios(&peer.ns_by_round, &us.ns_by_round)),
            engines,
        }
    }

    fn median(&self, engine: &Engine) -> Option<f64> {
        self.engines.iter().find(|timings| timings.engine == engine.name).map(|it| it.ns.median)
    }
}

impl Comparison {
    fn new(rounds: u32, scale: f64, workloads: Vec<Row>) -> Self {
        let geometric_mean = |statistics| {
            let rows = workloads.iter().filter(|row| row.statistics == statistics);
            let logs = Vec::from_iter(rows.filter_map(|row| Some(row.speed_up?.median.ln())));
            (!logs.is_empty()).then(|| (logs.iter().sum::<f64>() / logs.len() as f64).exp())
        };
        Self {
            rounds,
            scale,
            geometric_mean_with_statistics: geometric_mean(true),
            geometric_mean_without_statistics: geometric_mean(false),
            workloads,
        }
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ran = |engine: &&Engine| self.workloads.iter().any(|row| row.median(engine).is_some());
        let engines: Vec<&Engine> = ENGINES.iter().filter(ran).collect();
        let header = ["workload", "statistics", "ns per"].into_iter();
        let header = header.chain(engines.iter().map(|engine| engine.name));
        let has_speed_ups = self.workloads.iter().any(|row| row.speed_up.is_some());
        let header = header.chain(has_speed_ups.then_some("speed-up"));
        let rows = self.workloads.iter().map(|row| {
            let ns = |engine| row.median(engine).map_or_else(String::new, |ns| format!("{ns:.1}"));
            let statistics = if row.statistics { "default" } else { "off" };
            let cells = [row.workload, statistics, row.unit].map(str::to_owned).into_iter();
            let cells = cells.chain(engines.iter().copied().map(ns));
            cells.chain(row.speed_up.map(|spread| spread.to_string())).collect()
        });
        writeln!(f, "{}\n", output::table(header, rows))?;
        write!(f, "Times are medians (rounds: {}). Every answer agrees with theory.", self.rounds)?;
        if has_speed_ups {
            write!(
                f,
                "\nA speed-up is the fastest peer's time over {SUBJECT}'s in the same round"
            )?;
            write!(f, ": median (range).")?;
        }
        for (rows, mean) in [
            ("default statistics", self.geometric_mean_with_statistics),
            ("statistics off", self.geometric_mean_without_statistics),
        ] {
            if let Some(mean) = mean {
                write!(f, "\nGeometric mean of the speed-ups with {rows}: {mean:.2}")?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn row(workload: &str, engines: &[(&'static str, bool, [f64; 3])]) -> Row {
        let timings = engines.iter().map(|&(name, peer, ns)| Timings::new(name, peer, ns.into()));
        Row::new(Workload::named(workload).unwrap(), timings.collect())
    }

    #[test]
    fn the_speed_up_is_paired_and_against_the_fastest_peer() {
        let row = row(
            "channel",
            &[
                (SUBJECT, false, [10.0, 20.0, 10.0]),
                ("lucky once", true, [5.0, 90.0, 90.0]),
                ("steady", true, [30.0, 40.0, 50.0]),
                ("floor", false, [1.0; 3]),
            ],
        );
        assert_eq!(row.fastest_peer, Some("steady"));
        assert_eq!(row.speed_up, Some(Spread { median: 3.0, min: 2.0, max: 5.0 }));
    }

    #[test]
    fn rows_with_and_without_statistics_each_have_a_geometric_mean() {
        let rows = [("clinic", 2.0), ("short-runs", 8.0), ("signal", 3.0)];
        let rows = rows
            .map(|(name, ns)| row(name, &[(SUBJECT, false, [1.0; 3]), ("peer", true, [ns; 3])]));
        let text = Comparison::new(3, 1.0, rows.into()).to_string();
        for part in ["8.00 (8.00–8.00)", "default statistics: 4.00", "statistics off: 3.00"] {
            assert!(text.contains(part), "{text}");
        }
    }
}
