//! Each resource and queue over time, and the distribution of its waits.

use hashbrown::{HashMap, HashSet};
use serde::Serialize;
use sim_analysis::{Heading, LevelProfile, ScenarioResults};
use sim_core::spans::Shape;
use sim_stats::{Measure, Number as Single, Output, Sketch, Statistic};

use super::bars::Tag;
use super::chart::{Axis, Chart, Figure, Line, Positions, Rule, Style, short};
use super::clock::Grid;
use super::load::Load;
use super::number::{Number, UTILIZATION, amount, counted, estimate, mean_of, percent};
use crate::Results;
use crate::study::choice::sort_by_number;
use crate::study::phrases::length;
use crate::study::terms::{Term, is_class, thing_name, time_unit};

const BARS: f64 = 24.0;

/// One scenario's places.
#[derive(Serialize)]
pub(super) struct Places {
    /// How to read the charts.
    note: String,
    places: Vec<Place>,
    left_out: usize,
}

#[derive(Serialize)]
struct Place {
    name: String,
    tags: Vec<Tag>,
    numbers: Vec<(String, Number)>,
    charts: Vec<Figure>,
}

/// A scenario's places: those with most waiting, then the busiest, and then the rest.
pub(super) fn ranked<'a>(results: &'a Results, at: usize, load: &Load<'a>) -> Vec<&'a Heading> {
    let has = |thing: &Heading, output| {
        estimate(results.at(at), thing, output).is_some_and(|it| it.mean > 0.0)
    };
    let is_place = |thing: &&Heading| match thing.shape {
        // A line that is part of something else matters only if anyone waits in it.
        Shape::Line | Shape::State => has(thing, mean_of(Measure::Queue)),
        Shape::Resource | Shape::Store | Shape::Zone | Shape::Stock | Shape::Gauge => {
            !is_class(thing)
        }
        _ => false,
    };
    let mut rest = Vec::from_iter(results.things().into_iter().filter(is_place));
    rest.sort_by_key(|thing| thing.shape == Shape::Gauge);
    // A zone tends to be the whole system, which a long list must not fold away.
    let mut zones = Vec::from_iter(rest.iter().copied().filter(|thing| thing.shape == Shape::Zone));
    sort_by_number(&mut zones, |it| {
        Some(-estimate(results.at(at), it, mean_of(Measure::Length))?.mean)
    });
    zones.truncate(2);
    let (first, others) = load.waiting.split_at(load.waiting.len().min(2));
    let ranked = first.iter().chain(load.busiest.first()).map(|it| it.0).chain(zones);
    let ranked = ranked.chain(others.iter().chain(&load.busiest).map(|it| it.0));
    let mut seen = HashSet::new();
    ranked.chain(rest.iter().copied()).filter(|thing| seen.insert(&thing.name)).collect()
}

/// The title of a level's chart, and what its values are.
pub(super) fn level_words(measure: Measure) -> (&'static str, &'static str) {
    match measure {
        Measure::Queue => ("Queue", "waiting"),
        Measure::Busy => ("Busy", "in use"),
        Measure::Length => ("How many are there", "present"),
        _ => ("Level", "level"),
    }
}

struct Panels<'a> {
    results: &'a Results,
    scenario: ScenarioResults<'a>,
    load: &'a Load<'a>,
    levels: HashMap<(&'a str, Measure), &'a LevelProfile>,
    grid: Option<Grid>,
}

impl Panels<'_> {
    fn level(&self, thing: &str, measure: Measure) -> Option<Figure> {
        let (level, grid) = (self.levels.get(&(thing, measure))?, self.grid?);
        if measure == Measure::Queue && level.mean(0.0, f64::INFINITY) == 0.0 {
            return None;
        }
        let (title, axis) = level_words(measure);
        let line = |name, style, level| Line::new(name, style, grid.positions(), grid.means(level));
        let capacity =
            self.levels.get(&(thing, Measure::Capacity)).filter(|_| measure != Measure::Queue);
        let mut lines = vec![Line { band: grid.band(level), ..line(axis, Style::Line, level) }];
        lines.extend(capacity.map(|it| line("capacity", Style::Capacity, it)));
        let chart =
            Chart { shade: self.scenario.design().warm_up, ..Chart::new(Axis::Time, axis, lines) };
        Some(chart.figure("level", title.to_owned(), String::new()))
    }

    /// The distribution of those times that are not zero, up to the 99th percentile of them.
    fn histogram(&self, thing: &Heading, measure: Measure) -> Option<Figure> {
        let (scenario, noun) = (self.scenario, measure.as_str());
        let times = scenario.sketch(&thing.name, measure)?;
        let positive: Sketch = times.points().filter(|point| point.0 > 0.0).collect();
        let (top, all) = (positive.quantile(0.99)?, times.weight());
        let (unit, scale) = time_unit(self.results, positive.quantile(0.5)?);
        let top = top * scale;
        let power = 10_f64.powf((top / BARS).log10().floor());
        let width =
            [1.0, 2.0, 5.0, 10.0].map(|it| it * power).into_iter().find(|it| it * BARS >= top)?;
        let mut shares = vec![0.0; (top / width).ceil() as usize];
        for (time, count) in positive.points() {
            if let Some(share) =
                shares.get_mut(((time * scale / width).ceil() as usize).saturating_sub(1))
            {
                *share += 100.0 * count / all;
            }
        }
        let bins = Positions::Bins { width, end: width * shares.len() as f64 };
        let y = format!("% of {noun}s");
        let line = Line::new(&*y, Style::Bars, bins, shares.into_iter().map(short).collect());
        let mut chart =
            Chart::new(Axis::Number { label: format!("{noun} ({unit})") }, y, vec![line]);

        // The figures are the study's own, from every replication, and not those of the bars.
        let figure = |output| amount(self.results, scenario, thing, output);
        let mut note = Vec::new();
        let waited = estimate(scenario, thing, Output::Number(Single::ShareWaited));
        let zeros = 1.0 - waited.map_or(positive.weight() / all, |it| it.mean);
        note.extend(
            (zeros > 0.0).then(|| {
                format!("The share with no {noun} is {}, and has no bar.", percent(zeros))
            }),
        );
        let p90 = Output::Statistic(measure, Statistic::P90);
        let p90 =
            figure(p90).filter(|_| estimate(scenario, thing, p90).is_some_and(|it| it.mean > 0.0));
        note.extend(p90.map(|it| format!("In an average run, nine in ten {noun} up to {it}.")));
        if let Some(target) = scenario.target(&thing.name) {
            let size = length(target, scenario.design());
            let met = figure(Output::Number(Single::WithinTarget));
            note.extend(met.map(|it| format!("The target of {size} is met for {it}.")));
            // One that is far beyond the bars would squeeze them out of sight.
            let rule = Rule { at: target * scale, text: format!("target: {size}") };
            chart.x_rules.extend((rule.at <= 4.0 * top).then_some(rule));
        }
        Some(chart.figure("histogram", format!("How long they {noun}"), note.join(" ")))
    }

    fn place(&self, thing: &Heading) -> Place {
        let (level, level_words, times) = match thing.shape {
            Shape::Resource | Shape::Line | Shape::State => {
                (Measure::Queue, "mean queue", Some(Measure::Wait))
            }
            Shape::Store | Shape::Zone => (Measure::Length, "mean number", Some(Measure::Stay)),
            Shape::Stock => (Measure::Level, "mean level", None),
            _ => (Measure::Value, "mean level", None),
        };
        let down = self.load.down(thing);
        let target = self.scenario.target(&thing.name).map(|it| length(it, self.scenario.design()));
        let mut outputs = vec![
            (if down.is_some() { "busy while up" } else { "busy" }.to_owned(), UTILIZATION),
            (level_words.to_owned(), mean_of(level)),
        ];
        outputs.extend(times.map(|it| (format!("mean {}", it.as_str()), mean_of(it))));
        let target = format!("within {}", target.as_deref().unwrap_or("target"));
        outputs.push((target, Output::Number(Single::WithinTarget)));
        let number = |(words, output): (String, Output)| {
            let name = output.name(&thing.name);
            Some((words, Number::of(self.scenario, &name, &Term::named(self.results, &name)?)?))
        };
        let leads =
            |ranking: &[(&Heading, _)]| ranking.len() > 1 && ranking[0].0.name == thing.name;
        let tags = [
            leads(&self.load.waiting).then(|| Tag::new("most waiting", "bad")),
            leads(&self.load.busiest).then(|| Tag::new("busiest", "best")),
            down.map(|it| Tag::new(it, "plain")),
        ];
        let charts = [
            self.level(&thing.name, Measure::Busy),
            self.level(&thing.name, level),
            times.and_then(|it| self.histogram(thing, it)),
        ];
        Place {
            name: thing_name(self.results, thing),
            tags: tags.into_iter().flatten().collect(),
            numbers: outputs.into_iter().filter_map(number).collect(),
            charts: charts.into_iter().flatten().collect(),
        }
    }
}

impl Places {
    /// The first `most` of a scenario's places, with up to `bins` in each chart.
    pub(super) fn of(
        results: &Results,
        at: usize,
        load: &Load<'_>,
        most: usize,
        bins: usize,
    ) -> Option<Self> {
        let (scenario, things) = (results.at(at), ranked(results, at, load));
        let profiles = scenario.profiles();
        let levels = profiles.iter().map(|it| ((&*it.thing, it.measure), it)).collect();
        let grid = Grid::of(profiles.iter().flat_map(|it| &it.tracks), bins, scenario.design());
        let panels = Panels { results, scenario, load, levels, grid };

        let runs = profiles.iter().map(|it| it.tracks.len()).max().unwrap_or(0);
        let step = grid.map(|grid| grid.step(scenario.design()));
        let note = [
            step.map(|it| {
                format!("Each point of a line is a mean over {it}, in {}.", counted(runs, "run"))
            }),
            (runs >= 10).then(|| "The band holds the middle 80% of the runs.".to_owned()),
            (2..10).contains(&runs).then(|| "The band is the range of the runs.".to_owned()),
            (scenario.design().warm_up > 0.0).then(|| "The warm-up is shaded.".to_owned()),
            (scenario.replications() > 10)
                .then(|| "The bars are from the first 10 runs.".to_owned()),
        ];
        (!things.is_empty()).then(|| Self {
            note: Vec::from_iter(note.into_iter().flatten()).join(" "),
            places: things.iter().take(most).map(|thing| panels.place(thing)).collect(),
            left_out: things.len().saturating_sub(most),
        })
    }
}
