//! Many runs of a model.

mod decisions;
mod untyped;

use std::fmt;
use std::panic::Location;

use serde::Serialize;
use serde::de::DeserializeOwned;
use sim_analysis::{Direction, Goal, Label, Precision, Reader};
use sim_core::ProcessOutput;
use sim_stats::{Report, Statistic};
use sim_view::Results;

use crate::model::{OwnOutput, Start};
use crate::parameters::Assignment;
use crate::plan::Plan;
use crate::request::{Method, Request};
use crate::runner::Runner;
use crate::strategy::{self, InMemory};
use crate::sweep::Sweep;
use crate::{Simulation, StudyError};

type Change<P> = Box<dyn Fn(&mut P) + Send + Sync>;

/// Runs a model many times on all cores, and compares scenarios.
///
/// The model is an `async fn` of its parameters, which are a struct that derives `Clone`,
/// `Serialize` and `Deserialize`, or `()`. A run gets what serde reads back from them, so a
/// `#[serde(skip)]` field has its default.
///
/// ```
/// # use sim_core::*;
/// # use sim_random::*;
/// # use sim_study::*;
/// # use sim_sync::*;
/// #[derive(Clone, serde::Serialize, serde::Deserialize)]
/// struct Params {
///     clerks: usize,
/// }
///
/// async fn bank(params: Params) {
///     let clerks = Resource::new("clerks", params.clerks);
///     let service = Random::new("service", Exponential::mean(0.7));
///     Arrivals::gaps("customers", Exponential::mean(1.0))
///         .spawn(async move || clerks.serve(&service).await);
/// }
///
/// let results = Study::new(bank, Params { clerks: 1 })
///     .simulation(|_| Simulation::new().until(100.0))
///     .replications(10)
///     .sweep("clerks", "1..=2")
///     .minimize("clerks.wait.mean")
///     .run()?;
/// let gain = results.scenario("clerks=2").unwrap().difference("clerks.wait.mean").unwrap();
/// assert!(gain.mean < 0.0);
/// println!("{results}");
/// # Ok::<(), StudyError>(())
/// ```
#[must_use = "a study does nothing until it is run"]
pub struct Study<P> {
    model: Box<dyn Start<P>>,
    /// Where the study was made, which traces cite for the first process.
    location: &'static Location<'static>,
    defaults: P,
    simulation: Box<dyn Fn(&P) -> Simulation + Send + Sync>,
    scenarios: Vec<(String, Change<P>)>,
    outputs: Vec<OwnOutput>,
    pub(crate) request: Request,
}

impl<P: Clone + Send + Sync + Serialize + DeserializeOwned + 'static> Study<P> {
    /// A study of 30 replications of `model`, whose future need not be `Send`.
    #[track_caller]
    pub fn new<O: ProcessOutput>(
        model: impl AsyncFn(P) -> O + Send + Sync + 'static,
        defaults: P,
    ) -> Self {
        Self {
            model: Box::new(model),
            location: Location::caller(),
            defaults,
            simulation: Box::new(|_| Simulation::new()),
            scenarios: Vec::new(),
            outputs: Vec::new(),
            request: Request::default(),
        }
    }

    /// Gives each scenario's runs their warm-up, end and other settings.
    pub fn simulation(self, simulation: impl Fn(&P) -> Simulation + Send + Sync + 'static) -> Self {
        Self { simulation: Box::new(simulation), ..self }
    }

    fn with(mut self, change: impl FnOnce(&mut Request)) -> Self {
        change(&mut self.request);
        self
    }

    /// Sets the replications of each scenario or, with a precision, the fewest.
    pub fn replications(self, count: u64) -> Self {
        self.with(|it| it.method = Some(Method::Replications(count)))
    }

    /// Takes the intervals from this many batches of one long run, in place of replications.
    pub fn batches(self, count: usize) -> Self {
        self.with(|it| it.method = Some(Method::Batches(count)))
    }

    /// Adds replications until this precision, and any others, are reached in every scenario.
    pub fn precision(self, precision: Precision) -> Self {
        self.with(|it| it.precision.push(precision))
    }

    /// Sets the most replications that a precision may take, in place of 10,000.
    pub fn max_replications(self, count: u64) -> Self {
        self.with(|it| it.max_replications = Some(count))
    }

    /// Sets the seed, in place of the simulation's.
    pub fn seed(self, seed: u64) -> Self {
        self.with(|it| it.seed = Some(seed))
    }

    /// Sets the number of threads, in place of one for each core. It changes no result.
    pub fn threads(self, count: usize) -> Self {
        self.with(|it| it.threads = Some(count))
    }

    /// Turns off, or on again, the check that the study repeats, for a model that cannot, such as
    /// one that gives a solver a time limit. Saved runs are then trusted as they are.
    ///
    /// A model that only writes something of its own can keep the check, and ask
    /// [`is_rerun`](crate::is_rerun).
    pub fn check_repeats(self, check: bool) -> Self {
        self.with(|it| it.is_unchecked = !check)
    }

    /// Sets the confidence of the intervals as a percentage, in place of 95.
    pub fn confidence(self, percent: f64) -> Self {
        self.with(|it| it.confidence = Some(percent))
    }

    /// Says that the real system starts and ends as the run does, like a shop's day. The study
    /// then looks for no warm-up, and does not warn of queues that grow.
    pub fn terminating(self) -> Self {
        self.with(|it| it.terminating = true)
    }

    /// Gives each scenario its own random numbers, in place of common ones.
    pub fn independent(self) -> Self {
        self.with(|it| it.independent = true)
    }

    /// Adds an output that is worked out from each run's report. `None` or NaN leaves that run out.
    pub fn output(
        mut self,
        name: impl Into<String>,
        value: impl Fn(&Report) -> Option<f64> + Send + Sync + 'static,
    ) -> Self {
        self.outputs.push(OwnOutput { name: name.into(), value: Box::new(value) });
        self
    }

    /// Adds to the outputs that the table shows, in order. `--all` shows the rest.
    pub fn lead(self, outputs: impl IntoIterator<Item: Into<String>>) -> Self {
        self.with(|it| it.lead.extend(outputs.into_iter().map(Into::into)))
    }

    /// Gives an output, a thing or a parameter its name in the report, and an output its unit.
    pub fn label(self, name: impl Into<String>, label: impl Into<Label>) -> Self {
        self.with(|it| _ = it.labels.insert(name.into(), label.into()))
    }

    /// Also keeps this statistic of every measure that can have it. That is done unasked for one
    /// that a goal, a requirement, a precision or [`lead`](Self::lead) names, as in `desk.wait.p92`.
    pub fn statistic(self, statistic: Statistic) -> Self {
        self.with(|it| it.extras.add(statistic))
    }

    /// Also keeps `at_N`, `over_N` and `full_at_N` for each whole value that a `level`, such as
    /// `ward.length`, reaches.
    pub fn distribution(self, level: impl Into<String>) -> Self {
        self.with(|it| it.extras.distributions.push(level.into()))
    }

    /// Shows this many decimals in the table, in place of those that each interval supports.
    pub fn decimals(self, decimals: usize) -> Self {
        self.with(|it| it.decimals = Some(decimals))
    }

    /// Changes a parameter for every scenario, as `--set KEY=VALUE` does.
    pub fn set(self, key: &str, value: impl fmt::Display) -> Self {
        let assignment = Assignment::text(key, &value.to_string(), format!("set {key}={value}"));
        self.with(|it| it.assignments.push(assignment))
    }

    /// Adds a scenario. The first is the one that the others are compared with.
    pub fn scenario(
        mut self,
        name: impl Into<String>,
        change: impl Fn(&mut P) + Send + Sync + 'static,
    ) -> Self {
        self.scenarios.push((name.into(), Box::new(change)));
        self
    }

    /// Makes a scenario for each of `values`, such as `1..=5`, `0.5..=2:0.25` or `a,b,c`, crossed
    /// with the other sweeps and scenarios.
    pub fn sweep(self, key: &str, values: &str) -> Self {
        self.with(|it| it.sweeps.push(Sweep::new("sweep", key, values)))
    }

    /// Says that the best scenario has the least of this output, or of a sum of outputs and
    /// parameters such as `3*doctors + nurses`.
    pub fn minimize(self, output: impl Into<String>) -> Self {
        self.with(|it| {
            it.goal = Some(Goal { output: output.into(), direction: Direction::Minimize })
        })
    }

    /// Says that the best scenario has the most of this output or sum.
    pub fn maximize(self, output: impl Into<String>) -> Self {
        self.with(|it| {
            it.goal = Some(Goal { output: output.into(), direction: Direction::Maximize })
        })
    }

    /// Checks every scenario, and runs the study.
    ///
    /// A study of more than 20 runs does a few of them twice, and fails if their outputs differ.
    pub fn run(&self) -> Result<Results, StudyError> {
        let plan = Plan::new(self, &self.request)?;
        let analysis =
            strategy::conduct(&Runner::new(&plan, &self.request)?, &mut InMemory)?.analysis;
        Ok(Results::new(analysis, self.request.decimals))
    }

    /// Runs one replication of one scenario again, on this thread. A lone scenario is `base`,
    /// and one that a search made is named after its values, as in `r=3, q=4`.
    pub fn replay(&self, scenario: &str, replication: u64) -> Result<Report, StudyError> {
        let plan = Plan::new(self, &self.request)?.with_scenario(Some(scenario))?;
        Ok(plan.run(plan.job(Some(scenario), replication)?, &mut Reader::default())?.0)
    }
}

impl<P> fmt::Debug for Study<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Study").field("request", &self.request).finish_non_exhaustive()
    }
}
