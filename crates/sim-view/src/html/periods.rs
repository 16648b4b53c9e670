//! The key outputs in each period, and the waits and stays of each group.

use serde::Serialize;
use sim_analysis::{Column, Direction, Estimate, Heading, ScenarioResults};
use sim_core::Period;
use sim_stats::{Measure, Number, Output, PeriodName};

use super::bars::{Bars, POSITIVE, Row, Tag};
use super::chart::{Axis, Chart, Figure, Line, Positions, Rule, Style, short};
use super::compare::range_of;
use super::number::{amount, estimate, mean_of};
use crate::Results;
use crate::study::choice::sort_by_number;
use crate::study::phrases::length;
use crate::study::terms::{Term, is_class, part_name, thing_name};

const MOST_OUTPUTS: usize = 6;
/// The most periods that get a bar each, and that a line goes through.
const MOST_BARS: usize = 12;
const MOST_PERIODS: usize = 1_100;
const MOST_THINGS: usize = 8;
const MOST_GROUPS: usize = 40;

/// The outputs in the periods of one kind.
#[derive(Serialize)]
pub(super) struct ByPeriod {
    kind: &'static str,
    charts: Vec<Figure>,
    bars: Vec<Bars>,
}

/// An output's estimate in each period of one kind.
struct Course<'a> {
    term: Term,
    periods: Vec<(&'a PeriodName, Option<Estimate>)>,
    overall: Option<Estimate>,
    /// What its intervals are kept within.
    range: [f64; 2],
}

impl Course<'_> {
    /// The place of the worst period or, if neither way is better, of the highest.
    fn extreme(&self) -> Option<(usize, Estimate)> {
        let sign = if self.term.better == Some(Direction::Maximize) { -1.0 } else { 1.0 };
        let known = self.periods.iter().enumerate().filter_map(|(at, it)| Some((at, it.1?)));
        let mut known = Vec::from_iter(known);
        sort_by_number(&mut known, |it| Some(-sign * it.1.mean));
        // One of many periods is the worst by chance alone, so it must stand clear of the middle one.
        let [extreme, middle] = [*known.first()?, known[known.len() / 2]];
        let reach = extreme.1.half_width.unwrap_or(0.0).hypot(middle.1.half_width.unwrap_or(0.0));
        let gap = (extreme.1.mean - middle.1.mean).abs();
        (gap > (1.5 * reach).max(1e-9 * middle.1.mean.abs())).then_some(extreme)
    }

    fn word(&self) -> &'static str {
        if self.term.better.is_some() { "worst" } else { "highest" }
    }

    fn note(&self) -> String {
        let extreme = self.extreme().map_or(
            format!("No period is clearly the {}.", self.word()),
            |(at, it)| {
                format!(
                    "The {} is `{}`, at {}.",
                    self.word(),
                    self.periods[at].0.label,
                    self.term.amount(it)
                )
            },
        );
        let overall =
            self.overall.map(|it| format!(" Over the whole time it is {}.", self.term.amount(it)));
        extreme + &overall.unwrap_or_default()
    }

    fn bars(&self) -> Bars {
        let extreme = self.extreme().map(|it| it.0);
        let rows = self.periods.iter().enumerate().map(|(at, &(period, estimate))| {
            let text = estimate.map_or("no value".to_owned(), |it| self.term.amount(it));
            let mut row = Row::new(period.label.clone(), text);
            row.tags.extend((extreme == Some(at)).then(|| Tag::new(self.word(), "plain")));
            estimate.into_iter().fold(row, |row, it| row.bar("bar", it, self.range))
        });
        Bars::new(self.term.words.clone(), rows.collect(), None, &[0.0]).note(self.note())
    }

    fn chart(&self, kind: Period, bound: Option<f64>) -> Figure {
        let (count, scale) = (self.periods.len(), self.term.scale);
        let (axis, x) = match (kind, count) {
            (Period::HourOfDay, 24) | (Period::HourOfWeek, 168) => {
                (Axis::Hours, Positions::Bins { width: 1.0, end: count as f64 })
            }
            _ => (
                Axis::Names { names: self.periods.iter().map(|it| it.0.label.clone()).collect() },
                Positions::Points((0..count).map(|at| at as f64).collect()),
            ),
        };
        let mut line = Line::new(&*self.term.words, Style::Line, x, Vec::new());
        for (_, estimate) in &self.periods {
            let (mean, reach) =
                estimate.map_or((f64::NAN, 0.0), |it| (it.mean, it.half_width.unwrap_or(0.0)));
            line.y.push(short(mean * scale));
            line.band.push(
                [mean - reach, mean + reach]
                    .map(|it| short(it.clamp(self.range[0], self.range[1]) * scale)),
            );
        }
        let mut chart = Chart::new(axis, &*self.term.unit, vec![line]);
        chart.y_rules.extend(bound.map(|it| Rule {
            at: it * scale,
            text: format!("required overall: {}", self.term.exactly(it)),
        }));
        chart.figure(
            "period",
            self.term.words.clone(),
            self.note() + " The band is each period's interval.",
        )
    }
}

pub(super) fn by_period(results: &Results, at: usize, outputs: &[&Column]) -> Vec<ByPeriod> {
    let scenario = results.at(at);
    let of_kind = |kind: Period| {
        let words = match kind {
            Period::Weekday => "day of the week",
            Period::HourOfDay => "hour of the day",
            Period::HourOfWeek => "hour of the week",
            _ => kind.as_str(),
        };
        let mut drawn = ByPeriod { kind: words, charts: Vec::new(), bars: Vec::new() };
        let mut names = Vec::new();
        for name in outputs.iter().map(|it| it.whole_name()) {
            let columns =
                results.by_period(name).filter(|it| it.0.kind == kind && it.0.is_measured);
            let periods = Vec::from_iter(
                columns.take(MOST_PERIODS).map(|it| (it.0, scenario.estimate(it.1))),
            );
            let is_wanted = periods.iter().any(|it| it.1.is_some()) && !names.contains(&name);
            let Some(whole) =
                results.column(name).ok().filter(|_| is_wanted && names.len() < MOST_OUTPUTS)
            else {
                continue;
            };
            names.push(name);
            let mut term = Term::of(results, whole);
            // A total is of one period, which is not to be held against that of the whole time.
            let is_total = term.is_total;
            term.unit = if is_total && term.is_count { String::new() } else { term.unit };
            let (range, overall) = (range_of(results, whole, &term), scenario.estimate(whole));
            let course = Course { term, periods, overall: overall.filter(|_| !is_total), range };
            let bound = results.requirements().iter().find(|it| it.figure == name && !is_total);
            match course.periods.len() {
                ..=MOST_BARS => drawn.bars.push(course.bars()),
                _ => drawn.charts.push(course.chart(kind, bound.map(|it| it.bound.0))),
            }
        }
        (!names.is_empty()).then_some(drawn)
    };
    let kinds = scenario.design().by.iter().filter_map(|kind| Period::parse(kind));
    kinds.filter_map(of_kind).collect()
}

/// The mean wait or stay of each class, for the first of `places` that have several.
pub(super) fn by_group(
    results: &Results,
    scenario: ScenarioResults<'_>,
    places: &[&Heading],
) -> Vec<Bars> {
    let classes = Vec::from_iter(results.things().into_iter().filter(|it| is_class(it)));
    let bars = |place: &&Heading| {
        let mut means = [Measure::Wait, Measure::Stay].map(mean_of).into_iter();
        let output = means.find(|&it| estimate(scenario, place, it).is_some())?;
        let term = Term::named(results, &output.name(&place.name))?;
        let own = classes.iter().filter(|it| it.parent.as_ref() == Some(&place.name));
        let rows = own.filter_map(|&class| {
            let mean = estimate(scenario, class, output)?;
            let mut row = Row::new(part_name(results, class), term.amount(mean));
            let met = amount(results, scenario, class, Output::Number(Number::WithinTarget));
            if let Some((met, target)) = met.zip(scenario.target(&class.name)) {
                row.detail = format!("{met} within {}", length(target, scenario.design()));
            }
            Some(row.bar("bar", mean, POSITIVE))
        });
        let rows = Vec::from_iter(rows.take(MOST_GROUPS));
        let noun = if output == mean_of(Measure::Wait) { "wait" } else { "stay" };
        let title = format!("{}: mean {noun} of each group", thing_name(results, place));
        (rows.len() > 1).then(|| Bars::new(title, rows, None, &[0.0]).folded())
    };
    places.iter().filter_map(bars).take(MOST_THINGS).collect()
}
