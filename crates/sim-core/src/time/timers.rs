//! The timers behind delays and timeouts.
//!
//! Cancelling a timer marks its slot and leaves its calendar entry to be skipped. The calendar is
//! swept when more than half of it is dead, so cancelling takes constant time on average and
//! memory follows the live timers.

use std::collections::BTreeSet;
use std::panic::Location;
use std::task::Waker;

use slab::Slab;

use crate::calendar::{Calendar, Entry, Rank};
use crate::waker::{Token, Wakeup};

/// Sweeping visits every bucket, so it waits for at least this many dead entries.
const SWEEP_AFTER: usize = 1024;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stage {
    /// It fires at its time, or never if that is infinite.
    Armed,
    Fired,
    /// Its process is paused, and its time is what remains.
    Paused,
    /// Its process has resumed, and its delay has yet to set it again.
    Resumed,
    /// Its delay has been dropped.
    Cancelled,
}

pub(crate) struct Timer {
    pub(crate) wakeup: Wakeup,
    pub(crate) time: f64,
    pub(crate) location: &'static Location<'static>,
    pub(crate) stage: Stage,
    /// The time is a duration's end, so a pause moves it.
    relative: bool,
    /// The calendar holds an entry with this timer's key.
    listed: bool,
}

impl Timer {
    #[inline]
    pub(crate) fn new(
        wakeup: Wakeup,
        time: f64,
        relative: bool,
        location: &'static Location<'static>,
    ) -> Self {
        Self { wakeup, time, location, stage: Stage::Armed, relative, listed: time < f64::INFINITY }
    }

    /// When it fires, or would if its process were resumed now.
    pub(crate) fn due(&self, now: f64) -> f64 {
        if self.stage == Stage::Paused { now + self.time } else { self.time }
    }
}

/// A timer that has just fired.
pub(crate) struct Due {
    pub(crate) time: f64,
    pub(crate) process: Token,
    pub(crate) foreign: Option<Box<Waker>>,
}

#[derive(Default)]
pub(crate) struct Timers {
    slots: Slab<Timer>,
    calendar: Calendar,
    /// Calendar entries that will fire, and that will not.
    live: usize,
    dead: usize,
    /// Some timer has had a positive priority.
    has_late_ranks: bool,
    /// Each process's timers. Kept only once a process has been paused.
    by_process: Option<BTreeSet<(Token, usize)>>,
}

impl Timers {
    /// Whether nothing is left to fire.
    pub(crate) fn is_empty(&self) -> bool {
        self.live == 0
    }

    #[inline]
    pub(crate) fn get(&mut self, key: usize) -> &mut Timer {
        &mut self.slots[key]
    }

    /// The timers that a process is waiting for.
    pub(crate) fn pending(&self) -> impl Iterator<Item = &Timer> {
        let is_pending = |timer: &&Timer| !matches!(timer.stage, Stage::Cancelled | Stage::Fired);
        self.slots.iter().map(|(_, timer)| timer).filter(is_pending)
    }

    #[inline]
    pub(crate) fn set(&mut self, timer: Timer, rank: Rank, now: f64) -> usize {
        let (time, listed, process) = (timer.time, timer.listed, timer.wakeup.process);
        let key = self.slots.insert(timer);
        if listed {
            self.calendar.insert(Entry::new(time, rank, key), now);
            self.live += 1;
            self.has_late_ranks |= Rank::of(0) < rank && rank < Rank::LAST;
        }
        if self.by_process.is_some() {
            self.track(process, key, true);
        }
        key
    }

    /// The rank that puts a new timer after every one that is due now, timeouts apart.
    #[inline]
    pub(crate) fn rank_after_due(&mut self, own: Rank, now: f64) -> Rank {
        let last = if self.has_late_ranks { self.last_due_rank(now) } else { None };
        own.max(last.unwrap_or(Rank::of(0))).max(Rank::of(0))
    }

    #[cold]
    fn last_due_rank(&mut self, now: f64) -> Option<Rank> {
        self.calendar.last_rank(now, |key, removes| {
            let is_live = self.slots[key].stage == Stage::Armed;
            if !is_live && removes {
                unlist(&mut self.slots, &mut self.dead, key);
            }
            is_live
        })
    }

    /// Forgets a timer whose delay has no more use for it.
    #[inline]
    pub(crate) fn free(&mut self, key: usize) {
        if self.by_process.is_some() {
            self.track(self.slots[key].wakeup.process, key, false);
        }
        if self.slots[key].listed {
            self.cancel(key);
        } else {
            self.slots.remove(key);
        }
    }

    fn cancel(&mut self, key: usize) {
        self.disarm(key, Stage::Cancelled);
        if !self.slots[key].listed {
            self.slots.remove(key);
        } else if self.dead > self.live.max(SWEEP_AFTER) {
            self.calendar.sweep(|key| {
                let is_live = self.slots[key].stage == Stage::Armed;
                if !is_live {
                    unlist(&mut self.slots, &mut self.dead, key);
                }
                is_live
            });
        }
    }

    #[inline]
    fn disarm(&mut self, key: usize, stage: Stage) {
        let timer = &mut self.slots[key];
        if std::mem::replace(&mut timer.stage, stage) == Stage::Armed && timer.listed {
            timer.listed = !self.calendar.try_remove(timer.time, key);
            self.live -= 1;
            self.dead += usize::from(timer.listed);
        }
    }

    /// Fires the next timer, if one is due by `limit`.
    #[inline]
    pub(crate) fn fire(&mut self, limit: f64) -> Option<Due> {
        loop {
            let entry = self.calendar.pop(limit)?;
            let timer = &mut self.slots[entry.key()];
            if timer.stage == Stage::Armed {
                (timer.stage, timer.listed) = (Stage::Fired, false);
                self.live -= 1;
                let (process, foreign) = (timer.wakeup.process, timer.wakeup.take_foreign());
                return Some(Due { time: entry.time(), process, foreign });
            }
            unlist(&mut self.slots, &mut self.dead, entry.key());
        }
    }

    /// The processes whose timers fire next, once for each batch, when there are too many timers
    /// for the processor's cache.
    #[inline]
    pub(crate) fn take_batch(&mut self) -> Option<impl Iterator<Item = Token> + Clone> {
        const CACHED: usize = 2048;
        let keys = (self.live > CACHED).then(|| self.calendar.take_batch())??;
        Some(keys.map(|key| self.slots[key].wakeup.process))
    }

    /// Stops the timers of `process`, keeping what remains of each.
    pub(crate) fn pause(&mut self, process: Token, now: f64) {
        for key in self.keys_of(process) {
            let timer = &self.slots[key];
            if timer.relative && matches!(timer.stage, Stage::Armed | Stage::Resumed) {
                self.disarm(key, Stage::Paused);
                self.slots[key].time = (self.slots[key].time - now).max(0.0);
            }
        }
    }

    /// Gives the paused timers of `process` their new times, and returns the combinators that
    /// must poll them again.
    pub(crate) fn resume(&mut self, process: Token, now: f64) -> Vec<Waker> {
        let mut wakers = Vec::new();
        for key in self.keys_of(process) {
            let timer = &mut self.slots[key];
            if timer.stage == Stage::Paused {
                (timer.stage, timer.time) = (Stage::Resumed, now + timer.time);
                wakers.extend(timer.wakeup.take_foreign().map(|waker| *waker));
            }
        }
        wakers
    }

    /// Notes that a timer is now awaited by another process than `before`.
    #[cold]
    pub(crate) fn handed_over(&mut self, key: usize, before: Token) {
        self.track(before, key, false);
        self.track(self.slots[key].wakeup.process, key, true);
    }

    #[cold]
    fn track(&mut self, process: Token, key: usize, is_set: bool) {
        if let Some(pairs) = &mut self.by_process {
            let _ =
                if is_set { pairs.insert((process, key)) } else { pairs.remove(&(process, key)) };
        }
    }

    fn keys_of(&mut self, process: Token) -> Vec<usize> {
        let pairs = self.by_process.get_or_insert_with(|| {
            let held = self.slots.iter().filter(|(_, timer)| timer.stage != Stage::Cancelled);
            held.map(|(key, timer)| (timer.wakeup.process, key)).collect()
        });
        pairs.range((process, 0)..=(process, usize::MAX)).map(|pair| pair.1).collect()
    }
}

/// Notes that a dead entry has left the calendar.
fn unlist(slots: &mut Slab<Timer>, dead: &mut usize, key: usize) {
    *dead -= 1;
    slots[key].listed = false;
    if slots[key].stage == Stage::Cancelled {
        slots.remove(key);
    }
}
