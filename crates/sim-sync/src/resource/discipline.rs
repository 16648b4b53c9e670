//! Who is served next.

use std::cmp::{Ordering, Reverse};
use std::fmt;
use std::rc::Rc;

use sim_core::{Terms, WaitId, Waiter};

use super::request::Request;
use super::units::Units;
use crate::Waiting;

type Comparator = Rc<dyn Fn(&Waiting, &Waiting) -> Ordering>;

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
}

impl Discipline {
    /// Serves the least first. A request is compared when it joins and when it is re-ranked.
    pub fn by(order: impl Fn(&Waiting, &Waiting) -> Ordering + 'static) -> Self {
        Self::By(Rc::new(order))
    }

    #[track_caller]
    pub(super) fn apply(self, units: &Rc<Units>) {
        type Order = Box<dyn Fn(&Waiter<Request>, &Waiter<Request>) -> Ordering>;
        let newest_first = |it: &Waiter<Request>| (it.terms().priority, Reverse(it.place()));
        let (pick, order): (_, Option<Order>) = match self {
            Self::Priority => (Pick::First, None),
            Self::FirstCome => (Pick::First, Some(Box::new(|_, _| Ordering::Equal))),
            Self::LastCome => {
                (Pick::First, Some(Box::new(move |a, b| newest_first(a).cmp(&newest_first(b)))))
            }
            Self::Random => (Pick::Random(None), None),
            Self::FirstFit => (Pick::FirstFit, None),
            Self::By(order) => {
                units.line.instrument().empty_at_end(units, |units| units.line.set_order(None));
                let units = Rc::downgrade(units);
                let by_view = move |a: &_, b: &_| {
                    units.upgrade().map_or(Ordering::Equal, |it| order(&it.view(a), &it.view(b)))
                };
                (Pick::First, Some(Box::new(by_view)))
            }
        };
        units.pick.set(pick);
        units.line.set_order(order);
        units.refresh(None);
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
        })
    }
}

/// Where in its ordered line a resource looks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pick {
    First,
    FirstFit,
    /// With the one that was drawn, which stays next until it fits.
    Random(Option<WaitId>),
}

impl Units {
    /// The request to serve next. Only first-fit promises that it fits.
    pub(super) fn next_in_turn(&self) -> Option<WaitId> {
        let first = self.line.nth(0)?;
        let terms = |id| self.line.get(id).map(|waiter| waiter.terms());
        let Terms { priority: best, units: enough, .. } = terms(first)?;
        match self.pick.get() {
            Pick::First => Some(first),
            Pick::FirstFit => {
                // A later priority can evict less, so the room shrinks along the line.
                let mut room = self.room(best, enough);
                loop {
                    let id = self.line.first_within(room)?;
                    let terms = terms(id)?;
                    room = self.room(terms.priority, enough);
                    if terms.units <= room {
                        return Some(id);
                    }
                }
            }
            Pick::Random(Some(id)) if self.line.contains(id) && terms(id)?.priority == best => {
                Some(id)
            }
            // The draw waits until it matters, so that all who have come by then take part.
            Pick::Random(_) if self.room(best, 1) == 0 => None,
            Pick::Random(_) => {
                let rest = self.line.partition_point(|waiter| waiter.terms().priority == best);
                let count = rest.and_then(|id| self.line.rank(id)).unwrap_or(self.line.len());
                let drawn = self.line.nth(self.random_below(count));
                self.pick.set(Pick::Random(drawn));
                drawn
            }
        }
    }
}
