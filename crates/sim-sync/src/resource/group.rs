//! How a request to several resources is granted.
//!
//! It has a part in each resource's line. The resource that finds its part next in turn grants the
//! request, after asking the others.
//!
//! A first-fit line would look at every request that fits there but is held up elsewhere, at every
//! change. So it skips such a part, and the line that holds the request up looks instead. Of
//! requests for the very same units, it skips all but the oldest.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::{Rc, Weak};

use hashbrown::HashMap;
use sim_core::spans::Outcome;
use sim_core::{Guarded, Place, WaitId};
use smallvec::SmallVec;

use super::Choose;
use super::review::Touched;
use super::units::Units;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Needs {
    /// Every one of this many parts.
    All(usize),
    Any(Choose),
}

pub(super) struct Group {
    needs: Needs,
    /// They lead back to the group, until they are [forgotten](Self::forget_parts).
    parts: Guarded<SmallVec<[Part; 4]>>,
    /// The best turn of any part.
    turn: Cell<Option<(i32, Place)>>,
    /// What it is listed under among the [`Alike`], if it is.
    demand: Cell<Option<(Demand, Place)>>,
}

/// For each part: its resource's address, its units, its priority, and whether it may evict.
type Demand = Vec<(usize, usize, i32, bool)>;

/// The requests that first-fit lines hold up, by what they ask for, oldest first.
type Alike = RefCell<HashMap<Demand, BTreeMap<Place, Weak<Group>>>>;

type Part = (Rc<Units>, WaitId);

impl Group {
    pub(super) fn new(needs: Needs) -> Rc<Self> {
        Rc::new(Self {
            needs,
            parts: Guarded::default(),
            turn: Cell::new(None),
            demand: Cell::new(None),
        })
    }

    /// Notes a part that has joined its line.
    pub(super) fn add(&self, resource: &Rc<Units>, id: WaitId, turn: (i32, Place)) {
        self.parts.write().push((resource.clone(), id));
        self.turn.set(Some(self.turn.get().map_or(turn, |best| best.min(turn))));
    }

    /// Lets go of the resources, once the request has been met or given up.
    pub(super) fn forget_parts(&self) {
        self.parts.write().clear();
    }

    /// Grants the request, whose part `id` is next and fits at `resource`, if the other parts allow.
    ///
    /// Returns whether `resource` should look at its line again. Others that should are `touched`.
    pub(super) fn try_grant(
        self: &Rc<Self>,
        resource: &Units,
        id: WaitId,
        touched: &mut Touched,
    ) -> bool {
        let parts = self.parts.read();
        let is_here = |part: &Part| std::ptr::eq(&*part.0, resource);
        match self.needs {
            Needs::Any(rule) => grant_one(rule, &parts, is_here),
            Needs::All(count) => {
                let is_whole = parts.len() == count;
                let mut others = parts.iter().filter(|part| is_whole && !is_here(part));
                let refuser = others.find(|(other, id)| !self.is_served_by(other, *id, touched));
                if !is_whole || refuser.is_some() {
                    resource.line.set_skipped(id, resource.is_first_fit());
                    if let Some((other, id)) = refuser {
                        other.line.set_skipped(*id, false);
                        self.wait_behind_alike(&parts);
                    }
                    return resource.is_first_fit();
                }
                self.leave_alike(resource, touched);
                // In the order of the request, so that the victims of evictions wake in that order.
                parts.iter().for_each(|(part, id)| part.grant(*id));
            }
        }
        for (other, _) in parts.iter().filter(|part| !is_here(part) && part.0.may_grant()) {
            touched.push(other.clone());
        }
        true
    }

    /// Whether `resource` would serve the part `id` now.
    fn is_served_by(&self, resource: &Rc<Units>, id: WaitId, touched: &mut Touched) -> bool {
        if !resource.has_room_for(id) {
            return false;
        } else if resource.is_first_fit() {
            return true;
        }
        let Some(next) = resource.next_in_turn().filter(|&next| next != id) else { return true };
        // Lines of different disciplines can each put another group first, and all would wait beside
        // idle units. Between groups, the better turn goes ahead.
        let rival = resource.line.get(next).and_then(|waiter| waiter.request.group().cloned());
        match rival.filter(|rival| matches!(rival.needs, Needs::All(_))) {
            Some(rival) if rival.turn.get() > self.turn.get() => true,
            Some(_) => {
                touched.push(resource.clone());
                false
            }
            None => false,
        }
    }

    /// Takes back the grant, and puts every part in line again.
    pub(super) fn revoke(&self, touched: &mut Touched) {
        for (resource, id) in self.parts.read().iter().cloned() {
            resource.revoke(id);
            resource.line.set_skipped(id, false);
            touched.push(resource);
        }
    }

    /// Has every line skip the request if all are first-fit, and an older one asks for the same.
    fn wait_behind_alike(self: &Rc<Self>, parts: &[Part]) {
        if !parts
            .iter()
            .all(|(resource, _)| resource.is_first_fit() && resource.selecting().is_none())
        {
            return;
        }
        let demand = |(resource, id): &Part| {
            let waiter = resource.line.get(*id)?;
            let (terms, may_evict) = (waiter.terms(), waiter.request.may_evict());
            Some((Rc::as_ptr(resource).addr(), terms.units, terms.priority, may_evict))
        };
        let Some(demand) = parts.iter().map(demand).collect::<Option<Demand>>() else { return };
        let (alike, place) = (parts[0].0.run().local::<Alike>(), parts[0].1.place());
        let mut alike = alike.borrow_mut();
        let alike = alike.entry(demand.clone()).or_default();
        alike.insert(place, Rc::downgrade(self));
        self.demand.set(Some((demand, place)));
        if alike.keys().next() != Some(&place) {
            parts.iter().for_each(|(resource, id)| resource.line.set_skipped(*id, true));
        }
    }

    /// Lets the lines look at the oldest of the requests that waited behind this one.
    pub(super) fn leave_alike(&self, resource: &Units, touched: &mut Touched) {
        let Some((demand, place)) = self.demand.take() else { return };
        let all = resource.run().local::<Alike>();
        let mut all = all.borrow_mut();
        let oldest = all.get_mut(&demand).and_then(|alike| {
            alike.remove(&place);
            alike.values().next()?.upgrade()
        });
        match oldest {
            Some(oldest) => oldest.stop_skipping(touched),
            None => drop(all.remove(&demand)),
        }
    }

    /// Has every line look at the request afresh, because it or a line's discipline has changed.
    pub(super) fn reconsider(&self, resource: &Units, touched: &mut Touched) {
        self.leave_alike(resource, touched);
        self.stop_skipping(touched);
    }

    fn stop_skipping(&self, touched: &mut Touched) {
        for (resource, id) in self.parts.read().iter().cloned() {
            resource.line.set_skipped(id, false);
            resource.members().inspect(|members| members.note_anything());
            touched.push(resource);
        }
    }
}

/// Grants the part that `rule` prefers. Several resources are ready if they opened together.
fn grant_one(rule: Choose, parts: &[Part], is_ready: impl Fn(&Part) -> bool) {
    let is_next =
        |(resource, id): &Part| resource.has_idle_for(*id) && resource.next_in_turn() == Some(*id);
    let mut ready = (0..parts.len()).filter(|&at| is_ready(&parts[at]) || is_next(&parts[at]));
    let chosen = match (ready.next(), ready.next()) {
        (Some(first), Some(second)) => {
            let ready = Vec::from_iter([first, second].into_iter().chain(ready));
            rule.among_free(ready.into_iter(), |at| &parts[at].0)
        }
        (only, _) => only,
    };
    for (at, (resource, id)) in parts.iter().enumerate() {
        if Some(at) == chosen {
            resource.grant(*id);
        } else {
            resource.line.detach(*id, Outcome::Diverted);
        }
    }
}
