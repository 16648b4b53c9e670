//! Turns the spans and events of one run into accounts. The recorder and the layer both use it.

mod account;
mod batches;
mod books;
mod reading;

use hashbrown::HashMap;
use sim_core::spans::{self, Control, Fields, Level, Outcome, Shape, Site};
use slab::Slab;
use tracing::Event;
use tracing::span::Attributes;

pub(crate) use account::Account;
use account::Lost;
use batches::Batches;
pub use books::Collision;
use books::Span;
pub(crate) use books::{Books, place};
pub(crate) use reading::Reading;

use crate::report::Heading;
use crate::{Measure, Notice, Report, Switch};

#[derive(Debug, Default)]
pub(crate) struct Ledger {
    pub(crate) books: Books,
    spans: Slab<Span>,
    /// By key, for each claim that has been stopped.
    stops: HashMap<usize, Stops>,
    batches: Option<Box<Batches>>,
    pub(crate) heading: Heading,
    notices: Vec<Notice>,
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

#[cold]
#[inline(never)]
fn post_to_batch(batch: &mut Books, entry: &dyn Fn(&mut Books)) {
    entry(batch);
}

impl Ledger {
    /// Reads the `run` span.
    pub(crate) fn begin(&mut self, span: &Attributes<'_>) {
        let mut fields = Fields::default();
        span.record(&mut fields);
        self.heading = Heading {
            seed: fields.seed.unwrap_or_default(),
            replication: fields.replication.unwrap_or_default(),
            time_unit: fields.unit,
            warm_up: fields.warm_up.unwrap_or_default(),
        };
    }

    pub(crate) fn split(&mut self, batches: usize, until: f64) {
        self.batches = Some(Box::new(Batches::new(batches, self.heading.warm_up, until)));
    }

    #[inline(always)]
    fn post(&mut self, time: f64, entry: impl Fn(&mut Books)) {
        if let Some(batches) = &mut self.batches {
            post_to_batch(batches.at(time), &entry);
        }
        entry(&mut self.books);
    }

    /// Opens a wait, stay or claim, and returns its key.
    #[inline(never)]
    pub(crate) fn open(&mut self, site: Site, reading: &Reading) -> usize {
        let Reading { time, units, instrument, class, at_once, is_repeat, .. } = *reading;
        let is_claim = site == Site::Claim;
        self.open_span(
            Span { start: time, units, instrument, class, is_claim, is_repeat, was_stopped: false },
            at_once,
        )
    }

    #[inline(never)]
    fn open_span(&mut self, span: Span, at_once: u32) -> usize {
        self.post(span.start, |books| books.open(&span, at_once));
        self.spans.insert(span)
    }

    /// Opens a span of one unit and no class. This is the hot path, so it is compiled by itself.
    #[inline(always)]
    pub(crate) fn open_plain(
        &mut self,
        is_claim: bool,
        instrument: u32,
        at_once: u32,
        start: f64,
    ) -> usize {
        let span = || Span {
            start,
            units: 1,
            instrument,
            class: 0,
            is_claim,
            is_repeat: false,
            was_stopped: false,
        };
        if self.batches.is_some() {
            return self.open_span(span(), at_once);
        }
        self.books.open(&span(), at_once);
        self.spans.insert(span())
    }

    /// Ends a span, or resizes a claim.
    pub(crate) fn record(&mut self, key: usize, reading: &Reading) {
        if !reading.is_end {
            self.resize(key, reading.time, reading.units);
        } else if let Some(span) = self.spans.try_remove(key) {
            self.close_span(key, span, reading.time, reading.outcome, reading.at_once);
        }
    }

    #[inline(never)]
    fn close_span(&mut self, key: usize, span: Span, end: f64, outcome: Outcome, at_once: u32) {
        let stops = span.was_stopped.then(|| self.stops.remove(&key)).flatten().unwrap_or_default();
        let last = (span.is_claim && span.units == 0).then_some(end - stops.since);
        // Work that ends as it is stopped is complete.
        if outcome == Outcome::Done && last.is_some_and(|last| last <= end * sim_core::ROUNDING) {
            self.count_stop(&span, end, -1);
        }
        let in_all = stops.lost + last.unwrap_or(0.0);
        let lost = Lost {
            in_all,
            waiting: if outcome == Outcome::Preempted { stops.lost } else { in_all },
        };
        self.post(end, |books| books.close(&span, end, lost, outcome, at_once));
    }

    /// Ends a span in the ordinary way, if it is still open. This is the other hot path.
    #[inline(always)]
    pub(crate) fn close_plain(&mut self, key: usize, at_once: u32, end: f64) {
        let Some(span) = self.spans.try_remove(key) else { return };
        if span.class == 0 && !span.was_stopped && self.batches.is_none() {
            self.books.close(
                &Span { class: 0, ..span },
                end,
                Lost::default(),
                Outcome::Done,
                at_once,
            );
        } else {
            self.close_span(key, span, end, Outcome::Done, at_once);
        }
    }

    /// Gives a claim its new number of units, which is 0 while it is stopped.
    fn resize(&mut self, key: usize, time: f64, units: i64) {
        let Some(span) = self.spans.get_mut(key) else { return };
        let before = *span;
        (span.units, span.was_stopped) = (units, span.was_stopped || units == 0);
        if units == 0 {
            self.stops.entry(key).or_default().since = time;
            self.count_stop(&before, time, 1);
        } else if let Some(stops) = self.stops.get_mut(&key).filter(|_| before.units == 0) {
            stops.lost += time - stops.since;
        }
        let (ids, change) = ([before.instrument, before.class], units - before.units);
        self.post(time, |books| books.both(ids, |account| account.add_busy(time, change)));
    }

    fn count_stop(&mut self, span: &Span, time: f64, change: i64) {
        let count = |account: &mut Account| {
            if account.held.series.is_on() {
                account.preemptions = account.preemptions.saturating_add_signed(change);
            }
        };
        self.post(time, |books| books.both([span.instrument, span.class], count));
    }

    /// Enters an event, and checks the names of any outputs that it adds.
    #[inline]
    pub(crate) fn event(
        &mut self,
        site: Site,
        reading: &Reading,
        event: &Event<'_>,
    ) -> Result<(), Box<Collision>> {
        let Reading { time, value, instrument, class, outcome, level, .. } = *reading;
        let may_add_outputs = match site {
            Site::Observation => {
                self.post(time, move |books| books.observe(instrument, time, value));
                false
            }
            Site::Request => {
                let conclude = move |account: &mut Account| account.conclude(time, time, outcome);
                self.post(time, move |books| books.both([instrument, class], conclude));
                let is_first =
                    |it: &mut Account| it.shape != Shape::Resource && it.counts.balked == 1;
                outcome == Outcome::Balked && self.books.account(instrument).is_some_and(is_first)
            }
            Site::Level => {
                let is_first = self.books.account(instrument).is_some_and(|it| match level {
                    Level::Capacity => !it.has_capacity,
                    Level::Down => it.supply.as_ref().is_some_and(|supply| !supply.was_down),
                    Level::Amount | Level::Things => false,
                });
                self.post(time, move |books| books.set_level(instrument, level, time, value));
                is_first
            }
            _ => self.rare_event(site, reading, event),
        };
        if may_add_outputs { self.books.check(place(instrument)) } else { Ok(()) }
    }

    /// Returns whether the event may add outputs.
    #[inline(never)]
    fn rare_event(&mut self, site: Site, reading: &Reading, event: &Event<'_>) -> bool {
        let (time, at) = (reading.time, place(reading.instrument));
        let fields = || {
            let mut fields = Fields::default();
            event.record(&mut fields);
            fields
        };
        match site {
            Site::WarmUp => self.post(time, |books| books.reset(time)),
            Site::End => self.end = Some(time),
            Site::Instrument if at == self.books.accounts.len() => {
                self.add(time, fields());
                return true;
            }
            Site::Control => return self.control(time, at, &fields()),
            Site::Notice => {
                let Fields { kind, message, .. } = fields();
                let notice = kind.as_deref().and_then(spans::Notice::parse).zip(message);
                self.notices.extend(notice.map(|(kind, message)| Notice { kind, message }));
            }
            _ => {}
        }
        false
    }

    fn add(&mut self, time: f64, fields: Fields) {
        let Some(shape) = fields.shape.as_deref().and_then(Shape::parse) else { return };
        let title = (fields.name.unwrap_or_default(), fields.kind.unwrap_or_default(), shape);
        let parent = fields.parent.unwrap_or_default() as u32;
        if let Some(batches) = &mut self.batches {
            batches.at(time).add(title.clone(), time, parent);
        }
        self.books.add(title, time, parent);
    }

    /// Returns whether it may add outputs.
    fn control(&mut self, time: f64, at: usize, fields: &Fields) -> bool {
        let Some(control) = fields.kind.as_deref().and_then(Control::parse) else { return false };
        let measure = fields.measure.as_deref().map(Measure::parse);
        match (Switch::of(control), measure) {
            (None, _) if control == Control::Interruptible => {
                self.post(time, |it| it.family(at, false, &|it| it.is_interruptible = true));
            }
            (None, _) => self.post(time, |it| it.family(at, false, &|it| it.target = fields.value)),
            (_, Some(None)) => {}
            // Every batch would keep a copy.
            (Some(to @ Switch::KeepHistory), _) => {
                self.books.switch(at, time, to, measure.flatten())
            }
            (Some(to), _) => self.post(time, |books| books.switch(at, time, to, measure.flatten())),
        }
        Switch::of(control).is_none()
    }

    /// For each account, how many of its open waits or stays are past its target at `time`.
    /// It is empty if no account has a target.
    pub(crate) fn overdue(&self, time: f64) -> Vec<u64> {
        let accounts = &self.books.accounts;
        if accounts.iter().all(|account| account.target.is_none()) {
            return Vec::new();
        }
        let mut overdue = vec![0; accounts.len()];
        for (_, span) in self.spans.iter().filter(|(_, span)| !span.is_claim && !span.is_repeat) {
            for at in [span.instrument, span.class].map(place) {
                if accounts.get(at).is_some_and(|account| account.is_overdue(span.start, time)) {
                    overdue[at] += 1;
                }
            }
        }
        overdue
    }

    pub(crate) fn into_report(self, end: f64) -> Report {
        let overdue = self.overdue(end);
        let Self { books, heading, notices, batches, .. } = self;
        let batches = batches.map(|batches| batches.finish(end)).unwrap_or_default();
        let batch = |(books, until)| {
            // Whoever is overdue at the end of an earlier batch is judged in a later one.
            let overdue = if until == end { overdue.clone() } else { Vec::new() };
            let (notices, batches) = Default::default();
            Report { heading: heading.clone(), end: until, books, overdue, notices, batches }
        };
        let batches = batches.into_iter().map(batch).collect();
        Report { heading, end, books, overdue, notices, batches }
    }
}
