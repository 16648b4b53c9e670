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

use super::exact;
use crate::calendar::{Calendar, Entry, Moment, Rank};
use crate::process::{Handle, Table};
use crate::waker::Token;

/// Sweeping visits every bucket, so it waits for at least this many dead entries.
const SWEEP_AFTER: usize = 1024;

/// Names the timer of a [`Delay`](crate::Delay).
// A record's index, under a count of its timer's uses. Firing frees the timer and moves the count
// on, which is how a delay knows that it has ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TimerId {
    pub(super) index: u32,
    pub(super) uses: u32,
}

impl TimerId {
    #[inline]
    pub(super) fn of(record: Handle<'_>) -> Self {
        Self { index: record.index() as u32, uses: record.timer.uses.get() }
    }

    /// Whether this is the timer that fired last in `record`.
    #[inline]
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
    /// Any other that is to fire. If it has stood still, its calendar entry may be early.
    Armed,
    /// It stands still, and its time is what remains.
    Stopped,
    /// Its delay has been dropped, but the calendar still holds its entry.
    Cancelled,
}

/// What can make a timer stand still. An enum would cost ten instructions to unpack from a rank.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Kind(u8);

impl Kind {
    /// Nothing: it is for a given time.
    pub(super) const FIXED: Self = Self(0);
    /// A pause, or a stop of work.
    pub(super) const WORK: Self = Self(1);
    /// A pause.
    pub(super) const TIMEOUT: Self = Self(2);
}

pub(crate) struct Timer {
    moment: Cell<Moment>,
    location: Cell<&'static Location<'static>>,
    uses: Cell<u32>,
    pub(super) stage: Cell<Stage>,
    pub(super) kind: Cell<Kind>,
    /// A bit for each reason that it stands still for.
    pub(super) reasons: Cell<u8>,
}

impl Timer {
    /// A free timer. Each run counts from another `uses`, so that runs do not share ids.
    pub(crate) fn new(uses: u32) -> Self {
        Self {
            moment: Cell::new(0),
            location: Cell::new(Location::caller()),
            uses: Cell::new(uses),
            stage: Cell::new(Stage::Free),
            kind: Cell::new(Kind::FIXED),
            reasons: Cell::new(0),
        }
    }

    /// A timer that is never free.
    pub(crate) fn unusable() -> Self {
        Self { stage: Cell::new(Stage::Cancelled), ..Self::new(0) }
    }

    #[inline]
    pub(crate) fn is_free(&self) -> bool {
        self.stage.get() == Stage::Free
    }

    #[inline]
    pub(super) fn time(&self) -> f64 {
        f64::from_bits(self.moment.get())
    }

    pub(super) fn set_time(&self, time: f64) {
        self.moment.set(time.to_bits());
    }

    pub(super) fn remaining(&self, now: f64) -> f64 {
        if self.is_armed() { exact::difference(self.time(), now) } else { self.time() }
    }

    /// How often it has fired or been cancelled.
    pub(crate) fn uses_since(&self, first: u32) -> u32 {
        self.uses.get().wrapping_sub(first)
    }

    pub(super) fn is_armed(&self) -> bool {
        matches!(self.stage.get(), Stage::Simple | Stage::Armed)
    }

    /// Whether a delay waits for it.
    pub(super) fn is_pending(&self) -> bool {
        !matches!(self.stage.get(), Stage::Free | Stage::Cancelled)
    }

    pub(super) fn leave_fast_path(&self) {
        self.stage.update(|stage| if stage == Stage::Simple { Stage::Armed } else { stage });
    }

    #[inline(always)]
    pub(super) fn arm(&self, stage: Stage, setting: Setting) {
        self.moment.set(setting.moment);
        self.location.set(setting.location);
        self.stage.set(stage);
        self.kind.set(setting.kind_and_rank.kind());
    }

    #[inline]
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
    pub(super) kind_and_rank: KindAndRank,
}

impl Setting {
    #[inline]
    pub(super) fn time(&self) -> f64 {
        f64::from_bits(self.moment)
    }
}

/// A timer's rank, with its kind and a flag in the spare bits, so that one store sets all three.
#[derive(Clone, Copy, Debug)]
pub(super) struct KindAndRank(NonZeroU64);

impl KindAndRank {
    const KIND: u64 = 3;
    /// The rank is not inherited from the process.
    const OWN_RANK: NonZeroU64 = NonZeroU64::new(4).unwrap();

    #[inline(always)]
    pub(super) fn new(kind: Kind) -> Self {
        Self(const { NonZeroU64::new(Rank::of(0).bits()).unwrap() } | u64::from(kind.0))
    }

    #[inline(always)]
    pub(super) fn ranked(self, rank: Rank) -> Self {
        Self(Self::OWN_RANK | rank.bits() | self.0.get() & Self::KIND)
    }

    #[inline(always)]
    pub(super) fn kind(self) -> Kind {
        Kind((self.0.get() & Self::KIND) as u8)
    }

    #[inline]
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
    /// When it fires, or would if it ran on now.
    pub(crate) until: f64,
    pub(crate) is_stopped: bool,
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
    /// Each process's timers that lie in another record than its own. Kept only once a process has
    /// been paused or stopped.
    pub(super) away: Option<BTreeSet<(Token, usize)>>,
    /// By record: the rank of a stopped timer whose entry has left the calendar.
    pub(super) parked: HashMap<usize, Rank>,
    /// By record: the whole length of a delay that can be restarted.
    pub(super) durations: HashMap<usize, f64>,
}

impl Timers {
    pub(crate) fn pending(&self, table: &Table, now: f64) -> impl Iterator<Item = Pending> {
        table.records.iter().filter(|record| record.timer.is_pending()).map(move |record| {
            let (timer, is_stopped) = (&record.timer, !record.timer.is_armed());
            Pending {
                process: self.owner(record),
                until: if is_stopped { now + timer.time() } else { timer.time() },
                is_stopped,
                location: timer.location.get(),
            }
        })
    }

    /// Whether nothing is left to fire.
    pub(crate) fn is_idle(table: &Table) -> bool {
        !table.records.iter().any(|it| it.timer.is_armed() && it.timer.time().is_finite())
    }

    pub(super) fn owner(&self, record: Handle<'_>) -> Token {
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
        let rank = setting.kind_and_rank.rank();
        self.has_late_ranks |= Rank::of(0) < rank && rank < Rank::LAST;
        self.note_owner(record, process);
        record.timer.arm(if own.is_some() { Stage::Simple } else { Stage::Armed }, setting);
        self.calendar.insert(Entry::new(setting.time(), rank, record.index()), now);
        TimerId::of(record)
    }

    /// Notes that `process` awaits a timer with `waker`.
    pub(super) fn set_waker(&mut self, record: Handle<'_>, process: Token, waker: &Waker) {
        let is_own_waker = Token::of(waker) == Some(record.slot.token.get());
        if is_own_waker && self.relays.is_empty() {
            return;
        }
        self.forget_owner(record);
        self.note_owner(record, process);
        if !is_own_waker {
            self.relays.insert(record.index(), (process, waker.clone()));
            record.timer.leave_fast_path();
        }
    }

    fn note_owner(&mut self, record: Handle<'_>, process: Token) {
        if let Some(away) = self.away.as_mut().filter(|_| process.slot() != record.index()) {
            away.insert((process, record.index()));
        }
    }

    /// Returns the timer's waker, if it had one.
    fn forget_owner(&mut self, record: Handle<'_>) -> Option<Waker> {
        let pair = (self.owner(record), record.index());
        if let Some(away) = &mut self.away {
            away.remove(&pair);
        }
        self.relays.remove(&record.index()).map(|relay| relay.1)
    }

    /// The rank that puts a new timer after every one that is due now, timeouts apart.
    pub(super) fn rank_after_due(&mut self, table: &Table, own: Rank, now: f64) -> Rank {
        let is_live = |key, removes| {
            let record = record_of(table, key);
            record.timer.is_pending() || removes && mark_cancelled(table, record, &mut self.dead)
        };
        let last = self.has_late_ranks.then(|| self.calendar.last_rank(now, is_live)).flatten();
        own.max(Rank::of(0)).max(last.unwrap_or(own))
    }

    /// Forgets a timer, unless it has fired.
    #[inline]
    pub(super) fn cancel(&mut self, table: &Table, id: TimerId) {
        let Some(record) = id.record(table) else { return };
        let mut is_parked = false;
        if record.timer.stage.get() != Stage::Simple {
            self.forget(record);
            is_parked = !record.timer.is_armed() && self.parked.remove(&record.index()).is_some();
            record.timer.reasons.set(0);
        }
        if is_parked || self.calendar.try_remove(record.timer.time(), record.index()) {
            record.timer.free();
            table.vacate_if_unused(record);
        } else {
            record.timer.stage.set(Stage::Cancelled);
            self.dead += 1;
            if self.dead > (table.records.len() / 2).max(SWEEP_AFTER) {
                self.sweep(table);
            }
        }
    }

    #[cold]
    #[inline(never)]
    fn sweep(&mut self, table: &Table) {
        self.calendar.sweep(|key| {
            let record = record_of(table, key);
            record.timer.is_pending() || mark_cancelled(table, record, &mut self.dead)
        });
    }

    /// Drops what is kept beside a timer, and returns its waker if it had one.
    #[cold]
    #[inline(never)]
    fn forget(&mut self, record: Handle<'_>) -> Option<Waker> {
        self.durations.remove(&record.index());
        self.forget_owner(record)
    }

    /// Fires the next timer, if one is due by `limit`, and gives its time, process and relay.
    #[inline]
    pub(crate) fn fire(
        &mut self,
        table: &Table,
        mut now: f64,
        limit: f64,
    ) -> Option<(f64, Token, Option<Waker>)> {
        loop {
            let is_batch = table.records.is_large() && self.calendar.needs_refill();
            let entry = self.calendar.pop(now, limit)?;
            let record = record_of(table, entry.key());
            if is_batch {
                table.records.prefetch(entry.key());
                self.calendar.next_keys().for_each(|key| table.records.prefetch(key));
            }
            let relay = match record.timer.stage.get() {
                Stage::Simple => None,
                Stage::Armed if record.timer.time() <= entry.time() => self.forget(record),
                Stage::Armed => {
                    now = entry.time();
                    let later = Entry::new(record.timer.time(), entry.rank(), entry.key());
                    self.calendar.insert(later, now);
                    continue;
                }
                Stage::Stopped => {
                    self.parked.insert(entry.key(), entry.rank());
                    continue;
                }
                Stage::Cancelled | Stage::Free => {
                    mark_cancelled(table, record, &mut self.dead);
                    continue;
                }
            };
            record.timer.free();
            table.vacate_if_unused(record);
            return Some((entry.time(), record.slot.token.get(), relay));
        }
    }
}

#[inline]
pub(super) fn record_of(table: &Table, key: usize) -> Handle<'_> {
    table.records.get(key).expect("a timer's key is that of a record")
}

/// Notes that a dead entry leaves the calendar. Returns `false`, for "do not keep it".
fn mark_cancelled(table: &Table, record: Handle<'_>, dead: &mut usize) -> bool {
    *dead -= 1;
    record.timer.free();
    table.vacate_if_unused(record);
    false
}
