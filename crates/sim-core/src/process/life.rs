//! Polling a process, and ending it.

use std::task::Context;

use super::table::{Extras, Life};
use super::task::{Task, TaskCell};
use crate::spans::{Outcome, SpanId};
use crate::waker::Token;
use crate::{Run, spin};

impl Run {
    /// Runs a process until it waits. A stale token does nothing.
    #[inline]
    pub(crate) fn poll(&self, token: Token) {
        let state = &*self.0;
        state.process.set(token);
        self.spend(spin::POLL);

        let mut table = state.processes.borrow_mut();
        let Some(slot) = table.get_mut(token) else { return };
        slot.queued = false;
        let mut span = SpanId::NONE;
        if let Some(extras) = &slot.extras {
            if extras.pauses > 0 {
                return;
            }
            span = extras.span;
        }
        let Some(mut task) = slot.task.take() else { return };
        state.priority.set(slot.priority);
        drop(table);

        let inside = state.audience.enter_span(span);
        let poll = task.poll(&mut Context::from_waker(&token.waker()));
        drop(inside);

        if poll.is_ready() {
            return self.end(token, Some(task), Life::Finished);
        }
        let mut table = state.processes.borrow_mut();
        match table.get_mut(token) {
            Some(slot) if slot.life == Life::Live => slot.task = TaskCell::new(task),
            _ => {
                drop(table);
                state.cut_short.set(state.halted.get());
                self.drop_aborted(token, Some(task));
            }
        }
    }

    /// Drops a process now or, if it is running, when it next waits.
    pub(crate) fn abort(&self, token: Token) {
        let mut table = self.0.processes.borrow_mut();
        let Some(slot) = table.alive_mut(token) else { return };
        slot.life = Life::Doomed;
        let task = slot.task.take();
        drop(table);
        if task.is_some() {
            self.drop_aborted(token, task);
        } else if self.0.process.get() == token && !self.is_aborting() {
            self.0.cut_short.set(true);
        }
    }

    /// Drops a process at the end of the run. One that panicked has no task left.
    pub(crate) fn drop_unfinished(&self, token: Token) {
        let task = self.0.processes.borrow_mut().alive_mut(token).map(|slot| slot.task.take());
        if let Some(task) = task {
            self.drop_aborted(token, task);
        }
    }

    #[inline(never)]
    fn drop_aborted(&self, token: Token, task: Option<Task>) {
        // Destructors run on behalf of their own process, not of the one that aborts it.
        let caller = self.0.process.replace(token);
        let was_aborting = self.0.aborting.replace(true);
        self.end(token, task, Life::Aborted);
        self.0.aborting.set(was_aborting);
        self.0.process.set(caller);
    }

    #[inline]
    fn end(&self, token: Token, task: Option<Task>, life: Life) {
        let block = task.map(Task::into_block);
        let mut table = self.0.processes.borrow_mut();
        if let Some(block) = block {
            table.pool.put(block);
        }
        let Some(slot) = table.get_mut(token) else { return };
        if slot.life == Life::Doomed && life == Life::Finished {
            self.0.cut_short.set(self.0.halted.get());
        }
        slot.life = life;
        let extras = slot.extras.take();
        table.vacate(token);
        drop(table);
        if let Some(extras) = extras {
            self.announce_end(*extras, life);
        }
    }

    #[inline(never)]
    fn announce_end(&self, extras: Extras, life: Life) {
        if let Some((joiners, hold)) = extras.joiners {
            joiners.release(hold);
            joiners.grant_while(|_| true);
        }
        let outcome = if life == Life::Finished { Outcome::Done } else { Outcome::Aborted };
        self.close(extras.span, outcome, None);
    }
}
