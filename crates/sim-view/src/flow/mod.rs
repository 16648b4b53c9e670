//! Records the routes that processes take, for the report's diagram and its replay.

mod graph;
mod log;
mod movement;
mod moves;
mod replay;

use std::fmt;

use tracing::Dispatch;

use crate::step::Listener;
use crate::subscriber::StepSubscriber;
pub(crate) use graph::{Graph, Ranks};
use log::Log;
pub(crate) use movement::Map;

/// Watches one run for the diagram in an [`HtmlReport`](crate::HtmlReport).
///
/// It follows a long run through its warm-up and for a million steps after it, and no further.
pub struct Flow(StepSubscriber<Log>);

impl Flow {
    /// A flow to give to `Simulation::observe` by reference.
    pub fn new() -> Self {
        Self(StepSubscriber::new(Log::default()))
    }

    /// Whether the rest of the run would add nothing.
    pub fn has_enough(&self) -> bool {
        self.0.lock().listener.has_enough()
    }

    pub(crate) fn graph(&self, ranks: &Ranks<'_>) -> Graph {
        Graph::of(&self.0.lock().listener, ranks)
    }

    pub(crate) fn map(&self) -> Option<Map> {
        let log = &self.0.lock().listener;
        log.movement.map(log.from, log.to)
    }
}

impl Default for Flow {
    fn default() -> Self {
        Self::new()
    }
}

impl From<&Flow> for Dispatch {
    fn from(flow: &Flow) -> Self {
        Self::new(flow.0.clone())
    }
}

impl fmt::Debug for Flow {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Flow").finish_non_exhaustive()
    }
}
