//! The ways in which a study's own answer can mislead.

use serde::Serialize;
use sim_core::spans::Notice;

use super::detail::is_state;
use super::trend::{Trends, is_correlated};
use super::words::{list, span};
use super::{Column, Results, ScenarioResults};
use crate::report::table::figure;
use crate::{Measure, Number, Output, Statistic};

/// The share of waits or stays that may be unfinished without a warning.
const UNFINISHED: f64 = 0.1;

/// A reason to doubt a study's results.
///
#[doc = example!(
    "let results = bank.terminating().output(\"profit\", |_| None).run()?;"
    "assert_eq!(results.warnings()[0].subjects, [\"profit\"]);"
)]
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Warning {
    /// What sort of reason it is.
    pub kind: WarningKind,
    /// The scenario that it is about, unless it is about them all.
    pub scenario: Option<String>,
    /// The things, levels or outputs that it is about.
    pub subjects: Vec<String>,
    /// What was found and what to do, in words.
    pub message: String,
}

/// A sort of [`Warning`], the gravest first.
///
#[doc = example!(
    "let results = bank.terminating().output(\"profit\", |_| None).run()?;"
    "assert_eq!(results.warnings()[0].kind, WarningKind::NoValue);"
)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum WarningKind {
    /// Runs ended with processes that wait for each other.
    Deadlock,
    /// Runs ended with another notice in their reports.
    Notice,
    /// A queue is still growing at the end of the run.
    Growing,
    /// The start of the run still shows after the warm-up.
    WarmUp,
    /// A large share of waits or stays had not ended.
    Unfinished,
    /// Batches are too short to be independent.
    CorrelatedBatches,
    /// An output that the model asked for has no value.
    NoValue,
}

/// A thing's unfinished waits or stays, and the counts of the rest.
struct Passage<'a> {
    thing: &'a str,
    word: &'static str,
    unfinished: &'a Column,
    ended: [&'a Column; 2],
}

pub(super) struct Inspector<'a> {
    results: &'a Results,
    trends: Trends,
    passages: Vec<Passage<'a>>,
    warnings: Vec<Warning>,
}

impl<'a> Inspector<'a> {
    /// The warnings, and the warm-up to suggest for each scenario.
    pub(super) fn inspect(results: &'a Results) -> (Vec<Warning>, Vec<Option<f64>>) {
        let passage = |column: &'a Column| {
            let (heading, Output::Number(Number::Unfinished)) = column.source()? else {
                return None;
            };
            let find = |output: Output| results.known(&output.name(&heading.name));
            let count = |measure| find(Output::Statistic(measure, Statistic::Count));
            let (word, count) = (count(Measure::Wait).map(|it| ("waits", it)))
                .or_else(|| Some(("stays", count(Measure::Stay)?)))?;
            let ended = [count, find(Output::Number(Number::Abandoned))?];
            Some(Passage { thing: &heading.name, word, unfinished: column, ended })
        };
        let levels = results.at(0).profiles().iter().filter(|it| is_state(it.measure)).count();
        let mut inspector = Self {
            results,
            trends: Trends::new(levels * results.scenarios().len()),
            passages: results.columns().filter_map(passage).collect(),
            warnings: Vec::new(),
        };
        inspector.missing_values();
        let warm_ups = results.scenarios().map(|it| inspector.scenario(it)).collect();
        inspector.warnings.sort_by_key(|warning| warning.kind);
        (inspector.warnings, warm_ups)
    }

    fn scenario(&mut self, scenario: ScenarioResults<'a>) -> Option<f64> {
        self.notices(scenario);
        self.unfinished(scenario);
        self.batches(scenario);
        if self.results.design().terminating || self.growth(scenario) {
            return None;
        }
        // A run that ends by itself and is measured from the start is not after a long-run figure.
        let design = scenario.design();
        (design.until.is_some() || design.warm_up > 0.0).then(|| self.warm_up(scenario))?
    }

    /// Adds a warning if there are any `found`, each a subject and what was found about it.
    fn warn(
        &mut self,
        kind: WarningKind,
        scenario: ScenarioResults<'_>,
        found: Vec<(String, String)>,
        message: impl FnOnce(String) -> String,
    ) -> bool {
        let (subjects, findings): (Vec<_>, Vec<_>) = found.into_iter().unzip();
        if !subjects.is_empty() {
            let (scenario, message) = (Some(scenario.name().to_owned()), message(list(findings)));
            self.warnings.push(Warning { kind, scenario, subjects, message });
            return true;
        }
        false
    }

    fn missing_values(&mut self) {
        let (results, design) = (self.results, self.results.design());
        let only_lead = design.lead.iter().filter(|name| !design.outputs.contains(name));
        for name in design.outputs.iter().chain(only_lead) {
            let message = match results.column(name) {
                Ok(column) if results.scenarios().any(|it| it.estimate(column).is_some()) => {
                    continue;
                }
                Ok(_) => format!("`{name}` has no value in any replication."),
                Err(error) => format!("The table should lead with `{name}`, but {error}"),
            };
            let (kind, subjects) = (WarningKind::NoValue, vec![name.clone()]);
            self.warnings.push(Warning { kind, scenario: None, subjects, message });
        }
    }

    fn notices(&mut self, scenario: ScenarioResults<'_>) {
        let all = self.results.replications();
        for (kind, noticed) in &self.results.samples.sheets[scenario.at].notices {
            let Some((first, message)) = noticed.first.as_ref().filter(|it| it.0 <= all) else {
                continue;
            };
            let count = noticed.replications.iter().filter(|&&it| it <= all).count();
            let is_deadlock = Notice::parse(kind) == Some(Notice::Deadlock);
            self.warnings.push(Warning {
                kind: if is_deadlock { WarningKind::Deadlock } else { WarningKind::Notice },
                scenario: Some(scenario.name().to_owned()),
                subjects: Vec::new(),
                message: format!(
                    "{count} of {all} replications ended as replication {first} did: {message}"
                ),
            });
        }
    }

    fn unfinished(&mut self, scenario: ScenarioResults<'_>) {
        // What is unfinished at the end of a batch goes on into the next.
        let skipped = self.results.design().batches.map_or(0, |batches| batches - 1);
        let found = self.passages.iter().filter_map(|passage| {
            let left: f64 = scenario.series(passage.unfinished).values().skip(skipped).sum();
            let [done, abandoned] =
                passage.ended.map(|it| scenario.series(it).values().sum::<f64>());
            let share = left / (left + done + abandoned);
            let Passage { thing, word, .. } = passage;
            // With none done there is no figure to mislead.
            (share > UNFINISHED && done > 0.0).then(|| {
                (thing.to_string(), format!("{:.0}% of the {word} at `{thing}`", 100.0 * share))
            })
        });
        self.warn(WarningKind::Unfinished, scenario, found.collect(), |found| {
            format!(
                "Unfinished at the end of the run: {found}. They are in no mean or percentile, \
                 and tend to be the long ones, so those figures are likely too low. Run for \
                 longer, or stop the arrivals and let the system empty."
            )
        });
    }

    fn batches(&mut self, scenario: ScenarioResults<'_>) {
        let columns = self.results.lead().filter(|_| self.results.design().batches.is_some());
        let columns = columns.filter(|column| {
            let batches = scenario.series(column).values().filter(|value| !value.is_nan());
            is_correlated(&batches.collect::<Vec<_>>())
        });
        let found = columns.map(|it| (it.name().to_owned(), format!("`{}`", it.name()))).collect();
        self.warn(WarningKind::CorrelatedBatches, scenario, found, |found| {
            format!(
                "Each batch is like the one before in {found}, so the intervals are too narrow. \
                 Use a longer run or fewer batches."
            )
        });
    }

    fn growth(&mut self, scenario: ScenarioResults<'_>) -> bool {
        let levels = scenario.profiles().iter();
        let queues = levels.filter(|it| matches!(it.measure, Measure::Queue | Measure::Length));
        let found = queues.filter_map(|level| {
            let (early, late) = self.trends.growth(level)?;
            let name = level.name();
            let finding = format!("`{name}` (from {} to {})", figure(early), figure(late));
            Some((name, finding))
        });
        self.warn(WarningKind::Growing, scenario, found.collect(), |found| {
            format!(
                "Still growing between the second and last quarters of the run: {found}. Either \
                 more arrives than can be served, or the run is too short to settle. The figures \
                 depend on its length, and are not long-run ones."
            )
        })
    }

    fn warm_up(&mut self, scenario: ScenarioResults<'_>) -> Option<f64> {
        let design = scenario.design();
        let (mut suggested, mut found, mut is_settled) = (None::<f64>, Vec::new(), true);
        for level in scenario.profiles().iter().filter(|level| is_state(level.measure)) {
            let settling = self.trends.settling(level, design.warm_up, self.results.replications());
            let Some(settling) = settling else { continue };
            // A gauge or a stock may be a running total, which is not meant to settle.
            if settling.cut.is_none() && matches!(level.measure, Measure::Value | Measure::Level) {
                continue;
            }
            suggested = suggested.into_iter().chain(settling.cut).reduce(f64::max);
            if let Some((measured, after)) = settling.bias {
                let (name, measured, after) = (level.name(), figure(measured), figure(after));
                let finding = format!("`{name}` averages {measured} as measured but {after} later");
                is_settled &= settling.cut.is_some();
                found.push((name, finding));
            }
        }
        let suggested = suggested.filter(|_| is_settled);
        self.warn(WarningKind::WarmUp, scenario, found, |found| {
            let advice = match suggested {
                Some(time) => format!("MSER-5 suggests a warm-up of {}.", span(time, design)),
                None => "It does not settle in the first half of the run; run for longer.".into(),
            };
            if design.warm_up > 0.0 {
                format!("The warm-up of {} is too short: {found}. {advice}", figure(design.warm_up))
            } else {
                format!(
                    "There is no warm-up, and the start shows: {found}. {advice} If the real \
                     system starts this way too, mark the study as `terminating`."
                )
            }
        });
        suggested
    }
}
