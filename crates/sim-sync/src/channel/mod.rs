//! A channel between processes.
//!
//! Every item is either free, or kept for the first receiver in line that wants it. A receiver is
//! granted when enough are kept for it. So a large request holds up those behind it, one with a
//! predicate holds up only the items that it matches, and a send asks each waiting predicate once.

mod receive;
mod send;

use std::cell::Cell;
use std::collections::VecDeque;
use std::future::pending;
use std::panic::Location;
use std::rc::Rc;

pub use receive::{Items, Recv, RecvMany};
use receive::{Order, Predicate};
use send::Parcel;
pub use send::Sending;
use sim_core::spans::{Level, Shape, SpanId};
use sim_core::{Draw, Guarded, Instrument, WaitList, misuse, timeout};

use crate::CapacityExceeded;
use crate::race::before;

struct Entry<T> {
    item: T,
    /// Its place in the order of sending.
    number: u64,
    stay: SpanId,
}

struct Channel<T> {
    instrument: Instrument,
    capacity: usize,
    /// The items that no receiver in line wants, oldest first.
    free: Guarded<VecDeque<Entry<T>>>,
    /// Slots that are neither filled nor promised.
    room: Cell<usize>,
    /// Slots that are set aside for senders who have been woken.
    promised: Cell<usize>,
    numbered: Cell<u64>,
    /// Until a receiver brings one, nobody waits while an item is free.
    has_predicates: Cell<bool>,
    receivers: WaitList<Order<T>>,
    senders: WaitList<Parcel<T>>,
}

/// A queue of items: receivers wait while it lacks what they want, and senders while it is full.
///
/// Items are measured under the name, and the two lines under `NAME.receivers` and, if the queue
/// is bounded, `NAME.senders`.
///
#[doc = example!(
    "let belt = BlockingQueue::bounded(\"belt\", 10);"
    "let feeder = belt.clone();"
    "spawn(async move {"
    "    for part in 1..=5 {"
    "        delay(1.0).await;"
    "        feeder.send(part).await;"
    "    }"
    "});"
    "assert_eq!(belt.recv().await, 1);"
    "assert_eq!(belt.recv_where(2, |part| part % 2 == 0).await, [2, 4]);"
    "assert_eq!(belt.recv_n(2).await, [3, 5]);"
)]
pub struct BlockingQueue<T>(Rc<Channel<T>>);

handle!(BlockingQueue<T>, |channel| &channel.instrument);

impl<T: 'static> BlockingQueue<T> {
    crate::item::item_options!();

    /// A queue that is never full.
    #[track_caller]
    pub fn unbounded(name: impl AsRef<str>) -> Self {
        Self::new(name.as_ref(), None)
    }

    /// A queue of at most `capacity` items, which is at least 1.
    #[track_caller]
    pub fn bounded(name: impl AsRef<str>, capacity: usize) -> Self {
        if capacity == 0 {
            misuse(
                "a bounded queue needs room for an item; to hand over directly, use a `Rendezvous`",
            );
        }
        Self::new(name.as_ref(), Some(capacity))
    }

    #[track_caller]
    fn new(name: &str, capacity: Option<usize>) -> Self {
        let instrument = Instrument::new(name, "BlockingQueue", Shape::Store);
        let receivers = instrument.part("receivers", Shape::Line);
        let senders = match capacity {
            Some(capacity) => {
                instrument.set_level(Level::Capacity, capacity as f64);
                instrument.part("senders", Shape::Line)
            }
            None => instrument.unmeasured_copy("BlockingQueue"),
        };
        let channel = Rc::new_cyclic(|own| Channel {
            instrument,
            capacity: capacity.unwrap_or(usize::MAX),
            free: Guarded::default(),
            room: Cell::new(capacity.unwrap_or(usize::MAX)),
            promised: Cell::new(0),
            numbered: Cell::new(0),
            has_predicates: Cell::new(false),
            receivers: WaitList::inside(own, |own: &Channel<T>| &own.receivers, receivers),
            senders: WaitList::inside(own, |own: &Channel<T>| &own.senders, senders),
        });
        channel.instrument.empty_at_end(&channel, |channel| drop(channel.free.take()));
        Self(channel)
    }

    /// Waits for room, and adds `item`.
    ///
    /// # Cancel safety
    ///
    /// The item is dropped unsent. Use [`send_timeout`](Self::send_timeout) to get it back.
    #[inline]
    #[track_caller]
    pub fn send(&self, item: T) -> Sending<'_, T> {
        Sending::new(&self.0, item)
    }

    /// As [`send`](Self::send), but gives the item back once `limit` has passed since this call.
    ///
    /// # Cancel safety
    ///
    /// The item is dropped unsent.
    #[track_caller]
    pub fn send_timeout<D: Draw>(
        &self,
        item: T,
        limit: D,
    ) -> impl Future<Output = Result<(), CapacityExceeded<T>>> + use<'_, T, D> {
        let (mut sending, deadline) = (self.send(item), timeout(limit, pending()));
        async move {
            before(deadline, &mut sending).await;
            sending.withdraw().map_or(Ok(()), |item| Err(self.refuse(item)))
        }
    }

    /// Adds `item` if there is room that no sender is waiting for. A refusal counts as
    /// `NAME.senders.balked`.
    #[inline]
    #[track_caller]
    pub fn try_send(&self, item: T) -> Result<(), CapacityExceeded<T>> {
        self.0.instrument.check();
        if !self.0.has_room() {
            self.0.senders.instrument().report_balk(Location::caller());
            return Err(self.refuse(item));
        }
        self.0.put(item, Location::caller(), self.0.senders.instrument().id());
        Ok(())
    }

    /// Slots that are set aside for woken senders count as filled.
    fn refuse(&self, item: T) -> CapacityExceeded<T> {
        CapacityExceeded { item, len: self.0.capacity + 1, capacity: self.0.capacity }
    }

    /// Waits for the oldest item.
    ///
    /// # Cancel safety
    ///
    /// No item is lost: one that was set aside goes back in its place. The place in line is lost.
    #[inline]
    #[track_caller]
    pub fn recv(&self) -> Recv<'_, T> {
        Recv::new(&self.0)
    }

    /// Waits until there are `amount` items, and takes them together, oldest first.
    ///
    /// An amount of 0, or one above the capacity, is misuse.
    ///
    /// # Cancel safety
    ///
    /// As for [`recv`](Self::recv).
    #[track_caller]
    pub fn recv_n(&self, amount: usize) -> RecvMany<'_, T> {
        self.recv_many(Some(amount), None)
    }

    /// Waits until `amount` items match, and takes the oldest of them together.
    ///
    /// Receivers behind this one are not held up, but get only items that do not match.
    ///
    /// # Cancel safety
    ///
    /// As for [`recv`](Self::recv).
    #[track_caller]
    pub fn recv_where(
        &self,
        amount: usize,
        matches: impl FnMut(&T) -> bool + 'static,
    ) -> RecvMany<'_, T> {
        self.recv_many(Some(amount), Some(Box::new(matches)))
    }

    /// Waits for an item, and takes all that are there when the process runs.
    ///
    /// # Cancel safety
    ///
    /// As for [`recv`](Self::recv).
    #[track_caller]
    pub fn recv_all(&self) -> RecvMany<'_, T> {
        self.recv_many(None, None)
    }

    /// Waits for an item that matches, and takes all that do when the process runs.
    ///
    /// # Cancel safety
    ///
    /// As for [`recv`](Self::recv).
    #[track_caller]
    pub fn recv_all_where(&self, matches: impl FnMut(&T) -> bool + 'static) -> RecvMany<'_, T> {
        self.recv_many(None, Some(Box::new(matches)))
    }

    #[track_caller]
    fn recv_many(&self, amount: Option<usize>, matches: Option<Predicate<T>>) -> RecvMany<'_, T> {
        self.0.has_predicates.update(|has| has || matches.is_some());
        match amount {
            Some(0) => misuse(format_args!("{self:?} was asked for 0 items; ask for at least 1")),
            Some(amount) if amount > self.0.capacity => misuse(format_args!(
                "{self:?} was asked for {amount} items, but never holds more than {}",
                self.0.capacity
            )),
            _ => RecvMany::new(&self.0, amount, matches),
        }
    }

    /// Takes the oldest item that no receiver is waiting for.
    #[track_caller]
    pub fn try_recv(&self) -> Option<T> {
        self.0.instrument.check();
        let entry = self.0.free.write().pop_front()?;
        Some(self.0.hand_out(entry, None))
    }

    /// The items as an endless `Stream`, each received as by [`recv`](Self::recv).
    ///
    /// # Cancel safety
    ///
    /// No item is lost. Dropping the future of `next` leaves the stream in line, with what is set
    /// aside for it, until it is polled again or dropped.
    #[track_caller]
    pub fn stream(&self) -> Items<T> {
        Items::new(self.0.clone())
    }

    /// How many items are inside, with those that are kept for a receiver.
    #[inline]
    #[track_caller]
    pub fn len(&self) -> usize {
        self.0.instrument.check_read();
        self.0.len()
    }

    /// Whether no item is inside.
    #[track_caller]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// How many receivers are waiting.
    #[track_caller]
    pub fn receivers(&self) -> usize {
        self.0.instrument.check_read();
        self.0.receivers.len()
    }

    /// How many senders are waiting.
    #[track_caller]
    pub fn senders(&self) -> usize {
        self.0.instrument.check_read();
        self.0.senders.len()
    }
}

impl<T> Drop for Channel<T> {
    fn drop(&mut self) {
        self.instrument.leave(self.free.get_mut().drain(..).map(|entry| (entry.stay, entry.item)));
    }
}
