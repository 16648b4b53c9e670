//! Processes that borrow from a shared closure.
//!
//! Invariant: a [`Lending`] keeps its closure alive for as long as the future that borrows it.
//! An `async` block around the call does the same safely, but adds a jump table to every poll.

#![allow(unsafe_code)]

use std::mem::ManuallyDrop;
use std::panic::Location;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll};

use pin_project::pin_project;

use crate::run::no_run;
use crate::{ProcessOutput, Spawner, current};

impl Spawner {
    /// Spawns `closure()`, which may borrow what the closure has captured, and gives no handle.
    #[inline(always)]
    #[track_caller]
    pub fn spawn_call<C: AsyncFn() -> O + 'static, O: ProcessOutput>(&self, closure: &Rc<C>) {
        // SAFETY: by the invariant. The call works for any lifetime, so neither the future nor its
        // output can keep the reference for longer than the future lives.
        let future = unsafe { (*Rc::as_ptr(closure))() };
        self.detach::<C, _>(Lending { future, _closure: Rc::clone(closure) });
    }

    /// Starts a process that is named after the type `N`.
    #[inline(always)]
    #[track_caller]
    fn detach<N, F: Future<Output: ProcessOutput> + 'static>(&self, future: F) {
        let (future, location) = (ManuallyDrop::new(future), Location::caller());
        let spawned = current::with(
            #[inline(always)]
            |run| self.register(run, run.0.processes.records.add::<N, F>(future), 0, location),
        );
        if spawned.is_none() {
            no_run();
        }
    }
}

/// The fields are dropped in this order.
#[pin_project]
struct Lending<F, C> {
    #[pin]
    future: F,
    _closure: Rc<C>,
}

impl<F: Future, C> Future for Lending<F, C> {
    type Output = F::Output;

    #[inline(always)]
    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<F::Output> {
        self.project().future.poll(cx)
    }
}
