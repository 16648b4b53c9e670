//! Who holds each member of a pool, and which members are idle.

use std::any::Any;
use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use hashbrown::HashMap;
use sim_core::{BlockWatcher, Guarded, Hold, Key, Place, Process, ProcessId, Sequence, WaitId};
use smallvec::SmallVec;

use super::Batches;
use super::batches::Batch;
use super::reporting::{Counts, OwnStates};
use super::selection::Selection;
use super::setups::{Family, SetupTime};
use crate::resource::Choose;
use crate::resource::changes::Change;
use crate::resource::holding::{Kind, State};
use crate::resource::machine::{Machine, Scope};
use crate::resource::states::Status;
use crate::resource::units::Units;

/// Some members, by their indices.
pub(in crate::resource) type Indices = SmallVec<[u32; 4]>;

/// One member.
#[inline(always)]
pub(super) fn one(member: u32) -> Indices {
    Indices::from_buf_and_len([member; 4], 1)
}

pub(in crate::resource) struct Members {
    pub(super) roster: Guarded<Roster>,
    /// Something other than being held can keep a member from work, or requests tell members apart.
    /// Until then, nothing needs a [`refresh`](Self::refresh).
    is_tracked: Cell<bool>,
    /// Some member has had downtime, breaks or shifts of its own.
    pub(super) may_close: Cell<bool>,
    pub(super) batches: Cell<Option<Batches>>,
    pub(super) counts: Cell<Counts>,
    /// The counts, and the members that the capacity leaves off shift, as they were last reported.
    pub(super) reported: Cell<(Counts, usize)>,
    pub(super) selection: Selection,
    pub(super) setup_time: Guarded<Option<Rc<SetupTime>>>,
    pub(super) families: RefCell<HashMap<Rc<str>, Rc<Family>>>,
    /// The family of the requests that go in a batch and name none.
    pub(super) unnamed_family: Rc<Family>,
    pub(in crate::resource) machines: Box<[OnceCell<Box<Machine>>]>,
    /// The `Vec` of the pool's own type.
    values: Rc<dyn Any>,
}

pub(super) struct Roster {
    pub(super) all: Vec<MemberState>,
    /// Every member, with those that are idle in line, the next to be chosen first.
    pub(super) idle: Sequence<Rank>,
    pub(super) rule: Choose,
    /// How many are held, or set aside for a request.
    pub(super) occupied: usize,
}

/// A member, and what `Choose` orders it by.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) struct Rank {
    worked: f64,
    pub(super) member: u32,
}

pub(super) struct MemberState {
    /// Several only in a batch.
    pub(super) holders: SmallVec<[Hold; 4]>,
    /// The requests that it was chosen for, and that have yet to take it.
    pub(super) set_aside: SmallVec<[WaitId; 1]>,
    pub(super) key: Key,
    pub(super) is_on_shift: bool,
    pub(super) status: Status,
    /// What it does in the place of working, or of being idle.
    pub(super) activity: Option<Status>,
    /// Its part of the pool's counts.
    pub(super) counts: Counts,
    /// The time for which it has been held, less the time now if it is held now.
    worked: f64,
    pub(super) run_length: u64,
    pub(super) family: Option<Rc<Family>>,
    pub(super) setup: Option<Box<Process>>,
    pub(super) batch: Option<Box<Batch>>,
    pub(super) own_states: Option<Box<OwnStates>>,
}

impl MemberState {
    #[inline]
    pub(super) fn users(&self) -> usize {
        self.holders.len() + self.set_aside.len()
    }

    #[inline]
    pub(super) fn has_family(&self, family: &Rc<Family>) -> bool {
        self.family.as_ref().is_some_and(|own| Rc::ptr_eq(own, family))
    }
}

impl Roster {
    #[inline]
    pub(super) fn is_idle(&self, member: u32) -> bool {
        self.idle.is_linked(self.all[member as usize].key)
    }

    /// The idle members, in the order of the pool's rule.
    pub(super) fn idle(&self) -> impl Iterator<Item = u32> {
        self.idle.keys().map(|key| self.idle[key].member)
    }

    /// Puts a member that is not idle among those that are.
    #[inline(always)]
    pub(super) fn make_idle(&mut self, member: u32) {
        let MemberState { key, worked, .. } = self.all[member as usize];
        if let Choose::LongestIdle | Choose::Random = self.rule {
            return self.idle.link(key, None);
        }
        self.link_by_rank(key, if self.rule == Choose::LeastBusy { worked } else { 0.0 });
    }

    #[inline(never)]
    fn link_by_rank(&mut self, key: Key, worked: f64) {
        self.idle[key].worked = worked;
        self.idle.link_sorted(key, |other, new| other <= new);
    }

    /// Notes that a member gets its first user.
    #[inline]
    fn occupy(&mut self, member: u32, now: f64) {
        let state = &mut self.all[member as usize];
        state.worked -= now;
        self.idle.unlink(state.key);
        self.occupied += 1;
    }

    /// Notes that it has lost its last.
    #[inline]
    fn vacate(&mut self, member: u32, now: f64) {
        self.all[member as usize].worked += now;
        self.occupied -= 1;
    }
}

impl Units {
    /// The members of what is known to be a pool.
    #[inline]
    pub(in crate::resource) fn pool(&self) -> &Members {
        self.members().expect("only a pool has members")
    }

    /// The members that a holder has, or the first that it last had.
    #[inline]
    pub(in crate::resource) fn members_of(&self, hold: Hold) -> Indices {
        let holding = self.stock.get(hold);
        let all = holding.request.try_details().map(|it| &it.members).filter(|it| !it.is_empty());
        all.map_or_else(|| one(holding.member), |all| Indices::from_slice(all))
    }
}

impl BlockWatcher for Units {
    fn set_blocked(&self, hold: Hold, is_blocked: bool) {
        let mut holding = self.stock.get_mut(hold);
        (holding.is_blocked, holding.is_ordinary) =
            (is_blocked, holding.is_ordinary && !is_blocked);
        drop(holding);
        self.members_of(hold).into_iter().for_each(|member| self.pool().refresh(self, member));
    }
}

impl Members {
    pub(super) fn new(values: Rc<dyn Any>, count: usize) -> Self {
        let mut idle = Sequence::default();
        let one = Counts { on_duty: 1, ..Counts::default() };
        let state = |member| MemberState {
            holders: SmallVec::new(),
            set_aside: SmallVec::new(),
            key: idle.push(Rank { worked: 0.0, member }),
            is_on_shift: true,
            status: Status::Idle,
            activity: None,
            counts: one,
            worked: 0.0,
            run_length: 0,
            family: None,
            setup: None,
            batch: None,
            own_states: None,
        };
        let all = (0..count as u32).map(state).collect();
        let counts = Counts { on_duty: count as u32, ..one };
        Self {
            roster: Guarded::new(Roster { all, idle, rule: Choose::LongestIdle, occupied: 0 }),
            is_tracked: Cell::new(false),
            may_close: Cell::new(false),
            batches: Cell::new(None),
            counts: Cell::new(counts),
            reported: Cell::new((counts, 0)),
            selection: Selection::default(),
            setup_time: Guarded::default(),
            families: RefCell::default(),
            unnamed_family: Family::new(""),
            machines: (0..count).map(|_| OnceCell::new()).collect(),
            values,
        }
    }

    pub(in crate::resource) fn len(&self) -> usize {
        self.machines.len()
    }

    pub(super) fn value<T: 'static>(&self, member: usize) -> &T {
        &self.values.downcast_ref::<Vec<T>>().expect("a pool has members of one type")[member]
    }

    pub(super) fn values<T: 'static>(&self) -> Rc<Vec<T>> {
        self.values.clone().downcast().expect("a pool has members of one type")
    }

    pub(super) fn set_rule(&self, rule: Choose) {
        let mut roster = self.roster.write();
        let idle = Vec::from_iter(roster.idle());
        roster.rule = rule;
        let Roster { all, idle: line, .. } = &mut *roster;
        idle.iter().for_each(|&member| line.unlink(all[member as usize].key));
        idle.into_iter().for_each(|member| roster.make_idle(member));
    }

    pub(in crate::resource) fn drop_rules(&self) {
        drop((self.setup_time.take(), self.selection.ranking.take()));
    }

    pub(in crate::resource) fn is_tracked(&self) -> bool {
        self.is_tracked.get()
    }

    pub(in crate::resource) fn track(&self, units: &Units) {
        if !self.is_tracked.replace(true) {
            units.holders().into_iter().for_each(|hold| units.give_place(hold));
        }
    }

    /// Prepares for downtime, breaks or shifts that keep one member from work.
    pub(in crate::resource) fn expect_closing(&self, units: &Units) {
        self.track(units);
        if !self.may_close.replace(true) {
            self.note_anything();
        }
    }

    #[track_caller]
    pub(in crate::resource) fn expect_shifts(&self, units: &Units) {
        self.track(units);
        units.report_state(Status::OffShift);
    }

    #[inline]
    pub(super) fn is_idle(&self, member: u32) -> bool {
        self.roster.read().is_idle(member)
    }

    pub(in crate::resource) fn is_occupied(&self, member: u32) -> bool {
        self.roster.read().all[member as usize].users() > 0
    }

    pub(in crate::resource) fn holders(&self, member: u32) -> SmallVec<[Hold; 4]> {
        SmallVec::from_slice(&self.roster.read().all[member as usize].holders)
    }

    /// How many members are held or set aside. The rest of the units that are taken are grants
    /// that have no member yet.
    pub(in crate::resource) fn held(&self) -> usize {
        self.roster.read().occupied
    }

    /// How many members are idle or in use.
    pub(in crate::resource) fn usable(&self) -> usize {
        let roster = self.roster.read();
        roster.idle.len() + roster.occupied
    }

    pub(in crate::resource) fn is_on_shift(&self, member: u32) -> bool {
        self.roster.read().all[member as usize].is_on_shift
    }

    /// The caller acts on the change.
    pub(in crate::resource) fn set_on_shift(&self, member: u32, is_on_shift: bool) {
        self.roster.write().all[member as usize].is_on_shift = is_on_shift;
    }

    pub(in crate::resource) fn wind_down(&self, units: &Units, member: u32) {
        self.set_on_shift(member, false);
        units.change(Scope::Member(member), Change::Closing);
    }

    /// Whether a member is on shift and may start work, once it is free.
    pub(super) fn is_open(&self, roster: &Roster, member: u32) -> bool {
        roster.all[member as usize].is_on_shift
            && self.machines[member as usize].get().is_none_or(|machine| machine.is_open())
    }

    /// Keeps a member for a request that has been granted.
    pub(super) fn set_aside(&self, units: &Units, member: u32, id: WaitId) {
        let mut roster = self.roster.write();
        let is_first = roster.all[member as usize].users() == 0;
        roster.all[member as usize].set_aside.push(id);
        if is_first {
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
    #[inline(never)]
    pub(in crate::resource) fn take_up_quickly(&self, units: &Units, hold: Hold) {
        let mut holding = units.stock.get_mut(hold);
        if holding.terms.units > 1 {
            drop(holding);
            units.give_place(hold);
            return self.take_up(units, hold);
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
        let key = match roster.rule {
            Choose::Random => roster.idle.nth(units.random_below(roster.idle.len())),
            _ => roster.idle.first(),
        };
        let member = roster.idle[key.expect("a grant keeps a member idle for it")].member;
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
        let sets_up = |&member: &u32| self.roster.read().all[member as usize].setup.is_some();
        if !is_new {
            members.iter().for_each(|&member| self.refresh(units, member));
        } else if members.iter().any(sets_up) {
            units.set_state(hold, State::SettingUp, sim_core::Preempt::Resume);
        } else {
            members.iter().for_each(|&member| self.refresh_use(units, member));
        }
    }

    #[inline(always)]
    fn watch_blocking(&self, units: &Units, hold: Hold) {
        if !units.stock.watch_blocking(units.run(), hold, &units.own) {
            units.set_blocked(hold, true);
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
        units.set_blocked(hold, false);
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
        let first = holding.member;
        let all = holding.request.take_members();
        if keep > 0 {
            holding.request.details().members = Indices::from_slice(&all[..keep]);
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
