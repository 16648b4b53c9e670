//! The first section: the key outputs, the best scenarios and the warnings.

use serde::Serialize;
use sim_analysis::Column;
use sim_stats::{Measure, figure};

use super::labels::{Figure, Label, mean, mean_of, roughly, unit};
use super::places::{UTILIZATION, bottleneck, close_behind};
use super::scenarios::chosen;
use crate::Results;
use crate::clip::{clip, clip_to};
use crate::study::phrases::list;
use crate::study::verdict::verdict_in_words;

const MOST_OUTPUTS: usize = 12;
const MOST_SCENARIOS: usize = 5;
const MOST_WARNINGS_OF_A_KIND: usize = 3;
const MOST_LETTERS: usize = 2_000;

#[derive(Serialize)]
pub(super) struct Answer {
    /// Sentences, with names in backticks.
    verdict: Vec<String>,
    warnings: Vec<String>,
    scenarios: Vec<Heading>,
    rows: Vec<Row>,
    has_intervals: bool,
    confidence: String,
    notes: Vec<String>,
    left_out: Option<String>,
}

#[derive(Serialize)]
struct Heading {
    name: String,
    standing: Option<&'static str>,
    /// Its verdict on the requirements, if there are any.
    verdict: Option<&'static str>,
}

#[derive(Serialize)]
struct Row {
    label: Label,
    is_goal: bool,
    figures: Vec<Option<Figure>>,
}

pub(super) fn key_outputs(results: &Results) -> Vec<&Column> {
    results.most_telling(MOST_OUTPUTS)
}

fn verdict(results: &Results, outputs: &[&Column]) -> Option<String> {
    let column = outputs.first()?;
    let label = Label::of(column, unit(results.at(0)));
    if let Some(verdict) = results.verdict() {
        // A share keeps its flat name, because the sentence does not give it as a percentage.
        let words = if label.unit == "%" { label.name.clone() } else { label.with_unit() };
        return Some(verdict.replacen(&format!(" {}, ", column.name()), &format!(" {words}, "), 1));
    }
    if results.scenarios().len() == 1 || !results.design().questions.varied.is_empty() {
        return None;
    }
    let found = results.scenarios().filter_map(|it| Some((it.name(), it.get(column.name())?)));
    let mut found = Vec::from_iter(found);
    found.sort_by(|a, b| a.1.mean.total_cmp(&b.1.mean));
    let [least, most] = [found.first()?, found.last()?]
        .map(|&(name, estimate)| format!("{} in `{}`", label.scaled(estimate), clip(name)));
    Some(format!(
        "The {} ranges from {least} to {most}. The study has no goal, so it names no best scenario.",
        label.with_unit()
    ))
}

/// The first sentence, and any others together. A full stop in a name ends none.
fn lead_and_rest(text: &str) -> impl Iterator<Item = String> {
    let mut stops = text.match_indices(". ").map(|(at, _)| at + 1);
    let stop = stops.find(|&at| text[..at].matches('`').count().is_multiple_of(2));
    let parts: [_; 2] = text.split_at(stop.unwrap_or(text.len())).into();
    parts.into_iter().filter(|it| !it.is_empty()).map(|it| clip_to(it.trim(), MOST_LETTERS))
}

fn bottleneck_sentence(results: &Results) -> Option<String> {
    let scenario = results.at(0);
    let name = bottleneck(results, scenario)?;
    let load = match 100.0 * mean(scenario, name, UTILIZATION)? {
        100.0 => "100".to_owned(),
        99.0.. => "over 99".to_owned(),
        load => roughly(load),
    };
    let wait = mean(scenario, name, mean_of(Measure::Wait)).filter(|&wait| wait > 0.0);
    let wait =
        wait.map(|it| format!(", with a mean wait of about {} {}", roughly(it), unit(scenario)));
    let start = match results.scenarios().len() {
        1 => "The".to_owned(),
        _ => format!("In `{}`, the", clip(scenario.name())),
    };
    let (name, wait) = (clip(name), wait.unwrap_or_default());
    let rival = close_behind(results, scenario).into_iter().next();
    let rival =
        rival.map(|it| format!(" `{it}` is too close to it to tell apart.")).unwrap_or_default();
    Some(format!("{start} bottleneck is `{name}`: it is {load}% busy{wait}.{rival}"))
}

fn warnings(results: &Results) -> Vec<String> {
    let mut warnings = Vec::new();
    for alike in results.warnings().chunk_by(|a, b| a.kind == b.kind) {
        let first = &alike[0].scenario;
        let (shown, rest) = alike.split_at(
            alike
                .iter()
                .take(MOST_WARNINGS_OF_A_KIND)
                .take_while(|it| it.scenario == *first)
                .count(),
        );
        let scenario = first.as_ref().filter(|_| results.scenarios().len() > 1);
        let place = scenario.map(|name| format!("In `{}`: ", clip(name))).unwrap_or_default();
        let mut texts = Vec::from_iter(shown.iter().map(|it| clip_to(&it.message, MOST_LETTERS)));
        let mut others = Vec::from_iter(rest.iter().flat_map(|it| &it.scenario));
        others.dedup();
        if !others.is_empty() {
            texts.push(format!(
                "There are similar warnings for {}.",
                list(others.iter().map(|it| format!("`{}`", clip(it))))
            ));
        } else if !rest.is_empty() {
            texts.push(format!("There are {} more like this.", rest.len()));
        }
        warnings.push(place + &texts.join(" "));
    }
    let missed = results.precision_note().filter(|_| !results.shortfalls().is_empty());
    warnings.extend(missed.map(|note| clip_to(&note, MOST_LETTERS)));
    warnings
}

impl Answer {
    pub(super) fn of(results: &Results, outputs: &[&Column]) -> Self {
        let shown = chosen(results, MOST_SCENARIOS);
        let row = |column: &&Column| Row {
            label: Label::of(column, unit(results.at(0))),
            is_goal: results.ranking().is_some_and(|it| it.goal.output == column.name()),
            figures: shown.iter().map(|&at| Figure::of(results, at, column.name())).collect(),
        };
        let heading = |&at: &usize| Heading {
            name: clip(results.at(at).name()),
            standing: results.standing(at),
            verdict: (!results.requirements().is_empty())
                .then(|| verdict_in_words(results.at(at).verdict())),
        };
        let counts = [
            (outputs.len(), results.lead().len(), "key outputs"),
            (shown.len(), results.scenarios().len(), "scenarios"),
        ];
        let parts = counts.iter().filter(|it| it.0 < it.1);
        let parts =
            Vec::from_iter(parts.map(|(some, all, what)| format!("{some} of {all} {what}")));
        Self {
            verdict: (verdict(results, outputs).iter().chain(&results.findings()))
                .flat_map(|it| lead_and_rest(it))
                .chain(bottleneck_sentence(results))
                .collect(),
            warnings: warnings(results),
            scenarios: shown.iter().map(heading).collect(),
            rows: outputs.iter().map(row).collect(),
            has_intervals: results.design().batches.is_some_and(|it| it > 1)
                || results.replications() > 1 + u64::from(results.design().antithetic),
            confidence: figure((results.design().confidence * 1e8).round() / 1e6),
            notes: results
                .table_notes(&Vec::from_iter(shown.iter().map(|&at| results.at(at))), outputs),
            left_out: (!parts.is_empty()).then(|| parts.join(" and ")),
        }
    }
}
