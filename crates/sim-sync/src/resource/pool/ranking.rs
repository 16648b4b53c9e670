//! The best few of some requests or members, by keys that the model gives.

use sim_core::{WaitId, misuse};

use super::Members;
use crate::resource::Discipline;
use crate::resource::units::Units;

/// Keeps the `wanted` least of `items`, the earlier first among equals. Each is asked for its key once.
pub(super) fn keep_least<T: Copy, K: PartialOrd>(
    items: &mut Vec<T>,
    wanted: usize,
    key_of: impl Fn(T) -> Option<K>,
    units: &Units,
) {
    let compare = |a: &(K, T), b: &(K, T)| match a.0.partial_cmp(&b.0) {
        Some(order) => order,
        None => misuse(format_args!("a key that {} was to choose by is NaN", units.instrument())),
    };
    if wanted == 1 {
        // A plain loop keeps the least in place, where `min_by` would move it at each step.
        let mut least = None;
        for &item in items.iter() {
            let Some(next) = key_of(item).map(|key| (key, item)) else { continue };
            if least.as_ref().is_none_or(|least| compare(&next, least).is_lt()) {
                least = Some(next);
            }
        }
        items.clear();
        items.extend(least.map(|least| least.1));
    } else {
        let mut keyed = Vec::from_iter(items.iter().filter_map(|&it| Some((key_of(it)?, it))));
        keyed.sort_by(compare);
        *items = keyed.into_iter().take(wanted).map(|least| least.1).collect();
    }
}

impl Members {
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
            Some(ranking) if ids.len() > 1 => ranking(&units.handle(), member, ids, wanted),
            _ => ids.truncate(wanted),
        }
    }
}
