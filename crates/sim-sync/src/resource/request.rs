//! A request for units, as the wait list sees it.

use std::any::Any;
use std::rc::Rc;

use sim_core::spans::{Opening, Site, SpanId};
use sim_core::{Arrival, Hold, Primitive, Terms, WaitId, WaitList, Waiter};

use super::Eviction;
use super::group::Group;
use super::holding::{Granted, Start};
use super::pool::{Family, Indices, Wishes};
use super::units::Units;
use crate::rare::Rare;
use crate::waiting::Tag;

/// What few requests have, behind one pointer.
#[derive(Default)]
pub(super) struct Request(Rare<Details>);

// In this order, so that what a choice among requests reads lies side by side.
#[derive(Default)]
#[repr(C)]
pub(super) struct Details {
    pub(super) tag: Option<Tag>,
    /// What it asks of a pool.
    pub(super) wishes: Option<Wishes>,
    /// The members that were chosen for it, or that it holds if they are several.
    pub(super) members: Indices,
    /// The request for several resources that this is a part of.
    pub(super) group: Option<Rc<Group>>,
    /// What `Discipline::by_key` gave for it.
    pub(super) key: Option<Box<dyn Any>>,
    /// The holder that this brings back into line.
    pub(super) returning: Option<Hold>,
    /// When it began to wait, if that was before it joined this line.
    pub(super) since: Option<f64>,
    /// Of a lease: its latest eviction, and whether its work was complete by then.
    pub(super) eviction: Option<Box<Eviction>>,
    pub(super) is_complete: bool,
    pub(super) never_evicts: bool,
    /// Its work began before the run, so it is not counted if it gets its units at once.
    pub(super) is_in_progress: bool,
    /// The waits for the next change in its holder's state.
    pub(super) watchers: Vec<WaitId>,
}

impl Request {
    #[inline]
    pub(super) fn details(&mut self) -> &mut Details {
        #[inline(never)]
        fn new() -> Box<Details> {
            Box::default()
        }
        self.0.get_or_insert_with(new)
    }

    #[inline]
    pub(super) fn try_details(&self) -> Option<&Details> {
        self.0.as_deref()
    }

    #[inline]
    pub(super) fn wishes(&self) -> Option<&Wishes> {
        self.0.as_ref()?.wishes.as_ref()
    }

    #[inline]
    pub(super) fn members_mut(&mut self) -> Option<&mut Indices> {
        Some(&mut self.0.as_mut()?.members)
    }

    pub(super) fn take_members(&mut self) -> Indices {
        self.members_mut().map(std::mem::take).unwrap_or_default()
    }

    #[inline]
    pub(super) fn family(&self) -> Option<Rc<Family>> {
        self.wishes()?.family.clone()
    }

    #[inline]
    pub(super) fn is_batched(&self) -> bool {
        self.wishes().is_some_and(|wishes| wishes.batch.is_some())
    }

    #[inline]
    pub(super) fn is_in_progress(&self) -> bool {
        self.try_details().is_some_and(|details| details.is_in_progress)
    }

    /// Whether the count of idle units is enough to tell that it can be granted at once.
    #[inline]
    pub(super) fn is_simple(&self) -> bool {
        let is_simple = |it: &Details| {
            it.group.is_none() && it.wishes.is_none() && it.since.is_none() && !it.is_in_progress
        };
        self.try_details().is_none_or(is_simple)
    }

    #[inline]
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

    #[inline]
    pub(super) fn returning(&self) -> Option<Hold> {
        self.0.as_ref()?.returning
    }

    #[inline]
    pub(super) fn may_evict(&self) -> bool {
        self.0.as_ref().is_none_or(|details| !details.never_evicts)
    }

    /// Forgets the request for several that it was a part of, and its details if they said no more.
    pub(super) fn leave_group(&mut self) {
        let Some(details) = self.0.as_mut() else { return };
        details.group = None;
        if details.tag.is_none()
            && details.wishes.is_none()
            && details.members.is_empty()
            && !details.never_evicts
        {
            *self.0 = None;
        }
    }

    /// The request with which its holder goes back in line.
    pub(super) fn for_return_of(&self, hold: Hold) -> Self {
        let mut request = Self::default();
        let details = request.details();
        details.returning = Some(hold);
        if let Some(Details { tag, never_evicts, wishes, .. }) = self.try_details() {
            (details.tag, details.never_evicts, details.wishes) =
                (tag.clone(), *never_evicts, wishes.clone());
        }
        request
    }
}

#[cold]
#[inline(never)]
fn open_backdated_wait(units: &Units, since: Option<f64>, terms: Terms) -> SpanId {
    units.instrument().open(Opening { since, ..terms.opening(Site::Wait) }, terms.location)
}

pub(super) struct Rules<'a>(pub(super) &'a Rc<Units>);

impl Rules<'_> {
    #[inline(never)]
    fn register(&self, id: WaitId) {
        if let Some(waiter) = self.0.line.get(id) {
            waiter.request.group().inspect(|group| group.add(self.0, id, waiter.turn()));
        }
        self.0.note_in_line(id);
        self.0.members().inspect(|members| members.join_open_batch(self.0, id));
    }

    /// How a request starts that never had to suspend. A backdated one has a wait all the same.
    #[inline]
    pub(super) fn start_without_waiting(&self, request: &Request, terms: Terms) -> Start {
        match Self::since(request) {
            _ if request.is_in_progress() => Start::Uncounted,
            None => Start::AtOnce,
            since => Start::After(open_backdated_wait(self.0, since, terms)),
        }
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
    fn since(request: &Request) -> Option<f64> {
        request.try_details()?.since
    }

    #[inline(always)]
    fn try_now(&self, request: &mut Request, terms: &Terms) -> Option<Granted> {
        let is_granted = request.is_simple() && self.0.take_if_free(terms.units);
        if is_granted {
            Some(Granted::at_once(self.0, *terms, std::mem::take(request)))
        } else {
            None
        }
    }

    #[inline]
    fn only_waits(&self) -> bool {
        self.0.has_plain_line.get()
    }

    #[inline]
    fn is_exhausted(&self) -> bool {
        !self.0.has_idle(1)
    }

    #[inline(always)]
    fn joined(&self, id: WaitId) {
        if !self.0.has_plain_line.get() {
            self.register(id);
        }
        self.0.review();
    }

    #[inline]
    fn review(&self) {
        self.0.review();
    }

    #[inline(always)]
    fn take(&self, waiter: Waiter<Request>) -> Granted {
        let (arrival, terms) =
            (Arrival { time: waiter.since(), place: waiter.place() }, waiter.terms());
        let start = if waiter.waited() {
            Start::After(waiter.span())
        } else if Self::has_own_span(&waiter.request) {
            self.start_without_waiting(&waiter.request, terms)
        } else {
            Start::AtOnce
        };
        Granted { start, terms, arrival, request: waiter.request }
    }

    fn withdrawn(&self, waiter: &mut Waiter<Request>) {
        if waiter.is_granted() {
            self.0.give_back_grant(
                waiter.place(),
                waiter.terms().units,
                &waiter.request.take_members(),
            );
        } else if let Some(members) = self.0.members() {
            members.note_withdrawal(self.0, waiter);
        }
    }
}
