//! The flags that every study has.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::Parser;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use sim_analysis::{Direction, Goal, Precision};
use sim_core::{Period, TimeError, ToWhen, When};
use sim_stats::{Extras, Statistic};

use super::decisions::{DecisionArgs, WarmUp};
use super::inputs;
use super::saved::Hashes;
use crate::StudyError;
use crate::model::Model;
use crate::parameters::{Assignment, holds};
use crate::plan::{DEFAULT_REPLICATIONS, FIRST_ROUND};
use crate::request::{Method, Request};
use crate::sweep::Sweep;

/// The flags that say what a study is. Each overrides the model's code.
#[derive(Clone, Debug, Parser)]
#[command(about = None, long_about = None, next_help_heading = "Runs")]
pub(crate) struct StudyArgs {
    /// Replications of each scenario; with --precision or --indifference, the fewest
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    replications: Option<u64>,
    /// Add replications until the half-width is this small, as in 5%, 0.1 or OUTPUT=5%
    #[arg(long, value_name = "[OUTPUT=]SIZE")]
    precision: Vec<Precision>,
    /// The most replications that --precision or --indifference may take [default: 10000]
    #[arg(long, value_name = "N")]
    max_replications: Option<u64>,
    /// Use N batches of one long run in place of replications
    #[arg(long, value_name = "N", conflicts_with_all = ["replications", "precision"])]
    batches: Option<usize>,
    /// The seed of the random numbers
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    seed: Option<u64>,
    /// The date of time 0, as in 2027-01-04 or "2027-01-04 06:00"
    #[arg(long, value_name = "DATE", value_parser = date)]
    starts: Option<When>,
    /// Start the statistics at this model time, length (4w) or date; `auto` lengthens it and the run until they settle
    #[arg(long, value_name = "TIME", allow_negative_numbers = true)]
    warm_up: Option<WarmUp>,
    /// End each run at this model time, length (52w) or date, which includes the warm-up
    #[arg(long, value_name = "TIME", allow_negative_numbers = true)]
    until: Option<When>,
    /// Also give every output for each period, as in NAME[Mon]; may be repeated
    #[arg(long, value_name = "PERIOD", value_delimiter = ',', value_parser = period())]
    by: Vec<Period>,
    /// Also keep these statistics of every measure, as in p92,p99.9,over_10. An output's name in another flag does the same
    #[arg(long, value_name = "STATISTICS", value_delimiter = ',', value_parser = statistic)]
    statistics: Vec<Statistic>,
    /// Also keep the share of time at each value of this level, as in ward.length
    #[arg(long, value_name = "LEVEL")]
    distribution: Vec<String>,
    /// Run replications in antithetic pairs
    #[arg(long)]
    antithetic: bool,
    /// The confidence of the intervals [default: 95%]
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    confidence: Option<f64>,
    /// Threads to run on, which changes no result [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<usize>,

    /// Change the parameters that this TOML file has; --set comes after it
    #[arg(long, value_name = "FILE", help_heading = "Scenarios")]
    params: Vec<PathBuf>,
    /// A CSV or XLSX table with a column `scenario` of names, and a column for each parameter
    #[arg(long, value_name = "FILE", help_heading = "Scenarios")]
    scenarios: Option<PathBuf>,
    /// Change a parameter, as in clerks=3, triage.units=2 or "service=exponential(mean=4)"
    #[arg(long, value_name = "KEY=VALUE", value_parser = pair, help_heading = "Scenarios")]
    set: Vec<(String, String)>,
    /// A scenario for each value, as in KEY=1..=5, KEY=0.5..=2:0.25 or KEY=a,b,c; crossed if repeated
    #[arg(long, value_name = "KEY=VALUES", value_parser = pair, help_heading = "Scenarios")]
    sweep: Vec<(String, String)>,
    /// Name the scenarios that could have the least of this output, or of a sum such as "3*doctors + nurses"
    #[arg(long, value_name = "GOAL", conflicts_with = "maximize", help_heading = "Decisions")]
    minimize: Option<String>,
    /// Name the scenarios that could have the most of this output or sum
    #[arg(long, value_name = "GOAL", help_heading = "Decisions")]
    maximize: Option<String>,
    /// Give each scenario its own random numbers, in place of common ones
    #[arg(long, help_heading = "Scenarios")]
    independent: bool,
    #[command(flatten)]
    decisions: DecisionArgs,
}

pub(super) fn pair(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').ok_or("expected KEY=VALUE")?;
    Ok((key.trim().to_owned(), value.to_owned()))
}

fn date(text: &str) -> Result<When, TimeError> {
    text.to_date_time().map(When::Date)
}

fn period() -> impl TypedValueParser<Value = Period> {
    let names = PossibleValuesParser::new(Period::ALL.map(Period::as_str));
    names.try_map(|name| Period::parse(&name).ok_or("it is no period"))
}

fn statistic(text: &str) -> Result<Statistic, &'static str> {
    Statistic::parse(text.trim()).ok_or(
        "expected a percentile such as p92 or p99.9, or at_N, over_N or full_at_N for a whole N",
    )
}

fn percent(text: &str) -> Result<f64, std::num::ParseFloatError> {
    text.trim_end_matches('%').parse()
}

/// `KEY=VALUE` for each pair.
pub(super) fn pairs(pairs: &[(String, String)]) -> Vec<String> {
    pairs.iter().map(|(key, value)| format!("{key}={value}")).collect()
}

pub(super) fn switch(name: &str, is_on: bool) -> Vec<OsString> {
    Vec::from_iter(is_on.then(|| name.into()))
}

/// `--name=value` for each value. In this form a value can start with a dash.
pub(crate) fn flags(name: &str, values: impl IntoIterator<Item: ToString>) -> Vec<OsString> {
    values.into_iter().map(|value| format!("--{name}={}", value.to_string()).into()).collect()
}

impl StudyArgs {
    /// These flags, with these `statistics` and those that `names` of outputs need.
    pub(crate) fn keeping(&self, statistics: &[Statistic], names: &[String]) -> Self {
        let mut extras = Extras::default();
        self.statistics.iter().chain(statistics).for_each(|&statistic| extras.add(statistic));
        names.iter().for_each(|name| extras.add_named_in(name));
        Self { statistics: extras.statistics, ..self.clone() }
    }

    /// What the code asked for, with these flags on top. It gives the files that they name.
    pub(crate) fn apply(
        &self,
        model: &dyn Model,
        request: &mut Request,
    ) -> Result<Hashes, StudyError> {
        if let (Some(fewest), Some(most)) = (self.replications, self.max_replications)
            && fewest > most
        {
            let fault = format!("--replications {fewest} is above the cap of {most}");
            return Err(StudyError::Setting(fault));
        }
        self.decisions.apply(request);
        if self.scenarios.is_some() || !self.sweep.is_empty() {
            self.decisions.yield_to_scenarios(request);
        }
        if self.replications.is_some() || self.batches.is_some() || !self.precision.is_empty() {
            // A budget in the code would decide the counts in place of these flags.
            (request.search, request.uncertain) = Default::default();
            request.budget = self.decisions.budget;
            request.indifference.take_if(|_| self.replications.is_none());
        }
        let files = inputs::read(&self.params, self.scenarios.as_deref(), model, request)?;
        let set = self.set.iter();
        let set =
            set.map(|(key, value)| Assignment::text(key, value, format!("--set {key}={value}")));
        request.assignments.extend(set);
        if !self.sweep.is_empty() {
            request.sweeps =
                self.sweep.iter().map(|it| Sweep::new("--sweep", &it.0, &it.1)).collect();
        } else {
            // A value on the command line must not be lost to a sweep in the code.
            request.sweeps.retain(|it| !self.set.iter().any(|set| holds(&it.key, &set.0)));
        }

        let method =
            self.replications.map(Method::Replications).or(self.batches.map(Method::Batches));
        // A count on the command line is the count, and a precision there needs replications.
        if !self.precision.is_empty() || method.is_some() && self.max_replications.is_none() {
            request.precision.clone_from(&self.precision);
            request.max_replications.take_if(|_| self.precision.is_empty());
        }
        // A large count in the code would leave such a precision nothing to decide.
        let start = (!self.precision.is_empty()).then_some(match request.method {
            Some(Method::Replications(count)) => count.min(DEFAULT_REPLICATIONS),
            _ => DEFAULT_REPLICATIONS,
        });
        let start = start.or(self.decisions.indifference.map(|_| FIRST_ROUND));
        request.method = method.or(start.map(Method::Replications)).or(request.method);
        request.max_replications = self.max_replications.or(request.max_replications);
        request.seed = self.seed.or(request.seed);
        match self.warm_up {
            Some(WarmUp::Time(time)) => {
                (request.warm_up, request.auto_warm_up) = (Some(time), false)
            }
            Some(WarmUp::Auto) => request.auto_warm_up = true,
            None => {}
        }
        request.until = self.until.or(request.until);
        request.starts = self.starts;
        request.periods.clone_from(&self.by);
        self.statistics.iter().for_each(|&statistic| request.extras.add(statistic));
        request.extras.distributions.extend_from_slice(&self.distribution);
        request.confidence = self.confidence.or(request.confidence);
        request.threads = self.threads.or(request.threads);
        request.antithetic |= self.antithetic;
        request.independent |= self.independent;
        let goals = [(&self.minimize, Direction::Minimize), (&self.maximize, Direction::Maximize)];
        for (output, direction) in goals {
            let goal = output.clone().map(|output| Goal { output, direction });
            request.goal = goal.or(request.goal.take());
        }
        Ok(files)
    }

    /// These flags, to be given to the program again.
    pub(crate) fn to_args(&self) -> Vec<OsString> {
        let all = [
            flags("replications", self.replications),
            flags("precision", &self.precision),
            flags("max-replications", self.max_replications),
            flags("batches", self.batches),
            flags("seed", self.seed),
            flags("warm-up", self.warm_up),
            flags("until", self.until),
            flags("starts", self.starts),
            flags("by", self.by.iter().map(|period| period.as_str())),
            flags("statistics", self.statistics.iter().map(|statistic| statistic.as_str())),
            flags("distribution", &self.distribution),
            switch("--antithetic", self.antithetic),
            flags("confidence", self.confidence),
            flags("threads", self.threads),
            flags("params", self.params.iter().map(|path| path.display())),
            flags("scenarios", self.scenarios.iter().map(|path| path.display())),
            flags("set", pairs(&self.set)),
            flags("sweep", pairs(&self.sweep)),
            flags("minimize", &self.minimize),
            flags("maximize", &self.maximize),
            switch("--independent", self.independent),
            self.decisions.to_args(),
        ];
        all.concat()
    }
}
