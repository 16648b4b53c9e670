//! What a pool has beside the state of a resource.

use std::any::Any;
use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use hashbrown::HashMap;
use sim_core::{Guarded, Hold};
use smallvec::SmallVec;

use super::Batches;
use super::reporting::Counts;
use super::roster::Roster;
use super::selection::Selection;
use super::setups::{Family, SetupTime};
use crate::resource::Choose;
use crate::resource::changes::Change;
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
    pub(super) has_had_batch: Cell<bool>,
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

impl Members {
    pub(super) fn new(values: Rc<dyn Any>, count: usize) -> Self {
        let counts = Counts { on_duty: count as u32, ..Counts::default() };
        Self {
            roster: Guarded::new(Roster::new(count)),
            is_tracked: Cell::new(false),
            may_close: Cell::new(false),
            has_had_batch: Cell::new(false),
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
        idle.iter().for_each(|&member| roster.end_idle(member));
        idle.into_iter().for_each(|member| roster.make_idle(member));
    }

    pub(in crate::resource) fn drop_rules(&self) {
        drop((self.setup_time.take(), self.selection.ranking.take()));
    }

    #[inline]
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
}
