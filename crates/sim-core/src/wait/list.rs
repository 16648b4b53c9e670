//! The line itself, as a primitive sees it.

use std::cell::{Cell, Ref, RefCell, RefMut};
use std::cmp::Ordering;
use std::fmt;

use super::extras::Extras;
use crate::{Guarded, Instrument, Key, Place, ProcessId, Run, Sequence, WaitId, Waiter};

type Order<R> = Box<dyn Fn(&Waiter<R>, &Waiter<R>) -> Ordering>;

/// A line of waits, each with a request of type `R`.
///
/// The list keeps the order, wakes the right waker, emits the `wait` spans and shows in listings.
/// A [`Primitive`](crate::Primitive) adds the rule for who is granted what.
///
/// The order is by priority and then by arrival, unless [`set_order`](Self::set_order) gives
/// another. No operation on one wait takes more than logarithmic time.
///
/// ```
/// # use sim_core::*;
/// # struct Gate(std::rc::Rc<WaitList<&'static str>>);
/// # impl Primitive for &Gate {
/// #     type Request = &'static str;
/// #     type Output = &'static str;
/// #     fn list(&self) -> &WaitList<&'static str> { &self.0 }
/// #     fn review(&self) {}
/// #     fn take(&self, waiter: Waiter<&'static str>) -> &'static str { waiter.request }
/// # }
/// # Executor::new(Settings::default(), async {
/// # let line = WaitList::new(Instrument::new("gate", "Gate", spans::Shape::Line));
/// # let gate = Gate(line.clone());
/// // `gate` is a `Primitive` on `line` that grants nothing by itself.
/// schedule(5.0, move || drop(line.grant_while(|_| true)));
/// assert_eq!((Wait::new(&gate, "Ada").await, now()), ("Ada", 5.0));
/// # })?.finish()?;
/// # Ok::<(), RunError>(())
/// ```
// In this order, what every wait needs lies side by side.
#[repr(C)]
pub struct WaitList<R> {
    pub(super) line: Guarded<Sequence<Waiter<R>>>,
    /// The key under which the run knows this list.
    pub(super) key: u32,
    /// A newcomer of priority 0 goes last, and needs no index.
    pub(super) can_append: Cell<bool>,
    /// Some subscriber is told of its waits.
    pub(super) emits: bool,
    pub(super) role: Role,
    pub(super) instrument: Instrument,
    pub(super) order: Guarded<Option<Order<R>>>,
    pub(super) extras: RefCell<Extras>,
}

/// How a line shows in spans and in the search for a deadlock.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Ordinary,
    Silent,
    OnTheSide,
}

impl<R> WaitList<R> {
    /// The instrument that the list reports through.
    #[inline]
    pub fn instrument(&self) -> &Instrument {
        &self.instrument
    }

    /// The run that the list belongs to.
    #[inline]
    pub fn run(&self) -> &Run {
        self.instrument.run()
    }

    /// How many are in line. A wait that has been granted is not.
    #[inline]
    #[track_caller]
    pub fn len(&self) -> usize {
        self.line.read().len()
    }

    /// Whether nobody is in line.
    #[inline]
    #[track_caller]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The first in line.
    #[inline]
    #[track_caller]
    pub fn first(&self) -> Option<WaitId> {
        self.pick(Sequence::first)
    }

    /// The wait at `rank`, from 0.
    #[inline]
    #[track_caller]
    pub fn nth(&self, rank: usize) -> Option<WaitId> {
        self.pick(|line| line.nth(rank))
    }

    /// The wait behind `id`, if that is in line.
    #[inline]
    pub fn next(&self, id: WaitId) -> Option<WaitId> {
        self.pick(|line| line.next(checked(line, id)?))
    }

    /// The first wait that asks for `units` or fewer, and is not skipped.
    pub fn first_within(&self, units: usize) -> Option<WaitId> {
        self.pick(|line| line.first_within(units.min(usize::MAX - 1)))
    }

    /// Whether [`first_within`](Self::first_within) passes over a wait.
    #[inline]
    pub fn is_skipped(&self, id: WaitId) -> bool {
        self.get(id).is_some_and(|waiter| waiter.is_skipped)
    }

    /// Sets whether [`first_within`](Self::first_within) passes over a wait.
    pub fn set_skipped(&self, id: WaitId, is_skipped: bool) {
        let mut line = self.line.write();
        let Some(key) = checked(&line, id).filter(|&it| line[it].is_skipped != is_skipped) else {
            return;
        };
        let (was_in_line, next) = (line.is_linked(key), line.next(key));
        line.unlink(key);
        line[key].is_skipped = is_skipped;
        if was_in_line {
            line.link(key, next);
        }
    }

    /// The waits that have been granted, and have yet to take their grants. The newest is first.
    pub fn granted(&self) -> Vec<WaitId> {
        let line = self.line.read();
        let granted = line.stored_keys().filter(|&key| line[key].is_granted());
        let mut ids: Vec<_> = granted.map(|key| WaitId { key, place: line[key].place }).collect();
        ids.sort_by_key(|id| std::cmp::Reverse(id.place));
        ids
    }

    /// The first wait that `is_ahead` refuses. It must accept a front part of the line, no more.
    pub fn partition_point(&self, is_ahead: impl FnMut(&Waiter<R>) -> bool) -> Option<WaitId> {
        self.pick(|line| line.partition_point(is_ahead))
    }

    /// How many are ahead of `id`, if it is in line.
    pub fn rank(&self, id: WaitId) -> Option<usize> {
        let line = self.line.read();
        checked(&line, id).filter(|&key| line.is_linked(key)).map(|key| line.rank(key))
    }

    /// Whether `id` is in line.
    #[inline]
    pub fn contains(&self, id: WaitId) -> bool {
        self.get_in_line(id).is_some()
    }

    /// The waits in line, in order. The current one may be granted on the way.
    #[track_caller]
    pub fn ids(&self) -> impl Iterator<Item = WaitId> {
        // `successors` finds each id before it yields the one ahead.
        std::iter::successors(self.first(), |&id| self.next(id))
    }

    /// Visits the waits in line, in order, until `visit` gives something. It may only look at the list.
    #[inline(always)]
    #[track_caller]
    pub fn find_map<T>(&self, mut visit: impl FnMut(WaitId, &Waiter<R>) -> Option<T>) -> Option<T> {
        let line = self.line.read();
        let mut next = line.first();
        while let Some(key) = next {
            let waiter = &line[key];
            next = line.next(key);
            if let Some(found) = visit(WaitId { key, place: waiter.place }, waiter) {
                return Some(found);
            }
        }
        None
    }

    /// A wait that has not ended, in line or not.
    #[inline]
    #[track_caller]
    pub fn get(&self, id: WaitId) -> Option<Ref<'_, Waiter<R>>> {
        Ref::filter_map(self.line.read(), |line| checked(line, id).map(|key| &line[key])).ok()
    }

    /// The same, if it is in line.
    #[inline]
    #[track_caller]
    pub fn get_in_line(&self, id: WaitId) -> Option<Ref<'_, Waiter<R>>> {
        let in_line = |line: &Sequence<_>| checked(line, id).filter(|&key| line.is_linked(key));
        Ref::filter_map(self.line.read(), |line| in_line(line).map(|key| &line[key])).ok()
    }

    /// The request of a wait that has not ended, to change it.
    #[inline]
    #[track_caller]
    pub fn request_mut(&self, id: WaitId) -> Option<RefMut<'_, R>> {
        let line = self.line.write();
        RefMut::filter_map(line, |line| checked(line, id).map(|key| &mut line[key].request)).ok()
    }

    /// Gives a wait in line a new priority, and the place that follows from it and its arrival.
    #[track_caller]
    pub fn set_priority(&self, id: WaitId, priority: i32) {
        if self.contains(id) {
            let mut line = self.line.write();
            line.unlink(id.key);
            line[id.key].priority = priority;
            self.link(&mut line, id.key);
        }
    }

    /// Orders the line by `order`, least first, and then by arrival. `None` restores the default.
    #[track_caller]
    pub fn set_order(&self, order: Option<Order<R>>) {
        let mut line = self.line.write();
        self.can_append.update(|can_append| can_append && order.is_none());
        *self.order.write() = order;
        let keys: Vec<Key> = line.keys().collect();
        keys.iter().for_each(|&key| line.unlink(key));
        keys.iter().for_each(|&key| self.link(&mut line, key));
    }

    #[inline]
    #[track_caller]
    pub(super) fn pick(
        &self,
        choose: impl FnOnce(&Sequence<Waiter<R>>) -> Option<Key>,
    ) -> Option<WaitId> {
        let line = self.line.read();
        choose(&line).map(|key| WaitId { key, place: line[key].place })
    }
}

#[inline]
pub(super) fn checked<R>(line: &Sequence<Waiter<R>>, id: WaitId) -> Option<Key> {
    line.get(id.key).filter(|waiter| waiter.place == id.place).map(|_| id.key)
}

impl<R> Waiter<R> {
    /// The process that waits in `run`. A wait that is polled outside any has an id of nobody's.
    #[inline]
    pub fn process(&self, run: &Run) -> ProcessId {
        ProcessId::new(run, self.process)
    }
}

impl Run {
    /// A place behind every wait so far.
    #[inline]
    pub fn next_place(&self) -> Place {
        self.0.last_place.update(|last| Place(last.0.saturating_add(1)));
        self.0.last_place.get()
    }
}

impl<R> fmt::Debug for WaitList<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.instrument().fmt(f)
    }
}
