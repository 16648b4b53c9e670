//! Telling a primitive when a process that holds its units waits for something else.
//!
//! A process is blocked while it is suspended with no delay running. A timeout is no delay.

use std::cell::RefCell;

use hashbrown::HashMap;

use super::records::Handle;
use crate::waker::Token;
use crate::{Hold, Run};

/// A hold whose stock is told when its process is blocked.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Watch {
    pub(crate) process: Token,
    /// The key of the stock's line.
    pub(crate) line: u32,
    pub(crate) hold: Hold,
}

/// The holds that are watched, by the index of their process's record.
///
/// Most processes have one at a time. That is only written here, and ends with a mark in the record,
/// so a large model waits for no memory.
#[derive(Default)]
pub(crate) struct Watches {
    first: RefCell<Vec<Watch>>,
    others: RefCell<HashMap<usize, Vec<Watch>>>,
}

impl Watches {
    fn nth(&self, record: Handle<'_>, at: usize) -> Option<Watch> {
        match at.checked_sub(1) {
            _ if !record.slot.marks.is_watched() => None,
            None => Some(self.first.borrow()[record.index()]),
            Some(at) => self.others.borrow().get(&record.index())?.get(at).copied(),
        }
    }

    // In parts, or the usual case would put the whole on the stack too, and stall on reading it back.
    #[cold]
    fn add_other(&self, record: Handle<'_>, line: u32, hold: Hold) {
        let watch = Watch { process: record.slot.token.get(), line, hold };
        self.others.borrow_mut().entry(record.index()).or_default().push(watch);
        record.slot.marks.set_watched_twice(true);
    }

    #[cold]
    fn remove_one_of_several(&self, record: Handle<'_>, watch: Watch) {
        let (mut all, first) =
            (self.others.borrow_mut(), &mut self.first.borrow_mut()[record.index()]);
        let others = all.entry(record.index()).or_default();
        match others.iter().rposition(|other| *other == watch) {
            Some(at) => _ = others.remove(at),
            None => *first = others.remove(0),
        }
        record.slot.marks.set_watched_twice(!others.is_empty());
    }
}

impl Run {
    /// The record that was polled last, if it is that of `process`. It is at hand, unlike the others.
    #[inline(always)]
    fn running_as(&self, process: Token) -> Option<Handle<'_>> {
        let record = self.0.processes.records.running();
        (record.slot.token.get() == process && process != Token::NOBODY).then_some(record)
    }

    /// Starts a watch, unless its process's record has been used again. Says whether it did.
    #[inline(always)]
    pub(crate) fn watch_blocking(&self, watch: Watch) -> bool {
        let by_token = || self.0.processes.get(watch.process);
        let Some(record) = self.running_as(watch.process).or_else(by_token) else { return false };
        if record.slot.marks.is_watched() {
            self.0.watches.add_other(record, watch.line, watch.hold);
        } else {
            let mut first = self.0.watches.first.borrow_mut();
            if first.len() <= record.index() {
                // The others in between are not marked as watched, and so are never read.
                first.resize(record.index() + 1, watch);
            }
            first[record.index()] = watch;
            record.slot.marks.set_watched(true);
        }
        if self.0.process.get() != watch.process {
            // It was given its units back while it was suspended.
            record.slot.marks.set_blocked(false);
            self.review_blocking(watch.process);
        }
        true
    }

    /// Ends a watch that was started.
    #[inline(always)]
    pub(crate) fn unwatch_blocking(&self, watch: Watch) {
        let at_slot = || self.0.processes.records.get(watch.process.slot());
        let Some(record) = self.running_as(watch.process).or_else(at_slot) else { return };
        if record.slot.marks.is_watched_twice() {
            self.0.watches.remove_one_of_several(record, watch);
        } else {
            record.slot.marks.set_watched(false);
        }
    }

    /// Tells the watchers of a process that has suspended, or whose delays have stopped or gone on.
    #[cold]
    #[inline(never)]
    pub(crate) fn review_blocking(&self, process: Token) {
        let table = &self.0.processes;
        let watched =
            table.alive(process).filter(|it| it.slot.marks.is_watched() && !it.is_polled());
        if let Some(record) = watched {
            let is_blocked = !self.timers().has_running_delay(table, process);
            self.set_blocked(record, is_blocked);
        }
    }

    pub(super) fn set_blocked(&self, record: Handle<'_>, is_blocked: bool) {
        if record.slot.marks.is_blocked() == is_blocked || self.is_over() {
            return;
        }
        record.slot.marks.set_blocked(is_blocked);
        let watches = (0..).map_while(|at| self.0.watches.nth(record, at));
        for watch in watches.filter(|it| it.process == record.slot.token.get()) {
            let stock = self.0.lists.borrow().stock(watch.line);
            stock.inspect(|stock| stock.set_blocked(watch.hold, is_blocked));
        }
    }
}
