//! The second section: paired differences, and the curve of a sweep.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use serde_json::Value;
use sim_analysis::{Change, Column, Design, Scenario};

use super::chart::json;
use super::labels::{Label, unit};
use super::scenarios::chosen;
use crate::Results;
use crate::clip::clip;

const MOST_ROWS: usize = 25;
/// As many lines as there are colours that can be told apart.
const MOST_LINES: usize = 6;
const MOST_POINTS: usize = 100;

#[derive(Serialize)]
pub(super) struct Comparison {
    baseline: String,
    is_independent: bool,
    is_ranked: bool,
    shown: usize,
    others: usize,
    /// What the curves leave out.
    sweep_note: Option<String>,
    outputs: Vec<Charts>,
}

#[derive(Serialize)]
struct Charts {
    label: Label,
    forest: String,
    sweep: Option<String>,
}

#[derive(Serialize)]
struct Forest<'a> {
    label: &'a Label,
    rows: Vec<Difference>,
}

#[derive(Serialize)]
struct Difference {
    scenario: usize,
    name: String,
    standing: Option<&'static str>,
    mean: f64,
    half_width: Option<f64>,
    text: String,
    is_clear: bool,
}

#[derive(Serialize)]
struct Curves<'a> {
    label: &'a Label,
    key: String,
    lines: Vec<Line>,
}

#[derive(Serialize)]
struct Line {
    name: String,
    /// The parameter, the mean and the half-width.
    points: Vec<(f64, f64, Option<f64>)>,
}

/// Scenarios that vary one number while the other parameters stay the same.
struct Sweep {
    key: String,
    /// The other parameters, and each scenario's number and place in the design.
    lines: Vec<(String, Vec<(f64, usize)>)>,
    note: Option<String>,
}

fn parameter<'a>(design: &'a Design, scenario: &'a Scenario, key: &str) -> Option<&'a Value> {
    let unchanged = || key.split('.').try_fold(&design.parameters, |value, word| value.get(word));
    scenario.changes.get(key).or_else(unchanged)
}

/// A parameter's value as it would be typed.
pub(super) fn typed(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// The dotted keys and values within a parameter: a list's items, a distribution's arguments, or
/// else itself.
fn parts(key: &str, value: &Value) -> Vec<(String, String)> {
    let item = |(at, item)| (format!("{key}.{at}"), typed(item));
    let argument = |text: &str| match text.split_once('=') {
        Some((name, value)) => (format!("{key}.{}", name.trim()), value.to_owned()),
        None => (key.to_owned(), text.to_owned()),
    };
    match value {
        Value::Array(items) => items.iter().enumerate().map(item).collect(),
        _ => typed(value).split(['(', ',', ')']).map(argument).collect(),
    }
}

/// The one number in a parameter that differs among the scenarios, and its value in each.
fn axis(design: &Design, key: &str) -> Option<(String, Vec<f64>)> {
    let parts = |scenario| Some(parts(key, parameter(design, scenario, key)?));
    let all: Vec<_> = design.scenarios.iter().map(parts).collect::<Option<_>>()?;
    let first = all.first().filter(|first| all.iter().all(|it| it.len() == first.len()))?;
    let varied = (0..first.len()).filter(|&at| all.iter().any(|it| it[at] != first[at]));
    let [at] = *Vec::from_iter(varied) else { return None };
    let name = &first[at].0;
    let number = |parts: &Vec<(String, String)>| {
        parts[at].1.parse().ok().filter(|it: &f64| it.is_finite() && parts[at].0 == *name)
    };
    Some((name.clone(), all.iter().map(number).collect::<Option<_>>()?))
}

impl Sweep {
    /// The sweep of the number that takes the most values, if every scenario is on a line of it.
    fn of(results: &Results) -> Option<Self> {
        let design = results.design();
        let keys = BTreeSet::from_iter(design.scenarios.iter().flat_map(|it| it.changes.keys()));
        let axes = keys.iter().filter_map(|&key| Some((key, axis(design, key)?)));
        let count =
            |numbers: &[f64]| BTreeSet::from_iter(numbers.iter().map(|it| it.to_bits())).len();
        let (key, (name, numbers)) = axes.rev().max_by_key(|(_, (_, numbers))| count(numbers))?;

        let mut lines = BTreeMap::<_, Vec<_>>::new();
        for (at, scenario) in design.scenarios.iter().enumerate() {
            let others = keys.iter().filter(|&&other| other != key).filter_map(|other| {
                Some(format!("{other} = {}", typed(parameter(design, scenario, other)?)))
            });
            lines.entry(Vec::from_iter(others).join(", ")).or_default().push((numbers[at], at));
        }
        let mut lines = Vec::from_iter(lines);
        if lines.iter().any(|(_, points)| points.len() < 2) {
            return None;
        }
        lines.sort_by_key(|(_, points)| points[0].1);
        lines.iter_mut().for_each(|(_, points)| points.sort_by(|a, b| a.0.total_cmp(&b.0)));

        let best = results.ranking().and_then(|ranking| ranking.order.first().copied());
        let is_best = |point: &(f64, usize)| Some(point.1) == best;
        thin(&mut lines, MOST_LINES, |(_, points)| points.iter().any(is_best));
        lines.iter_mut().for_each(|(_, points)| thin(points, MOST_POINTS, is_best));
        let (shown, all) =
            (lines.iter().map(|it| it.1.len()).sum::<usize>(), design.scenarios.len());
        let with_best = if best.is_some() { ", with the best among them" } else { "" };
        let note = (shown < all)
            .then(|| format!("It shows {shown} of {all} scenarios, evenly spread{with_best}."));
        Some(Self { key: name, lines, note })
    }

    fn curves<'b>(&self, results: &Results, column: &Column, label: &'b Label) -> Curves<'b> {
        let point = |&(x, at): &(f64, usize)| {
            let estimate = label.scaled(results.at(at).get(column.name())?);
            Some((x, estimate.mean, estimate.half_width))
        };
        let line = |(name, points): &(String, Vec<_>)| Line {
            name: clip(name),
            points: points.iter().filter_map(point).collect(),
        };
        Curves { label, key: clip(&self.key), lines: self.lines.iter().map(line).collect() }
    }
}

/// Keeps `most` items at even steps from the first to the last, one of them moved to a favourite.
fn thin<T>(items: &mut Vec<T>, most: usize, is_favourite: impl Fn(&T) -> bool) {
    if items.len() <= most {
        return;
    }
    let mut kept = Vec::from_iter((0..most).map(|step| step * (items.len() - 1) / (most - 1)));
    if let Some(favourite) = items.iter().position(is_favourite)
        && let Some(nearest) = kept.iter_mut().min_by_key(|at| at.abs_diff(favourite))
    {
        *nearest = favourite;
    }
    let mut places = 0..;
    items.retain(|_| places.next().is_some_and(|at| kept.contains(&at)));
}

impl Comparison {
    pub(super) fn of(results: &Results, outputs: &[&Column]) -> Option<Self> {
        let others = Some(results.scenarios().len() - 1).filter(|&others| others > 0)?;
        let (rows, sweep) = (chosen(results, MOST_ROWS + 1), Sweep::of(results));
        let baseline = clip(results.at(0).name());
        let charts = |column: &&Column| {
            let label = Label::of(column, unit(results.at(0)));
            let difference = |&at: &usize| {
                let estimate = label.scaled(results.at(at).difference(column.name())?);
                let change = results.at(at).change(column.name())?;
                let sign = if estimate.mean > 0.0 { "+" } else { "" };
                let note = if change == Change::Partial { " (partial)" } else { "" };
                Some(Difference {
                    scenario: at,
                    name: clip(results.at(at).name()),
                    standing: results.standing(at),
                    mean: estimate.mean,
                    half_width: estimate.half_width,
                    text: format!("{sign}{estimate}{note}"),
                    is_clear: matches!(change, Change::Lower | Change::Higher),
                })
            };
            let rows = rows.iter().filter_map(difference).collect();
            Charts {
                forest: json(&Forest { label: &label, rows }),
                sweep: sweep.as_ref().map(|sweep| json(&sweep.curves(results, column, &label))),
                label,
            }
        };
        Some(Self {
            outputs: outputs.iter().map(charts).collect(),
            is_independent: results.design().independent,
            is_ranked: results.ranking().is_some_and(|it| !it.order.is_empty()),
            shown: rows.len() - 1,
            sweep_note: sweep.and_then(|sweep| sweep.note),
            baseline,
            others,
        })
    }
}
