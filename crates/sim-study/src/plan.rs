//! A study's scenarios and replications, checked before anything runs.

use std::collections::{HashMap, HashSet};
use std::panic::{self, AssertUnwindSafe};

use sim_analysis::{Design, Job, OutputError, Precision, Reader, Replication, Scenario, nearest};
use sim_core::{RunError, Settings};
use sim_stats::{Report, Running};
use sim_table::Files;

use crate::model::{Case, Model, OwnOutput};
use crate::parameters::{ParameterError, assign};
use crate::request::{Method, Request};
use crate::scenarios::each_scenario;
use crate::{Failure, FailureCause, Simulation, StudyError};

/// Scenarios × replications.
const MOST_RUNS: u64 = 100_000_000;
pub(crate) const DEFAULT_REPLICATIONS: u64 = 30;
const DEFAULT_MAX_REPLICATIONS: u64 = 10_000;
pub(crate) const MOST_DECIMALS: usize = 20;

pub(crate) struct Plan<'a> {
    design: Design,
    cases: Vec<(Box<dyn Case + 'a>, Simulation)>,
    outputs: &'a [OwnOutput],
    files: Files,
}

fn require(holds: bool, fault: impl FnOnce() -> String) -> Result<(), StudyError> {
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
        let base_leaves: HashMap<_, _> = base.leaves().into_iter().collect();

        let (mut cases, mut scenarios, mut names) = (Vec::new(), Vec::new(), HashSet::new());
        each_scenario(model, request, &base, |name, origin, start, assignments| {
            if !names.insert(name.clone()) {
                return Err(StudyError::RepeatedScenario { origin: origin.to_owned(), name });
            }
            let (case, parameters) = assign(start, assignments, origin, |tree| model.case(tree))?;
            let simulation = overridden(case.simulation(), request);
            let settings = simulation.settings();
            let is_empty = settings.warm_up > 0.0 && settings.until == Some(settings.warm_up);
            let empty =
                || "the run would end with its warm-up, so nothing would be measured".into();
            if let Some(fault) = settings.fault().or_else(|| is_empty.then(empty)) {
                let place = if origin.is_empty() { String::new() } else { format!("`{name}`: ") };
                return Err(StudyError::Setting(place + &fault));
            }
            let leaves = parameters.leaves().into_iter();
            let changes = leaves.filter(|(key, value)| base_leaves.get(key) != Some(value));
            let changes = changes.map(|(key, value)| (key, value.to_json())).collect();
            scenarios.push(Scenario { changes, ..Scenario::new(name, settings) });
            cases.push((case, simulation));
            Ok(())
        })?;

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
            ..Design::new(scenarios)
        };
        match batches {
            Some(batches) => check_batches(&design, batches)?,
            None => (design.replications, design.max_replications) = counts(&design, request)?,
        }
        check_outputs(&design, request)?;
        Ok(Self { design, cases, outputs: model.outputs(), files })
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
        require((1..=MOST_RUNS).contains(&replication), || {
            format!("replications are counted from 1 to {MOST_RUNS}, so there is no {replication}")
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
        self.cases[job.scenario].1.clone().replication(job.replication + skipped)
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
            let report = running?.finish()?;
            if self.design.batches.is_some_and(|batches| report.batches().len() < batches) {
                return Err(FailureCause::Batches(report.batches().len()));
            }
            let own = |report: &Report, values: &mut _| self.own_outputs(report, values);
            let replication = reader.read(&self.design, job, &report, own)?;
            Ok((report, replication))
        };
        run().map_err(|cause| self.failure(job, cause))
    }

    fn own_outputs(&self, report: &Report, values: &mut Vec<f64>) -> Result<(), FailureCause> {
        for OwnOutput { name, value } in self.outputs {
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
        let Scenario { name, seed, .. } = &self.design.scenarios[job.scenario];
        StudyError::Failed(Box::new(Failure {
            scenario: name.clone(),
            seed: *seed,
            replication: job.replication,
            cause: cause.into(),
            repeat: format!("study.replay({name:?}, {})", job.replication),
        }))
    }
}

fn overridden(mut simulation: Simulation, request: &Request) -> Simulation {
    let settings = simulation.settings_mut();
    settings.seed = request.seed.unwrap_or(settings.seed);
    settings.warm_up = request.warm_up.unwrap_or(settings.warm_up);
    settings.until = request.until.or(settings.until);
    settings.antithetic |= request.antithetic;
    match request.method {
        Some(Method::Batches(batches)) => settings.batches = Some(batches),
        Some(Method::Replications(_)) => settings.batches = None,
        None => {}
    }
    simulation
}

/// The fewest and the most replications.
fn counts(design: &Design, request: &Request) -> Result<(u64, u64), StudyError> {
    let scenarios = design.scenarios.len() as u64;
    let group = 1 + u64::from(design.antithetic);
    let mut fewest = match request.method {
        Some(Method::Replications(count)) => count,
        _ => DEFAULT_REPLICATIONS,
    };
    require(fewest > 0, || "a study needs at least 1 replication".to_owned())?;
    let mut most = fewest;
    if design.precision.is_empty() {
        require(request.max_replications.is_none(), || {
            "`max-replications` is the cap for a precision, and there is none".to_owned()
        })?;
    } else {
        let least = Precision::FEWEST_REPLICATIONS;
        let usual = DEFAULT_MAX_REPLICATIONS.min(MOST_RUNS / scenarios / group * group);
        most = request.max_replications.unwrap_or(usual.max(fewest));
        require(most >= least, || {
            format!("a precision takes at least {least} replications, but the cap is {most}")
        })?;
        fewest = fewest.clamp(least, most);
    }
    require(most <= MOST_RUNS / scenarios, || {
        format!("a study can have {MOST_RUNS} runs at most, not {scenarios} × {most} replications")
    })?;
    for count in [fewest, most] {
        require(count % group == 0, || {
            format!("antithetic replications come in pairs, so there cannot be {count}")
        })?;
    }
    Ok((fewest, most))
}

fn check_batches(design: &Design, batches: usize) -> Result<(), StudyError> {
    let most = Settings::MOST_BATCHES;
    require((2..=most).contains(&batches), || {
        format!("`batches` must be from 2 to {most}, but is {batches}")
    })?;
    require(design.scenarios.iter().all(|it| it.until > Some(it.warm_up)), || {
        "`batches` needs an `until` after the warm-up".to_owned()
    })?;
    require(design.precision.is_empty() && !design.antithetic, || {
        "batches are of one run, so they go with neither a precision nor antithetic pairs"
            .to_owned()
    })
}

fn check_outputs(design: &Design, request: &Request) -> Result<(), StudyError> {
    design.precision.iter().try_for_each(Precision::check)?;
    require((0.5..1.0).contains(&design.confidence), || {
        "the confidence is a percentage from 50 to under 100, such as 95".to_owned()
    })?;
    require(request.decimals <= Some(MOST_DECIMALS), || {
        format!("a table can show {MOST_DECIMALS} decimals at most")
    })?;
    let mut names = HashSet::new();
    match design.outputs.iter().find(|&name| !names.insert(name)) {
        Some(name) => Err(OutputError::Repeated(name.clone()).into()),
        None => Ok(()),
    }
}
