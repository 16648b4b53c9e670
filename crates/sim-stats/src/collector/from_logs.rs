//! How a name's metrics take in its logs: as they fill, and the last only if it is read.

use std::sync::OnceLock;

use super::Metrics;
use super::metrics::{Counts, LevelAndSeries};
use super::span_log::SpanLog;
use crate::accumulate::Record;

/// Fewer records than this at the end of a run are not worth putting off.
const WORTH_DEFERRING: usize = 128;

/// The last logs of a name's waits and claims, and its metrics with them, once those are read.
#[derive(Clone, Debug)]
pub(super) struct Deferred {
    logs: [SpanLog; 2],
    complete: OnceLock<Metrics>,
}

impl Metrics {
    /// Takes what a log of its claims, or else of its waits or stays, holds, and empties the log.
    /// Its level has changed in no other way since the log's first record.
    pub(super) fn add_log(&mut self, log: &mut SpanLog, is_claim: bool) {
        self.measure(log, is_claim);
        log.records.clear();
        log.zeros = 0;
    }

    /// Takes the last logs of a run, which most reports never read.
    pub(super) fn add_last(&mut self, logs: &mut [SpanLog; 2]) {
        if logs.iter().map(|log| log.records.len()).sum::<usize>() < WORTH_DEFERRING {
            self.measure(&logs[0], false);
            self.measure(&logs[1], true);
        } else {
            let logs = std::mem::take(logs);
            self.deferred = Some(Box::new(Deferred { logs, complete: OnceLock::new() }));
        }
    }

    /// These metrics with their last logs, from which every figure must be read.
    pub(crate) fn complete_with_logs(&self) -> &Self {
        let Some(Deferred { logs, complete }) = self.deferred.as_deref() else { return self };
        complete.get_or_init(|| {
            let mut metrics = Self {
                main: self.main.clone(),
                held: self.held.clone(),
                interrupted: self.interrupted.clone(),
                capacity: self.capacity.clone(),
                supply: self.supply.clone(),
                counts: self.counts.clone(),
                preemptions: self.preemptions.clone(),
                // What a thing is called and what parts it has is read from the original.
                name: String::new(),
                kind: String::new(),
                parts: Vec::new(),
                own_measures: Vec::new(),
                blank: LevelAndSeries::default(),
                deferred: None,
                ..*self
            };
            metrics.measure(&logs[0], false);
            metrics.measure(&logs[1], true);
            metrics
        })
    }

    fn measure(&mut self, SpanLog { records, zeros }: &SpanLog, is_claim: bool) {
        if is_claim {
            let before = self.held.level.count();
            let counted = self.held.level.count_spans(records, &mut self.held.series);
            self.held.series.add_zeros(*zeros);
            self.interrupted.add_zeros(counted.ended + zeros);
            if self.is_interruptible && self.interrupted.has_periods() {
                let ends = records.iter().filter_map(|record| record.span());
                ends.for_each(|(start, _)| self.interrupted.add_zero_to_periods(start));
            }
            if counted.highest > self.units {
                self.offer_for(before, records);
            }
        } else {
            if self.target.is_some() {
                let ends = records.iter().filter_map(|record| record.span());
                ends.for_each(|(start, end)| self.judge(start, end));
                let Counts { judged, hits, .. } = &mut self.counts.whole;
                (*judged, *hits) =
                    (judged.strict_add_signed(*zeros), hits.strict_add_signed(*zeros));
            }
            self.main.level.count_spans(records, &mut self.main.series);
            self.main.series.add_zeros(*zeros);
        }
    }

    /// Follows the number `busy` through `records`, where that is past the capacity.
    fn offer_for(&mut self, mut busy: i64, records: &[Record]) {
        for record in records {
            let before = busy;
            busy += record.change();
            if before.max(busy) > self.units {
                self.offer(record.time(), busy as f64);
            }
        }
    }
}
