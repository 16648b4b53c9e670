//! Waking those who wait, by rank or by rule.

use std::any::Any;
use std::ops::{self, Bound, RangeBounds};
use std::rc::Rc;

use sim_core::spans::Shape;
use sim_core::{Instrument, Place, Primitive, Wait, WaitId, WaitList, Waiter};

use crate::Waiting;
use crate::waiting::{Tag, grant_where, next_candidates};

/// Wakes waiters by rank, by predicate or all at once. A signal that finds nobody is forgotten.
///
#[doc = example!(
    "let bus = Signal::new(\"bus\");"
    "for _ in 0..10 {"
    "    let stop = bus.clone();"
    "    spawn(async move { stop.wait().await });"
    "}"
    "delay(3.0).await;"
    "assert_eq!(bus.signal(0..4), 4);"
    "assert_eq!(bus.len(), 6);"
)]
pub struct Signal(Rc<WaitList<Request>>);

handle!(Signal, |list| list.instrument());

/// Behind one pointer, since most waiters have neither.
type Request = Option<Box<Details>>;

#[derive(Default)]
struct Details {
    tag: Option<Tag>,
    /// When it was signalled, if that was by rank.
    signalled: Place,
}

impl Signal {
    /// A signal that nobody waits for.
    #[track_caller]
    pub fn new(name: impl AsRef<str>) -> Self {
        Self(WaitList::new(Instrument::new(name.as_ref(), "Signal", Shape::Line)))
    }

    /// Waits for the next signal that chooses this waiter.
    ///
    /// # Cancel safety
    ///
    /// The place in line is lost. A signal by rank that had reached this wait passes to the next
    /// behind it who was waiting at the time.
    #[inline]
    #[track_caller]
    pub fn wait(&self) -> SignalWait<'_> {
        SignalWait(Wait::new(Rules(&self.0), None))
    }

    /// Wakes the waiters at a rank or a range of ranks, from 0, and counts them.
    ///
    /// They leave the line at once, so signalling rank 0 twice wakes two.
    #[track_caller]
    pub fn signal(&self, ranks: impl Ranks) -> usize {
        self.0.instrument().check();
        let (ranks, sent) = (ranks.span(), self.0.run().next_place());
        let chosen = std::iter::successors(self.0.nth(ranks.start), |&id| self.0.next(id));
        chosen.take(ranks.len()).map(|id| Rules(&self.0).grant(id, sent)).count()
    }

    /// Wakes every waiter whom `chosen` accepts, in order, and counts them.
    #[track_caller]
    pub fn signal_where(&self, chosen: impl FnMut(&Waiting) -> bool) -> usize {
        self.0.instrument().check();
        let run = self.0.run();
        grant_where(
            &self.0,
            |waiter| {
                Waiting::of(waiter, run, waiter.request.as_ref().and_then(|it| it.tag.as_ref()))
            },
            chosen,
        )
    }

    /// Wakes every waiter, in order, and counts them.
    #[track_caller]
    pub fn signal_all(&self) -> usize {
        self.0.instrument().check();
        self.0.grant_while(|_| true)
    }

    /// How many are waiting.
    #[track_caller]
    pub fn len(&self) -> usize {
        self.0.instrument().check_read();
        self.0.len()
    }

    /// Whether nobody is waiting.
    #[track_caller]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

/// A rank, or any range of ranks.
///
#[doc = example!(
    "let bell = Signal::new(\"bell\");"
    "let ring = async { bell.signal(0) + bell.signal(..5) };"
    "assert_eq!(join3(bell.wait(), bell.wait(), ring).await.2, 2);"
)]
pub trait Ranks {
    /// The ranks, from the first up to but not including the end.
    fn span(self) -> ops::Range<usize>;
}

impl Ranks for usize {
    fn span(self) -> ops::Range<usize> {
        self..self.saturating_add(1)
    }
}

macro_rules! ranks {
    ($($range:ty),*) => {$(
        impl Ranks for $range {
            fn span(self) -> ops::Range<usize> {
                span_of(self)
            }
        }
    )*};
}

ranks!(ops::Range<usize>, ops::RangeInclusive<usize>, ops::RangeFrom<usize>);
ranks!(ops::RangeTo<usize>, ops::RangeToInclusive<usize>, ops::RangeFull);

fn span_of(range: impl RangeBounds<usize>) -> ops::Range<usize> {
    let start = if let Bound::Included(&start) = range.start_bound() { start } else { 0 };
    match range.end_bound() {
        Bound::Included(last) => start..last.saturating_add(1),
        Bound::Excluded(&end) => start..end,
        Bound::Unbounded => start..usize::MAX,
    }
}

awaitable! {
    /// The future of [`Signal::wait`].
    ///
    #[doc = example!(
        "let bell = Signal::new(\"bell\");"
        "let (_, woken) = join(bell.wait().tag(\"Ada\"), async { bell.signal_all() }).await;"
        "assert_eq!(woken, 1);"
    )]
    SignalWait<'a>(Rules<'a>) -> ()
}

impl SignalWait<'_> {
    /// Gives the waiter a value for [`Signal::signal_where`] to choose by.
    pub fn tag(mut self, tag: impl Any) -> Self {
        if let Some(request) = self.0.request_mut() {
            request.get_or_insert_default().tag = Some(Tag::new(tag));
        }
        self
    }
}

struct Rules<'a>(&'a WaitList<Request>);

impl Rules<'_> {
    fn grant(&self, id: WaitId, sent: Place) {
        if let Some(mut request) = self.0.request_mut(id) {
            request.get_or_insert_default().signalled = sent;
        }
        self.0.grant(id);
    }
}

impl Primitive for Rules<'_> {
    type Request = Request;
    type Output = ();

    #[inline]
    fn list(&self) -> &WaitList<Request> {
        self.0
    }

    #[inline]
    fn review(&self) {}

    #[inline]
    fn only_waits(&self) -> bool {
        true
    }

    #[inline]
    fn take(&self, _: Waiter<Request>) {}

    fn withdrawn(&self, waiter: &mut Waiter<Request>) {
        let sent = waiter.request.as_ref().map_or_else(Place::default, |it| it.signalled);
        if let Some(next) = next_candidates(self.0, waiter, sent).next() {
            self.grant(next, sent);
        }
    }
}
