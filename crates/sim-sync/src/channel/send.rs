//! The sending side of a channel.

use std::panic::Location;

use sim_core::{InstrumentId, Primitive, Terms, Wait, WaitList, Waiter};

use super::{Channel, Entry};

pub(super) struct Parcel<T> {
    item: T,
    /// Given with the slot, so that no newcomer's item gets ahead while the sender wakes.
    number: u64,
}

awaitable! {
    /// The future of [`BlockingQueue::send`](super::BlockingQueue::send).
    Sending<'a, T>(Rules<'a, T>) -> ()
}

impl<'a, T> Sending<'a, T> {
    #[inline]
    #[track_caller]
    pub(super) fn new(channel: &'a Channel<T>, item: T) -> Self {
        Self(Wait::new(Rules(channel), Parcel { item, number: 0 }))
    }

    /// Gives the item back, unless it was sent.
    pub(super) fn withdraw(&mut self) -> Option<T> {
        self.0.withdraw().map(|parcel| parcel.item)
    }
}

impl<T> Channel<T> {
    /// Senders wait only while this is false, so a newcomer that finds room overtakes nobody.
    #[inline]
    pub(super) fn has_room(&self) -> bool {
        self.len.get() + self.promised.get() < self.capacity
    }

    #[inline]
    pub(super) fn next_number(&self) -> u64 {
        self.numbered.replace(self.numbered.get() + 1)
    }

    /// Adds an item. `at_once` is the line of senders, if its sender did not wait in it.
    #[inline]
    pub(super) fn put(
        &self,
        item: T,
        number: u64,
        location: &'static Location<'static>,
        at_once: Option<InstrumentId>,
    ) {
        self.len.update(|len| len + 1);
        self.offer(Entry { item, number, stay: self.instrument.open_stay(location, at_once) });
    }

    #[inline(never)]
    pub(super) fn admit_senders(&self) {
        self.senders.grant_while(|sender| {
            let has_room = self.has_room();
            if has_room {
                self.promised.update(|promised| promised + 1);
                sender.request.number = self.next_number();
            }
            has_room
        });
    }
}

struct Rules<'a, T>(&'a Channel<T>);

impl<T> Primitive for Rules<'_, T> {
    type Request = Parcel<T>;
    type Output = ();

    const REPORTS_AT_ONCE: bool = true;

    #[inline]
    fn list(&self) -> &WaitList<Parcel<T>> {
        &self.0.senders
    }

    #[inline]
    fn try_now(&self, parcel: Parcel<T>, terms: &Terms) -> Result<(), Parcel<T>> {
        if !self.0.has_room() {
            return Err(parcel);
        }
        self.0.put(
            parcel.item,
            self.0.next_number(),
            terms.location,
            self.list().instrument().id(),
        );
        Ok(())
    }

    fn review(&self) {
        self.0.admit_senders();
    }

    fn take(&self, sender: Waiter<Parcel<T>>) {
        self.0.promised.update(|promised| promised - 1);
        let location = sender.terms().location;
        self.0.put(sender.request.item, sender.request.number, location, None);
    }

    fn withdrawn(&self, sender: &mut Waiter<Parcel<T>>) {
        self.0.promised.update(|promised| promised - usize::from(sender.is_granted()));
    }
}
