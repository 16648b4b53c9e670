//! Waiting for a collection's items, and waiting as one.

use std::cmp::Ordering;
use std::future::pending;
use std::marker::PhantomData;
use std::pin::Pin;
use std::task::{Context, Poll};

use sim_core::spans::Shape;
use sim_core::{Draw, Key, Primitive, Terms, Wait, WaitId, WaitList, Waiter, timeout};

use super::store::{Store, least_by};
use super::{CapacityExceeded, Ranked, Ticket};
use crate::item::ItemTerms;
use crate::race::before;

type Chooser<T> = Box<dyn FnMut(&T, &T) -> Ordering>;

pub(super) struct Taker<T> {
    chooser: Option<Chooser<T>>,
    set_aside: Vec<Key>,
}

impl<T> Store<T> {
    #[track_caller]
    fn takers(&self) -> Takers<'_, T>
    where
        T: 'static,
    {
        if self.takers.get().is_none() {
            let _ = self.takers.set(WaitList::new(self.instrument.part("takers", Shape::Line)));
        }
        Takers { store: self, line: self.takers.get().expect("it has just been set") }
    }

    pub(super) fn serve_takers(&self) {
        if let Some(line) = self.takers.get() {
            Takers { store: self, line }.review();
        }
    }
}

struct Takers<'a, T> {
    store: &'a Store<T>,
    line: &'a WaitList<Taker<T>>,
}

impl<T> Takers<'_, T> {
    /// Sets up to `amount` items aside for a wait, and grants it.
    fn grant(&self, id: WaitId, amount: usize) {
        self.store.rank_afresh();
        if let Some(mut taker) = self.line.request_mut(id) {
            let mut items = self.store.items.write();
            for _ in 0..amount.min(items.len()) {
                let best = taker.chooser.as_mut().and_then(|order| least_by(&items, order));
                let Some(key) = best.or(items.first()) else { break };
                items.unlink(key);
                items[key].taker = Some(id);
                taker.set_aside.push(key);
            }
        }
        self.line.grant(id);
    }

    fn put_back(&self, taker: &mut Taker<T>) {
        let mut items = self.store.items.write();
        taker.set_aside.drain(..).for_each(|key| self.store.link(&mut items, key));
    }

    fn amount(&self, id: WaitId) -> usize {
        self.line.get(id).map_or(0, |waiter| waiter.terms().units)
    }
}

impl<T> Primitive for Takers<'_, T> {
    type Request = Taker<T>;
    type Output = Vec<T>;

    const REPORTS_AT_ONCE: bool = true;

    fn list(&self) -> &WaitList<Taker<T>> {
        self.line
    }

    fn review(&self) {
        while let Some(first) = self.line.nth(0) {
            let amount = self.amount(first);
            if amount > self.store.items.read().len() {
                break;
            }
            self.grant(first, amount);
        }
    }

    fn take(&self, waiter: Waiter<Taker<T>>) -> Vec<T> {
        let mut at_once = self.line.instrument().id().filter(|_| !waiter.waited());
        let keys = waiter.request.set_aside.into_iter();
        keys.map(|key| self.store.take(key, at_once.take())).collect()
    }

    fn withdrawn(&self, waiter: &mut Waiter<Taker<T>>) {
        self.put_back(&mut waiter.request);
    }
}

/// The rules of [`Takers`], for one item.
struct One<'a, T>(Takers<'a, T>);

impl<T> Primitive for One<'_, T> {
    type Request = Taker<T>;
    type Output = T;

    const REPORTS_AT_ONCE: bool = true;

    fn list(&self) -> &WaitList<Taker<T>> {
        self.0.line
    }

    fn try_now(&self, taker: &mut Taker<T>, _: &Terms) -> Option<T> {
        let Takers { store, line } = self.0;
        store.rank_afresh();
        let first =
            store.items.read().first().filter(|_| line.is_empty() && taker.chooser.is_none());
        first.map(|key| store.take(key, line.instrument().id()))
    }

    fn review(&self) {
        self.0.review();
    }

    fn take(&self, waiter: Waiter<Taker<T>>) -> T {
        self.0.take(waiter).pop().expect("a grant has its item")
    }

    fn withdrawn(&self, waiter: &mut Waiter<Taker<T>>) {
        self.0.withdrawn(waiter);
    }
}

awaitable! {
    /// The future of [`Collection::take`](super::Collection::take).
    ///
    #[doc = example!(
        "let jobs = Queue::<u32>::new(\"jobs\");"
        "assert_eq!(timeout(5.0, jobs.take()).await, Err(Elapsed));"
    )]
    Take<'a, T>(One<'a, T>) -> T
}

impl<'a, T: 'static> Take<'a, T> {
    #[track_caller]
    pub(super) fn new(store: &'a Store<T>, chooser: Option<Chooser<T>>) -> Self {
        Self(Wait::new(One(store.takers()), Taker { chooser, set_aside: Vec::new() }))
    }
}

#[track_caller]
pub(super) fn batch<T: 'static, D: Draw>(
    store: &Store<T>,
    size: usize,
    limit: D,
) -> impl Future<Output = Vec<T>> + use<'_, T, D> {
    let taker = Taker { chooser: None, set_aside: Vec::new() };
    let mut wait = Wait::new(store.takers(), taker).units(size);
    let deadline = timeout(limit, pending());
    async move {
        if let Some(batch) = before(deadline, &mut wait).await {
            return batch;
        }
        if let Some(id) = wait.id() {
            let takers = wait.primitive();
            takers.grant(id, if takers.line.nth(0) == Some(id) { size } else { 0 });
            takers.review();
        }
        wait.await
    }
}

/// The future of [`Collection::join`](super::Collection::join).
///
#[doc = example!(
    "let stop = Queue::new(\"stop\");"
    "let (_, boarded) = join(stop.join(\"Ada\"), stop.batch(4, 10.0)).await;"
    "assert_eq!((boarded, now()), (vec![\"Ada\"], 10.0));"
)]
#[must_use = "a wait does nothing unless it is awaited"]
pub struct Join<'a, T, Kind> {
    item: Option<(T, ItemTerms)>,
    ticket: Option<Ticket>,
    wait: Wait<Joiners<'a, T>>,
    kind: PhantomData<Kind>,
}

impl<'a, T, Kind> Join<'a, T, Kind> {
    #[track_caller]
    pub(super) fn new(store: &'a Store<T>, item: T) -> Self {
        // The stay is what is measured, so this line emits nothing.
        let line = store
            .joiners
            .get_or_init(|| WaitList::silent(store.instrument.unmeasured_copy("a turn in")));
        Self {
            item: Some((item, ItemTerms::default())),
            ticket: None,
            wait: Wait::new(Joiners { store, line }, ()).priority(0),
            kind: PhantomData,
        }
    }

    /// As [`NewItem::class`](crate::NewItem::class).
    #[track_caller]
    pub fn class(mut self, class: impl AsRef<str>) -> Self {
        if let Some((_, terms)) = &mut self.item {
            terms.set_class(&self.wait.primitive().store.instrument, class.as_ref());
        }
        self
    }

    /// As [`NewItem::since`](crate::NewItem::since).
    #[track_caller]
    pub fn since(mut self, time: f64) -> Self {
        if let Some((_, terms)) = &mut self.item {
            terms.set_since(&self.wait.primitive().store.instrument, time);
        }
        self
    }
}

impl<T> Join<'_, T, Ranked> {
    /// Ranks the item in its queue: a smaller priority goes first. The default is 0.
    pub fn priority(mut self, priority: i32) -> Self {
        if let Some(item) = &mut self.item {
            item.1.priority = priority;
        }
        self
    }
}

// The item is moved out on the first poll, and never pinned.
impl<T, Kind> Unpin for Join<'_, T, Kind> {}

impl<T, Kind> Future for Join<'_, T, Kind> {
    type Output = Result<(), CapacityExceeded<T>>;

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        let poll = Pin::new(&mut self.wait).poll(cx);
        let Some(id) = self.wait.id() else { return poll.map(Ok) };
        if let Some((item, terms)) = self.item.take() {
            let (store, location) = (self.wait.primitive().store, self.wait.terms().location);
            match store.add(item, terms, location, Some(id)) {
                Ok(ticket) => self.ticket = Some(ticket),
                Err(full) => {
                    self.wait.withdraw();
                    return Poll::Ready(Err(full));
                }
            }
        }
        Poll::Pending
    }
}

impl<T, Kind> Drop for Join<'_, T, Kind> {
    fn drop(&mut self) {
        let store = self.wait.primitive().store;
        self.wait.withdraw();
        store.instrument.run().run_cleanup_with_callbacks(|| {
            let Some(key) = self.ticket.and_then(|ticket| store.stored_key(ticket)) else { return };
            // A taker that was woken for this item goes back to waiting.
            let taker = store.items.read()[key].taker;
            if let (Some(id), Some(line)) = (taker, store.takers.get()) {
                if let Some(mut taker) = line.request_mut(id) {
                    Takers { store, line }.put_back(&mut taker);
                }
                line.revoke(id);
            }
            store.abandon(key);
            store.serve_takers();
        });
    }
}

impl<T, Kind> std::fmt::Debug for Join<'_, T, Kind> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.wait.fmt(f)
    }
}

struct Joiners<'a, T> {
    store: &'a Store<T>,
    line: &'a WaitList<()>,
}

impl<T> Primitive for Joiners<'_, T> {
    type Request = ();
    type Output = ();

    fn list(&self) -> &WaitList<()> {
        self.line
    }

    fn review(&self) {}

    fn only_waits(&self) -> bool {
        true
    }

    fn take(&self, _: Waiter<()>) {}
}
