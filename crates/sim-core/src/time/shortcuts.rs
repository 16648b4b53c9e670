//! The short way from a plain delay to its next poll.
//!
//! A plain delay only leaves a note here. The executor then
//! either fires it straight away, if it is the next, or files it in the calendar. That keeps the
//! calendar's code out of every `async fn`, and lets the time be worked out while the poll returns.

use std::cell::{Cell, RefMut};
use std::panic::Location;

use super::delay::NEVER;
use super::timers::{Due, Manner, Setting, Stage, TimerId, Timers};
use crate::Run;
use crate::calendar::{Calendar, Entry, Moment};
use crate::process::Handle;

// The three parts of the latest setting lie apart, so that they are copied one by one. A wide load
// right after the narrow stores that made them would stall.
#[repr(C)]
pub(crate) struct Shortcuts {
    moment: Cell<Moment>,
    /// The id that the running process's own timer would have, if a delay may take it.
    pub(super) own: Cell<TimerId>,
    location: Cell<&'static Location<'static>>,
    /// The timer that fired last.
    pub(super) fired: Cell<TimerId>,
    manner: Cell<Manner>,
    /// The own timer has been set, but is neither in its record nor in the calendar yet.
    has_latest: Cell<bool>,
    /// No timer needs more than a simple one has: a priority, a trace, or tracking for a pause.
    is_plain: Cell<bool>,
}

impl Default for Shortcuts {
    fn default() -> Self {
        Self {
            moment: Cell::new(0),
            own: Cell::new(NEVER),
            location: Cell::new(Location::caller()),
            fired: Cell::new(NEVER),
            manner: Cell::new(Manner::new(true)),
            has_latest: Cell::new(false),
            is_plain: Cell::new(false),
        }
    }
}

impl Shortcuts {
    #[inline(always)]
    pub(super) fn set_latest(&self, setting: &Setting) {
        self.moment.set(setting.moment);
        self.location.set(setting.location);
        self.manner.set(setting.manner);
        self.own.set(NEVER);
        self.has_latest.set(true);
    }

    #[inline(always)]
    fn latest(&self) -> Setting {
        Setting {
            moment: self.moment.get(),
            location: self.location.get(),
            manner: self.manner.get(),
        }
    }

    /// Lets the process that is about to run take its own timer, if that is free.
    #[inline(always)]
    pub(crate) fn offer(&self, record: Handle<'_>) {
        let is_offered = self.is_plain.get() && record.timer.is_free();
        self.own.set(if is_offered { TimerId::of(record) } else { NEVER });
    }
}

#[inline(always)]
fn entry_for(record: Handle<'_>, setting: Setting) -> Entry {
    Entry::new(setting.time(), setting.manner.rank(), record.index())
}

impl Run {
    /// The timers, with every one in the calendar.
    #[inline]
    pub(crate) fn timers(&self) -> RefMut<'_, Timers> {
        self.file_latest();
        self.0.timers.borrow_mut()
    }

    /// Offers the running process its own timer anew, after anything that may have changed that.
    pub(crate) fn offer_own_timer(&self) {
        self.file_latest();
        match self.0.processes.get(self.0.process.get()).filter(|record| record.is_polled()) {
            Some(record) => self.0.shortcuts.offer(record),
            None => self.0.shortcuts.own.set(NEVER),
        }
    }

    /// Puts the running process's latest timer in the calendar, if it is not there yet.
    #[inline(always)]
    pub(crate) fn file_latest(&self) {
        if self.0.shortcuts.has_latest.get() {
            self.file_latest_apart();
        }
    }

    #[cold]
    #[inline(never)]
    fn file_latest_apart(&self) {
        self.0.shortcuts.has_latest.set(false);
        if let Some(record) = self.0.processes.get(self.0.process.get()) {
            let setting = self.0.shortcuts.latest();
            record.timer.arm(Stage::Simple, setting);
            self.0.timers.borrow_mut().calendar.insert(entry_for(record, setting), self.now());
        }
    }

    /// Deals with the timer that `polled` has just set, if it has, and fires the next if that is
    /// the next thing to do, is due by `limit`, and is simple.
    #[inline(always)]
    pub(crate) fn file_and_fire<'a>(
        &'a self,
        polled: Handle<'a>,
        limit: Option<f64>,
    ) -> Option<Handle<'a>> {
        let shortcuts = &self.0.shortcuts;
        if !shortcuts.has_latest.replace(false) {
            return None;
        }
        let setting = shortcuts.latest();
        let (latest, mut timers) = (entry_for(polled, setting), self.0.timers.borrow_mut());
        let calendar = &mut timers.calendar;
        let mut next = None;
        if let Some(limit) = limit
            && !self.0.processes.has_ready()
            && !self.0.cut_short.get()
        {
            if !calendar.peek().follows(latest) {
                next = self.take_simple(calendar, limit);
            } else if calendar.is_near(latest) && latest.moment() <= limit.to_bits() {
                drop(timers);
                return Some(self.fire_own(polled, latest));
            }
        }
        polled.timer.arm(Stage::Simple, setting);
        calendar.insert(latest, self.now());
        drop(timers);
        next.map(|(record, entry)| self.fire_own(record, entry))
    }

    /// Fires the next timer, if it is at hand, is due by `limit` and is simple.
    #[inline(always)]
    pub(crate) fn fire_simple(&self, limit: f64) -> Option<Handle<'_>> {
        let (record, entry) = self.take_simple(&mut self.0.timers.borrow_mut().calendar, limit)?;
        Some(self.fire_own(record, entry))
    }

    #[inline(always)]
    fn take_simple(&self, calendar: &mut Calendar, limit: f64) -> Option<(Handle<'_>, Entry)> {
        let first = Some(calendar.peek()).filter(|first| first.moment() <= limit.to_bits())?;
        let record = self.0.processes.records.get(first.key());
        let record = record.filter(|record| record.timer.stage.get() == Stage::Simple)?;
        calendar.drop_peeked();
        Some((record, first))
    }

    /// Offers the timer again at once. If the process is not plain, its poll takes that back.
    #[inline(always)]
    fn fire_own<'a>(&self, record: Handle<'a>, entry: Entry) -> Handle<'a> {
        self.arrive(&Due { id: TimerId::of(record), time: entry.time() });
        record.timer.free();
        self.0.shortcuts.own.set(TimerId::of(record));
        record
    }

    /// Moves the clock to a timer that has fired.
    #[inline(always)]
    pub(crate) fn arrive(&self, due: &Due) {
        self.advance(due.time);
        self.0.shortcuts.fired.set(due.id);
    }

    /// Sets the running process's priority, and whether delays can take the short way.
    pub(crate) fn set_priority(&self, priority: i32) {
        let state = &*self.0;
        state.priority.set(priority);
        let is_busy = state.audience.is_observed() || state.timers.borrow().is_tracking();
        state.shortcuts.is_plain.set(priority == 0 && !is_busy);
        self.offer_own_timer();
    }
}
