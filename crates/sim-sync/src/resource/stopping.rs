//! Stopping work in hand, and letting it go on.
//!
//! While a resource is down, its holders keep their units and stand still. A better request, or a
//! shift that pre-empts, evicts them instead: they give their units up and go back in line. The
//! resource does all of this itself, so it does not matter whether their processes are polled.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Bound;

use sim_core::spans::{Control, Outcome};
use sim_core::{Hold, Place, Preempt, ProcessId, WaitId, Waiter};

use super::holding::{Holding, Kind, State};
use super::request::Request;
use super::units::Units;

/// The holders that a request of smaller priority may evict.
#[derive(Default)]
pub(super) struct Evictable {
    /// The next victim is last: the worst priority, and then the newest.
    holders: RefCell<BTreeMap<(i32, Place), Hold>>,
    units_by_priority: RefCell<BTreeMap<i32, usize>>,
}

impl Evictable {
    /// The units that a request of this priority may evict, counted until they are `enough`.
    pub(super) fn units(&self, priority: i32, enough: usize) -> usize {
        let (worse, mut sum) = ((Bound::Excluded(priority), Bound::Unbounded), 0);
        for (_, units) in self.units_by_priority.borrow().range(worse) {
            sum += units;
            if sum >= enough {
                break;
            }
        }
        sum
    }

    pub(super) fn add(&self, hold: Hold, holding: &Holding) {
        let priority = holding.terms.priority;
        self.holders.borrow_mut().insert((priority, holding.granted), hold);
        *self.units_by_priority.borrow_mut().entry(priority).or_default() += holding.terms.units;
    }

    pub(super) fn remove(&self, holding: &Holding) {
        let (priority, mut units) = (holding.terms.priority, self.units_by_priority.borrow_mut());
        self.holders.borrow_mut().remove(&(priority, holding.granted));
        let rest = units.remove(&priority).unwrap_or(0) - holding.terms.units;
        units.extend((rest > 0).then_some((priority, rest)));
    }

    /// The priority and the place of the next victim.
    pub(super) fn next_victim(&self) -> Option<((i32, Place), Hold)> {
        self.holders.borrow().last_key_value().map(|(&standing, &hold)| (standing, hold))
    }
}

impl Units {
    pub(super) fn evictable(&self) -> &Evictable {
        self.has_fast_path.set(false);
        self.evictable.get_or_init(Box::default)
    }

    /// Has the time that work loses reported, even if it turns out to be none.
    #[track_caller]
    pub(super) fn make_interruptible(&self) {
        if !self.is_interruptible.replace(true) {
            self.instrument().control(Control::Interruptible, None);
        }
    }

    /// Prepares for a shift or a breakdown that will stop work by this rule.
    #[track_caller]
    pub(super) fn expect_stops(&self, then: Preempt) {
        self.make_interruptible();
        // Holders from before this call have no place yet.
        for hold in self.holders() {
            self.give_place(hold);
        }
        if then == Preempt::Restart && !self.restarts_work.replace(true) {
            self.has_fast_path.set(false);
            self.stock.holds().into_iter().for_each(|hold| self.allow_restarts(hold));
        }
    }

    /// Evicts pre-emptible holders until the request `id` for `units` fits.
    pub(super) fn make_room(&self, id: WaitId, units: usize) {
        while self.taken.get() + units > self.in_service.get()
            && let Some((_, victim)) = self.evictable.get().and_then(|it| it.next_victim())
        {
            self.evict(victim, Some(id), Preempt::Resume);
        }
    }

    /// Evicts holders of any kind until the rest fit a smaller shift.
    pub(super) fn evict_for_shift(&self, capacity: usize, then: Preempt) {
        if self.taken.get() <= capacity {
            return;
        }
        let mut victims = self.holders();
        victims.sort_by_cached_key(|&hold| {
            let (is_done, it) = (self.work_due(hold).is_some(), self.stock.get(hold));
            Reverse((is_done, it.kind.is_preemptible(), it.terms.priority, it.granted))
        });
        for victim in victims.into_iter().take_while(|_| self.taken.get() > capacity) {
            self.evict(victim, None, then);
        }
    }

    /// Stops every holder, because the resource has gone down. A lease is evicted.
    pub(super) fn stop_holders(&self, then: Preempt) {
        let mut holds = self.stock.holds();
        holds.sort_by_key(|&hold| Reverse(self.stock.get(hold).granted));
        for hold in holds {
            let Holding { kind, state, .. } = *self.stock.get(hold);
            match (kind, state) {
                (Kind::Lease, State::Working) => self.evict(hold, None, then),
                (Kind::Down, _) => {}
                (_, State::Working) => self.set_state(hold, State::Down(self.run().now()), then),
                (_, State::Down(_)) => self.set_state(hold, state, then),
                _ => self.sync_process(hold, Preempt::Resume),
            }
        }
    }

    /// Lets the holders go on, if nothing keeps the resource down any more.
    pub(super) fn resume_holders(&self) {
        for hold in self.stock.holds() {
            let is_stopped = matches!(self.stock.get(hold).state, State::Down(_));
            if is_stopped && !self.is_down() {
                self.set_state(hold, State::Working, Preempt::Resume);
            } else {
                self.sync_process(hold, Preempt::Resume);
            }
        }
    }

    /// When a holder's work ends, if that is at this instant. It is then complete, whichever timer
    /// fires first.
    pub(super) fn work_due(&self, hold: Hold) -> Option<f64> {
        let work = self.stock.get(hold).work;
        match work {
            Some(work) => self.run().is_due(work).then(|| self.run().now()),
            None => self.stock.process(self.run(), hold).and_then(ProcessId::work_due),
        }
    }

    /// Takes a holder's units away, for the request `by` if there is one.
    fn evict(&self, hold: Hold, by: Option<WaitId>, then: Preempt) {
        let Holding { kind, terms, .. } = *self.stock.get(hold);
        if matches!(kind, Kind::Service(_)) && self.work_due(hold).is_some() {
            return self.end(hold);
        } else if kind.is_preemptible() {
            self.evictable().remove(&self.stock.get(hold));
        }
        self.give_back(terms.units);
        self.set_state(hold, State::Evicted, then);
        if kind == Kind::Lease {
            self.tell_lease_of_eviction(hold, by);
        } else {
            self.rejoin(hold);
            self.sync_process(hold, then);
        }
    }

    /// Puts a holder that was evicted back in line, in its old place.
    pub(super) fn rejoin(&self, hold: Hold) {
        let Holding { kind, terms, arrival, .. } = *self.stock.get(hold);
        let request = self.stock.get(hold).request.for_return_of(hold);
        let id = self.line.rejoin(request, &terms, arrival, self.stock.process(self.run(), hold));
        self.stock.get_mut(hold).state = State::InLine(id);
        self.rank_by_key(id);
        if kind == Kind::Claim {
            self.returning_claims.borrow_mut().insert(id.place(), id);
        }
    }

    /// Undoes [`rejoin`](Self::rejoin).
    pub(super) fn leave_line(&self, id: WaitId, outcome: Outcome) -> Waiter<Request> {
        self.returning_claims.borrow_mut().remove(&id.place());
        self.line.remove(id, outcome)
    }

    /// Lets a holder that was back in line go on, with units that already count as taken.
    pub(super) fn readmit(&self, hold: Hold, id: WaitId) {
        let waiter = self.leave_line(id, Outcome::Resumed);
        let mut holding = self.stock.get_mut(hold);
        (holding.terms.priority, holding.granted) =
            (waiter.terms().priority, self.run().next_place());
        let kind = holding.kind;
        if kind.is_preemptible() {
            self.evictable().add(hold, &holding);
        }
        drop(holding);
        self.set_state(hold, State::Working, Preempt::Resume);
        if kind == Kind::Lease {
            self.wake_lease(hold);
        }
    }

    fn set_state(&self, hold: Hold, state: State, then: Preempt) {
        let mut holding = self.stock.get_mut(hold);
        let was_working = std::mem::replace(&mut holding.state, state) == State::Working;
        let is_working = state == State::Working;
        holding.is_ordinary = false;
        holding.was_stopped |= holding.kind == Kind::Claim && !is_working;
        let Holding { kind, span, terms, work, .. } = *holding;
        drop(holding);
        if is_working != was_working {
            self.instrument().resize_claim(span, if is_working { terms.units } else { 0 });
        }
        match (kind, work) {
            (_, Some(work)) if is_working => self.run().resume_timer(work),
            (Kind::Service(own), Some(work)) => self.run().stop_timer(work, own.unwrap_or(then)),
            _ => self.sync_process(hold, then),
        }
    }

    /// Makes the delays of a claim's process stand still while the claim is stopped, unless that
    /// process has taken the resource down itself.
    pub(super) fn sync_process(&self, hold: Hold, then: Preempt) {
        let Holding { kind, state, stops_process, .. } = *self.stock.get(hold);
        let process = |hold| self.stock.process(self.run(), hold);
        let Some(owner) = process(hold).filter(|_| kind == Kind::Claim) else { return };
        let stops = matches!(state, State::Down(_) | State::InLine(_))
            && self.downs.borrow().iter().all(|&down| process(down) != Some(owner));
        self.stock.get_mut(hold).stops_process = stops;
        if stops {
            owner.stop_work(then);
        }
        if stops_process {
            owner.resume_work();
        }
    }

    /// Makes `process` the one whose delays a claim stops.
    pub(super) fn set_owner(&self, hold: Hold, process: Option<ProcessId>) {
        let mut holding = self.stock.get_mut(hold);
        let (state, was_stopping) = (holding.state, std::mem::take(&mut holding.stops_process));
        holding.was_stopped = !matches!(state, State::Working | State::Ended);
        drop(holding);
        if let Some(old) = self.stock.process(self.run(), hold).filter(|_| was_stopping) {
            old.resume_work();
        }
        self.stock.set_process(self.run(), hold, process);
        if self.restarts_work.get() {
            self.allow_restarts(hold);
        }
        self.sync_process(hold, Preempt::Resume);
    }
}
