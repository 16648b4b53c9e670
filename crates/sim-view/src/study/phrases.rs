//! Lists and lengths of time, as parts of a sentence.

use sim_analysis::Scenario;
use sim_stats::figure;

/// The most items that a sentence names.
const MOST_NAMED: usize = 8;

/// `a, b and c`, with a count in place of the end of a long list.
pub(crate) fn list(items: impl IntoIterator<Item = String>) -> String {
    let mut items = items.into_iter();
    let mut named: Vec<_> = items.by_ref().take(MOST_NAMED).collect();
    named.extend(Some(items.count()).filter(|&more| more > 0).map(|more| format!("{more} more")));
    match named.split_last() {
        Some((last, rest @ [_, ..])) => format!("{} and {last}", rest.join(", ")),
        _ => named.concat(),
    }
}

/// A stretch of time, with the scenario's unit if it has one.
pub(crate) fn span(time: f64, scenario: &Scenario) -> String {
    let unit = scenario.time_unit.as_ref().map(|unit| format!(" {unit}"));
    figure(time) + &unit.unwrap_or_default()
}
