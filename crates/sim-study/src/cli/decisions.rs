//! The flags that ask a study for a decision.

use std::ffi::OsString;
use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use clap::Args;
use sim_core::When;

use super::args::{flags, pair, pairs, switch};
use crate::questions::varied;
use crate::request::{Method, Request};
use crate::sweep::Sweep;

/// What a budget decides for itself.
const COUNTS: [&str; 4] = ["replications", "max_replications", "precision", "batches"];

#[derive(Clone, Debug, Args)]
#[command(about = None, long_about = None, next_help_heading = "Decisions")]
pub(super) struct DecisionArgs {
    /// What a scenario must meet, as in "ward.share_waited<=5%" or "day + night = 12"; can be repeated
    #[arg(long, value_name = "REQUIREMENT", allow_hyphen_values = true)]
    require: Vec<String>,
    /// Run until the best is known, unless it leads by less than this, and drop those that lose
    #[arg(long, value_name = "SIZE", allow_negative_numbers = true, conflicts_with_all = ["precision", "batches"])]
    pub(super) indifference: Option<f64>,
    /// Search for the best value of a parameter, as in doctors=2..=12 or rate=0.5..=4.0; can be repeated
    #[arg(long, value_name = "KEY=RANGE", value_parser = pair, conflicts_with_all = COUNTS)]
    search: Vec<(String, String)>,
    /// The most runs of --search or --uncertain [default: 5000 for a search, else 10000]
    #[arg(long, value_name = "RUNS")]
    pub(super) budget: Option<u64>,
    /// Lower and raise each of these parameters in turn, as in stay.mean,demand=20% or beds=2
    #[arg(long, value_name = "KEYS=SIZE")]
    vary: Vec<String>,
    /// Find this input's share of the variance, as in "demand=triangular(8, 10, 14)"; can be repeated
    #[arg(long, value_name = "KEY=DIST", value_parser = pair, conflicts_with_all = COUNTS)]
    uncertain: Vec<(String, String)>,
    /// Hold the observed figures in this CSV or XLSX table against single runs
    #[arg(long, value_name = "FILE")]
    compare: Option<PathBuf>,
    /// Narrow the intervals, by allowing for the luck of each run's draws
    #[arg(long, help_heading = "Runs")]
    control_variates: bool,
}

impl DecisionArgs {
    fn makes_scenarios(&self) -> bool {
        !(self.search.is_empty() && self.vary.is_empty() && self.uncertain.is_empty())
    }

    /// Puts these flags in the place of what the code asks of the same kind.
    pub(super) fn apply(&self, request: &mut Request) {
        if !self.require.is_empty() {
            request.requirements.clone_from(&self.require);
        }
        if self.makes_scenarios() {
            let sweeps = |flag, pairs: &[(String, String)]| {
                pairs.iter().map(|(key, values)| Sweep::new(flag, key, values)).collect()
            };
            request.search = sweeps("--search", &self.search);
            request.uncertain = sweeps("--uncertain", &self.uncertain);
            request.varied = self.vary.iter().flat_map(|text| varied("--vary", text)).collect();
            request.sweeps.clear();
            if self.search.is_empty() {
                request.indifference = None;
                request.budget.take_if(|_| self.uncertain.is_empty());
            }
        }
        if self.indifference.is_some() || !self.search.is_empty() || !self.uncertain.is_empty() {
            request.precision.clear();
            request.max_replications = None;
            request.method = request.method.filter(|it| matches!(it, Method::Replications(_)));
        }
        request.indifference = self.indifference.or(request.indifference);
        request.budget = self.budget.or(request.budget);
        request.history = self.compare.clone().or(request.history.take());
        request.control_variates |= self.control_variates;
    }

    /// Drops a search or the like in the code, for a command line that lists its scenarios.
    pub(super) fn yield_to_scenarios(&self, request: &mut Request) {
        if !self.makes_scenarios() {
            (request.search, request.varied, request.uncertain) = Default::default();
            request.budget = self.budget;
        }
    }

    /// These flags, to be given to the program again.
    pub(super) fn to_args(&self) -> Vec<OsString> {
        let all = [
            flags("require", &self.require),
            flags("indifference", self.indifference),
            flags("search", pairs(&self.search)),
            flags("budget", self.budget),
            flags("vary", &self.vary),
            flags("uncertain", pairs(&self.uncertain)),
            flags("compare", self.compare.iter().map(|path| path.display())),
            switch("--control-variates", self.control_variates),
        ];
        all.concat()
    }
}

/// The value of `--warm-up`.
#[derive(Clone, Copy, Debug)]
pub(super) enum WarmUp {
    Time(When),
    Auto,
}

impl FromStr for WarmUp {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.eq_ignore_ascii_case("auto") {
            return Ok(Self::Auto);
        }
        text.parse()
            .map(Self::Time)
            .map_err(|error| format!("it is not `auto`, and otherwise {error}"))
    }
}

impl fmt::Display for WarmUp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Time(time) => time.fmt(f),
            Self::Auto => f.write_str("auto"),
        }
    }
}
