//! The records that wait for their turn, and the one whose turn it is.
//!
//! These are pointers and not indices, which spares every wake-up three look-ups.

use std::cell::Cell;
use std::ptr::NonNull;

use super::{Handle, Record, Records};

pub(super) struct Turns {
    first: Cell<Option<NonNull<Record>>>,
    /// Stale while the queue is empty.
    last: Cell<NonNull<Record>>,
    running: Cell<NonNull<Record>>,
    /// Stands for the running record while none is. It has no index and is no process.
    nobody: NonNull<Record>,
}

impl Turns {
    pub(super) fn new(nobody: NonNull<Record>) -> Self {
        Self { first: Cell::new(None), last: Cell::new(nobody), running: Cell::new(nobody), nobody }
    }
}

impl Records {
    /// Queues a record that is neither queued nor vacant, and stays in use until it is popped.
    #[inline(always)]
    pub(in crate::process) fn push_ready(&self, record: Handle<'_>) {
        debug_assert!(self.has(record));
        record.next.set(None);
        let last = self.turns.last.replace(record.block);
        let link =
            if self.has_ready() { &self.handle(last).record().next } else { &self.turns.first };
        link.set(Some(record.block));
    }

    #[inline]
    pub(in crate::process) fn pop_ready(&self) -> Option<Handle<'_>> {
        let record = self.handle(self.turns.first.get()?);
        self.turns.first.set(record.next.get());
        Some(record)
    }

    #[inline]
    pub(crate) fn has_ready(&self) -> bool {
        self.turns.first.get().is_some()
    }

    /// The record that is being polled, or was last.
    #[inline]
    pub(crate) fn running(&self) -> Handle<'_> {
        self.handle(self.turns.running.get())
    }

    #[inline(always)]
    pub(crate) fn set_running(&self, record: Option<Handle<'_>>) {
        debug_assert!(record.is_none_or(|record| self.has(record)));
        self.turns.running.set(record.map_or(self.turns.nobody, |record| record.block));
    }
}
