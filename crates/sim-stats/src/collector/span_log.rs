//! The starts and ends of ordinary spans, which reach their metrics many at a time.

use std::num::NonZeroU32;

use sim_core::InstrumentId;
use sim_core::spans::packed::Opened;

use crate::accumulate::Record;

/// The records that a log starts with room for, in a model of many names.
const FIRST: usize = 16;
/// The records of all logs together, which should fit the processor's cache.
const IN_ALL: usize = 32_768;
/// The bounds on the records of one full log. A short run of a small model never fills one.
const LEAST: usize = 32;
const MOST: usize = 512;

/// Names the log of an instrument's waits and stays, or of its claims.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct LogId(NonZeroU32);

impl LogId {
    /// A log that never has room, so that the fast paths need no test for it.
    pub(super) const NONE: Self = Self(NonZeroU32::MIN);

    #[inline]
    pub(super) fn new(instrument: InstrumentId, is_claim: bool) -> Self {
        Self(
            NonZeroU32::MIN.saturating_add(2 * instrument.index() as u32 + 1 + u32::from(is_claim)),
        )
    }

    #[inline(always)]
    pub(super) fn of(span: Opened) -> Option<Self> {
        NonZeroU32::new(span.source()).map(Self)
    }

    /// The log of the same instrument's claims.
    #[inline]
    pub(super) fn of_claims(self) -> Self {
        Self(self.0 | 1)
    }

    #[inline]
    pub(super) fn index(self) -> usize {
        self.0.get() as usize
    }

    pub(super) fn instrument(self) -> InstrumentId {
        InstrumentId::at(self.0.get() / 2 - 1)
    }

    pub(super) fn is_claim(self) -> bool {
        self.0.get() % 2 == 1
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct SpanLog {
    pub(super) records: Vec<Record>,
    /// The lengths of 0 that its records lack. A request that is granted at once has no record, and
    /// adds one. An end that is to have no length is logged as of length 0, and takes one away.
    pub(super) zeros: i64,
}

impl SpanLog {
    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.records.is_empty() && self.zeros == 0
    }

    #[inline]
    pub(super) fn has_room(&self) -> bool {
        self.records.len() != self.records.capacity()
    }

    /// Adds a record, unless the log is full.
    #[inline(always)]
    pub(super) fn try_push(&mut self, record: Record) -> Option<()> {
        self.has_room().then(|| self.records.push(record))
    }

    /// Lets a full log grow to its share among the logs `in_use`, and says whether it has room.
    pub(super) fn make_room(&mut self, in_use: &mut usize) -> bool {
        if !self.has_room() {
            let len = self.records.len();
            *in_use += usize::from(len == 0);
            let most = (IN_ALL / *in_use).clamp(LEAST, MOST);
            let more = if len == 0 && most < MOST { FIRST } else { most.saturating_sub(len) };
            self.records.reserve_exact(more);
        }
        self.has_room()
    }
}
