//! Shows a [`Study`] as a [`Model`], which has none of its types.

use serde::Serialize;
use serde::de::DeserializeOwned;
use sim_core::{RunError, Settings};
use sim_stats::Running;

use crate::model::{Case, Model, OwnOutput};
use crate::parameters::{Value, ValueError, from_value, to_value};
use crate::{Simulation, Study};

fn tree(parameters: &impl Serialize) -> Result<Value, ValueError> {
    to_value(parameters)
        .map_err(|error| ValueError { path: Vec::new(), message: error.to_string() })
}

impl<P: Clone + Send + Sync + Serialize + DeserializeOwned> Model for Study<P> {
    fn defaults(&self) -> Result<Value, ValueError> {
        tree(&self.defaults)
    }

    fn scenarios(&self) -> Vec<&str> {
        self.scenarios.iter().map(|scenario| &*scenario.0).collect()
    }

    fn change(&self, parameters: Value, scenario: usize) -> Result<Value, ValueError> {
        let mut parameters = from_value(parameters)?;
        self.scenarios[scenario].1(&mut parameters);
        tree(&parameters)
    }

    fn case(&self, parameters: Value) -> Result<(Box<dyn Case + '_>, Value), ValueError> {
        let parameters: P = from_value(parameters)?;
        let taken = tree(&parameters)?;
        Ok((Box::new((self, parameters)), taken))
    }

    fn outputs(&self) -> &[OwnOutput] {
        &self.outputs
    }
}

impl<P: Clone + Send + Sync> Case for (&Study<P>, P) {
    fn simulation(&self) -> Simulation {
        let mut simulation = (self.0.simulation)(&self.1);
        let settings = simulation.settings_mut();
        settings.location = Some(self.0.location);
        // Nobody watches one run of a study, so one that never ends must fail.
        settings.event_limit.get_or_insert(Settings::EVENT_LIMIT);
        simulation
    }

    fn start(&self, simulation: &Simulation) -> Result<Running<'_>, RunError> {
        self.0.model.start(self.1.clone(), simulation)
    }
}
