//! Who holds the units that a line waits for, so that a stuck model can explain itself.

use super::list::Shared;
use crate::WaitList;
use crate::stall::{Inspect, Limits, LineView, WaitView};
use crate::waker::Token;

/// A note that a process holds some of a [`WaitList`]'s units.
#[derive(Clone, Copy, Debug)]
pub struct Hold(u32);

#[derive(Clone, Copy)]
pub(crate) struct Note {
    /// Who took the units or, once the run is over and the guard is dropped, who had them.
    pub(crate) process: Token,
    /// 0 in a note that is not in use.
    pub(crate) units: usize,
    /// The key of its list or, in a note that is not in use, of the next such note.
    pub(crate) list: u32,
    pub(crate) is_confirmed: bool,
}

/// The holds of all of a run's lists. Kept together, the note just freed is the next one used, and
/// is in the cache however many resources there are.
#[derive(Default)]
pub(crate) struct Holds {
    pub(crate) notes: Vec<Note>,
    first_free: u32,
}

impl Holds {
    #[cold]
    #[inline(never)]
    fn grow(&mut self) -> &mut Note {
        let list =
            u32::try_from(self.notes.len() + 1).expect("a run has four billion claims at most");
        self.notes.push_mut(Note { process: Token::NOBODY, is_confirmed: false, units: 0, list })
    }
}

impl<R> WaitList<R> {
    /// Says that the line waits for units which processes [`hold`](Self::hold) and release, and
    /// so can be part of a deadlock.
    ///
    /// There are `capacity` units now, and `ceiling` at the most that is already planned.
    /// `overtaking` says whether a request that fits may pass one that does not.
    pub fn set_stock(&self, capacity: usize, ceiling: usize, overtaking: bool) {
        self.0.limits.set(Some(Limits { capacity, ceiling, overtaking }));
    }

    /// Notes that the running process holds `units`.
    #[inline(always)]
    pub fn hold(&self, units: usize) -> Hold {
        self.hold_for(self.run().0.process.get(), units)
    }

    #[inline(always)]
    pub(crate) fn hold_for(&self, process: Token, units: usize) -> Hold {
        let holds = &mut *self.run().0.holds.borrow_mut();
        let key = holds.first_free;
        let note = match holds.notes.get_mut(key as usize) {
            Some(note) => note,
            None => holds.grow(),
        };
        (note.process, note.units) = (process, units);
        holds.first_free = std::mem::replace(&mut note.list, self.0.key);
        Hold(key)
    }

    /// Notes that a hold is now of `units`.
    pub fn resize_hold(&self, hold: Hold, units: usize) {
        self.run().0.holds.borrow_mut().notes[hold.0 as usize].units = units;
    }

    /// Ends a hold, once. Call this from the guard's destructor even when the run is over: that is
    /// how a deadlock's report learns who really had a guard that was handed on.
    #[inline(always)]
    pub fn release(&self, hold: Hold) {
        let run = self.run();
        let holds = &mut *run.0.holds.borrow_mut();
        let note = &mut holds.notes[hold.0 as usize];
        if run.is_over() {
            std::hint::cold_path();
            (note.process, note.is_confirmed) = (run.0.process.get(), true);
        } else {
            (note.units, note.list) = (0, std::mem::replace(&mut holds.first_free, hold.0));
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
            process: waiter.process,
            units: waiter.units,
            place: waiter.place,
            since: waiter.since,
            location: waiter.location,
            is_in_line,
            is_granted: waiter.is_granted(),
        });
        (line.stored() > 0).then(|| LineView {
            key: self.key,
            title: self.instrument.to_string(),
            is_process: self.instrument.kind() == "process",
            is_measured: self.instrument.id().is_some(),
            role: self.role,
            limits: self.limits.get(),
            waits: waits.collect(),
            holds: Vec::new(),
        })
    }
}
