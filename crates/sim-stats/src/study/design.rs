//! What a study runs and what it asks of the results.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::Precision;

/// All that analysis needs to know about a study. It needs neither the model nor its types.
///
#[doc = example!(
    "let results = bank.confidence(90.0).run()?;"
    "assert_eq!(results.design().confidence, 0.9);"
)]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Design {
    /// The parameters that every scenario starts from.
    pub parameters: Value,
    /// At least one. The others are compared with the first.
    pub scenarios: Vec<Scenario>,
    /// The replications of each scenario or, with a precision, the fewest.
    pub replications: u64,
    /// The most replications of each scenario, which only a precision makes more than the fewest.
    pub max_replications: u64,
    /// How many batches each scenario's one run is split into, for batch means.
    pub batches: Option<usize>,
    /// Whether replications come in antithetic pairs, each of which is one observation.
    pub antithetic: bool,
    /// Whether each scenario has its own random numbers.
    pub independent: bool,
    /// Whether the system really starts and ends as the run does, and so has no long run.
    pub terminating: bool,
    /// The confidence of every interval, such as 0.95.
    pub confidence: f64,
    /// The half-widths to add replications for.
    pub precision: Vec<Precision>,
    /// What makes a scenario the best.
    pub goal: Option<Goal>,
    /// The names of the model's own outputs.
    pub outputs: Vec<String>,
    /// The outputs that lead the table, if the model chose them.
    pub lead: Vec<String>,
    /// The decimals that the table shows, if not those that each interval supports.
    pub decimals: Option<usize>,
    /// The rules by which runs become estimates: [`RULES`](Self::RULES), or those that a study was
    /// saved under. Under 0, a precision stops at the first interval that is narrow enough, and an
    /// antithetic pair with one value counts as much as one with two.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub rules: u32,
}

/// A saved design without the field must keep its hash.
fn is_zero(rules: &u32) -> bool {
    *rules == 0
}

/// One of the options that a study compares.
///
#[doc = example!(
    "let results = bank.sweep(\"clerks\", \"1,2\").run()?;"
    "assert_eq!(results.at(1).design().changes[\"clerks\"], 2);"
)]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scenario {
    /// Its name, which no other has.
    pub name: String,
    /// The parameters that differ from the design's, by dotted key.
    pub changes: Map<String, Value>,
    /// The seed of its runs.
    pub seed: u64,
    /// When its statistics start.
    pub warm_up: f64,
    /// When its runs end, unless at their last event.
    pub until: Option<f64>,
    /// The name of its unit of time.
    pub time_unit: Option<String>,
}

/// The output that decides which scenario is best.
///
#[doc = example!(
    "let results = bank.minimize(\"clerks.wait.mean\").run()?;"
    "assert_eq!(results.design().goal.as_ref().unwrap().output, \"clerks.wait.mean\");"
)]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Goal {
    /// The output's name.
    pub output: String,
    /// Whether less or more is better.
    pub direction: Direction,
}

/// Which way an output is better.
///
#[doc = example!(
    "let results = bank.maximize(\"clerks.utilization\").run()?;"
    "assert_eq!(results.design().goal.as_ref().unwrap().direction, Direction::Maximize);"
)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    /// Less is better.
    Minimize,
    /// More is better.
    Maximize,
}

/// One run of a study.
///
#[doc = example!(
    "let samples = Samples::new(bank.run()?.design().clone());"
    "assert_eq!(samples.remaining()[0], Job { scenario: 0, replication: 1 });"
)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Job {
    /// The scenario's place in the design, from 0.
    pub scenario: usize,
    /// The replication, from 1.
    pub replication: u64,
}

impl Design {
    /// The [`rules`](Self::rules) of a new study.
    pub const RULES: u32 = 1;

    /// How many replications make one independent observation.
    pub(super) fn group(&self) -> usize {
        1 + usize::from(self.antithetic)
    }

    /// How many values an output has after this many replications.
    pub(super) fn rows(&self, replications: u64) -> usize {
        replications as usize * self.batches.unwrap_or(1)
    }

    /// The greatest chance of an event that `n` observations may miss, at the study's confidence.
    pub(super) fn rare_chance(&self, n: usize) -> f64 {
        1.0 - (1.0 - self.confidence).powf(1.0 / n as f64)
    }

    /// The chance that is left outside an interval, on each side.
    pub(super) fn tail(&self) -> f64 {
        (1.0 - self.confidence) / 2.0
    }
}
