//! The timers behind delays and timeouts.
//!
//! Cancelling a timer that is not at hand marks its slot and leaves its calendar entry to be
//! skipped. The calendar is swept when more than half of it is dead, so cancelling takes constant
//! time on average and memory follows the live timers.

use std::collections::BTreeSet;
use std::panic::Location;
use std::task::Waker;

use hashbrown::HashMap;

use crate::calendar::{Calendar, Entry, Moment, Rank};
use crate::waker::Token;

/// Sweeping visits every bucket, so it waits for at least this many dead entries.
const SWEEP_AFTER: usize = 1024;
/// With more timers than this, their processes do not fit the processor's cache.
const CACHED: usize = 2048;
const NO_SLOT: u32 = u32::MAX;

/// A slot's key, under a count of the slot's uses. Firing frees the slot and moves the count on,
/// which is how a delay knows that it has ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct TimerId(pub(super) u64);

impl TimerId {
    #[inline(always)]
    fn key(self) -> usize {
        self.0 as u32 as usize
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stage {
    /// It fires at its time, and all that takes is a poll of its process.
    Armed,
    /// It fires at its time, and may have a combinator's waker or be tracked.
    ArmedWithExtras,
    /// Its process is paused, and its time is what remains.
    Paused,
    /// Its process has resumed, and its delay has yet to set it again.
    Resumed,
    /// Its delay has been dropped.
    Cancelled,
    Free,
}

pub(crate) struct Timer {
    id: TimerId,
    pub(crate) process: Token,
    pub(crate) time: f64,
    pub(crate) location: &'static Location<'static>,
    next_free: u32,
    pub(crate) stage: Stage,
    /// The time is a duration's end, so a pause moves it.
    relative: bool,
    /// It is not armed, but the calendar still holds its entry.
    is_dead_entry: bool,
}

impl Timer {
    /// When it fires, or would if its process were resumed now.
    pub(crate) fn due(&self, now: f64) -> f64 {
        if self.stage == Stage::Paused { now + self.time } else { self.time }
    }

    fn is_armed(&self) -> bool {
        matches!(self.stage, Stage::Armed | Stage::ArmedWithExtras)
    }
}

/// What a delay asks for.
#[derive(Clone, Copy, Debug)]
pub(super) struct Setting {
    pub(super) time: f64,
    pub(super) rank: Rank,
    pub(super) location: &'static Location<'static>,
    pub(super) relative: bool,
}

/// A timer that has just fired.
pub(crate) struct Due {
    pub(crate) id: TimerId,
    pub(crate) time: f64,
    pub(crate) process: Token,
}

pub(crate) struct Timers {
    slots: Vec<Timer>,
    first_free: u32,
    calendar: Calendar,
    /// Where each slot's count starts, so that runs do not share ids.
    salt: u64,
    /// Calendar entries that will not fire.
    dead: usize,
    /// Some timer has had a positive priority.
    has_late_ranks: bool,
    /// The wakers of combinators, by key.
    wakers: HashMap<usize, Waker>,
    /// Each process's timers. Kept only once a process has been paused.
    by_process: Option<BTreeSet<(Token, usize)>>,
}

impl Timers {
    pub(crate) fn new(run: u64) -> Self {
        Self {
            slots: Vec::new(),
            first_free: NO_SLOT,
            calendar: Calendar::default(),
            salt: crate::run::mix(run) << 32,
            dead: 0,
            has_late_ranks: false,
            wakers: HashMap::new(),
            by_process: None,
        }
    }

    /// Whether nothing is left to fire.
    pub(crate) fn is_empty(&self) -> bool {
        !self.slots.iter().any(|timer| timer.is_armed() && timer.time.is_finite())
    }

    /// Whether every timer has to be set with [`set`](Self::set).
    pub(super) fn is_tracking(&self) -> bool {
        self.by_process.is_some()
    }

    /// The timer, unless it has fired.
    #[inline]
    pub(super) fn get(&self, id: TimerId) -> Option<&Timer> {
        self.slots.get(id.key()).filter(|timer| timer.id == id)
    }

    /// The timers that a process is waiting for.
    pub(crate) fn pending(&self) -> impl Iterator<Item = &Timer> {
        self.slots.iter().filter(|timer| !matches!(timer.stage, Stage::Cancelled | Stage::Free))
    }

    /// Sets a timer that needs no extras and has no late rank, if a slot is free.
    #[inline(always)]
    pub(super) fn try_set(
        &mut self,
        process: Token,
        setting: Setting,
        now: f64,
    ) -> Option<TimerId> {
        let key = self.first_free as usize;
        let timer = self.slots.get_mut(key)?;
        self.first_free = timer.next_free;
        (timer.process, timer.time, timer.location) = (process, setting.time, setting.location);
        (timer.stage, timer.relative) = (Stage::Armed, setting.relative);
        let id = timer.id;
        self.calendar.insert(Entry::new(setting.time, setting.rank, key), now);
        Some(id)
    }

    /// Sets any timer.
    pub(super) fn set(&mut self, process: Token, setting: Setting, now: f64) -> TimerId {
        if self.first_free == NO_SLOT {
            self.first_free = self.slots.len() as u32;
            self.slots.push(Timer {
                id: TimerId(self.salt | u64::from(self.first_free)),
                process,
                time: setting.time,
                location: setting.location,
                next_free: NO_SLOT,
                stage: Stage::Free,
                relative: false,
                is_dead_entry: false,
            });
        }
        let id = self.try_set(process, setting, now).expect("a slot is free");
        self.has_late_ranks |= Rank::of(0) < setting.rank && setting.rank < Rank::LAST;
        if let Some(pairs) = &mut self.by_process {
            pairs.insert((process, id.key()));
            self.slots[id.key()].stage = Stage::ArmedWithExtras;
        }
        id
    }

    /// Notes who awaits a timer now, and the combinator's waker if there is one.
    pub(super) fn set_waker(&mut self, id: TimerId, process: Token, waker: Option<&Waker>) {
        let (key, timer) = (id.key(), &mut self.slots[id.key()]);
        let before = std::mem::replace(&mut timer.process, process);
        if let Some(pairs) = self.by_process.as_mut().filter(|_| before != process) {
            pairs.remove(&(before, key));
            pairs.insert((process, key));
        }
        if let Some(waker) = waker {
            self.wakers.insert(key, waker.clone());
            if timer.stage == Stage::Armed {
                timer.stage = Stage::ArmedWithExtras;
            }
        } else if timer.stage != Stage::Armed {
            self.wakers.remove(&key);
        }
    }

    /// The rank that puts a new timer after every one that is due now, timeouts apart.
    pub(super) fn rank_after_due(&mut self, own: Rank, now: f64) -> Rank {
        let (slots, first_free, dead) = (&mut self.slots, &mut self.first_free, &mut self.dead);
        let is_live = |key: usize, removes| {
            slots[key].is_armed() || removes && bury(&mut slots[key], first_free, dead)
        };
        let last = self.has_late_ranks.then(|| self.calendar.last_rank(now, is_live)).flatten();
        own.max(Rank::of(0)).max(last.unwrap_or(own))
    }

    /// Forgets a timer, unless it has fired.
    #[inline]
    pub(super) fn cancel(&mut self, id: TimerId) {
        let Some(timer) = self.get(id) else { return };
        if timer.stage != Stage::Armed {
            self.drop_extras(id.key());
        }
        self.disarm(id.key(), Stage::Cancelled);
        let timer = &mut self.slots[id.key()];
        if !timer.is_dead_entry {
            free(timer, &mut self.first_free);
        } else if self.dead > (self.slots.len() / 2).max(SWEEP_AFTER) {
            self.sweep();
        }
    }

    #[inline(never)]
    fn sweep(&mut self) {
        let (slots, first_free, dead) = (&mut self.slots, &mut self.first_free, &mut self.dead);
        self.calendar.sweep(|key| slots[key].is_armed() || bury(&mut slots[key], first_free, dead));
    }

    #[inline(never)]
    fn drop_extras(&mut self, key: usize) -> Option<Waker> {
        if let Some(pairs) = &mut self.by_process {
            pairs.remove(&(self.slots[key].process, key));
        }
        self.wakers.remove(&key)
    }

    #[inline]
    fn disarm(&mut self, key: usize, stage: Stage) {
        let timer = &mut self.slots[key];
        if timer.is_armed() && !self.calendar.try_remove(timer.time, key) {
            timer.is_dead_entry = true;
            self.dead += 1;
        }
        timer.stage = stage;
    }

    /// Fires the next timer, if it is at hand, is due by `limit` and has no extras.
    #[inline(always)]
    pub(crate) fn try_fire(&mut self, limit: Moment) -> Option<Due> {
        let entry = Some(self.calendar.peek()).filter(|entry| entry.moment() <= limit)?;
        let timer = self.slots.get_mut(entry.key()).filter(|timer| timer.stage == Stage::Armed)?;
        let due = Due { id: timer.id, time: entry.time(), process: timer.process };
        free(timer, &mut self.first_free);
        self.calendar.drop_peeked();
        Some(due)
    }

    /// Fires the next timer, if one is due by `limit`, and gives its combinator's waker.
    ///
    /// `prefetch` hears of the processes that follow, when they are unlikely to be in the cache.
    #[inline]
    pub(crate) fn fire(
        &mut self,
        limit: f64,
        prefetch: impl Fn(&[Token]),
    ) -> Option<(Due, Option<Waker>)> {
        loop {
            let is_batch = self.slots.len() > CACHED && self.calendar.needs_refill();
            let entry = self.calendar.pop(limit)?;
            if is_batch {
                let (mut processes, mut count) = ([Token::NOBODY; 32], 0);
                let keys = [entry.key()].into_iter().chain(self.calendar.next_keys());
                for (process, key) in processes.iter_mut().zip(keys) {
                    (*process, count) = (self.slots[key].process, count + 1);
                }
                prefetch(&processes[..count]);
            }
            let timer = &mut self.slots[entry.key()];
            if !timer.is_armed() {
                bury(timer, &mut self.first_free, &mut self.dead);
                continue;
            }
            let due = Due { id: timer.id, time: entry.time(), process: timer.process };
            let waker = (timer.stage != Stage::Armed).then(|| self.drop_extras(entry.key()));
            free(&mut self.slots[entry.key()], &mut self.first_free);
            return Some((due, waker.flatten()));
        }
    }

    /// Stops the timers of `process`, keeping what remains of each.
    pub(crate) fn pause(&mut self, process: Token, now: f64) {
        for key in self.keys_of(process) {
            if self.slots[key].relative && self.slots[key].stage != Stage::Paused {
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
                wakers.extend(self.wakers.get(&key).cloned());
            }
        }
        wakers
    }

    fn keys_of(&mut self, process: Token) -> Vec<usize> {
        let pairs = self.by_process.get_or_insert_with(|| {
            let armed = self.slots.iter_mut().filter(|timer| timer.is_armed());
            let track = |timer: &mut Timer| {
                timer.stage = Stage::ArmedWithExtras;
                (timer.process, timer.id.key())
            };
            armed.map(track).collect()
        });
        pairs.range((process, 0)..=(process, usize::MAX)).map(|pair| pair.1).collect()
    }
}

#[inline(always)]
fn free(timer: &mut Timer, first_free: &mut u32) {
    timer.next_free = std::mem::replace(first_free, timer.id.0 as u32);
    (timer.id.0, timer.stage) = (timer.id.0.wrapping_add(1 << 32), Stage::Free);
}

/// Notes that a dead entry leaves the calendar. Returns `false`, for "do not keep it".
fn bury(timer: &mut Timer, first_free: &mut u32, dead: &mut usize) -> bool {
    (*dead, timer.is_dead_entry) = (*dead - 1, false);
    if timer.stage == Stage::Cancelled {
        free(timer, first_free);
    }
    false
}
