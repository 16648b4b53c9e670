//! The future of a wait, and the rules that a primitive gives it.

use std::fmt;
use std::mem::{self, ManuallyDrop};
use std::panic::Location;
use std::pin::Pin;
use std::task::{Context, Poll, Waker};

use super::Role;
use super::waiter::Stage;
use crate::spans::{Outcome, Site};
use crate::{Key, Place, Terms, WaitId, WaitList, Waiter, misuse_at};

/// The rules of an awaitable: who is granted what, and what becomes of a grant.
///
/// [`Wait`] does the rest, including cancellation. Implement this for a reference or a handle.
///
/// ```
/// use std::cell::Cell;
/// use sim_core::spans::Shape;
/// use sim_core::*;
///
/// /// Lets one process through for each coin.
/// struct Turnstile {
///     coins: Cell<usize>,
///     line: WaitList<()>,
/// }
///
/// impl Primitive for &Turnstile {
///     type Request = ();
///     type Output = ();
///
///     fn list(&self) -> &WaitList<()> {
///         &self.line
///     }
///
///     fn review(&self) {
///         // A coin is set aside with the grant, so that no newcomer can take it.
///         self.line.grant_while(|_| self.coins.get() > 0 && { self.coins.update(|n| n - 1); true });
///     }
///
///     fn take(&self, _: Waiter<()>) {}
///
///     fn withdrawn(&self, waiter: &mut Waiter<()>) {
///         self.coins.update(|n| n + usize::from(waiter.is_granted()));
///     }
/// }
///
/// Executor::new(Settings::default(), async {
///     let line = WaitList::new(Instrument::new("gate", "Turnstile", Shape::Line));
///     let gate = Turnstile { coins: Cell::new(1), line };
///     Wait::new(&gate, ()).await;
///     assert_eq!(timeout(5.0, Wait::new(&gate, ())).await, Err(Elapsed));
/// })?
/// .finish()?;
/// # Ok::<(), RunError>(())
/// ```
pub trait Primitive {
    /// What a wait asks for, beside its [`Terms`].
    type Request;
    /// What a wait returns.
    type Output;

    /// Whether the primitive reports a grant without a wait itself, on a claim or a stay.
    const REPORTS_AT_ONCE: bool = false;

    /// The line to wait in.
    fn list(&self) -> &WaitList<Self::Request>;

    /// Grants whatever can be granted now, setting aside what each was granted.
    ///
    /// This is called when a wait joins or is withdrawn. The primitive calls it after its own
    /// changes.
    fn review(&self);

    /// Turns a granted wait into its result.
    fn take(&self, waiter: Waiter<Self::Request>) -> Self::Output;

    /// Hears that a wait was dropped, and puts back what was set aside if it was granted.
    fn withdrawn(&self, _waiter: &mut Waiter<Self::Request>) {}

    /// Hears that a wait has joined the line.
    #[inline]
    fn joined(&self, _id: WaitId) {
        self.review();
    }

    /// A short cut: meets the request without its joining the line, or hands it back.
    #[inline]
    fn try_now(
        &self,
        request: Self::Request,
        _terms: &Terms,
    ) -> Result<Self::Output, Self::Request> {
        Err(request)
    }
}

enum Progress<R> {
    New(R),
    Joined(Key),
    Over,
}

/// A wait on a [`Primitive`]. It joins the line when it is first polled, and does not suspend if
/// it is granted at once.
///
/// # Cancel safety
///
/// Dropping it withdraws it. It loses its place, and what was set aside for it goes back.
#[must_use = "a wait does nothing unless it is awaited"]
pub struct Wait<P: Primitive> {
    primitive: P,
    progress: ManuallyDrop<Progress<P::Request>>,
    terms: Terms,
    has_own_priority: bool,
    place: Option<Place>,
}

impl<P: Primitive> Wait<P> {
    /// A wait for one unit, at the priority of the process that polls it.
    #[inline]
    #[track_caller]
    pub fn new(primitive: P, request: P::Request) -> Self {
        Self {
            primitive,
            progress: ManuallyDrop::new(Progress::New(request)),
            terms: Terms::at(Location::caller()),
            has_own_priority: false,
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
        (self.terms.priority, self.has_own_priority) = (priority, true);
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
    pub fn request_mut(&mut self) -> Option<&mut P::Request> {
        if let Progress::New(request) = &mut *self.progress { Some(request) } else { None }
    }

    /// Polls the wait, except that it balks, with `None`, rather than wait behind `limit` others.
    #[inline(always)]
    pub fn poll_within(&mut self, cx: &mut Context<'_>, limit: usize) -> Poll<Option<P::Output>> {
        let Progress::Joined(key) = *self.progress else { return self.start(cx.waker(), limit) };
        let list = self.primitive.list();
        let mut line = list.0.line.write();
        let waiter = &line[key];
        if waiter.stage != Stage::Granted || !list.run().0.entered.get() {
            drop(line);
            self.wait_on(key, cx.waker());
            return Poll::Pending;
        }
        list.instrument().close(waiter.span, Outcome::Done);
        list.index(waiter, None);
        self.progress = ManuallyDrop::new(Progress::Over);
        let waiter = line.remove_unlinked(key);
        drop(line);
        Poll::Ready(Some(self.primitive.take(waiter)))
    }

    #[inline(always)]
    fn start(&mut self, waker: &Waker, limit: usize) -> Poll<Option<P::Output>> {
        let instrument = self.primitive.list().instrument();
        if !instrument.run().admit(self.terms.location, instrument) {
            return Poll::Pending;
        }
        let inherited = instrument.run().0.priority.get();
        if inherited != 0 && !self.has_own_priority {
            self.terms.priority = inherited;
        }
        let Progress::New(request) = self.set(Progress::Over) else {
            misuse_at(self.terms.location, "a wait was polled after its end")
        };
        match self.primitive.try_now(request, &self.terms) {
            Ok(output) => self.at_once(output),
            Err(request) => match self.join(request, waker, limit) {
                None => Poll::Pending,
                Some(key) => self.leave_at_once(key),
            },
        }
    }

    /// Withdraws the wait now, and returns its request unless it had completed.
    #[inline(never)]
    pub fn withdraw(&mut self) -> Option<P::Request> {
        match self.set(Progress::Over) {
            Progress::New(request) => Some(request),
            Progress::Joined(key) => Some(self.leave(key)),
            Progress::Over => None,
        }
    }

    #[inline(always)]
    fn set(&mut self, progress: Progress<P::Request>) -> Progress<P::Request> {
        mem::replace(&mut *self.progress, progress)
    }

    /// Joins the line, and returns the wait's key if it is not to stay there.
    #[inline]
    fn join(&mut self, request: P::Request, waker: &Waker, limit: usize) -> Option<Key> {
        let list = self.primitive.list();
        let id = list.join(request, &self.terms, self.place);
        self.place = Some(id.place);
        self.progress = ManuallyDrop::new(Progress::Joined(id.key));
        self.primitive.joined(id);

        let mut line = list.0.line.write();
        let is_too_long = line.len() > limit;
        let waiter = &mut line[id.key];
        if waiter.stage != Stage::Joining || is_too_long {
            return Some(id.key);
        }
        waiter.stage = Stage::Waiting;
        waiter.wakeup.set(list.run(), waker);
        if list.0.role == Role::Ordinary {
            waiter.span = list.instrument().open(Site::Wait, &self.terms, None);
        }
        None
    }

    /// Ends a wait that was granted as it joined, or else balks.
    #[cold]
    #[inline(never)]
    fn leave_at_once(&mut self, key: Key) -> Poll<Option<P::Output>> {
        let list = self.primitive.list();
        if !list.0.line.read()[key].is_granted() {
            list.instrument().report_request(&self.terms, Outcome::Balked);
            self.withdraw();
            return Poll::Ready(None);
        }
        let waiter = list.remove(key);
        self.progress = ManuallyDrop::new(Progress::Over);
        self.at_once(self.primitive.take(waiter))
    }

    #[inline(always)]
    fn at_once(&self, output: P::Output) -> Poll<Option<P::Output>> {
        if !P::REPORTS_AT_ONCE {
            self.primitive.list().instrument().report_request(&self.terms, Outcome::Done);
        }
        Poll::Ready(Some(output))
    }

    /// Handles a poll that no grant caused.
    #[cold]
    #[inline(never)]
    fn wait_on(&self, key: Key, waker: &Waker) {
        let list = self.primitive.list();
        if !list.run().0.entered.get() {
            misuse_at(
                self.terms.location,
                crate::Run::outside(Some(list.run()), list.instrument()),
            );
        }
        // The wait may have been handed to another process.
        let waiter = &mut list.0.line.write()[key];
        list.index(waiter, None);
        waiter.wakeup.set(list.run(), waker);
        list.index(waiter, Some(key));
    }

    fn leave(&self, key: Key) -> P::Request {
        let list = self.primitive.list();
        let mut waiter = list.remove(key);
        list.run().tidy_with_callbacks(|| {
            list.instrument().close(waiter.span, Outcome::Abandoned);
            self.primitive.withdrawn(&mut waiter);
            self.primitive.review();
        });
        waiter.request
    }

    #[cold]
    #[inline(never)]
    fn cancel(&mut self) {
        let is_unpolled = matches!(*self.progress, Progress::New(_));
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
