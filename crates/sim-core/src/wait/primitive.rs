//! The rules that a primitive gives its waits.

use crate::{Terms, WaitId, WaitList, Waiter};

/// The rules of an awaitable: who is granted what, and what becomes of a grant.
///
/// [`Wait`](crate::Wait) does the rest, including cancellation. Implement this for a reference or a handle.
///
/// ```
/// use std::cell::Cell;
/// use std::rc::Rc;
/// use sim_core::spans::Shape;
/// use sim_core::*;
///
/// /// Lets one process through for each coin.
/// struct Turnstile {
///     coins: Cell<usize>,
///     line: Rc<WaitList<()>>,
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

    /// Whether a grant starts a claim. The primitive then ends the wait's span itself, with
    /// [`claim_after`](crate::Instrument::claim_after).
    const CLAIMS: bool = false;

    /// Whether a request that [`try_now`](Self::try_now) has met owns nothing, and need not be dropped.
    const SPENDS_REQUEST: bool = false;

    /// The line to wait in.
    fn list(&self) -> &WaitList<Self::Request>;

    /// Grants whatever can be granted now, setting aside what each was granted.
    ///
    /// This is called when a wait is withdrawn, and by [`joined`](Self::joined). The primitive
    /// calls it after its own changes.
    fn review(&self);

    /// Turns a granted wait into its result.
    fn take(&self, waiter: Waiter<Self::Request>) -> Self::Output;

    /// Is called when a wait was dropped, and puts back what was set aside if it was granted.
    fn withdrawn(&self, _waiter: &mut Waiter<Self::Request>) {}

    /// Is called when a wait has joined the line.
    #[inline]
    fn joined(&self, _id: WaitId) {
        self.review();
    }

    /// Whether a wait is measured by itself, and not as one part of a larger request. If not,
    /// [`only_waits`](Self::only_waits) must be false.
    #[inline]
    fn has_own_span(_request: &Self::Request) -> bool {
        true
    }

    /// When a request began to wait, if that was before it joins. It must have been given a
    /// [place](crate::Wait::set_place), and [`try_now`](Self::try_now) must refuse it.
    #[inline]
    fn since(_request: &Self::Request) -> Option<f64> {
        None
    }

    /// A fast path: meets the request without its joining the line, if it can.
    #[inline]
    fn try_now(&self, _request: &mut Self::Request, _terms: &Terms) -> Option<Self::Output> {
        None
    }

    /// A fast path: whether [`joined`](Self::joined) would do nothing for a request that
    /// [`try_now`](Self::try_now) has just refused, and that goes to the end of the line.
    #[inline]
    fn only_waits(&self) -> bool {
        false
    }

    /// Whether that also holds for a request that goes ahead of others.
    #[inline]
    fn is_exhausted(&self) -> bool {
        false
    }
}
