//! The waits, stays and claims that are open.
//!
//! Whatever moves a level by one is only logged, and so is the length of an ordinary span. Any other
//! change of a level or length flushes the log first. Counts of outcomes change at once.

use sim_core::spans::packed::Opened;
use sim_core::spans::{Message, Opening, Outcome, Shape, Site, SpanEvent};
use sim_core::{InstrumentId, ROUNDING};

use super::metric_set::Span;
use super::metrics::Lost;
use super::span_log::LogId;
use super::{Collector, Metrics};
use crate::accumulate::Record;

/// An ordinary span with no class or, if it has no log, the key of a special one.
#[derive(Clone, Copy, Debug)]
pub(super) struct OpenSpan {
    start: f64,
    log: LogId,
    special: u32,
}

impl OpenSpan {
    pub(super) const NONE: Self = Self::special(u32::MAX);

    const fn special(key: u32) -> Self {
        Self { start: 0.0, log: LogId::NONE, special: key }
    }
}

impl Collector {
    /// The fast path of [`open`](Self::open), which calls nothing. It does nothing if it gives `None`.
    #[inline(always)]
    pub(crate) fn try_open(&mut self, start: f64, opened: Opened) -> Option<usize> {
        let log = LogId::of(opened).filter(|_| opened.is_plain())?;
        let key = self.spans.try_insert_with(|| {
            self.logs.get_mut(log.index())?.try_push(Record::start(start))?;
            Some(OpenSpan { start, log, special: 0 })
        })?;
        self.log_at_once(opened.at_once());
        Some(key)
    }

    /// The same for [`grant`](Self::grant).
    #[inline(always)]
    pub(crate) fn try_grant(&mut self, key: usize, time: f64) -> Option<()> {
        let open = self.spans.get_mut(key)?;
        let [waits, claims] = self.logs.get_mut(open.log.index()..)?.first_chunk_mut()?;
        if !waits.has_room() {
            return None;
        }
        claims.try_push(Record::start(time))?;
        waits.try_push(Record::end(open.start, time));
        (open.start, open.log) = (time, open.log.of_claims());
        Some(())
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
            self.logs.get_mut(open.log.index())?.try_push(Record::end(open.start, end))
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
            self.change(time, |metrics| metrics.both([line, None], |it| it.complete(time, time)));
        } else {
            self.log_at_once(line);
            if !self.metrics.periods.is_empty() {
                self.date_at_once(time, line);
            }
        }
    }

    /// Gives the periods such a request, which has been logged without its time.
    #[inline]
    pub(crate) fn date_at_once(&mut self, time: f64, line: Option<InstrumentId>) {
        if let Some(metrics) = self.metrics.get(line) {
            metrics.date_at_once(time);
        }
    }

    /// Opens a wait, stay or claim, and returns its key.
    pub(crate) fn open(&mut self, time: f64, instrument: InstrumentId, opening: Opening) -> usize {
        let span = Span {
            units: opening.units.try_into().unwrap_or(i64::MAX),
            class: opening.class,
            is_repeat: opening.is_repeat,
            is_batched: opening.is_batched,
            ..Span::new(opening.since.unwrap_or(time), instrument, opening.site == Site::Claim)
        };
        self.begin(&span, time);
        if opening.at_once.is_some() {
            self.count_at_once(time, opening.at_once);
            self.count_at_once(time, opening.class);
        }
        let open = self.keep(span);
        self.spans.insert_with(|| open)
    }

    /// Ends a wait, and gives its key to the claim that follows.
    pub(crate) fn grant(&mut self, key: usize, time: f64) {
        let Some(wait) = self.spans.get_mut(key).copied().and_then(|it| self.take(it)) else {
            return;
        };
        self.end(&wait, time, Outcome::Done);
        let claim = Span { start: time, is_claim: true, is_repeat: false, ..wait };
        self.begin(&claim, time);
        self.spans[key] = self.keep(claim);
    }

    /// Ends a span, if it is still open.
    pub(crate) fn close(
        &mut self,
        key: usize,
        end: f64,
        outcome: Outcome,
        at_once: Option<InstrumentId>,
    ) {
        let Some(span) = self.spans.remove(key).and_then(|open| self.take(open)) else { return };
        self.end(&span, end, outcome);
        if at_once.is_some() {
            self.count_at_once(end, at_once);
        }
    }

    #[inline(always)]
    fn begin(&mut self, span: &Span, time: f64) {
        self.add_to_level(span, time, span.weight());
        if span.is_repeat && !span.is_claim {
            self.change(time, |metrics| metrics.both(span.names(), |it| it.repeats += 1));
        }
    }

    #[inline]
    fn end(&mut self, span: &Span, end: f64, outcome: Outcome) {
        let has_length = span.has_length(outcome);
        if has_length && span.weight() == 1 && !span.was_stopped && self.is_logged(span) {
            self.log(span, Record::end(span.start, end), 0);
            if span.is_repeat {
                self.metrics.both(span.names(), |it| it.repeats -= 1);
            }
            return;
        } else if has_length {
            self.add_to_level_now(span, end, -span.weight());
        } else {
            self.add_to_level(span, end, -span.weight());
        }
        let lost = span.was_stopped.then(|| self.end_stops(*span, end, outcome));
        self.change(end, |metrics| metrics.conclude(span, end, lost.unwrap_or_default(), outcome));
    }

    /// Changes the level that a span counts in, and gives it no length.
    #[inline(always)]
    fn add_to_level(&mut self, span: &Span, time: f64, change: i64) {
        match change {
            1 if self.is_logged(span) => self.log(span, Record::start(time), 0),
            // A period would keep the length that the whole gives back.
            -1 if self.is_logged(span) && self.metrics.periods.is_empty() => {
                self.log(span, Record::end(time, time), -1)
            }
            _ => self.add_to_level_now(span, time, change),
        }
    }

    #[inline(never)]
    fn add_to_level_now(&mut self, span: &Span, time: f64, change: i64) {
        for id in span.names().into_iter().flatten() {
            self.flush(LogId::new(id, span.is_claim));
        }
        self.change(time, |metrics| metrics.add_to_level(span, time, change));
    }

    #[inline]
    fn keep(&mut self, span: Span) -> OpenSpan {
        if span.is_ordinary() && span.class.is_none() {
            let log = LogId::new(span.instrument, span.is_claim);
            OpenSpan { start: span.start, log, special: 0 }
        } else {
            OpenSpan::special(self.special_spans.insert_with(|| span) as u32)
        }
    }

    #[inline]
    fn span(&self, open: OpenSpan) -> Option<Span> {
        match open.log {
            LogId::NONE => self.special_spans.get(open.special as usize).copied(),
            log => Some(Span::new(open.start, log.instrument(), log.is_claim())),
        }
    }

    /// Undoes [`keep`](Self::keep).
    #[inline]
    fn take(&mut self, open: OpenSpan) -> Option<Span> {
        match open.log {
            LogId::NONE => self.special_spans.remove(open.special as usize),
            _ => self.span(open),
        }
    }

    /// Whether a span's names have logs. The time in a state's value counts for the state too.
    #[inline]
    fn is_logged(&self, span: &Span) -> bool {
        let metrics = self.metrics.all.get(span.instrument.index());
        !self.has_options && metrics.is_some_and(|it| it.shape != Shape::Value)
    }

    /// Adds a record, and to the [`zeros`](super::SpanLog::zeros), under each name of a span.
    #[inline(always)]
    fn log(&mut self, span: &Span, record: Record, zeros: i64) {
        self.log_under(LogId::new(span.instrument, span.is_claim), record, zeros);
        if let Some(class) = span.class {
            self.log_under(LogId::new(class, span.is_claim), record, zeros);
        }
    }

    #[inline(always)]
    fn log_under(&mut self, id: LogId, record: Record, zeros: i64) {
        let Some(log) = self.logs.get_mut(id.index()) else { return };
        match log.try_push(record) {
            Some(()) => log.zeros += zeros,
            None => self.log_when_full(id, record, zeros),
        }
    }

    #[inline(never)]
    fn log_when_full(&mut self, id: LogId, record: Record, zeros: i64) {
        if !self.logs[id.index()].make_room(&mut self.logs_in_use) {
            self.flush(id);
        }
        let log = &mut self.logs[id.index()];
        log.records.push(record);
        log.zeros += zeros;
    }

    /// Takes a record on an open span.
    pub(crate) fn record(&mut self, key: usize, message: &Message<'_>) {
        match message.event {
            SpanEvent::Resize { units } => self.resize(key, message.time, units),
            SpanEvent::Amend { class, since } => self.amend(key, message.time, class, since),
            SpanEvent::Close { outcome, at_once, .. } => {
                self.close(key, message.time, outcome, at_once)
            }
            _ => {}
        }
    }

    /// Moves a stay to another `class`, or backdates it. It ends in the class that it has last.
    pub(crate) fn amend(
        &mut self,
        key: usize,
        time: f64,
        class: Option<InstrumentId>,
        since: Option<f64>,
    ) {
        let Some(before) = self.spans.get_mut(key).copied().and_then(|it| self.take(it)) else {
            return;
        };
        let span =
            Span { start: since.unwrap_or(before.start), class: class.or(before.class), ..before };
        if span.class != before.class {
            let alone = |class| Span::new(span.start, class, false);
            before.class.inspect(|&old| self.end(&alone(old), time, Outcome::Diverted));
            class.inspect(|&new| self.begin(&alone(new), time));
        }
        self.spans[key] = self.keep(span);
    }

    /// Gives a claim its new number of units, which is 0 while it is stopped.
    pub(crate) fn resize(&mut self, key: usize, time: f64, units: u64) {
        let Some(before) = self.spans.get_mut(key).copied().and_then(|it| self.take(it)) else {
            return;
        };
        let mut span = Span { units: units.try_into().unwrap_or(i64::MAX), ..before };
        if units == 0 {
            (span.was_stopped, span.stopped) = (true, time);
            self.count_stop(before, time, time, 1);
        } else if before.units == 0 {
            span.lost += time - span.stopped;
        }
        self.spans[key] = self.keep(span);
        self.add_to_level(&span, time, span.weight() - before.weight());
    }

    #[cold]
    #[inline(never)]
    fn end_stops(&mut self, span: Span, end: f64, outcome: Outcome) -> Lost {
        let last = (span.units == 0).then_some(end - span.stopped);
        // Work that ends as it is stopped is complete.
        if outcome == Outcome::Done && last.is_some_and(|last| last <= end * ROUNDING) {
            self.count_stop(span, end, span.stopped, -1);
        }
        let in_all = span.lost + last.unwrap_or(0.0);
        Lost { in_all, waiting: if outcome == Outcome::Preempted { span.lost } else { in_all } }
    }

    fn count_stop(&mut self, span: Span, time: f64, stopped: f64, change: i64) {
        let count = |it: &mut Metrics| {
            if it.held.series.is_on() && !span.is_repeat {
                it.preemptions
                    .change(stopped, |count| *count = count.saturating_add_signed(change));
            }
        };
        self.change(time, |metrics| metrics.both(span.names(), count));
    }

    /// For each name, when each of its open waits or stays began. It is empty if none is open.
    pub(crate) fn open_starts(&self) -> Vec<Vec<f64>> {
        let mut starts = Vec::new();
        let spans = self.spans.iter().filter_map(|(_, &open)| self.span(open));
        for span in spans.filter(|span| !span.is_claim && !span.is_repeat) {
            starts.resize_with(self.metrics.all.len(), Vec::new);
            for at in span.names().into_iter().flatten().map(InstrumentId::index) {
                starts.get_mut(at).into_iter().for_each(|starts| starts.push(span.start));
            }
        }
        starts
    }
}
