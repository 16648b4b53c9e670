//! The timers behind delays and timeouts.
//!
//! A timer lies in its process's record or, if that has one already, in a record of its own.
//! Cancelling one that is not at hand leaves its calendar entry to be skipped. The calendar is
//! swept when such entries keep half of all records in use, so cancelling takes constant time on
//! average, and memory follows the live timers.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::num::NonZeroU64;
use std::panic::Location;
use std::task::Waker;

use hashbrown::HashMap;

use crate::calendar::{Calendar, Entry, Moment, Rank};
use crate::process::{Handle, Table};
use crate::waker::Token;

/// Sweeping visits every bucket, so it waits for at least this many dead entries.
const SWEEP_AFTER: usize = 1024;

/// A record's index, under a count of its timer's uses. Firing frees the timer and moves the count
/// on, which is how a delay knows that it has ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct TimerId {
    pub(super) index: u32,
    pub(super) uses: u32,
}

impl TimerId {
    #[inline(always)]
    pub(super) fn of(record: Handle<'_>) -> Self {
        Self { index: record.index() as u32, uses: record.timer.uses.get() }
    }

    /// Whether this is the timer that fired last in `record`.
    #[inline(always)]
    pub(super) fn has_fired_in(self, record: Handle<'_>) -> bool {
        Self { uses: self.uses.wrapping_add(1), ..self } == Self::of(record)
    }

    /// The timer's record, unless the timer has fired.
    #[inline(always)]
    pub(super) fn record(self, table: &Table) -> Option<Handle<'_>> {
        table.records.get(self.index as usize).filter(|&record| Self::of(record) == self)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stage {
    Free,
    /// All that it takes to fire is a poll of its own record's process.
    Simple,
    /// Any other that is to fire.
    Armed,
    /// Its process is paused, and its time is what remains.
    Paused,
    /// Its process has resumed, and its delay has yet to set it again.
    Resumed,
    /// Its delay has been dropped.
    Cancelled,
}

pub(crate) struct Timer {
    moment: Cell<Moment>,
    location: Cell<&'static Location<'static>>,
    uses: Cell<u32>,
    pub(super) stage: Cell<Stage>,
    relative: Cell<bool>,
    /// It is not to fire, but the calendar still holds its entry.
    is_dead_entry: Cell<bool>,
}

impl Timer {
    /// A free timer. Each run counts from another `uses`, so that runs do not share ids.
    pub(crate) fn new(uses: u32) -> Self {
        Self {
            moment: Cell::new(0),
            location: Cell::new(Location::caller()),
            uses: Cell::new(uses),
            stage: Cell::new(Stage::Free),
            relative: Cell::new(false),
            is_dead_entry: Cell::new(false),
        }
    }

    /// A timer that is never free.
    pub(crate) fn unusable() -> Self {
        Self { stage: Cell::new(Stage::Cancelled), ..Self::new(0) }
    }

    #[inline(always)]
    pub(crate) fn is_free(&self) -> bool {
        self.stage.get() == Stage::Free
    }

    #[inline(always)]
    pub(super) fn time(&self) -> f64 {
        f64::from_bits(self.moment.get())
    }

    fn is_armed(&self) -> bool {
        matches!(self.stage.get(), Stage::Simple | Stage::Armed)
    }

    #[inline(always)]
    pub(super) fn arm(&self, stage: Stage, setting: Setting) {
        self.moment.set(setting.moment);
        self.location.set(setting.location);
        self.stage.set(stage);
        self.relative.set(setting.manner.0.get() & Manner::RELATIVE != 0);
    }

    #[inline(always)]
    pub(super) fn free(&self) {
        self.uses.set(self.uses.get().wrapping_add(1));
        self.stage.set(Stage::Free);
    }
}

/// What a delay asks for.
#[derive(Clone, Copy, Debug)]
pub(super) struct Setting {
    /// As an integer, which reaches the calendar's comparison sooner than a float would.
    pub(super) moment: Moment,
    pub(super) location: &'static Location<'static>,
    pub(super) manner: Manner,
}

impl Setting {
    #[inline(always)]
    pub(super) fn time(&self) -> f64 {
        f64::from_bits(self.moment)
    }
}

/// A timer's rank, with two flags in its spare bits, so that one store sets all three.
#[derive(Clone, Copy, Debug)]
pub(super) struct Manner(NonZeroU64);

impl Manner {
    /// The time is a duration's end, so a pause moves it.
    const RELATIVE: u64 = 1;
    /// The rank is not inherited from the process.
    const OWN_RANK: NonZeroU64 = NonZeroU64::new(2).unwrap();

    #[inline(always)]
    pub(super) fn new(relative: bool) -> Self {
        Self(const { NonZeroU64::new(Rank::of(0).bits()).unwrap() } | u64::from(relative))
    }

    #[inline(always)]
    pub(super) fn ranked(self, rank: Rank) -> Self {
        Self(Self::OWN_RANK | rank.bits() | self.0.get() & Self::RELATIVE)
    }

    #[inline(always)]
    pub(super) fn rank(self) -> Rank {
        Rank::from_top_of(self.0.get())
    }

    pub(super) fn has_own_rank(self) -> bool {
        self.0.get() & Self::OWN_RANK.get() != 0
    }
}

/// A timer that a process is waiting for.
pub(crate) struct Pending {
    pub(crate) process: Token,
    /// When it fires, or would if its process were resumed now.
    pub(crate) until: f64,
    pub(crate) location: &'static Location<'static>,
}

#[derive(Default)]
pub(crate) struct Timers {
    pub(super) calendar: Calendar,
    /// Calendar entries that will not fire.
    dead: usize,
    /// Some timer has had a positive priority.
    has_late_ranks: bool,
    /// By record: who awaits a timer and how to wake it, where that is not plainly its setter.
    relays: HashMap<usize, (Token, Waker)>,
    /// Each process's timers. Kept only once a process has been paused.
    by_process: Option<BTreeSet<(Token, usize)>>,
}

impl Timers {
    /// Whether no timer may be simple.
    pub(super) fn is_tracking(&self) -> bool {
        self.by_process.is_some()
    }

    pub(crate) fn pending(&self, table: &Table, now: f64) -> impl Iterator<Item = Pending> {
        table.records.iter().filter_map(move |record| {
            let until = match record.timer.stage.get() {
                Stage::Free | Stage::Cancelled => return None,
                Stage::Paused => now + record.timer.time(),
                _ => record.timer.time(),
            };
            Some(Pending {
                process: self.owner(record),
                until,
                location: record.timer.location.get(),
            })
        })
    }

    /// Whether nothing is left to fire.
    pub(crate) fn is_idle(table: &Table) -> bool {
        !table.records.iter().any(|it| it.timer.is_armed() && it.timer.time().is_finite())
    }

    fn owner(&self, record: Handle<'_>) -> Token {
        self.relays.get(&record.index()).map_or(record.slot.token.get(), |relay| relay.0)
    }

    /// Sets any timer.
    pub(super) fn set(
        &mut self,
        table: &Table,
        process: Token,
        setting: Setting,
        now: f64,
    ) -> TimerId {
        let own = table.get(process).filter(|it| it.timer.is_free() && table.is_alive(process));
        let record = own.unwrap_or_else(|| table.records.add_bare());
        record.slot.token.set(process);
        let rank = setting.manner.rank();
        self.has_late_ranks |= Rank::of(0) < rank && rank < Rank::LAST;
        self.by_process.as_mut().map(|pairs| pairs.insert((process, record.index())));
        let is_simple = own.is_some() && !self.is_tracking();
        let stage = if is_simple { Stage::Simple } else { Stage::Armed };
        record.timer.arm(stage, setting);
        self.calendar.insert(Entry::new(setting.time(), rank, record.index()), now);
        TimerId::of(record)
    }

    /// Notes that `process` awaits a timer with `waker`.
    pub(super) fn set_waker(&mut self, record: Handle<'_>, process: Token, waker: &Waker) {
        let is_plain = Token::of(waker) == Some(record.slot.token.get());
        if is_plain && self.relays.is_empty() {
            return;
        }
        self.forget(record);
        self.by_process.as_mut().map(|pairs| pairs.insert((process, record.index())));
        if !is_plain {
            self.relays.insert(record.index(), (process, waker.clone()));
            record.timer.stage.update(|it| if it == Stage::Simple { Stage::Armed } else { it });
        }
    }

    /// The rank that puts a new timer after every one that is due now, timeouts apart.
    pub(super) fn rank_after_due(&mut self, table: &Table, own: Rank, now: f64) -> Rank {
        let is_live = |key, removes| {
            let record = record_of(table, key);
            record.timer.is_armed() || removes && bury(table, record, &mut self.dead)
        };
        let last = self.has_late_ranks.then(|| self.calendar.last_rank(now, is_live)).flatten();
        own.max(Rank::of(0)).max(last.unwrap_or(own))
    }

    /// Forgets a timer, unless it has fired.
    #[inline]
    pub(super) fn cancel(&mut self, table: &Table, id: TimerId) {
        let Some(record) = id.record(table) else { return };
        if record.timer.stage.get() != Stage::Simple {
            self.forget(record);
        }
        self.disarm(record, Stage::Cancelled);
        if !record.timer.is_dead_entry.get() {
            record.timer.free();
            table.vacate_if_unused(record);
        } else if self.dead > (table.records.len() / 2).max(SWEEP_AFTER) {
            self.sweep(table);
        }
    }

    #[cold]
    #[inline(never)]
    fn sweep(&mut self, table: &Table) {
        self.calendar.sweep(|key| {
            let record = record_of(table, key);
            record.timer.is_armed() || bury(table, record, &mut self.dead)
        });
    }

    /// Drops what is kept beside a timer, and returns its waker if it had one.
    #[cold]
    #[inline(never)]
    fn forget(&mut self, record: Handle<'_>) -> Option<Waker> {
        let pair = (self.owner(record), record.index());
        self.by_process.as_mut().map(|pairs| pairs.remove(&pair));
        self.relays.remove(&record.index()).map(|relay| relay.1)
    }

    #[inline]
    fn disarm(&mut self, record: Handle<'_>, stage: Stage) {
        let timer = &record.timer;
        if timer.is_armed() && !self.calendar.try_remove(timer.time(), record.index()) {
            timer.is_dead_entry.set(true);
            self.dead += 1;
        }
        timer.stage.set(stage);
    }

    /// Fires the next timer, if one is due by `limit`, and gives its time, process and relay.
    #[inline]
    pub(crate) fn fire(
        &mut self,
        table: &Table,
        now: f64,
        limit: f64,
    ) -> Option<(f64, Token, Option<Waker>)> {
        loop {
            let is_batch = table.records.is_large() && self.calendar.needs_refill();
            let entry = self.calendar.pop(now, limit)?;
            let record = record_of(table, entry.key());
            if is_batch {
                table.records.prefetch(record);
                self.calendar
                    .next_keys()
                    .for_each(|key| table.records.prefetch(record_of(table, key)));
            }
            if record.timer.is_armed() {
                let relay =
                    (record.timer.stage.get() != Stage::Simple).then(|| self.forget(record));
                record.timer.free();
                table.vacate_if_unused(record);
                return Some((entry.time(), record.slot.token.get(), relay.flatten()));
            }
            bury(table, record, &mut self.dead);
        }
    }

    /// Stops the timers of `process`, keeping what remains of each.
    pub(crate) fn pause(&mut self, table: &Table, process: Token, now: f64) {
        for record in self.records_of(table, process) {
            if record.timer.relative.get() && record.timer.stage.get() != Stage::Paused {
                self.disarm(record, Stage::Paused);
                record.timer.moment.set((record.timer.time() - now).max(0.0).to_bits());
            }
        }
    }

    /// Gives the paused timers of `process` their new times, and returns the combinators that
    /// must poll them again.
    pub(crate) fn resume(&mut self, table: &Table, process: Token, now: f64) -> Vec<Waker> {
        let mut wakers = Vec::new();
        for record in self.records_of(table, process) {
            if record.timer.stage.get() == Stage::Paused {
                record.timer.stage.set(Stage::Resumed);
                record.timer.moment.set((now + record.timer.time()).to_bits());
                wakers.extend(self.relays.get(&record.index()).map(|relay| relay.1.clone()));
            }
        }
        wakers
    }

    fn records_of<'a>(&mut self, table: &'a Table, process: Token) -> Vec<Handle<'a>> {
        let pairs = self.by_process.take().unwrap_or_else(|| {
            let armed = table.records.iter().filter(|record| record.timer.is_armed());
            let track = |record: Handle<'_>| {
                record.timer.stage.set(Stage::Armed);
                (self.owner(record), record.index())
            };
            armed.map(track).collect()
        });
        let own = self.by_process.insert(pairs).range((process, 0)..=(process, usize::MAX));
        own.map(|pair| record_of(table, pair.1)).collect()
    }
}

#[inline(always)]
fn record_of(table: &Table, key: usize) -> Handle<'_> {
    table.records.get(key).expect("a timer's key is that of a record")
}

/// Notes that a dead entry leaves the calendar. Returns `false`, for "do not keep it".
fn bury(table: &Table, record: Handle<'_>, dead: &mut usize) -> bool {
    *dead -= 1;
    record.timer.is_dead_entry.set(false);
    if record.timer.stage.get() == Stage::Cancelled {
        record.timer.free();
        table.vacate_if_unused(record);
    }
    false
}
