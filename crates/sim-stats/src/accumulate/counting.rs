//! The starts and ends of spans, into how many were open and how long each lasted, in one pass.

use super::steps::{SMALL_COUNT, Step};
use super::{Entry, Level, Series};

/// The records that are taken at a time.
const CHUNK: usize = 64;
/// Fewer records than this are added one by one.
const FEW: usize = 12;

/// The start or the end of a span.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Record {
    time: f64,
    /// The start of a span that ends, and otherwise infinity.
    began: f64,
}

impl Record {
    #[inline(always)]
    pub(crate) fn start(time: f64) -> Self {
        Self { time, began: f64::INFINITY }
    }

    #[inline(always)]
    pub(crate) fn end(start: f64, end: f64) -> Self {
        Self { time: end, began: start }
    }

    pub(crate) fn time(self) -> f64 {
        self.time
    }

    /// The start and the end of a span that ends.
    #[inline]
    pub(crate) fn span(self) -> Option<(f64, f64)> {
        self.began.is_finite().then_some((self.began, self.time))
    }

    /// The length of a span that ends, and otherwise negative.
    #[inline(always)]
    fn length(self) -> f64 {
        self.time - self.began
    }

    /// 1 for a start, and −1 for an end.
    #[inline(always)]
    pub(crate) fn change(self) -> i64 {
        -(self.length().to_bits().cast_signed() >> 63 | 1)
    }
}

pub(crate) struct Counted {
    /// How many spans ended.
    pub(crate) ended: u64,
    /// The most that were open at once.
    pub(crate) highest: i64,
}

impl Level {
    /// Counts the spans of `records` in this level, and adds the `lengths` of those that end.
    /// Neither has been switched.
    pub(crate) fn count_spans(&mut self, records: &[Record], lengths: &mut Series) -> Counted {
        let (mut counted, mut found) = (Counted { ended: 0, highest: self.count }, [0.0; CHUNK]);
        for chunk in records.chunks(CHUNK) {
            let before = self.count;
            let (kept, highest) = self
                .fold_records(chunk, &mut found)
                .unwrap_or_else(|| self.add_records(chunk, &mut found));
            let ended = (chunk.len() as i64 + before.wrapping_sub(self.count)) as u64 / 2;
            lengths.extend(&found[..kept], ended - kept as u64);
            counted = Counted { ended: counted.ended + ended, highest: counted.highest.max(highest) };
        }
        lengths.fold();
        counted
    }

    /// Adds each record as a step. Gives how many `lengths` that are not 0 it found, and the
    /// highest count.
    fn add_records(&mut self, records: &[Record], lengths: &mut [f64; CHUNK]) -> (usize, i64) {
        let (mut kept, mut highest) = (0, 0);
        for record in records {
            self.add(record.time, record.change());
            lengths[kept] = record.length();
            kept += usize::from(record.length() > 0.0);
            highest = highest.max(self.count);
        }
        (kept, highest)
    }

    /// The same without the steps, if there are many records, time passes and the counts are small.
    #[inline(never)]
    fn fold_records(
        &mut self,
        records: &[Record],
        lengths: &mut [f64; CHUNK],
    ) -> Option<(usize, i64)> {
        let mut count = usize::try_from(self.count).ok().filter(|it| it + CHUNK < SMALL_COUNT)?;
        let end = records.last().filter(|_| records.len() >= FEW)?.time;
        self.catch_up(records[0].time);
        let folded = &mut **self.folded.get_or_insert_default();
        let mut bins = folded.timeline.extend_to(end)?;
        let used = folded.times.len();
        folded.times.resize(used.max(count + records.len()), 0.0);
        let (times, mut start) = (&mut folded.times[..], folded.last.time);
        let (mut kept, mut highest) = (0, count);
        // Only a new bin of the timeline branches on a record, since no branch could be predicted.
        for &record in records {
            if let Some(time) = times.get_mut(count) {
                *time += record.time - start;
            }
            bins.add(Entry { start, end: record.time, value: count as i64 as f64 });
            start = record.time;
            lengths[kept % CHUNK] = record.length();
            kept += usize::from(record.length().to_bits().cast_signed() > 0);
            count = count.wrapping_add_signed(record.change() as isize);
            highest = highest.max(count);
        }
        bins.finish();
        folded.times.truncate(used.max(highest + 1));
        (folded.last, self.count) = (Step { time: end, value: count as f64 }, count as i64);
        Some((kept, highest as i64))
    }
}
