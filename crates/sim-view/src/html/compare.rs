//! Each scenario's paired difference from the first, and the curve of a sweep.

use serde::Serialize;
use sim_analysis::{Change, Column, Direction, Estimate, ScenarioResults};

use super::bars::{ANY, Bars, Row, Tag};
use super::chart::Figure;
use super::scenarios::{chosen, role};
use super::sweep::Sweep;
use crate::Results;
use crate::clip::clip;
use crate::study::terms::Term;

const MOST_ROWS: usize = 25;

/// The scenarios compared on one output.
#[derive(Serialize)]
pub(super) struct Comparison {
    words: String,
    differences: Bars,
    sweep: Option<Figure>,
}

/// The values that an output is seen to keep within, which its intervals are not drawn beyond.
pub(super) fn range_of(results: &Results, column: &Column, term: &Term) -> [f64; 2] {
    let values = || results.scenarios().flat_map(|it| it.values(column.name()).flatten());
    let is_positive = values().all(|it| it >= 0.0);
    let is_part = term.is_share() && values().all(|it| it <= 1.0);
    [if is_positive { 0.0 } else { ANY[0] }, if is_part { 1.0 } else { ANY[1] }]
}

/// A difference with its sign, its unit and its percentage of `base`.
pub(super) fn signed(term: &Term, difference: Estimate, base: Option<Estimate>) -> String {
    let text = term.difference(difference, base);
    let is_rise = difference.mean > 0.0 && !text.starts_with("about");
    if is_rise { format!("+{text}") } else { text }
}

/// How a scenario differs from the first, and whether that is for the better.
pub(super) fn judgement(scenario: ScenarioResults<'_>, output: &str, term: &Term) -> Option<Tag> {
    Some(match (scenario.change(output)?, term.better) {
        (Change::Same, _) => Tag::new("no change", "plain"),
        (Change::Unclear, _) => Tag::new("no clear change", "plain"),
        (Change::Partial, _) => Tag::new("some runs only", "plain"),
        (Change::Lower, None) => Tag::new("lower", "plain"),
        (Change::Higher, None) => Tag::new("higher", "plain"),
        (Change::Lower, Some(Direction::Minimize))
        | (Change::Higher, Some(Direction::Maximize)) => Tag::new("better", "good"),
        _ => Tag::new("worse", "bad"),
    })
}

fn differences(results: &Results, column: &Column, term: &Term) -> Bars {
    let (name, first) = (column.name(), results.at(0));
    let is_goal = results.ranking().is_some_and(|it| it.goal.output == name);
    let mut shown = chosen(results, MOST_ROWS + 1);
    shown.sort_unstable();
    let row = |&at: &usize| {
        let scenario = results.at(at);
        let value = scenario.estimate(column).map_or("no value".to_owned(), |it| term.amount(it));
        let mut row = Row::new(clip(scenario.name()), value);
        // The best is the best for the goal, and for no other output.
        row.tags.extend(results.standing(at).filter(|_| is_goal).map(|it| Tag::new(it, "best")));
        row.tags.extend(role(results, at).into_iter().chain(judgement(scenario, name, term)));
        let Some(difference) = scenario.paired(column) else { return row };
        if !difference.is_zero() {
            row.detail = signed(term, difference, first.estimate(column));
        }
        row.dot(
            difference,
            matches!(scenario.change(name), Some(Change::Lower | Change::Higher)),
            ANY,
        )
    };
    let mut note = match term.better {
        Some(Direction::Minimize) => "`Lower is better.`",
        Some(Direction::Maximize) => "`Higher is better.`",
        None => "The model does not say whether lower or higher is better.",
    }
    .to_owned();
    note += &format!(
        " Each dot is the change from `{}`, which is the upright line, run by run on {} random \
         numbers. It is filled if the change is clear, and hollow if it may be chance.",
        clip(first.name()),
        if results.design().independent { "independent" } else { "the same" }
    );
    let all = results.scenarios().len();
    if shown.len() < all {
        let which = if results.ranking().is_some() { "best" } else { "first" };
        note += &format!(" These are the {which} {} of {all} scenarios.", shown.len());
    }
    Bars::new(term.words.clone(), shown.iter().map(row).collect(), Some(0.0), &[]).note(note)
}

impl Comparison {
    pub(super) fn all(results: &Results, outputs: &[&Column], sweep: Option<&Sweep>) -> Vec<Self> {
        // The scenarios of a tornado are there only to be drawn as one.
        let is_wanted =
            results.scenarios().len() > 1 && results.design().questions.varied.is_empty();
        let outputs = outputs.iter().filter(|it| is_wanted && !it.is_exact());
        let compare = |column: &&Column| {
            let term = Term::of(results, column);
            Self {
                differences: differences(results, column, &term),
                sweep: sweep.map(|sweep| sweep.curves(results, column, None)),
                words: term.words,
            }
        };
        outputs.map(compare).collect()
    }
}
