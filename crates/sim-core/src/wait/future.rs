//! The future of a wait.

use std::fmt;
use std::mem::{self, ManuallyDrop};
use std::panic::Location;
use std::pin::Pin;
use std::task::{Context, Poll, Waker};

use super::waiter::Stage;
use crate::spans::{Opening, Outcome, Site};
use crate::waker::Token;
use crate::{Key, Place, Primitive, Run, Terms, WaitId, Waiter, misuse_at};

// The tag lies apart from the request, so that it is set and tested by itself.
#[repr(u8)]
enum Progress<R> {
    New { has_own_priority: bool, request: R },
    Joined(Key),
    Over,
}

/// How a first poll went.
enum Start<T> {
    Met(T),
    Joined(Joined),
}

enum Joined {
    Waits,
    Balked,
    Granted(Key),
}

/// A wait on a [`Primitive`]. It joins the line when it is first polled, and does not suspend if
/// it is granted at once.
///
/// ```
/// # use sim_core::*;
/// # struct Gate(std::rc::Rc<WaitList<&'static str>>);
/// # impl Primitive for &Gate {
/// #     type Request = &'static str;
/// #     type Output = &'static str;
/// #     fn list(&self) -> &WaitList<&'static str> { &self.0 }
/// #     fn review(&self) {}
/// #     fn take(&self, waiter: Waiter<&'static str>) -> &'static str { waiter.request }
/// # }
/// # Executor::new(Settings::default(), async {
/// # let line = WaitList::new(Instrument::new("gate", "Gate", spans::Shape::Line));
/// # let gate = Gate(line.clone());
/// // `gate` is a `Primitive` on `line` that grants nothing by itself.
/// assert_eq!(timeout(5.0, Wait::new(&gate, "Ada")).await, Err(Elapsed));
/// assert!(line.is_empty());
/// # })?.finish()?;
/// # Ok::<(), RunError>(())
/// ```
///
/// # Cancel safety
///
/// Dropping it withdraws it. It loses its place, and what was set aside for it goes back.
#[must_use = "a wait does nothing unless it is awaited"]
pub struct Wait<P: Primitive> {
    primitive: P,
    progress: ManuallyDrop<Progress<P::Request>>,
    terms: Terms,
    place: Option<Place>,
}

impl<P: Primitive> Wait<P> {
    /// A wait for one unit, at the priority of the process that polls it.
    #[inline]
    #[track_caller]
    pub fn new(primitive: P, request: P::Request) -> Self {
        Self {
            primitive,
            progress: ManuallyDrop::new(Progress::New { has_own_priority: false, request }),
            terms: Terms::at(Location::caller()),
            place: None,
        }
    }

    /// Ranks this wait in its line: a smaller priority goes first.
    #[inline]
    pub fn priority(mut self, priority: i32) -> Self {
        self.set_priority(priority);
        self
    }

    /// Asks for this many units.
    #[inline]
    pub fn units(mut self, units: usize) -> Self {
        self.terms.units = units;
        self
    }

    /// Names `location` as the model's call.
    #[inline]
    pub fn at(mut self, location: &'static Location<'static>) -> Self {
        self.terms.location = location;
        self
    }

    /// As [`priority`](Self::priority). Like every setter, it counts until the first poll.
    #[inline]
    pub fn set_priority(&mut self, priority: i32) {
        if let Progress::New { has_own_priority, .. } = &mut *self.progress {
            (self.terms.priority, *has_own_priority) = (priority, true);
        }
    }

    /// The terms, to set the units or the class.
    #[inline]
    pub fn terms_mut(&mut self) -> &mut Terms {
        &mut self.terms
    }

    /// Has the wait join as if it had arrived at `place`.
    #[inline]
    pub fn set_place(&mut self, place: Place) {
        self.place = Some(place);
    }

    /// The primitive that is waited on.
    #[inline]
    pub fn primitive(&self) -> &P {
        &self.primitive
    }

    /// The terms. An inherited priority is filled in by the first poll.
    #[inline]
    pub fn terms(&self) -> &Terms {
        &self.terms
    }

    /// When the wait joined the line, if it has.
    #[inline]
    pub fn place(&self) -> Option<Place> {
        self.place
    }

    /// The wait's id, from when it joins until it ends.
    pub fn id(&self) -> Option<WaitId> {
        let Progress::Joined(key) = *self.progress else { return None };
        self.place.map(|place| WaitId { key, place })
    }

    /// The request, until the first poll.
    #[inline]
    pub fn request(&self) -> Option<&P::Request> {
        if let Progress::New { request, .. } = &*self.progress { Some(request) } else { None }
    }

    /// The same, to change it.
    #[inline]
    pub fn request_mut(&mut self) -> Option<&mut P::Request> {
        if let Progress::New { request, .. } = &mut *self.progress { Some(request) } else { None }
    }

    /// Polls the wait, except that it balks, with `None`, rather than wait behind `limit` others.
    #[inline(always)]
    pub fn poll_within(&mut self, cx: &mut Context<'_>, limit: usize) -> Poll<Option<P::Output>> {
        let key = match *self.progress {
            Progress::Joined(key) => key,
            _ => match self.start(cx.waker(), limit) {
                Start::Met(output) => return Poll::Ready(Some(output)),
                Start::Joined(Joined::Waits) => return Poll::Pending,
                Start::Joined(Joined::Balked) => return Poll::Ready(None),
                Start::Joined(Joined::Granted(key)) => key,
            },
        };
        // The rare cases only prepare for another try, so that the result is built in one place.
        let waiter = loop {
            let list = self.primitive.list();
            let is_entered = list.run().0.lifecycle.is_current();
            let is_ready = |it: &Waiter<_>| is_entered && it.is_granted() && !it.has_extras;
            let taken = list.line.write().remove_unlinked_if(key, is_ready);
            match taken {
                Some(waiter) => break waiter,
                None if self.poll_slowly(key, cx.waker()).is_pending() => return Poll::Pending,
                None => {}
            }
        };
        self.progress = ManuallyDrop::new(Progress::Over);
        if !P::CLAIMS {
            self.primitive.list().instrument().close(waiter.span, Outcome::Done);
        }
        Poll::Ready(Some(self.primitive.take(waiter)))
    }

    #[inline(always)]
    fn start(&mut self, waker: &Waker, limit: usize) -> Start<P::Output> {
        let list = self.primitive.list();
        if !list.run().admit_quickly() && !self.admit_slowly() {
            return Start::Joined(Joined::Waits);
        }
        let Progress::New { request, .. } = &mut *self.progress else {
            misuse_at(self.terms.location, "a wait was polled after its end")
        };
        // The request stays where it is, because copying what was just stored would stall.
        if let Some(output) = self.primitive.try_now(request, &self.terms) {
            if P::SPENDS_REQUEST {
                self.progress = ManuallyDrop::new(Progress::Over);
            } else {
                *self.progress = Progress::Over;
            }
            self.report_at_once();
            return Start::Met(output);
        }
        let Progress::New { request, .. } = mem::replace(&mut *self.progress, Progress::Over)
        else {
            unreachable!("it was new just now")
        };
        let list = self.primitive.list();
        if let Some(process) = Token::of(waker)
            && self.place.is_none()
            && self.primitive.only_waits()
            && (limit == usize::MAX || list.len() < limit)
        {
            if self.terms.priority == 0 && list.can_append.get() {
                let id = list.push(request, &self.terms, process);
                self.set_joined(id);
                return Start::Joined(Joined::Waits);
            } else if self.primitive.is_exhausted() {
                let id = list.push_in_order(request, &self.terms, process);
                self.set_joined(id);
                return Start::Joined(Joined::Waits);
            }
        }
        Start::Joined(self.join(request, waker, limit))
    }

    /// Says whether the process may go on with this wait, which inherits its priority.
    #[cold]
    #[inline(never)]
    fn admit_slowly(&mut self) -> bool {
        let instrument = self.primitive.list().instrument();
        let is_admitted = instrument.run().admit(self.terms.location, instrument);
        let inherited = instrument.run().0.priority.get();
        if inherited != 0 && !self.has_own_priority() {
            self.terms.priority = inherited;
        }
        is_admitted
    }

    /// Withdraws the wait now, and returns its request unless it had completed.
    #[inline(never)]
    pub fn withdraw(&mut self) -> Option<P::Request> {
        match mem::replace(&mut *self.progress, Progress::Over) {
            Progress::New { request, .. } => Some(request),
            Progress::Joined(key) => Some(self.leave(key, Outcome::Abandoned).request),
            Progress::Over => None,
        }
    }

    /// Withdraws a wait that is to go on in another line, and so has no outcome in this one. Gives
    /// its request, unless it had completed, and when it began to wait, if it has.
    pub fn divert(&mut self) -> Option<(P::Request, Option<f64>)> {
        let Progress::Joined(key) = *self.progress else { return Some((self.withdraw()?, None)) };
        *self.progress = Progress::Over;
        let waiter = self.leave(key, Outcome::Diverted);
        self.terms = waiter.terms();
        Some((waiter.request, Some(waiter.since)))
    }

    /// Whether it has a priority that it will not inherit from its process.
    pub fn has_own_priority(&self) -> bool {
        !matches!(*self.progress, Progress::New { has_own_priority: false, .. })
    }

    #[inline]
    fn set_joined(&mut self, id: WaitId) {
        (self.place, self.progress) = (Some(id.place), ManuallyDrop::new(Progress::Joined(id.key)));
    }

    /// Joins any line, and lets the primitive look at it.
    #[inline(never)]
    fn join(&mut self, request: P::Request, waker: &Waker, limit: usize) -> Joined {
        let since = P::since(&request);
        let id = self.primitive.list().join(request, &self.terms, self.place, since);
        self.set_joined(id);
        self.primitive.joined(id);

        let list = self.primitive.list();
        let mut line = list.line.write();
        let is_too_long = line.len() > limit;
        let waiter = &mut line[id.key];
        if waiter.is_granted() {
            drop(line);
            self.report_at_once();
            return Joined::Granted(id.key);
        } else if is_too_long {
            drop(line);
            list.instrument().report_request(&self.terms, Outcome::Balked);
            self.withdraw();
            return Joined::Balked;
        }
        waiter.stage = Stage::Waiting;
        if !waiter.process.is_woken_by(waker) {
            list.set_waker(id.key, waiter, waker);
        }
        if P::has_own_span(&waiter.request) && list.emits {
            let opening = Opening { since, ..self.terms.opening(Site::Wait) };
            waiter.span = list.instrument().open(opening, self.terms.location);
        }
        Joined::Waits
    }

    #[inline]
    fn report_at_once(&self) {
        if !P::REPORTS_AT_ONCE {
            self.primitive.list().instrument().report_request(&self.terms, Outcome::Done);
        }
    }

    /// Handles a poll that no grant caused, or frees a granted wait of its extras.
    #[cold]
    #[inline(never)]
    fn poll_slowly(&self, key: Key, waker: &Waker) -> Poll<()> {
        let list = self.primitive.list();
        if !list.run().0.lifecycle.is_current() {
            misuse_at(self.terms.location, Run::outside(Some(list.run()), list.instrument()));
        }
        let waiter = &mut list.line.write()[key];
        if waiter.is_granted() {
            list.forget(key, waiter);
            return Poll::Ready(());
        }
        list.set_waker(key, waiter, waker);
        Poll::Pending
    }

    fn leave(&self, key: Key, outcome: Outcome) -> Waiter<P::Request> {
        let list = self.primitive.list();
        let mut waiter = list.remove_key(key);
        list.run().run_cleanup_with_callbacks(|| {
            list.instrument().close(waiter.span, outcome);
            self.primitive.withdrawn(&mut waiter);
            self.primitive.review();
        });
        waiter
    }

    #[cold]
    #[inline(never)]
    fn cancel(&mut self) {
        let is_unpolled = matches!(*self.progress, Progress::New { .. });
        self.withdraw();
        if is_unpolled {
            self.primitive.list().run().count_unpolled();
        }
    }
}

// Nothing in a wait is ever pinned: its node is found by key.
impl<P: Primitive> Unpin for Wait<P> {}

impl<P: Primitive> Future for Wait<P> {
    type Output = P::Output;

    #[inline(always)]
    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<P::Output> {
        self.poll_within(cx, usize::MAX).map(|output| output.expect("no line is that long"))
    }
}

impl<P: Primitive> Drop for Wait<P> {
    #[inline(always)]
    fn drop(&mut self) {
        if !matches!(*self.progress, Progress::Over) {
            self.cancel();
        }
    }
}

impl<P: Primitive> fmt::Debug for Wait<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Wait")
            .field("on", self.primitive.list())
            .field("terms", &self.terms)
            .finish()
    }
}
