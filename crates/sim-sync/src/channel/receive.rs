//! The receiving side of a channel, and how items find their receivers.

use std::collections::VecDeque;
use std::ops::Deref;
use std::panic::Location;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, ready};

use futures::Stream;
use sim_core::spans::SpanId;
use sim_core::{InstrumentId, Primitive, Terms, Wait, WaitId, WaitList, Waiter};

use super::{Channel, Entry};

pub(super) type Predicate<T> = Box<dyn FnMut(&T) -> bool>;

/// What a receiver wants, with the items that are kept for it.
pub(super) enum Order<T> {
    /// The common case, which needs no allocation.
    One(Option<Entry<T>>),
    Many(Box<Many<T>>),
}

pub(super) struct Many<T> {
    /// `None` asks for one, and then takes all.
    amount: Option<usize>,
    matches: Option<Predicate<T>>,
    kept: VecDeque<Entry<T>>,
}

impl<T> Many<T> {
    /// Moves up to `limit` of the oldest matches here.
    fn pick(&mut self, from: &mut VecDeque<Entry<T>>, limit: usize) {
        // Refused items are lifted off and put back, so the cost is that of the search alone.
        let (mut refused, mut picked) = (Vec::new(), 0);
        while let Some(entry) = from.pop_front_if(|_| picked < limit) {
            if self.matches.as_mut().is_none_or(|matches| matches(&entry.item)) {
                insert_in_place(&mut self.kept, entry);
                picked += 1;
            } else {
                refused.push(entry);
            }
        }
        refused.into_iter().rev().for_each(|entry| from.push_front(entry));
    }
}

impl<T> Order<T> {
    /// Keeps what it wants of `offered`, and says whether it now has enough.
    ///
    /// It ends up with the oldest, and gives any newer ones that it no longer needs to `offered`.
    fn choose(&mut self, offered: &mut VecDeque<Entry<T>>) -> bool {
        match self {
            Self::One(kept) => {
                if let Some(entry) = offered
                    .pop_front_if(|new| kept.as_ref().is_none_or(|old| new.number < old.number))
                {
                    kept.replace(entry).into_iter().for_each(|old| insert_in_place(offered, old));
                }
                kept.is_some()
            }
            Self::Many(many) => {
                let amount = many.amount.unwrap_or(1);
                many.pick(offered, amount);
                let spare = many.kept.drain(amount.min(many.kept.len())..);
                spare.rev().for_each(|entry| insert_in_place(offered, entry));
                many.kept.len() == amount
            }
        }
    }

    fn give_up(&mut self, to: &mut VecDeque<Entry<T>>) {
        match self {
            Self::One(kept) => to.extend(kept.take()),
            Self::Many(many) => to.append(&mut many.kept),
        }
    }

    fn wants_anything(&self) -> bool {
        !matches!(self, Self::Many(many) if many.matches.is_some())
    }
}

fn insert_in_place<T>(entries: &mut VecDeque<Entry<T>>, entry: Entry<T>) {
    if entries.back().is_none_or(|last| last.number < entry.number) {
        entries.push_back(entry);
    } else {
        entries.insert(entries.partition_point(|other| other.number < entry.number), entry);
    }
}

impl<T> Channel<T> {
    /// Gives the newest item to the first receiver that wants it, or leaves it free.
    #[inline(always)]
    #[track_caller]
    pub(super) fn offer_newest(&self, item: T, stay: SpanId) {
        let mut free = self.free.write();
        if !free.is_empty() && !self.has_predicates.get() || self.receivers.is_empty() {
            free.push_back(Entry { item, number: self.next_number(), stay });
        } else {
            drop(free);
            self.offer(item, self.next_number(), stay);
        }
    }

    /// The same, for an item of any age.
    #[inline(never)]
    pub(super) fn offer(&self, item: T, number: u64, stay: SpanId) {
        let entry = Entry { item, number, stay };
        let Some(first) = self.receivers.nth(0) else {
            return insert_in_place(&mut self.free.write(), entry);
        };
        let mut order = self.receivers.request_mut(first);
        if let Some(Order::One(kept)) = order.as_deref_mut() {
            *kept = Some(entry);
            drop(order);
            self.receivers.grant(first);
        } else {
            drop(order);
            self.pass_along(Some(first), [entry].into());
        }
    }

    /// Offers items, oldest first, to each receiver from `next` on, and frees the rest.
    fn pass_along(&self, mut next: Option<WaitId>, mut offered: VecDeque<Entry<T>>) {
        while let Some(id) = next {
            next = self.receivers.next(id);
            if self.receivers.request_mut(id).is_some_and(|mut order| order.choose(&mut offered)) {
                self.receivers.grant(id);
            }
            if offered.is_empty() {
                return;
            }
        }
        let mut free = self.free.write();
        offered.into_iter().rev().for_each(|entry| insert_in_place(&mut free, entry));
    }

    /// Lets a new receiver choose from the free items, and from those kept for anyone behind it.
    #[cold]
    #[inline(never)]
    fn seat(&self, id: WaitId) {
        if let Some(mut order) = self.receivers.request_mut(id) {
            order.choose(&mut self.free.write());
        }
        let mut offered = VecDeque::new();
        for behind in std::iter::successors(self.receivers.next(id), |&id| self.receivers.next(id))
        {
            let Some(mut order) = self.receivers.request_mut(behind) else { break };
            order.give_up(&mut offered);
            if order.wants_anything() {
                break;
            }
        }
        offered.make_contiguous().sort_by_key(|entry| entry.number);
        self.pass_along(Some(id), offered);
    }

    fn put_back(&self, order: &mut Order<T>) {
        let mut offered = VecDeque::new();
        order.give_up(&mut offered);
        if !offered.is_empty() {
            self.pass_along(self.receivers.nth(0), offered);
        }
    }

    /// Ends an item's stay. `at_once` is the line of receivers, if its receiver did not wait.
    #[inline(always)]
    pub(super) fn hand_out(&self, entry: Entry<T>, at_once: Option<InstrumentId>) -> T {
        self.instrument.close_taken(entry.stay, at_once);
        if self.room.replace(self.room.get() + 1) == 0 {
            self.admit_senders();
        }
        entry.item
    }

    fn at_once(&self, waiter: &Waiter<Order<T>>) -> Option<InstrumentId> {
        self.receivers.instrument().id().filter(|_| !waiter.waited())
    }
}

/// The rules for one item, over a borrowed or a shared channel.
struct One<C>(C);

impl<T, C: Deref<Target = Channel<T>>> Primitive for One<C> {
    type Request = Order<T>;
    type Output = T;

    const REPORTS_AT_ONCE: bool = true;
    const SPENDS_REQUEST: bool = true;

    #[inline]
    fn list(&self) -> &WaitList<Order<T>> {
        &self.0.receivers
    }

    #[inline(always)]
    fn try_now(&self, _: &mut Order<T>, _: &Terms) -> Option<T> {
        // With others in line, this one's priority may entitle it to an older item of theirs.
        if self.0.has_predicates.get() && !self.0.receivers.is_empty() {
            return None;
        }
        let entry = self.0.free.write().pop_front()?;
        Some(self.0.hand_out(entry, self.list().instrument().id()))
    }

    #[inline]
    fn only_waits(&self) -> bool {
        self.0.len() == 0
    }

    #[inline]
    fn joined(&self, id: WaitId) {
        if !self.only_waits() {
            self.0.seat(id);
        }
    }

    #[inline(always)]
    fn review(&self) {}

    #[inline]
    fn take(&self, waiter: Waiter<Order<T>>) -> T {
        let at_once = self.0.at_once(&waiter);
        let Order::One(Some(entry)) = waiter.request else { unreachable!("a grant has its item") };
        self.0.hand_out(entry, at_once)
    }

    fn withdrawn(&self, waiter: &mut Waiter<Order<T>>) {
        self.0.put_back(&mut waiter.request);
    }
}

struct Several<'a, T>(&'a Channel<T>);

impl<T> Primitive for Several<'_, T> {
    type Request = Order<T>;
    type Output = Vec<T>;

    const REPORTS_AT_ONCE: bool = true;

    fn list(&self) -> &WaitList<Order<T>> {
        &self.0.receivers
    }

    fn joined(&self, id: WaitId) {
        self.0.seat(id);
    }

    fn review(&self) {}

    fn take(&self, waiter: Waiter<Order<T>>) -> Vec<T> {
        let mut at_once = self.0.at_once(&waiter);
        let Order::Many(mut many) = waiter.request else { unreachable!("it asked for several") };
        if many.amount.is_none() {
            many.pick(&mut self.0.free.write(), usize::MAX);
        }
        many.kept.into_iter().map(|entry| self.0.hand_out(entry, at_once.take())).collect()
    }

    fn withdrawn(&self, waiter: &mut Waiter<Order<T>>) {
        self.0.put_back(&mut waiter.request);
    }
}

awaitable! {
    /// The future of [`BlockingQueue::recv`](super::BlockingQueue::recv).
    ///
    #[doc = example!(
        "let belt = BlockingQueue::unbounded(\"belt\");"
        "assert_eq!(join(belt.recv(), belt.send(\"box\")).await.0, \"box\");"
    )]
    Recv<'a, T>(One<&'a Channel<T>>) -> T
}

impl<'a, T> Recv<'a, T> {
    #[inline(always)]
    #[track_caller]
    pub(super) fn new(channel: &'a Channel<T>) -> Self {
        Self(Wait::new(One(channel), Order::One(None)))
    }
}

awaitable! {
    /// The future of [`BlockingQueue::recv_n`](super::BlockingQueue::recv_n) and its kin.
    ///
    #[doc = example!(
        "let belt = BlockingQueue::unbounded(\"belt\");"
        "join_all([1, 2, 3].map(|item| belt.send(item))).await;"
        "assert_eq!(belt.recv_n(2).await, [1, 2]);"
    )]
    RecvMany<'a, T>(Several<'a, T>) -> Vec<T>
}

impl<'a, T> RecvMany<'a, T> {
    #[track_caller]
    pub(super) fn new(
        channel: &'a Channel<T>,
        amount: Option<usize>,
        matches: Option<Predicate<T>>,
    ) -> Self {
        let order = Order::Many(Box::new(Many { amount, matches, kept: VecDeque::new() }));
        Self(Wait::new(Several(channel), order).units(amount.unwrap_or(1)))
    }
}

/// The stream of [`BlockingQueue::stream`](super::BlockingQueue::stream).
///
#[doc = example!(
    "# use futures::StreamExt;"
    "let belt = BlockingQueue::unbounded(\"belt\");"
    "belt.send(\"box\").await;"
    "assert_eq!(belt.stream().next().await, Some(\"box\"));"
)]
#[derive(Debug)]
#[must_use = "a stream does nothing unless it is polled"]
pub struct Items<T>(Wait<One<Rc<Channel<T>>>>);

impl<T> Items<T> {
    #[track_caller]
    pub(super) fn new(channel: Rc<Channel<T>>) -> Self {
        Self::at(channel, Location::caller())
    }

    fn at(channel: Rc<Channel<T>>, location: &'static Location<'static>) -> Self {
        Self(Wait::new(One(channel), Order::One(None)).at(location))
    }
}

impl<T> Stream for Items<T> {
    type Item = T;

    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<T>> {
        let item = ready!(Pin::new(&mut self.0).poll(cx));
        *self = Self::at(self.0.primitive().0.clone(), self.0.terms().location);
        Poll::Ready(Some(item))
    }
}
