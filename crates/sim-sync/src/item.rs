//! An item with options, on its way into a collection or a blocking queue.

use sim_core::spans::{Shape, SpanId};
use sim_core::{Instrument, InstrumentId, Instrumented};

/// How an item is ranked and measured.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct ItemTerms {
    pub(crate) priority: i32,
    pub(crate) class: Option<InstrumentId>,
    pub(crate) since: Option<f64>,
}

impl ItemTerms {
    #[track_caller]
    pub(crate) fn set_class(&mut self, store: &Instrument, class: &str) {
        self.class = store.class_id(class, Shape::Store);
    }

    #[track_caller]
    pub(crate) fn set_since(&mut self, store: &Instrument, time: f64) {
        store.check_since(time);
        self.since = Some(time);
    }

    /// Gives them to the item's stay, which has just opened.
    #[inline]
    pub(crate) fn amend(self, store: &Instrument, stay: SpanId) {
        if self.class.is_some() || self.since.is_some() {
            store.amend_stay(stay, self.class, self.since);
        }
    }
}

/// An item that has yet to enter, from [`Collection::item`](crate::Collection::item) or
/// [`BlockingQueue::item`](crate::BlockingQueue::item).
///
#[doc = example!(
    "let list = Queue::new(\"list\");"
    "list.add(\"new\").unwrap();"
    "list.item(\"old\").class(\"hip\").since(-30.0).add().unwrap();"
    "assert_eq!(list.to_vec(), [\"old\", \"new\"]);"
)]
#[derive(Debug)]
#[must_use = "an item enters only with `add` or `send`"]
pub struct NewItem<'a, Store, T> {
    pub(crate) store: &'a Store,
    pub(crate) item: T,
    pub(crate) terms: ItemTerms,
}

impl<'a, Store: Instrumented, T> NewItem<'a, Store, T> {
    pub(crate) fn new(store: &'a Store, item: T) -> Self {
        Self { store, item, terms: ItemTerms::default() }
    }

    /// Measures its stay under `NAME.CLASS` too.
    #[track_caller]
    pub fn class(mut self, class: impl AsRef<str>) -> Self {
        self.terms.set_class(self.store.instrument(), class.as_ref());
        self
    }

    /// Has its stay count as begun at `time`, which may be before the run began. In a `Queue` or a
    /// `List` it stands as if it had come then.
    #[track_caller]
    pub fn since(mut self, time: f64) -> Self {
        self.terms.set_since(self.store.instrument(), time);
        self
    }
}

/// Gives a collection or a blocking queue its targets, and items with options.
macro_rules! item_options {
    () => {
        /// Also reports `within_target`: the share of stays that last no longer than `target`.
        #[track_caller]
        pub fn target(self, target: f64) -> Self {
            self.0.instrument.set_target(target);
            self
        }

        /// Gives the items of one [class](crate::NewItem::class) a target of their own.
        #[track_caller]
        pub fn class_target(self, class: impl AsRef<str>, target: f64) -> Self {
            let class = self.0.instrument.class(class.as_ref(), sim_core::spans::Shape::Store);
            class.set_target(target);
            self
        }

        /// An item that is to enter with options, such as a class.
        pub fn item(&self, item: T) -> crate::NewItem<'_, Self, T> {
            crate::NewItem::new(self, item)
        }
    };
}

pub(crate) use item_options;
