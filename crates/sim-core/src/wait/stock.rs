//! Who holds the units that a line waits for, so that a stuck model can explain itself.

use std::cell::{Cell, Ref, RefCell, RefMut};
use std::panic::Location;

use crate::process::Watch;
use crate::stall::{HoldView, Limits, WaitView};
use crate::waker::Token;
use crate::{Place, ProcessId, Run, Slots, WaitList};

/// Names one entry of a [`Stock`], until it is released.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Hold(u32);

impl Hold {
    /// A number that no other entry of its stock has at the same time.
    #[inline]
    pub fn key(self) -> u32 {
        self.0
    }
}

/// What a [`Stock`] keeps for each holder.
pub trait Holding {
    /// How it bears on those who wait.
    fn status(&self) -> HoldStatus;
}

/// What a holder does with its units.
#[derive(Clone, Copy, Debug)]
pub enum HoldStatus {
    /// It has this many, and will release them by itself.
    Holds(usize),
    /// It cannot go on until those who hold the stock have released it.
    Stopped {
        /// When it was stopped.
        since: f64,
        /// The call that asked for the units.
        location: &'static Location<'static>,
    },
}

/// The holder of the only unit.
impl Holding for () {
    fn status(&self) -> HoldStatus {
        HoldStatus::Holds(1)
    }
}

#[repr(C)]
struct Entry<T> {
    process: Token,
    /// The key of the stock's line, if the stock is told when the process is blocked.
    watched_by: Option<u32>,
    holding: T,
}

impl<T> Entry<T> {
    #[inline(always)]
    fn watch(&self, hold: Hold) -> Option<Watch> {
        self.watched_by.map(|line| Watch { process: self.process, line, hold })
    }
}

/// Units that processes hold and release, with a `T` for each holder.
///
/// A line that is made by [`WaitList::for_stock`](crate::WaitList::for_stock) waits for them, and so
/// can be part of a deadlock.
pub struct Stock<T> {
    entries: RefCell<Slots<Entry<T>>>,
    limits: Cell<Limits>,
}

/// One unit, which any waiter may get.
impl<T> Default for Stock<T> {
    fn default() -> Self {
        let limits = Limits { capacity: 1, overtaking: true };
        Self { entries: RefCell::default(), limits: Cell::new(limits) }
    }
}

/// Who dropped each guard after the run was over, by its stock's address and its key.
#[derive(Default)]
pub(crate) struct LastOwners(pub(crate) Vec<((usize, Hold), Token)>);

impl<T> Stock<T> {
    /// Sets the most units that there are or are planned to be, and whether a request that fits
    /// may pass one that does not.
    pub fn set_limits(&self, capacity: usize, overtaking: bool) {
        self.limits.set(Limits { capacity, overtaking });
    }

    /// Adds a holder, which is the running process.
    #[inline(always)]
    pub fn hold(&self, run: &Run, holding: impl FnOnce() -> T) -> Hold {
        self.hold_for(run.0.process.get(), holding)
    }

    #[inline(always)]
    pub(crate) fn hold_for(&self, process: Token, holding: impl FnOnce() -> T) -> Hold {
        let key = self.entries.borrow_mut().insert_with(
            #[inline(always)]
            || Entry { process, watched_by: None, holding: holding() },
        );
        Hold(key as u32)
    }

    /// Ends a hold, once. Call this from the guard's destructor even when the run is over: that is
    /// how a deadlock's report learns who really had a guard that was handed on.
    pub fn release(&self, run: &Run, hold: Hold) -> T {
        if run.is_over() {
            run.0.last_owners.borrow_mut().0.push(((self.address(), hold), run.0.process.get()));
        }
        self.entries.borrow_mut().remove(hold.0 as usize).expect("a hold ends once").holding
    }

    /// The fast path of [`release`](Self::release), if the run is running and `read` gives
    /// something. What is kept is dropped in place, so it must not call the model then.
    #[inline(always)]
    pub fn release_if<R>(
        &self,
        run: &Run,
        hold: Hold,
        read: impl FnOnce(&mut T) -> Option<R>,
    ) -> Option<R> {
        let mut entries = self.entries.try_borrow_mut().ok().filter(|_| run.is_running())?;
        let (found, watched) = entries.remove_if(hold.0 as usize, |entry| {
            Some((read(&mut entry.holding)?, entry.watch(hold)))
        })?;
        drop(entries);
        if let Some(watch) = watched {
            run.unwatch_blocking(watch);
        }
        Some(found)
    }

    /// What is kept for a holder.
    #[inline(always)]
    pub fn get(&self, hold: Hold) -> Ref<'_, T> {
        Ref::map(self.entries.borrow(), |entries| &entries[hold.0 as usize].holding)
    }

    /// The same, to change it.
    #[inline(always)]
    pub fn get_mut(&self, hold: Hold) -> RefMut<'_, T> {
        RefMut::map(self.entries.borrow_mut(), |entries| &mut entries[hold.0 as usize].holding)
    }

    /// Every hold, in no useful order.
    pub fn holds(&self) -> Vec<Hold> {
        self.entries.borrow().iter().map(|(key, _)| Hold(key as u32)).collect()
    }

    /// The process of a hold, unless it has none.
    pub fn process(&self, run: &Run, hold: Hold) -> Option<ProcessId> {
        let process = self.entries.borrow()[hold.0 as usize].process;
        (process != Token::NOBODY).then(|| ProcessId::new(run, process))
    }

    /// The process of a hold, with an id of nobody's if it has none.
    pub fn process_or_nobody(&self, run: &Run, hold: Hold) -> ProcessId {
        ProcessId::new(run, self.entries.borrow()[hold.0 as usize].process)
    }

    /// Gives a hold to another process, or to none.
    pub fn set_process(&self, run: &Run, hold: Hold, process: Option<ProcessId>) {
        let process = process.map_or(Token::NOBODY, |process| process.token_in(run));
        self.entries.borrow_mut()[hold.0 as usize].process = process;
    }

    /// Tells the [owner](crate::Stocked::set_blocked) of this stock and of `line` whenever the
    /// process of a hold becomes blocked or goes on. Says whether the hold has a process.
    #[inline(always)]
    pub fn watch_blocking<R>(&self, line: &WaitList<R>, hold: Hold) -> bool {
        let mut entries = self.entries.borrow_mut();
        let entry = &mut entries[hold.0 as usize];
        let process = entry.process;
        entry.watched_by = Some(line.key);
        drop(entries);
        if !line.run().watch_blocking(Watch { process, line: line.key, hold }) {
            self.entries.borrow_mut()[hold.0 as usize].watched_by = None;
        }
        process != Token::NOBODY
    }

    /// Undoes any [`watch_blocking`](Self::watch_blocking), as [`release_if`](Self::release_if) does.
    #[inline]
    pub fn unwatch_blocking(&self, run: &Run, hold: Hold) {
        let entry = &mut self.entries.borrow_mut()[hold.0 as usize];
        if let Some(watch) = entry.watch(hold) {
            entry.watched_by = None;
            run.unwatch_blocking(watch);
        }
    }

    pub(super) fn limits(&self) -> Limits {
        self.limits.get()
    }

    fn address(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }
}

impl<T: Holding> Stock<T> {
    /// Those who hold units, and those who are stopped, who wait for the others.
    pub(super) fn views(&self) -> (Vec<HoldView>, Vec<(Hold, WaitView)>) {
        let (mut holds, mut stopped) = (Vec::new(), Vec::new());
        for (key, &Entry { process, ref holding, .. }) in self.entries.borrow().iter() {
            let hold = Hold(key as u32);
            match holding.status() {
                HoldStatus::Holds(0) => {}
                HoldStatus::Holds(units) => {
                    holds.push(HoldView { key: (self.address(), hold), process, units });
                }
                HoldStatus::Stopped { since, location } => {
                    let (place, is_in_line, is_granted) = (Place::default(), true, false);
                    let wait = WaitView {
                        process,
                        units: 1,
                        place,
                        since,
                        location,
                        is_in_line,
                        is_granted,
                    };
                    stopped.push((hold, wait));
                }
            }
        }
        (holds, stopped)
    }
}
