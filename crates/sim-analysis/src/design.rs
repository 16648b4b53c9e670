//! What a study runs and what it asks of the results.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use sim_core::{Settings, TimeBase, TimeUnit};
use sim_stats::Extras;

use crate::{Label, Precision, Questions};

/// All that analysis needs to know about a study. It needs neither the model nor its types.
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
    /// The outputs that matter most, if the model chose them. A precision is for these, unless it
    /// names another, and so is the check of batches.
    #[serde(rename = "lead")]
    pub key_outputs: Vec<String>,
    /// The rules by which runs become estimates: [`RULES`](Self::RULES), or those that a study was
    /// saved under. Under 0, a precision stops at the first interval that is narrow enough, an
    /// antithetic pair with one value counts as much as one with two, and the interval of a
    /// difference leaves out the rounding of percentiles.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub rules: u32,
    /// What it is asked beyond its estimates and its goal.
    #[serde(default, skip_serializing_if = "Questions::is_empty")]
    pub questions: Questions,
    /// What the report calls outputs, things and parameters, by their names.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub labels: BTreeMap<String, Label>,
    /// The outputs that it keeps of each run beside the usual ones.
    #[serde(default, skip_serializing_if = "Extras::is_empty")]
    pub extras: Extras,
    /// Whether its runs only steer a later stage, and so keep nothing for checks or charts.
    #[serde(skip)]
    pub is_trial: bool,
    /// Whether only the names of its logs are kept, since nothing could read their rows.
    #[serde(skip)]
    pub drops_logs: bool,
}

/// A saved design without the field must keep its hash.
fn is_zero<T: Default + PartialEq>(number: &T) -> bool {
    *number == T::default()
}

/// One of the options that a study compares.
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
    /// The date and time of its time 0.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub starts: Option<String>,
    /// The names of the kinds of period by which its outputs are also given.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub by: Vec<String>,
    /// How many replications come before its first, which gives a stage fresh random numbers.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub skipped: u64,
}

impl Scenario {
    /// A scenario whose runs have these settings, and which changes no parameter.
    pub fn new(name: String, settings: &Settings) -> Self {
        Self {
            name,
            changes: Map::new(),
            seed: settings.seed,
            warm_up: settings.warm_up,
            until: settings.until,
            time_unit: settings.time_unit.map(|unit| unit.name().to_owned()),
            starts: settings.starts.map(|date| date.to_string()),
            by: settings.periods.iter().map(|period| period.as_str().to_owned()).collect(),
            skipped: 0,
        }
    }

    /// What turns its times into dates.
    pub fn time_base(&self) -> TimeBase {
        TimeBase {
            unit: self.time_unit.as_deref().and_then(TimeUnit::parse),
            starts: self.starts.as_ref().and_then(|date| date.parse().ok()),
        }
    }
}

/// What decides which scenario is best.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Goal {
    /// An output's name, or a sum of outputs and parameters such as `3*doctors + nurses`.
    pub output: String,
    /// Whether less or more is better.
    pub direction: Direction,
}

/// Which way an output is better.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    /// Less is better.
    Minimize,
    /// More is better.
    Maximize,
}

/// One run of a study.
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

    /// One run of each scenario, with 95% intervals.
    pub fn new(scenarios: Vec<Scenario>) -> Self {
        Self {
            parameters: Value::Null,
            scenarios,
            replications: 1,
            max_replications: 1,
            batches: None,
            antithetic: false,
            independent: false,
            terminating: false,
            confidence: 0.95,
            precision: Vec::new(),
            goal: None,
            outputs: Vec::new(),
            key_outputs: Vec::new(),
            rules: Self::RULES,
            questions: Questions::default(),
            labels: BTreeMap::new(),
            extras: Extras::default(),
            is_trial: false,
            drops_logs: false,
        }
    }

    /// Whether its runs depend on its results, and so come in rounds.
    pub fn has_rounds(&self) -> bool {
        !self.precision.is_empty() || self.questions.has_stages()
    }

    /// How many replications make one independent observation.
    pub(crate) fn group(&self) -> usize {
        1 + usize::from(self.antithetic)
    }

    /// How many values an output has after this many replications.
    pub(crate) fn rows(&self, replications: u64) -> usize {
        replications as usize * self.batches.unwrap_or(1)
    }

    /// The greatest chance of an event that `n` observations may miss, at the study's confidence.
    pub fn rare_chance(&self, n: usize) -> f64 {
        1.0 - (1.0 - self.confidence).powf(1.0 / n as f64)
    }

    /// The chance that is left outside an interval, on each side.
    pub(crate) fn tail(&self) -> f64 {
        (1.0 - self.confidence) / 2.0
    }
}
