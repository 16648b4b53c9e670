//! The ways in which a study's own answer can mislead, in words.

use serde::Serialize;
use sim_analysis::{Analysis, Design, ScenarioResults, WarmUpCheck, WarmUpVerdict};
use sim_stats::{Measure, figure};

use super::phrases::{list, span};

/// A reason to doubt a study's results.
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
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum WarningKind {
    /// Runs ended with processes that wait for each other.
    Deadlock,
    /// Runs ended with another notice in their reports.
    Notice,
    /// An automatic warm-up found no length at which the start no longer shows.
    Unsettled,
    /// A queue is still growing at the end of the run.
    Growing,
    /// The start of the run still shows after the warm-up.
    WarmUp,
    /// Waits or stays that had not ended would raise the mean.
    Unfinished,
    /// Runs or batches are so short that the mean of their means is not the mean of all.
    ShortRuns,
    /// Batches are too short to be independent.
    CorrelatedBatches,
    /// An output that the model asked for, or gave a label, has no value.
    NoValue,
}

/// Every warning, the gravest first.
pub(super) fn of(results: &Analysis) -> Vec<Warning> {
    let mut warnings = of_study(results);
    warnings.extend(results.scenarios().flat_map(|it| of_scenario(it, results.design())));
    warnings.sort_by_key(|warning| warning.kind);
    warnings
}

/// The warnings that come from the study as a whole.
fn of_study(results: &Analysis) -> Vec<Warning> {
    let design = results.design();
    let only_lead = design.key_outputs.iter().filter(|name| !design.outputs.contains(name));
    let missing = design.outputs.iter().chain(only_lead).filter_map(|name| {
        let message = match results.column(name) {
            Ok(column) if results.scenarios().any(|it| it.estimate(column).is_some()) => {
                return None;
            }
            Ok(_) => format!("`{name}` has no value in any replication."),
            Err(error) => format!("The table should lead with `{name}`, but {error}"),
        };
        let (kind, subjects) = (WarningKind::NoValue, vec![name.clone()]);
        Some(Warning { kind, scenario: None, subjects, message })
    });
    let unsettled = results.conclusions().settled.iter().flat_map(|it| &it.unsettled);
    let unsettled = unsettled.filter_map(|(name, signs)| {
        let scenario = results.scenario(name)?;
        let end = span(scenario.design().until?, scenario.design());
        let found = signs.iter().map(|it| (it.clone(), format!("`{it}`")));
        warn(WarningKind::Unsettled, scenario, found, |found| {
            format!(
                "The system does not settle: in runs of {end}, the start still shows in {found}. \
                 Its figures are not long-run ones."
            )
        })
    });
    let things = results.things();
    let mislabelled = design.labels.keys().filter_map(|name| {
        let is_parameter =
            !name.split('.').fold(&design.parameters, |it, word| &it[word]).is_null()
                || design.parameter(0, name).is_some();
        let is_known = is_parameter || things.iter().any(|it| it.name == *name);
        let error = results.column(name).err().filter(|_| !is_known)?;
        let message = format!("There is a label for `{name}`, but {error}");
        Some(Warning {
            kind: WarningKind::NoValue,
            scenario: None,
            subjects: vec![name.clone()],
            message,
        })
    });
    missing.chain(mislabelled).chain(unsettled).collect()
}

fn of_scenario(scenario: ScenarioResults<'_>, design: &Design) -> impl Iterator<Item = Warning> {
    let checks = [
        growing(scenario),
        scenario.warm_up_check().and_then(|check| warm_up(scenario, check)),
        unfinished(scenario, design),
        short_runs(scenario, design),
        correlated(scenario),
    ];
    notices(scenario).chain(checks.into_iter().flatten())
}

/// A warning, if there are any `found`, each a subject and what was found about it.
fn warn(
    kind: WarningKind,
    scenario: ScenarioResults<'_>,
    found: impl Iterator<Item = (String, String)>,
    message: impl FnOnce(String) -> String,
) -> Option<Warning> {
    let (subjects, findings): (Vec<_>, Vec<_>) = found.unzip();
    (!subjects.is_empty()).then(|| {
        let (scenario, message) = (Some(scenario.name().to_owned()), message(list(findings)));
        Warning { kind, scenario, subjects, message }
    })
}

fn notices(scenario: ScenarioResults<'_>) -> impl Iterator<Item = Warning> {
    let all = scenario.replications();
    scenario.findings().notices.iter().map(move |it| Warning {
        kind: if it.is_deadlock { WarningKind::Deadlock } else { WarningKind::Notice },
        scenario: Some(scenario.name().to_owned()),
        subjects: Vec::new(),
        message: format!(
            "{} of {all} replications ended as replication {} did: {}",
            it.count, it.first, it.message
        ),
    })
}

fn growing(scenario: ScenarioResults<'_>) -> Option<Warning> {
    let found = scenario.findings().growing.iter().map(|it| {
        let name = &it.name;
        (name.clone(), format!("`{name}` (from {} to {})", figure(it.early), figure(it.late)))
    });
    warn(WarningKind::Growing, scenario, found, |found| {
        format!(
            "Still growing between the second and last quarters of the run: {found}. Either more \
             arrives than can be served, or the run is too short to settle. The figures depend \
             on its length, and are not long-run ones."
        )
    })
}

fn warm_up(scenario: ScenarioResults<'_>, check: &WarmUpCheck) -> Option<Warning> {
    let levels = check.levels.iter().filter(|_| check.verdict == WarmUpVerdict::TooShort);
    let found = levels.map(|it| {
        let (name, measured, later) = (&it.name, figure(it.measured), figure(it.later));
        (name.clone(), format!("`{name}` averages {measured} as measured but {later} later"))
    });
    warn(WarningKind::WarmUp, scenario, found, |found| {
        let design = scenario.design();
        let advice = match check.longer {
            Some(time) => {
                let end = design.until.map(|until| figure(until + time - design.warm_up));
                let end = end.map(|end| format!(", and run until {end}")).unwrap_or_default();
                format!("Try a warm-up of {}{end}.", span(time, design))
            }
            None => "It has not settled halfway through; warm up and run for much longer.".into(),
        };
        if design.warm_up > 0.0 {
            format!("The warm-up of {} is too short: {found}. {advice}", figure(design.warm_up))
        } else {
            format!(
                "There is no warm-up, and the start shows: {found}. {advice} If the real system \
                 starts this way too, mark the study as `terminating`."
            )
        }
    })
}

fn plural(measure: Measure) -> &'static str {
    if measure == Measure::Wait { "waits" } else { "stays" }
}

fn unfinished(scenario: ScenarioResults<'_>, design: &Design) -> Option<Warning> {
    let found = scenario.findings().unfinished.iter().map(|it| {
        let percent = (100.0 * it.share).round().max(1.0);
        (it.thing.clone(), format!("{percent}% of the {} at `{}`", plural(it.measure), it.thing))
    });
    warn(WarningKind::Unfinished, scenario, found, |found| {
        let advice = if design.terminating || !scenario.findings().growing.is_empty() {
            "Judge by the number left as well, which is the output `unfinished`."
        } else {
            "Use a longer warm-up and a longer run."
        };
        format!(
            "Unfinished at the end of the run: {found}. They are in no mean or percentile, and \
             are longer than the rest, so those figures are too low. {advice}"
        )
    })
}

fn short_runs(scenario: ScenarioResults<'_>, design: &Design) -> Option<Warning> {
    let found = scenario.findings().unweighted.iter().map(|it| {
        let (name, printed, pooled) = (&it.output, figure(it.estimated), figure(it.pooled));
        let all = plural(it.measure);
        (name.clone(), format!("`{name}` is {printed}, but {pooled} over all {all} together"))
    });
    warn(WarningKind::ShortRuns, scenario, found, |found| {
        let (one, several) = match design.batches {
            Some(_) => ("batch", "batches"),
            None => ("run", "runs"),
        };
        format!(
            "Each {one} counts the same, however busy it was, and at this precision that shows: \
             {found}. Use fewer and longer {several}."
        )
    })
}

fn correlated(scenario: ScenarioResults<'_>) -> Option<Warning> {
    let found = scenario.findings().correlated.iter().map(|it| (it.clone(), format!("`{it}`")));
    warn(WarningKind::CorrelatedBatches, scenario, found, |found| {
        format!(
            "Each batch is like the one before in {found}, so the intervals are too narrow. Use a \
             longer run or fewer batches."
        )
    })
}
