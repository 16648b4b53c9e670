//! The starts and ends of ordinary spans, which reach their metrics many at a time.

use sim_core::InstrumentId;

use crate::accumulate::Step;

/// The records that a log starts with room for.
const FIRST: usize = 16;
/// The records of all logs together, which should fit the processor's cache.
const IN_ALL: usize = 16_384;
/// The bounds on the records of one full log. A short run of a small model never fills one.
const LEAST: usize = 32;
const MOST: usize = 512;

/// Names the log of an instrument's waits and stays, or of its claims.
#[derive(Clone, Copy, Debug)]
pub(super) struct LogId(u32);

impl LogId {
    #[inline]
    pub(super) fn new(instrument: InstrumentId, is_claim: bool) -> Self {
        Self(2 * instrument.index() as u32 + u32::from(is_claim))
    }

    #[inline]
    pub(super) fn index(self) -> usize {
        self.0 as usize
    }

    pub(super) fn instrument(self) -> InstrumentId {
        InstrumentId::at(self.0 / 2)
    }

    pub(super) fn is_claim(self) -> bool {
        self.0 % 2 == 1
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct SpanLog {
    /// When a span began or ended. The value is the start of one that ended, and otherwise NaN.
    /// These become the steps of a level in place.
    pub(super) records: Vec<Step>,
    /// The requests that were granted at once, and so had no span.
    pub(super) zeros: u64,
}

impl SpanLog {
    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.records.is_empty() && self.zeros == 0
    }

    /// Notes the start of a span or, given when it began, its end, unless the log is full.
    #[inline]
    pub(super) fn try_push(&mut self, time: f64, began: Option<f64>) -> Option<()> {
        let has_room = self.records.len() != self.records.capacity();
        has_room.then(|| self.records.push(Step { time, value: began.unwrap_or(f64::NAN) }))
    }

    /// Lets a full log grow to its share among so many `logs`, and says whether it has room.
    pub(super) fn make_room(&mut self, logs: usize) -> bool {
        let len = self.records.len();
        if len == self.records.capacity() {
            let most = (IN_ALL / logs).clamp(LEAST, MOST);
            self.records.reserve_exact(if len == 0 { FIRST } else { most.saturating_sub(len) });
        }
        len < self.records.capacity()
    }
}
