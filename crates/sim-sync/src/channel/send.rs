//! The sending side of a channel.

use std::panic::Location;

use sim_core::{InstrumentId, Primitive, Terms, Wait, WaitList, Waiter};

use super::{BlockingQueue, Channel};
use crate::item::{ItemTerms, NewItem};

pub(super) struct Parcel<T> {
    /// There until it is sent.
    item: Option<T>,
    /// Given with the slot, so that no newcomer's item gets ahead while the sender wakes.
    number: u64,
}

awaitable! {
    /// The future of [`BlockingQueue::send`](super::BlockingQueue::send).
    ///
    #[doc = example!(
        "let belt = BlockingQueue::bounded(\"belt\", 1);"
        "belt.send(\"first\").await;"
        "assert_eq!(timeout(5.0, belt.send(\"second\")).await, Err(Elapsed));"
    )]
    Sending<'a, T>(Rules<'a, T>) -> ()
}

impl<'a, T> Sending<'a, T> {
    #[inline(always)]
    #[track_caller]
    pub(super) fn new(channel: &'a Channel<T>, item: T) -> Self {
        Self(Wait::new(Rules(channel), Parcel { item: Some(item), number: 0 }))
    }

    /// Gives the item back, unless it was sent.
    pub(super) fn withdraw(&mut self) -> Option<T> {
        self.0.withdraw()?.item
    }
}

impl<'a, T> NewItem<'a, BlockingQueue<T>, T> {
    /// As [`BlockingQueue::send`].
    ///
    /// # Cancel safety
    ///
    /// The item is dropped unsent.
    #[track_caller]
    pub fn send(self) -> impl Future<Output = ()> + use<'a, T> {
        let rules = WithTerms(Rules(&self.store.0), self.terms);
        Wait::new(rules, Parcel { item: Some(self.item), number: 0 })
    }
}

impl<T> Channel<T> {
    /// Senders wait only while this is false, so a newcomer that finds room overtakes nobody.
    #[inline]
    pub(super) fn has_room(&self) -> bool {
        self.room.get() > 0
    }

    #[inline]
    pub(super) fn next_number(&self) -> u64 {
        self.numbered.replace(self.numbered.get() + 1)
    }

    /// How many items are inside, free or kept.
    #[inline]
    pub(super) fn len(&self) -> usize {
        self.capacity - self.room.get() - self.promised.get()
    }

    /// Adds an item that there is room for. `line` is that of the senders, if this is a wait.
    #[inline(always)]
    #[track_caller]
    pub(super) fn put(&self, item: T, at: &'static Location<'static>, line: Option<InstrumentId>) {
        self.room.update(|room| room - 1);
        let stay = self.instrument.open_stay(at, line);
        self.offer_newest(item, stay);
    }

    /// Adds the item of a sender that has been given a slot.
    #[inline(always)]
    fn put_promised(&self, sender: Waiter<Parcel<T>>, terms: ItemTerms) {
        self.promised.update(|promised| promised - 1);
        let stay = self.instrument.open_stay(sender.terms().location, None);
        terms.amend(&self.instrument, stay);
        let Parcel { item, number } = sender.request;
        self.offer(item.expect("a sender that waited has its item"), number, stay);
    }

    #[cold]
    #[inline(never)]
    pub(super) fn admit_senders(&self) {
        self.senders.grant_while(|sender| {
            let has_room = self.has_room();
            if has_room {
                self.room.update(|room| room - 1);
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

    #[inline(always)]
    fn try_now(&self, parcel: &mut Parcel<T>, terms: &Terms) -> Option<()> {
        let item = parcel.item.take_if(|_| self.0.has_room())?;
        self.0.put(item, terms.location, self.list().instrument().id());
        Some(())
    }

    #[inline]
    fn only_waits(&self) -> bool {
        true
    }

    fn review(&self) {
        self.0.admit_senders();
    }

    fn take(&self, sender: Waiter<Parcel<T>>) {
        self.0.put_promised(sender, ItemTerms::default());
    }

    fn withdrawn(&self, sender: &mut Waiter<Parcel<T>>) {
        if sender.is_granted() {
            self.0.promised.update(|promised| promised - 1);
            self.0.room.update(|room| room + 1);
        }
    }
}

/// The same rules for an item with options, so that an ordinary one carries none.
struct WithTerms<'a, T>(Rules<'a, T>, ItemTerms);

impl<T> Primitive for WithTerms<'_, T> {
    type Request = Parcel<T>;
    type Output = ();

    fn list(&self) -> &WaitList<Parcel<T>> {
        self.0.list()
    }

    fn review(&self) {
        self.0.review();
    }

    fn take(&self, sender: Waiter<Parcel<T>>) {
        self.0.0.put_promised(sender, self.1);
    }

    fn withdrawn(&self, sender: &mut Waiter<Parcel<T>>) {
        self.0.withdrawn(sender);
    }
}
