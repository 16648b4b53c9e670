//! The third section: each resource and queue over time, and the distribution of its waits.

use hashbrown::HashMap;
use serde::Serialize;
use sim_analysis::{Heading, LevelProfile, ScenarioResults, Track};
use sim_core::spans::Shape;
use sim_stats::{Measure, Number, Output, Sketch, Statistic};

use super::chart::{json, short};
use super::labels::{Figure, mean, mean_of, roughly, unit};
use super::scenarios::chosen;
use crate::Results;
use crate::clip::clip;

const MOST_SCENARIOS: usize = 6;
/// The most places in one scenario, and in all of them together.
const MOST_PLACES: usize = 250;
const MOST_PANELS: usize = 500;
/// The bins of one level in every panel together, and the most in one.
const ALL_BINS: usize = 24_000;
const MOST_BINS: usize = 128;
const BARS: f64 = 24.0;

pub(super) const UTILIZATION: Output = Output::Number(Number::Utilization);

/// One scenario's places.
#[derive(Serialize)]
pub(super) struct Places {
    scenario: String,
    standing: Option<&'static str>,
    /// How many replications the bands are from.
    replications: usize,
    has_warm_up: bool,
    /// Those whose utilization cannot be told from the bottleneck's.
    close_behind: Vec<String>,
    places: Vec<Place>,
    left_out: usize,
}

#[derive(Serialize)]
struct Place {
    name: String,
    kind: String,
    is_bottleneck: bool,
    /// The share of its capacity that is in use, in percent.
    load: Option<f64>,
    figures: Vec<(&'static str, Option<Figure>)>,
    charts: Vec<Chart>,
}

#[derive(Serialize)]
struct Chart {
    kind: &'static str,
    title: &'static str,
    note: Option<String>,
    data: String,
}

/// Equal bins from time 0.
#[derive(Clone, Copy, Serialize)]
pub(super) struct Grid {
    width: f64,
    end: f64,
}

#[derive(Serialize)]
struct Level<'a> {
    #[serde(flatten)]
    grid: Grid,
    unit: &'a str,
    axis: &'static str,
    warm_up: f64,
    mean: Vec<f64>,
    /// The 10th and 90th percentiles across replications, if there are several.
    band: Vec<[f64; 2]>,
    capacity: Vec<f64>,
}

#[derive(Serialize)]
struct Histogram<'a> {
    unit: &'a str,
    noun: &'static str,
    width: f64,
    /// In percent.
    shares: Vec<f64>,
}

impl Grid {
    /// At most `most` bins, each a whole number of the tracks' own.
    pub(super) fn of<'a>(tracks: impl Iterator<Item = &'a Track>, most: usize) -> Option<Self> {
        let sizes = tracks.map(|track| (track.width(), track.end()));
        let (width, end) = sizes.reduce(|a, b| (a.0.max(b.0), a.1.max(b.1)))?;
        Some(Self { width: width * (end / width / most as f64).ceil(), end })
    }

    pub(super) fn bins(self) -> impl Iterator<Item = (f64, f64)> {
        let count = (self.end / self.width).ceil() as usize;
        (0..count).map(move |bin| (bin as f64 * self.width, (bin + 1) as f64 * self.width))
    }

    fn means(self, level: &LevelProfile) -> Vec<f64> {
        self.bins().map(|(from, to)| short_or_whole(level.mean(from, to))).collect()
    }

    fn band(self, level: &LevelProfile) -> Vec<[f64; 2]> {
        let bin = |(from, to)| {
            let means = level.tracks.iter().map(|track| track.mean(from, to));
            let mut means = Vec::from_iter(means.filter(|mean| !mean.is_nan()));
            means.sort_by(f64::total_cmp);
            let cut = means.len() / 10;
            [means.get(cut), means.iter().rev().nth(cut)]
                .map(|it| it.map_or(f64::NAN, |&it| short_or_whole(it)))
        };
        self.bins().filter(|_| level.tracks.len() > 1).map(bin).collect()
    }
}

/// A level to the digits that a chart can show, or in full if it is whole.
fn short_or_whole(level: f64) -> f64 {
    if (level - level.round()).abs() < 1e-6 { level.round() } else { short(level) }
}

/// The resource with the highest utilization, unless nobody and nothing ever waits.
///
/// The waiting need not be at the resource itself: a model may keep its queue in a list.
pub(super) fn bottleneck<'a>(
    results: &'a Results,
    scenario: ScenarioResults<'_>,
) -> Option<&'a str> {
    let things = results.things();
    let has_queue = |it: &&&Heading| {
        let mut levels = [Measure::Queue, Measure::Length].into_iter();
        it.shape != Shape::Zone
            && levels.any(|level| mean(scenario, &it.name, mean_of(level)) > Some(0.0))
    };
    things.iter().filter(|it| it.parent.is_none()).find(has_queue)?;
    let resources = things.into_iter().filter(|it| it.shape == Shape::Resource);
    let loads =
        resources.rev().filter_map(|it| Some((&*it.name, mean(scenario, &it.name, UTILIZATION)?)));
    loads.filter(|it| it.1 > 0.0).max_by(|a, b| a.1.total_cmp(&b.1)).map(|(name, _)| name)
}

/// The first few resources whose utilization cannot be told from the bottleneck's.
pub(super) fn close_behind(results: &Results, scenario: ScenarioResults<'_>) -> Vec<String> {
    let load = |name: &str| scenario.get(&UTILIZATION.name(name));
    let Some(top) = bottleneck(results, scenario).and_then(load) else { return Vec::new() };
    let is_close = |thing: &&Heading| {
        load(&thing.name).is_some_and(|it| {
            let reach = it.half_width.unwrap_or(0.0).hypot(top.half_width.unwrap_or(0.0));
            top.mean - it.mean <= reach
        })
    };
    let others = ranked(results, scenario).into_iter().skip(1);
    others.filter(is_close).take(5).map(|thing| clip(&thing.name)).collect()
}

/// Where processes wait or things stay in a scenario: resources from the busiest, and then the rest.
fn ranked<'a>(results: &'a Results, scenario: ScenarioResults<'_>) -> Vec<&'a Heading> {
    let bottleneck = bottleneck(results, scenario);
    let weigh = |thing: &'a Heading| {
        let of = |output| mean(scenario, &thing.name, output);
        let weight = match thing.shape {
            Shape::Resource if bottleneck == Some(&*thing.name) => f64::INFINITY,
            Shape::Resource => of(UTILIZATION)?,
            // A line that is part of something else matters only if anyone waits in it.
            Shape::Line | Shape::State if thing.parent.is_some() || thing.shape == Shape::State => {
                of(Output::Statistic(Measure::Queue, Statistic::Max)).filter(|&it| it > 0.0)?;
                -2.0
            }
            Shape::Store | Shape::Zone | Shape::Stock => -1.0,
            Shape::Line => -1.5,
            Shape::Gauge => -3.0,
            _ => return None,
        };
        Some((weight, thing))
    };
    let mut things = Vec::from_iter(results.things().into_iter().filter_map(weigh));
    things.sort_by(|a, b| b.0.total_cmp(&a.0));
    things.into_iter().map(|(_, thing)| thing).collect()
}

/// The distribution of those times that are not zero, up to the 99th percentile of them.
fn histogram(times: &Sketch, measure: Measure, unit: &str) -> Option<Chart> {
    let positive: Sketch = times.points().filter(|point| point.0 > 0.0).collect();
    let (top, all) = (positive.quantile(0.99)?, times.weight());
    let power = 10_f64.powf((top / BARS).log10().floor());
    let width =
        [1.0, 2.0, 5.0, 10.0].map(|it| it * power).into_iter().find(|it| it * BARS >= top)?;
    let mut shares = vec![0.0; (top / width).ceil() as usize];
    for (time, count) in positive.points() {
        if let Some(share) = shares.get_mut(((time / width).ceil() as usize).saturating_sub(1)) {
            *share += 100.0 * count / all;
        }
    }
    let (title, noun) = match measure {
        Measure::Wait => ("How long they wait", "wait"),
        _ => ("How long they stay", "stay"),
    };
    let zeros = 100.0 * (1.0 - positive.weight() / all);
    let zeros = match zeros {
        0.0 => String::new(),
        ..1.0 => format!("Under 1% have no {noun}. "),
        99.0.. => format!("Over 99% have no {noun}. "),
        _ => format!("{zeros:.0}% have no {noun}. "),
    };
    let p90 = times.quantile(0.9).filter(|&it| it > 0.0);
    let p90 = p90.map(|it| format!("Nine in ten {noun} up to {} {unit}.", roughly(it)));
    let shares = shares.into_iter().map(short).collect();
    let data = json(&Histogram { unit, noun, width, shares });
    Some(Chart { kind: "histogram", title, note: Some(zeros + &p90.unwrap_or_default()), data })
}

struct Panels<'a> {
    results: &'a Results,
    at: usize,
    levels: HashMap<(&'a str, Measure), &'a LevelProfile>,
    bins: usize,
    bottleneck: Option<&'a str>,
}

impl Panels<'_> {
    fn level(&self, thing: &str, measure: Measure) -> Option<Chart> {
        let (title, axis) = match measure {
            Measure::Queue => ("Queue", "waiting"),
            Measure::Busy => ("In use", "units"),
            Measure::Length => ("How many are there", "number"),
            _ => ("Level", "amount"),
        };
        let scenario = self.results.at(self.at);
        let level = self.levels.get(&(thing, measure))?;
        if measure == Measure::Queue && level.mean(0.0, f64::INFINITY) == 0.0 {
            return None;
        }
        let grid = Grid::of(level.tracks.iter(), self.bins)?;
        let capacity = self.levels.get(&(thing, Measure::Capacity));
        let capacity = capacity.filter(|_| measure != Measure::Queue);
        let data = json(&Level {
            grid,
            unit: unit(scenario),
            axis,
            warm_up: scenario.design().warm_up,
            mean: grid.means(level),
            band: grid.band(level),
            capacity: capacity.map(|capacity| grid.means(capacity)).unwrap_or_default(),
        });
        Some(Chart { kind: "level", title, note: None, data })
    }

    fn place(&self, thing: &Heading) -> Place {
        let (scenario, name) = (self.results.at(self.at), &*thing.name);
        let figure = |output: Output| Figure::of(self.results, self.at, &output.name(name));
        let (level, level_words, times) = match thing.shape {
            Shape::Resource | Shape::Line | Shape::State => {
                (Measure::Queue, "mean queue", Some(Measure::Wait))
            }
            Shape::Store | Shape::Zone => (Measure::Length, "mean number", Some(Measure::Stay)),
            Shape::Stock => (Measure::Level, "mean level", None),
            _ => (Measure::Value, "mean level", None),
        };
        let time_words = if times == Some(Measure::Wait) { "mean wait" } else { "mean stay" };
        let spread = times.and_then(|it| histogram(scenario.sketch(name, it)?, it, unit(scenario)));
        let charts = [self.level(name, Measure::Busy), self.level(name, level), spread];
        Place {
            name: clip(name),
            kind: clip(&thing.kind),
            is_bottleneck: self.bottleneck == Some(name),
            load: mean(scenario, name, UTILIZATION).map(|share| short(100.0 * share)),
            figures: vec![
                ("utilization", figure(UTILIZATION)),
                (level_words, figure(mean_of(level))),
                (time_words, times.and_then(|times| figure(mean_of(times)))),
            ],
            charts: charts.into_iter().flatten().collect(),
        }
    }
}

pub(super) fn of(results: &Results) -> Vec<Places> {
    let mut scenarios = Vec::new();
    let mut panels = 0;
    for at in chosen(results, MOST_SCENARIOS) {
        let things = ranked(results, results.at(at));
        let count = things.len().min(MOST_PLACES);
        if panels + count <= MOST_PANELS {
            panels += count;
            scenarios.push((at, things));
        }
    }
    let bins = (ALL_BINS / panels.max(1)).min(MOST_BINS);
    let places = |(at, things): (usize, Vec<&Heading>)| {
        let scenario = results.at(at);
        let levels = scenario.profiles().iter().map(|it| ((&*it.thing, it.measure), it)).collect();
        let panels =
            Panels { results, at, levels, bins, bottleneck: bottleneck(results, scenario) };
        Places {
            scenario: clip(scenario.name()),
            standing: results.standing(at),
            replications: scenario.profiles().iter().map(|it| it.tracks.len()).max().unwrap_or(0),
            has_warm_up: scenario.design().warm_up > 0.0,
            close_behind: close_behind(results, scenario),
            places: things.iter().take(MOST_PLACES).map(|thing| panels.place(thing)).collect(),
            left_out: things.len().saturating_sub(MOST_PLACES),
        }
    };
    scenarios.into_iter().map(places).collect()
}
