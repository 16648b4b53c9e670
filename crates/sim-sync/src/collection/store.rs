//! The items of a collection. Every entry and exit goes through here, so none escapes the
//! capacity, the spans or the listeners.

use std::cell::{Cell, OnceCell};
use std::cmp::Ordering;
use std::panic::Location;
use std::rc::Rc;

use sim_core::spans::{Outcome, Shape, SpanId};
use sim_core::{Guarded, Instrument, InstrumentId, Key, Place, Sequence, Terms, WaitId, WaitList};

use super::waits::Taker;
use super::{CapacityExceeded, Change, Ticket};
use crate::item::ItemTerms;

type Order<T> = Box<dyn Fn(&T, &T) -> Ordering>;
type Listener<T> = Box<dyn FnMut(Change, &T)>;
pub(super) type Items<T> = Sequence<Entry<T>>;

pub(super) struct Entry<T> {
    pub(super) item: T,
    pub(super) priority: i32,
    pub(super) since: f64,
    place: Place,
    stay: SpanId,
    /// The wait that ends when the item leaves.
    joiner: Option<WaitId>,
    /// The wait that the item is set aside for. It is out of line meanwhile.
    pub(super) taker: Option<WaitId>,
}

pub(super) struct Store<T> {
    pub(super) instrument: Instrument,
    pub(super) items: Guarded<Items<T>>,
    /// How many items are here, in line or set aside.
    pub(super) len: Cell<usize>,
    order: Guarded<Option<Order<T>>>,
    /// The order may depend on more than the items, so it is asked again at each choice.
    pub(super) order_may_change: Cell<bool>,
    pub(super) capacity: Cell<Option<usize>>,
    pub(super) listeners: Guarded<Vec<Listener<T>>>,
    // Many collections are never waited on, and then have no lines to report.
    pub(super) takers: OnceCell<Rc<WaitList<Taker<T>>>>,
    pub(super) joiners: OnceCell<Rc<WaitList<()>>>,
}

impl<T> Store<T> {
    #[track_caller]
    pub(super) fn new(name: &str, kind: &'static str, order: Option<Order<T>>) -> Rc<Self>
    where
        T: 'static,
    {
        let store = Rc::new(Self {
            instrument: Instrument::new(name, kind, Shape::Store),
            items: Guarded::default(),
            len: Cell::new(0),
            order: Guarded::new(order),
            order_may_change: Cell::new(false),
            capacity: Cell::new(None),
            listeners: Guarded::default(),
            takers: OnceCell::new(),
            joiners: OnceCell::new(),
        });
        store.instrument.empty_at_end(&store, |store| {
            drop((store.items.take(), store.order.take(), store.listeners.take()));
        });
        store
    }

    /// Ends the run if a listener or comparator of this collection is running.
    #[track_caller]
    pub(super) fn check_quiet(&self) {
        drop((self.listeners.write(), self.items.write()));
    }

    pub(super) fn ticket(&self, key: Key) -> Ticket {
        Ticket { key, place: self.items.read()[key].place, run: self.instrument.run().id() }
    }

    /// The item's key, if it is here, in line or set aside.
    pub(super) fn stored_key(&self, ticket: Ticket) -> Option<Key> {
        let is_here = self.items.read().get(ticket.key).is_some();
        (is_here && self.ticket(ticket.key) == ticket).then_some(ticket.key)
    }

    /// The item's key, if it is in line.
    pub(super) fn key(&self, ticket: Ticket) -> Option<Key> {
        self.stored_key(ticket).filter(|&key| self.items.read().is_linked(key))
    }

    pub(super) fn add(
        &self,
        item: T,
        terms: ItemTerms,
        location: &'static Location<'static>,
        joiner: Option<WaitId>,
    ) -> Result<Ticket, CapacityExceeded<T>> {
        let (run, mut items) = (self.instrument.run(), self.items.write());
        if let Some(capacity) = self.capacity.get().filter(|&capacity| self.len.get() >= capacity) {
            let mut request = Terms::at(location);
            request.class = terms.class;
            self.instrument.report_request(&request, Outcome::Balked);
            return Err(CapacityExceeded { item, len: capacity + 1, capacity });
        }
        let (priority, since, place) =
            (terms.priority, terms.since.unwrap_or(run.now()), run.next_place());
        let stay = self.instrument.open_stay(location, None);
        terms.amend(&self.instrument, stay);
        let key = items.store(Entry { item, priority, since, place, stay, joiner, taker: None });
        self.len.update(|len| len + 1);
        self.link(&mut items, key);
        drop(items);
        self.tell(Change::Added, &self.items.read()[key].item);
        self.serve_takers();
        Ok(Ticket { key, place, run: run.id() })
    }

    pub(super) fn link(&self, items: &mut Items<T>, key: Key) {
        items[key].taker = None;
        let by = self.order.read();
        let link = || items.link_sorted(key, |other, new| compare(by.as_ref(), other, new).is_lt());
        if by.is_none() {
            return { link }();
        }
        let ((), reads_clock) = self.instrument.run().reads_clock(link);
        self.order_may_change.update(|may_change| may_change || reads_clock);
    }

    /// Sorts the items again, before a choice or a look, if their order may have changed.
    #[inline]
    #[track_caller]
    pub(super) fn rank_afresh(&self) {
        if self.order_may_change.get() {
            let (items, by) = (self.items.read(), self.order.read());
            let order = |&a: &Key, &b: &Key| compare(by.as_ref(), &items[a], &items[b]);
            let mut keys = Vec::from_iter(items.keys());
            if !keys.is_sorted_by(|a, b| order(a, b).is_le()) {
                keys.sort_by(order);
                drop(items);
                let mut items = self.items.write();
                keys.iter().for_each(|&key| items.unlink(key));
                keys.iter().for_each(|&key| items.link(key, None));
            }
        }
    }

    pub(super) fn rerank(&self, ticket: Ticket, change: impl FnOnce(&mut Entry<T>)) -> bool {
        let Some(key) = self.key(ticket) else { return false };
        let mut items = self.items.write();
        change(&mut items[key]);
        items.unlink(key);
        self.link(&mut items, key);
        true
    }

    pub(super) fn try_take(&self, choose: impl FnOnce(&Items<T>) -> Option<Key>) -> Option<T> {
        let is_awaited = self.takers.get().is_some_and(|takers| !takers.is_empty());
        self.rank_afresh();
        let key = (!is_awaited).then(|| choose(&self.items.read()))??;
        Some(self.take(key, None))
    }

    /// Takes an item. `at_once` is the line of takers, if its taker did not wait.
    pub(super) fn take(&self, key: Key, at_once: Option<InstrumentId>) -> T {
        self.exit(key, Change::Taken, |stay| self.instrument.close_taken(stay, at_once))
    }

    pub(super) fn remove(&self, key: Key) -> T {
        self.exit(key, Change::Removed, |stay| self.instrument.close(stay, Outcome::Done))
    }

    pub(super) fn abandon(&self, key: Key) -> T {
        self.exit(key, Change::Removed, |stay| self.instrument.close(stay, Outcome::Abandoned))
    }

    fn exit(&self, key: Key, change: Change, close: impl FnOnce(SpanId)) -> T {
        let entry = self.items.write().remove(key);
        self.len.update(|len| len - 1);
        close(entry.stay);
        if let (Some(joiners), Some(joiner)) = (self.joiners.get(), entry.joiner) {
            joiners.grant(joiner);
        }
        self.tell(change, &entry.item);
        entry.item
    }

    fn tell(&self, change: Change, item: &T) {
        // A listener that has just panicked is not called again while the process unwinds.
        let mut listeners = self.listeners.write();
        if !listeners.is_empty() && !std::thread::panicking() {
            listeners.iter_mut().for_each(|listener| listener(change, item));
        }
    }
}

fn compare<T>(by: Option<&Order<T>>, a: &Entry<T>, b: &Entry<T>) -> Ordering {
    let by_order = || by.map_or(Ordering::Equal, |by| by(&a.item, &b.item));
    let by_entry =
        || (a.since, a.place).partial_cmp(&(b.since, b.place)).unwrap_or(Ordering::Equal);
    a.priority.cmp(&b.priority).then_with(by_order).then_with(by_entry)
}

/// The least item in line, or the first of equals.
pub(super) fn least_by<T>(
    items: &Items<T>,
    mut order: impl FnMut(&T, &T) -> Ordering,
) -> Option<Key> {
    items.keys().min_by(|&a, &b| order(&items[a].item, &items[b].item))
}

impl<T> Drop for Store<T> {
    fn drop(&mut self) {
        let entries = std::mem::take(self.items.get_mut()).into_values();
        self.instrument.leave(entries.map(|entry| (entry.stay, entry.item)));
    }
}
