//! How many runs a study has and what it keeps of them, with the limits on both.

use std::collections::HashSet;

use sim_analysis::{Design, OutputError, Precision};
use sim_core::Settings;
use sim_stats::Extras;

use super::require;
use crate::request::{Method, Request};
use crate::{StudyError, questions};

/// Scenarios × replications.
pub(crate) const MOST_RUNS: u64 = 100_000_000;
pub(crate) const DEFAULT_REPLICATIONS: u64 = 30;
/// Enough for the range that holds 95% of single runs to have five beyond each end.
const REPLICATIONS_FOR_HISTORY: u64 = 199;
const DEFAULT_MAX_REPLICATIONS: u64 = 10_000;
pub(crate) const MOST_DECIMALS: usize = 20;
/// The first round of a selection. A shorter one knows too little of each variance.
pub(crate) const FIRST_ROUND: u64 = 20;

/// Gives a design its extra outputs and its counts, and fails if it cannot be run.
pub(super) fn complete(design: &mut Design, request: &Request) -> Result<(), StudyError> {
    design.extras = extras(design, request);
    questions::check(design, request)?;
    match design.batches {
        Some(batches) => check_batches(design, batches)?,
        None => (design.replications, design.max_replications) = counts(design, request)?,
    }
    check_outputs(design, request)
}

/// What the request asks to keep, with the statistics that the design names.
fn extras(design: &Design, request: &Request) -> Extras {
    let Design { goal, precision, key_outputs, questions, outputs, .. } = design;
    let named = (goal.iter().map(|goal| &goal.output).chain(key_outputs))
        .chain(precision.iter().filter_map(Precision::output))
        .chain(&questions.requirements)
        .chain(questions.history.iter().map(|it| &it.output));
    let mut extras = request.extras.clone();
    named.filter(|name| !outputs.contains(name)).for_each(|text| extras.add_named_in(text));
    extras
}

/// The fewest and the most replications.
fn counts(design: &Design, request: &Request) -> Result<(u64, u64), StudyError> {
    let scenarios = design.scenarios.len() as u64;
    let group = 1 + u64::from(design.antithetic);
    let mut fewest = match request.method {
        Some(Method::Replications(count)) => count,
        _ if design.questions.indifference.is_some() => FIRST_ROUND,
        _ if !design.questions.history.is_empty() => REPLICATIONS_FOR_HISTORY,
        _ => DEFAULT_REPLICATIONS,
    };
    require(fewest > 0, || "a study needs at least 1 replication".to_owned())?;
    let mut most = fewest;
    if design.questions.budget.is_some() {
        // The budget decides the counts of each stage.
        return Ok((DEFAULT_REPLICATIONS, DEFAULT_REPLICATIONS));
    } else if design.precision.is_empty() && design.questions.indifference.is_none() {
        require(request.max_replications.is_none(), || {
            "`max-replications` is the cap for a precision or a selection, and there is none"
                .to_owned()
        })?;
    } else {
        let least = Precision::FEWEST_REPLICATIONS;
        let usual = DEFAULT_MAX_REPLICATIONS.min(MOST_RUNS / scenarios / group * group);
        most = request.max_replications.unwrap_or(usual.max(fewest));
        require(most >= least, || {
            let asker = if design.precision.is_empty() { "selection" } else { "precision" };
            format!("a {asker} takes at least {least} replications, but the cap is {most}")
        })?;
        fewest = fewest.clamp(least, most);
    }
    require(most <= MOST_RUNS / scenarios, || {
        format!("a study can have {MOST_RUNS} runs at most, not {scenarios} × {most} replications")
    })?;
    for count in [fewest, most] {
        require(count % group == 0, || {
            format!("antithetic replications come in pairs, so there cannot be {count}")
        })?;
    }
    Ok((fewest, most))
}

fn check_batches(design: &Design, batches: usize) -> Result<(), StudyError> {
    let most = Settings::MOST_BATCHES;
    require((2..=most).contains(&batches), || {
        format!("`batches` must be from 2 to {most}, but is {batches}")
    })?;
    require(design.scenarios.iter().all(|it| it.until > Some(it.warm_up)), || {
        "`batches` needs an `until` after the warm-up".to_owned()
    })?;
    require(design.precision.is_empty() && !design.antithetic, || {
        "batches are of one run, so they go with neither a precision nor antithetic pairs"
            .to_owned()
    })
}

fn check_outputs(design: &Design, request: &Request) -> Result<(), StudyError> {
    design.precision.iter().try_for_each(Precision::check)?;
    require((0.5..1.0).contains(&design.confidence), || {
        "the confidence is a percentage from 50 to under 100, such as 95".to_owned()
    })?;
    require(request.decimals <= Some(MOST_DECIMALS), || {
        format!("a table can show {MOST_DECIMALS} decimals at most")
    })?;
    let mut names = HashSet::new();
    match design.outputs.iter().find(|&name| !names.insert(name)) {
        Some(name) => Err(OutputError::Repeated(name.clone()).into()),
        None => Ok(()),
    }
}
