//! The curve of an output against a parameter that the scenarios sweep.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;
use sim_analysis::{Column, Design, Judged, Scenario, Verdict};

use super::chart::{Axis, Chart, Figure, Line, Positions, Rule, Style};
use super::compare::range_of;
use super::scenarios::best;
use crate::Results;
use crate::clip::clip;
use crate::study::terms::{Term, name_of};
use crate::study::verdict::verdict_in_words;

/// As many lines as there are colours that can be told apart.
const MOST_LINES: usize = 6;
const MOST_POINTS: usize = 100;

/// Scenarios that vary one number while the other parameters stay the same.
pub(super) struct Sweep {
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
    pub(super) fn of(results: &Results) -> Option<Self> {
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

        let best = best(results);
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

    /// The swept parameter's value in the model as it is set.
    fn today(&self, results: &Results) -> Option<f64> {
        let mut design = Design::new(vec![results.at(0).design().clone()]);
        design.scenarios[0].changes.clear();
        design.parameters = results.design().parameters.clone();
        Some(design.parameter(0, &self.key)?.1)
    }

    /// Says so if no scenario has the swept parameter as it is today.
    pub(super) fn missing_today(&self, results: &Results) -> Option<String> {
        let today = self.today(results)?;
        let is_swept = self.lines.iter().flat_map(|it| &it.1).any(|it| it.0 == today);
        (!is_swept && self.note.is_none()).then(|| {
            let key = name_of(results, &self.key);
            format!("Today's set-up, with {key} at {today}, is not among the scenarios.")
        })
    }

    /// An output against the parameter, with the bound and the verdicts of a requirement on it.
    pub(super) fn curves(
        &self,
        results: &Results,
        column: &Column,
        judged: Option<&Judged>,
    ) -> Figure {
        let term = Term::of(results, column);
        let [least, most] = range_of(results, column, &term);
        let line = |(name, points): &(String, Vec<(f64, usize)>)| {
            let xs = Positions::Points(points.iter().map(|it| it.0).collect());
            let mut line = Line::new(clip(name), Style::Dotted, xs, Vec::new());
            for &(_, at) in points {
                let estimate = results.at(at).estimate(column);
                let (mean, half_width) =
                    estimate.map_or((f64::NAN, 0.0), |it| (it.mean, it.half_width.unwrap_or(0.0)));
                line.y.push(mean * term.scale);
                line.band.push(
                    [mean - half_width, mean + half_width]
                        .map(|it| it.clamp(least, most) * term.scale),
                );
                let verdict = judged.map(|it| it.verdicts[at]);
                let words = verdict.map(verdict_in_words).unwrap_or_default();
                line.notes.push((words.to_owned(), verdict.is_some_and(|it| it != Verdict::Met)));
            }
            line
        };
        let key = name_of(results, &self.key);
        let lines = self.lines.iter().map(line).collect();
        let mut chart = Chart::new(Axis::Number { label: key.clone() }, term.title(), lines);
        chart.has_zero = false;
        let xs = || self.lines.iter().flat_map(|it| &it.1).map(|it| it.0);
        let today =
            self.today(results).filter(|&it| xs().any(|x| x <= it) && xs().any(|x| x >= it));
        chart.x_rules.extend(today.map(|at| Rule { at, text: "today".to_owned() }));
        chart.y_rules.extend(judged.map(|&Judged { bound: (bound, _), .. }| Rule {
            at: bound * term.scale,
            text: format!("required: {}", term.exactly(bound)),
        }));
        let hollow = if judged.is_some() { " A filled dot meets the requirement." } else { "" };
        let note = self.note.as_deref().unwrap_or_default();
        let note = format!("Each dot is a scenario, and the band is its interval.{hollow} {note}");
        chart.figure("sweep", format!("{}, against {key}", term.words), note)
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
