//! The pending timers, in firing order.
//!
//! An entry lies in one of three places:
//!
//! - the *ring*, a short sorted array of everything before the horizon. A small model never needs
//!   more;
//! - the *wheel*, which holds the rest in unsorted buckets and refills the ring;
//! - the *crowd*, which holds the current instant when it has too many entries for the ring.
//!
//! Entries of one time always lie in one place, and every move keeps their order, so ties fire in
//! the order in which they were set without carrying a sequence number.

mod ring;
mod wheel;

use std::collections::{BTreeMap, VecDeque};

use ring::Ring;
use wheel::Wheel;

/// The ring spills when it grows past this.
const RING_LIMIT: usize = 32;
/// A bucket up to this size is sorted into the ring, and a larger one is split.
const BATCH_LIMIT: usize = 24;
/// A refill gathers small buckets until it has this many entries.
const BATCH_GOAL: usize = 8;

/// A time as an integer. Times are never negative, so their bits sort as they do.
type Moment = u64;

/// Orders the entries of one instant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Rank(u64);

impl Rank {
    /// After every priority.
    pub(crate) const LAST: Self = Self(1 << 32);

    #[inline]
    pub(crate) fn of(priority: i32) -> Self {
        Self(u64::from(priority.cast_unsigned() ^ (1 << 31)))
    }
}

/// A timer's time, rank and key, packed so that one comparison orders two entries.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Entry(u128);

impl Entry {
    const KEY_BITS: u32 = 31;
    const KEY_MASK: u64 = (1 << Self::KEY_BITS) - 1;

    #[inline]
    pub(crate) fn new(time: f64, rank: Rank, key: usize) -> Self {
        debug_assert!(time.is_sign_positive() && key as u64 <= Self::KEY_MASK);
        Self(u128::from(time.to_bits()) << 64 | u128::from(rank.0 << Self::KEY_BITS | key as u64))
    }

    #[inline]
    pub(crate) fn time(self) -> f64 {
        f64::from_bits(self.moment())
    }

    #[inline]
    pub(crate) fn key(self) -> usize {
        (self.0 as u64 & Self::KEY_MASK) as usize
    }

    #[inline]
    fn moment(self) -> Moment {
        (self.0 >> 64) as u64
    }

    #[inline]
    fn rank(self) -> Rank {
        Rank(self.0 as u64 >> Self::KEY_BITS)
    }

    /// Whether this fires after `newer`, although it was set first.
    #[inline]
    fn follows(self, newer: Self) -> bool {
        self.0 > newer.0 | u128::from(Self::KEY_MASK)
    }
}

pub(crate) struct Calendar {
    ring: Ring,
    /// The wheel holds exactly the entries from here on.
    horizon: Moment,
    wheel: Wheel,
    crowd: BTreeMap<Rank, VecDeque<Entry>>,
    crowd_moment: Moment,
    /// The ring has been refilled since [`Calendar::take_batch`] was last called.
    refilled: bool,
}

impl Default for Calendar {
    fn default() -> Self {
        Self {
            ring: Ring::default(),
            horizon: Moment::MAX,
            wheel: Wheel::default(),
            crowd: BTreeMap::new(),
            crowd_moment: 0,
            refilled: false,
        }
    }
}

impl Calendar {
    /// Adds an entry at `now` or later.
    #[inline]
    pub(crate) fn insert(&mut self, entry: Entry, now: f64) {
        if entry.moment() >= self.horizon {
            self.wheel.insert(entry);
        } else if self.is_crowded(entry.moment()) {
            self.join_crowd(entry);
        } else {
            self.ring.insert(entry);
            if self.ring.len() > RING_LIMIT {
                self.spill(now.to_bits());
            }
        }
    }

    /// Takes the first entry, if it is due by `limit`.
    ///
    /// Unless the calendar runs empty, the caller moves its clock to that entry or to `limit`
    /// before it inserts again.
    #[inline]
    pub(crate) fn pop(&mut self, limit: f64) -> Option<Entry> {
        let limit = limit.to_bits();
        if self.ring.is_empty() && self.crowd.is_empty() {
            self.refill(limit);
        }
        if self.crowd.is_empty() { self.ring.pop_by(limit) } else { self.pop_crowd() }
    }

    /// Removes the entry for `key` at `time` if that takes constant time, and says whether it did.
    #[inline]
    pub(crate) fn try_remove(&mut self, time: f64, key: usize) -> bool {
        time.to_bits() < self.horizon && self.ring.remove(key)
    }

    /// Drops the entries that `keep` refuses, apart from the few in the ring.
    pub(crate) fn sweep(&mut self, mut keep: impl FnMut(usize) -> bool) {
        self.wheel.retain(|entry| keep(entry.key()));
        self.crowd.retain(|_, entries| {
            entries.retain(|entry| keep(entry.key()));
            !entries.is_empty()
        });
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
            self.crowd.remove(&rank);
        }
        let is_due = |entry: &Entry| entry.moment() == now.to_bits() && entry.rank() < Rank::LAST;
        let due = self.ring.iter().take_while(is_due);
        due.filter(|entry| is_live(entry.key(), false)).last().map(Entry::rank)
    }

    /// The keys that fire next, once after each refill.
    #[inline]
    pub(crate) fn take_batch(&mut self) -> Option<impl Iterator<Item = usize> + Clone> {
        std::mem::take(&mut self.refilled).then(|| self.ring.iter().map(Entry::key))
    }

    #[inline]
    fn is_crowded(&self, moment: Moment) -> bool {
        !self.crowd.is_empty() && moment == self.crowd_moment
    }

    #[inline(never)]
    fn join_crowd(&mut self, entry: Entry) {
        self.crowd_moment = entry.moment();
        self.crowd.entry(entry.rank()).or_default().push_back(entry);
    }

    #[inline(never)]
    fn pop_crowd(&mut self) -> Option<Entry> {
        let mut first = self.crowd.first_entry()?;
        let entry = first.get_mut().pop_front();
        if first.get().is_empty() {
            first.remove();
        }
        entry
    }

    /// Moves at least half of the ring's entries out, without parting equal times.
    #[cold]
    fn spill(&mut self, now: Moment) {
        let middle = self.ring.get(RING_LIMIT / 2).moment();
        if middle == now {
            while let Some(entry) = self.ring.pop_by(now) {
                self.join_crowd(entry);
            }
        } else {
            self.wheel.start_if_empty(now);
            self.ring.cut_from(middle, |entry| self.wheel.insert(entry));
            self.horizon = middle;
        }
    }

    /// Moves the earliest entries from the wheel to the empty ring or crowd.
    #[inline(never)]
    fn refill(&mut self, limit: Moment) {
        while let Some(bucket) = self.wheel.first() {
            if self.ring.len() >= BATCH_GOAL {
                break;
            } else if self.ring.len() + bucket.len <= BATCH_LIMIT {
                self.wheel.drain(bucket, |_, entry| self.ring.insert(entry));
                self.horizon = bucket.end;
            } else if !self.ring.is_empty() || bucket.earliest > limit {
                break;
            } else if bucket.is_one_moment() {
                let mut entries = Vec::with_capacity(bucket.len);
                self.wheel.drain(bucket, |_, entry| entries.push(entry));
                // The sort is stable, and takes one pass when every rank is the same.
                entries.sort_by_key(|entry| entry.rank());
                for equals in entries.chunk_by(|a, b| a.rank() == b.rank()) {
                    self.crowd.insert(equals[0].rank(), equals.to_vec().into());
                }
                (self.crowd_moment, self.horizon) = (bucket.earliest, bucket.end);
                break;
            } else {
                self.wheel.split(bucket);
            }
        }
        if self.wheel.is_empty() {
            self.horizon = Moment::MAX;
        }
        self.refilled = true;
    }
}

#[cfg(test)]
mod tests;
