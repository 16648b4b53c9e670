//! The fast path from an ordinary delay to its next poll.
//!
//! An ordinary delay only writes its time into its process's record, and leaves a note. The executor
//! then either fires it straight away, if it is the next, or files it in the calendar. That keeps
//! the calendar's code out of every `async fn`.

use std::cell::{Cell, RefMut};

use super::timers::{Kind, KindAndRank, Stage, Timers};
use crate::Run;
use crate::calendar::{Calendar, Entry, Moment};
use crate::process::Handle;
use crate::waker::Token;

#[derive(Default)]
pub(crate) struct FastPath {
    /// The run's id while a delay may take the fast path, and otherwise 0. It may not if it needs
    /// a priority or a trace, or may have to stand still or restart.
    pub(super) open_to: Cell<u64>,
    /// The note: the running process's timer has this kind and rank, and is not in the calendar yet.
    pub(super) latest: Cell<Option<KindAndRank>>,
    /// A timer before this needs no more than a store to the clock. One test thus serves for the
    /// end of the run, the end of the warm-up, pacing and stopping.
    clear_before: Cell<Moment>,
}

impl FastPath {
    /// Sends the next timer down the slow path.
    pub(crate) fn close(&self) {
        self.clear_before.set(0);
    }
}

#[inline]
fn entry_for(record: Handle<'_>, kind_and_rank: KindAndRank) -> Entry {
    Entry::new(record.timer.time(), kind_and_rank.rank(), record.index())
}

impl Run {
    /// The timers, with every one in the calendar.
    #[inline]
    pub(crate) fn timers(&self) -> RefMut<'_, Timers> {
        self.file_latest();
        self.0.timers.borrow_mut()
    }

    /// Whether it is certain that nothing is ready or due at this time, beside the running process.
    pub fn is_instant_clear(&self) -> bool {
        !self.0.processes.records.has_ready() && self.timers().calendar.is_clear_at(self.now())
    }

    /// Lets timers up to `limit` take the fast path, as far as the clock allows.
    #[inline]
    pub(crate) fn clear_until(&self, limit: f64) {
        let last = limit.to_bits().min(self.0.clock.quiet_until().to_bits());
        self.0.fast_path.clear_before.set(last + 1);
    }

    /// Puts the running process's latest timer in the calendar, if it is not there yet.
    #[inline]
    pub(crate) fn file_latest(&self) {
        if let Some(kind_and_rank) = self.0.fast_path.latest.get() {
            self.file_latest_cold(kind_and_rank);
        }
    }

    #[cold]
    #[inline(never)]
    fn file_latest_cold(&self, kind_and_rank: KindAndRank) {
        self.0.fast_path.latest.set(None);
        let entry = entry_for(self.0.processes.records.running(), kind_and_rank);
        self.0.timers.borrow_mut().calendar.insert(entry, self.now());
    }

    /// Deals with the timer that `polled` has just set, if it has, and fires the next if that is
    /// the next thing to do and can take the fast path.
    #[inline(always)]
    pub(crate) fn file_and_fire<'a>(&'a self, polled: Handle<'a>) -> Option<Handle<'a>> {
        let fast_path = &self.0.fast_path;
        let is_delayed = || fast_path.latest.get().is_some_and(|it| it.kind() != Kind::TIMEOUT);
        if polled.slot.marks.is_watched() && !is_delayed() {
            self.review_blocking(polled.slot.token.get());
        }
        let latest = entry_for(polled, fast_path.latest.get()?);
        fast_path.latest.set(None);
        let calendar = &mut self.0.timers.borrow_mut().calendar;
        let mut next = None;
        if !self.0.processes.records.has_ready() {
            if !calendar.peek().follows(latest) {
                next = self.take_simple(calendar);
            } else if calendar.is_near(latest) && latest.moment() < fast_path.clear_before.get() {
                return Some(self.fire_own(polled, latest));
            }
        }
        calendar.insert(latest, self.now());
        next.map(|(record, entry)| self.fire_own(record, entry))
    }

    /// Fires the next timer, if it can take the fast path.
    #[inline]
    pub(crate) fn fire_simple(&self) -> Option<Handle<'_>> {
        let (record, entry) = self.take_simple(&mut self.0.timers.borrow_mut().calendar)?;
        Some(self.fire_own(record, entry))
    }

    #[inline(always)]
    fn take_simple(&self, calendar: &mut Calendar) -> Option<(Handle<'_>, Entry)> {
        let first = calendar.peek();
        if first.moment() >= self.0.fast_path.clear_before.get() {
            return None;
        }
        let record = self.0.processes.records.get(first.key());
        let record = record.filter(|record| record.timer.stage.get() == Stage::Simple)?;
        calendar.drop_peeked();
        Some((record, first))
    }

    #[inline]
    fn fire_own<'a>(&self, record: Handle<'a>, entry: Entry) -> Handle<'a> {
        self.0.clock.set_quietly(entry.time());
        record.timer.free();
        record
    }

    /// Sets the running process's priority, and whether delays can take the fast path.
    pub(crate) fn set_priority(&self, priority: i32) {
        let state = &*self.0;
        state.priority.set(priority);
        state.needs_no_priority.set(state.lifecycle.is_current() && priority == 0);
        let is_open = priority == 0 && !state.dispatchers.is_observed();
        state.fast_path.open_to.set(if is_open { state.id } else { 0 });
    }

    /// Sends the next delay of `process` down the slow path, if that is the running process.
    pub(crate) fn watch_delays_of(&self, process: Token) {
        if self.0.process.get() == process {
            self.0.fast_path.open_to.set(0);
        }
    }
}
