//! Requests of one family that go in together.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;
use std::rc::Rc;

use hashbrown::HashMap;
use sim_core::spans::{Outcome, Site, SpanId};
use sim_core::{
    Hold, Place, Process, Spawner, WaitId, Waiter, delay_until, exact_time, misuse, misuse_at,
};
use smallvec::SmallVec;

use super::Members;
use super::members::one;
use super::setups::Family;
use crate::resource::Discipline;
use crate::resource::machine::Scope;
use crate::resource::request::Request;
use crate::resource::units::Units;

/// How many requests of one family go in together. A range such as `2..=6` stands for one.
///
/// A member takes a family that has reached its least, and the best of it up to its most. Whoever
/// comes in that same instant joins while there is room. The member is busy once for the whole batch,
/// and is free when the last of it has left.
///
#[doc = example!(
    "let oven = Pool::numbered(\"oven\", 1).batches(Batches::new(3..=4).wait_at_most(10.0));"
    "join(oven.serve(5.0), oven.serve(5.0)).await;"
    "assert_eq!(now(), 15.0);"
)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Batches {
    least: usize,
    most: usize,
    longest_wait: f64,
}

impl Batches {
    /// Batches of these sizes. It is misuse if the range is empty or starts at 0.
    #[track_caller]
    pub fn new(sizes: RangeInclusive<usize>) -> Self {
        let (least, most) = sizes.into_inner();
        if least == 0 || least > most {
            misuse(format_args!(
                "a batch of {least} to {most} could never fill; its least must be from 1 up to its most"
            ));
        }
        Self { least, most, longest_wait: f64::INFINITY }
    }

    /// Lets a batch go in below its least, once one of its requests has waited for `time`.
    #[must_use]
    #[track_caller]
    pub fn wait_at_most(self, time: f64) -> Self {
        if time < 0.0 || time.is_nan() {
            misuse(format_args!("the longest wait for a batch must be zero or more, not {time}"));
        }
        Self { longest_wait: time, ..self }
    }
}

impl From<RangeInclusive<usize>> for Batches {
    #[track_caller]
    fn from(sizes: RangeInclusive<usize>) -> Self {
        Self::new(sizes)
    }
}

/// The batch that a member has.
pub(super) struct Batch {
    family: Rc<Family>,
    formed: f64,
    most: usize,
    /// How long each step of its work takes, as far as the first of its requests has drawn.
    durations: SmallVec<[f64; 2]>,
    /// The claim that keeps the member busy, and whether that is not stopped.
    claim: Option<(SpanId, bool)>,
}

impl Batch {
    /// Has the batch's claim follow that of the `first` of its holders.
    pub(super) fn sync_claim(&mut self, units: &Units, first: Option<Hold>) {
        let instrument = units.instrument();
        let Some(first) = first else {
            self.claim.take().inspect(|claim| instrument.close(claim.0, Outcome::Done));
            return;
        };
        let holding = units.stock.get(first);
        let open = || (instrument.open_repeat(Site::Claim, holding.terms), true);
        // One that comes back from the line is about to go on.
        let is_busy = holding.state.is_busy() || !holding.state.has_units();
        let (claim, was_busy) = self.claim.get_or_insert_with(open);
        if std::mem::replace(was_busy, is_busy) != is_busy {
            instrument.resize_claim(*claim, is_busy.into());
        }
    }
}

/// A time as an integer that sorts as it does.
fn sortable(time: f64) -> i64 {
    let bits = time.to_bits().cast_signed();
    if bits < 0 { bits ^ i64::MAX } else { bits }
}

/// A request's priority, its time of arrival and its place.
type Turn = (i32, i64, Place);

/// The requests of one family that are in line for a batch.
#[derive(Default)]
pub(super) struct Waiters {
    in_turn: BTreeMap<Turn, (WaitId, Batches)>,
    /// When each will wait no longer, as the bits of a time that is not negative.
    deadlines: BTreeSet<(u64, Place)>,
    by_place: HashMap<Place, (Turn, u64)>,
    /// The process that looks at the line again at this deadline.
    timer: Option<(f64, Process)>,
    /// The member that took the latest batch.
    latest: Option<u32>,
}

impl Waiters {
    fn remove(&mut self, place: Place) {
        if let Some((turn, deadline)) = self.by_place.remove(&place) {
            self.in_turn.remove(&turn);
            self.deadlines.remove(&(deadline, place));
        }
    }

    fn deadline(&self) -> f64 {
        self.deadlines.first().map_or(f64::INFINITY, |first| f64::from_bits(first.0))
    }

    fn limits(&self) -> Option<Batches> {
        self.in_turn.first_key_value().map(|(_, first)| first.1)
    }
}

impl Members {
    /// The family and the limits of a request that goes in a batch. Those with no family share one.
    fn batch_of(&self, request: &Request) -> Option<(Rc<Family>, Batches)> {
        let wishes = request.wishes()?;
        let limits = wishes.batch?;
        Some((wishes.family.clone().unwrap_or_else(|| self.unnamed_family.clone()), limits))
    }

    /// Notes a request that has come into line, or has changed there.
    pub(super) fn enter_batch_line(&self, units: &Units, id: WaitId) {
        let Some(waiter) = units.line.get(id) else { return };
        let Some((family, limits)) = self.batch_of(&waiter.request) else { return };
        let terms = waiter.terms();
        if terms.units != 1 {
            misuse_at(
                terms.location,
                "a request in a batch shares one member, and cannot ask for `units`",
            );
        }
        // Work that was under way waits for no others.
        let wait = if waiter.request.returning().is_some() { 0.0 } else { limits.longest_wait };
        let deadline = exact_time((waiter.since() + wait).max(0.0)).to_bits();
        let turn = (terms.priority, sortable(waiter.since()), id.place());
        drop(waiter);
        let mut waiters = family.waiters.borrow_mut();
        waiters.remove(id.place());
        waiters.by_place.insert(id.place(), (turn, deadline));
        waiters.in_turn.insert(turn, (id, limits));
        if wait.is_finite() {
            waiters.deadlines.insert((deadline, id.place()));
        }
        drop(waiters);
        self.sync_timer(units, &family);
    }

    /// Notes that a request has left the line without a grant.
    pub(in crate::resource) fn note_withdrawal(&self, units: &Units, waiter: &Waiter<Request>) {
        self.forget_plan();
        if let Some((family, _)) = self.batch_of(&waiter.request) {
            family.waiters.borrow_mut().remove(waiter.place());
            self.sync_timer(units, &family);
            // The next of its family may have other limits.
            self.note_anything();
        }
    }

    /// Has the line looked at when the family's next deadline comes. No timer outlives its deadline,
    /// since that would prolong the run.
    fn sync_timer(&self, units: &Units, family: &Rc<Family>) {
        let mut waiters = family.waiters.borrow_mut();
        let deadline =
            Some(waiters.deadline()).filter(|&it| it.is_finite() && it > units.run().now());
        if waiters.timer.as_ref().map(|timer| timer.0) == deadline {
            return;
        }
        let start = |deadline| {
            let (units, family) = (units.handle(), family.clone());
            let name = format!("{} batches", units.instrument().name());
            let timer = Spawner::new().name(name).spawn(async move {
                delay_until(deadline).await;
                family.waiters.borrow_mut().timer = None;
                units.pool().note_anything();
                units.review();
            });
            (deadline, timer)
        };
        let old = std::mem::replace(&mut waiters.timer, deadline.map(start));
        drop(waiters);
        old.inspect(|old| old.1.abort());
    }

    /// Whether a request needs no batch, or its family has one ready for `member`.
    #[inline]
    pub(super) fn has_batch_for(&self, units: &Units, request: &Request, member: u32) -> bool {
        !request.is_batched() || self.is_batch_ready(units, request, member)
    }

    fn is_batch_ready(&self, units: &Units, request: &Request, member: u32) -> bool {
        let Some((family, _)) = self.batch_of(request) else { return true };
        let waiters = family.waiters.borrow();
        let least = waiters.limits().map_or(1, |limits| limits.least);
        let matching = || waiters.in_turn.values().filter(|it| self.matches(units, it.0, member));
        waiters.deadline() <= units.run().now()
            || waiters.in_turn.len() >= least && matching().take(least).count() == least
    }

    /// Why a request's batch is not ready, if it has too few and no longest wait.
    pub(super) fn batch_shortfall(&self, request: &Request) -> Option<String> {
        let (family, _) = self.batch_of(request)?;
        let waiters = family.waiters.borrow();
        let (count, least) = (waiters.in_turn.len(), waiters.limits()?.least);
        let name =
            if family.name.is_empty() { String::new() } else { format!(" `{}`", family.name) };
        (count < least && waiters.deadlines.is_empty())
            .then(|| format!("whose batch{name} has only {count} of the {least} that it needs"))
    }

    /// Forms the batch of a request that `member` is set aside for, and gives the others in it.
    pub(super) fn form_batch(&self, units: &Units, first: WaitId, member: u32) -> Vec<WaitId> {
        let batch = units.line.get(first).and_then(|waiter| self.batch_of(&waiter.request));
        let Some((family, _)) = batch else { return Vec::new() };
        let waiters = family.waiters.borrow();
        let most = waiters.limits().map_or(1, |limits| limits.most);
        let others = waiters.in_turn.values().map(|it| it.0);
        let others = others.filter(|&id| id != first && self.matches(units, id, member));
        let is_in_turn =
            matches!(*units.discipline.read(), Discipline::Priority | Discipline::FirstFit)
                && self.selection.ranking.read().is_none();
        let mut others =
            Vec::from_iter(others.take(if is_in_turn { most - 1 } else { usize::MAX }));
        drop(waiters);
        if others.len() >= most {
            others.sort_by_cached_key(|&id| units.line.rank(id));
            self.keep_best(units, member, &mut others, most - 1);
        }

        let mut waiters = family.waiters.borrow_mut();
        others.iter().chain([&first]).for_each(|id| waiters.remove(id.place()));
        waiters.latest = Some(member);
        drop(waiters);
        self.sync_timer(units, &family);
        let batch = Batch {
            family,
            formed: units.run().now(),
            most,
            durations: SmallVec::new(),
            claim: None,
        };
        self.has_had_batch.set(true);
        self.roster.write().all[member as usize].batch = Some(Box::new(batch));
        others
    }

    /// Lets a newcomer into a batch of its family that was formed in this instant, and has room.
    pub(in crate::resource) fn join_open_batch(&self, units: &Units, id: WaitId) {
        let batch = units.line.get(id).and_then(|waiter| self.batch_of(&waiter.request));
        let Some((family, _)) = batch else { return };
        let Some(member) = family.waiters.borrow().latest else { return };
        let roster = self.roster.read();
        let state = &roster.all[member as usize];
        let is_open = state.batch.as_ref().is_some_and(|batch| {
            Rc::ptr_eq(&batch.family, &family)
                && batch.formed == units.run().now()
                && state.users() < batch.most
        });
        drop(roster);
        if is_open && !units.is_down(Scope::Member(member)) && self.matches(units, id, member) {
            family.waiters.borrow_mut().remove(id.place());
            self.sync_timer(units, &family);
            self.assign(units, id, one(member));
            units.let_in(id);
        }
    }

    /// How long a step of a holder's work takes: a draw or, in a batch, the draw of the first.
    #[inline(always)]
    pub(in crate::resource) fn duration(
        &self,
        units: &Units,
        hold: Hold,
        step: usize,
        draw: impl FnOnce() -> f64,
    ) -> f64 {
        if self.has_had_batch.get() {
            self.shared_duration(units, hold, step, draw)
        } else {
            draw()
        }
    }

    #[inline(never)]
    fn shared_duration(
        &self,
        units: &Units,
        hold: Hold,
        step: usize,
        draw: impl FnOnce() -> f64,
    ) -> f64 {
        let member = units.stock.get(hold).member as usize;
        let known =
            self.roster.read().all[member].batch.as_ref().map(|it| it.durations.get(step).copied());
        let duration = known.flatten().unwrap_or_else(draw);
        if known == Some(None)
            && let Some(batch) = &mut self.roster.write().all[member].batch
        {
            batch.durations.push(duration);
        }
        duration
    }
}
