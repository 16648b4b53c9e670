//! The starts and ends of spans, into how many were open and how long each lasted, in one pass.

use super::steps::{SMALL_COUNT, Step};
use super::{Entry, Level, Series};

/// The records that are taken at a time.
pub(super) const CHUNK: usize = 64;
/// Fewer records than this are added one by one.
const FEW: usize = 12;
/// No time is infinite, while a backdated start may be negative.
const STARTS: f64 = f64::INFINITY;

/// The start or the end of a span.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Record {
    time: f64,
    /// The start of a span that ends, and otherwise [`STARTS`].
    pub(super) began: f64,
}

impl Record {
    #[inline(always)]
    pub(crate) fn start(time: f64) -> Self {
        Self { time, began: STARTS }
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
        (self.ends() == 1).then_some((self.began, self.time))
    }

    /// 1 for the end of a span, and 0 for a start.
    #[inline(always)]
    pub(super) fn ends(self) -> usize {
        usize::from(self.began.to_bits() != STARTS.to_bits())
    }

    /// 1 for a start, and −1 for an end.
    #[inline(always)]
    pub(crate) fn change(self) -> i64 {
        1 - 2 * self.ends() as i64
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Passed {
    /// How many spans ended.
    pub(crate) ended: i64,
    /// The most that were open at once.
    pub(crate) highest: i64,
}

impl Level {
    /// Counts the spans of `records` in this level, and adds the `lengths` of those that end.
    /// Neither has been switched.
    pub(crate) fn count_spans(&mut self, records: &[Record], lengths: &mut Series) -> Passed {
        let before = self.count;
        let highest = self.fold_records(records, lengths).unwrap_or_else(|| {
            records.iter().fold(before, |highest, record| {
                self.add(record.time, record.change());
                record.span().inspect(|&(start, end)| lengths.observe(start, end, end - start));
                highest.max(self.count)
            })
        });
        let ended = (records.len() as i64 + before.wrapping_sub(self.count)) / 2;
        Passed { ended, highest }
    }

    /// Does that without a step for each record, if there are many, time passes and the counts are
    /// small. Gives the highest count.
    #[inline(never)]
    fn fold_records(&mut self, records: &[Record], lengths: &mut Series) -> Option<i64> {
        let count =
            usize::try_from(self.count).ok().filter(|it| it + records.len() < SMALL_COUNT)?;
        let end =
            records.last().filter(|_| records.len() >= FEW && !self.can_log(records.len()))?.time;
        self.catch_up(records[0].time);
        let folded = &mut **self.folded.get_or_insert_default();
        let mut bins = folded.timeline.extend_to(end, self.unit)?;
        for split in self.by_period.splits() {
            split.add_records(folded.last, records, self.limit.0);
        }
        lengths.add_to_periods(records);
        let (used, mut found) = (folded.times.len(), [0.0; CHUNK]);
        let mut pass = Pass { time: folded.last.time, count, highest: count };
        lengths.reserve(records.len() / 2);
        let has_many_edges = bins.edges() > records.len() / 8;
        for chunk in records.chunks(CHUNK) {
            folded.times.resize(folded.times.len().max(pass.count + chunk.len()), 0.0);
            let times = &mut folded.times;
            let ended = if has_many_edges {
                pass.over(chunk, times, &mut found, |_| {})
            } else if bins.holds(chunk[chunk.len() - 1].time) {
                pass.over(chunk, times, &mut found, |entry| bins.add_within(entry))
            } else {
                pass.over(chunk, times, &mut found, |entry| bins.add(entry))
            };
            lengths.extend(&found[..ended]);
        }
        lengths.fold();
        if has_many_edges {
            bins.add_count(folded.last, records);
        } else {
            bins.finish();
        }
        folded.times.truncate(used.max(pass.highest + 1));
        folded.last = Step { time: end, value: pass.count as f64 };
        self.count = pass.count as i64;
        Some(pass.highest as i64)
    }
}

/// How far a pass over records has come.
#[derive(Clone, Copy)]
struct Pass {
    time: f64,
    count: usize,
    highest: usize,
}

impl Pass {
    /// Adds to the `times` at each count, visits each stretch, and says how many `lengths` it found.
    /// No branch here depends on a record, since none could be predicted.
    #[inline(always)]
    fn over(
        &mut self,
        records: &[Record],
        times: &mut [f64],
        lengths: &mut [f64; CHUNK],
        mut visit: impl FnMut(Entry),
    ) -> usize {
        let (Self { mut time, mut count, mut highest }, mut ended) = (*self, 0);
        for &record in records {
            times[count] += record.time - time;
            visit(Entry { start: time, end: record.time, value: count as i64 as f64 });
            lengths[ended % CHUNK] = record.time - record.began;
            (time, ended) = (record.time, ended + record.ends());
            count = count.wrapping_add_signed(record.change() as isize);
            highest = highest.max(count);
        }
        *self = Self { time, count, highest };
        ended
    }
}
