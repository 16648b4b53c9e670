//! Catches a loop that never lets time pass.
//!
//! Every poll and every wait spends from a budget, and only an empty budget leads here. Whatever
//! else must stop the next wait empties the budget too, so that one test serves for all.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::fmt::Display;
use std::panic::Location;
use std::thread;

use crate::error::raise;
use crate::{Cause, Run, misuse_at};

/// The cost of a poll. Starting a wait costs 1, so that a loop that never suspends is caught too.
const POLL: i64 = 8;

const POLLS_PER_PROCESS: u64 = 100;

/// The clock is looked at after every so many polls. Processes are counted the first time
/// that it has not moved: counted later, those of a runaway arrival loop would raise the limit
/// faster than it is used up.
const ROUND: u64 = 10_000;

/// How many more steps are watched past the limit, to learn who takes part in the loop.
const WATCHED_STEPS: u32 = 200;

thread_local! {
    /// The current run's budget. It is not in the run, which a wait reaches only through several
    /// pointers.
    static BUDGET: Cell<i64> = const { Cell::new(0) };
}

#[inline(always)]
fn spend(cost: i64) -> bool {
    BUDGET.with(|budget| {
        budget.update(|left| left - cost);
        budget.get() >= 0
    })
}

pub(crate) struct SpinGuard {
    /// The budget, while the run is not current or something else needs it to be empty.
    reserve: Cell<i64>,
    /// All the budget that there has been, less what waits that were never polled have spent.
    issued: Cell<i64>,
    /// The time at which the budget last ran out, and how many rounds had passed at that time.
    time: Cell<f64>,
    rounds: Cell<u64>,
    limit: Cell<u64>,
    watched: Cell<u32>,
    culprits: RefCell<BTreeSet<String>>,
}

impl SpinGuard {
    pub(crate) fn new() -> Self {
        Self {
            reserve: Cell::new(0),
            issued: Cell::new(0),
            time: Cell::new(f64::NAN),
            rounds: Cell::new(0),
            limit: Cell::new(0),
            watched: Cell::new(0),
            culprits: RefCell::default(),
        }
    }
}

impl Run {
    /// Sends the next wait down the slow path.
    pub(crate) fn alert(&self) {
        if self.0.lifecycle.is_current() {
            self.0.spin.reserve.update(|reserve| reserve + BUDGET.take());
        }
    }

    /// Counts a poll that is to come, and says whether the run goes on.
    #[inline]
    pub(crate) fn count_poll(&self) -> bool {
        spend(POLL) || self.count_poll_slowly()
    }

    /// Takes back the count of a poll that did not come.
    #[inline]
    pub(crate) fn refund_poll(&self) {
        if !self.0.lifecycle.is_stopped() {
            spend(-POLL);
        }
    }

    #[cold]
    fn count_poll_slowly(&self) -> bool {
        self.drop_if_doomed();
        if !self.0.lifecycle.is_stopped() {
            self.refill();
        }
        !self.0.lifecycle.is_stopped()
    }

    /// Counts a wait that was dropped unpolled, so that a loop with no `.await` is caught too.
    ///
    /// It costs a whole poll, since such a loop may spawn a process each time round.
    #[inline]
    pub(crate) fn count_unpolled(&self) {
        if !self.is_running() {
            return;
        }
        self.0.spin.issued.update(|issued| issued - POLL);
        if !spend(POLL) && !self.is_cut_short() && !thread::panicking() {
            self.refill();
        }
    }

    /// A count that grows whenever a process is polled or starts a wait.
    pub(crate) fn steps_taken(&self) -> i64 {
        self.0.spin.issued.get() - self.0.spin.reserve.get() - BUDGET.get()
    }

    /// The usual case of [`admit`](Self::admit), where the process has no priority either.
    #[inline]
    pub(crate) fn admit_quickly(&self) -> bool {
        self.0.needs_no_priority.get() && spend(1)
    }

    /// Checks and counts the start of a wait, and says whether the process may go on with it.
    #[inline]
    pub(crate) fn admit(&self, location: &'static Location<'static>, what: &dyn Display) -> bool {
        self.0.lifecycle.is_current() && spend(1) || self.admit_slowly(location, what)
    }

    #[cold]
    fn admit_slowly(&self, location: &'static Location<'static>, what: &dyn Display) -> bool {
        if !self.0.lifecycle.is_current() {
            misuse_at(location, Self::outside(Some(self), what));
        } else if !self.is_cut_short() {
            self.refill();
        }
        !self.is_cut_short()
    }

    #[cold]
    fn refill(&self) {
        let spin = &self.0.spin;
        if spend(-spin.reserve.take()) {
            return;
        }
        let round = self.settings().poll_limit.clamp(1, ROUND);
        let has_moved = spin.time.replace(self.now()) != self.now();
        spin.rounds.set(if has_moved { 0 } else { spin.rounds.get() + 1 });
        if spin.rounds.get() <= 1 {
            let allowance = POLLS_PER_PROCESS * self.0.processes.records.len() as u64;
            spin.limit.set(self.settings().poll_limit.saturating_add(allowance));
            spin.watched.set(0);
        }
        if spin.rounds.get().saturating_mul(round) < spin.limit.get() {
            let budget = round as i64 * POLL;
            spin.issued.update(|issued| issued + budget - BUDGET.replace(budget));
        } else {
            self.watch();
        }
    }

    fn watch(&self) {
        let spin = &self.0.spin;
        let mut culprits = spin.culprits.take();
        if spin.watched.replace(spin.watched.get() + 1) == 0 {
            culprits.clear();
        }
        let name = self.0.processes.name(self.0.process.get());
        culprits.extend(name.map(|name| format!("`{name}`")));
        if spin.watched.get() > WATCHED_STEPS {
            raise(Cause::Spin { polls: spin.limit.get(), processes: Vec::from_iter(culprits) });
        }
        spin.culprits.replace(culprits);
    }
}
