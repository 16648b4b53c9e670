//! A model without its types, so that the rest of a study is compiled once and not for each model.

use sim_core::{ProcessOutput, RunError};
use sim_stats::{Report, Running};

use crate::Simulation;
use crate::parameters::{Value, ValueError};

type Formula = dyn Fn(&Report) -> Option<f64> + Send + Sync;

/// An output that a model works out for itself.
pub(crate) struct OwnOutput {
    pub(crate) name: String,
    pub(crate) value: Box<Formula>,
}

pub(crate) trait Model: Sync {
    /// The default parameters.
    fn defaults(&self) -> Result<Value, ValueError>;

    /// The names of the scenarios in the code.
    fn scenarios(&self) -> Vec<&str>;

    /// `parameters` as one of those scenarios changes them.
    fn change(&self, parameters: Value, scenario: usize) -> Result<Value, ValueError>;

    /// The model with these parameters, and the parameters as it took them.
    fn case(&self, parameters: Value) -> Result<(Box<dyn Case + '_>, Value), ValueError>;

    fn outputs(&self) -> &[OwnOutput];
}

/// A model with its parameters.
pub(crate) trait Case: Send + Sync {
    /// The settings that the code gives its runs.
    fn simulation(&self) -> Simulation;

    fn start(&self, simulation: &Simulation) -> Result<Running<'_>, RunError>;
}

/// A model's function, without the type of its future.
pub(crate) trait Start<P>: Send + Sync {
    fn start(&self, parameters: P, simulation: &Simulation) -> Result<Running<'_>, RunError>;
}

impl<P: 'static, O: ProcessOutput, M: AsyncFn(P) -> O + Send + Sync> Start<P> for M {
    fn start(&self, parameters: P, simulation: &Simulation) -> Result<Running<'_>, RunError> {
        simulation.start(self(parameters))
    }
}
