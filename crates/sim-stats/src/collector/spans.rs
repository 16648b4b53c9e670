//! The waits, stays and claims that are open.
//!
//! An ordinary one has one unit, is no repeat and is never stopped. Its start and its usual end are
//! only logged. Anything else flushes the log, and changes the metrics at once.

use sim_core::spans::{Message, Opening, Outcome, Shape, Site, SpanEvent};
use sim_core::{InstrumentId, ROUNDING};

use super::metric_set::Span;
use super::metrics::Lost;
use super::span_log::LogId;
use super::{Collector, Metrics};

#[derive(Clone, Copy, Debug)]
pub(super) enum OpenSpan {
    /// An ordinary one with no class.
    Ordinary { start: f64, log: LogId },
    /// Its key among the special spans.
    Special(u32),
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Stops {
    /// The length of those that are over.
    lost: f64,
    /// When the latest began.
    since: f64,
}

fn ordinary(start: f64, log: LogId) -> Span {
    let (instrument, is_claim) = (log.instrument(), log.is_claim());
    Span {
        start,
        units: 1,
        instrument,
        class: None,
        is_claim,
        is_repeat: false,
        was_stopped: false,
    }
}

impl Collector {
    /// The fast path of [`open`](Self::open), which calls nothing. It does nothing if it gives `None`.
    #[inline(always)]
    pub(crate) fn try_open(
        &mut self,
        start: f64,
        id: InstrumentId,
        opening: Opening,
    ) -> Option<usize> {
        let Opening { site, units: 1, class: None, is_repeat: false, at_once, .. } = opening else {
            return None;
        };
        let log = LogId::new(id, site == Site::Claim);
        let key = self.spans.try_insert_with(|| {
            self.logs.get_mut(log.index())?.try_push(start, None)?;
            Some(OpenSpan::Ordinary { start, log })
        })?;
        self.log_at_once(at_once);
        Some(key)
    }

    /// The same for [`close`](Self::close), with the usual outcome.
    #[inline(always)]
    pub(crate) fn try_close(
        &mut self,
        key: usize,
        end: f64,
        at_once: Option<InstrumentId>,
    ) -> Option<()> {
        self.spans.remove_if(key, |open| {
            let OpenSpan::Ordinary { start, log } = *open else { return None };
            self.logs.get_mut(log.index())?.try_push(end, Some(start))
        })?;
        self.log_at_once(at_once);
        Some(())
    }

    #[inline(always)]
    fn log_at_once(&mut self, line: Option<InstrumentId>) {
        if let Some(log) = line.and_then(|it| self.logs.get_mut(LogId::new(it, false).index())) {
            log.zeros += 1;
        }
    }

    /// Counts a request that `line` granted without a wait.
    pub(super) fn count_at_once(&mut self, time: f64, line: Option<InstrumentId>) {
        if self.has_options {
            self.change(time, |metrics| metrics.both([line, None], |it| it.complete_at_once(time)));
        } else {
            self.log_at_once(line);
        }
    }

    /// Opens a wait, stay or claim, and returns its key.
    pub(crate) fn open(&mut self, start: f64, instrument: InstrumentId, opening: Opening) -> usize {
        let Opening { site, units, class, at_once, is_repeat, .. } = opening;
        let (log, units) = (LogId::new(instrument, site == Site::Claim), units.try_into());
        let span =
            Span { units: units.unwrap_or(i64::MAX), class, is_repeat, ..ordinary(start, log) };
        if !self.log(&span, start, None) {
            self.flush_for(&span);
            self.change(start, |metrics| metrics.open(&span));
        }
        if at_once.is_some() {
            self.count_at_once(start, at_once);
            self.count_at_once(start, class);
        }
        let open = match span {
            Span { units: 1, class: None, is_repeat: false, .. } => {
                OpenSpan::Ordinary { start, log }
            }
            _ => OpenSpan::Special(self.special_spans.insert_with(|| span) as u32),
        };
        self.spans.insert_with(|| open)
    }

    /// Ends a span, if it is still open.
    pub(crate) fn close(
        &mut self,
        key: usize,
        end: f64,
        outcome: Outcome,
        at_once: Option<InstrumentId>,
    ) {
        let span = self.spans.remove(key).and_then(|open| match open {
            OpenSpan::Ordinary { start, log } => Some(ordinary(start, log)),
            OpenSpan::Special(special) => self.special_spans.remove(special as usize),
        });
        let Some(span) = span else { return };
        if outcome != Outcome::Done || !self.log(&span, end, Some(span.start)) {
            self.flush_for(&span);
            let lost = if span.was_stopped {
                self.end_stops(key, span, end, outcome)
            } else {
                Lost::default()
            };
            self.change(end, |metrics| metrics.close(&span, end, lost, outcome));
        }
        if at_once.is_some() {
            self.count_at_once(end, at_once);
        }
    }

    /// Logs the start or the end of a span if it is ordinary, and says whether it was.
    #[inline]
    fn log(&mut self, span: &Span, time: f64, began: Option<f64>) -> bool {
        // The time in a state's value counts for the state too.
        let shape = self.metrics.all.get(span.instrument.index()).map(|it| it.shape);
        let is_ordinary = span.units == 1 && !span.is_repeat && !span.was_stopped;
        if self.has_options || !is_ordinary || shape.is_none_or(|it| it == Shape::Value) {
            return false;
        }
        for id in [Some(span.instrument), span.class].into_iter().flatten() {
            let (id, logs) = (LogId::new(id, span.is_claim), self.logs.len());
            if self.logs.get_mut(id.index()).is_some_and(|log| !log.make_room(logs)) {
                self.flush(id);
            }
            self.logs.get_mut(id.index()).and_then(|log| log.try_push(time, began));
        }
        true
    }

    fn flush_for(&mut self, span: &Span) {
        for id in [Some(span.instrument), span.class].into_iter().flatten() {
            self.flush(LogId::new(id, span.is_claim));
        }
    }

    /// Takes a record on an open span.
    pub(crate) fn record(&mut self, key: usize, message: &Message<'_>) {
        match message.event {
            SpanEvent::Resize { units } => {
                self.resize(key, message.time, units.try_into().unwrap_or(i64::MAX))
            }
            SpanEvent::Close { outcome, at_once, .. } => {
                self.close(key, message.time, outcome, at_once)
            }
            _ => {}
        }
    }

    /// Gives a claim its new number of units, which is 0 while it is stopped.
    fn resize(&mut self, key: usize, time: f64, units: i64) {
        let Some(open) = self.spans.get_mut(key) else { return };
        let special = match *open {
            OpenSpan::Ordinary { start, log } => {
                self.special_spans.insert_with(|| ordinary(start, log))
            }
            OpenSpan::Special(special) => special as usize,
        };
        *open = OpenSpan::Special(special as u32);
        let span = &mut self.special_spans[special];
        let before = *span;
        (span.units, span.was_stopped) = (units, span.was_stopped || units == 0);
        self.flush_for(&before);
        if units == 0 {
            self.stops.entry(key).or_default().since = time;
            self.count_stop(before, time, 1);
        } else if let Some(stops) = self.stops.get_mut(&key).filter(|_| before.units == 0) {
            stops.lost += time - stops.since;
        }
        let (ids, change) = ([Some(before.instrument), before.class], units - before.units);
        self.change(time, |metrics| metrics.both(ids, |it| it.add_busy(time, change)));
    }

    #[cold]
    #[inline(never)]
    fn end_stops(&mut self, key: usize, span: Span, end: f64, outcome: Outcome) -> Lost {
        let stops = self.stops.remove(&key).unwrap_or_default();
        let last = (span.units == 0).then_some(end - stops.since);
        // Work that ends as it is stopped is complete.
        if outcome == Outcome::Done && last.is_some_and(|last| last <= end * ROUNDING) {
            self.count_stop(span, end, -1);
        }
        let in_all = stops.lost + last.unwrap_or(0.0);
        Lost { in_all, waiting: if outcome == Outcome::Preempted { stops.lost } else { in_all } }
    }

    fn count_stop(&mut self, span: Span, time: f64, change: i64) {
        let count = |it: &mut Metrics| {
            if it.held.series.is_on() {
                it.preemptions = it.preemptions.saturating_add_signed(change);
            }
        };
        self.change(time, |metrics| metrics.both([Some(span.instrument), span.class], count));
    }

    /// For each name, how many of its open waits or stays are past its target at `time`. It is
    /// empty if no name has a target.
    pub(crate) fn overdue(&self, time: f64) -> Vec<u64> {
        let all = &self.metrics.all;
        if all.iter().all(|it| it.target.is_none()) {
            return Vec::new();
        }
        let mut overdue = vec![0; all.len()];
        let spans = self.spans.iter().map(|(_, open)| match *open {
            OpenSpan::Ordinary { start, log } => ordinary(start, log),
            OpenSpan::Special(special) => self.special_spans[special as usize],
        });
        for span in spans.filter(|span| !span.is_claim && !span.is_repeat) {
            for at in span.class.into_iter().chain([span.instrument]).map(InstrumentId::index) {
                if all.get(at).is_some_and(|it| it.is_overdue(span.start, time)) {
                    overdue[at] += 1;
                }
            }
        }
        overdue
    }
}
