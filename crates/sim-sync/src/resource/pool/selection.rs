//! Which request a pool serves next, and with which members, where those differ.
//!
//! Once a review has ended, no request in line can use any member that is free. So a member that
//! comes free is tried only against the line, and a request that comes only against the members.

use std::cell::{Cell, RefCell};

use sim_core::{Guarded, Hold, Preempt, WaitId, Waiter};

use super::members::one;
use super::ranking::Ranking;
use super::{Indices, Members};
use crate::resource::request::Request;
use crate::resource::units::Units;
use crate::resource::{Choose, Discipline};

/// What has changed since a review last found nothing to grant.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum News {
    Nothing,
    Member(u32),
    Request(WaitId),
    #[default]
    Anything,
}

/// The request that is next, and the members that it would get. They may be too few.
struct Plan {
    id: WaitId,
    members: Indices,
}

#[derive(Default)]
pub(super) struct Selection {
    pub(super) ranking: Guarded<Option<Box<dyn Ranking>>>,
    /// It has a ranking, or a request has had wishes.
    is_needed: Cell<bool>,
    news: Cell<News>,
    /// The plan that was made at this time, unless anything has changed since.
    plan: RefCell<Option<(f64, Plan)>>,
}

impl Units {
    /// The members of a pool whose line cannot be served by counts alone. An eviction from a
    /// member that may start no work would free nothing.
    #[inline]
    pub(in crate::resource) fn selecting(&self) -> Option<&Members> {
        self.members().filter(|it| {
            it.selection.is_needed.get() || it.may_close.get() && self.evictable.get().is_some()
        })
    }
}

impl Members {
    pub(super) fn set_ranking(&self, units: &Units, ranking: Box<dyn Ranking>) {
        self.expect_wishes(units);
        *self.selection.ranking.write() = Some(ranking);
        self.note_anything();
    }

    pub(super) fn expect_wishes(&self, units: &Units) {
        if !self.selection.is_needed.replace(true) {
            units.leave_fast_path();
            self.track(units);
            self.note_anything();
        }
    }

    fn note(&self, news: News) {
        self.forget_plan();
        self.selection
            .news
            .update(|old| if old == News::Nothing || old == news { news } else { News::Anything });
    }

    #[inline]
    pub(super) fn forget_plan(&self) {
        *self.selection.plan.borrow_mut() = None;
    }

    pub(in crate::resource) fn note_anything(&self) {
        self.note(News::Anything);
    }

    pub(super) fn note_member(&self, member: u32) {
        self.note(News::Member(member));
    }

    pub(in crate::resource) fn note_request(&self, units: &Units, id: WaitId) {
        self.note(News::Request(id));
        self.enter_batch_line(units, id);
    }

    pub(in crate::resource) fn note_evictable(&self, units: &Units, hold: Hold) {
        units.members_of(hold).into_iter().for_each(|member| self.note_member(member));
    }

    /// Notes that the line is empty, or that no unit may be taken.
    #[inline]
    pub(in crate::resource) fn note_no_grant(&self, units: &Units) {
        if units.line.is_empty() || self.roster.read().idle.is_empty() {
            self.selection.news.set(News::Nothing);
        }
    }

    /// Whether a request may have a member.
    pub(super) fn matches(&self, units: &Units, id: WaitId, member: u32) -> bool {
        units.line.get(id).is_some_and(|waiter| matches(&waiter.request, member))
    }

    #[inline(always)]
    pub(super) fn accepts(&self, units: &Units, request: &Request, member: u32) -> bool {
        self.has_batch_for(units, request, member) && matches(request, member)
    }

    /// Whether a request could take a member from its holder.
    fn may_evict(&self, units: &Units, waiter: &Waiter<Request>, member: u32) -> bool {
        let roster = self.roster.read();
        let is_weaker = |&hold: &Hold| {
            let holding = units.stock.get(hold);
            holding.kind.is_preemptible() && holding.terms.priority > waiter.terms().priority
        };
        waiter.request.may_evict()
            && roster.all[member as usize].holders.first().is_some_and(is_weaker)
            && self.is_open(&roster, member)
    }

    /// The best members that a request could have now, up to as many as it asks for.
    fn best_members(&self, units: &Units, waiter: &Waiter<Request>) -> Indices {
        let (request, terms, roster) = (&waiter.request, waiter.terms(), self.roster.read());
        let (wishes, is_random) = (request.wishes(), roster.rule == Choose::Random);
        let idle = roster.idle().filter(|&member| self.accepts(units, request, member));
        let family = wishes.and_then(|wishes| wishes.family.as_ref());
        let preference = wishes.and_then(|wishes| wishes.preference.as_ref());
        let mut best: Indices = if is_random && wishes.is_none() && terms.units == 1 {
            roster.any_idle(units).into_iter().collect()
        } else if let Some(family) = family
            && (!is_random && preference.is_none() && terms.units == 1)
        {
            let mut first = None;
            let mut idle = idle.inspect(|&member| _ = first.get_or_insert(member));
            let set_up = idle.find(|&member| roster.all[member as usize].has_family(family));
            set_up.or(first).map(one).unwrap_or_default()
        } else if is_random || family.is_some() || preference.is_some() {
            let mut idle = Vec::from_iter(idle);
            for last in (1..idle.len()).rev().filter(|_| is_random) {
                idle.swap(last, units.random_below(last + 1));
            }
            if let Some(family) = family {
                idle.sort_by_key(|&member| !roster.all[member as usize].has_family(family));
            }
            preference.inspect(|preference| preference(units, &mut idle, terms.units));
            idle.into_iter().take(terms.units).collect()
        } else {
            idle.take(terms.units).collect()
        };
        if let Some(evictable) = units.evictable.get().filter(|_| request.may_evict()) {
            evictable.visit_victims(terms.priority, |victim| {
                let usable = |&member: &u32| {
                    self.is_open(&roster, member) && self.accepts(units, request, member)
                };
                let missing = terms.units - best.len();
                best.extend(units.members_of(victim).into_iter().filter(usable).take(missing));
                best.len() < terms.units
            });
        }
        best
    }

    /// Whether a request would be served now with a member.
    pub(super) fn can_use(&self, units: &Units, id: WaitId, member: u32) -> bool {
        self.plan_for(units, id, Some(member)).is_some()
    }

    /// The plan for a request, if it could use any member. With `only`, no other is new to it.
    #[inline(always)]
    fn plan_for(&self, units: &Units, id: WaitId, only: Option<u32>) -> Option<Plan> {
        let waiter = units.line.get(id)?;
        let usable = |member| {
            (self.is_idle(member) || self.may_evict(units, &waiter, member))
                && self.accepts(units, &waiter.request, member)
        };
        if only.is_some_and(|member| !usable(member)) {
            return None;
        }
        self.plan_with(units, id, &waiter, only)
    }

    #[inline(never)]
    fn plan_with(
        &self,
        units: &Units,
        id: WaitId,
        waiter: &Waiter<Request>,
        only: Option<u32>,
    ) -> Option<Plan> {
        let members = match only {
            Some(member) if waiter.terms().units == 1 => one(member),
            _ => self.best_members(units, waiter),
        };
        let fits = || members.len() == waiter.terms().units && units.has_count_for(waiter, true);
        let is_next = if units.is_first_fit() { fits() } else { !members.is_empty() };
        (is_next && !units.line.is_skipped(id)).then_some(Plan { id, members })
    }

    /// The request to serve next.
    pub(in crate::resource) fn select(&self, units: &Units) -> Option<WaitId> {
        let (selection, now) = (&self.selection, units.run().now());
        let is_good = |(time, plan): &&(f64, Plan)| {
            *time == now && units.line.contains(plan.id) && !units.line.is_skipped(plan.id)
        };
        if let Some((_, plan)) = selection.plan.borrow().as_ref().filter(is_good) {
            return Some(plan.id);
        }
        // The choice waits until it matters, and a second panic would abort the program.
        if units.room(i32::MIN, 1) == 0 || std::thread::panicking() {
            return None;
        }
        let plan = match selection.news.get() {
            News::Nothing => None,
            News::Request(id) => self.plan_for(units, id, None).filter(|_| units.line.contains(id)),
            News::Member(member) => self.search(units, Some(member)),
            News::Anything => self.search(units, None),
        };
        let id = plan.as_ref().map(|plan| plan.id);
        if id.is_none() {
            // First-fit passes over those whom only the pool's capacity keeps from their members.
            let is_settled = !units.is_first_fit() || units.limit.get() == self.len();
            selection.news.set(if is_settled { News::Nothing } else { News::Anything });
        }
        *selection.plan.borrow_mut() = plan.map(|plan| (now, plan));
        id
    }

    /// Looks along the line for a request that can use `only` this member, or any.
    fn search(&self, units: &Units, only: Option<u32>) -> Option<Plan> {
        let has_idle =
            only.map_or_else(|| !self.roster.read().idle.is_empty(), |it| self.is_idle(it));
        let worst = units.evictable.get().and_then(|evictable| evictable.worst_priority());
        if !has_idle && worst.is_none() {
            return None;
        }
        let plan_for = |id| self.plan_for(units, id, only);
        if let Some(plan) = units.returning_claims.borrow().values().copied().find_map(plan_for) {
            return Some(plan);
        }
        if has_idle && self.selection.ranking.read().is_some() {
            let by_ranking = |member| self.plan_by_ranking(units, member);
            let plan =
                only.map_or_else(|| self.roster.read().idle().find_map(by_ranking), by_ranking);
            if plan.is_some() || worst.is_none() {
                return plan;
            }
        }
        if let Some(member) = only.filter(|_| has_idle && units.serves_first.get()) {
            // The usual case, in which only a request that could have the member is looked up.
            return units.line.find_map(|id, waiter| {
                let is_accepted = self.accepts(units, &waiter.request, member);
                is_accepted.then(|| self.plan_with(units, id, waiter, only))?
            });
        }
        let discipline = units.discipline.read().clone();
        let priority = |id| units.line.get(id).map(|waiter| waiter.terms().priority);
        let is_by_priority =
            !matches!(discipline, Discipline::FirstCome | Discipline::By(_) | Discipline::ByKey(_));
        let has_hope = |&id: &WaitId| has_idle || !is_by_priority || priority(id) < worst;
        let mut plans = units.line.ids().take_while(has_hope).filter_map(plan_for);
        match discipline {
            Discipline::By(order) => {
                let viewed =
                    plans.filter_map(|plan| Some((units.view(&*units.line.get(plan.id)?), plan)));
                viewed.min_by(|a, b| order(&a.0, &b.0)).map(|least| least.1)
            }
            Discipline::Random => {
                let mut equals = vec![plans.next()?];
                let best = priority(equals[0].id);
                equals.extend(plans.take_while(|plan| priority(plan.id) == best));
                Some(equals.swap_remove(units.random_below(equals.len())))
            }
            _ => plans.next(),
        }
    }

    fn plan_by_ranking(&self, units: &Units, member: u32) -> Option<Plan> {
        let id = self.best_ranked(units, member)?;
        let waiter = units.line.get(id)?;
        let has_choice = waiter.terms().units > 1
            || waiter.request.wishes().is_some_and(|it| it.preference.is_some());
        let members = if has_choice { self.best_members(units, &waiter) } else { one(member) };
        Some(Plan { id, members })
    }

    /// The members that a request in line would get.
    fn members_for(&self, units: &Units, id: WaitId) -> Indices {
        let now = units.run().now();
        let plan = self.selection.plan.borrow();
        let planned = plan.as_ref().filter(|it| it.0 == now && it.1.id == id);
        let afresh = || units.line.get(id).map(|waiter| self.best_members(units, &waiter));
        planned.map(|it| Indices::from_slice(&it.1.members)).or_else(afresh).unwrap_or_default()
    }

    pub(in crate::resource) fn has_enough_for(
        &self,
        units: &Units,
        id: WaitId,
        with_evictions: bool,
    ) -> bool {
        let members = self.members_for(units, id);
        units.line.get(id).is_some_and(|waiter| members.len() == waiter.terms().units)
            && (with_evictions || members.iter().all(|&member| self.is_idle(member)))
    }

    /// Grants a request that has enough members, and the rest of its batch.
    pub(in crate::resource) fn grant(&self, units: &Units, id: WaitId) {
        let members = self.members_for(units, id);
        let Some(&first) = members.first() else { return };
        let holder =
            |&member: &u32| self.roster.read().all[member as usize].holders.first().copied();
        for victim in members.iter().filter_map(holder) {
            units.evict(victim, Some(id), Preempt::Resume);
        }
        if units.taken.get() + members.len() > units.limit.get() {
            units.make_room(id, members.len());
        }
        self.assign(units, id, members);
        let others = self.form_batch(units, id, first);
        others.iter().for_each(|&other| self.assign(units, other, one(first)));
        [id].into_iter().chain(others).for_each(|id| units.let_in(id));
    }

    pub(super) fn assign(&self, units: &Units, id: WaitId, members: Indices) {
        self.forget_plan();
        members.iter().for_each(|&member| self.set_aside(units, member, id));
        if let Some(mut request) = units.line.request_mut(id) {
            request.details().members = members;
        }
    }
}

#[inline]
fn matches(request: &Request, member: u32) -> bool {
    request
        .wishes()
        .and_then(|wishes| wishes.matches.as_ref())
        .is_none_or(|matches| matches(member))
}
