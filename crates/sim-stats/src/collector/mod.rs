//! Turns the messages of one run into metrics. The recorder and the layer both use it.

mod batches;
mod metric_set;
mod metrics;
mod names;

use hashbrown::HashMap;
use sim_core::spans::{Control, Level, Message, NoticeKind, Opening, Outcome, Shape, SpanEvent};
use sim_core::{InstrumentId, ROUNDING, Slots};

use batches::Batches;
pub(crate) use metric_set::MetricSet;
use metric_set::Span;
use metrics::Lost;
pub(crate) use metrics::Metrics;
pub use names::Collision;

use crate::switch::Switch;

/// What a report says about its run's settings.
#[derive(Clone, Debug, Default)]
pub(crate) struct Heading {
    pub(crate) seed: u64,
    pub(crate) replication: u64,
    pub(crate) time_unit: Option<String>,
}

#[derive(Debug, Default)]
pub(crate) struct Collector {
    pub(crate) metrics: MetricSet,
    spans: Slots<Span>,
    /// There are batches, or a measure has been switched, so no span takes the fast path.
    has_options: bool,
    /// By key, for each claim that has been stopped.
    stops: HashMap<usize, Stops>,
    pub(crate) batches: Option<Box<Batches>>,
    pub(crate) heading: Heading,
    pub(crate) notices: Vec<(NoticeKind, String)>,
    /// When the statistics froze.
    pub(crate) end: Option<f64>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Stops {
    /// The length of those that are over.
    lost: f64,
    /// When the latest began.
    since: f64,
}

impl Collector {
    /// Makes a change in the run's metrics, and in those of the present batch.
    #[inline(always)]
    fn change(&mut self, time: f64, change: impl Fn(&mut MetricSet)) {
        if let Some(batches) = &mut self.batches {
            batches.change(time, &change);
        }
        change(&mut self.metrics);
    }

    /// The fast path of [`open`](Self::open), which calls nothing. It does nothing if it gives `None`.
    #[inline(always)]
    pub(crate) fn try_open(
        &mut self,
        start: f64,
        instrument: InstrumentId,
        opening: Opening,
    ) -> Option<usize> {
        if self.has_options || !Span::new(start, instrument, opening).is_ordinary {
            return None;
        }
        // With constants, which the compiler then writes in one go.
        let span = Span { class: None, is_ordinary: true, ..Span::new(start, instrument, opening) };
        let key = self.spans.try_insert_with(|| {
            self.metrics.get(Some(instrument))?.try_enter(start, span.is_claim)?;
            Some(span)
        })?;
        if let Some(line) = self.metrics.get(opening.at_once) {
            line.add_zero_wait();
        }
        Some(key)
    }

    /// The same for [`close`](Self::close).
    #[inline(always)]
    pub(crate) fn try_close(
        &mut self,
        key: usize,
        end: f64,
        outcome: Outcome,
        at_once: Option<InstrumentId>,
    ) -> Option<()> {
        if self.has_options || outcome != Outcome::Done {
            return None;
        }
        self.spans.remove_if(key, |span| {
            let span = Some(span).filter(|span| span.is_ordinary)?;
            self.metrics.get(Some(span.instrument))?.try_leave(span.start, end, span.is_claim)
        })?;
        if let Some(line) = self.metrics.get(at_once) {
            line.add_zero_wait();
        }
        Some(())
    }

    /// Opens a wait, stay or claim, and returns its key.
    pub(crate) fn open(&mut self, start: f64, instrument: InstrumentId, opening: Opening) -> usize {
        let span = Span::new(start, instrument, opening);
        self.change(start, |metrics| metrics.open(&span, opening.at_once));
        self.spans.insert_with(|| span)
    }

    /// Ends a span, if it is still open.
    pub(crate) fn close(
        &mut self,
        key: usize,
        end: f64,
        outcome: Outcome,
        at_once: Option<InstrumentId>,
    ) {
        let Some(span) = self.spans.remove(key) else { return };
        let lost = if span.was_stopped {
            self.end_stops(key, span, end, outcome)
        } else {
            Lost::default()
        };
        self.change(end, |metrics| metrics.close(&span, end, lost, outcome, at_once));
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
        let Some(span) = self.spans.get_mut(key) else { return };
        let before = *span;
        (span.units, span.was_stopped) = (units, span.was_stopped || units == 0);
        span.is_ordinary = false;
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

    /// Takes the opening of the run or an event, and checks the names of any outputs that it adds.
    #[inline(always)]
    pub(crate) fn event(&mut self, message: &Message<'_>) -> Result<(), Box<Collision>> {
        let (time, Some(id)) = (message.time, message.instrument) else {
            self.run_event(message);
            return Ok(());
        };
        let adds_outputs = match message.event {
            SpanEvent::Observation { value } => {
                self.change(time, move |metrics| metrics.observe(id, time, value));
                false
            }
            SpanEvent::Request { outcome, class } => {
                let conclude = move |it: &mut Metrics| it.conclude(time, time, outcome);
                self.change(time, move |metrics| metrics.both([Some(id), class], conclude));
                let is_first =
                    |it: &mut Metrics| it.shape != Shape::Resource && it.counts.balked == 1;
                outcome == Outcome::Balked && self.metrics.get(Some(id)).is_some_and(is_first)
            }
            SpanEvent::Level { level, value } => {
                let is_first = self.metrics.get(Some(id)).is_some_and(|it| match level {
                    Level::Capacity => !it.has_capacity,
                    Level::Down => it.supply.as_ref().is_some_and(|supply| !supply.was_down),
                    Level::Amount | Level::Things => false,
                });
                self.change(time, move |metrics| metrics.set_level(id, level, time, value));
                is_first
            }
            _ => return self.declaration(id.index(), message),
        };
        if adds_outputs { self.metrics.check(id.index()) } else { Ok(()) }
    }

    #[inline(never)]
    fn run_event(&mut self, message: &Message<'_>) {
        let time = message.time;
        match message.event {
            SpanEvent::Run(run) => {
                let time_unit = run.time_unit.map(str::to_owned);
                self.heading = Heading { seed: run.seed, replication: run.replication, time_unit };
                let batches =
                    |(count, until)| Box::new(Batches::new(count as usize, run.warm_up, until));
                self.batches = run.batches.zip(run.until).map(batches);
                self.has_options = self.batches.is_some();
            }
            SpanEvent::WarmUp => self.change(time, |metrics| metrics.reset(time)),
            SpanEvent::End { .. } => self.end = Some(time),
            SpanEvent::Notice { kind, message } => self.notices.push((kind, message.to_owned())),
            _ => {}
        }
    }

    /// Takes a new name, or an instruction about how one is measured.
    #[inline(never)]
    fn declaration(&mut self, at: usize, message: &Message<'_>) -> Result<(), Box<Collision>> {
        let time = message.time;
        match message.event {
            SpanEvent::Instrument { shape, parent, measure } if at == self.metrics.all.len() => {
                let title =
                    (message.name.unwrap_or_default(), message.kind.unwrap_or_default(), shape);
                self.change(time, |metrics| metrics.add(title, time, parent, measure));
                return self.metrics.check(measure.and(parent).map_or(at, InstrumentId::index));
            }
            SpanEvent::Control { control: Control::Target, value, .. } => {
                self.change(time, |metrics| metrics.family(at, false, &|it| it.target = value));
            }
            SpanEvent::Control { control: Control::Interruptible, .. } => {
                self.change(time, |metrics| {
                    metrics.family(at, false, &|it| it.is_interruptible = true)
                });
            }
            SpanEvent::Control { control, measure, .. } => {
                self.has_options |= Switch::of(control) != Some(Switch::Reset);
                match Switch::of(control) {
                    // Every batch would keep a copy.
                    Some(to @ Switch::KeepHistory) => self.metrics.switch(at, time, to, measure),
                    Some(to) => self.change(time, |metrics| metrics.switch(at, time, to, measure)),
                    None => {}
                }
                return Ok(());
            }
            _ => return Ok(()),
        }
        self.metrics.check(at)
    }

    /// For each name, how many of its open waits or stays are past its target at `time`. It is
    /// empty if no name has a target.
    pub(crate) fn overdue(&self, time: f64) -> Vec<u64> {
        let all = &self.metrics.all;
        if all.iter().all(|it| it.target.is_none()) {
            return Vec::new();
        }
        let mut overdue = vec![0; all.len()];
        for (_, span) in self.spans.iter().filter(|(_, span)| !span.is_claim && !span.is_repeat) {
            for at in span.class.into_iter().chain([span.instrument]).map(InstrumentId::index) {
                if all.get(at).is_some_and(|it| it.is_overdue(span.start, time)) {
                    overdue[at] += 1;
                }
            }
        }
        overdue
    }
}
