//! When the calendar uses its ring, and how wide it makes the buckets.
//!
//! Turning the ring on or off moves every entry. So it is turned on only after as many entries have
//! been taken, and each failure doubles that wait. On any times, the ring thus adds no more than a
//! constant to the cost of an entry.

use super::{BATCH_GOAL, Calendar, FRONT_LIMIT, Moment};

/// Between two entries that are taken, this many buckets pass, or up to twice as many.
const BUCKETS_PER_GAP: u64 = 4;
/// The ring then reaches several times as far as the mean delay.
const BUCKETS_PER_ENTRY: usize = 24;
const MOST_BUCKETS: usize = 1 << 18;
/// With more entries, the ring's own cache misses outweigh what it saves.
const MOST_ENTRIES: usize = 1 << 15;
/// Keeps the ring's reach within a moment's bits.
const WIDEST: u32 = 44;
const FEWEST_REFILLS: usize = 64;
const LONGEST_PAUSE: u32 = 8;

/// What has happened since the last review.
#[derive(Default)]
pub(super) struct Tally {
    since: Moment,
    /// Refills until the next review.
    left: usize,
    pub(super) taken: usize,
    /// Of those, how many shared a bucket of the ring with a newer one.
    shared: usize,
    /// How often the ring has failed lately.
    failures: u32,
}

impl Calendar {
    /// Counts a refill, and now and then fits the ring to the times.
    #[inline]
    pub(super) fn tune(&mut self, now: Moment) {
        match self.tally.left.checked_sub(1) {
            Some(left) => self.tally.left = left,
            None => self.review(now),
        }
    }

    /// Refills the front from the ring, which may leave it empty or turn the ring off.
    #[inline]
    pub(super) fn refill_from_ring(&mut self, now: Moment) {
        let Some((horizon, shared)) = self.ring.take_row(self.horizon, &mut self.front) else {
            return self.give_up_ring(now);
        };
        self.horizon = horizon;
        self.tally.taken += self.front.len();
        self.tally.shared += shared;
        let reach = self.ring.reach(horizon);
        if reach - self.ring.end > (reach - horizon) / 8 {
            self.extend_ring(reach);
        }
    }

    #[inline(never)]
    fn extend_ring(&mut self, end: Moment) {
        while let Some(bucket) = self.wheel.first().filter(|bucket| bucket.earliest < end) {
            if bucket.end <= end {
                self.wheel.drain(bucket, |_, entry| self.ring.insert(entry));
            } else {
                self.wheel.split(bucket);
            }
        }
        self.ring.end = end;
    }

    #[cold]
    #[inline(never)]
    fn review(&mut self, now: Moment) {
        let Tally { since, taken, shared, .. } = self.tally;
        let len = self.past_horizon();
        let width = (now - since) / (taken as u64 * BUCKETS_PER_GAP).max(1);
        let suits = (FRONT_LIMIT / 2..=MOST_ENTRIES).contains(&len) && taken > 0 && width > 0;
        let shift = width.max(1).ilog2().min(WIDEST);
        let buckets = (len * BUCKETS_PER_ENTRY).next_power_of_two().min(MOST_BUCKETS);
        if self.ring.is_on() {
            // A ring that is nearly empty or crowded costs more than the wheel.
            if !suits || taken < self.refills() || shared > taken / 3 {
                return self.give_up_ring(now);
            }
            self.tally.failures = self.tally.failures.saturating_sub(1);
            // The margins keep chance from changing the shape back and forth.
            let (old_shift, old_buckets) = self.ring.shape();
            let is_fit = (3 << old_shift..10 << old_shift).contains(&width.saturating_mul(4));
            if !is_fit || buckets > old_buckets || buckets < old_buckets / 4 {
                self.empty_ring(now);
            }
        }
        if suits && !self.ring.is_on() {
            self.ring.reshape(shift, buckets);
            self.horizon = now;
            self.extend_ring(self.ring.reach(now));
        }
        self.restart_tally(now, 0);
    }

    /// Leaves everything past the horizon to the wheel, for a while.
    #[cold]
    #[inline(never)]
    pub(super) fn give_up_ring(&mut self, now: Moment) {
        self.empty_ring(now);
        self.tally.failures = LONGEST_PAUSE.min(self.tally.failures + 1);
        self.restart_tally(now, self.tally.failures - 1);
    }

    fn empty_ring(&mut self, now: Moment) {
        self.wheel.rewind(now);
        self.ring.drain().for_each(|entry| self.wheel.insert(entry));
        self.ring.end = 0;
    }

    fn past_horizon(&self) -> usize {
        self.ring.len() + self.wheel.len()
    }

    /// About as many refills as it takes to go through all entries.
    fn refills(&self) -> usize {
        FEWEST_REFILLS.max(self.past_horizon() / BATCH_GOAL)
    }

    fn restart_tally(&mut self, now: Moment, doublings: u32) {
        let (left, failures) = (self.refills() << doublings, self.tally.failures);
        self.tally = Tally { since: now, left, taken: 0, shared: 0, failures };
    }
}
