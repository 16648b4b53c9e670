//! The pending timers, in firing order.
//!
//! An entry lies in one of four places:
//!
//! - the *front*, a short sorted array of everything before the horizon. A small model never needs
//!   more;
//! - the *ring*, narrow buckets for what comes after that, while the times suit it;
//! - the *wheel*, which holds the rest in buckets that fit any times;
//! - the *crowd*, which holds the current instant when it has too many entries for the front. The
//!   front is then empty, the ring is off, and the horizon is zero.
//!
//! Entries of one time always lie in one place, and every move keeps their order, so ties fire in
//! the order in which they were set without carrying a sequence number.

mod front;
mod ring;
mod tuning;
mod wheel;

use std::collections::{BTreeMap, VecDeque};

use front::Front;
use ring::Ring;
use tuning::Tally;
use wheel::Wheel;

/// The front spills rather than grow past this.
const FRONT_LIMIT: usize = 32;
/// A bucket up to this size is sorted into the front, and a larger one is split.
const BATCH_LIMIT: usize = 24;
/// A refill gathers small buckets until it has this many entries.
const BATCH_GOAL: usize = 12;

/// A time as an integer. Times are never negative, so their bits sort as they do.
pub(crate) type Moment = u64;

/// Orders the entries of one instant. It is the top 33 bits of a word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Rank(u64);

impl Rank {
    /// Before every priority.
    pub(crate) const FIRST: Self = Self(0);
    /// After every priority.
    pub(crate) const LAST: Self = Self(Self::of(i32::MAX).0 + (1 << Entry::KEY_BITS));

    #[inline]
    pub(crate) const fn bits(self) -> u64 {
        self.0
    }

    #[inline]
    pub(crate) fn from_top_of(word: u64) -> Self {
        Self(word & !Entry::KEY_MASK)
    }

    #[inline]
    pub(crate) const fn of(priority: i32) -> Self {
        Self(((priority.cast_unsigned() ^ (1 << 31)) as u64 + 1) << Entry::KEY_BITS)
    }
}

/// A timer's time, rank and key, packed so that one comparison orders two entries.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Entry(u128);

impl Entry {
    const NEVER: Self = Self(u128::MAX);
    const KEY_BITS: u32 = 31;
    const KEY_MASK: u64 = (1 << Self::KEY_BITS) - 1;

    #[inline(always)]
    pub(crate) fn new(time: f64, rank: Rank, key: usize) -> Self {
        debug_assert!(time.is_sign_positive() && key as u64 <= Self::KEY_MASK);
        Self(u128::from(time.to_bits()) << 64 | u128::from(rank.0 | key as u64))
    }

    #[inline]
    pub(crate) fn time(self) -> f64 {
        f64::from_bits(self.moment())
    }

    #[inline]
    pub(crate) fn key(self) -> usize {
        (self.0 as u64 & Self::KEY_MASK) as usize
    }

    #[inline(always)]
    fn with_key(self, key: usize) -> Self {
        Self(self.0 & !u128::from(Self::KEY_MASK) | key as u128)
    }

    #[inline]
    pub(crate) fn moment(self) -> Moment {
        (self.0 >> 64) as u64
    }

    #[inline]
    pub(crate) fn rank(self) -> Rank {
        Rank::from_top_of(self.0 as u64)
    }

    /// Whether this fires after `newer`, although it was set first.
    #[inline(always)]
    pub(crate) fn follows(self, newer: Self) -> bool {
        self.0 > newer.0 | u128::from(Self::KEY_MASK)
    }
}

pub(crate) struct Calendar {
    /// The front holds exactly the entries before this.
    horizon: Moment,
    front: Front,
    ring: Ring,
    tally: Tally,
    wheel: Wheel,
    crowd: BTreeMap<Rank, VecDeque<Entry>>,
    crowd_moment: Moment,
}

impl Default for Calendar {
    fn default() -> Self {
        Self {
            horizon: Moment::MAX,
            front: Front::default(),
            ring: Ring::default(),
            tally: Tally::default(),
            wheel: Wheel::default(),
            crowd: BTreeMap::new(),
            crowd_moment: 0,
        }
    }
}

impl Calendar {
    /// Adds an entry at `now` or later.
    #[inline(always)]
    pub(crate) fn insert(&mut self, entry: Entry, now: f64) {
        if entry.moment() < self.horizon {
            if self.front.len() < FRONT_LIMIT {
                return self.front.insert(entry);
            }
        } else if entry.moment() < self.ring.end {
            return self.ring.insert(entry);
        }
        self.insert_elsewhere(entry, now.to_bits());
    }

    #[inline(never)]
    fn insert_elsewhere(&mut self, entry: Entry, now: Moment) {
        let is_crowds = self.horizon == 0 && entry.moment() == self.crowd_moment;
        if entry.moment() >= self.horizon && !is_crowds {
            self.wheel.insert(entry);
        } else {
            self.insert_rarely(entry, now);
        }
    }

    /// Adds an entry to the crowd, or to a front that has reached its limit.
    #[inline(never)]
    fn insert_rarely(&mut self, entry: Entry, now: Moment) {
        if self.ring.is_on() && !self.front.is_full() {
            return self.front.insert(entry);
        } else if self.ring.is_on() {
            self.give_up_ring(now);
        }
        if self.crowd.is_empty() {
            self.wheel.start_if_empty(now);
            self.front.insert(entry);
            self.spill(now);
        } else {
            self.join_crowd(entry);
        }
    }

    /// The first entry if it is at hand, and otherwise one that is never due.
    #[inline]
    pub(crate) fn peek(&self) -> Entry {
        self.front.get(0)
    }

    /// Whether it is certain that no entry is at `now`.
    pub(crate) fn is_clear_at(&self, now: f64) -> bool {
        self.peek().moment().min(self.horizon) > now.to_bits()
    }

    /// Whether `entry` would go among those that are at hand.
    #[inline]
    pub(crate) fn is_near(&self, entry: Entry) -> bool {
        entry.moment() < self.horizon
    }

    /// Removes the entry that [`peek`](Self::peek) gave, which was due.
    #[inline]
    pub(crate) fn drop_peeked(&mut self) {
        self.front.drop_first();
    }

    /// Takes the first entry, if it is due by `limit`.
    ///
    /// Before it inserts again, the caller moves its clock to that entry or to `limit`. It need not
    /// if there is no limit but the largest time.
    #[inline]
    pub(crate) fn pop(&mut self, now: f64, limit: f64) -> Option<Entry> {
        let limit = limit.to_bits();
        if self.needs_refill() {
            self.refill(now.to_bits(), limit);
        }
        if self.crowd.is_empty() { self.front.pop_by(limit) } else { self.pop_crowd() }
    }

    /// Whether the next entry has to come from the ring or the wheel.
    #[inline]
    pub(crate) fn needs_refill(&self) -> bool {
        self.front.len() == 0 && self.crowd.is_empty()
    }

    /// The time of the last entry that is at hand and due by `limit`.
    pub(crate) fn last_time_by(&self, limit: Moment) -> Option<f64> {
        self.front.iter().take_while(|entry| entry.moment() <= limit).last().map(Entry::time)
    }

    /// The keys that are at hand.
    #[inline]
    pub(crate) fn next_keys(&self) -> impl Iterator<Item = usize> + Clone {
        self.front.iter().map(Entry::key)
    }

    /// Removes the entry for `key` at `time` if that takes constant time, and says whether it did.
    #[inline]
    pub(crate) fn try_remove(&mut self, time: f64, key: usize) -> bool {
        time.to_bits() < self.horizon && self.front.remove(key)
    }

    /// Drops the entries that `keep` refuses, apart from the few in the front.
    pub(crate) fn sweep(&mut self, mut keep: impl FnMut(usize) -> bool) {
        self.wheel.retain(|entry| keep(entry.key()));
        self.ring.drain().filter(|entry| keep(entry.key())).for_each(|it| self.ring.insert(it));
        for rank in Vec::from_iter(self.crowd.keys().copied()) {
            self.crowd.entry(rank).or_default().retain(|entry| keep(entry.key()));
            self.prune_crowd(rank);
        }
    }

    /// The rank of the last entry at `now` that `is_live` accepts, leaving [`Rank::LAST`] aside.
    ///
    /// Entries of the crowd that it refuses are removed, so that each is looked at once. Its
    /// second argument says so.
    pub(crate) fn last_rank(
        &mut self,
        now: f64,
        mut is_live: impl FnMut(usize, bool) -> bool,
    ) -> Option<Rank> {
        while let Some((&rank, entries)) = self.crowd.range_mut(..Rank::LAST).next_back() {
            while let Some(entry) = entries.back() {
                if is_live(entry.key(), true) {
                    return Some(rank);
                }
                entries.pop_back();
            }
            self.prune_crowd(rank);
        }
        let is_due = |entry: &Entry| entry.moment() == now.to_bits() && entry.rank() < Rank::LAST;
        let due = self.front.iter().take_while(is_due);
        due.filter(|entry| is_live(entry.key(), false)).last().map(Entry::rank)
    }

    fn join_crowd(&mut self, entry: Entry) {
        self.crowd.entry(entry.rank()).or_default().push_back(entry);
    }

    fn pop_crowd(&mut self) -> Option<Entry> {
        let mut first = self.crowd.first_entry()?;
        let entry = first.get_mut().pop_front()?;
        if first.get().is_empty() {
            self.prune_crowd(entry.rank());
        }
        Some(entry)
    }

    /// Forgets a rank that has run empty, and the crowd with its last.
    fn prune_crowd(&mut self, rank: Rank) {
        if self.crowd[&rank].is_empty() {
            self.crowd.remove(&rank);
        }
        if self.crowd.is_empty() {
            self.horizon = if self.wheel.is_empty() { Moment::MAX } else { self.crowd_moment + 1 };
        }
    }

    /// Moves at least half of the front's entries out, without parting equal times.
    fn spill(&mut self, now: Moment) {
        let mut middle = self.front.get(FRONT_LIMIT / 2).moment();
        if middle == now {
            while let Some(entry) = self.front.pop_by(now) {
                self.join_crowd(entry);
            }
            (self.crowd_moment, middle) = (now, 0);
        }
        self.front.cut_from(middle, |entry| self.wheel.insert(entry));
        self.horizon = middle;
    }

    /// Moves the earliest entries to the empty front or crowd.
    #[inline(never)]
    fn refill(&mut self, now: Moment, limit: Moment) {
        while self.front.len() == 0 {
            self.tune(now);
            if !self.ring.is_on() {
                self.refill_from_wheel(limit);
                // Entries that were cancelled have moved the base, and no clock will follow.
                if limit == f64::MAX.to_bits() && self.needs_refill() {
                    self.wheel.rewind(now);
                }
                return;
            }
            self.refill_from_ring(now);
        }
    }

    #[inline(never)]
    fn refill_from_wheel(&mut self, limit: Moment) {
        let (mut batch, mut len) = ([Entry::NEVER; FRONT_LIMIT], 0);
        while let Some(bucket) = self.wheel.first().filter(|_| len < BATCH_GOAL) {
            if len + bucket.len <= BATCH_LIMIT {
                self.wheel.drain(bucket, |_, entry| {
                    batch[len % FRONT_LIMIT] = entry;
                    len += 1;
                });
                self.horizon = bucket.end;
            } else if len > 0 || bucket.earliest > limit {
                // The clock may move up to the limit, and what is due must then be at hand.
                self.horizon = bucket.earliest;
                break;
            } else if self.wheel.is_one_moment(bucket) {
                return self.gather_crowd(bucket);
            } else {
                self.wheel.split(bucket);
            }
        }
        self.tally.taken += len;
        // The latest bucket goes first, so that an entry passes only those of its own.
        batch[..len].iter().rev().for_each(|&entry| self.front.insert_older(entry));
        if self.wheel.is_empty() {
            self.horizon = Moment::MAX;
        }
    }

    #[cold]
    #[inline(never)]
    fn gather_crowd(&mut self, bucket: wheel::Bucket) {
        self.tally.taken += bucket.len;
        let mut entries = Vec::with_capacity(bucket.len);
        self.wheel.drain(bucket, |_, entry| entries.push(entry));
        // The sort is stable, and takes one pass when every rank is the same.
        entries.sort_by_key(|entry| entry.rank());
        for equals in entries.chunk_by(|a, b| a.rank() == b.rank()) {
            self.crowd.insert(equals[0].rank(), equals.to_vec().into());
        }
        (self.crowd_moment, self.horizon) = (bucket.earliest, 0);
    }
}

#[cfg(test)]
mod tests;
