//! Drawings of what the study was asked: its requirements, its search and what matters.

use serde::Serialize;
use sim_analysis::{Column, Estimate, Judged, Shares};

use super::bars::{ANY, Bars, Row, SHARE};
use super::chart::{Axis, Chart, Figure, Line, Positions, Rule, Style, short};
use super::compare::{range_of, signed};
use super::history::history;
use super::number::percent;
use super::scenarios::{chosen, role, verdict_tag};
use super::sweep::Sweep;
use crate::Results;
use crate::clip::clip;
use crate::study::terms::{Term, name_of};
use crate::study::verdict::open_interval;
use crate::study::voice::Voice;

const MOST_SCENARIOS: usize = 25;
const MOST_REQUIREMENTS: usize = 12;
const MOST_OUTPUTS: usize = 4;
const MOST_STEPS: usize = 400;

/// A section of the page that is about the study as a whole.
#[derive(Serialize)]
pub(super) struct Section {
    pub(super) id: &'static str,
    pub(super) title: &'static str,
    pub(super) charts: Vec<Figure>,
    pub(super) bars: Vec<Bars>,
}

/// The sections for the questions that were asked.
pub(super) fn sections(
    results: &Results,
    outputs: &[&Column],
    sweep: Option<&Sweep>,
) -> Vec<Section> {
    let judged = results.requirements().iter();
    let judged = judged
        .filter_map(|it| Some((it, results.column(&it.figure).ok().filter(|it| !it.is_exact())?)));
    let judged = Vec::from_iter(judged.take(MOST_REQUIREMENTS));
    let curves =
        judged.iter().filter_map(|&(it, column)| Some(sweep?.curves(results, column, Some(it))));
    let varying = outputs.iter().filter(|it| !it.is_exact());
    let tornadoes = varying.clone().filter_map(|it| tornado(results, it)).take(MOST_OUTPUTS);
    let shared = varying.filter_map(|column| {
        let mut all = results.conclusions().shares.iter();
        shares(results, all.find(|it| it.output == column.name())?, column)
    });
    let sections = [
        Section {
            id: "requirements",
            title: "What is enough",
            charts: curves.collect(),
            bars: judged.iter().map(|&(it, column)| requirement(results, it, column)).collect(),
        },
        Section {
            id: "search",
            title: "The search",
            charts: Vec::from_iter(search(results)),
            bars: Vec::new(),
        },
        Section {
            id: "sensitivity",
            title: "What matters",
            charts: Vec::new(),
            bars: tornadoes.chain(shared.take(MOST_OUTPUTS)).collect(),
        },
        history(results),
    ];
    sections.into_iter().filter(|it| !(it.charts.is_empty() && it.bars.is_empty())).collect()
}

fn requirement(results: &Results, judged: &Judged, column: &Column) -> Bars {
    let term = Term::of(results, column);
    let (range, mut shown) = (range_of(results, column, &term), chosen(results, MOST_SCENARIOS));
    shown.sort_unstable();
    let row = |&at: &usize| {
        let (scenario, verdict) = (results.at(at), judged.verdicts[at]);
        let estimate = scenario.estimate(column);
        let text = estimate.map_or("no value".to_owned(), |it| term.amount(it));
        let name =
            if results.scenarios().len() > 1 { clip(scenario.name()) } else { term.words.clone() };
        let mut row = Row::new(name, text);
        row.tags.extend(role(results, at).into_iter().chain([verdict_tag(verdict)]));
        if let Some(ends) = open_interval(judged, at) {
            row.detail = format!("could be {}", term.interval(ends));
        }
        match estimate {
            Some(it) => row.dot(it, verdict == sim_analysis::Verdict::Met, range),
            None => row,
        }
    };
    let title = format!("Required: {}", Voice::plain(results).requirement(judged));
    Bars::new(title, shown.iter().map(row).collect(), Some(judged.bound.0), &[]).note(
        "The upright line is the bound. A verdict allows for all the scenarios together, so it takes \
         a wider margin than the interval that is drawn.",
    )
}

fn search(results: &Results) -> Option<Figure> {
    let (found, goal) = results.conclusions().found.as_ref().zip(results.design().goal.as_ref())?;
    let term = Term::named(results, &goal.output)?;
    let step = found.progress.len().div_ceil(MOST_STEPS).max(1);
    let steps =
        found.progress.iter().step_by(step).map(|it| (it.0 as f64, short(it.1 * term.scale)));
    let (runs, values): (Vec<_>, Vec<_>) = steps.unzip();
    runs.first()?;
    let mut lines =
        vec![Line::new("where the search stood", Style::Dotted, Positions::Points(runs), values)];
    lines.extend(found.goal.map(|it| {
        let (x, y) =
            (Positions::Points(vec![found.runs as f64]), vec![short(it.mean * term.scale)]);
        Line::new("the winner, on fresh runs", Style::Observed, x, y)
    }));
    let mut chart =
        Chart::new(Axis::Number { label: "runs so far".to_owned() }, term.title(), lines);
    chart.has_zero = false;
    let today = results.get(&goal.output).map(|it| it.mean);
    chart.y_rules.extend(
        today.map(|it| Rule { at: it * term.scale, text: format!("today: {}", term.exactly(it)) }),
    );
    let note = "Each dot is a rough figure for the setting that the search had reached, which may not \
                have met every requirement. A jump is a fresh start from elsewhere. The last runs \
                went to confirming the finalists.";
    Some(chart.figure("search", format!("{}, as the search went on", term.words), note.to_owned()))
}

fn tornado(results: &Results, column: &Column) -> Option<Bars> {
    let (term, today) = (Term::of(results, column), results.at(0).estimate(column)?);
    let rows = results.tornado(column).into_iter().map(|swing| {
        let change = |side: usize| {
            let change = swing.changes[side]
                .map_or("no value".to_owned(), |it| signed(&term, it, Some(today)));
            format!("at {}: {change}", clip(&swing.values[side]))
        };
        let mut row = Row::new(name_of(results, swing.parameter), String::new());
        row.detail = format!("{}\n{}", change(0), change(1));
        let sides = ["bar hot upper", "bar lower"].into_iter().zip(swing.changes);
        sides.fold(row, |row, (class, change)| match change {
            Some(change) => row.bar(class, change, ANY),
            None => row,
        })
    });
    let title = format!("{}, now {}", term.words, term.amount(today));
    let mut bars = Bars::new(title, rows.collect(), Some(0.0), &[]);
    bars.key =
        [("bar hot", "lowered"), ("bar", "raised")].map(|it| (it.0.into(), it.1.into())).into();
    bars.note("The change when one parameter alone is lowered or raised, the widest swing first.")
        .folded()
        .if_any()
}

fn shares(results: &Results, shares: &Shares, column: &Column) -> Option<Bars> {
    let noise = shares.noise?;
    // An estimate can fall outside what a share can be, by chance.
    let bounded = |it: Estimate| Estimate { mean: it.mean.clamp(0.0, 1.0), ..it };
    let mut inputs = Vec::from_iter(&shares.inputs);
    inputs.sort_by(|a, b| b.total.mean.total_cmp(&a.total.mean));
    let rows = inputs.into_iter().map(|it| {
        let mut row = Row::new(name_of(results, &it.parameter), percent(bounded(it.total).mean));
        row.detail = format!("{} by itself", percent(bounded(it.first_order).mean));
        row.bar("bar", bounded(it.total), SHARE)
    });
    let title = format!("What makes {} uncertain", Term::of(results, column).words);
    let note = format!(
        "Each input's share of the variance that the inputs cause, with what it does together with \
         others. Apart from that, chance within the model makes {} of all the variance.",
        percent(bounded(noise).mean)
    );
    Bars::new(title, rows.collect(), None, &SHARE).note(note).folded().if_any()
}
