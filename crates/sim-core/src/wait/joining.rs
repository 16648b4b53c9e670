//! Putting waits in line, and removing those that have ended.

use std::cmp::Ordering;

use super::waiter::Stage;
use crate::spans::{Outcome, Site, SpanId};
use crate::waker::Token;
use crate::{Arrival, Key, Place, ProcessId, Sequence, Terms, WaitId, WaitList, Waiter};

impl<R> WaitList<R> {
    /// Puts a request that has been served before back in line, with no future to wait for it.
    ///
    /// It counts in the queue, but is no new wait. The primitive must [`remove`](Self::remove) it.
    pub fn rejoin(
        &self,
        request: R,
        terms: &Terms,
        arrival: Arrival,
        process: Option<ProcessId>,
    ) -> WaitId {
        let process = process.map_or(Token::NOBODY, |process| process.token_in(self.run()));
        let waiter = Waiter {
            span: self.instrument.open_repeat(Site::Wait, *terms),
            stage: Stage::Waiting,
            since: arrival.time,
            ..self.waiter(request, terms, arrival.place, process)
        };
        self.insert(waiter)
    }

    /// Removes a wait that was added by [`rejoin`](Self::rejoin), and ends its span with `outcome`.
    pub fn remove(&self, id: WaitId, outcome: Outcome) -> Waiter<R> {
        let waiter = self.remove_key(id.key);
        self.instrument.close(waiter.span, outcome);
        waiter
    }

    /// Adds a wait at the end of a line that `can_append`, for a process that then sleeps.
    #[inline(always)]
    pub(super) fn push(&self, request: R, terms: &Terms, process: Token) -> WaitId {
        let (span, place) = (self.open(terms), self.run().next_place());
        let waiter = || Waiter {
            span,
            stage: Stage::Waiting,
            ..self.waiter(request, terms, place, process)
        };
        WaitId { key: self.line.write().push_with(waiter), place }
    }

    /// The same, in its place in any line.
    #[inline(never)]
    pub(super) fn push_in_order(&self, request: R, terms: &Terms, process: Token) -> WaitId {
        let (span, place) = (self.open(terms), self.run().next_place());
        self.insert(Waiter {
            span,
            stage: Stage::Waiting,
            ..self.waiter(request, terms, place, process)
        })
    }

    /// Adds any wait, at `place` or as the newest, that has waited `since` then or from now.
    #[inline]
    pub(super) fn join(
        &self,
        request: R,
        terms: &Terms,
        place: Option<Place>,
        since: Option<f64>,
    ) -> WaitId {
        let place = place.unwrap_or_else(|| self.run().next_place());
        let process = self.run().0.process.get();
        let is_newest = since.is_none() && place == self.run().0.last_place.get();
        if is_newest && terms.priority == 0 && self.can_append.get() {
            let waiter = || self.waiter(request, terms, place, process);
            return WaitId { key: self.line.write().push_with(waiter), place };
        }
        let waiter = self.waiter(request, terms, place, process);
        self.insert(Waiter { since: since.unwrap_or(waiter.since), ..waiter })
    }

    #[inline(always)]
    fn insert(&self, waiter: Waiter<R>) -> WaitId {
        let (mut line, place) = (self.line.write(), waiter.place);
        let key = line.store(waiter);
        self.link(&mut line, key);
        self.index(key, &mut line[key]);
        WaitId { key, place }
    }

    #[inline(always)]
    fn waiter(&self, request: R, terms: &Terms, place: Place, process: Token) -> Waiter<R> {
        let (Terms { units, priority, class, location }, since) = (*terms, self.run().now());
        let (span, stage, has_extras) = (SpanId::NONE, Stage::Joining, false);
        Waiter {
            request,
            units,
            priority,
            class,
            location,
            place,
            since,
            process,
            span,
            stage,
            has_extras,
            is_skipped: false,
        }
    }

    /// Opens the span of a wait that stays in line.
    #[inline(always)]
    fn open(&self, terms: &Terms) -> SpanId {
        if self.emits { self.instrument().open_wait(terms) } else { SpanId::NONE }
    }

    /// Removes a wait that has ended.
    pub(super) fn remove_key(&self, key: Key) -> Waiter<R> {
        let mut waiter = self.line.write().remove(key);
        self.forget(key, &mut waiter);
        waiter
    }

    pub(super) fn link(&self, line: &mut Sequence<Waiter<R>>, key: Key) {
        self.can_append.update(|can_append| can_append && line[key].priority <= 0);
        let order = self.order.read();
        let is_older = |other: &Waiter<R>, new: &Waiter<R>| {
            (other.since, other.place) <= (new.since, new.place)
        };
        match &*order {
            None => line.link_sorted(key, |other, new| {
                other.priority < new.priority
                    || other.priority == new.priority && is_older(other, new)
            }),
            Some(order) => line.link_sorted(key, |other, new| match order(other, new) {
                Ordering::Equal => is_older(other, new),
                unequal => unequal.is_lt(),
            }),
        }
    }
}
