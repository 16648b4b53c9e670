//! The line itself, as a primitive sees it.

use std::cell::{Cell, Ref, RefCell, RefMut};
use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::fmt;
use std::rc::Rc;

use super::waiter::Stage;
use crate::spans::{Outcome, SpanId};
use crate::stall::Limits;
use crate::waker::{Token, Wakeup};
use crate::{Guarded, Instrument, Key, Place, ProcessId, Run, Sequence, Terms, WaitId, Waiter};

type Order<R> = Box<dyn Fn(&Waiter<R>, &Waiter<R>) -> Ordering>;

/// A line of waits, each with a request of type `R`. Clones share the line.
///
/// The list keeps the order, wakes the right waker, emits the `wait` spans and shows in listings.
/// A [`Primitive`](crate::Primitive) adds the rule for who is granted what.
///
/// The order is by priority and then by arrival, unless [`set_order`](Self::set_order) gives
/// another. No operation on one wait takes more than logarithmic time.
pub struct WaitList<R>(pub(super) Rc<Shared<R>>);

// In this order, what every wait needs lies in the first three cache lines.
#[repr(C)]
pub(super) struct Shared<R> {
    /// The key under which the run knows this list.
    pub(super) key: usize,
    is_indexed: Cell<bool>,
    /// A newcomer of priority 0 goes last, and needs no index.
    is_plain: Cell<bool>,
    pub(super) role: Role,
    pub(super) line: Guarded<Sequence<Waiter<R>>>,
    pub(super) instrument: Instrument,
    order: Guarded<Option<Order<R>>>,
    /// Each process's waits. Kept only once a long line has been searched by process.
    by_process: RefCell<BTreeMap<(Token, Place), Key>>,
    /// Set if the line waits for units that processes hold.
    pub(super) limits: Cell<Option<Limits>>,
}

/// How a line shows in spans and in the search for a deadlock.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Ordinary,
    Silent,
    OnTheSide,
}

impl<R: 'static> WaitList<R> {
    /// An empty line that reports through `instrument`.
    pub fn new(instrument: Instrument) -> Self {
        Self::register(instrument, Role::Ordinary)
    }

    /// A line whose waits emit no spans, because something else measures them.
    pub fn silent(instrument: Instrument) -> Self {
        Self::register(instrument, Role::Silent)
    }

    /// A line for waits that only watch over another wait, as for an interrupt.
    ///
    /// They emit no spans, and do not save their process from counting as deadlocked.
    pub fn on_the_side(instrument: Instrument) -> Self {
        Self::register(instrument, Role::OnTheSide)
    }

    fn register(instrument: Instrument, role: Role) -> Self {
        Self(Rc::new_cyclic(|weak: &std::rc::Weak<Shared<R>>| {
            let key = instrument.run().0.lists.borrow_mut().add(weak.clone());
            Shared {
                instrument,
                line: Guarded::new(Sequence::weighted(|waiter| waiter.units)),
                order: Guarded::new(None),
                by_process: RefCell::default(),
                is_indexed: Cell::new(false),
                is_plain: Cell::new(true),
                limits: Cell::new(None),
                key,
                role,
            }
        }))
    }
}

impl<R> WaitList<R> {
    /// The instrument that the list reports through.
    #[inline]
    pub fn instrument(&self) -> &Instrument {
        &self.0.instrument
    }

    /// The run that the list belongs to.
    #[inline]
    pub fn run(&self) -> &Run {
        self.0.instrument.run()
    }

    /// How many are in line. A wait that has been granted is not.
    #[inline]
    #[track_caller]
    pub fn len(&self) -> usize {
        self.0.line.read().len()
    }

    /// Whether nobody is in line.
    #[inline]
    #[track_caller]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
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

    /// The first wait that asks for `units` or fewer.
    pub fn first_within(&self, units: usize) -> Option<WaitId> {
        self.pick(|line| line.first_within(units))
    }

    /// The first wait that `is_ahead` refuses. It must accept a front part of the line, no more.
    pub fn partition_point(&self, is_ahead: impl FnMut(&Waiter<R>) -> bool) -> Option<WaitId> {
        self.pick(|line| line.partition_point(is_ahead))
    }

    /// The oldest wait that `process` has in line.
    #[track_caller]
    pub fn find(&self, process: ProcessId) -> Option<WaitId> {
        const INDEX_FROM: usize = 32;
        let process = process.token_in(self.run());
        self.pick(|line| {
            if !self.0.is_indexed.get() && line.len() < INDEX_FROM {
                let own = line.keys().filter(|&key| line[key].wakeup.process == process);
                return own.min_by_key(|&key| line[key].place);
            } else if !self.0.is_indexed.replace(true) {
                self.0.is_plain.set(false);
                line.stored_keys().for_each(|key| self.index(&line[key], Some(key)));
            }
            let by_process = self.0.by_process.borrow();
            let own = by_process.range((process, Place(0))..=(process, Place(u64::MAX)));
            own.map(|(_, &key)| key).find(|&key| line.is_linked(key))
        })
    }

    /// How many are ahead of `id`, if it is in line.
    pub fn rank(&self, id: WaitId) -> Option<usize> {
        let line = self.0.line.read();
        checked(&line, id).filter(|&key| line.is_linked(key)).map(|key| line.rank(key))
    }

    /// Whether `id` is in line.
    pub fn contains(&self, id: WaitId) -> bool {
        let line = self.0.line.read();
        checked(&line, id).is_some_and(|key| line.is_linked(key))
    }

    /// The waits in line, in order. The current one may be granted on the way.
    #[track_caller]
    pub fn ids(&self) -> impl Iterator<Item = WaitId> {
        // `successors` finds each id before it yields the one ahead.
        std::iter::successors(self.nth(0), |&id| self.next(id))
    }

    /// A wait that has not ended, in line or not.
    #[inline]
    #[track_caller]
    pub fn get(&self, id: WaitId) -> Option<Ref<'_, Waiter<R>>> {
        Ref::filter_map(self.0.line.read(), |line| checked(line, id).map(|key| &line[key])).ok()
    }

    /// The request of a wait that has not ended, to change it.
    #[inline]
    #[track_caller]
    pub fn request_mut(&self, id: WaitId) -> Option<RefMut<'_, R>> {
        let line = self.0.line.write();
        RefMut::filter_map(line, |line| checked(line, id).map(|key| &mut line[key].request)).ok()
    }

    /// Takes a wait out of line and wakes it. Returns `false` if it has ended or been granted.
    #[inline]
    #[track_caller]
    pub fn grant(&self, id: WaitId) -> bool {
        let mut line = self.0.line.write();
        let key = checked(&line, id).filter(|&key| !line[key].is_granted());
        key.map(|key| self.grant_key(&mut line, key)).is_some()
    }

    /// Grants from the front of the line for as long as `sets_aside` agrees, and counts them.
    #[inline(always)]
    #[track_caller]
    pub fn grant_while(&self, mut sets_aside: impl FnMut(&mut Waiter<R>) -> bool) -> usize {
        let mut line = self.0.line.write();
        let mut granted = 0;
        while let Some(key) = line.first().filter(|&key| sets_aside(&mut line[key])) {
            self.grant_key(&mut line, key);
            granted += 1;
        }
        granted
    }

    /// Puts a granted wait back in its place, because what was set aside for it is gone.
    pub fn revoke(&self, id: WaitId) {
        let mut line = self.0.line.write();
        if let Some(key) = checked(&line, id).filter(|&key| line[key].stage == Stage::Granted) {
            line[key].stage = Stage::Waiting;
            self.link(&mut line, key);
        }
    }

    /// Takes a wait out of line without waking it, and ends its span with `outcome`.
    ///
    /// It can still be granted later.
    #[track_caller]
    pub fn detach(&self, id: WaitId, outcome: Outcome) {
        let mut line = self.0.line.write();
        let Some(key) = checked(&line, id) else { return };
        line.unlink(key);
        let span = std::mem::take(&mut line[key].span);
        drop(line);
        self.instrument().close(span, outcome);
    }

    /// Gives a wait in line a new priority, and the place that follows from it and its arrival.
    #[track_caller]
    pub fn set_priority(&self, id: WaitId, priority: i32) {
        if self.contains(id) {
            let mut line = self.0.line.write();
            line.unlink(id.key);
            line[id.key].priority = priority;
            self.link(&mut line, id.key);
        }
    }

    /// Orders the line by `order`, least first, and then by arrival. `None` restores the default.
    #[track_caller]
    pub fn set_order(&self, order: Option<Order<R>>) {
        let mut line = self.0.line.write();
        self.0.is_plain.update(|is_plain| is_plain && order.is_none());
        *self.0.order.write() = order;
        let keys: Vec<Key> = line.keys().collect();
        keys.iter().for_each(|&key| line.unlink(key));
        keys.iter().for_each(|&key| self.link(&mut line, key));
    }

    /// Adds a wait, at `place` or as the newest.
    #[inline(always)]
    pub(super) fn join(&self, request: R, terms: &Terms, place: Option<Place>) -> WaitId {
        let run = self.run();
        let goes_last = place.is_none() && terms.priority == 0 && self.0.is_plain.get();
        let place = place.unwrap_or_else(|| run.next_place());
        let mut line = self.0.line.write();
        let key = line.store_with(|| Waiter {
            request,
            units: terms.units,
            priority: terms.priority,
            class: terms.class,
            location: terms.location,
            place,
            since: run.now(),
            wakeup: Wakeup::of(run.0.process.get()),
            span: SpanId::NONE,
            stage: Stage::Joining,
        });
        if goes_last {
            line.link(key, None);
        } else {
            self.link(&mut line, key);
            self.index(&line[key], Some(key));
        }
        WaitId { key, place }
    }

    /// Adds a wait to the index by process, or with `None` takes it out.
    #[inline(always)]
    pub(super) fn index(&self, waiter: &Waiter<R>, key: Option<Key>) {
        if self.0.is_indexed.get() {
            update(&self.0.by_process, (waiter.wakeup.process, waiter.place), key);
        }
    }

    /// Removes a wait that has ended.
    pub(super) fn remove(&self, key: Key) -> Waiter<R> {
        let mut line = self.0.line.write();
        self.index(&line[key], None);
        line.remove(key)
    }

    #[cold]
    #[inline(never)]
    fn link(&self, line: &mut Sequence<Waiter<R>>, key: Key) {
        self.0.is_plain.update(|is_plain| is_plain && line[key].priority <= 0);
        let order = self.0.order.read();
        line.link_sorted(key, |other, new| match &*order {
            None => other.turn() <= new.turn(),
            Some(order) => order(other, new).then(other.place.cmp(&new.place)).is_le(),
        });
    }

    #[inline(always)]
    fn grant_key(&self, line: &mut Sequence<Waiter<R>>, key: Key) {
        let waiter = &mut line[key];
        if waiter.stage == Stage::Joining {
            waiter.stage = Stage::GrantedAtOnce;
        } else {
            waiter.stage = Stage::Granted;
            waiter.wakeup.wake(self.run());
        }
        line.unlink(key);
    }

    #[inline]
    #[track_caller]
    fn pick(&self, choose: impl FnOnce(&Sequence<Waiter<R>>) -> Option<Key>) -> Option<WaitId> {
        let line = self.0.line.read();
        choose(&line).map(|key| WaitId { key, place: line[key].place })
    }
}

#[cold]
#[inline(never)]
fn update(index: &RefCell<BTreeMap<(Token, Place), Key>>, entry: (Token, Place), key: Option<Key>) {
    match key {
        Some(key) => index.borrow_mut().insert(entry, key),
        None => index.borrow_mut().remove(&entry),
    };
}

#[inline]
fn checked<R>(line: &Sequence<Waiter<R>>, id: WaitId) -> Option<Key> {
    line.get(id.key).filter(|waiter| waiter.place == id.place).map(|_| id.key)
}

impl<R> Waiter<R> {
    /// The process that waits in `run`. A wait that is polled outside any has an id of nobody's.
    pub fn process(&self, run: &Run) -> ProcessId {
        ProcessId::new(run, self.wakeup.process)
    }
}

impl Run {
    /// A place behind every wait so far.
    #[inline]
    pub fn next_place(&self) -> Place {
        Place(self.0.arrivals.replace(self.0.arrivals.get() + 1))
    }
}

impl<R> Clone for WaitList<R> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<R> Drop for Shared<R> {
    fn drop(&mut self) {
        self.instrument.run().0.lists.borrow_mut().remove(self.key);
    }
}

impl<R> fmt::Debug for WaitList<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.instrument().fmt(f)
    }
}
