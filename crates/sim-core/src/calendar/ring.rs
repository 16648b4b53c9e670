//! Equal buckets for the near future, so narrow that few hold more than one entry.
//!
//! Where times are spread smoothly, an entry is filed once and comes out in order with hardly a
//! comparison. The ring is only a short cut: it gives up on times that do not suit it.

use super::front::Front;
use super::{Entry, Moment};

/// Buckets are emptied a row at a time, and one word says which of a row's are filled.
const ROW: usize = 64;
const ROW_BITS: u32 = ROW.ilog2();
/// The key that ends a bucket's list.
const END: usize = Entry::KEY_MASK as usize;

#[derive(Default)]
pub(super) struct Ring {
    /// The ring holds exactly the entries from the calendar's horizon up to this. 0 while it is off.
    pub(super) end: Moment,
    /// A bucket is 2 to this power moments wide.
    shift: u32,
    len: usize,
    /// For each row. Its latest bucket has the lowest bit.
    filled: Vec<u64>,
    /// The key of each filled bucket's newest entry, in the order of those bits.
    heads: Vec<[u32; ROW]>,
    /// By key: the entry, with the key of the next older in its bucket in the place of its own.
    entries: Vec<Entry>,
}

impl Ring {
    #[inline]
    pub(super) fn is_on(&self) -> bool {
        self.end != 0
    }

    pub(super) fn len(&self) -> usize {
        self.len
    }

    pub(super) fn shape(&self) -> (u32, usize) {
        (self.shift, self.filled.len() * ROW)
    }

    /// Gives an empty ring a power of two of `buckets`.
    pub(super) fn reshape(&mut self, shift: u32, buckets: usize) {
        self.shift = shift;
        self.filled.resize(buckets / ROW, 0);
        self.heads.resize(buckets / ROW, [0; ROW]);
    }

    /// How far the ring can reach while it holds `start`.
    #[inline]
    pub(super) fn reach(&self, start: Moment) -> Moment {
        ((start >> (self.shift + ROW_BITS)) + self.filled.len() as u64) << (self.shift + ROW_BITS)
    }

    #[inline]
    fn row(&self, moment: Moment) -> usize {
        (moment >> self.shift >> ROW_BITS) as usize & self.filled.len().wrapping_sub(1)
    }

    #[inline(always)]
    pub(super) fn insert(&mut self, entry: Entry) {
        let (row, bit) = (self.row(entry.moment()), !(entry.moment() >> self.shift) as usize % ROW);
        let (Some(filled), Some(heads), Some(own)) =
            (self.filled.get_mut(row), self.heads.get_mut(row), self.entries.get_mut(entry.key()))
        else {
            return self.grow_and_insert(entry);
        };
        // Chosen before it is read, because most buckets are empty and few are in the cache.
        let is_filled = *filled >> bit & 1 != 0;
        let older = *std::hint::select_unpredictable(is_filled, &heads[bit], &(END as u32));
        (*own, heads[bit]) = (entry.with_key(older as usize), entry.key() as u32);
        *filled |= 1 << bit;
        self.len += 1;
    }

    #[cold]
    #[inline(never)]
    fn grow_and_insert(&mut self, entry: Entry) {
        assert!(entry.key() >= self.entries.len(), "a ring that is on has rows");
        self.entries.resize(entry.key() + 1, Entry::NEVER);
        self.insert(entry);
    }

    /// Moves the row of `start` to the empty `front`, unless that has too little room.
    ///
    /// Returns where the next row starts, and how many entries shared a bucket with a newer one.
    #[inline]
    pub(super) fn take_row(&mut self, start: Moment, front: &mut Front) -> Option<(Moment, usize)> {
        let row = self.row(start);
        let (mut filled, heads) = (self.filled[row], &self.heads[row]);
        // Noting the few older entries for later keeps this loop free of unpredictable branches.
        let (mut older, mut lists) = ([0; ROW], 0);
        let has_fitted = front.fill(|| {
            let key = *heads.get(filled.trailing_zeros() as usize)? as usize;
            filled &= filled - 1;
            let entry = self.entries[key];
            older[lists % ROW] = entry.key() as u32;
            lists += usize::from(entry.key() != END);
            Some(entry.with_key(key))
        });
        let newest = front.len();
        let is_whole = has_fitted
            && older.iter().take(lists).flat_map(|&key| self.list(key as usize)).all(|entry| {
                front.insert_older(entry);
                !front.is_full()
            });
        if !is_whole {
            front.clear();
            return None;
        }
        (self.filled[row], self.len) = (0, self.len - front.len());
        Some(((start | ((1 << (self.shift + ROW_BITS)) - 1)) + 1, front.len() - newest))
    }

    /// The entries of a bucket, from that of `key` to the oldest.
    #[inline]
    fn list(&self, mut key: usize) -> impl Iterator<Item = Entry> {
        std::iter::from_fn(move || {
            let entry = *self.entries.get(key)?;
            Some(entry.with_key(std::mem::replace(&mut key, entry.key())))
        })
    }

    /// Empties the ring. Entries of one time come in the order of insertion.
    pub(super) fn drain(&mut self) -> impl Iterator<Item = Entry> + use<> {
        let mut entries = Vec::with_capacity(std::mem::take(&mut self.len));
        for row in 0..self.filled.len() {
            let mut filled = std::mem::take(&mut self.filled[row]);
            while let Some(&key) = self.heads[row].get(filled.trailing_zeros() as usize) {
                entries.extend(self.list(key as usize));
                filled &= filled - 1;
            }
        }
        entries.into_iter().rev()
    }
}
