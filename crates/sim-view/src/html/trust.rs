//! The checks of one scenario: its warm-up, its precision and who was left unfinished.

use serde::Serialize;
use sim_analysis::{Column, LevelProfile, ScenarioResults, WarmUpVerdict};
use sim_stats::{Measure, Number, Output, Statistic, figure};

use super::chart::{Axis, Chart, Figure, Line, Positions, Rule, Style, short};
use super::clock::Grid;
use super::doubts::Assurance;
use super::load::{Load, waits_at};
use super::number::roughly;
use crate::Results;
use crate::clip::clip;
use crate::study::phrases::{grouped, length};
use crate::study::terms::{Term, thing_name};

const BINS: usize = 128;
const MOST_CURVES: usize = 4;
const POINTS: usize = 30;
const MOST_UNFINISHED: usize = 8;

#[derive(Serialize)]
pub(super) struct Checks {
    /// Whether the start of the run is kept from distorting the figures, unless it is meant to show.
    start: Option<Assurance>,
    warm_up: Option<Figure>,
    precision: Option<Figure>,
    unfinished: Vec<Unfinished>,
}

#[derive(Serialize)]
struct Unfinished {
    name: String,
    left: String,
    ended: String,
}

impl Checks {
    pub(super) fn of(results: &Results, at: usize, load: &Load<'_>, outputs: &[&Column]) -> Self {
        let scenario = results.at(at);
        let start = start(scenario, results);
        Self {
            warm_up: start.as_ref().and_then(|_| warm_up(scenario, results, load)),
            start,
            precision: precision(scenario, results, outputs),
            unfinished: unfinished(scenario, results),
        }
    }
}

/// What each of a study's independent values is from.
pub(super) fn observations(results: &Results) -> &'static str {
    match results.design().batches {
        Some(_) => "batches",
        None if results.design().antithetic => "antithetic pairs",
        None => "replications",
    }
}

fn longer_warm_up(scenario: ScenarioResults<'_>) -> Option<f64> {
    scenario.suggested_warm_up().filter(|&it| it > scenario.design().warm_up)
}

fn start(scenario: ScenarioResults<'_>, results: &Results) -> Option<Assurance> {
    let used = match scenario.design().warm_up {
        _ if results.design().terminating => return None,
        0.0 => "The figures include the start of each run, which may not be typical.".to_owned(),
        time => format!(
            "The start of a run is not typical, so the figures leave out its first {}.",
            length(time, scenario.design())
        ),
    };
    let verdict = scenario.warm_up_check().map(|check| check.verdict);
    let (word, tone, found) = match (verdict, longer_warm_up(scenario)) {
        (None, _) if scenario.findings().growing.is_empty() => return None,
        (None, _) => ("No", "bad", "A queue is still growing at the end of the run.".to_owned()),
        (Some(WarmUpVerdict::LongEnough), _) => {
            ("Yes", "good", "Leaving out more would move no level by as much as its ±.".to_owned())
        }
        (Some(WarmUpVerdict::Unknown), _) => {
            ("Probably", "plain", "Nothing shows that more should be left out, though the runs vary too much to prove it.".to_owned())
        }
        (_, Some(time)) => ("No", "bad", format!("Try leaving out {}.", length(time, scenario.design()))),
        (_, None) => ("No", "bad", "It has not settled halfway through, so run it for much longer.".to_owned()),
    };
    Some(Assurance::new(word, tone, format!("{used} {found}")))
}

/// Welch's plot of all who wait and all who are served or, with neither, of the first level.
fn warm_up(scenario: ScenarioResults<'_>, results: &Results, load: &Load<'_>) -> Option<Figure> {
    let is_used = |level: &&LevelProfile| level.mean(0.0, f64::INFINITY) != 0.0;
    let levels = Vec::from_iter(scenario.profiles().iter().filter(is_used));
    let waiting =
        load.waiting.iter().filter_map(|(it, _)| Some((&*it.name, waits_at(it, results)?.0)));
    let waiting = hashbrown::HashSet::<_>::from_iter(waiting);
    let those = |is_wanted: &dyn Fn(&LevelProfile) -> bool| {
        Vec::from_iter(levels.iter().copied().filter(|it| is_wanted(it)))
    };
    let mut totals = vec![
        ("waiting anywhere".to_owned(), those(&|it| waiting.contains(&(&*it.thing, it.measure)))),
        ("in use anywhere".to_owned(), those(&|it| it.measure == Measure::Busy)),
    ];
    totals.retain(|it| !it.1.is_empty());
    if totals.is_empty() {
        totals.push(levels.first().map(|&level| (clip(&level.name()), vec![level]))?);
    }
    let grid = Grid::of(levels.iter().flat_map(|level| &level.tracks), BINS, scenario.design())?;
    let line = |(name, levels): (String, Vec<&LevelProfile>)| {
        let total = |(from, to)| {
            short(levels.iter().map(|it| it.mean(from, to)).filter(|it| !it.is_nan()).sum())
        };
        Line::new(name, Style::Line, grid.positions(), grid.bins().map(total).collect())
    };
    let y = if let [(name, _)] = &totals[..] { name.clone() } else { "number".to_owned() };
    let mut chart = Chart::new(Axis::Time, y, totals.into_iter().map(line).collect());
    chart.shade = scenario.design().warm_up;
    chart
        .x_rules
        .extend(longer_warm_up(scenario).map(|at| Rule { at, text: "suggested".to_owned() }));
    let note = "The lines should have levelled off by the end of the shaded warm-up.";
    Some(chart.figure(
        "warm-up",
        String::new(),
        if chart.shade > 0.0 { note } else { "" }.to_owned(),
    ))
}

fn precision(
    scenario: ScenarioResults<'_>,
    results: &Results,
    outputs: &[&Column],
) -> Option<Figure> {
    let curve = |column: &&Column| {
        let last = scenario.estimate(column).filter(|it| it.has_varied() && !it.covers(0.0))?;
        let step = last.n.div_ceil(POINTS);
        // The first few intervals are so wide that they would flatten the rest.
        let first = if last.n > 10 { step.max(5) } else { 2 };
        let estimates = scenario.estimates_so_far(column.name(), |n| {
            n >= first && (n % step == 0 || n == first || n == last.n)
        });
        let share = |half_width: f64| short(100.0 * half_width / last.mean.abs());
        let points =
            estimates.into_iter().filter_map(|it| Some((it.n as f64, share(it.half_width?))));
        let (x, y): (Vec<_>, _) = points.unzip();
        let words = Term::of(results, column).words;
        (x.len() > 1).then(|| Line::new(words, Style::Dotted, Positions::Points(x), y))
    };
    let curves = Vec::from_iter(outputs.iter().filter_map(curve).take(MOST_CURVES));
    curves.first()?;
    let chart = Chart::new(
        Axis::Number { label: observations(results).to_owned() },
        "± as % of the figure",
        curves,
    );
    Some(chart.figure(
        "precision",
        String::new(),
        "Halving a ± takes about four times as many.".to_owned(),
    ))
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
    let count =
        |mean: f64| if mean < 10.0 { roughly(mean) } else { grouped(&figure(mean.round())) };
    let rows = found.into_iter().take(MOST_UNFINISHED).map(|(left, ended, thing)| Unfinished {
        name: thing_name(results, thing),
        left: count(left),
        ended: count(ended),
    });
    rows.collect()
}
