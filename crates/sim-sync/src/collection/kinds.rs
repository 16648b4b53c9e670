//! What a queue and a list do not share.

use std::cmp::Ordering;
use std::marker::PhantomData;

use super::store::{Store, least_by};
use super::{CapacityExceeded, Collection, Take, Ticket};
use crate::NewItem;

/// Marks a [`Queue`].
///
#[doc = example!(
    "let jobs: Collection<_, Ranked> = Queue::new(\"jobs\");"
    "jobs.add(\"routine\").unwrap();"
    "jobs.add_with_priority(\"urgent\", -1).unwrap();"
    "assert_eq!(jobs.to_vec(), [\"urgent\", \"routine\"]);"
)]
#[derive(Debug)]
pub enum Ranked {}

/// Marks a [`List`].
///
#[doc = example!(
    "let jobs: Collection<_, InOrder> = List::new(\"jobs\");"
    "jobs.add(9).unwrap();"
    "jobs.add(1).unwrap();"
    "assert_eq!(jobs.to_vec(), [9, 1]);"
)]
#[derive(Debug)]
pub enum InOrder {}

/// Items in order of priority, then of a comparator if there is one, then of entry.
///
#[doc = example!(
    "let triage = Queue::by(\"triage\", |a: &(u8, &str), b| a.0.cmp(&b.0));"
    "triage.add((3, \"sprain\")).unwrap();"
    "let cough = triage.add((3, \"cough\")).unwrap();"
    "triage.update(cough, |patient| patient.0 = 1);"
    "assert_eq!(triage.take().await, (1, \"cough\"));"
)]
pub type Queue<T> = Collection<T, Ranked>;

/// Items in order of entry, to be searched and picked from by any rule.
///
#[doc = example!(
    "let jobs = List::new(\"jobs\");"
    "for minutes in [30, 10, 20] {"
    "    jobs.add(minutes).unwrap();"
    "}"
    "assert_eq!(jobs.take_min_by(|a, b| a.cmp(b)), Some(10));"
    "assert_eq!(jobs.to_vec(), [30, 20]);"
)]
pub type List<T> = Collection<T, InOrder>;

impl<T: 'static> Queue<T> {
    /// An empty queue, ranked by priority and then by entry.
    #[track_caller]
    pub fn new(name: impl AsRef<str>) -> Self {
        Self(Store::new(name.as_ref(), "Queue", None), PhantomData)
    }

    /// An empty queue that puts the least first. Chain comparisons with [`Ordering::then`].
    ///
    /// An order that reads the clock or captures a value is asked about every item at each choice.
    /// One that only compares the two items is asked as an item enters or is updated, and takes
    /// logarithmic time.
    #[track_caller]
    pub fn by<F: Fn(&T, &T) -> Ordering + 'static>(name: impl AsRef<str>, order: F) -> Self {
        let store = Store::new(name.as_ref(), "Queue", Some(Box::new(order)));
        store.order_may_change.set(size_of::<F>() > 0);
        Self(store, PhantomData)
    }

    /// As [`add`](Collection::add), which uses priority 0. A smaller priority goes first.
    #[track_caller]
    pub fn add_with_priority(&self, item: T, priority: i32) -> Result<Ticket, CapacityExceeded<T>> {
        self.item(item).priority(priority).add()
    }

    /// Gives an item a new priority, if it is still here. It keeps its entry time.
    #[track_caller]
    pub fn set_priority(&self, ticket: Ticket, priority: i32) -> bool {
        self.changing().rerank(ticket, |entry| entry.priority = priority)
    }
}

impl<T> NewItem<'_, Queue<T>, T> {
    /// Ranks it in its queue: a smaller priority goes first. The default is 0.
    pub fn priority(mut self, priority: i32) -> Self {
        self.terms.priority = priority;
        self
    }
}

impl<T: 'static> List<T> {
    /// An empty list.
    #[track_caller]
    pub fn new(name: impl AsRef<str>) -> Self {
        Self(Store::new(name.as_ref(), "List", None), PhantomData)
    }

    /// Takes the least item, or the first of equals, unless someone is waiting for an item.
    #[track_caller]
    pub fn take_min_by(&self, order: impl FnMut(&T, &T) -> Ordering) -> Option<T> {
        self.changing().try_take(|items| least_by(items, order))
    }

    /// Waits until there is an item, and takes the least of those that are there then.
    ///
    /// # Cancel safety
    ///
    /// As for [`take`](Collection::take).
    #[track_caller]
    pub fn take_best(&self, order: impl FnMut(&T, &T) -> Ordering + 'static) -> Take<'_, T> {
        Take::new(self.changing(), Some(Box::new(order)))
    }
}
