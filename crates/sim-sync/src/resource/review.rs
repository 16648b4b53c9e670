//! Who gets a resource's units.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::rc::Rc;

use sim_core::{Place, WaitId, Waiter};

use super::request::Request;
use super::units::Units;

impl Units {
    /// Grants whatever can be granted, here and wherever a request for several reaches.
    #[inline(always)]
    #[track_caller]
    pub(super) fn review(&self) {
        if !self.has_fast_path.get() {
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

    #[cold]
    #[inline(never)]
    fn review_fully(&self) {
        let mut touched = Vec::new();
        while self.grant_next(&mut touched) {}
        review_together(touched);
    }

    /// Deals with the request that is next, and returns whether to look again. Other resources
    /// that need a review are `touched`.
    fn grant_next(&self, touched: &mut Vec<Rc<Self>>) -> bool {
        let Some(id) = self.next_in_turn().filter(|&id| self.has_room_for(id)) else {
            return false;
        };
        let group = self.line.get(id).and_then(|waiter| waiter.request.group().cloned());
        match group {
            Some(group) => group.try_grant(self, id, touched),
            None => {
                self.grant(id);
                true
            }
        }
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
        let Some(waiter) = self.line.get(id).filter(|_| self.line.contains(id)) else {
            return false;
        };
        let terms = waiter.terms();
        self.has_idle(terms.units)
            || waiter.request.may_evict() && terms.units <= self.room(terms.priority, terms.units)
    }

    /// Whether a request is in line and fits without an eviction.
    pub(super) fn has_idle_for(&self, id: WaitId) -> bool {
        self.line.get(id).is_some_and(|it| self.has_idle(it.terms().units))
            && self.line.contains(id)
    }

    /// Sets units aside for a request that fits, and grants it.
    pub(super) fn grant(&self, id: WaitId) {
        let request = self.line.get(id).map(|it| (it.terms().units, it.request.returning()));
        let Some((units, returning)) = request else { return };
        self.make_room(id, units);
        self.set_taken(self.taken.get() + units);
        match returning {
            Some(hold) => self.readmit(hold, id),
            None => _ = self.line.grant(id),
        }
    }

    /// Takes back grants that have not been taken, the newest first, until the rest fit.
    pub(super) fn revoke_grants(&self, touched: &mut Vec<Rc<Self>>) {
        let is_over = || self.taken.get() > self.in_service.get();
        let held = || {
            self.holders().into_iter().map(|hold| self.stock.get(hold).terms.units).sum::<usize>()
        };
        if !is_over() || self.taken.get() == held() {
            return;
        }
        for id in self.line.granted().into_iter().take_while(|_| is_over()) {
            let group = self.line.get(id).and_then(|waiter| waiter.request.group().cloned());
            match group {
                Some(group) => group.revoke(touched),
                None => self.revoke(id),
            }
        }
    }

    /// Puts a request that has left the line back in it, and takes back its units if it has any.
    pub(super) fn revoke(&self, id: WaitId) {
        let granted = self.line.get(id).filter(|it| it.is_granted()).map(|it| it.terms().units);
        self.line.revoke(id);
        self.rank_by_key(id);
        self.give_back(granted.unwrap_or(0));
    }

    pub(super) fn reconsider_group(&self, id: WaitId, touched: &mut Vec<Rc<Self>>) {
        let group = self.line.get(id).and_then(|waiter| waiter.request.group().cloned());
        if let Some(group) = group {
            group.reconsider(self, touched);
        }
    }

    /// The turn of the request at the front, as far as it is known without asking the model.
    fn front(&self) -> Option<(i32, Place)> {
        let first = if self.is_first_fit() { self.next_in_turn() } else { self.line.nth(0) };
        self.line.get(first?).map(|waiter| waiter.turn())
    }
}

/// Reviews several resources, always the one with the best request at its front, so that it does
/// not matter in which order they are listed.
pub(super) fn review_together(mut resources: Vec<Rc<Units>>) {
    let (mut fronts, mut listed) = (BinaryHeap::new(), 0);
    loop {
        for (index, resource) in resources.iter().enumerate().skip(listed) {
            fronts.extend(resource.front().map(|turn| Reverse((turn, index))));
        }
        listed = resources.len();
        let Some(Reverse((_, index))) = fronts.pop() else { return };
        let resource = resources[index].clone();
        if resource.grant_next(&mut resources) {
            resources.push(resource);
        }
    }
}
