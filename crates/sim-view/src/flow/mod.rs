//! Records the routes that processes take, for the report's diagram and its replay.

mod graph;
mod log;
mod movement;
mod moves;
mod replay;

use std::fmt;

use hashbrown::HashMap;
use sim_core::RunError;
use sim_core::spans::Shape;
use sim_stats::{Measure, Running};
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

    /// Follows a run as far as the diagram can use. `start` sets it up, with the flow as its observer.
    ///
    /// That is several times slower than the run alone, so it passes over the middle of a long
    /// warm-up. If a wait or a claim from there is still open when that ends, it starts again.
    pub fn follow<'a>(
        warm_up: f64,
        start: impl Fn(&Self) -> Result<Running<'a>, RunError>,
    ) -> Result<Self, RunError> {
        let mut flow = Self::new();
        flow.0.lock().listener.may_skip = true;
        let mut running = start(&flow)?;
        if warm_up > 0.0 {
            running.run_until(warm_up)?;
        }
        if flow.has_missed_any(&running) {
            drop(running);
            flow = Self::new();
            running = start(&flow)?;
        }
        while running.step()? {
            if flow.has_enough() {
                return Ok(flow);
            }
        }
        running.finish()?;
        Ok(flow)
    }

    /// Whether the run's own statistics count more waiting or busy anywhere than it has seen.
    fn has_missed_any(&self, running: &Running<'_>) -> bool {
        let (state, mut has_missed) = (self.0.lock(), false);
        let places = state.primitives.iter().filter(|it| it.shape != Some(Shape::Class));
        let seen = HashMap::<_, _>::from_iter(places.map(|it| (&*it.name, it)));
        let is_wanted = |name: &str| state.listener.has_skipped && seen.contains_key(name);
        running.levels(is_wanted, |name, measure, value, _| match measure {
            Measure::Queue => has_missed |= value > seen[name].present as f64,
            Measure::Busy => has_missed |= value > seen[name].busy as f64,
            _ => {}
        });
        has_missed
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

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use sim_core::{delay, spawn};
    use sim_stats::{Simulation, Zone};
    use sim_sync::Resource;

    use super::*;

    /// A desk has one job in each unit of time. At 500, a ward's bed is taken for `stay`.
    async fn model(stay: f64) {
        let (desk, ward) = (Resource::new("desk", 1), Resource::new("ward", 1));
        spawn(async move {
            delay(500.0).await;
            ward.serve(stay).await;
        });
        loop {
            let _visit = Zone::new("shop").enter();
            desk.serve(1.0).await;
        }
    }

    #[test]
    fn the_middle_of_a_long_warm_up_is_passed_over_unless_that_would_miss_a_claim() {
        for (stay, runs, busy) in [(9.0, 1, 0), (900.0, 2, 1)] {
            let (simulation, starts) =
                (Simulation::new().warm_up(1e3).until(1_005.0), Cell::new(0));
            let flow = Flow::follow(1e3, |flow| {
                starts.set(starts.get() + 1);
                simulation.clone().observe(flow).start(model(stay))
            });
            let flow = flow.unwrap();
            let state = flow.0.lock();
            let log = &state.listener;
            assert_eq!((log.from, log.to, log.has_skipped), (1e3, 1_005.0, runs == 1));
            assert_eq!((starts.get(), state.primitives[1].busy), (runs, busy));
        }
    }
}
