//! The first section: the verdict, whether to trust it, and the key outputs.

use serde::Serialize;
use sim_analysis::Column;
use sim_stats::figure;

use super::bars::Tag;
use super::compare::{judgement, signed};
use super::doubts::{Assurance, Doubt};
use super::load::Load;
use super::number::Number;
use super::scenarios::{chosen, role, verdict_tag};
use super::sweep::Sweep;
use crate::Results;
use crate::clip::{clip, clip_to};
use crate::study::terms::Term;
use crate::study::voice::Voice;

const MOST_SCENARIOS: usize = 5;
const MOST_LETTERS: usize = 2_000;

#[derive(Serialize)]
pub(super) struct Answer {
    /// Paragraphs, with names in backticks.
    verdict: Vec<String>,
    assurance: Assurance,
    warnings: Vec<Doubt>,
    scenarios: Vec<Heading>,
    rows: Vec<Row>,
    notes: Vec<String>,
}

#[derive(Serialize)]
struct Heading {
    name: String,
    is_best: bool,
    tags: Vec<Tag>,
}

#[derive(Serialize)]
struct Row {
    output: String,
    words: String,
    unit: String,
    is_goal: bool,
    cells: Vec<Cell>,
}

#[derive(Serialize)]
struct Cell {
    number: Option<Number>,
    /// How it differs from the first scenario's, in a few words and in full.
    change: Option<(Tag, String)>,
}

/// Whether a study's runs give intervals.
pub(super) fn has_intervals(results: &Results) -> bool {
    results.design().batches.is_some_and(|it| it > 1)
        || results.replications() > 1 + u64::from(results.design().antithetic)
}

/// What to say of the first key output, if the study reaches no verdict.
fn summary(results: &Results, column: &Column) -> Option<String> {
    let term = Term::of(results, column);
    if !results.findings().is_empty() {
        return None;
    } else if results.scenarios().len() == 1 {
        let amount = term.amount(results.at(0).estimate(column)?);
        return Some(format!("{}: {amount}.", term.words));
    }
    let found = results.scenarios().filter_map(|it| Some((it.name(), it.estimate(column)?)));
    let mut found = Vec::from_iter(found);
    found.sort_by(|a, b| a.1.mean.total_cmp(&b.1.mean));
    let [least, most] = [found.first()?, found.last()?]
        .map(|&(name, estimate)| format!("{} in `{}`", term.amount(estimate), clip(name)));
    Some(format!(
        "{}: from {least} to {most}. The study has no goal, so it names no best scenario.",
        term.words
    ))
}

/// The first sentence, and any others together. A full stop in a name ends none.
fn lead_and_rest(text: &str) -> impl Iterator<Item = String> {
    let mut stops = text.match_indices(". ").map(|(at, _)| at + 1);
    let stop = stops.find(|&at| text[..at].matches('`').count().is_multiple_of(2));
    let parts: [_; 2] = text.split_at(stop.unwrap_or(text.len())).into();
    parts
        .into_iter()
        .filter(|it| !it.is_empty())
        .map(|it| capital(&clip_to(it.trim(), MOST_LETTERS)))
}

fn capital(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

fn row(results: &Results, column: &Column, shown: &[usize]) -> Row {
    let (term, name, base) =
        (Term::of(results, column), column.name(), results.at(0).estimate(column));
    let cell = |&at: &usize| {
        let scenario = results.at(at);
        let change = judgement(scenario, name, &term).zip(scenario.paired(column));
        let change = change.filter(|_| !column.is_exact()).map(|(mut tag, difference)| {
            let is_clear =
                !difference.is_zero() && !difference.covers(0.0) && difference.half_width.is_some();
            if let Some(size) = term.relative(difference, base).filter(|_| is_clear) {
                tag.text = format!("{size} {}", tag.text);
            }
            (tag, signed(&term, difference, base))
        });
        Cell { number: Number::of(scenario, name, &term), change }
    };
    Row {
        output: clip(name),
        is_goal: results.ranking().is_some_and(|it| it.goal.output == name),
        cells: shown.iter().map(cell).collect(),
        words: term.words,
        unit: term.unit,
    }
}

impl Answer {
    /// `load` is that of the scenario that the page opens with.
    pub(super) fn of(
        results: &Results,
        outputs: &[&Column],
        load: &Load<'_>,
        sweep: Option<&Sweep>,
    ) -> Self {
        let is_tornado = !results.design().questions.varied.is_empty();
        let mut shown = chosen(results, if is_tornado { 1 } else { MOST_SCENARIOS });
        shown.sort_unstable();
        let heading = |&at: &usize| {
            let standing = results.standing(at).map(|it| Tag::new(it, "best"));
            let verdict =
                (!results.requirements().is_empty()).then(|| verdict_tag(results.at(at).verdict()));
            Heading {
                name: clip(results.at(at).name()),
                is_best: standing.is_some(),
                tags: [standing, verdict, role(results, at)].into_iter().flatten().collect(),
            }
        };

        let voice = Voice::plain(results);
        let lead = voice.verdict().or_else(|| summary(results, outputs.first()?));
        let mut verdict = Vec::from_iter(
            lead.iter().chain(&voice.findings(outputs)).flat_map(|it| lead_and_rest(it)),
        );
        let mut waiting = load.sentences();
        if results.scenarios().len() > 1 && !waiting.is_empty() {
            waiting.insert(0, format!("In `{}`:", clip(load.scenario.name())));
        }
        verdict.extend((!waiting.is_empty()).then(|| waiting.join(" ")));

        let mut notes = Vec::from_iter(has_intervals(results).then(|| {
            format!(
                "Each ± gives a {}% confidence interval: how far chance alone may have moved the \
                 figure, if the model is right.",
                figure((results.design().confidence * 1e8).round() / 1e6)
            )
        }));
        let scenarios = Vec::from_iter(shown.iter().map(|&at| results.at(at)));
        let remarks = results.table_notes(&scenarios, outputs).into_iter();
        notes.extend(remarks.map(|it| it.replace("An output with ± 0", "A figure with no ±")));
        notes.extend(
            (shown.len() > 1)
                .then(|| format!("Changes are from `{}`.", clip(results.at(0).name()))),
        );
        notes.extend(sweep.and_then(|it| it.missing_today(results)));
        let counts = [
            (outputs.len(), results.lead().len(), "key outputs"),
            (shown.len(), if is_tornado { 1 } else { results.scenarios().len() }, "scenarios"),
        ];
        let parts = counts.iter().filter(|it| it.0 < it.1);
        let parts =
            Vec::from_iter(parts.map(|(some, all, what)| format!("{some} of {all} {what}")));
        notes.extend(
            (!parts.is_empty()).then(|| format!("The table shows {}.", parts.join(" and "))),
        );

        let warnings = Doubt::all(results);
        Self {
            verdict,
            assurance: Assurance::of(results, outputs, &warnings),
            warnings,
            scenarios: shown.iter().map(heading).collect(),
            rows: outputs.iter().map(|column| row(results, column, &shown)).collect(),
            notes,
        }
    }
}
