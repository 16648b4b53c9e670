//! Who gets a resource's units.

use std::cell::Ref;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::rc::Rc;

use sim_core::{Hold, Place, Terms, WaitId, Waiter};
use smallvec::SmallVec;

use super::machine::Scope;
use super::request::Request;
use super::units::Units;

/// The resources that need a review.
pub(super) type Touched = SmallVec<[Rc<Units>; 4]>;

impl Units {
    /// Grants whatever can be granted, here and wherever a request for several reaches.
    #[inline(always)]
    #[track_caller]
    pub(super) fn review(&self) {
        if !self.has_plain_line.get() {
            return self.review_fully();
        }
        let sets_aside = |first: &mut Waiter<Request>| {
            let fits = self.has_idle(first.terms().units);
            if fits {
                self.taken.update(|taken| taken + first.terms().units);
            }
            fits
        };
        while self.has_idle(1) && self.line.grant_first_if(sets_aside) {}
    }

    #[inline(never)]
    fn review_fully(&self) {
        if !self.may_grant() {
            return;
        }
        let mut touched = Touched::new();
        while self.grant_next(&mut touched) && self.may_grant() {}
        if !touched.is_empty() {
            review_together(touched);
        }
    }

    /// Deals with the request that is next in a line that [may grant](Self::may_grant), and returns
    /// whether to look again. Other resources that need a review are `touched`.
    fn grant_next(&self, touched: &mut Touched) -> bool {
        let Some(id) = self.next_in_turn() else { return false };
        let Some(waiter) = self.line.get_in_line(id).filter(|it| self.fits(id, it, true)) else {
            return false;
        };
        let group = waiter.request.group().cloned();
        drop(waiter);
        match group {
            Some(group) => group.try_grant(self, id, touched),
            None => {
                self.grant(id);
                true
            }
        }
    }

    /// Whether anyone is in line, and any unit is idle or could be taken by eviction.
    #[inline]
    pub(super) fn may_grant(&self) -> bool {
        let has_victim = || self.evictable.get().is_some_and(|it| it.worst_priority().is_some());
        let may_grant = !self.line.is_empty() && (self.has_idle(1) || has_victim());
        if let Some(members) = self.members().filter(|_| !may_grant) {
            members.note_no_grant(self);
        }
        may_grant
    }

    /// The most units that a request of this priority could get now, evictions included.
    ///
    /// Counting stops at `enough`, so that its cost does not grow with the number of holders.
    #[inline]
    pub(super) fn room(&self, priority: i32, enough: usize) -> usize {
        let lacking = enough.saturating_add(self.taken.get()).saturating_sub(self.in_service.get());
        let evictable = self.evictable.get().map_or(0, |it| it.units(priority, lacking));
        self.in_service.get().saturating_sub(self.taken.get() - evictable)
    }

    /// Whether a request is in line and fits, with the evictions that it may make.
    pub(super) fn has_room_for(&self, id: WaitId) -> bool {
        self.line.get_in_line(id).is_some_and(|waiter| self.fits(id, &waiter, true))
    }

    /// Whether a request is in line and fits without an eviction.
    pub(super) fn has_idle_for(&self, id: WaitId) -> bool {
        self.line.get_in_line(id).is_some_and(|waiter| self.fits(id, &waiter, false))
    }

    #[inline(always)]
    fn fits(&self, id: WaitId, waiter: &Waiter<Request>, with_evictions: bool) -> bool {
        self.has_count_for(waiter, with_evictions)
            && self
                .selecting()
                .is_none_or(|members| members.has_enough_for(self, id, with_evictions))
    }

    /// Whether there are enough units for a request, whichever members they are.
    #[inline(always)]
    pub(super) fn has_count_for(&self, waiter: &Waiter<Request>, with_evictions: bool) -> bool {
        let Terms { units, priority, .. } = waiter.terms();
        self.has_idle(units)
            || with_evictions && waiter.request.may_evict() && units <= self.room(priority, units)
    }

    /// Sets units aside for a request that fits, and grants it.
    pub(super) fn grant(&self, id: WaitId) {
        match self.selecting() {
            Some(members) => members.grant(self, id),
            None => {
                let read =
                    |it: Ref<'_, Waiter<Request>>| (it.terms().units, it.request.returning());
                let Some((units, returning)) = self.line.get(id).map(read) else { return };
                self.make_room(id, units);
                self.set_taken(self.taken.get() + units);
                self.let_in_as(id, returning);
            }
        }
    }

    /// Wakes or readmits a request whose units have been set aside.
    pub(super) fn let_in(&self, id: WaitId) {
        let returning = self.line.get(id).and_then(|it| it.request.returning());
        self.let_in_as(id, returning);
    }

    #[inline]
    fn let_in_as(&self, id: WaitId, returning: Option<Hold>) {
        match returning {
            Some(hold) => self.readmit(hold, id),
            None => _ = self.line.grant(id),
        }
    }

    /// Takes back grants that have not been taken: those of a member that may start no work, and
    /// then the newest, until the rest fit.
    pub(super) fn revoke_grants(&self, scope: Scope, touched: &mut Touched) {
        let mut revoke =
            |id| match self.line.get(id).and_then(|waiter| waiter.request.group().cloned()) {
                Some(group) => group.revoke(touched),
                None => self.revoke(id),
            };
        if let (Scope::Member(member), Some(members)) = (scope, self.members()) {
            members.grants_to_revoke(member).into_iter().for_each(&mut revoke);
        }
        let is_over = || self.taken.get() > self.in_service.get();
        let held = || match self.members() {
            Some(members) => members.held(),
            None => self.holders().into_iter().map(|hold| self.stock.get(hold).terms.units).sum(),
        };
        if is_over() && self.taken.get() != held() {
            self.line.granted().into_iter().take_while(|_| is_over()).for_each(revoke);
        }
    }

    /// Puts a request that has left the line back in it, and takes back its units if it has any.
    pub(super) fn revoke(&self, id: WaitId) {
        let granted = self.line.get(id).filter(|it| it.is_granted()).map(|it| it.terms().units);
        self.line.revoke(id);
        self.note_in_line(id);
        if let Some(units) = granted {
            let chosen =
                self.line.request_mut(id).map(|mut it| it.take_members()).unwrap_or_default();
            self.give_back_grant(id.place(), units, &chosen);
        }
    }

    /// Takes back what was set aside for the request at `place`.
    pub(super) fn give_back_grant(&self, place: Place, units: usize, chosen: &[u32]) {
        match self.members().filter(|_| !chosen.is_empty()) {
            Some(members) => members.give_back_grant(self, place, chosen),
            None => self.give_back(units),
        }
    }

    /// Notes that a request has come into line, or has changed there.
    #[inline]
    pub(super) fn note_in_line(&self, id: WaitId) {
        self.rank_by_key(id);
        self.members().inspect(|members| members.note_request(self, id));
    }

    pub(super) fn reconsider_group(&self, id: WaitId, touched: &mut Touched) {
        let group = self.line.get(id).and_then(|waiter| waiter.request.group().cloned());
        if let Some(group) = group {
            group.reconsider(self, touched);
        }
    }

    /// The turn of the request at the front, as far as it is known without asking the model.
    fn front(&self) -> Option<(i32, Place)> {
        let first = match self.may_grant() {
            false => None,
            true if self.is_first_fit() => self.next_in_turn(),
            true => self.line.first(),
        };
        self.line.get(first?).map(|waiter| waiter.turn())
    }
}

/// Reviews several resources, always the one with the best request at its front, so that it does
/// not matter in which order they are listed.
pub(super) fn review_together(mut resources: Touched) {
    let (mut fronts, mut listed) = (BinaryHeap::new(), 0);
    loop {
        for (index, resource) in resources.iter().enumerate().skip(listed) {
            fronts.extend(resource.front().map(|turn| Reverse((turn, index))));
        }
        listed = resources.len();
        let Some(Reverse((_, index))) = fronts.pop() else { return };
        let resource = resources[index].clone();
        if resource.may_grant() && resource.grant_next(&mut resources) {
            resources.push(resource);
        }
    }
}
