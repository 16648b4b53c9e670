//! Collections that measure their length and how long items stay.

mod kinds;
mod store;
mod waits;

use std::fmt::{self, Debug};
use std::marker::PhantomData;
use std::panic::Location;
use std::rc::Rc;

pub use kinds::{InOrder, List, Queue, Ranked};
use serde_json::{Value, json};
use sim_core::spans::Level;
use sim_core::{Draw, Instrument, Instrumented, Key, Place, misuse};
use store::Store;
pub use waits::{Join, Take};

use crate::item::{ItemTerms, NewItem, item_options};

/// Names one item in one collection, until the item leaves.
///
#[doc = example!(
    "let jobs = List::new(\"jobs\");"
    "let ticket = jobs.add(\"paint\").unwrap();"
    "assert_eq!((jobs.remove(ticket), jobs.remove(ticket)), (Some(\"paint\"), None));"
)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ticket {
    key: Key,
    place: Place,
    run: u64,
}

/// The error of adding to a full collection or blocking queue, or of a capacity below its length.
///
#[doc = example!(
    "let shelf = List::new(\"shelf\");"
    "shelf.set_capacity(1).unwrap();"
    "shelf.add(\"jar\").unwrap();"
    "assert_eq!(shelf.add(\"tin\").unwrap_err().item, \"tin\");"
)]
#[derive(Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("{len} items would exceed the capacity of {capacity}")]
pub struct CapacityExceeded<T = ()> {
    /// The item that was refused.
    pub item: T,
    /// The length that there would have been.
    pub len: usize,
    /// The capacity that there would have been.
    pub capacity: usize,
}

impl<T> Debug for CapacityExceeded<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// What a listener is told about an item.
///
#[doc = example!(
    "let (jobs, latest) = (List::new(\"jobs\"), std::rc::Rc::new(std::cell::Cell::new(None)));"
    "let heard = latest.clone();"
    "jobs.on_change(move |change, _| heard.set(Some(change)));"
    "jobs.add(\"paint\").unwrap();"
    "assert_eq!(latest.get(), Some(Change::Added));"
)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// It has entered.
    Added,
    /// It has been taken, alone or in a batch.
    Taken,
    /// It has been removed, or its process has given up.
    Removed,
}

/// What a [`Queue`] and a [`List`] have in common.
///
/// Processes that wait for items are served first come, first served, and are measured under
/// `NAME.takers`. An item that is set aside for one who has been woken still counts in the length,
/// but can no longer be found or removed.
///
#[doc = example!(
    "let jobs = List::new(\"jobs\");"
    "jobs.add(\"paint\").unwrap();"
    "assert_eq!((jobs.take().await, jobs.len()), (\"paint\", 0));"
)]
pub struct Collection<T, Kind>(Rc<Store<T>>, PhantomData<Kind>);

impl<T: 'static, Kind> NewItem<'_, Collection<T, Kind>, T> {
    /// As [`Collection::add`].
    #[track_caller]
    pub fn add(self) -> Result<Ticket, CapacityExceeded<T>> {
        self.store.changing().add(self.item, self.terms, Location::caller(), None)
    }
}

impl<T: 'static, Kind> Collection<T, Kind> {
    item_options!();

    /// Adds an item, unless the collection is full, which counts as `balked`.
    #[track_caller]
    pub fn add(&self, item: T) -> Result<Ticket, CapacityExceeded<T>> {
        self.changing().add(item, ItemTerms::default(), Location::caller(), None)
    }

    /// Adds an item, and waits until it has been taken or removed.
    ///
    /// # Cancel safety
    ///
    /// The item leaves the collection and is dropped, and its stay counts as abandoned.
    #[track_caller]
    pub fn join(&self, item: T) -> Join<'_, T, Kind> {
        Join::new(&self.0, item)
    }

    /// Waits for the first item.
    ///
    /// # Cancel safety
    ///
    /// No item is lost: one that was set aside goes back in its place. The place in line is lost.
    #[track_caller]
    pub fn take(&self) -> Take<'_, T> {
        Take::new(self.changing(), None)
    }

    /// Takes the first item, unless there is none or someone is waiting for it.
    #[track_caller]
    pub fn try_take(&self) -> Option<T> {
        self.changing().try_take(|items| items.first())
    }

    /// Waits for `size` items, or for `limit` from this call, and takes up to `size`.
    ///
    /// The limit may be infinite. Items stay in the collection meanwhile. A batch whose time runs
    /// out behind another taker is empty, since the items are the other's. A size of 0 is misuse.
    ///
    /// # Cancel safety
    ///
    /// As for [`take`](Self::take).
    #[track_caller]
    pub fn batch<D: Draw>(
        &self,
        size: usize,
        limit: D,
    ) -> impl Future<Output = Vec<T>> + use<'_, T, Kind, D> {
        if size == 0 {
            misuse(format_args!("{self:?} was asked for a batch of 0; ask for at least 1"));
        }
        waits::batch(self.changing(), size, limit)
    }

    /// Removes the item with this ticket, if it is still here.
    #[track_caller]
    pub fn remove(&self, ticket: Ticket) -> Option<T> {
        let store = self.changing();
        store.key(ticket).map(|key| store.remove(key))
    }

    /// Removes every item that `unwanted` accepts, and returns them in order.
    #[track_caller]
    pub fn remove_where(&self, mut unwanted: impl FnMut(&T) -> bool) -> Vec<T> {
        let store = self.changing();
        let items = self.in_order().items.read();
        let chosen = items.keys().filter(|&key| unwanted(&items[key].item));
        let tickets: Vec<Ticket> = chosen.map(|key| store.ticket(key)).collect();
        drop(items);
        tickets.into_iter().filter_map(|ticket| self.remove(ticket)).collect()
    }

    /// The ticket of the first item that `wanted` accepts.
    #[track_caller]
    pub fn find(&self, mut wanted: impl FnMut(&T) -> bool) -> Option<Ticket> {
        let items = self.in_order().items.read();
        items.keys().find(|&key| wanted(&items[key].item)).map(|key| self.0.ticket(key))
    }

    /// The ticket of the item at `index`, from 0.
    #[track_caller]
    pub fn ticket(&self, index: usize) -> Option<Ticket> {
        self.in_order().items.read().nth(index).map(|key| self.0.ticket(key))
    }

    /// How many items are ahead of this one, if it is still here.
    #[track_caller]
    pub fn position(&self, ticket: Ticket) -> Option<usize> {
        self.in_order().key(ticket).map(|key| self.0.items.read().rank(key))
    }

    /// Whether the item with this ticket is still here.
    #[track_caller]
    pub fn contains(&self, ticket: Ticket) -> bool {
        self.reading().key(ticket).is_some()
    }

    /// Shows an item to `look`, if it is still here.
    #[track_caller]
    pub fn peek<R>(&self, ticket: Ticket, look: impl FnOnce(&T) -> R) -> Option<R> {
        self.reading().key(ticket).map(|key| look(&self.0.items.read()[key].item))
    }

    /// Changes an item and ranks it anew, if it is still here. It keeps its entry time.
    #[track_caller]
    pub fn update(&self, ticket: Ticket, change: impl FnOnce(&mut T)) -> bool {
        self.changing().rerank(ticket, |entry| change(&mut entry.item))
    }

    /// A copy of the item at `index`, from 0.
    #[track_caller]
    pub fn get(&self, index: usize) -> Option<T>
    where
        T: Clone,
    {
        self.peek(self.ticket(index)?, T::clone)
    }

    /// Copies of the items, in the order in which they would be taken.
    #[track_caller]
    pub fn to_vec(&self) -> Vec<T>
    where
        T: Clone,
    {
        let items = self.in_order().items.read();
        items.keys().map(|key| items[key].item.clone()).collect()
    }

    /// The number of items.
    #[track_caller]
    pub fn len(&self) -> usize {
        self.reading().len.get()
    }

    /// Whether there is no item.
    #[track_caller]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The most items that it holds, if there is a limit.
    pub fn capacity(&self) -> Option<usize> {
        self.0.capacity.get()
    }

    /// Limits the number of items. Fails, and changes nothing, if there are more already.
    #[track_caller]
    pub fn set_capacity(&self, capacity: usize) -> Result<(), CapacityExceeded> {
        let (store, len) = (self.changing(), self.len());
        if len > capacity {
            return Err(CapacityExceeded { item: (), len, capacity });
        }
        store.capacity.set(Some(capacity));
        store.instrument.set_level(Level::Capacity, capacity as f64);
        Ok(())
    }

    /// Calls `listener` after every change. It may read the collection, but not change it.
    #[track_caller]
    pub fn on_change(&self, listener: impl FnMut(Change, &T) + 'static) {
        self.changing().listeners.write().push(Box::new(listener));
    }

    /// The collection as JSON: `name`, `time`, `length`, `capacity`, and its `items` in order,
    /// each with its `Debug` text as `item`, the time `entered` and its `priority`.
    #[track_caller]
    pub fn info(&self) -> Value
    where
        T: Debug,
    {
        let items = self.in_order().items.read();
        let entries = items.keys().map(|key| &items[key]).map(|entry| {
            let item = format!("{:?}", entry.item);
            json!({ "item": item, "entered": entry.since, "priority": entry.priority })
        });
        json!({
            "name": self.instrument().name(),
            "time": self.instrument().run().now(),
            "length": self.len(),
            "capacity": self.capacity(),
            "items": entries.collect::<Value>(),
        })
    }

    #[track_caller]
    fn changing(&self) -> &Store<T> {
        self.0.instrument.check();
        self.0.check_quiet();
        &self.0
    }

    #[track_caller]
    fn in_order(&self) -> &Store<T> {
        self.reading().rank_afresh();
        &self.0
    }

    #[track_caller]
    fn reading(&self) -> &Store<T> {
        self.0.instrument.check_read();
        // Tried here, so that an error from a callback names the model's call.
        drop(self.0.items.read());
        &self.0
    }
}

impl<T, Kind> Clone for Collection<T, Kind> {
    fn clone(&self) -> Self {
        Self(self.0.clone(), PhantomData)
    }
}

impl<T, Kind> Instrumented for Collection<T, Kind> {
    fn instrument(&self) -> &Instrument {
        &self.0.instrument
    }
}

impl<T, Kind> Debug for Collection<T, Kind> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.instrument().fmt(f)
    }
}
