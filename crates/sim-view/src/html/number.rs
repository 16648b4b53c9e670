//! Figures as the page shows them.

use serde::Serialize;
use sim_analysis::{Estimate, Heading, ScenarioResults};
use sim_stats::{Measure, Number as Single, Output, Statistic};

use crate::Results;
use crate::clip::clip;
use crate::study::phrases::grouped;
use crate::study::terms::Term;

pub(super) const UTILIZATION: Output = Output::Number(Single::Utilization);

/// An estimate with the digits that its interval supports.
#[derive(Serialize)]
pub(super) struct Number {
    /// The scenario's place in the design, the output's name and its scale, which find it in the JSON.
    scenario: usize,
    output: String,
    scale: f64,
    mean: String,
    half_width: Option<String>,
    unit: String,
    /// How many values it is from, if some had none.
    n: Option<usize>,
}

impl Number {
    pub(super) fn of(scenario: ScenarioResults<'_>, output: &str, term: &Term) -> Option<Self> {
        let estimate = scenario.get(output)?;
        let (mean, half_width) = term.digits(estimate);
        Some(Self {
            scenario: scenario.place(),
            output: clip(output),
            scale: term.scale,
            n: scenario.values(output).any(|value| value.is_none()).then_some(estimate.n),
            unit: term.unit.clone(),
            mean,
            half_width,
        })
    }
}

/// The estimate of one of a thing's outputs.
pub(super) fn estimate(
    scenario: ScenarioResults<'_>,
    thing: &Heading,
    output: Output,
) -> Option<Estimate> {
    scenario.get(&output.name(&thing.name))
}

/// That estimate with its unit.
pub(super) fn amount(
    results: &Results,
    scenario: ScenarioResults<'_>,
    thing: &Heading,
    output: Output,
) -> Option<String> {
    let name = output.name(&thing.name);
    Some(Term::named(results, &name)?.amount(scenario.get(&name)?))
}

pub(super) const fn mean_of(measure: Measure) -> Output {
    Output::Statistic(measure, Statistic::Mean)
}

/// `value` to two digits.
pub(crate) fn roughly(value: f64) -> String {
    let text = format!("{value:.1e}");
    let plain = text.parse().ok().filter(|it: &f64| *it == 0.0 || (1e-3..1e10).contains(&it.abs()));
    plain.map_or(text, |it| grouped(&it.to_string()))
}

/// A share as a whole percentage, which is never 0 or 100 unless the share is.
pub(super) fn percent(share: f64) -> String {
    match 100.0 * share {
        it if it > 1e-7 && it < 1.0 => "under 1%".to_owned(),
        it if it > 99.0 && it < 100.0 - 1e-7 => "over 99%".to_owned(),
        it => format!("{:.0}%", it.abs()),
    }
}

/// `count` and a noun that takes an s.
pub(super) fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", grouped(&count.to_string()), if count == 1 { "" } else { "s" })
}
