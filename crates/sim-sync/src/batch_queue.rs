//! Processes that wait for each other: batches, and the barrier that is a batch of nothing.

use std::rc::Rc;

use sim_core::spans::Shape;
use sim_core::{Instrument, Primitive, Wait, WaitId, WaitList, Waiter, misuse};

struct Batches<T> {
    size: usize,
    line: Rc<WaitList<Member<T>>>,
}

type Filter<T> = Box<dyn FnMut(&T) -> bool>;

struct Member<T> {
    item: Option<T>,
    size: usize,
    filter: Option<Filter<T>>,
    /// The batch that this member leads.
    batch: Option<Vec<T>>,
}

/// Processes wait here, each with an item, until there are enough for a batch.
///
/// The arrival that completes a batch leads it: it gets all the items, and goes on at once. The
/// others wake with `None`. Only an arrival forms a batch; for one that also leaves after a time,
/// see [`Collection::batch`](crate::Collection::batch).
///
#[doc = example!(
    "let oven = BatchQueue::new(\"oven\", 2);"
    "let tray = oven.clone();"
    "spawn(async move { assert_eq!(tray.join(\"rye\").await, None) });"
    "delay(1.0).await;"
    "assert_eq!(oven.join(\"wheat\").await, Some(vec![\"rye\", \"wheat\"]));"
)]
pub struct BatchQueue<T>(Rc<Batches<T>>);

handle!(BatchQueue<T>, |batches| batches.line.instrument());

impl<T: 'static> BatchQueue<T> {
    /// A queue that forms batches of `size`, which is at least 1.
    #[track_caller]
    pub fn new(name: impl AsRef<str>, size: usize) -> Self {
        Self::of_kind(name.as_ref(), "BatchQueue", size)
    }

    #[track_caller]
    fn of_kind(name: &str, kind: &'static str, size: usize) -> Self {
        let line = WaitList::new(Instrument::new(name, kind, Shape::Line));
        Self(Rc::new(Batches { size: checked(size), line }))
    }

    /// Waits to be part of a batch. The leader gets the items, with its own last.
    ///
    /// # Cancel safety
    ///
    /// Until its batch forms, the item is dropped and counts towards no batch. After that the
    /// leader has it.
    #[track_caller]
    pub fn join(&self, item: T) -> JoinBatch<'_, T> {
        let member = Member { item: Some(item), size: self.0.size, filter: None, batch: None };
        JoinBatch(Wait::new(&self.0, member))
    }

    /// How many are waiting.
    #[track_caller]
    pub fn waiting(&self) -> usize {
        self.0.line.instrument().check_read();
        self.0.line.len()
    }
}

#[track_caller]
fn checked(size: usize) -> usize {
    if size == 0 {
        misuse("a batch or barrier needs a size of at least 1");
    }
    size
}

awaitable! {
    /// The future of [`BatchQueue::join`].
    ///
    #[doc = example!(
        "let lift = BatchQueue::new(\"lift\", 2);"
        "let (first, last) = join(lift.join(\"Ada\"), lift.join(\"Bo\")).await;"
        "assert_eq!((first, last), (None, Some(vec![\"Ada\", \"Bo\"])));"
    )]
    JoinBatch<'a, T>(&'a Batches<T>) -> Option<Vec<T>>
}

impl<T> JoinBatch<'_, T> {
    /// The size of the batch that this arrival tries to form, in the place of the queue's.
    #[track_caller]
    pub fn size(mut self, size: usize) -> Self {
        if let Some(member) = self.0.request_mut() {
            member.size = checked(size);
        }
        self
    }

    /// Lets this arrival form a batch only with waiting items that `fits` accepts.
    pub fn matching(mut self, fits: impl FnMut(&T) -> bool + 'static) -> Self {
        if let Some(member) = self.0.request_mut() {
            member.filter = Some(Box::new(fits));
        }
        self
    }
}

impl<T> Primitive for &Batches<T> {
    type Request = Member<T>;
    type Output = Option<Vec<T>>;

    fn list(&self) -> &WaitList<Member<T>> {
        &self.line
    }

    fn joined(&self, leader: WaitId) {
        let terms = self.line.request_mut(leader).map(|mut it| (it.size, it.filter.take()));
        let Some((size, mut filter)) = terms.filter(|terms| terms.0 <= self.line.len()) else {
            return;
        };
        let mut fits = |id: WaitId| {
            let (Some(filter), Some(member)) = (&mut filter, self.line.get(id)) else {
                return true;
            };
            member.request.item.as_ref().is_some_and(filter)
        };
        let others = self.line.ids().filter(|&id| id != leader && fits(id));
        let members: Vec<_> = others.take(size - 1).chain([leader]).collect();
        if members.len() == size {
            let items = members.iter().filter_map(|&id| self.line.request_mut(id)?.item.take());
            let batch = Some(items.collect());
            if let Some(mut leader) = self.line.request_mut(leader) {
                leader.batch = batch;
            }
            for id in members {
                self.line.grant(id);
            }
        }
    }

    fn review(&self) {}

    fn take(&self, waiter: Waiter<Member<T>>) -> Option<Vec<T>> {
        waiter.request.batch
    }
}

/// Holds processes until a number of them are waiting, then lets them all go and starts again.
///
#[doc = example!(
    "let huddle = Barrier::new(\"huddle\", 2);"
    "let late = huddle.clone();"
    "Spawner::new().after(4.0).spawn(async move { late.wait().await });"
    "huddle.wait().await;"
    "assert_eq!(now(), 4.0);"
)]
pub struct Barrier(BatchQueue<()>);

handle!(Barrier, |batches| batches.0.line.instrument());

impl Barrier {
    /// A barrier for `parties` processes, at least 1.
    #[track_caller]
    pub fn new(name: impl AsRef<str>, parties: usize) -> Self {
        Self(BatchQueue::of_kind(name.as_ref(), "Barrier", parties))
    }

    /// Waits for the others. The last to arrive goes on at once, and the rest follow in order.
    ///
    /// # Cancel safety
    ///
    /// The wait no longer counts towards the number. Others that it had released stay released.
    #[track_caller]
    pub fn wait(&self) -> impl Future<Output = ()> + Unpin + '_ {
        futures::FutureExt::map(self.0.join(()), drop)
    }

    /// How many are waiting.
    #[track_caller]
    pub fn waiting(&self) -> usize {
        self.0.waiting()
    }
}
