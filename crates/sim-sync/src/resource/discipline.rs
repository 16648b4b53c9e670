//! Who is served next.

use std::any::Any;
use std::cmp::{Ordering, Reverse};
use std::fmt;
use std::rc::Rc;

use sim_core::{Terms, WaitId, Waiter, misuse_at};

use super::changes::Change;
use super::machine::Scope;
use super::request::Request;
use super::review::{Touched, review_together};
use super::units::Units;
use crate::Waiting;
use crate::waiting::everyone;

type Comparator = Rc<dyn Fn(&Waiting, &Waiting) -> Ordering>;

type KeyOf = dyn Fn(&Waiting) -> Box<dyn Any>;

/// The rule of [`Discipline::by_key`].
#[derive(Clone)]
pub struct KeyRule {
    key_of: Rc<KeyOf>,
    compare: fn(&dyn Any, &dyn Any) -> Option<Ordering>,
}

/// The order in which a [`Resource`](super::Resource) serves its line.
///
/// Except under `FirstFit`, nobody passes a request that is next and does not fit.
///
#[doc = example!(
    "let tugs = Resource::new(\"tugs\", 2).discipline(Discipline::FirstFit);"
    "let _one = tugs.seize().await;"
    "let won = race(tugs.seize().units(2), tugs.seize()).await;"
    "assert!(matches!(won, Either::Right(_)));"
)]
#[derive(Clone, Default)]
pub enum Discipline {
    /// The smallest priority, then the first to come.
    #[default]
    Priority,
    /// The first to come, whatever its priority.
    FirstCome,
    /// The smallest priority, then the last to come.
    LastCome,
    /// Any of those with the smallest priority, by a generator of the resource's own.
    Random,
    /// As `Priority`, but the first that fits. Large requests can starve.
    FirstFit,
    /// The least by a comparator, then the first to come. See [`Discipline::by`].
    By(Comparator),
    /// The least key, then the first to come. See [`Discipline::by_key`].
    ByKey(KeyRule),
}

impl Discipline {
    /// Serves the least first. The whole line is compared whenever a choice is made, so `order` may
    /// read the clock or anything else.
    pub fn by(order: impl Fn(&Waiting, &Waiting) -> Ordering + 'static) -> Self {
        Self::By(Rc::new(order))
    }

    /// Serves the least key first. A request is asked for its key when it joins the line or is
    /// re-ranked, so a choice takes logarithmic time. A key of NaN is misuse.
    ///
    #[doc = example!(
        "let shortest = Discipline::by_key(|job| job.tag::<f64>().copied());"
        "let press = Resource::new(\"press\", 1).discipline(shortest);"
        "let job = async |work: f64| { press.serve(work).tag(work).await; now() };"
        "assert_eq!(join3(job(1.0), job(9.0), job(2.0)).await, (1.0, 12.0, 3.0));"
    )]
    pub fn by_key<K: PartialOrd + 'static>(key_of: impl Fn(&Waiting) -> K + 'static) -> Self {
        Self::ByKey(KeyRule {
            key_of: Rc::new(move |waiting| Box::new(key_of(waiting))),
            compare: |a, b| a.downcast_ref::<K>()?.partial_cmp(b.downcast_ref()?),
        })
    }

    #[track_caller]
    pub(super) fn apply(self, units: &Rc<Units>) {
        type Order = Box<dyn Fn(&Waiter<Request>, &Waiter<Request>) -> Ordering>;
        let newest_first = |it: &Waiter<Request>| (it.terms().priority, Reverse(it.place()));
        let order: Option<Order> = match self {
            Self::Priority | Self::Random | Self::FirstFit => None,
            Self::FirstCome | Self::By(_) => Some(Box::new(|_, _| Ordering::Equal)),
            Self::LastCome => Some(Box::new(move |a, b| newest_first(a).cmp(&newest_first(b)))),
            // A newcomer has no key yet, and goes last until it has.
            Self::ByKey(KeyRule { compare, .. }) => {
                Some(Box::new(move |a, b| match (a.request.key(), b.request.key()) {
                    (Some(a), Some(b)) => compare(a, b).unwrap_or(Ordering::Equal),
                    (a, b) => a.is_none().cmp(&b.is_none()),
                }))
            }
        };
        let serves_first = matches!(self, Self::Priority | Self::FirstCome | Self::LastCome);
        units.serves_first.set(serves_first);
        if !serves_first {
            units.leave_fast_path();
        }
        // A rule may hold the resource's own handle.
        units.drop_rules_at_end();
        *units.discipline.write() = self;

        let (waiters, mut touched) = (Vec::from_iter(units.line.ids()), Touched::new());
        for &id in &waiters {
            units.set_key(id);
            units.reconsider_group(id, &mut touched);
        }
        units.line.set_order(order);
        units.members().inspect(|members| members.note_anything());
        units.change(Scope::Whole, Change::Capacity);
        review_together(touched);
    }
}

impl fmt::Debug for Discipline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Priority => "Priority",
            Self::FirstCome => "FirstCome",
            Self::LastCome => "LastCome",
            Self::Random => "Random",
            Self::FirstFit => "FirstFit",
            Self::By(_) => "By(..)",
            Self::ByKey(_) => "ByKey(..)",
        })
    }
}

impl Units {
    pub(super) fn drop_rules_at_end(self: &Rc<Self>) {
        self.instrument().empty_at_end(self, |units| {
            drop(units.discipline.take());
            units.members().inspect(|members| members.drop_rules());
        });
    }

    #[inline]
    pub(super) fn is_first_fit(&self) -> bool {
        !self.serves_first.get() && matches!(*self.discipline.read(), Discipline::FirstFit)
    }

    /// Whether a request may be served before one that is ahead of it in line.
    #[track_caller]
    pub(super) fn allows_overtaking(&self) -> bool {
        matches!(
            *self.discipline.read(),
            Discipline::Random | Discipline::FirstFit | Discipline::By(_)
        )
    }

    /// Moves a request that has joined or changed to the place of its key, if the line has keys.
    #[inline]
    pub(super) fn rank_by_key(&self, id: WaitId) {
        if !self.serves_first.get() && self.set_key(id) {
            let priority = self.line.get(id).map_or(0, |waiter| waiter.terms().priority);
            self.line.set_priority(id, priority);
        }
    }

    fn set_key(&self, id: WaitId) -> bool {
        let Discipline::ByKey(rule) = &*self.discipline.write() else { return false };
        let waiter = self.line.get(id).filter(|_| !std::thread::panicking());
        let Some((waiting, location)) = waiter.map(|it| (self.view(&it), it.terms().location))
        else {
            return false;
        };
        let key = (rule.key_of)(&waiting);
        if (rule.compare)(&*key, &*key).is_none() {
            misuse_at(location, format_args!("a key in the line of {} is NaN", self.instrument()));
        }
        if let Some(mut request) = self.line.request_mut(id) {
            request.details().key = Some(key);
        }
        true
    }

    /// The requests in line, in the order in which they would be served now.
    #[track_caller]
    pub(super) fn waiters(&self) -> Vec<Waiting> {
        let mut waiters: Vec<_> = everyone(&self.line, |it| self.view(it)).collect();
        if let Discipline::By(order) = &*self.discipline.write() {
            waiters.sort_by(|a, b| order(&a.1, &b.1));
        }
        waiters.sort_by_key(|(id, _)| !self.returning_claims.borrow().contains_key(&id.place()));
        waiters.into_iter().map(|waiter| waiter.1).collect()
    }

    /// The request to serve next. Only first-fit promises that it fits.
    #[inline]
    pub(super) fn next_in_turn(&self) -> Option<WaitId> {
        let first = self.line.first()?;
        let is_first = self.serves_first.get()
            && self.members().is_none()
            && self.returning_claims.borrow().is_empty();
        if is_first { Some(first) } else { self.choose_next(first) }
    }

    #[inline(never)]
    fn choose_next(&self, first: WaitId) -> Option<WaitId> {
        if let Some(members) = self.selecting() {
            return members.select(self);
        }
        let is_next = |id: &WaitId| !self.is_first_fit() || self.has_room_for(*id);
        let returning = self.returning_claims.borrow();
        if !returning.is_empty()
            && let Some(claim) = returning.values().copied().find(is_next)
        {
            return Some(claim);
        }
        drop(returning);
        match &*self.discipline.write() {
            Discipline::FirstFit => self.first_fit(first),
            Discipline::Random => self.draw_next(first),
            // The choice waits until it matters.
            Discipline::By(_) if self.room(i32::MIN, 1) == 0 => None,
            // A second panic would abort the program.
            Discipline::By(_) if std::thread::panicking() => None,
            Discipline::By(order) => {
                let line = everyone(&self.line, |waiter| self.view(waiter));
                line.min_by(|a, b| order(&a.1, &b.1)).map(|least| least.0)
            }
            _ => Some(first),
        }
    }

    fn terms(&self, id: WaitId) -> Option<Terms> {
        self.line.get(id).map(|waiter| waiter.terms())
    }

    fn first_fit(&self, first: WaitId) -> Option<WaitId> {
        // A later priority can evict less, so the room shrinks along the line.
        let Terms { priority: best, units: enough, .. } = self.terms(first)?;
        // Room for the first is enough to know about, unless the first is passed over.
        let is_ordinary = self
            .line
            .get(first)
            .is_some_and(|it| it.request.may_evict() && it.request.group().is_none());
        let mut room = self.room(best, if is_ordinary { enough } else { usize::MAX });
        loop {
            let id = self.line.first_within(room)?;
            let terms = self.terms(id)?;
            room = self.room(terms.priority, room);
            if terms.units <= room {
                // Only a request that must not evict can still fail to fit.
                let mut rest = std::iter::successors(Some(id), |&id| self.line.next(id));
                return rest.find(|&id| !self.line.is_skipped(id) && self.has_room_for(id));
            }
        }
    }

    fn draw_next(&self, first: WaitId) -> Option<WaitId> {
        let best = self.terms(first)?.priority;
        let is_next = |&id: &WaitId| {
            self.line.contains(id) && self.terms(id).is_some_and(|it| it.priority == best)
        };
        self.drawn.update(|drawn| drawn.filter(is_next));
        // The draw waits until it matters, so that all who have come by then take part.
        if self.drawn.get().is_none() && self.room(best, 1) > 0 {
            let rest = self.line.partition_point(|waiter| waiter.terms().priority == best);
            let count = rest.and_then(|id| self.line.rank(id)).unwrap_or(self.line.len());
            self.drawn.set(self.line.nth(self.random_below(count)));
        }
        self.drawn.get()
    }
}
