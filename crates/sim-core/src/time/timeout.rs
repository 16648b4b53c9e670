//! Giving up on a wait.

use std::pin::Pin;
use std::task::{Context, Poll};

use pin_project::pin_project;

use crate::{Delay, Draw, delay};

/// Waits for `wait`, but no longer than `limit`, which is drawn once and counted from this call.
///
/// The limit expires last in its instant, so whatever is granted at the deadline still wins. When
/// it expires, the wait is withdrawn.
///
/// # Cancel safety
///
/// As for `wait`.
#[inline]
#[track_caller]
pub fn timeout<W: IntoFuture>(limit: impl Draw, wait: W) -> Timeout<W::IntoFuture> {
    Timeout { racing: Some(Racing { limit: delay(limit).into_limit(), wait: wait.into_future() }) }
}

/// The error of a [`timeout`] that expired.
///
/// ```
/// # use sim_core::*;
/// # Executor::new(Settings::default(), async {
/// assert_eq!(timeout(2.0, delay(5.0)).await, Err(Elapsed));
/// # })?.finish()?;
/// # Ok::<(), RunError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the wait timed out")]
pub struct Elapsed;

/// The future of [`timeout`].
///
/// ```
/// # use sim_core::*;
/// # Executor::new(Settings::default(), async {
/// assert_eq!(timeout(5.0, delay(5.0)).await, Ok(()));
/// # })?.finish()?;
/// # Ok::<(), RunError>(())
/// ```
#[pin_project]
#[derive(Debug)]
#[must_use = "a timeout does nothing unless it is awaited"]
pub struct Timeout<W> {
    /// Emptied on completion, so that the loser is withdrawn even if this future is kept.
    #[pin]
    racing: Option<Racing<W>>,
}

#[pin_project]
#[derive(Debug)]
struct Racing<W> {
    #[pin]
    wait: W,
    #[pin]
    limit: Delay,
}

impl<W: Future> Future for Timeout<W> {
    type Output = Result<W::Output, Elapsed>;

    #[inline]
    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        let mut slot = self.project().racing;
        let racing = slot.as_mut().as_pin_mut().expect("a timeout was polled after its end");
        let mut racing = racing.project();
        let result = match racing.wait.poll(cx) {
            Poll::Ready(value) => Ok(value),
            Poll::Pending => loop {
                std::task::ready!(racing.limit.as_mut().poll(cx));
                if !racing.limit.extend_limit() {
                    break Err(Elapsed);
                }
            },
        };
        slot.set(None);
        Poll::Ready(result)
    }
}
