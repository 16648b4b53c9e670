//! Who holds the units that a line waits for, so that a stuck model can explain itself.

use crate::WaitList;
use crate::stall::{Limits, LineView, WaitView};
use crate::waker::Token;

/// A note that a process holds some of a [`WaitList`]'s units.
///
/// ```
/// # use sim_core::*;
/// # struct Gate(std::rc::Rc<WaitList<&'static str>>);
/// # impl Primitive for &Gate {
/// #     type Request = &'static str;
/// #     type Output = &'static str;
/// #     fn list(&self) -> &WaitList<&'static str> { &self.0 }
/// #     fn review(&self) {}
/// #     fn take(&self, waiter: Waiter<&'static str>) -> &'static str { waiter.request }
/// # }
/// # Executor::new(Settings::default(), async {
/// # let line = WaitList::new(Instrument::new("gate", "Gate", spans::Shape::Line));
/// # let gate = Gate(line.clone());
/// // `gate` is a `Primitive` on `line` that grants nothing by itself.
/// line.set_stock(2, 2, false);
/// let hold = line.hold(2);
/// spawn(async move { drop(Wait::new(&gate, "Ada").await) });
/// delay(1.0).await;
/// assert!(listing().to_string().contains("held by"));
/// line.release(hold);
/// assert!(!listing().to_string().contains("held by"));
/// # })?.finish()?;
/// # Ok::<(), RunError>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Hold(u32);

#[derive(Clone, Copy)]
pub(crate) struct Note {
    /// Who took the units or, once the run is over and the guard is dropped, who had them.
    pub(crate) process: Token,
    pub(crate) units: usize,
    /// The key of its list.
    pub(crate) list: u32,
    pub(crate) is_confirmed: bool,
}

/// The holds of all of a run's lists.
#[derive(Default)]
pub(crate) struct Holds {
    pub(crate) notes: Vec<Note>,
    /// The notes that are not in use. Kept apart, so that a release reads no note.
    free: Vec<u32>,
}

impl Holds {
    #[cold]
    #[inline(never)]
    fn grow(&mut self) -> u32 {
        self.notes.push(Note { process: Token::NOBODY, units: 0, list: 0, is_confirmed: false });
        u32::try_from(self.notes.len() - 1).expect("a run has four billion claims at most")
    }

    /// The notes that are in use, with their keys.
    pub(crate) fn in_use(&self) -> impl Iterator<Item = (usize, &Note)> {
        let mut is_free = vec![false; self.notes.len()];
        self.free.iter().for_each(|&key| is_free[key as usize] = true);
        self.notes.iter().enumerate().filter(move |&(key, note)| !is_free[key] && note.units > 0)
    }
}

impl<R> WaitList<R> {
    /// Says that the line waits for units which processes [`hold`](Self::hold) and release, and
    /// so can be part of a deadlock.
    ///
    /// There are `capacity` units now, and `ceiling` at the most that is already planned.
    /// `overtaking` says whether a request that fits may pass one that does not.
    pub fn set_stock(&self, capacity: usize, ceiling: usize, overtaking: bool) {
        self.limits.set(Some(Limits { capacity, ceiling, overtaking }));
    }

    /// Notes that the running process holds `units`.
    #[inline(always)]
    pub fn hold(&self, units: usize) -> Hold {
        self.hold_for(self.run().0.process.get(), units)
    }

    #[inline(always)]
    pub(crate) fn hold_for(&self, process: Token, units: usize) -> Hold {
        let holds = &mut *self.run().0.holds.borrow_mut();
        let key = holds.free.pop().unwrap_or_else(|| holds.grow());
        let note = &mut holds.notes[key as usize];
        (note.process, note.units, note.list) = (process, units, self.key);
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
        if run.is_over() {
            std::hint::cold_path();
            let note = &mut holds.notes[hold.0 as usize];
            (note.process, note.is_confirmed) = (run.0.process.get(), true);
        } else {
            holds.free.push(hold.0);
        }
    }

    /// The list as it stands, unless nobody waits on it.
    pub(super) fn view(&self) -> Option<LineView> {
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
        let waits: Vec<_> = waits.collect();
        (!waits.is_empty()).then(|| LineView {
            key: self.key,
            title: self.instrument.to_string(),
            is_process: self.instrument.kind() == "process",
            is_measured: self.instrument.id().is_some(),
            role: self.role,
            limits: self.limits.get(),
            waits,
            holds: Vec::new(),
        })
    }
}
