//! Who holds the units that a line waits for, so that a stuck model can explain itself.

use std::cell::{Cell, RefCell};

use slab::Slab;

use super::list::Shared;
use crate::WaitList;
use crate::stall::{HoldView, Inspect, Limits, LineView, WaitView};
use crate::waker::Token;

/// A note in a [`WaitList`] that a process holds some of its units.
#[derive(Clone, Copy, Debug)]
pub struct Hold(usize);

#[derive(Default)]
pub(super) struct Stock {
    limits: Cell<Option<Limits>>,
    holds: RefCell<Slab<(Token, usize)>>,
}

impl<R> WaitList<R> {
    /// Says that the line waits for units which processes [`hold`](Self::hold) and release, and
    /// so can be part of a deadlock.
    ///
    /// There are `capacity` units now, and `ceiling` at the most that is already planned.
    /// `overtaking` says whether a request that fits may pass one that does not.
    pub fn set_stock(&self, capacity: usize, ceiling: usize, overtaking: bool) {
        self.0.stock.limits.set(Some(Limits { capacity, ceiling, overtaking }));
    }

    /// Notes that the running process holds `units`.
    #[inline(always)]
    pub fn hold(&self, units: usize) -> Hold {
        self.hold_for(self.run().0.process.get(), units)
    }

    #[inline(always)]
    pub(crate) fn hold_for(&self, process: Token, units: usize) -> Hold {
        Hold(self.0.stock.holds.borrow_mut().insert((process, units)))
    }

    /// Notes that a hold is now of `units`.
    pub fn resize_hold(&self, hold: Hold, units: usize) {
        self.0.stock.holds.borrow_mut()[hold.0].1 = units;
    }

    /// Ends a hold, once. Call this from the guard's destructor even when the run is over: that is how
    /// a deadlock's report learns who really had a guard that was handed on.
    #[inline(always)]
    pub fn release(&self, hold: Hold) {
        self.0.stock.holds.borrow_mut().remove(hold.0);
        let run = self.run();
        if run.is_over() {
            run.0.lists.borrow_mut().note_owner(self.0.key, hold.0, run.0.process.get());
        }
    }
}

impl<R> Inspect for Shared<R> {
    fn view(&self) -> Option<LineView> {
        let line = self.line.read();
        let queued = line.keys().map(|key| (&line[key], true));
        let others = line.stored_keys().filter(|&key| !line.is_linked(key));
        let waits = queued.chain(others.map(|key| (&line[key], false)));
        let waits = waits.map(|(waiter, is_in_line)| WaitView {
            process: waiter.wakeup.process,
            units: waiter.units,
            place: waiter.place,
            since: waiter.since,
            location: waiter.location,
            is_in_line,
            is_granted: waiter.is_granted(),
        });
        let holds = self.stock.holds.borrow();
        let holds = holds.iter().map(|(key, &(process, units))| HoldView { key, process, units });
        (line.stored() > 0).then(|| LineView {
            key: self.key,
            title: self.instrument.to_string(),
            is_process: self.instrument.kind() == "process",
            is_measured: self.instrument.id().is_some(),
            role: self.role,
            limits: self.stock.limits.get(),
            waits: waits.collect(),
            holds: holds.collect(),
        })
    }
}
