//! The best few of some requests or members, by keys that the model gives.

use std::marker::PhantomData;
use std::rc::Rc;

use sim_core::{WaitId, Waiter, misuse};

use super::{MemberRef, Members};
use crate::Waiting;
use crate::resource::Discipline;
use crate::resource::request::Request;
use crate::resource::units::Units;

/// Ranks requests for a member. Each is asked for its key once, and the earlier goes first among equals.
pub(super) trait Ranking {
    /// The best of the requests in line that could have the member.
    fn best(&self, units: &Rc<Units>, member: u32) -> Option<WaitId>;

    /// Keeps the `wanted` best of some requests, the best first.
    fn keep(&self, units: &Rc<Units>, member: u32, requests: &mut Vec<WaitId>, wanted: usize);
}

/// The ranking by the least key, in a pool of `T`.
pub(super) struct ByKey<T, F>(pub(super) F, pub(super) PhantomData<fn(T)>);

impl<T, K: PartialOrd, F: Fn(&Waiting, MemberRef<'_, T>) -> K> ByKey<T, F> {
    #[inline(always)]
    fn key(&self, units: &Rc<Units>, member: u32, waiter: &Waiter<Request>) -> K {
        self.0(&units.view(waiter), MemberRef::new(units, member))
    }
}

impl<T, K: PartialOrd, F: Fn(&Waiting, MemberRef<'_, T>) -> K> Ranking for ByKey<T, F> {
    fn best(&self, units: &Rc<Units>, member: u32) -> Option<WaitId> {
        let (members, mut least) = (units.pool(), None);
        units.line.find_map(|id, waiter| {
            if members.accepts(units, &waiter.request, member) {
                keep_lesser(&mut least, (self.key(units, member, waiter), id), units);
            }
            None::<()>
        });
        least.map(|least| least.1)
    }

    fn keep(&self, units: &Rc<Units>, member: u32, requests: &mut Vec<WaitId>, wanted: usize) {
        let key = |id| units.line.get(id).map(|waiter| self.key(units, member, &waiter));
        keep_least(requests, wanted, key, units);
    }
}

#[inline(always)]
fn compare<K: PartialOrd>(a: &K, b: &K, units: &Units) -> std::cmp::Ordering {
    match a.partial_cmp(b) {
        Some(order) => order,
        None => misuse(format_args!("a key that {} was to choose by is NaN", units.instrument())),
    }
}

/// This keeps the least in place, where `min_by` would move it at each step.
#[inline(always)]
fn keep_lesser<K: PartialOrd, T>(least: &mut Option<(K, T)>, next: (K, T), units: &Units) {
    if least.as_ref().is_none_or(|least| compare(&next.0, &least.0, units).is_lt()) {
        *least = Some(next);
    }
}

/// Keeps the `wanted` least of `items`, the earlier first among equals. Each is asked for its key once.
pub(super) fn keep_least<T: Copy, K: PartialOrd>(
    items: &mut Vec<T>,
    wanted: usize,
    key_of: impl Fn(T) -> Option<K>,
    units: &Units,
) {
    let keyed = items.iter().filter_map(|&it| Some((key_of(it)?, it)));
    if wanted == 1 {
        let mut least = None;
        keyed.for_each(|next| keep_lesser(&mut least, next, units));
        items.clear();
        items.extend(least.map(|least| least.1));
    } else {
        let mut keyed = Vec::from_iter(keyed);
        keyed.sort_by(|a, b| compare(&a.0, &b.0, units));
        *items = keyed.into_iter().take(wanted).map(|least| least.1).collect();
    }
}

impl Members {
    /// The request in line that the pool's ranking chooses for a member.
    pub(super) fn best_ranked(&self, units: &Units, member: u32) -> Option<WaitId> {
        let is_in_order = units.serves_first.get();
        if let Some(ranking) = self.selection.ranking.read().as_ref().filter(|_| is_in_order) {
            return ranking.best(&units.handle(), member);
        }
        let mut ids = Vec::new();
        units.line.find_map(|id, waiter| {
            ids.extend(self.accepts(units, &waiter.request, member).then_some(id));
            None::<()>
        });
        if units.is_first_fit() {
            ids.retain(|&id| self.can_use(units, id, member));
        }
        self.keep_best(units, member, &mut ids, 1);
        ids.first().copied()
    }

    /// Keeps the `wanted` best for a member of some requests, which are in the order of the line.
    pub(super) fn keep_best(
        &self,
        units: &Units,
        member: u32,
        ids: &mut Vec<WaitId>,
        wanted: usize,
    ) {
        let discipline = units.discipline.read().clone();
        match discipline {
            Discipline::By(order) => {
                let view = |&id: &WaitId| Some((units.view(&*units.line.get(id)?), id));
                let mut viewed = Vec::from_iter(ids.iter().filter_map(view));
                viewed.sort_by(|a, b| order(&a.0, &b.0));
                *ids = viewed.into_iter().map(|it| it.1).collect();
            }
            Discipline::Random => {
                (1..ids.len()).rev().for_each(|last| ids.swap(last, units.random_below(last + 1)));
                ids.sort_by_key(|&id| units.line.get(id).map(|waiter| waiter.terms().priority));
            }
            _ => {}
        }
        match &*self.selection.ranking.read() {
            Some(ranking) => ranking.keep(&units.handle(), member, ids, wanted),
            None => ids.truncate(wanted),
        }
    }
}
