//! The spans and events of one instrument.

use std::panic::Location;

use super::{Instrument, InstrumentId};
use crate::Terms;
use crate::spans::{Opening, Outcome, Site, SpanEvent, SpanId};

type Caller = &'static Location<'static>;

impl Instrument {
    /// Opens a `stay`. `at_once` is the line whose request started it without waiting.
    #[inline(always)]
    pub fn open_stay(&self, at: Caller, at_once: Option<InstrumentId>) -> SpanId {
        self.open(Opening { at_once, ..Opening::at(Site::Stay) }, at)
    }

    /// Opens a `claim` for a request that was granted at once.
    #[inline(always)]
    pub fn claim_at_once(&self, terms: &Terms) -> SpanId {
        self.open(Opening { at_once: self.id, ..terms.opening(Site::Claim) }, terms.location)
    }

    /// Opens a `wait`. A [`Wait`](crate::Wait) does this by itself.
    #[inline(always)]
    pub fn open_wait(&self, terms: &Terms) -> SpanId {
        self.open(terms.opening(Site::Wait), terms.location)
    }

    /// Opens a `wait` or `claim` for a request that has another, and so is counted already.
    pub fn open_repeat(&self, site: Site, terms: Terms) -> SpanId {
        self.open(Opening { is_repeat: true, ..terms.opening(site) }, terms.location)
    }

    /// Notes that a claim now works with `units`, which are 0 while it is stopped.
    pub fn resize_claim(&self, claim: SpanId, units: usize) {
        self.run.resize_span(claim, units as u64);
    }

    /// Puts an open stay in a [`class`](Self::class) from now on, or backdates it to `since`.
    pub fn amend_stay(&self, stay: SpanId, class: Option<InstrumentId>, since: Option<f64>) {
        self.run.amend_span(stay, class, since);
    }

    /// Closes a span.
    #[inline]
    pub fn close(&self, span: SpanId, outcome: Outcome) {
        self.run.close_span(span, outcome, None);
    }

    /// Closes a stay. `at_once` is the line whose request ended it without waiting.
    #[inline]
    pub fn close_taken(&self, stay: SpanId, at_once: Option<InstrumentId>) {
        self.run.close_span(stay, Outcome::Done, at_once);
    }

    /// Reports a tally's value, or a counter's step.
    #[inline]
    #[track_caller]
    pub fn observe(&self, value: f64) {
        self.send(SpanEvent::Observation { value }, Location::caller());
    }

    /// Reports that the model's call `at` was turned away without joining a line.
    pub fn report_balk(&self, at: Caller) {
        self.report_request(&Terms::at(at), Outcome::Balked);
    }

    /// Reports a request that was granted or balked without waiting.
    #[inline]
    pub fn report_request(&self, terms: &Terms, outcome: Outcome) {
        if self.id.is_some() {
            self.send(SpanEvent::Request { outcome, class: terms.class }, terms.location);
        }
    }
}
