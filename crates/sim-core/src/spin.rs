//! Catches a loop that never lets time pass.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;

use crate::error::raise;
use crate::{Cause, Run};

/// The cost of a poll. A wait that is met at once costs 1, so that a loop of those is caught too.
pub(crate) const POLL: i64 = 8;

const POLLS_PER_PROCESS: u64 = 100;

/// Live processes are counted this many polls into an instant. Counted later, those of a runaway
/// arrival loop would raise the limit faster than it is used up.
const CENSUS_AFTER: u64 = 10_000;

/// How many more steps are watched past the limit, to learn who takes part in the loop.
const WATCHED_STEPS: u32 = 200;

pub(crate) struct SpinGuard {
    first_budget: i64,
    budget: Cell<i64>,
    /// How often the budget has run out in this instant.
    overdrafts: Cell<u32>,
    limit: Cell<u64>,
    culprits: RefCell<BTreeSet<String>>,
}

impl SpinGuard {
    pub(crate) fn new(poll_limit: u64) -> Self {
        let first_budget = cost(poll_limit.min(CENSUS_AFTER));
        Self {
            first_budget,
            budget: Cell::new(first_budget),
            overdrafts: Cell::new(0),
            limit: Cell::new(poll_limit),
            culprits: RefCell::default(),
        }
    }

    /// Starts a new instant.
    #[inline]
    pub(crate) fn reset(&self) {
        self.budget.set(self.first_budget);
        self.overdrafts.set(0);
    }
}

fn cost(polls: u64) -> i64 {
    i64::try_from(polls).unwrap_or(i64::MAX).saturating_mul(POLL)
}

impl Run {
    /// Counts work done by the current process in this instant.
    #[inline]
    pub(crate) fn spend(&self, cost: i64) {
        let budget = &self.0.spin.budget;
        budget.set(budget.get() - cost);
        if budget.get() < 0 {
            self.overdraw();
        }
    }

    #[cold]
    fn overdraw(&self) {
        let spin = &self.0.spin;
        let processes = self.0.processes.borrow();
        let mut culprits = spin.culprits.borrow_mut();
        let overdrafts = spin.overdrafts.replace(spin.overdrafts.get() + 1);
        if overdrafts == 0 {
            let allowance = POLLS_PER_PROCESS * processes.len() as u64;
            spin.limit.set(self.settings().poll_limit.saturating_add(allowance));
            spin.budget.set(cost(spin.limit.get()) - spin.first_budget);
            culprits.clear();
            return;
        }
        culprits.extend(processes.name(self.0.process.get()).map(|name| format!("`{name}`")));
        if overdrafts > WATCHED_STEPS {
            let names = culprits.iter().cloned().collect();
            drop((processes, culprits));
            raise(Cause::Spin { polls: spin.limit.get(), processes: names });
        }
    }
}
