//! The last section: the warm-up, the precision, the unfinished, and how to repeat the study.

use serde::Serialize;
use serde_json::Value;
use sim_analysis::{Column, LevelProfile, ScenarioResults};
use sim_stats::{Measure, Number, Output, Statistic, figure};

use super::chart::{json, short};
use super::compare::typed;
use super::labels::{Label, roughly, unit};
use super::places::Grid;
use super::scenarios::chosen;
use crate::Results;
use crate::clip::{clip, clip_to};

const BINS: usize = 128;
const MOST_CURVES: usize = 4;
const POINTS: usize = 60;
const MOST_UNFINISHED: usize = 8;
const MOST_SCENARIOS: usize = 25;
const MOST_FACTS: usize = 100;
const MOST_LETTERS: usize = 400;
const MOST_COMMAND_LETTERS: usize = 20_000;

#[derive(Serialize)]
pub(super) struct Trust {
    warm_up: Option<String>,
    warm_up_note: String,
    precision: Option<String>,
    precision_note: Option<String>,
    observations: &'static str,
    unfinished: Vec<Unfinished>,
    command: Option<String>,
    facts: Vec<(String, String)>,
    parameters: Vec<(String, String)>,
    scenarios: Vec<(String, String)>,
}

#[derive(Serialize)]
struct WarmUp<'a> {
    #[serde(flatten)]
    grid: Grid,
    unit: &'a str,
    axis: String,
    mean: Vec<f64>,
    warm_up: f64,
    suggested: Option<f64>,
}

#[derive(Serialize)]
struct Precision {
    observations: &'static str,
    /// An output, and its half-width as a percentage of its mean after each number of observations.
    curves: Vec<(String, Vec<(usize, f64)>)>,
}

#[derive(Serialize)]
struct Unfinished {
    name: String,
    left: String,
    ended: String,
}

/// Welch's plot of everyone who is waiting or, if nobody ever is, of the first level.
fn warm_up(scenario: ScenarioResults<'_>, results: &Results) -> Option<String> {
    let things = results.things();
    let parts = things.iter().filter(|it| it.parent.is_some()).map(|it| &it.name);
    let parts = hashbrown::HashSet::<_>::from_iter(parts);
    let is_used = |level: &&LevelProfile| level.mean(0.0, f64::INFINITY) != 0.0;
    let levels = scenario.profiles().iter().filter(is_used);
    let queues =
        levels.clone().filter(|it| it.measure == Measure::Queue && !parts.contains(&it.thing));
    let (axis, levels) = match Vec::from_iter(queues) {
        queues if !queues.is_empty() => ("waiting, in all queues".to_owned(), queues),
        _ => levels.map(|level| (clip(&level.name()), vec![level])).next()?,
    };
    let grid = Grid::of(levels.iter().flat_map(|level| &level.tracks), BINS)?;
    let total = |(from, to)| {
        short(levels.iter().map(|it| it.mean(from, to)).filter(|mean| !mean.is_nan()).sum())
    };
    Some(json(&WarmUp {
        grid,
        unit: unit(scenario),
        axis,
        mean: grid.bins().map(total).collect(),
        warm_up: scenario.design().warm_up,
        suggested: longer_warm_up(scenario),
    }))
}

fn warm_up_note(scenario: ScenarioResults<'_>, results: &Results) -> String {
    let time = |time| format!("{} {}", figure(time), unit(scenario));
    let used = match scenario.design().warm_up {
        0.0 if results.design().terminating => {
            "The system is meant to start as the run does, so nothing is left out.".to_owned()
        }
        0.0 => "There is no warm-up: the figures include the start of the run.".to_owned(),
        warm_up => format!("The figures leave out the first {}.", time(warm_up)),
    };
    let longer = longer_warm_up(scenario).map(|it| format!("Try leaving out {}.", time(it)));
    let found = longer.or_else(|| results.warm_up_note([scenario]));
    format!("{used} {}", clip_to(&found.unwrap_or_default(), MOST_LETTERS))
}

fn longer_warm_up(scenario: ScenarioResults<'_>) -> Option<f64> {
    scenario.suggested_warm_up().filter(|&it| it > scenario.design().warm_up)
}

fn precision(
    scenario: ScenarioResults<'_>,
    outputs: &[&Column],
    noun: &'static str,
) -> Option<String> {
    let curve = |column: &&Column| {
        let last =
            scenario.get(column.name()).filter(|it| it.half_width > Some(0.0) && it.mean != 0.0)?;
        let step = last.n.div_ceil(POINTS);
        // The first few intervals are so wide that they would flatten the rest.
        let first = if last.n > 10 { 5 } else { 2 };
        let estimates = scenario.estimates_so_far(column.name(), |n| {
            n >= first && (n % step == 0 || n == first || n == last.n)
        });
        let share = |half_width: f64| short(100.0 * half_width / last.mean.abs());
        let points = estimates.into_iter().filter_map(|it| Some((it.n, share(it.half_width?))));
        Some((Label::of(column, unit(scenario)).words, points.collect()))
    };
    let curves = Vec::from_iter(outputs.iter().filter_map(curve).take(MOST_CURVES));
    (!curves.is_empty()).then(|| json(&Precision { observations: noun, curves }))
}

/// The places with the most waits or stays left open, as means over the runs.
fn unfinished(scenario: ScenarioResults<'_>, results: &Results) -> Vec<Unfinished> {
    let (runs, batches) = (scenario.replications() as f64, results.design().batches.unwrap_or(1));
    let mut found = Vec::new();
    for thing in results.things() {
        let values = |output: Output| scenario.values(&output.name(&thing.name));
        // What is open at the end of a batch goes on into the next.
        let left = values(Output::Number(Number::Unfinished)).skip(batches - 1).step_by(batches);
        let left = left.flatten().sum::<f64>() / runs;
        let counts =
            [Measure::Wait, Measure::Stay].map(|it| Output::Statistic(it, Statistic::Count));
        if left > 0.0 {
            found.push((
                left,
                counts.into_iter().flat_map(values).flatten().sum::<f64>() / runs,
                thing,
            ));
        }
    }
    found.sort_by(|a, b| b.0.total_cmp(&a.0));
    let count = |mean: f64| if mean < 10.0 { roughly(mean) } else { figure(mean.round()) };
    let rows = found.into_iter().take(MOST_UNFINISHED).map(|(left, ended, thing)| Unfinished {
        name: clip(&thing.name),
        left: count(left),
        ended: count(ended),
    });
    rows.collect()
}

/// Each parameter under `key` by its dotted key, with its value.
fn leaves(key: &str, value: &Value) -> Vec<(String, String)> {
    let dot = if key.is_empty() { "" } else { "." };
    match value {
        Value::Object(parts) => {
            parts.iter().flat_map(|(part, it)| leaves(&format!("{key}{dot}{part}"), it)).collect()
        }
        Value::Null if key.is_empty() => Vec::new(),
        _ => vec![(key.to_owned(), typed(value))],
    }
}

/// The first few of some named values, and a count of the rest.
fn listed<N: AsRef<str>>(
    items: impl Iterator<Item = (N, String)>,
    all: usize,
    most: usize,
) -> Vec<(String, String)> {
    let shown =
        items.take(most).map(|(name, it)| (clip(name.as_ref()), clip_to(&it, MOST_LETTERS)));
    shown
        .chain((all > most).then(|| ("…".to_owned(), format!("and {} more", all - most))))
        .collect()
}

impl Trust {
    pub(super) fn of(
        results: &Results,
        outputs: &[&Column],
        command: Option<&str>,
        facts: &[(String, String)],
    ) -> Self {
        let (first, design) = (results.at(0), results.design());
        let observations = match design.batches {
            Some(_) => "batches",
            None if design.antithetic => "antithetic pairs",
            None => "replications",
        };
        let changes = |at: usize| {
            let scenario = &design.scenarios[at];
            let changes = scenario.changes.iter().map(|(key, it)| format!("{key} = {}", typed(it)));
            let seed =
                (scenario.seed != first.design().seed).then(|| format!("seed {}", scenario.seed));
            let changes = Vec::from_iter(changes.chain(seed)).join(", ");
            (&scenario.name, if changes.is_empty() { "no change".to_owned() } else { changes })
        };
        let count = design.scenarios.len();
        let scenarios = chosen(results, MOST_SCENARIOS).into_iter().filter(|_| count > 1);
        let parameters = leaves("", &design.parameters);
        let end = first.design().until.map(|until| format!("{until} {}", unit(first)));
        let own = [
            ("Seed", first.design().seed.to_string()),
            ("Replications", results.replications().to_string()),
            ("Warm-up", format!("{} {}", first.design().warm_up, unit(first))),
            ("End of a run", end.unwrap_or("its last event".to_owned())),
        ];
        let own = own.map(|(name, value)| (name.to_owned(), value));
        Self {
            warm_up: warm_up(first, results),
            warm_up_note: warm_up_note(first, results),
            precision: precision(first, outputs, observations),
            precision_note: results.precision_note().map(|it| clip_to(&it, MOST_LETTERS)),
            observations,
            unfinished: unfinished(first, results),
            command: command.map(|command| clip_to(command, MOST_COMMAND_LETTERS)),
            facts: listed(own.iter().chain(facts).cloned(), own.len() + facts.len(), MOST_FACTS),
            parameters: listed(parameters.iter().cloned(), parameters.len(), MOST_FACTS),
            scenarios: listed(scenarios.map(changes), count, MOST_SCENARIOS),
        }
    }
}
