//! The state of each member of a pool, and which members are idle.

use std::rc::Rc;

use sim_core::{Hold, Key, Process, Sequence, WaitId};
use smallvec::SmallVec;

use super::batches::Batch;
use super::reporting::{Counts, OwnStates};
use super::setups::Family;
use crate::resource::Choose;
use crate::resource::states::Status;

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
    /// So many members, all idle.
    pub(super) fn new(count: usize) -> Self {
        let mut idle = Sequence::default();
        let state = |member| MemberState {
            holders: SmallVec::new(),
            set_aside: SmallVec::new(),
            key: idle.push(Rank { worked: 0.0, member }),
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
        let all = (0..count as u32).map(state).collect();
        Self { all, idle, rule: Choose::LongestIdle, occupied: 0 }
    }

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
    pub(super) fn occupy(&mut self, member: u32, now: f64) {
        let state = &mut self.all[member as usize];
        state.worked -= now;
        self.idle.unlink(state.key);
        self.occupied += 1;
    }

    /// Notes that it has lost its last.
    #[inline]
    pub(super) fn vacate(&mut self, member: u32, now: f64) {
        self.all[member as usize].worked += now;
        self.occupied -= 1;
    }
}
