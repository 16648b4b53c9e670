//! Timers that stand still: for a pause, or because the work that they time has been stopped.
//!
//! Stopping a timer leaves its entry in the calendar. A stop can only make a timer later, so an
//! entry that comes up early is put back at the new time, or parked if the timer still stands.

use std::collections::BTreeSet;

use super::exact::{self, ROUNDING};
use super::timers::{Kind, Stage, TimerId, Timers, record_of};
use crate::Run;
use crate::calendar::Entry;
use crate::process::{Handle, Table};
use crate::waker::Token;

/// Why a timer stands still. It runs again when no reason is left.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reason {
    /// Its process is paused.
    Paused = 1,
    /// Its process's work is stopped.
    ProcessStopped = 2,
    /// It was stopped by itself.
    Stopped = 4,
}

/// How much of a delay is left after it was stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Preempt {
    /// What remained.
    Resume,
    /// All of it. The duration is not drawn again.
    Restart,
}

impl Run {
    /// Makes a delay stand still until [`resume_timer`](Self::resume_timer), unless it
    /// [is due](Self::is_due).
    ///
    /// To restart it, its process must have been made [restartable](crate::ProcessId::allow_restarts).
    pub fn stop_timer(&self, timer: TimerId, then: Preempt) {
        if let Some(record) = timer.record(&self.0.processes) {
            self.timers().stop(record, Reason::Stopped, then, self.now());
            self.review_blocking(record.slot.token.get());
        }
    }

    /// Lets a delay that was stopped run on.
    pub fn resume_timer(&self, timer: TimerId) {
        if let Some(record) = timer.record(&self.0.processes) {
            self.timers().resume(record, Reason::Stopped, self.now());
            self.review_blocking(record.slot.token.get());
        }
    }

    /// Whether a delay has ended, or ends at this instant but for rounding.
    pub fn is_due(&self, timer: TimerId) -> bool {
        timer.record(&self.0.processes).is_none_or(|record| is_due(record, self.now()))
    }
}

fn is_due(record: Handle<'_>, now: f64) -> bool {
    record.timer.is_armed() && record.timer.time() <= now * (1.0 + ROUNDING)
}

impl Timers {
    /// Stops a timer, if `reason` applies to its kind. Work that is due is complete, and runs on.
    pub(crate) fn stop(&mut self, record: Handle<'_>, reason: Reason, then: Preempt, now: f64) {
        let timer = &record.timer;
        let applies = match (reason, timer.kind.get()) {
            (_, Kind::FIXED) => false,
            (Reason::Paused, _) => true,
            (_, kind) => kind == Kind::WORK && !is_due(record, now),
        };
        if !applies {
            return;
        }
        if timer.is_armed() {
            timer.set_time(exact::difference(timer.time(), now));
            timer.stage.set(Stage::Stopped);
        }
        timer.reasons.update(|reasons| reasons | reason as u8);
        if then == Preempt::Restart
            && let Some(&duration) = self.durations.get(&record.index())
        {
            timer.set_time(duration);
        }
    }

    pub(crate) fn resume(&mut self, record: Handle<'_>, reason: Reason, now: f64) {
        let timer = &record.timer;
        timer.reasons.update(|reasons| reasons & !(reason as u8));
        if timer.stage.get() == Stage::Stopped && timer.reasons.get() == 0 {
            timer.set_time(exact::add(now, timer.time()));
            timer.stage.set(Stage::Armed);
            if let Some(rank) = self.parked.remove(&record.index()) {
                self.calendar.insert(Entry::new(timer.time(), rank, record.index()), now);
            }
        }
    }

    /// Notes how long a delay has to run, so that it can be restarted.
    pub(crate) fn keep_duration(&mut self, record: Handle<'_>, now: f64) {
        let duration = record.timer.remaining(now);
        self.durations.entry(record.index()).or_insert(duration);
        record.timer.leave_fast_path();
    }

    /// When a delay of `process` ends, if it is due.
    pub(crate) fn work_due(&mut self, table: &Table, process: Token, now: f64) -> Option<f64> {
        let mut records = self.records_of(table, process).into_iter();
        let due = records.find(|&it| it.timer.kind.get() == Kind::WORK && is_due(it, now));
        due.map(|record| record.timer.time())
    }

    /// Whether `process` waits for a delay that does not stand still.
    pub(crate) fn has_running_delay(&mut self, table: &Table, process: Token) -> bool {
        let runs = |it: Handle<'_>| it.timer.is_armed() && it.timer.kind.get() != Kind::TIMEOUT;
        table.get(process).is_some_and(runs)
            || self.records_of(table, process).into_iter().any(runs)
    }

    /// The timers that `process` waits for.
    pub(crate) fn records_of<'a>(&mut self, table: &'a Table, process: Token) -> Vec<Handle<'a>> {
        let away = self.away.take().unwrap_or_else(|| {
            let pending = table.records.iter().filter(|record| record.timer.is_pending());
            let pairs = pending.map(|record| (self.owner(record), record.index()));
            pairs.filter(|(owner, index)| owner.slot() != *index).collect::<BTreeSet<_>>()
        });
        let own =
            table.get(process).filter(|&it| it.timer.is_pending() && self.owner(it) == process);
        let others = self.away.insert(away).range((process, 0)..=(process, usize::MAX));
        own.into_iter().chain(others.map(|pair| record_of(table, pair.1))).collect()
    }
}
