//! A study's scenarios and replications, checked before anything runs.

mod design;
mod maker;

use std::collections::HashSet;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;

use sim_analysis::{Design, Job, Reader, Replication, Scenario, nearest};
use sim_core::RunError;
use sim_random::Controls;
use sim_stats::{Report, Running};
use sim_table::Files;

#[cfg(feature = "cli")]
pub(crate) use self::design::MOST_DECIMALS;
pub(crate) use self::design::{DEFAULT_REPLICATIONS, FIRST_ROUND, MOST_RUNS};
pub(crate) use self::maker::{Made, Maker, name_of};
use crate::model::{Case, Model, OwnOutput};
use crate::parameters::{ParameterError, assign, split};
use crate::request::Request;
use crate::scenarios::each_scenario;
use crate::{Failure, FailureCause, Simulation, StudyError, questions};

/// The replications of every stage are below this.
const LAST_REPLICATION: u64 = 1 << 32;

#[derive(Clone)]
pub(crate) struct Plan<'a> {
    design: Design,
    cases: Vec<(Arc<dyn Case + 'a>, Simulation)>,
    maker: Arc<Maker<'a>>,
    files: Files,
}

pub(crate) fn require(holds: bool, fault: impl FnOnce() -> String) -> Result<(), StudyError> {
    if holds { Ok(()) } else { Err(StudyError::Setting(fault())) }
}

impl<'a> Plan<'a> {
    pub(crate) fn new(model: &'a dyn Model, request: &Request) -> Result<Self, StudyError> {
        let files = Files::default();
        files.enter(|| Self::checked(model, request, files.clone()))
    }

    fn checked(model: &'a dyn Model, request: &Request, files: Files) -> Result<Self, StudyError> {
        const DEFAULTS: &str = "the default parameters";
        let defaults = model
            .defaults()
            .map_err(|error| ParameterError { origin: DEFAULTS.to_owned(), fault: error.into() })?;
        let assignments = Vec::from_iter(&request.assignments);
        let (_, base) = assign(&defaults, &assignments, DEFAULTS, |tree| model.case(tree))?;
        let history = questions::history(request)?;
        let needs_dates = history.iter().any(|it| questions::is_dated(&it.output));
        let mut maker = Maker::new(model, request, &base, needs_dates);

        let (mut made, mut names) = (Vec::new(), HashSet::new());
        each_scenario(model, request, &base, |name, origin, start, assignments| {
            if !names.insert(name.clone()) {
                return Err(StudyError::RepeatedScenario { origin: origin.to_owned(), name });
            }
            let (scenario, parameters) = maker.make(name, origin, start, assignments)?;
            if made.is_empty() {
                maker.first = parameters;
            }
            made.push(scenario);
            Ok(())
        })?;
        let questions = questions::of(request, history, &maker, &base, &mut made)?;
        let (scenarios, cases): (Vec<_>, Vec<_>) = made.into_iter().unzip();

        let method = |it: &Simulation| (it.settings().batches, it.settings().antithetic);
        let (batches, antithetic) = method(&cases[0].1);
        require(cases.iter().all(|case| method(&case.1) == (batches, antithetic)), || {
            "`batches` and `antithetic` must be the same in every scenario".to_owned()
        })?;
        let mut design = Design {
            parameters: base.to_json(),
            batches,
            antithetic,
            independent: request.independent,
            terminating: request.terminating,
            confidence: request.confidence.unwrap_or(95.0) / 100.0,
            precision: request.precision.clone(),
            goal: request.goal.clone(),
            outputs: model.outputs().iter().map(|output| output.name.clone()).collect(),
            key_outputs: request.lead.clone(),
            labels: request.labels.clone(),
            drops_logs: request.drops_logs,
            questions,
            ..Design::new(scenarios)
        };
        design::complete(&mut design, request)?;
        Ok(Self { design, cases, maker: Arc::new(maker), files })
    }

    /// A stage of this study with other scenarios, which `make` may take from this plan or make.
    pub(crate) fn stage(
        &self,
        make: impl FnOnce(&Maker<'a>) -> Result<Vec<Made<'a>>, StudyError>,
        change: impl FnOnce(&mut Design),
    ) -> Result<Self, StudyError> {
        let (scenarios, cases) = self.files.enter(|| make(&self.maker))?.into_iter().unzip();
        let mut design = Design { scenarios, ..self.design.clone() };
        change(&mut design);
        Ok(Self { design, cases, maker: self.maker.clone(), files: self.files.clone() })
    }

    /// One of its scenarios, for another stage.
    pub(crate) fn made(&self, place: usize) -> Made<'a> {
        (self.design.scenarios[place].clone(), self.cases[place].clone())
    }

    /// This plan or, if `name` is one that a stage gives to the values that it tries, a plan of that.
    pub(crate) fn with_scenario(self, name: Option<&str>) -> Result<Self, StudyError> {
        let Design { questions, scenarios, .. } = &self.design;
        let pairs = split(name.unwrap_or_default()).into_iter().map(|it| it.split_once('='));
        let values: Option<Vec<_>> = pairs.map(|it| Some((it?.0, it?.1.to_owned()))).collect();
        let is_new = !(questions.search.is_empty() && questions.uncertain.is_empty())
            && name.is_some_and(|name| name != scenarios[0].name);
        match values.filter(|_| is_new) {
            Some(values) => self.stage(|maker| Ok(vec![maker.changed(&values, None)?]), |_| {}),
            None => Ok(self),
        }
    }

    /// The files that the model has read. Runs within [`Files::enter`] do not read them again.
    pub(crate) fn files(&self) -> &Files {
        &self.files
    }

    pub(crate) fn design(&self) -> &Design {
        &self.design
    }

    /// One replication of the scenario called `name`, or else of the first.
    pub(crate) fn job(&self, name: Option<&str>, replication: u64) -> Result<Job, StudyError> {
        require((1..LAST_REPLICATION).contains(&replication), || {
            format!(
                "replications are counted from 1 to under {LAST_REPLICATION}, so there is no {replication}"
            )
        })?;
        let Some(name) = name else { return Ok(Job { scenario: 0, replication }) };
        let names = || self.design.scenarios.iter().map(|scenario| &*scenario.name);
        let scenario = names().position(|it| it == name).ok_or_else(|| {
            let nearest = nearest(name, names()).unwrap_or_default().to_owned();
            StudyError::UnknownScenario { name: name.to_owned(), nearest }
        })?;
        Ok(Job { scenario, replication })
    }

    /// The settings of a job's run.
    pub(crate) fn simulation(&self, job: Job) -> Simulation {
        // MRG32k3a ignores the seed, but every generator heeds the replication. The step is even,
        // which keeps antithetic pairs, and the sum is within a stream's 2^51 sub-streams.
        let skipped = if self.design.independent { (job.scenario as u64) << 32 } else { 0 };
        let mut simulation = self.cases[job.scenario].1.clone();
        let (settings, scenario) =
            (simulation.settings_mut(), &self.design.scenarios[job.scenario]);
        (settings.warm_up, settings.until) = (scenario.warm_up, scenario.until);
        simulation.replication(self.replication(job) + skipped)
    }

    /// The number of a job's replication among those of every stage.
    pub(crate) fn replication(&self, job: Job) -> u64 {
        self.design.scenarios[job.scenario].skipped + job.replication
    }

    /// Sets up a job's run, with its [`simulation`](Self::simulation) or a changed one.
    pub(crate) fn start(&self, job: Job, simulation: &Simulation) -> Result<Running<'_>, RunError> {
        self.cases[job.scenario].0.start(simulation)
    }

    /// Runs a job, and gives its report with what a study keeps of it.
    pub(crate) fn run(
        &self,
        job: Job,
        reader: &mut Reader,
    ) -> Result<(Report, Replication), StudyError> {
        self.finish(job, self.start(job, &self.simulation(job)), reader)
    }

    /// As [`run`](Self::run), for a run that has been started.
    pub(crate) fn finish(
        &self,
        job: Job,
        running: Result<Running<'_>, RunError>,
        reader: &mut Reader,
    ) -> Result<(Report, Replication), StudyError> {
        let run = || {
            let mut running = running?;
            let has_controls = self.design.questions.control_variates;
            let controls = has_controls.then(|| running.enter(Controls::start)).transpose()?;
            let report = running.finish()?;
            if self.design.batches.is_some_and(|batches| report.batches().len() < batches) {
                return Err(FailureCause::Batches(report.batches().len()));
            }
            let own = |report: &Report, values: &mut _| self.own_outputs(report, values);
            let mut replication = reader.read(&self.design, job, &report, own)?;
            replication.detail.controls = controls.map(|it| it.sums()).unwrap_or_default();
            Ok((report, replication))
        };
        run().map_err(|cause| self.failure(job, cause))
    }

    fn own_outputs(&self, report: &Report, values: &mut Vec<f64>) -> Result<(), FailureCause> {
        for OwnOutput { name, value } in self.maker.model.outputs() {
            let failure = |fault| FailureCause::Output { name: name.clone(), fault };
            let value = panic::catch_unwind(AssertUnwindSafe(|| value(report)));
            match value.map_err(|_| failure("panicked"))?.unwrap_or(f64::NAN) {
                // Leaving it out would hide the very worst runs.
                value if value.is_infinite() => return Err(failure("is infinite")),
                value => values.push(value),
            }
        }
        Ok(())
    }

    pub(crate) fn failure(&self, job: Job, cause: impl Into<FailureCause>) -> StudyError {
        let Scenario { name, seed, warm_up, until, .. } = &self.design.scenarios[job.scenario];
        let replication = self.replication(job);
        let length = until.filter(|_| self.design.questions.auto_warm_up).map(|it| (*warm_up, it));
        let at_length =
            length.map(|it| format!(", with a warm-up of {} and an end at {}", it.0, it.1));
        StudyError::Failed(Box::new(Failure {
            scenario: name.clone(),
            seed: *seed,
            replication,
            cause: cause.into(),
            repeat: format!(
                "study.replay({name:?}, {replication}){}",
                at_length.unwrap_or_default()
            ),
            length,
        }))
    }
}
