//! A study's scenarios and replications, checked before anything runs.

use std::collections::{HashMap, HashSet};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;

use sim_analysis::{Design, Job, OutputError, Precision, Reader, Replication, Scenario, nearest};
use sim_core::{Period, RunError, Settings};
use sim_random::Controls;
use sim_stats::{Extras, Report, Running};
use sim_table::Files;

use crate::model::{Case, Model, OwnOutput};
use crate::parameters::{Assignment, ParameterError, Value, assign, split};
use crate::request::{Method, Request};
use crate::scenarios::each_scenario;
use crate::{Failure, FailureCause, Simulation, StudyError, questions};

/// Scenarios × replications.
pub(crate) const MOST_RUNS: u64 = 100_000_000;
pub(crate) const DEFAULT_REPLICATIONS: u64 = 30;
/// Enough for the range that holds 95% of single runs to have five beyond each end.
const REPLICATIONS_FOR_HISTORY: u64 = 199;
const DEFAULT_MAX_REPLICATIONS: u64 = 10_000;
pub(crate) const MOST_DECIMALS: usize = 20;
/// The first round of a selection. A shorter one knows too little of each variance.
pub(crate) const FIRST_ROUND: u64 = 20;
/// The replications of every stage are below this.
const LAST_REPLICATION: u64 = 1 << 32;

#[derive(Clone)]
pub(crate) struct Plan<'a> {
    design: Design,
    cases: Vec<(Arc<dyn Case + 'a>, Simulation)>,
    maker: Arc<Maker<'a>>,
    files: Files,
}

/// What makes a study's scenarios, at its start and in any later stage.
pub(crate) struct Maker<'a> {
    model: &'a dyn Model,
    /// The parameters that every scenario starts from, by dotted key.
    base: HashMap<String, Value>,
    /// The parameters of the first scenario.
    pub(crate) first: Value,
    /// The settings that override the code's.
    overrides: Request,
    /// The study is compared with figures by date, which are of days unless it has weeks or months.
    needs_dates: bool,
}

/// A scenario, with the model and the settings that run it.
pub(crate) type Made<'a> = (Scenario, (Arc<dyn Case + 'a>, Simulation));

pub(crate) fn require(holds: bool, fault: impl FnOnce() -> String) -> Result<(), StudyError> {
    if holds { Ok(()) } else { Err(StudyError::Setting(fault())) }
}

impl<'a> Maker<'a> {
    /// A scenario, with its parameters as the model took them.
    fn make(
        &self,
        name: String,
        origin: &str,
        start: &Value,
        assignments: &[&Assignment],
    ) -> Result<(Made<'a>, Value), StudyError> {
        let (case, parameters) = assign(start, assignments, origin, |tree| self.model.case(tree))?;
        let mut simulation = overridden(case.simulation(), &self.overrides);
        let Settings { starts, periods, .. } = simulation.settings();
        if self.needs_dates && starts.is_some() && periods.iter().all(|it| it.cycle().is_some()) {
            simulation = simulation.by(Period::Day);
        }
        let settings = simulation.settings();
        let is_empty = settings.warm_up > 0.0 && settings.until == Some(settings.warm_up);
        let empty = || "the run would end with its warm-up, so nothing would be measured".into();
        if let Some(fault) = settings.fault().or_else(|| is_empty.then(empty)) {
            let place = if origin.is_empty() { String::new() } else { format!("`{name}`: ") };
            return Err(StudyError::Setting(place + &fault));
        }
        let leaves = parameters.leaves().into_iter();
        let changes = leaves.filter(|(key, value)| self.base.get(key) != Some(value));
        let changes = changes.map(|(key, value)| (key, value.to_json())).collect();
        let scenario = Scenario { changes, ..Scenario::new(name, settings) };
        Ok(((scenario, (case.into(), simulation)), parameters))
    }

    /// The first scenario with these keys set to these values, and named after them.
    pub(crate) fn changed(
        &self,
        values: &[(&str, String)],
        origin: Option<&str>,
    ) -> Result<Made<'a>, StudyError> {
        let name = name_of(values);
        let origin: Arc<str> =
            origin.map_or_else(|| format!("scenario `{name}`").into(), Arc::from);
        let assignments = values.iter().map(|(key, it)| Assignment::text(key, it, origin.clone()));
        let assignments = Vec::from_iter(assignments);
        Ok(self.make(name, &origin, &self.first, &Vec::from_iter(&assignments))?.0)
    }
}

/// Such as `r=3, q=4`.
pub(crate) fn name_of(values: &[(&str, String)]) -> String {
    Vec::from_iter(values.iter().map(|(key, value)| format!("{key}={value}"))).join(", ")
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
        let Request { seed, starts, warm_up, until, antithetic, method, .. } = *request;
        let periods = request.periods.clone();
        let mut maker = Maker {
            model,
            base: base.leaves().into_iter().map(|(key, value)| (key, value.clone())).collect(),
            first: Value::None,
            overrides: Request {
                seed,
                starts,
                warm_up,
                until,
                periods,
                antithetic,
                method,
                ..Request::default()
            },
            needs_dates: history.iter().any(|it| questions::is_dated(&it.output)),
        };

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
        design.extras = extras(&design, request);
        questions::check(&design, request)?;
        match batches {
            Some(batches) => check_batches(&design, batches)?,
            None => (design.replications, design.max_replications) = counts(&design, request)?,
        }
        check_outputs(&design, request)?;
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

fn overridden(mut simulation: Simulation, request: &Request) -> Simulation {
    simulation = request.starts.into_iter().fold(simulation, Simulation::starts);
    simulation = request.warm_up.into_iter().fold(simulation, Simulation::warm_up);
    simulation = request.until.into_iter().fold(simulation, Simulation::until);
    if !request.periods.is_empty() {
        simulation.settings_mut().periods.clear();
        simulation = request.periods.iter().copied().fold(simulation, Simulation::by);
    }
    let settings = simulation.settings_mut();
    settings.seed = request.seed.unwrap_or(settings.seed);
    settings.antithetic |= request.antithetic;
    match request.method {
        Some(Method::Batches(batches)) => settings.batches = Some(batches),
        Some(Method::Replications(_)) => settings.batches = None,
        None => {}
    }
    simulation
}

/// What the request asks to keep, with the statistics that the design names.
fn extras(design: &Design, request: &Request) -> Extras {
    let Design { goal, precision, key_outputs, questions, outputs, .. } = design;
    let named = (goal.iter().map(|goal| &goal.output).chain(key_outputs))
        .chain(precision.iter().filter_map(Precision::output))
        .chain(&questions.requirements)
        .chain(questions.history.iter().map(|it| &it.output));
    let mut extras = request.extras.clone();
    named.filter(|name| !outputs.contains(name)).for_each(|text| extras.add_named_in(text));
    extras
}

/// The fewest and the most replications.
fn counts(design: &Design, request: &Request) -> Result<(u64, u64), StudyError> {
    let scenarios = design.scenarios.len() as u64;
    let group = 1 + u64::from(design.antithetic);
    let mut fewest = match request.method {
        Some(Method::Replications(count)) => count,
        _ if design.questions.indifference.is_some() => FIRST_ROUND,
        _ if !design.questions.history.is_empty() => REPLICATIONS_FOR_HISTORY,
        _ => DEFAULT_REPLICATIONS,
    };
    require(fewest > 0, || "a study needs at least 1 replication".to_owned())?;
    let mut most = fewest;
    if design.questions.budget.is_some() {
        // The budget decides the counts of each stage.
        return Ok((DEFAULT_REPLICATIONS, DEFAULT_REPLICATIONS));
    } else if design.precision.is_empty() && design.questions.indifference.is_none() {
        require(request.max_replications.is_none(), || {
            "`max-replications` is the cap for a precision or a selection, and there is none"
                .to_owned()
        })?;
    } else {
        let least = Precision::FEWEST_REPLICATIONS;
        let usual = DEFAULT_MAX_REPLICATIONS.min(MOST_RUNS / scenarios / group * group);
        most = request.max_replications.unwrap_or(usual.max(fewest));
        require(most >= least, || {
            let asker = if design.precision.is_empty() { "selection" } else { "precision" };
            format!("a {asker} takes at least {least} replications, but the cap is {most}")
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
