//! A short sorted array of the nearest entries.

use super::{Entry, Moment};

/// A power of two above the calendar's limit, so that a mask stands in for bounds checks.
const SIZE: usize = 64;

/// The entries lie from index 1 up, with the earliest on top. Index 0 holds one that is later
/// than any, which ends every search and makes an empty array look like one with nothing due.
pub(super) struct Front {
    len: usize,
    entries: [Entry; SIZE],
}

impl Default for Front {
    fn default() -> Self {
        Self { len: 0, entries: [Entry::NEVER; SIZE] }
    }
}

impl Front {
    #[inline]
    pub(super) fn len(&self) -> usize {
        self.len
    }

    /// Whether there is room for only one more.
    #[inline]
    pub(super) fn is_full(&self) -> bool {
        self.len >= SIZE - 2
    }

    pub(super) fn clear(&mut self) {
        self.len = 0;
    }

    /// Replaces the entries by those of `next`, the latest first. Returns `false` if it gets full.
    #[inline(always)]
    pub(super) fn fill(&mut self, mut next: impl FnMut() -> Option<Entry>) -> bool {
        let mut len = 0;
        while let Some(entry) = next().filter(|_| len < SIZE - 2) {
            len += 1;
            self.entries[len] = entry;
        }
        self.len = len;
        !self.is_full()
    }

    /// The entry that has `rank` earlier ones.
    #[inline]
    pub(super) fn get(&self, rank: usize) -> Entry {
        self.entries[(self.len - rank) % SIZE]
    }

    /// From the earliest on.
    #[inline]
    pub(super) fn iter(&self) -> impl DoubleEndedIterator<Item = Entry> + Clone {
        self.entries[1..=self.len].iter().rev().copied()
    }

    /// Inserts behind its equals.
    #[inline(always)]
    pub(super) fn insert(&mut self, entry: Entry) {
        self.insert_below(entry, |other| !other.follows(entry));
    }

    /// Inserts ahead of its equals.
    #[inline(always)]
    pub(super) fn insert_older(&mut self, entry: Entry) {
        self.insert_below(entry, |other| entry.follows(other));
    }

    #[inline(always)]
    fn insert_below(&mut self, entry: Entry, is_ahead: impl Fn(Entry) -> bool) {
        let mut at = self.len.min(SIZE - 2) + 1;
        self.len = at;
        // The first test never fails, but spares the loop its bounds checks.
        while at > 0 && is_ahead(self.entries[at - 1]) {
            self.entries[at] = self.entries[at - 1];
            at -= 1;
        }
        self.entries[at] = entry;
    }

    /// Removes the earliest entry, which must be there.
    #[inline]
    pub(super) fn drop_first(&mut self) {
        self.len -= 1;
    }

    pub(super) fn pop_by(&mut self, limit: Moment) -> Option<Entry> {
        Some(self.get(0)).filter(|first| first.moment() <= limit).inspect(|_| self.drop_first())
    }

    /// Searches from the latest, where timeouts lie.
    #[inline]
    pub(super) fn remove(&mut self, key: usize) -> bool {
        let entries = &mut self.entries[1..=self.len];
        let Some(found) = entries.iter().position(|entry| entry.key() == key) else { return false };
        entries.copy_within(found + 1.., found);
        self.len -= 1;
        true
    }

    /// Hands over every entry from `moment` on, in order.
    pub(super) fn cut_from(&mut self, moment: Moment, take: impl FnMut(Entry)) {
        let kept = self.iter().take_while(|entry| entry.moment() < moment).count();
        self.iter().skip(kept).for_each(take);
        self.entries.copy_within(self.len - kept + 1..=self.len, 1);
        self.len = kept;
    }
}
