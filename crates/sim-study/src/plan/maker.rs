//! Makes a scenario from the model, its parameters and the settings that override the code's.

use std::collections::HashMap;
use std::sync::Arc;

use sim_analysis::Scenario;
use sim_core::{Period, Settings};

use crate::model::{Case, Model};
use crate::parameters::{Assignment, Value, assign};
use crate::request::{Method, Request};
use crate::{Simulation, StudyError};

/// What makes a study's scenarios, at its start and in any later stage.
pub(crate) struct Maker<'a> {
    pub(super) model: &'a dyn Model,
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

impl<'a> Maker<'a> {
    /// It has no [`first`](Self::first) until that scenario is made.
    pub(super) fn new(
        model: &'a dyn Model,
        request: &Request,
        base: &Value,
        needs_dates: bool,
    ) -> Self {
        let Request { seed, starts, warm_up, until, antithetic, method, .. } = *request;
        let periods = request.periods.clone();
        Self {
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
            needs_dates,
        }
    }

    /// A scenario, with its parameters as the model took them.
    pub(super) fn make(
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
