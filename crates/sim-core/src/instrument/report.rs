//! The spans and events of one instrument.

use std::panic::Location;

use tracing::Value;

use super::{Instrument, InstrumentId};
use crate::Terms;
use crate::spans::{Field, Level, Outcome, Site, SpanId, Values};

type Caller = &'static Location<'static>;

impl Instrument {
    /// Opens a `stay`. `at_once` is the line whose request started it without waiting.
    #[inline]
    pub fn open_stay(&self, at: Caller, at_once: Option<InstrumentId>) -> SpanId {
        self.open(Site::Stay, &Terms::at(at), at_once)
    }

    /// Opens a `claim` for a request that was granted, after a wait or at once.
    #[inline]
    pub fn open_claim(&self, terms: &Terms, waited: bool) -> SpanId {
        self.open(Site::Claim, terms, self.id.filter(|_| !waited))
    }

    /// Opens a `wait` for a request that stands in line without a [`Wait`](crate::Wait) to do so.
    pub fn open_wait(&self, terms: &Terms) -> SpanId {
        self.open(Site::Wait, terms, None)
    }

    /// Opens a `wait` or `claim` for a request that has another, and so is counted already.
    pub fn open_repeat(&self, site: Site, terms: &Terms) -> SpanId {
        if self.is_unheard { SpanId::NONE } else { self.open_in_full(site, *terms, None, true) }
    }

    /// Reports a request that was turned away without joining a line.
    #[track_caller]
    pub fn report_balk(&self) {
        self.report_balk_at(Location::caller());
    }

    /// The same, on behalf of the model's call `at`.
    pub fn report_balk_at(&self, at: Caller) {
        self.report_request(&Terms::at(at), Outcome::Balked);
    }

    /// Notes that a claim now works with `units`, which are 0 while it is stopped.
    pub fn resize_claim(&self, claim: SpanId, units: usize) {
        self.run.resize(claim, units);
    }

    /// Closes a stay or a claim.
    #[inline]
    pub fn close(&self, span: SpanId, outcome: Outcome) {
        self.run.close(span, outcome, None);
    }

    /// Closes a stay. `at_once` is the line whose request ended it without waiting.
    #[inline]
    pub fn close_taken(&self, stay: SpanId, at_once: Option<InstrumentId>) {
        self.run.close(stay, Outcome::Done, at_once);
    }

    /// Reports a tally's value, or a counter's step.
    #[inline]
    #[track_caller]
    pub fn observe(&self, value: f64) {
        self.measure(Site::Observation, Location::caller(), [(Field::Value, &value)]);
    }

    #[inline]
    #[track_caller]
    pub(super) fn report_level(&self, level: Level, total: f64, is_first: bool) {
        let (value, at) = ((Field::Value, &total as &dyn Value), Location::caller());
        // Subscribers take a missing measure to be the amount, which is the one that changes most.
        if level == Level::Amount {
            self.measure(Site::Level, at, [value]);
        } else if is_first {
            self.event_at(Site::Level, at, &[value, (Field::Measure, &level.as_str())]);
        } else {
            self.measure(Site::Level, at, [value, (Field::Measure, &level.as_str())]);
        }
    }

    /// Reports a request that was granted or balked without waiting.
    #[inline]
    pub(crate) fn report_request(&self, terms: &Terms, outcome: Outcome) {
        if self.is_unheard || self.id.is_none() {
        } else if outcome == Outcome::Done && terms.class.is_none() {
            self.measure(Site::Request, terms.location, []);
        } else {
            self.report_other_request(terms, outcome);
        }
    }

    #[inline(never)]
    fn report_other_request(&self, terms: &Terms, outcome: Outcome) {
        let word = (outcome != Outcome::Done).then(|| outcome.as_str());
        let class = terms.class.map(InstrumentId::get);
        let values = [(Field::Outcome, &word as &dyn Value), (Field::Class, &class)];
        if outcome == Outcome::Balked && class.is_none() {
            self.event_at(Site::Request, terms.location, &values);
        } else {
            self.measure(Site::Request, terms.location, values);
        }
    }

    /// Sends an event that adds no output. The recorder may refuse one that does, such as a first
    /// balk or capacity, and then needs the caller that only `event_at` gives it.
    #[inline]
    fn measure<const N: usize>(&self, site: Site, at: Caller, values: [(Field, &dyn Value); N]) {
        match (self.run.sole_listener(), self.id) {
            _ if self.is_unheard => {}
            (Some(direct), Some(id)) => direct.event(site, id, values),
            _ => self.event_at(site, at, &values),
        }
    }

    #[cold]
    #[inline(never)]
    pub(super) fn event_at(&self, site: Site, at: Caller, values: &Values<'_>) {
        self.with_names(|names| self.run.event(site, self.id.is_some(), at, [names, values]));
    }

    #[inline]
    pub(crate) fn open(&self, site: Site, terms: &Terms, at_once: Option<InstrumentId>) -> SpanId {
        if self.is_unheard {
            return SpanId::NONE;
        }
        let is_plain = || terms.units == 1 && terms.class.is_none();
        match (self.run.sole_listener(), self.id) {
            (Some(direct), Some(id)) if is_plain() => {
                self.run.open_plain(direct, site, id, at_once)
            }
            _ => self.open_in_full(site, *terms, at_once, false),
        }
    }

    #[cold]
    #[inline(never)]
    fn open_in_full(
        &self,
        site: Site,
        terms: Terms,
        at_once: Option<InstrumentId>,
        is_repeat: bool,
    ) -> SpanId {
        let repeat = (Field::Repeat, &is_repeat.then_some(true) as &dyn Value);
        let units = (Field::Units, &(terms.units != 1).then_some(terms.units) as &dyn Value);
        let class = (Field::Class, &terms.class.map(InstrumentId::get) as &dyn Value);
        let at_once = (Field::AtOnce, &at_once.map(InstrumentId::get) as &dyn Value);
        if let Some(direct) = self.run.sole_listener() {
            let id = (Field::Instrument, &self.id.map(InstrumentId::get) as &dyn Value);
            return direct
                .open(site, [id, (Field::Start, &self.run.now()), units, class, at_once, repeat]);
        }
        let priority = (terms.priority != 0).then_some(terms.priority);
        let values: &Values<'_> = &[units, (Field::Priority, &priority), class, at_once, repeat];
        let is_measured = self.id.is_some();
        self.with_names(|names| self.run.open(site, is_measured, terms.location, [names, values]))
    }

    fn with_names<T>(&self, send: impl FnOnce(&Values<'_>) -> T) -> T {
        send(&[
            (Field::Instrument, &self.id.map(InstrumentId::get)),
            (Field::Name, &self.name()),
            (Field::Kind, &self.kind),
        ])
    }
}
