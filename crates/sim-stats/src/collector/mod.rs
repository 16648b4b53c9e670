//! Turns the messages of one run into metrics. The recorder and the layer both use it.

mod batches;
mod from_logs;
mod metric_set;
mod metrics;
mod names;
mod outputs;
mod span_log;
mod spans;

use sim_core::spans::{Control, Level, Message, NoticeKind, Outcome, Shape, SpanEvent};
use sim_core::{InstrumentId, Periods, Slots, TimeBase};

use batches::Batches;
pub(crate) use metric_set::MetricSet;
use metric_set::Span;
pub(crate) use metrics::Metrics;
pub use names::Collision;
use span_log::{LogId, SpanLog};
use spans::OpenSpan;

use crate::switch::Switch;

/// What a report says about its run's settings.
#[derive(Clone, Debug, Default)]
pub(crate) struct Heading {
    pub(crate) seed: u64,
    pub(crate) replication: u64,
    pub(crate) time_unit: Option<String>,
    pub(crate) time_base: TimeBase,
}

#[derive(Debug, Default)]
pub(crate) struct Collector {
    pub(crate) metrics: MetricSet,
    /// Two for each name, with what its metrics have yet to be given, after two that have no room.
    logs: Vec<SpanLog>,
    logs_in_use: usize,
    /// There are batches, or a measure has been switched, so nothing is logged any more.
    has_options: bool,
    spans: Slots<OpenSpan>,
    special_spans: Slots<Span>,
    pub(crate) batches: Option<Box<Batches>>,
    pub(crate) heading: Heading,
    pub(crate) notices: Vec<(NoticeKind, String)>,
    /// When the statistics froze.
    pub(crate) end: Option<f64>,
}

impl Collector {
    pub(crate) fn new() -> Self {
        let mut collector = Self { logs: vec![SpanLog::default(); 2], ..Self::default() };
        // No span has the key 0, which is no id of tracing's.
        collector.spans.insert_with(|| OpenSpan::NONE);
        collector
    }

    /// Makes a change in the run's metrics, and in those of the present batch.
    #[inline(always)]
    fn change(&mut self, time: f64, change: impl Fn(&mut MetricSet)) {
        if let Some(batches) = &mut self.batches {
            batches.change(time, &change);
        }
        change(&mut self.metrics);
    }

    /// Gives a log's records to its metrics, which must be done before anything else changes them.
    /// No figure depends on when it is done, apart from the rounding of a timeline.
    #[inline]
    fn flush(&mut self, id: LogId) {
        if let Some(log) = self.logs.get_mut(id.index()).filter(|log| !log.is_empty()) {
            self.metrics.all[id.instrument().index()].add_log(log, id.is_claim());
        }
    }

    pub(crate) fn flush_all(&mut self) {
        (0..self.metrics.all.len()).for_each(|at| self.flush_thing(at));
    }

    /// Gives each name the last of its logs, which it measures only if it is read.
    pub(crate) fn hand_over_logs(&mut self) {
        if !self.metrics.periods.is_empty() {
            return self.flush_all();
        }
        let (logs, _) = self.logs[2..].as_chunks_mut();
        self.metrics.all.iter_mut().zip(logs).for_each(|(metrics, logs)| metrics.add_last(logs));
    }

    fn stop_logging(&mut self) {
        self.flush_all();
        self.logs.fill(SpanLog::default());
        self.has_options = true;
    }

    /// Brings a thing and all of its parts up to date.
    pub(crate) fn flush_family(&mut self, at: usize) {
        self.flush_thing(at);
        let parts = self.metrics.all.get(at).map(|it| it.parts.clone()).unwrap_or_default();
        parts.into_iter().for_each(|part| self.flush_family(part));
    }

    pub(crate) fn flush_thing(&mut self, at: usize) {
        for is_claim in [false, true] {
            self.flush(LogId::new(InstrumentId::at(at as u32), is_claim));
        }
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
                if outcome == Outcome::Done && class.is_none() {
                    self.count_at_once(time, Some(id));
                    return Ok(());
                }
                let conclude = move |it: &mut Metrics| it.conclude(time, time, outcome);
                self.change(time, move |metrics| metrics.both([Some(id), class], conclude));
                let is_first =
                    |it: &mut Metrics| it.shape != Shape::Resource && it.counts.whole.balked == 1;
                outcome == Outcome::Balked && self.metrics.get(Some(id)).is_some_and(is_first)
            }
            SpanEvent::Level { level, value } => {
                if let Level::Capacity | Level::Overtime = level {
                    self.flush(LogId::new(id, true));
                    if self.metrics.get(Some(id)).is_some_and(|it| it.shape == Shape::Store) {
                        self.flush(LogId::new(id, false));
                    }
                }
                let is_first = self.metrics.get(Some(id)).is_some_and(|it| match level {
                    Level::Capacity => !it.has_capacity,
                    Level::Down => it.supply.as_ref().is_some_and(|supply| !supply.was_down),
                    Level::Overtime => it.supply.as_ref().is_some_and(|it| it.overtime.is_none()),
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
                let (seed, replication, time_base) = (run.seed, run.replication, run.time_base());
                self.heading = Heading { seed, replication, time_unit, time_base };
                let periods = run.periods().filter_map(|kind| Periods::new(kind, time_base));
                self.metrics = MetricSet::by(periods.collect());
                self.metrics.unit = time_base.unit;
                let batches = |(count, until)| {
                    Box::new(Batches::new(count as usize, run.warm_up, until, self.metrics.clone()))
                };
                self.batches = run.batches.zip(run.until).map(batches);
                self.has_options = self.batches.is_some();
            }
            SpanEvent::WarmUp => {
                self.flush_all();
                self.change(time, |metrics| metrics.reset(time));
            }
            SpanEvent::End { .. } => self.end = Some(time),
            SpanEvent::Notice { kind, message } => self.notices.push((kind, message.to_owned())),
            _ => {}
        }
    }

    /// Takes a new name, or an instruction about how one is measured.
    #[inline(never)]
    fn declaration(&mut self, at: usize, message: &Message<'_>) -> Result<(), Box<Collision>> {
        let time = message.time;
        if let SpanEvent::Control { .. } = message.event {
            self.flush_family(at);
        }
        match message.event {
            SpanEvent::Instrument { shape, parent, measure } if at == self.metrics.all.len() => {
                let title =
                    (message.name.unwrap_or_default(), message.kind.unwrap_or_default(), shape);
                self.change(time, |metrics| metrics.add(title, time, parent, measure));
                self.logs.extend([SpanLog::default(), SpanLog::default()]);
                return self.metrics.check(measure.and(parent).map_or(at, InstrumentId::index));
            }
            SpanEvent::Control { control: Control::Target, value, .. } => {
                self.change(time, |metrics| metrics.set_target(at, value));
            }
            SpanEvent::Control { control: Control::Interruptible, .. } => {
                self.change(time, |metrics| {
                    metrics.family(at, false, &Metrics::make_interruptible)
                });
            }
            SpanEvent::Control { control, measure, .. } => {
                if !self.has_options && Switch::of(control) != Some(Switch::Reset) {
                    self.stop_logging();
                }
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
}
