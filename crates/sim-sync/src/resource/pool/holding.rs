//! A member from being set aside for a request to being freed.

use sim_core::{Hold, Place, ProcessId, WaitId};
use smallvec::SmallVec;

use super::{Indices, Members};
use crate::resource::holding::{Kind, State};
use crate::resource::units::Units;

impl Units {
    pub(in crate::resource) fn note_blocked(&self, hold: Hold, is_blocked: bool) {
        let mut holding = self.stock.get_mut(hold);
        let was_blocked = std::mem::replace(&mut holding.is_blocked, is_blocked);
        holding.is_ordinary &= !is_blocked;
        // A member that is being set up is in that state either way.
        let is_hidden = holding.state == State::SettingUp && holding.terms.units == 1;
        drop(holding);
        if is_blocked != was_blocked && !is_hidden {
            self.members_of(hold).into_iter().for_each(|member| self.pool().refresh(self, member));
        }
    }
}

impl Members {
    /// Keeps a member for a request that has been granted.
    pub(super) fn set_aside(&self, units: &Units, member: u32, id: WaitId) {
        let mut roster = self.roster.write();
        let is_first = roster.all[member as usize].users() == 0;
        roster.all[member as usize].set_aside.push(id);
        if is_first {
            roster.end_idle(member);
            roster.occupy(member, units.run().now());
            drop(roster);
            units.set_taken(units.taken.get() + 1);
            units.recount();
        }
    }

    pub(in crate::resource) fn grants_to_revoke(&self, member: u32) -> SmallVec<[WaitId; 1]> {
        let roster = self.roster.read();
        if self.is_open(&roster, member) {
            SmallVec::new()
        } else {
            roster.all[member as usize].set_aside.clone()
        }
    }

    pub(in crate::resource) fn give_back_grant(
        &self,
        units: &Units,
        place: Place,
        members: &[u32],
    ) {
        for &member in members {
            self.roster.write().all[member as usize].set_aside.retain(|id| id.place() != place);
            self.vacate(units, member);
        }
    }

    /// Gives a new or returning holder the members that were chosen for it, or else the next idle.
    pub(in crate::resource) fn take_up(&self, units: &Units, hold: Hold) {
        let mut holding = units.stock.get_mut(hold);
        let (kind, count, place) = (holding.kind, holding.terms.units, holding.arrival.place);
        if holding.request.try_details().is_some_and(|details| !details.members.is_empty()) {
            let mut roster = self.roster.write();
            let chosen = Indices::from_slice(&holding.request.details().members);
            for &member in &chosen {
                let state = &mut roster.all[member as usize];
                if state.set_aside.len() == 1 {
                    state.set_aside.clear();
                } else {
                    state.set_aside.retain(|id| id.place() != place);
                }
                holding.is_follower = !state.holders.is_empty();
                state.holders.push(hold);
                state.run_length += 1;
            }
            holding.member = chosen[0];
        } else {
            holding.member = self.take_next(units, hold);
            if count > 1 {
                let others = (1..count).map(|_| self.take_next(units, hold));
                let all = [holding.member].into_iter().chain(others).collect();
                (holding.request.details().members, holding.is_ordinary) = (all, false);
            }
        }
        holding.is_blocked = false;
        if kind.is_preemptible() && holding.request.is_batched() {
            let location = holding.terms.location;
            units.run().refuse_at(location, "a request in a batch cannot be pre-emptible");
        }
        drop(holding);
        if self.is_tracked() {
            self.prepare(units, hold);
        }
        if !matches!(kind, Kind::Service(_)) {
            self.watch_blocking(units, hold);
        }
    }

    /// The fast path of [`take_up`](Self::take_up), for a pool whose members are all alike.
    /// Gives the first member.
    #[inline(never)]
    pub(in crate::resource) fn take_up_quickly(&self, units: &Units, hold: Hold) -> u32 {
        let mut holding = units.stock.get_mut(hold);
        if holding.terms.units > 1 {
            drop(holding);
            units.give_place(hold);
            self.take_up(units, hold);
            return units.stock.get(hold).member;
        }
        let (member, kind) = (self.take_next(units, hold), holding.kind);
        holding.member = member;
        drop(holding);
        if self.is_tracked() {
            self.track_holder(units, hold, member);
        }
        if kind == Kind::Claim {
            self.watch_blocking(units, hold);
        }
        member
    }

    #[inline(never)]
    fn track_holder(&self, units: &Units, hold: Hold, member: u32) {
        units.give_place(hold);
        self.refresh_use(units, member);
    }

    /// The fast path of [`give_up`](Self::give_up), for an ordinary holder that has been removed.
    #[inline(never)]
    pub(in crate::resource) fn free_quickly(&self, units: &Units, member: u32) {
        let mut roster = self.roster.write();
        roster.all[member as usize].holders.clear();
        roster.vacate(member, units.run().now());
        if self.is_tracked() {
            drop(roster);
            self.track_job(units, member);
        } else {
            roster.make_idle(member);
        }
    }

    #[inline(never)]
    fn track_job(&self, units: &Units, member: u32) {
        self.machines[member as usize].get().inspect(|machine| machine.count_job());
        self.refresh_use(units, member);
    }

    #[inline(always)]
    fn take_next(&self, units: &Units, hold: Hold) -> u32 {
        let mut roster = self.roster.write();
        let member = roster.end_next_idle(units).expect("a grant keeps a member idle for it");
        roster.occupy(member, units.run().now());
        let state = &mut roster.all[member as usize];
        state.holders.push(hold);
        state.run_length += 1;
        member
    }

    /// Starts the setups that a new holder needs, and reports its members' states.
    #[inline(never)]
    fn prepare(&self, units: &Units, hold: Hold) {
        let members = units.members_of(hold);
        members.iter().for_each(|&member| self.set_up(units, member, hold));
        let is_new = units.stock.get(hold).state == State::Working;
        if !is_new {
            members.iter().for_each(|&member| self.refresh(units, member));
        } else if self.is_setting_up_for(units, hold) {
            units.set_state(hold, State::SettingUp, sim_core::Preempt::Resume);
        } else {
            members.iter().for_each(|&member| self.refresh_use(units, member));
        }
    }

    #[inline(always)]
    fn watch_blocking(&self, units: &Units, hold: Hold) {
        if !units.stock.watch_blocking(&units.line, hold) {
            units.note_blocked(hold, true);
        }
    }

    /// Gives a holder that has its members to another process, or to none.
    pub(in crate::resource) fn set_process(
        &self,
        units: &Units,
        hold: Hold,
        process: Option<ProcessId>,
    ) {
        units.stock.unwatch_blocking(units.run(), hold);
        units.stock.set_process(units.run(), hold, process);
        units.note_blocked(hold, false);
        self.watch_blocking(units, hold);
    }

    /// Takes a holder's members from it, except for the first few that it is to `keep`.
    #[inline]
    pub(in crate::resource) fn give_up(
        &self,
        units: &Units,
        hold: Hold,
        keep: usize,
        is_job: bool,
    ) {
        let mut holding = units.stock.get_mut(hold);
        let (first, mut all) = (holding.member, Indices::new());
        if let Some(members) = holding.request.members_mut() {
            all.extend_from_slice(members);
            members.truncate(keep);
        }
        drop(holding);
        if keep == 0 {
            units.stock.unwatch_blocking(units.run(), hold);
        }
        for &member in if all.is_empty() { std::slice::from_ref(&first) } else { &all[keep..] } {
            let mut roster = self.roster.write();
            let holders = &mut roster.all[member as usize].holders;
            if holders.len() == 1 {
                holders.clear();
            } else {
                holders.retain(|other| *other != hold);
                units.stock.get_mut(holders[0]).is_follower = false;
            }
            drop(roster);
            if let Some(machine) = self.machines[member as usize].get().filter(|_| is_job) {
                machine.count_job();
            }
            self.vacate(units, member);
        }
    }

    /// Acts on a member's having lost one of its users.
    fn vacate(&self, units: &Units, member: u32) {
        let mut roster = self.roster.write();
        let is_free = roster.all[member as usize].users() == 0;
        if is_free {
            roster.vacate(member, units.run().now());
        }
        drop(roster);
        if is_free {
            units.give_back(1);
            self.cancel_setup(member);
            self.refresh_use(units, member);
        } else {
            self.refresh(units, member);
        }
    }
}
