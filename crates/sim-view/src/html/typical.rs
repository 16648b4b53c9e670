//! The typical day or week of a model that has one.

use std::collections::BTreeMap;

use hashbrown::HashMap;
use serde::Serialize;
use sim_analysis::{Cycle, Heading, Hourly, ScenarioResults};
use sim_core::{RunError, TimeUnit};
use sim_stats::{Measure, Output, Running, Statistic};

use super::chart::{Axis, Chart, Figure, Line, Positions, Style, short};
use super::clock::middle;
use super::load::Load;
use super::number::{counted, estimate, roughly};
use super::places::{level_words, ranked};
use crate::Results;
use crate::study::terms::thing_name;

/// The places that are watched, and those that are drawn.
const MOST_WATCHED: usize = 24;
const MOST_DRAWN: usize = 6;
/// The hours that are wanted of all runs together, and the fewest in one run that show a day.
const WANTED_HOURS: f64 = 26.0 * 168.0;
const FEWEST_HOURS: f64 = 49.0;
const MOST_RUNS: u64 = 20;
/// The waits and stays that the runs may take, unless two weeks of one run take more.
const MOST_REQUESTS: f64 = 2e6;
const WEEKDAYS: [&str; 7] =
    ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];

/// The levels of a scenario's main places in each hour, for an [`HtmlReport`](crate::HtmlReport).
#[derive(Debug)]
pub struct Hours {
    scenario: usize,
    /// Each place's levels, in the order of the places.
    places: Vec<(String, BTreeMap<Measure, Hourly>)>,
}

#[derive(Serialize)]
pub(super) struct Typical {
    pub(super) is_weekly: bool,
    note: String,
    places: Vec<(String, Vec<Figure>)>,
}

/// How many waits and stays a scenario has in a unit of time.
fn pace(results: &Results, scenario: ScenarioResults<'_>, measured: f64) -> f64 {
    let counts = |thing| {
        let outputs =
            [Measure::Wait, Measure::Stay].map(|it| Output::Statistic(it, Statistic::Count));
        outputs.map(|it| estimate(scenario, thing, it).map_or(0.0, |it| it.mean))
    };
    let wholes = results.things().into_iter().filter(|it| it.parent.is_none());
    wholes.flat_map(counts).sum::<f64>() * results.design().batches.unwrap_or(1) as f64 / measured
}

impl Hours {
    /// Runs the start of a scenario's first replications again, and reads its levels every hour.
    ///
    /// `start` sets up the replication of that number. It is not called, and there are no hours,
    /// unless the scenario has a unit of time and is measured for over two days.
    pub fn watch<'a>(
        results: &Results,
        at: usize,
        mut start: impl FnMut(u64) -> Result<Running<'a>, RunError>,
    ) -> Result<Option<Self>, RunError> {
        let (scenario, design) = (results.at(at), results.at(at).design());
        let base = design.time_base();
        let ends = scenario.profiles().iter().flat_map(|it| &it.tracks).map(|it| it.end());
        let Some((unit, end)) = base.unit.zip(ends.reduce(f64::min)) else { return Ok(None) };
        let in_hours = |time| unit.to(TimeUnit::Hours, time);
        let into_week = f64::from(base.origin().weekday().to_monday_zero_offset()) * 24.0
            + in_hours(base.time_of_day());
        // The start of a run with no warm-up is not typical of it.
        let first = (in_hours(design.warm_up).max(24.0) + into_week).ceil();
        let edge = |hour: usize| TimeUnit::Hours.to(unit, first - into_week + hour as f64);
        let available = (in_hours(end) + into_week - first).floor();
        if available < FEWEST_HOURS {
            return Ok(None);
        }
        let affordable = in_hours(MOST_REQUESTS / pace(results, scenario, end - design.warm_up));
        let hours = available.min(WANTED_HOURS).min((affordable - first).max(2.0 * 168.0 + 1.0));
        let runs = (WANTED_HOURS / hours).ceil().min(affordable / (first + hours)) as u64;

        let things = ranked(results, at, &Load::of(results, at));
        let names = things.iter().take(MOST_WATCHED).map(|it| &*it.name);
        let mut places = Vec::from_iter(names.clone().map(|it| (it.to_owned(), BTreeMap::new())));
        let numbers = HashMap::<_, _>::from_iter(names.zip(0..));
        for replication in 1..=runs.clamp(1, MOST_RUNS.min(scenario.replications())) {
            // The area under each level at each hour's edge, which is 0 until its thing is made.
            let (mut running, mut areas) =
                (start(replication)?, BTreeMap::<(usize, _), Vec<_>>::new());
            for hour in 0..=hours as usize {
                running.run_until(edge(hour))?;
                running.levels(
                    |it| numbers.contains_key(it),
                    |name, measure, _, timeline| {
                        let areas = areas.entry((numbers[name], measure)).or_default();
                        areas.resize(hour, 0.0);
                        areas.push(timeline.area());
                    },
                );
            }
            for ((place, measure), areas) in areas {
                let means = areas
                    .windows(2)
                    .map(|pair| (pair[1] - pair[0]) / TimeUnit::Hours.to(unit, 1.0));
                let empty = Hourly { first_hour: first as usize % 168, runs: Vec::new() };
                places[place].1.entry(measure).or_insert(empty).runs.push(means.collect());
            }
        }
        Ok(Some(Self { scenario: at, places }))
    }

    /// Whether any level follows the day or the week.
    pub fn has_cycle(&self) -> bool {
        self.places.iter().any(|(_, levels)| self.cycle(levels).is_some())
    }

    pub(super) fn scenario(&self) -> usize {
        self.scenario
    }

    fn cycle(&self, levels: &BTreeMap<Measure, Hourly>) -> Option<Cycle> {
        levels.values().filter_map(|level| level.cycle(self.tested())).max()
    }

    fn tested(&self) -> usize {
        self.places.iter().map(|it| it.1.len()).sum()
    }

    pub(super) fn typical(&self, results: &Results) -> Option<Typical> {
        let things = results.things();
        let cyclic = self.places.iter().filter_map(|(name, levels)| {
            Some((*things.iter().find(|it| it.name == *name)?, levels, self.cycle(levels)?))
        });
        let cyclic: Vec<(&Heading, _, _)> = cyclic.collect();
        let runs = &cyclic.first()?.1.values().next()?.runs;
        let days = runs.iter().map(Vec::len).sum::<usize>() / 24;
        let mut note = format!(
            "These are the means in each hour of {} from {}, and the band holds the middle 80% of \
             them. A level is here only if its pattern is more than chance.",
            counted(days, "day"),
            counted(runs.len(), "run")
        );
        if cyclic.len() > MOST_DRAWN {
            note += &format!(" At least {} more have one.", cyclic.len() - MOST_DRAWN);
        }
        let drawn = &cyclic[..cyclic.len().min(MOST_DRAWN)];
        let places = drawn.iter().map(|&(thing, levels, cycle)| {
            (thing_name(results, thing), charts(levels, cycle, self.tested()))
        });
        let places = places.filter(|it| !it.1.is_empty());
        Some(Typical {
            is_weekly: drawn.iter().any(|it| it.2 == Cycle::Week),
            note,
            places: places.collect(),
        })
    }
}

fn charts(levels: &BTreeMap<Measure, Hourly>, cycle: Cycle, tested: usize) -> Vec<Figure> {
    let line = |name, style, level: &Hourly| {
        let hours = level.by_hour(cycle);
        // Differences of areas leave rounding error where a level is 0.
        let tidy = |it: f64| if it.abs() < 1e-7 { 0.0 } else { short(it) };
        let means = hours.iter().map(|it| tidy(it.iter().sum::<f64>() / it.len() as f64));
        let bins = Positions::Bins { width: 1.0, end: cycle.hours() as f64 };
        let banded = hours.iter().filter(|_| style == Style::Line);
        let band = banded.map(|it| middle(it.iter().copied()).map(tidy)).collect();
        Line { band, ..Line::new(name, style, bins, means.collect()) }
    };
    let chart = |measure| {
        let (title, axis) = level_words(measure);
        let capacity = levels.get(&Measure::Capacity).filter(|_| measure != Measure::Queue);
        let is_cyclic = levels.get(&measure)?.cycle(tested).is_some();
        if !is_cyclic && capacity.and_then(|it| it.cycle(tested)).is_none() {
            return None;
        }
        let mut lines = vec![line(axis, Style::Line, levels.get(&measure)?)];
        let hours = lines[0].y.iter().enumerate().rev();
        let (peak, &most) = hours.max_by(|a, b| a.1.total_cmp(b.1))?;
        let day = if cycle == Cycle::Week {
            format!(" on {}", WEEKDAYS[peak / 24])
        } else {
            String::new()
        };
        let note = format!(
            "It peaks at about {} in the hour from {:02}:00{day}.",
            roughly(most),
            peak % 24
        );
        lines.extend(capacity.map(|it| line("capacity", Style::Capacity, it)));
        Some(Chart::new(Axis::Hours, axis, lines).figure(
            "typical",
            title.to_owned(),
            if is_cyclic { note } else { String::new() },
        ))
    };
    let measures = [Measure::Busy, Measure::Queue, Measure::Length, Measure::Level, Measure::Value];
    measures.into_iter().filter_map(chart).collect()
}
