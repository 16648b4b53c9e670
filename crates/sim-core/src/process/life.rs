//! Polling a process, and ending it.

use std::task::Context;

use super::table::{Extras, Life};
use super::task::Lent;
use crate::Run;
use crate::spans::{Outcome, SpanId};
use crate::waker::Token;

impl Run {
    /// Runs a process until it waits. A stale token does nothing.
    #[inline(always)]
    pub(crate) fn poll(&self, token: Token) {
        self.0.process.set(token);
        self.count_poll();
        let mut table = self.0.processes.borrow_mut();
        let Some(slot) = table.get_mut(token) else { return };
        slot.queued = false;
        let task = (!slot.is_special).then(|| slot.task.lend()).flatten();
        drop(table);
        match task {
            Some(task) => self.run_task(token, task, SpanId::NONE),
            None => self.poll_special(token),
        }
    }

    /// [`poll`](Self::poll), for callers that are not worth a copy of it.
    #[inline(never)]
    pub(crate) fn poll_apart(&self, token: Token) {
        self.poll(token);
    }

    #[inline(never)]
    fn poll_special(&self, token: Token) {
        let mut table = self.0.processes.borrow_mut();
        let Some(slot) = table.get_mut(token).filter(|slot| !slot.is_paused()) else { return };
        let span = slot.extras.as_ref().map_or(SpanId::NONE, |extras| extras.span);
        let (Some(task), priority) = (slot.task.lend(), slot.priority) else { return };
        drop(table);
        self.set_priority(priority);
        self.run_task(token, task, span);
        self.set_priority(0);
    }

    #[inline(always)]
    fn run_task(&self, token: Token, mut task: Lent, span: SpanId) {
        let inside = self.0.audience.enter_span(span);
        let poll = task.poll(&mut Context::from_waker(&token.waker()));
        drop(inside);
        if poll.is_ready() {
            self.finish(token, task);
        } else if self.0.cut_short.get() {
            drop(task);
            self.drop_if_doomed(token);
        }
    }

    #[inline(always)]
    fn finish(&self, token: Token, task: Lent) {
        self.end(token, task, Life::Finished);
        self.0.cut_short.set(self.0.halted.get());
    }

    #[cold]
    fn drop_if_doomed(&self, token: Token) {
        self.0.cut_short.set(self.0.halted.get());
        if self.0.processes.borrow().get(token).is_some_and(|slot| slot.life == Life::Doomed) {
            self.abort(token);
        }
    }

    /// Drops a process now or, if it is running, when it next waits.
    pub(crate) fn abort(&self, token: Token) {
        let mut table = self.0.processes.borrow_mut();
        let Some(slot) = table.alive_mut(token) else { return };
        slot.life = Life::Doomed;
        let task = slot.task.lend();
        drop(table);
        let Some(task) = task else {
            // It is being polled, unless it is being dropped already.
            if self.0.processes.borrow().get(token).is_some_and(|slot| slot.task.is_polled()) {
                self.cut_short();
            }
            return;
        };
        // Destructors run on behalf of their own process, not of the one that aborts it.
        let caller = self.0.process.replace(token);
        let was_aborting = self.0.aborting.replace(true);
        self.end(token, task, Life::Aborted);
        self.0.aborting.set(was_aborting);
        self.0.process.set(caller);
    }

    /// Drops a process at the end of the run. One whose destructor panicked has no future left.
    pub(crate) fn drop_unfinished(&self, token: Token) {
        self.abort(token);
        let mut table = self.0.processes.borrow_mut();
        let extras = table.is_alive(token).then(|| table.retire(token, Life::Aborted));
        drop(table);
        drop(extras);
    }

    #[inline(always)]
    fn end(&self, token: Token, task: Lent, life: Life) {
        task.drop_future();
        let extras = self.0.processes.borrow_mut().retire(token, life);
        if let Some(extras) = extras {
            self.announce_end(&extras, life);
            crate::drop_apart(extras);
        }
    }

    #[inline(never)]
    fn announce_end(&self, extras: &Extras, life: Life) {
        if let Some((joiners, hold)) = &extras.joiners {
            joiners.release(*hold);
            joiners.grant_while(|_| true);
        }
        let outcome = if life == Life::Finished { Outcome::Done } else { Outcome::Aborted };
        self.close(extras.span, outcome, None);
    }
}
