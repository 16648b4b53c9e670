//! A request for units, as the wait list sees it.

use std::any::Any;
use std::rc::Rc;

use sim_core::spans::SpanId;
use sim_core::{Arrival, Hold, Place, Primitive, Terms, WaitId, WaitList, Waiter};

use super::Eviction;
use super::group::Group;
use super::units::Units;
use crate::waiting::Tag;

/// What few requests have, behind one pointer.
#[derive(Default)]
pub(super) struct Request(Option<Box<Details>>);

#[derive(Default)]
pub(super) struct Details {
    pub(super) tag: Option<Tag>,
    pub(super) never_evicts: bool,
    /// The request for several resources that this is a part of.
    pub(super) group: Option<Rc<Group>>,
    /// What `Discipline::by_key` gave for it.
    pub(super) key: Option<Box<dyn Any>>,
    /// The holder that this brings back into line.
    pub(super) returning: Option<Hold>,
    /// Of a lease: its latest eviction, whether its work was complete by then, and the waits for
    /// its next change.
    pub(super) eviction: Option<Eviction>,
    pub(super) is_complete: bool,
    pub(super) watchers: Vec<WaitId>,
}

impl Request {
    pub(super) fn details(&mut self) -> &mut Details {
        self.0.get_or_insert_default()
    }

    pub(super) fn tag(&self) -> Option<&Tag> {
        self.0.as_ref()?.tag.as_ref()
    }

    pub(super) fn key(&self) -> Option<&dyn Any> {
        self.0.as_ref()?.key.as_deref()
    }

    #[inline]
    pub(super) fn group(&self) -> Option<&Rc<Group>> {
        self.0.as_ref()?.group.as_ref()
    }

    pub(super) fn returning(&self) -> Option<Hold> {
        self.0.as_ref()?.returning
    }

    pub(super) fn may_evict(&self) -> bool {
        self.0.as_ref().is_none_or(|details| !details.never_evicts)
    }

    /// The request with which its holder goes back in line.
    pub(super) fn for_return_of(&self, hold: Hold) -> Self {
        let (tag, never_evicts) = (self.tag().cloned(), !self.may_evict());
        Self(Some(Box::new(Details {
            tag,
            never_evicts,
            returning: Some(hold),
            ..Details::default()
        })))
    }
}

/// A grant whose units have no holder yet.
pub(super) struct Granted {
    /// The span of its wait, if it had to wait.
    pub(super) wait: Option<SpanId>,
    pub(super) terms: Terms,
    pub(super) arrival: Arrival,
    pub(super) request: Request,
}

impl Granted {
    /// The grant of a request that has not been in line, and so has no place.
    #[inline]
    pub(super) fn at_once(units: &Units, terms: Terms, request: Request) -> Self {
        let arrival = Arrival { time: units.run().now(), place: Place::default() };
        Self { wait: None, terms, arrival, request }
    }

    #[inline(always)]
    pub(super) fn open_claim(&self, units: &Units) -> SpanId {
        match self.wait {
            Some(wait) => units.instrument().claim_after(wait, &self.terms),
            None => units.instrument().claim_at_once(&self.terms),
        }
    }
}

pub(super) struct Rules<'a>(pub(super) &'a Rc<Units>);

impl Rules<'_> {
    #[cold]
    #[inline(never)]
    fn register(&self, id: WaitId) {
        if let Some(waiter) = self.0.line.get(id) {
            waiter.request.group().inspect(|group| group.add(self.0, id, waiter.turn()));
        }
        self.0.rank_by_key(id);
    }
}

impl Primitive for Rules<'_> {
    type Request = Request;
    type Output = Granted;

    const REPORTS_AT_ONCE: bool = true;
    const CLAIMS: bool = true;

    #[inline]
    fn list(&self) -> &WaitList<Request> {
        &self.0.line
    }

    fn has_own_span(request: &Request) -> bool {
        request.group().is_none()
    }

    #[inline]
    fn try_now(&self, request: &mut Request, terms: &Terms) -> Option<Granted> {
        let is_granted = request.group().is_none() && self.0.take_if_free(terms.units);
        is_granted.then(|| Granted::at_once(self.0, *terms, std::mem::take(request)))
    }

    #[inline]
    fn only_waits(&self) -> bool {
        self.0.has_fast_path.get()
    }

    #[inline(always)]
    fn joined(&self, id: WaitId) {
        if !self.0.has_fast_path.get() {
            self.register(id);
        }
        self.0.review();
    }

    #[inline]
    fn review(&self) {
        self.0.review();
    }

    #[inline]
    fn take(&self, waiter: Waiter<Request>) -> Granted {
        let arrival = Arrival { time: waiter.since(), place: waiter.place() };
        Granted { wait: waiter.waited().then(|| waiter.span()), terms: waiter.terms(), arrival, request: waiter.request }
    }

    fn withdrawn(&self, waiter: &mut Waiter<Request>) {
        if waiter.is_granted() {
            self.0.give_back(waiter.terms().units);
        }
    }
}
