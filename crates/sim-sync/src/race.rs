//! Waiting for the first of several things, in an order that never changes.

use std::future::poll_fn;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use futures::future::Either;
use pin_project::pin_project;
use sim_core::misuse;

/// Waits for the first of several waits, withdraws the others, and runs the winner's arm.
///
/// If several are ready together, the first listed wins. Use this in the place of
/// `futures::select!`, which shuffles its arms with a generator that no seed controls.
///
#[doc = example!(
    "let (bus, taxis) = (Signal::new(\"bus\"), Resource::new(\"taxis\", 0));"
    "let ride = race! {"
    "    () = bus.wait() => \"bus\","
    "    _taxi = taxis.seize() => \"taxi\","
    "    () = delay(20.0) => \"walk\","
    "};"
    "assert_eq!((ride, taxis.waiting()), (\"walk\", 0));"
)]
///
/// # Cancel safety
///
/// As for the waits.
#[macro_export]
macro_rules! race {
    (@wait $wait:expr) => { $wait };
    (@wait $wait:expr, $($rest:expr),+) => { $crate::race($wait, $crate::race!(@wait $($rest),+)) };
    (@arm $won:ident, $pattern:pat => $arm:expr) => { match $won { $pattern => $arm } };
    (@arm $won:ident, $pattern:pat => $arm:expr, $($rest:tt)+) => {
        match $won {
            $crate::Either::Left($pattern) => $arm,
            $crate::Either::Right(won) => $crate::race!(@arm won, $($rest)+),
        }
    };
    ($($pattern:pat = $wait:expr => $arm:expr),+ $(,)?) => {{
        let won = $crate::race!(@wait $($wait),+).await;
        $crate::race!(@arm won, $($pattern => $arm),+)
    }};
}

/// Waits for `left` or `right`, and withdraws the other. If both are ready, `left` wins.
///
/// # Cancel safety
///
/// As for the waits.
pub fn race<L: IntoFuture, R: IntoFuture>(left: L, right: R) -> Race<L::IntoFuture, R::IntoFuture> {
    Race { waits: Some(Pair { left: left.into_future(), right: right.into_future() }) }
}

/// The future of [`race()`].
///
#[doc = example!(
    "assert!(matches!(race(delay(9.0), delay(2.0)).await, Either::Right(())));"
)]
#[pin_project]
#[derive(Debug)]
#[must_use = "a race does nothing unless it is awaited"]
pub struct Race<L, R> {
    /// Emptied on completion, so that the loser is withdrawn even if this future is kept.
    #[pin]
    waits: Option<Pair<L, R>>,
}

#[pin_project]
#[derive(Debug)]
struct Pair<L, R> {
    #[pin]
    left: L,
    #[pin]
    right: R,
}

impl<L: Future, R: Future> Future for Race<L, R> {
    type Output = Either<L::Output, R::Output>;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        let mut waits = self.project().waits;
        let pair = waits.as_mut().as_pin_mut().expect("a race was polled after its end").project();
        let won = match pair.left.poll(cx) {
            Poll::Ready(left) => Either::Left(left),
            Poll::Pending => Either::Right(ready!(pair.right.poll(cx))),
        };
        waits.set(None);
        Poll::Ready(won)
    }
}

/// Waits for the first of any number of like waits, and returns its index and its value.
///
/// If several are ready together, the first listed wins. An empty race is misuse.
///
/// # Cancel safety
///
/// As for the waits.
#[track_caller]
pub fn race_all<W: IntoFuture>(
    waits: impl IntoIterator<Item = W>,
) -> impl Future<Output = (usize, W::Output)> {
    let mut waits: Vec<_> = waits.into_iter().map(|wait| Box::pin(wait.into_future())).collect();
    if waits.is_empty() {
        misuse("a race of no waits would never end");
    }
    poll_fn(move |cx| {
        for (index, wait) in waits.iter_mut().enumerate() {
            if let Poll::Ready(value) = wait.as_mut().poll(cx) {
                waits.clear();
                return Poll::Ready((index, value));
            }
        }
        Poll::Pending
    })
}

/// Waits for `wait` until `deadline` passes, and then leaves it as it is.
pub(crate) async fn before<W: Future + Unpin>(
    deadline: sim_core::Timeout<std::future::Pending<()>>,
    wait: &mut W,
) -> Option<W::Output> {
    if let Either::Left(value) = race(wait, deadline).await { Some(value) } else { None }
}

/// Waits for `wait`, unless `alarm` comes first or in the same instant.
pub(crate) fn unless<A: Future, W: IntoFuture>(
    alarm: A,
    wait: W,
) -> impl Future<Output = Result<W::Output, A::Output>> {
    futures::FutureExt::map(race(alarm, wait), |won| match won {
        Either::Left(error) => Err(error),
        Either::Right(value) => Ok(value),
    })
}
