//! Buckets of later entries: a radix heap on the bits of their times.
//!
//! A time is read as eleven digits of six bits. An entry goes to the level of the highest digit in
//! which it differs from the wheel's base, and to the bucket of its own digit there. When the first
//! bucket is too large to sort, the base moves up to it and its entries fall to lower levels. So
//! buckets are narrow exactly where times are dense, there is no width to tune, and no entry moves
//! more than eleven times between two rewinds, whatever the distribution.
//!
//! A bucket is a list of small chunks from one pool, so that moving entries reads memory in order,
//! and memory follows the number of entries.

use super::{Entry, Moment};

const DIGIT_BITS: usize = 6;
const WIDTH: usize = 1 << DIGIT_BITS;
const LEVELS: usize = 64_usize.div_ceil(DIGIT_BITS);
const CHUNK: usize = 16;

#[derive(Clone, Copy)]
struct List {
    first: u32,
    last: u32,
    len: usize,
    earliest: Moment,
}

impl List {
    const EMPTY: Self = Self { first: 0, last: 0, len: 0, earliest: Moment::MAX };
}

/// A bucket that holds something.
#[derive(Clone, Copy)]
pub(super) struct Bucket {
    index: usize,
    pub(super) len: usize,
    pub(super) earliest: Moment,
    /// The first moment past the bucket.
    pub(super) end: Moment,
}

#[derive(Default)]
pub(super) struct Wheel {
    /// No entry, present or future, is earlier.
    base: Moment,
    len: usize,
    /// A bit for each level that holds something, and for each such bucket of a level.
    levels: u32,
    buckets: [u64; LEVELS.next_power_of_two()],
    /// Allocated on first use, which keeps small runs cheap to set up.
    lists: Vec<List>,
    chunks: Vec<[Entry; CHUNK]>,
    next_chunk: Vec<u32>,
    free_chunks: Vec<u32>,
}

impl Wheel {
    pub(super) fn is_empty(&self) -> bool {
        self.levels == 0
    }

    pub(super) fn len(&self) -> usize {
        self.len
    }

    /// Lets entries from `now` on be inserted, wherever the base has moved to.
    pub(super) fn rewind(&mut self, now: Moment) {
        if self.base <= now {
            return;
        }
        let mut entries = Vec::with_capacity(self.len);
        while let Some(bucket) = self.first() {
            self.drain(bucket, |_, entry| entries.push(entry));
        }
        self.start_if_empty(now);
        entries.into_iter().for_each(|entry| self.insert(entry));
    }

    pub(super) fn start_if_empty(&mut self, now: Moment) {
        if self.is_empty() {
            self.base = now;
            self.lists.resize(LEVELS * WIDTH, List::EMPTY);
        }
    }

    #[inline(always)]
    pub(super) fn insert(&mut self, entry: Entry) {
        let moment = entry.moment();
        debug_assert!(moment >= self.base);
        let level = ((moment ^ self.base) | 1).ilog2() as usize / DIGIT_BITS;
        let digit = (moment >> (level * DIGIT_BITS)) as usize % WIDTH;
        self.levels |= 1 << level;
        self.buckets[level] |= 1 << digit;

        let list = &mut self.lists[level * WIDTH + digit];
        if list.len.is_multiple_of(CHUNK) {
            let Some(chunk) = self.free_chunks.pop() else { return self.grow_and_insert(entry) };
            if list.len == 0 {
                list.first = chunk;
            } else {
                self.next_chunk[list.last as usize] = chunk;
            }
            list.last = chunk;
        }
        self.chunks[list.last as usize][list.len % CHUNK] = entry;
        list.len += 1;
        self.len += 1;
        list.earliest = list.earliest.min(moment);
    }

    #[cold]
    #[inline(never)]
    fn grow_and_insert(&mut self, entry: Entry) {
        self.free_chunks.push(self.chunks.len() as u32);
        self.chunks.push([Entry::default(); CHUNK]);
        self.next_chunk.push(0);
        self.insert(entry);
    }

    #[inline]
    pub(super) fn first(&self) -> Option<Bucket> {
        (!self.is_empty()).then(|| {
            let level = self.levels.trailing_zeros() as usize;
            self.bucket(level * WIDTH + self.buckets[level].trailing_zeros() as usize)
        })
    }

    #[inline]
    fn bucket(&self, index: usize) -> Bucket {
        let List { len, earliest, .. } = self.lists[index];
        let span = 1 << (index / WIDTH * DIGIT_BITS);
        Bucket { index, len, earliest, end: (earliest | (span - 1)) + 1 }
    }

    /// Whether all the entries of `bucket` have the same time.
    pub(super) fn is_one_moment(&self, bucket: Bucket) -> bool {
        let first = self.lists[bucket.index].first as usize;
        let chunks = std::iter::successors(Some(first), |&at| Some(self.next_chunk[at] as usize));
        let mut entries = chunks.flat_map(|at| &self.chunks[at]).take(bucket.len);
        entries.all(|entry| entry.moment() == bucket.earliest)
    }

    /// Empties `bucket` into `take`, in the order of insertion.
    #[inline]
    pub(super) fn drain(&mut self, bucket: Bucket, mut take: impl FnMut(&mut Self, Entry)) {
        let level = bucket.index / WIDTH;
        self.buckets[level] &= !(1 << (bucket.index % WIDTH));
        self.levels &= !(u32::from(self.buckets[level] == 0) << level);

        let list = std::mem::replace(&mut self.lists[bucket.index], List::EMPTY);
        self.len -= list.len;
        let (mut chunk, mut left) = (list.first, list.len);
        while left > 0 {
            for at in 0..left.min(CHUNK) {
                take(self, self.chunks[chunk as usize][at]);
            }
            left = left.saturating_sub(CHUNK);
            self.free_chunks.push(chunk);
            chunk = self.next_chunk[chunk as usize];
        }
    }

    /// Spreads the first bucket over the lower levels.
    #[inline(never)]
    pub(super) fn split(&mut self, first: Bucket) {
        self.base = first.earliest;
        self.drain(
            first,
            #[inline(always)]
            |wheel, entry| wheel.insert(entry),
        );
    }

    pub(super) fn retain(&mut self, mut keep: impl FnMut(Entry) -> bool) {
        for index in 0..self.lists.len() {
            if self.lists[index].len > 0 {
                self.drain(self.bucket(index), |wheel, entry| {
                    if keep(entry) {
                        wheel.insert(entry);
                    }
                });
            }
        }
    }
}
