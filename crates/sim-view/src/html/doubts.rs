//! Whether the answer can be trusted, and what each warning does to it, in plain words.

use serde::Serialize;
use sim_analysis::{Column, Direction, Verdict};
use sim_stats::{Measure, Number, Output};

use super::answer::has_intervals;
use super::bars::Tag;
use super::number::{percent, roughly};
use crate::clip::{clip, clip_to};
use crate::study::phrases::list;
use crate::study::terms::Term;
use crate::{Results, Warning, WarningKind};

const MOST_OF_A_KIND: usize = 3;
const MOST_LETTERS: usize = 2_000;
/// A figure is precise enough if its half-width is this share of it or, for a share, of the whole.
const ENOUGH: f64 = 0.05;
const ENOUGH_OF_WHOLE: f64 = 0.01;

/// The warnings of one kind.
#[derive(Serialize)]
pub(super) struct Doubt {
    text: String,
    /// What it does to the answer.
    effect: String,
    is_grave: bool,
}

/// A question's answer in a word or two, and the reason.
#[derive(Serialize)]
pub(super) struct Assurance {
    pub(super) word: Tag,
    pub(super) reason: String,
}

impl Assurance {
    pub(super) fn new(word: &str, tone: &'static str, reason: impl Into<String>) -> Self {
        Self { word: Tag::new(word, tone), reason: clip_to(&reason.into(), MOST_LETTERS) }
    }

    /// Whether the answer can be trusted.
    pub(super) fn of(results: &Results, outputs: &[&Column], doubts: &[Doubt]) -> Self {
        let enough = Self::enough_runs(results, outputs);
        if doubts.iter().any(|it| it.is_grave) {
            Self::new(
                "Not yet",
                "bad",
                "A warning below could change the answer. Deal with that first.",
            )
        } else if results.history().is_some_and(|it| it.differs == Some(true)) {
            Self::new("Not yet", "bad", "The model does not match what happened.")
        } else if results.ranking().is_some_and(|it| !it.incomplete.is_empty()) {
            Self::new("Not yet", "bad", "There is no verdict.")
        } else if enough.word.tone != "good" {
            Self::new("With care", "plain", enough.reason)
        } else {
            let checks =
                if doubts.is_empty() { "No check found a fault" } else { "No warning changes it" };
            Self::new(
                "Yes",
                "good",
                format!(
                    "{} {checks}. It is as right as the model and its inputs are.",
                    enough.reason
                ),
            )
        }
    }

    /// Whether more runs could change the verdict or, with none, whether the key figures are precise.
    pub(super) fn enough_runs(results: &Results, outputs: &[&Column]) -> Self {
        let no = |reason: String| Self::new("No", "bad", reason);
        let yes = |reason: &str| Self::new("Yes", "good", reason);
        let is_close = results.scenarios().any(|it| it.verdict() == Verdict::TooCloseToTell);
        if !has_intervals(results) {
            return no("These figures are from a single run, so they have no intervals. Another run could give quite different ones.".into());
        } else if let Some(note) =
            results.precision_note().filter(|_| !results.shortfalls().is_empty())
        {
            return no(note);
        } else if let Some(ranking) = results.ranking().filter(|it| it.incomplete.is_empty()) {
            let is_tie = |&at: &usize| {
                let goal = |at: usize| results.at(at).values(&ranking.goal.output);
                goal(at).eq(goal(ranking.contenders[0]))
            };
            return match (ranking.undecided.is_empty(), ranking.contenders.iter().all(is_tie)) {
                (false, _) => {
                    no("It takes more runs to tell whether some scenarios meet what is required."
                        .into())
                }
                _ if results.is_hidden_by_rounding(ranking) => {
                    no("The leading scenarios differ by less than percentiles may be rounded."
                        .into())
                }
                (_, false) => no("It takes more runs to tell the leading scenarios apart.".into()),
                _ => yes("There are enough runs to settle the choice."),
            };
        } else if !results.requirements().is_empty() {
            return match is_close {
                true => no("It takes more runs to tell whether what is required is met.".into()),
                false => yes("There are enough runs to tell whether what is required is met."),
            };
        } else if !results.design().precision.is_empty() {
            return yes("The figures have the precision that was asked for.");
        }
        // How many times too wide each figure's interval is, in the first scenario.
        let widths = outputs.iter().filter_map(|column| {
            let (term, estimate) = (Term::of(results, column), results.at(0).estimate(column)?);
            let allowed = (ENOUGH * estimate.mean.abs()).max(if term.is_share() {
                ENOUGH_OF_WHOLE
            } else {
                0.0
            });
            let is_counted = estimate.has_varied() && term.digits(estimate).1.is_some();
            is_counted.then(|| (estimate.half_width.unwrap_or(0.0) / allowed, estimate, term))
        });
        let wide = Vec::from_iter(widths.filter(|it| it.0 > 1.0));
        let Some((times, estimate, term)) = wide.iter().max_by(|a, b| a.0.total_cmp(&b.0)) else {
            return yes(
                "Every key figure is known to within 5% of itself, or one percentage point.",
            );
        };
        let reason = format!(
            "{} of the {} key figures may be off by over {}. The least sure is {}, at {}.",
            wide.len(),
            outputs.len(),
            percent(ENOUGH),
            term.words,
            term.amount(*estimate)
        );
        let needed = times * times * estimate.n as f64;
        let remedy = match results.design().batches {
            // So few values say little of their own spread.
            _ if estimate.n < 10 || !needed.is_finite() => " Use more runs.".to_owned(),
            Some(_) => {
                format!(" A run about {} times as long would mend that.", roughly(times * times))
            }
            None => format!(
                " About {} replications would mend that.",
                roughly(needed * if results.design().antithetic { 2.0 } else { 1.0 })
            ),
        };
        no(reason + &remedy)
    }
}

/// The outputs that the verdict rests on, each with the way in which it is wanted.
fn deciding(results: &Results) -> Vec<(&Column, Direction)> {
    let goal = results.ranking().map(|it| (&it.goal.output, it.goal.direction));
    let bounded = results.requirements().iter().map(|it| (&it.figure, it.bound.1));
    let all = goal
        .into_iter()
        .chain(bounded)
        .filter_map(|(name, way)| Some((results.column(name).ok()?, way)));
    all.filter(|it| !it.0.is_exact()).collect()
}

/// What warnings of one kind do to the answer, and whether they could change it.
fn effect(results: &Results, alike: &[Warning]) -> (&'static str, bool) {
    use WarningKind::*;
    let (kind, deciding) = (alike[0].kind, deciding(results));
    let output = |column: &Column| column.source().map(|it| it.1);
    let is_of_whole_run = |&(column, _): &(&Column, _)| match column.source() {
        Some((thing, Output::Statistic(measure, _))) => measure.is_level(thing.shape),
        Some((_, Output::Number(number))) => {
            matches!(number, Number::Total | Number::Utilization | Number::Share)
        }
        None => false,
    };
    // A queue that grows, or waits that are left out, make these look better than they are.
    let is_flattered = |&(column, way): &(&Column, Direction)| match output(column) {
        Some(Output::Statistic(measure, _)) => {
            way == Direction::Minimize
                && matches!(
                    measure,
                    Measure::Wait | Measure::Stay | Measure::Queue | Measure::Length
                )
        }
        Some(Output::Number(Number::WithinTarget)) => way == Direction::Maximize,
        _ => false,
    };
    let has_lost = |warning: &Warning| {
        let Some(scenario) = warning.scenario.as_deref().and_then(|it| results.scenario(it)) else {
            return false;
        };
        match results.ranking() {
            Some(ranking) => {
                ranking.incomplete.is_empty() && results.standing(scenario.place()).is_none()
            }
            None => scenario.verdict() == Verdict::NotMet,
        }
    };
    match kind {
        NoValue => ("That changes no figure here.", false),
        CorrelatedBatches => ("So the answer is less sure than it says.", true),
        _ if deciding.is_empty() => {
            ("So some of the figures here may be wrong by more than their ±.", true)
        }
        Unfinished | ShortRuns if deciding.iter().all(is_of_whole_run) => {
            ("The answer stands, since it does not rest on those waits or stays.", false)
        }
        Growing | Unfinished if alike.iter().all(has_lost) && deciding.iter().all(is_flattered) => {
            (
                "The answer stands: this is only in scenarios that have lost, and they would do worse still.",
                false,
            )
        }
        _ if alike.iter().all(has_lost) => (
            "This is only in scenarios that have lost, but their figures may be wrong, so it could change the answer.",
            true,
        ),
        _ => ("This could change the answer.", true),
    }
}

/// A message with words in place of the names of outputs and levels.
fn in_words(results: &Results, message: &str) -> String {
    let words = |(at, part): (usize, &str)| {
        let of_level = || {
            Some(Term::named(results, &format!("{part}.mean"))?.words.replacen("mean", "the", 1))
        };
        let words =
            (at % 2 == 1).then(|| Term::named(results, part).map(|it| it.words).or_else(of_level));
        words.flatten().unwrap_or_else(|| part.to_owned())
    };
    clip_to(&Vec::from_iter(message.split('`').enumerate().map(words)).join("`"), MOST_LETTERS)
}

impl Doubt {
    pub(super) fn all(results: &Results) -> Vec<Self> {
        let doubt = |alike: &[Warning]| {
            let first = &alike[0].scenario;
            let count =
                alike.iter().take(MOST_OF_A_KIND).take_while(|it| it.scenario == *first).count();
            let (shown, rest) = alike.split_at(count);
            let scenario = first.as_ref().filter(|_| results.scenarios().len() > 1);
            let mut texts = Vec::from_iter(scenario.map(|name| format!("In `{}`:", clip(name))));
            texts.extend(shown.iter().map(|it| match it.kind {
                // These quote the model's code, to be looked up there.
                WarningKind::NoValue | WarningKind::Deadlock | WarningKind::Notice => {
                    clip_to(it.message.trim_end_matches('.'), MOST_LETTERS)
                        + if it.message.ends_with('?') { "" } else { "." }
                }
                _ => in_words(results, &it.message),
            }));
            let mut others = Vec::from_iter(rest.iter().flat_map(|it| &it.scenario));
            others.dedup();
            if !others.is_empty() {
                let others = list(others.iter().map(|it| format!("`{}`", clip(it))));
                texts.push(format!("There are similar warnings for {others}."));
            } else if !rest.is_empty() {
                texts.push(format!("There are {} more like this.", rest.len()));
            }
            let (effect, is_grave) = effect(results, alike);
            Self { text: texts.join(" "), effect: effect.to_owned(), is_grave }
        };
        results.warnings().chunk_by(|a, b| a.kind == b.kind).map(doubt).collect()
    }
}
