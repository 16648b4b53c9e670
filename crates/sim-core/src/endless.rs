//! Catches a run that has no `until` and would never end.
//!
//! Nothing tells whether a model will call `stop`, so the test is a limit on the run's events. It
//! applies if the settings give one, or while something that never ends by itself is running.

use std::cell::RefCell;

use slab::Slab;

use crate::error::raise;
use crate::lifecycle::Phase;
use crate::{Cause, Run, Settings};

/// A live process counts as this many events, so that a queue that grows without end is stopped
/// before it fills the memory.
const EVENTS_PER_PROCESS: u64 = 20;

/// The events are counted whenever the clock has grown by this factor.
const CHECK_GROWTH: f64 = 1.25;

/// No more sources than this are named.
const SOURCES_SHOWN: usize = 3;

#[derive(Default)]
struct Sources(RefCell<Slab<String>>);

/// Marks something that goes on for ever unless it is stopped, for as long as this lives.
#[derive(Debug)]
pub struct Endless {
    run: Run,
    key: Option<usize>,
}

impl Endless {
    /// `what` names it in the error of a run that does not end, as in ``the arrivals `ships` ``.
    #[track_caller]
    pub fn new(what: impl FnOnce() -> String) -> Self {
        let run = Run::current();
        let key = run.settings().until.is_none().then(|| {
            run.recheck_clock();
            run.local::<Sources>().0.borrow_mut().insert(what())
        });
        Self { run, key }
    }
}

impl Drop for Endless {
    fn drop(&mut self) {
        if let Some(key) = self.key.filter(|_| !self.run.is_over()) {
            self.run.local::<Sources>().0.borrow_mut().remove(key);
        }
    }
}

impl Run {
    /// Fails a run that has passed its limit, and returns the time at which to ask again.
    pub(crate) fn check_events(&self, time: f64) -> f64 {
        if self.settings().until.is_some() || self.0.lifecycle.phase() != Phase::Finishing {
            return f64::INFINITY;
        }
        let sources = self.local::<Sources>();
        let sources = sources.0.borrow();
        let default = (!sources.is_empty()).then_some(Settings::EVENT_LIMIT);
        let Some(limit) = self.settings().event_limit.or(default) else { return f64::INFINITY };
        let records = &self.0.processes.records;
        if records.timers_used() + EVENTS_PER_PROCESS * records.len() as u64 > limit {
            let sources = sources.iter().take(SOURCES_SHOWN).map(|(_, it)| it.clone()).collect();
            raise(Cause::Endless { limit, sources });
        }
        time * CHECK_GROWTH
    }
}
