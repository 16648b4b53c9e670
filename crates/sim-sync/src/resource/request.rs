//! A request for units, as the wait list sees it.

use std::rc::Rc;

use sim_core::{Primitive, Terms, WaitId, WaitList, Waiter};

use super::several::Group;
use super::units::Units;
use crate::waiting::Tag;

/// What few requests have, behind one pointer.
#[derive(Clone, Default)]
pub(super) struct Request(Option<Box<Details>>);

impl Granted {
    /// Whether it waited. The request, which is nearly always empty, is dropped out of line.
    #[inline(always)]
    pub(super) fn into_waited(self) -> bool {
        #[cold]
        #[inline(never)]
        fn drop_details(_: Box<Details>) {}

        if let Some(details) = self.request.0 {
            drop_details(details);
        }
        self.waited
    }
}

#[derive(Clone, Default)]
pub(super) struct Details {
    pub(super) tag: Option<Tag>,
    pub(super) group: Option<Rc<Group>>,
}

impl Request {
    pub(super) fn details(&mut self) -> &mut Details {
        self.0.get_or_insert_default()
    }

    pub(super) fn tag(&self) -> Option<&Tag> {
        self.0.as_ref()?.tag.as_ref()
    }

    /// The request for several resources that this is a part of.
    #[inline(always)]
    pub(super) fn group(&self) -> Option<&Rc<Group>> {
        self.0.as_ref()?.group.as_ref()
    }
}

/// A grant whose units are not in a claim yet.
pub(super) struct Granted {
    pub(super) waited: bool,
    /// The request's priority, which may have changed while it waited.
    pub(super) priority: i32,
    pub(super) request: Request,
}

pub(super) struct Rules<'a>(pub(super) &'a Rc<Units>);

impl Rules<'_> {
    #[cold]
    #[inline(never)]
    fn welcome(&self, id: WaitId) {
        if let Some(waiter) = self.0.line.get(id) {
            waiter.request.group().inspect(|group| group.add(self.0, id, waiter.turn()));
            self.0.leases.get().inspect(|leases| leases.welcome_back(waiter.turn()));
        }
    }
}

impl Primitive for Rules<'_> {
    type Request = Request;
    type Output = Granted;

    const REPORTS_AT_ONCE: bool = true;

    #[inline(always)]
    fn list(&self) -> &WaitList<Request> {
        &self.0.line
    }

    #[inline(always)]
    fn try_now(&self, request: &mut Request, terms: &Terms) -> Option<Granted> {
        let is_granted = request.group().is_none() && self.0.take_if_free(terms.units);
        is_granted.then(|| Granted {
            waited: false,
            priority: terms.priority,
            request: std::mem::take(request),
        })
    }

    #[inline(always)]
    fn only_waits(&self) -> bool {
        self.0.is_plain.get()
    }

    #[inline(always)]
    fn joined(&self, id: WaitId) {
        if !self.0.is_plain.get() {
            self.welcome(id);
        }
        self.0.review();
    }

    #[inline(always)]
    fn review(&self) {
        self.0.review();
    }

    #[inline(always)]
    fn take(&self, waiter: Waiter<Request>) -> Granted {
        Granted {
            waited: waiter.waited(),
            priority: waiter.terms().priority,
            request: waiter.request,
        }
    }

    fn withdrawn(&self, waiter: &mut Waiter<Request>) {
        if waiter.is_granted() {
            self.0.give_back(waiter.terms().units);
        }
    }
}
