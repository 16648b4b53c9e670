//! Stopping work in hand, and letting it go on.
//!
//! While a resource is down, its holders keep their units and stand still. A better request, or a
//! shift that pre-empts, evicts them instead: they give their units up and go back in line. The
//! resource does all of this itself, so it does not matter whether their processes are polled.

use std::cell::{Cell, RefCell};
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::ops::Bound;

use sim_core::spans::{Control, Outcome};
use sim_core::{Hold, Place, Preempt, ProcessId, WaitId, Waiter};

use super::holding::{Holding, Kind, State};
use super::machine::Scope;
use super::request::Request;
use super::units::Units;

/// The holders that a request of smaller priority may evict.
#[derive(Default)]
pub(super) struct Evictable {
    /// The next victim is last: the worst priority, and then the newest.
    holders: RefCell<BTreeMap<(i32, Place), Hold>>,
    units_by_priority: RefCell<BTreeMap<i32, usize>>,
    /// The priority of the next victim, which settles most questions.
    worst: Cell<Option<i32>>,
}

impl Evictable {
    /// The units that a request of this priority may evict, counted until they are `enough`.
    #[inline]
    pub(super) fn units(&self, priority: i32, enough: usize) -> usize {
        match self.worst.get() > Some(priority) {
            true if enough > 1 => self.count_units(priority, enough),
            has_victim => has_victim.into(),
        }
    }

    fn count_units(&self, priority: i32, enough: usize) -> usize {
        let (worse, mut sum) = ((Bound::Excluded(priority), Bound::Unbounded), 0);
        for (_, units) in self.units_by_priority.borrow().range(worse) {
            sum += units;
            if sum >= enough {
                break;
            }
        }
        sum
    }

    fn add(&self, hold: Hold, holding: &Holding) {
        let priority = holding.terms.priority;
        self.holders.borrow_mut().insert((priority, holding.granted), hold);
        self.worst.update(|worst| worst.max(Some(priority)));
        *self.units_by_priority.borrow_mut().entry(priority).or_default() += holding.terms.units;
    }

    pub(super) fn remove(&self, holding: &Holding) {
        let (priority, mut units) = (holding.terms.priority, self.units_by_priority.borrow_mut());
        self.holders.borrow_mut().remove(&(priority, holding.granted));
        if let Entry::Occupied(mut rest) = units.entry(priority) {
            *rest.get_mut() -= holding.terms.units;
            if *rest.get() == 0 {
                rest.remove();
                self.worst.set(units.last_key_value().map(|(&worst, _)| worst));
            }
        }
    }

    /// Gives `visit` each holder that a request of this priority may evict, the next victim first,
    /// until it returns `false`.
    pub(super) fn visit_victims(&self, priority: i32, mut visit: impl FnMut(Hold) -> bool) {
        let holders = self.holders.borrow();
        holders.iter().rev().take_while(|(key, _)| key.0 > priority).all(|(_, &hold)| visit(hold));
    }

    #[inline]
    pub(super) fn worst_priority(&self) -> Option<i32> {
        self.worst.get()
    }

    fn next_victim(&self) -> Option<Hold> {
        self.holders.borrow().last_key_value().map(|(_, &hold)| hold)
    }
}

impl Units {
    pub(super) fn evictable(&self) -> &Evictable {
        self.leave_fast_path();
        self.evictable.get_or_init(Box::default)
    }

    pub(super) fn make_evictable(&self, hold: Hold) {
        self.evictable().add(hold, &self.stock.get(hold));
        self.members().inspect(|members| members.note_evictable(self, hold));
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
        // Holders from before this call have no place yet. Those of a tracked pool all have.
        if !self.members().is_some_and(|members| members.is_tracked()) {
            self.holders().into_iter().for_each(|hold| self.give_place(hold));
        }
        if then == Preempt::Restart && !self.restarts_work.replace(true) {
            self.leave_fast_path();
            self.stock.holds().into_iter().for_each(|hold| self.allow_restarts(hold));
        }
    }

    /// Evicts pre-emptible holders until the request `id` for `units` fits.
    #[inline]
    pub(super) fn make_room(&self, id: WaitId, units: usize) {
        while self.taken.get() + units > self.in_service.get()
            && let Some(victim) = self.evictable.get().and_then(|it| it.next_victim())
        {
            self.evict(victim, Some(id), Preempt::Resume);
        }
    }

    /// Evicts holders of any kind until the rest fit a smaller shift.
    pub(super) fn evict_for_shift(&self, scope: Scope, then: Preempt) {
        let capacity = self.on_shift(scope);
        if scope != Scope::Whole {
            let victims = self.holds_of(scope).into_iter().filter(|_| capacity == 0);
            return victims.for_each(|victim| self.evict(victim, None, then));
        } else if self.taken.get() <= capacity {
            return;
        }
        let mut victims = self.holders();
        victims.sort_by_cached_key(|&hold| {
            let (is_done, it) = (self.work_due(hold).is_some(), self.stock.get(hold));
            Reverse((is_done, it.kind.is_preemptible(), it.terms.priority, it.granted))
        });
        for victim in victims.into_iter().take_while(|_| self.taken.get() > capacity) {
            // A batch gives up its member together.
            let batch =
                self.members().map(|_| self.holds_of(Scope::Member(self.stock.get(victim).member)));
            if self.stock.get(victim).state.has_units() {
                batch
                    .unwrap_or_else(|| vec![victim])
                    .into_iter()
                    .for_each(|it| self.evict(it, None, then));
            }
        }
    }

    /// Those who hold a member, or everyone with a hold on a resource.
    fn holds_of(&self, scope: Scope) -> Vec<Hold> {
        match (scope, self.members()) {
            (Scope::Member(member), Some(members)) => members.holders(member).to_vec(),
            _ => self.stock.holds(),
        }
    }

    /// Stops every holder of something that has gone down. A lease is evicted.
    pub(super) fn stop_holders(&self, scope: Scope, then: Preempt) {
        let mut holds = self.holds_of(scope);
        holds.sort_by_key(|&hold| Reverse(self.stock.get(hold).granted));
        for hold in holds {
            let Holding { kind, state, .. } = *self.stock.get(hold);
            match (kind, state) {
                (Kind::Lease, _) if state.is_busy() => self.evict(hold, None, then),
                (Kind::Down, _) => {}
                _ if state.is_busy() => self.set_state(hold, State::Down(self.run().now()), then),
                (_, State::Down(_)) => self.set_state(hold, state, then),
                _ => self.sync_process(hold, Preempt::Resume),
            }
        }
        self.members().inspect(|members| members.stop_setup(scope, then));
    }

    /// Lets the holders go on, if nothing keeps what they hold down any more.
    pub(super) fn resume_holders(&self, scope: Scope) {
        self.members().inspect(|members| members.resume_setup(scope));
        for hold in self.holds_of(scope) {
            let is_stopped = matches!(self.stock.get(hold).state, State::Down(_));
            if is_stopped && !self.scopes_of(hold).iter().any(|&scope| self.is_down(scope)) {
                self.set_state(hold, self.busy_state(hold), Preempt::Resume);
            } else {
                self.sync_process(hold, Preempt::Resume);
            }
        }
    }

    /// When a holder's work ends, if that is at this instant. It is then complete, whichever timer
    /// fires first.
    pub(super) fn work_due(&self, hold: Hold) -> Option<f64> {
        let Holding { work, kind, state, .. } = *self.stock.get(hold);
        match work {
            Some(work) => self.run().is_due(work).then(|| self.run().now()),
            None if state == State::SettingUp || matches!(kind, Kind::Service(_)) => None,
            None => self.stock.process(self.run(), hold).and_then(ProcessId::work_due),
        }
    }

    /// Takes a holder's units away, for the request `by` if there is one.
    pub(super) fn evict(&self, hold: Hold, by: Option<WaitId>, then: Preempt) {
        let kind = self.stock.get(hold).kind;
        if matches!(kind, Kind::Service(_)) && self.work_due(hold).is_some() {
            return self.end(hold);
        } else if kind.is_preemptible() {
            self.evictable().remove(&self.stock.get(hold));
        }
        self.give_up(hold, None);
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
        self.note_in_line(id);
        if kind == Kind::Claim {
            self.returning_claims.borrow_mut().insert(id.place(), id);
        }
    }

    /// Undoes [`rejoin`](Self::rejoin).
    pub(super) fn leave_line(&self, id: WaitId, outcome: Outcome) -> Waiter<Request> {
        self.returning_claims.borrow_mut().remove(&id.place());
        let waiter = self.line.remove(id, outcome);
        self.members().inspect(|members| members.note_withdrawal(self, &waiter));
        waiter
    }

    /// Lets a holder that was back in line go on, with units that already count as taken.
    pub(super) fn readmit(&self, hold: Hold, id: WaitId) {
        let mut waiter = self.leave_line(id, Outcome::Resumed);
        let mut holding = self.stock.get_mut(hold);
        (holding.terms.priority, holding.granted) =
            (waiter.terms().priority, self.run().next_place());
        let kind = holding.kind;
        if let Some(members) = self.members() {
            holding.request.details().members = waiter.request.take_members();
            drop(holding);
            members.take_up(self, hold);
        } else {
            drop(holding);
        }
        if kind.is_preemptible() {
            self.make_evictable(hold);
        }
        self.set_state(hold, self.busy_state(hold), Preempt::Resume);
    }

    /// The state of a holder that has its units, and none that is down.
    pub(super) fn busy_state(&self, hold: Hold) -> State {
        let sets_up = self.members().is_some_and(|members| members.is_setting_up_for(self, hold));
        if sets_up { State::SettingUp } else { State::Working }
    }

    pub(super) fn set_state(&self, hold: Hold, state: State, then: Preempt) {
        let mut holding = self.stock.get_mut(hold);
        let was_busy = std::mem::replace(&mut holding.state, state).is_busy();
        holding.is_ordinary = false;
        holding.was_stopped |= holding.kind == Kind::Claim && !state.is_busy();
        let Holding { kind, span, terms, work, .. } = *holding;
        drop(holding);
        if state.is_busy() != was_busy {
            self.instrument().resize_claim(span, if was_busy { 0 } else { terms.units });
        }
        if let Some(members) = self.members().filter(|_| state.has_units()) {
            self.members_of(hold).into_iter().for_each(|member| members.refresh(self, member));
        }
        if state == State::Working {
            self.wake_holder(hold);
        }
        match (kind, work) {
            (_, Some(work)) if state == State::Working => self.run().resume_timer(work),
            (Kind::Service(own), Some(work)) => self.run().stop_timer(work, own.unwrap_or(then)),
            _ => self.sync_process(hold, then),
        }
    }

    /// Makes the delays of a claim's process stand still while the claim is stopped, unless that
    /// process has taken the resource down itself.
    pub(super) fn sync_process(&self, hold: Hold, then: Preempt) {
        let Holding { kind, state, stops_process, was_stopped, .. } = *self.stock.get(hold);
        let process = |hold| self.stock.process(self.run(), hold);
        let Some(owner) = (kind == Kind::Claim).then(|| process(hold)).flatten() else { return };
        let machines = self.scopes_of(hold).into_iter().filter_map(|scope| self.try_machine(scope));
        let is_stopped = matches!(state, State::Down(_) | State::InLine(_))
            || state == State::SettingUp && was_stopped;
        let stops = is_stopped
            && machines.flat_map(|it| it.downs()).all(|down| process(down) != Some(owner));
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
        holding.was_stopped = !state.is_busy() && state != State::Ended;
        drop(holding);
        if let Some(old) = self.stock.process(self.run(), hold).filter(|_| was_stopping) {
            old.resume_work();
        }
        match self.members().filter(|_| state.has_units()) {
            Some(members) => members.set_process(self, hold, process),
            None => self.stock.set_process(self.run(), hold, process),
        }
        if self.restarts_work.get() {
            self.allow_restarts(hold);
        }
        self.sync_process(hold, Preempt::Resume);
    }
}
