//! What is asked of a study, first by its code and then by its command line. Nothing is checked yet.

use std::collections::BTreeMap;
use std::path::PathBuf;

use sim_analysis::{Goal, Label, Precision};
use sim_core::{Period, When};
use sim_stats::Extras;

use crate::parameters::Assignment;
use crate::sweep::Sweep;

#[derive(Clone, Debug, Default)]
pub(crate) struct Request {
    /// Changes to the defaults, for every scenario. A later one wins.
    pub(crate) assignments: Vec<Assignment>,
    /// Scenarios in place of those in the code.
    pub(crate) scenarios: Option<Vec<Variant>>,
    pub(crate) sweeps: Vec<Sweep>,
    pub(crate) method: Option<Method>,
    pub(crate) max_replications: Option<u64>,
    pub(crate) precision: Vec<Precision>,
    pub(crate) seed: Option<u64>,
    pub(crate) starts: Option<When>,
    pub(crate) warm_up: Option<When>,
    pub(crate) until: Option<When>,
    /// Periods in place of those in the code.
    pub(crate) periods: Vec<Period>,
    pub(crate) extras: Extras,
    /// Whether the results are only printed, so that nothing could read a log.
    pub(crate) drops_logs: bool,
    pub(crate) antithetic: bool,
    pub(crate) independent: bool,
    pub(crate) terminating: bool,
    /// In percent.
    pub(crate) confidence: Option<f64>,
    pub(crate) goal: Option<Goal>,
    pub(crate) requirements: Vec<String>,
    pub(crate) indifference: Option<f64>,
    /// Each parameter to search, with its range.
    pub(crate) search: Vec<Sweep>,
    pub(crate) budget: Option<u64>,
    /// Each parameter to vary, with the size of its change.
    pub(crate) varied: Vec<Sweep>,
    /// Each uncertain parameter, with its distribution.
    pub(crate) uncertain: Vec<Sweep>,
    /// The file of observed figures.
    pub(crate) history: Option<PathBuf>,
    pub(crate) auto_warm_up: bool,
    pub(crate) control_variates: bool,
    pub(crate) lead: Vec<String>,
    pub(crate) labels: BTreeMap<String, Label>,
    pub(crate) decimals: Option<usize>,
    pub(crate) threads: Option<usize>,
    /// Whether no replication is run again to check that the study repeats.
    pub(crate) is_unchecked: bool,
}

impl Request {
    /// Whether the study makes scenarios of its own, by changing its first.
    pub(crate) fn makes_scenarios(&self) -> bool {
        !(self.search.is_empty() && self.varied.is_empty() && self.uncertain.is_empty())
    }
}

/// Where a study's independent observations come from.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Method {
    Replications(u64),
    /// Of one run.
    Batches(usize),
}

/// A scenario, as changes to the parameters.
#[derive(Clone, Debug, Default)]
pub(crate) struct Variant {
    pub(crate) name: String,
    pub(crate) assignments: Vec<Assignment>,
    /// Where it was written, which starts the message of an error.
    pub(crate) origin: String,
}
