//! The futures that ask for units, and their options.

use std::any::Any;
use std::fmt;
use std::mem::{self, ManuallyDrop};
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, ready};

use sim_core::{Delay, Draw, Wait, misuse};

use super::Claim;
use super::claim::Record;
use super::lease::{self, Lease, Preempt};
use super::request::{Request, Rules};
use super::units::Units;
use crate::waiting::Tag;

/// The error of a request that found the line too long.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the line was too long to join")]
pub struct Balked;

/// The future of a request with [`balk_at`](Seize::balk_at).
#[derive(Debug)]
#[must_use = "a wait does nothing unless it is awaited"]
pub struct Balking<R> {
    request: R,
    limit: usize,
}

/// Gives a request its options, and makes it a future with and without balking.
macro_rules! request {
    ($name:ident $(<$param:ident: $bound:ident>)? -> $output:ty) => {
        impl<$($param: $bound)?> $name<'_, $($param)?> {
            /// Asks for this many units, at least 1.
            #[inline(always)]
            #[track_caller]
            pub fn units(mut self, units: usize) -> Self {
                if units == 0 {
                    misuse("a request must be for at least 1 unit");
                }
                self.wait.terms_mut().units = units;
                self
            }

            /// Ranks the request: a smaller priority goes first, and evicts leases of a larger.
            #[inline(always)]
            pub fn priority(mut self, priority: i32) -> Self {
                self.wait.set_priority(priority);
                self
            }

            /// Measures the request under `NAME.CLASS` too.
            #[track_caller]
            pub fn class(mut self, class: impl AsRef<str>) -> Self {
                self.wait.terms_mut().class = self.wait.primitive().0.class(class.as_ref());
                self
            }

            /// Gives the request a value for a comparator, or for whoever looks at the line.
            pub fn tag(mut self, tag: impl Any) -> Self {
                if let Some(request) = self.wait.request_mut() {
                    request.details().tag = Some(Tag::new(tag));
                }
                self
            }

            /// Gives up at once if the request would have to wait and `limit` others are in line.
            ///
            /// This comes last among the options.
            pub fn balk_at(self, limit: usize) -> Balking<Self> {
                Balking { request: self, limit }
            }
        }

        impl<$($param: $bound)?> Future for $name<'_, $($param)?> {
            type Output = $output;

            #[inline(always)]
            fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<$output> {
                self.poll_within(cx, usize::MAX).map(|output| output.expect("no line is that long"))
            }
        }

        impl<$($param: $bound)?> Future for Balking<$name<'_, $($param)?>> {
            type Output = Result<$output, Balked>;

            fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
                let limit = self.limit;
                self.request.poll_within(cx, limit).map(|output| output.ok_or(Balked))
            }
        }

        impl<$($param)?> fmt::Debug for $name<'_, $($param)?> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.wait.fmt(f)
            }
        }
    };
}

/// The future of [`Resource::seize`](super::Resource::seize).
#[must_use = "a wait does nothing unless it is awaited"]
pub struct Seize<'a> {
    pub(super) wait: Wait<Rules<'a>>,
}

request!(Seize -> Claim);

impl<'a> Seize<'a> {
    #[inline(always)]
    #[track_caller]
    pub(super) fn new(resource: &'a Rc<Units>) -> Self {
        Self { wait: Wait::new(Rules(resource), Request::default()) }
    }

    /// Asks for a [`Lease`], which a request of smaller priority can take away.
    pub fn preemptible(self) -> SeizeLease<'a> {
        SeizeLease { wait: self.wait }
    }

    #[inline(always)]
    fn poll_within(&mut self, cx: &mut Context<'_>, limit: usize) -> Poll<Option<Claim>> {
        let Some(granted) = ready!(self.wait.poll_within(cx, limit)) else {
            return Poll::Ready(None);
        };
        let waited = granted.into_waited();
        Poll::Ready(Some(Claim::new(self.wait.primitive().0, self.wait.terms(), waited)))
    }
}

/// The future of [`Seize::preemptible`].
#[must_use = "a wait does nothing unless it is awaited"]
pub struct SeizeLease<'a> {
    wait: Wait<Rules<'a>>,
}

request!(SeizeLease -> Lease);

impl SeizeLease<'_> {
    fn poll_within(&mut self, cx: &mut Context<'_>, limit: usize) -> Poll<Option<Lease>> {
        let granted = ready!(self.wait.poll_within(cx, limit));
        Poll::Ready(granted.map(|granted| Lease::new(granted, &self.wait, lease::Kind::Manual)))
    }
}

/// The future of [`Resource::serve`](super::Resource::serve).
#[must_use = "a wait does nothing unless it is awaited"]
pub struct Serve<'a, D> {
    wait: Wait<Rules<'a>>,
    duration: D,
    preempt: Option<Preempt>,
    stage: ManuallyDrop<Stage>,
}

enum Stage {
    Seizing,
    Serving {
        work: Delay,
        record: Record,
    },
    /// A service that can be stopped, with its returns to the line.
    Leased(Pin<Box<dyn Future<Output = ()>>>),
}

request!(Serve<D: Draw> -> ());

// The duration is only ever drawn from, and never pinned.
impl<D> Unpin for Serve<'_, D> {}

impl<'a, D: Draw> Serve<'a, D> {
    #[inline(always)]
    pub(super) fn new(seize: Seize<'a>, duration: D) -> Self {
        Self { wait: seize.wait, duration, preempt: None, stage: ManuallyDrop::new(Stage::Seizing) }
    }

    /// Lets a request of smaller priority take the units away. The service then queues again by
    /// itself, in its old place, and `then` says how much of the work is left. If its process
    /// is paused, it queues again once that resumes.
    pub fn preemptible(mut self, then: Preempt) -> Self {
        self.preempt = Some(then);
        self
    }

    #[inline(always)]
    fn poll_within(&mut self, cx: &mut Context<'_>, limit: usize) -> Poll<Option<()>> {
        if let Stage::Seizing = *self.stage {
            let Some(granted) = ready!(self.wait.poll_within(cx, limit)) else {
                return Poll::Ready(None);
            };
            let (resource, terms) = (self.wait.primitive().0, self.wait.terms());
            if self.preempt.is_some() || resource.stops_work.get() {
                let service = lease::serve(granted, &self.wait, self.preempt, self.duration.draw());
                self.stage = ManuallyDrop::new(Stage::Leased(service));
            } else {
                let (waited, duration) = (granted.into_waited(), self.duration.draw());
                let record = resource.record(terms, waited);
                let work = Delay::new(duration, terms.location);
                self.stage = ManuallyDrop::new(Stage::Serving { work, record });
            }
        }
        // The units are released as the work ends, even if this future is kept.
        match &mut *self.stage {
            Stage::Serving { work, record } => {
                ready!(Pin::new(work).poll(cx));
                let record = *record;
                // A delay that has ended owns nothing.
                self.stage = ManuallyDrop::new(Stage::Seizing);
                self.wait.primitive().0.release(record, self.wait.terms().units);
            }
            Stage::Leased(service) => {
                ready!(service.as_mut().poll(cx));
                self.end();
            }
            Stage::Seizing => {}
        }
        Poll::Ready(Some(()))
    }
}

impl<D> Serve<'_, D> {
    #[cold]
    #[inline(never)]
    fn end(&mut self) {
        if let Stage::Serving { record, .. } = mem::replace(&mut *self.stage, Stage::Seizing) {
            self.wait.primitive().0.release(record, self.wait.terms().units);
        }
    }
}

impl<D> Drop for Serve<'_, D> {
    #[inline(always)]
    fn drop(&mut self) {
        if !matches!(*self.stage, Stage::Seizing) {
            self.end();
        }
    }
}
