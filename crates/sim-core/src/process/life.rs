//! Polling a process, and ending it.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::pin::Pin;
use std::task::Context;

use super::records::{Handle, Lent};
use super::table::Life;
use crate::Run;
use crate::spans::Outcome;
use crate::waker::Token;

/// Destructors may abort processes, whose destructors may too. Past this depth, which any stack
/// holds, they take turns.
const ABORT_DEPTH: usize = 32;

/// The aborts that are under way.
#[derive(Default)]
pub(crate) struct Aborts {
    pub(crate) depth: Cell<usize>,
    deferred: RefCell<VecDeque<Token>>,
}

impl Run {
    /// Runs a process until it waits.
    #[inline(always)]
    pub(crate) fn poll(&self, record: Handle<'_>) {
        match (!record.slot.marks.is_special()).then(|| record.lend()).flatten() {
            Some(future) => self.run_future(record, future),
            None => self.poll_special(record),
        }
    }

    #[cold]
    #[inline(never)]
    fn poll_special(&self, record: Handle<'_>) {
        let status = self.0.processes.status(record);
        if !record.slot.is_alive() {
            self.0.processes.retire(record, record.slot.life.get());
            self.0.processes.vacate_if_unused(record);
        } else if let Some(mut future) = (!status.is_paused).then(|| record.lend()).flatten() {
            self.set_running(record);
            self.set_blocked(record, false);
            self.set_priority(record.slot.priority.get());
            if status.needs_slow_path() {
                self.watch_delays_of(record.slot.token.get());
            }
            if status.has_dropped_guards {
                self.miss_guards(self.0.processes.take_dropped_guards(record.slot.token.get()));
            }
            let inside = self.0.dispatchers.enter_process(status.span);
            let has_finished = !self.is_lagging(record) && future.poll().is_ready();
            drop(inside);
            if has_finished {
                self.end(record, future, Life::Finished);
            }
            self.set_priority(0);
        }
    }

    #[inline(always)]
    fn run_future(&self, record: Handle<'_>, mut future: Lent<'_>) {
        self.set_running(record);
        if future.poll().is_ready() {
            self.end(record, future, Life::Finished);
        }
    }

    #[inline]
    fn set_running(&self, record: Handle<'_>) {
        self.0.process.set(record.slot.token.get());
        self.0.processes.records.set_running(Some(record));
    }

    /// Whether the process has yet to start.
    fn is_lagging(&self, record: Handle<'_>) -> bool {
        let Some(mut lag) = self.0.processes.take_lag(record) else { return false };
        let token = record.slot.token.get();
        let is_over = Pin::new(&mut lag).poll(&mut Context::from_waker(&token.waker())).is_ready();
        if let (false, Some(mut extras)) = (is_over, self.0.processes.extras(token)) {
            extras.lag = Some(lag);
        }
        !is_over
    }

    /// Drops the process that was polled last, if it was aborted meanwhile.
    pub(crate) fn drop_if_doomed(&self) {
        let process = self.0.process.get();
        if self.0.processes.get(process).is_some_and(|it| it.slot.life.get() == Life::Doomed) {
            self.abort(process);
        }
    }

    /// Drops a process now or, if it is running, when it next waits.
    pub(crate) fn abort(&self, token: Token) {
        let aborts = &self.0.aborts;
        if aborts.depth.get() >= ABORT_DEPTH {
            return aborts.deferred.borrow_mut().push_back(token);
        }
        let next =
            || (aborts.depth.get() == 0).then(|| aborts.deferred.borrow_mut().pop_front())?;
        self.abort_one(token);
        std::iter::from_fn(next).for_each(|token| self.abort_one(token));
    }

    fn abort_one(&self, token: Token) {
        let Some(record) = self.0.processes.alive(token) else { return };
        record.slot.life.set(Life::Doomed);
        let Some(future) = record.lend() else {
            // It is being polled, unless it is being dropped already.
            return if record.is_polled() {
                self.cut_short()
            };
        };
        // Destructors run on behalf of their own process, not of the one that aborts it.
        let caller = self.0.process.replace(token);
        self.0.aborts.depth.update(|depth| depth + 1);
        self.end(record, future, Life::Aborted);
        self.0.aborts.depth.update(|depth| depth - 1);
        self.0.process.set(caller);
    }

    /// Drops a process at the end of the run. One whose destructor panicked has no future left.
    pub(crate) fn drop_unfinished(&self, token: Token) {
        self.abort(token);
        if let Some(record) = self.0.processes.alive(token) {
            self.retire_special(record, Life::Aborted);
        }
    }

    #[inline(always)]
    fn end(&self, record: Handle<'_>, future: Lent<'_>, life: Life) {
        future.drop_future();
        // A delay may outlive its process, and its record is then still in use.
        self.file_latest();
        if record.slot.marks.is_special() {
            self.retire_special(record, life);
        } else {
            self.0.processes.retire(record, life);
        }
    }

    #[cold]
    #[inline(never)]
    fn retire_special(&self, record: Handle<'_>, life: Life) {
        let extras = self.0.processes.take_extras(record).unwrap_or_default();
        record.slot.set_priority(0);
        self.set_blocked(record, false);
        self.0.processes.retire(record, life);
        if let Some((joiners, hold)) = &extras.joiners {
            joiners.release(*hold);
        }
        let outcome = if life == Life::Finished { Outcome::Done } else { Outcome::Aborted };
        self.close_span(extras.span, outcome, None);
    }
}
