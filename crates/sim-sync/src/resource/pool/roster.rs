//! The state of each member of a pool, and which members are idle.

use std::rc::Rc;

use sim_core::{Hold, Key, Process, Sequence, WaitId};
use smallvec::SmallVec;

use super::batches::Batch;
use super::reporting::{Counts, OwnStates};
use super::setups::Family;
use crate::resource::Choose;
use crate::resource::states::Status;
use crate::resource::units::Units;

pub(super) struct Roster {
    pub(super) all: Vec<MemberState>,
    /// Every member, stored by index. Those that are idle are in line, the next to be chosen first.
    pub(super) idle: Sequence<Rank>,
    pub(super) rule: Choose,
    /// How many are held, or set aside for a request.
    pub(super) occupied: usize,
}

/// A member, and what `Choose` orders it by.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) struct Rank {
    worked: f64,
    member: u32,
}

// In this order, so that what the fast path needs lies in one cache line.
#[repr(C, align(64))]
pub(super) struct MemberState {
    /// Several only in a batch.
    pub(super) holders: SmallVec<[Hold; 4]>,
    /// The time for which it has been held, less the time now if it is held now.
    worked: f64,
    pub(super) run_length: u64,
    /// The requests that it was chosen for, and that have yet to take it.
    pub(super) set_aside: SmallVec<[WaitId; 1]>,
    pub(super) is_on_shift: bool,
    pub(super) status: Status,
    /// What it does in the place of working, or of being idle.
    pub(super) activity: Option<Status>,
    /// Its part of the pool's counts.
    pub(super) counts: Counts,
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
    /// So many members, all idle.
    pub(super) fn new(count: usize) -> Self {
        let mut idle = Sequence::default();
        (0..count as u32).for_each(|member| _ = idle.push(Rank { worked: 0.0, member }));
        let state = |_| MemberState {
            holders: SmallVec::new(),
            set_aside: SmallVec::new(),
            is_on_shift: true,
            status: Status::Idle,
            counts: Counts { on_duty: 1, ..Counts::default() },
            worked: 0.0,
            run_length: 0,
            family: None,
            setup: None,
            batch: None,
            own_states: None,
            activity: None,
        };
        let all = (0..count).map(state).collect();
        Self { all, idle, rule: Choose::LongestIdle, occupied: 0 }
    }

    #[inline]
    pub(super) fn is_idle(&self, member: u32) -> bool {
        self.idle.is_linked(Key::of_nth(member))
    }

    /// The idle members, in the order of the pool's rule.
    pub(super) fn idle(&self) -> impl Iterator<Item = u32> {
        self.idle.keys().map(Key::nth)
    }

    /// Any idle member, each as likely as another.
    pub(super) fn any_idle(&self, units: &Units) -> Option<u32> {
        self.idle.nth(units.random_below(self.idle.len())).map(Key::nth)
    }

    /// Takes the member that the pool's rule chooses from among the idle.
    #[inline(always)]
    pub(super) fn end_next_idle(&mut self, units: &Units) -> Option<u32> {
        if self.rule == Choose::Random {
            return self.end_any_idle(units);
        }
        self.idle.unlink_first().map(Key::nth)
    }

    #[inline(never)]
    fn end_any_idle(&mut self, units: &Units) -> Option<u32> {
        self.any_idle(units).inspect(|&member| self.end_idle(member))
    }

    /// Puts a member that is not idle among those that are.
    #[inline(always)]
    pub(super) fn make_idle(&mut self, member: u32) {
        if let Choose::LongestIdle | Choose::Random = self.rule {
            return self.idle.link(Key::of_nth(member), None);
        }
        self.link_by_rank(member);
    }

    #[inline(never)]
    fn link_by_rank(&mut self, member: u32) {
        let (key, worked) = (Key::of_nth(member), self.all[member as usize].worked);
        self.idle[key].worked = if self.rule == Choose::LeastBusy { worked } else { 0.0 };
        self.idle.link_sorted(key, |other, new| other <= new);
    }

    /// Takes a member from among the idle, if it is there.
    #[inline(always)]
    pub(super) fn end_idle(&mut self, member: u32) {
        self.idle.unlink(Key::of_nth(member));
    }

    /// Notes that a member, which is no longer among the idle, gets its first user.
    #[inline]
    pub(super) fn occupy(&mut self, member: u32, now: f64) {
        self.all[member as usize].worked -= now;
        self.occupied += 1;
    }

    /// Notes that it has lost its last.
    #[inline]
    pub(super) fn vacate(&mut self, member: u32, now: f64) {
        self.all[member as usize].worked += now;
        self.occupied -= 1;
    }
}
