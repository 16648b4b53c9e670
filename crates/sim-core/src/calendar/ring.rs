//! A short sorted array of the nearest entries.

use super::{Entry, Moment};

/// A power of two above the calendar's limit, so that a mask stands in for bounds checks.
const SIZE: usize = 64;

pub(super) struct Ring {
    entries: [Entry; SIZE],
    head: usize,
    tail: usize,
}

impl Default for Ring {
    fn default() -> Self {
        Self { entries: [Entry::default(); SIZE], head: 0, tail: 0 }
    }
}

impl Ring {
    #[inline]
    pub(super) fn len(&self) -> usize {
        self.tail - self.head
    }

    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.tail == self.head
    }

    #[inline]
    pub(super) fn get(&self, rank: usize) -> Entry {
        self.entries[(self.head + rank) % SIZE]
    }

    #[inline]
    pub(super) fn iter(&self) -> impl Iterator<Item = Entry> + Clone {
        (0..self.len()).map(|rank| self.get(rank))
    }

    /// Inserts behind its equals.
    #[inline]
    pub(super) fn insert(&mut self, entry: Entry) {
        let mut at = self.tail;
        while at != self.head && self.entries[(at - 1) % SIZE].follows(entry) {
            self.entries[at % SIZE] = self.entries[(at - 1) % SIZE];
            at -= 1;
        }
        self.entries[at % SIZE] = entry;
        self.tail += 1;
    }

    #[inline]
    pub(super) fn pop_by(&mut self, limit: Moment) -> Option<Entry> {
        let first = self.get(0);
        (!self.is_empty() && first.moment() <= limit).then(|| {
            self.head += 1;
            first
        })
    }

    /// Searches from the back, where timeouts lie.
    pub(super) fn remove(&mut self, key: usize) -> bool {
        let found = (self.head..self.tail).rfind(|at| self.entries[at % SIZE].key() == key);
        let Some(found) = found else { return false };
        self.tail -= 1;
        for at in found..self.tail {
            self.entries[at % SIZE] = self.entries[(at + 1) % SIZE];
        }
        true
    }

    /// Hands over every entry from `moment` on, in order.
    pub(super) fn cut_from(&mut self, moment: Moment, take: impl FnMut(Entry)) {
        let kept = self.iter().take_while(|entry| entry.moment() < moment).count();
        self.iter().skip(kept).for_each(take);
        self.tail = self.head + kept;
    }
}
