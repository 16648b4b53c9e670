//! What it takes to repeat the study.

use serde::Serialize;
use serde_json::Value;

use super::scenarios::chosen;
use super::sweep::typed;
use crate::Results;
use crate::clip::{clip, clip_to};
use crate::study::phrases::span;

const MOST_SCENARIOS: usize = 25;
const MOST_FACTS: usize = 100;
const MOST_LETTERS: usize = 400;
const MOST_COMMAND_LETTERS: usize = 20_000;

#[derive(Serialize)]
pub(super) struct Record {
    command: Option<String>,
    facts: Vec<(String, String)>,
    parameters: Vec<(String, String)>,
    scenarios: Vec<(String, String)>,
}

/// Each parameter under `key` by its dotted key, with its value.
fn leaves(key: &str, value: &Value) -> Vec<(String, String)> {
    let dot = if key.is_empty() { "" } else { "." };
    match value {
        Value::Object(parts) => {
            parts.iter().flat_map(|(part, it)| leaves(&format!("{key}{dot}{part}"), it)).collect()
        }
        Value::Null if key.is_empty() => Vec::new(),
        _ => vec![(key.to_owned(), typed(value))],
    }
}

/// The first few of some named values, and a count of the rest.
fn listed<N: AsRef<str>>(
    items: impl Iterator<Item = (N, String)>,
    all: usize,
    most: usize,
) -> Vec<(String, String)> {
    let shown =
        items.take(most).map(|(name, it)| (clip(name.as_ref()), clip_to(&it, MOST_LETTERS)));
    shown
        .chain((all > most).then(|| ("…".to_owned(), format!("and {} more", all - most))))
        .collect()
}

impl Record {
    pub(super) fn of(results: &Results, command: Option<&str>, facts: &[(String, String)]) -> Self {
        let (first, design) = (results.at(0), results.design());
        let changes = |at: usize| {
            let scenario = &design.scenarios[at];
            let changes = scenario.changes.iter().map(|(key, it)| format!("{key} = {}", typed(it)));
            let seed =
                (scenario.seed != first.design().seed).then(|| format!("seed {}", scenario.seed));
            let changes = Vec::from_iter(changes.chain(seed)).join(", ");
            (&scenario.name, if changes.is_empty() { "no change".to_owned() } else { changes })
        };
        let count = design.scenarios.len();
        let scenarios = chosen(results, MOST_SCENARIOS).into_iter().filter(|_| count > 1);
        let parameters = leaves("", &design.parameters);
        let end = first.design().until.map(|until| span(until, first.design()));
        let own = [
            ("Seed", first.design().seed.to_string()),
            ("Replications", results.replications().to_string()),
            ("Warm-up", span(first.design().warm_up, first.design())),
            ("End of a run", end.unwrap_or("its last event".to_owned())),
        ];
        let own = own.map(|(name, value)| (name.to_owned(), value));
        Self {
            command: command.map(|command| clip_to(command, MOST_COMMAND_LETTERS)),
            facts: listed(own.iter().chain(facts).cloned(), own.len() + facts.len(), MOST_FACTS),
            parameters: listed(parameters.iter().cloned(), parameters.len(), MOST_FACTS),
            scenarios: listed(scenarios.map(changes), count, MOST_SCENARIOS),
        }
    }
}
