//! The futures that ask for units, and their options.

use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, ready};

use sim_core::Wait;

use super::Claim;
use super::holding::Kind;
use super::lease::Lease;
use super::request::{Request, Rules};
use super::units::Units;

/// The error of a request that found the line too long.
///
#[doc = example!(
    "let closed = Resource::new(\"till\", 0);"
    "assert_eq!(closed.serve(1.0).balk_at(0).await, Err(Balked));"
)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the line was too long to join")]
pub struct Balked;

/// The future of a request with [`balk_at`](Seize::balk_at).
///
#[doc = example!(
    "let till = Resource::new(\"till\", 1);"
    "let served = join_all([(); 3].map(|()| till.serve(1.0).balk_at(1))).await;"
    "assert_eq!(served, [Ok(()), Ok(()), Err(Balked)]);"
)]
#[derive(Debug)]
#[must_use = "a wait does nothing unless it is awaited"]
pub struct Balking<R> {
    pub(super) request: R,
    pub(super) limit: usize,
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
                    sim_core::misuse("a request must be for at least 1 unit");
                }
                self.wait().into_iter().for_each(|wait| wait.terms_mut().units = units);
                self
            }

            /// Ranks the request: a smaller priority goes first, and evicts leases of a larger.
            #[inline(always)]
            pub fn priority(mut self, priority: i32) -> Self {
                self.wait().into_iter().for_each(|wait| wait.set_priority(priority));
                self
            }

            /// Measures the request under `NAME.CLASS` too.
            #[track_caller]
            pub fn class(mut self, class: impl AsRef<str>) -> Self {
                if let Some(wait) = self.wait() {
                    wait.terms_mut().class = wait.primitive().0.class(class.as_ref());
                }
                self
            }

            /// Gives the request a value for a comparator, or for whoever looks at the line.
            pub fn tag(mut self, tag: impl std::any::Any) -> Self {
                if let Some(request) = self.wait().and_then(Wait::request_mut) {
                    request.details().tag = Some(crate::waiting::Tag::new(tag));
                }
                self
            }

            /// Keeps the request's priority in line, but lets it evict nobody.
            pub fn without_evicting(mut self) -> Self {
                if let Some(request) = self.wait().and_then(Wait::request_mut) {
                    request.details().never_evicts = true;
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
    };
}

pub(super) use request;

/// The future of [`Resource::seize`](super::Resource::seize).
///
#[doc = example!(
    "let tugs = Resource::new(\"tugs\", 3);"
    "let claim = tugs.seize().units(2).priority(-1).class(\"tanker\").await;"
    "assert_eq!(claim.units(), 2);"
)]
#[derive(Debug)]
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

    #[inline]
    fn wait(&mut self) -> Option<&mut Wait<Rules<'a>>> {
        Some(&mut self.wait)
    }

    /// Asks for a [`Lease`], which a request of smaller priority can take away.
    pub fn preemptible(self) -> SeizeLease<'a> {
        SeizeLease { wait: self.wait }
    }

    #[inline(always)]
    fn poll_within(&mut self, cx: &mut Context<'_>, limit: usize) -> Poll<Option<Claim>> {
        poll_claim(&mut self.wait, Kind::Claim, cx, limit)
    }
}

#[inline]
fn poll_claim(
    wait: &mut Wait<Rules<'_>>,
    kind: Kind,
    cx: &mut Context<'_>,
    limit: usize,
) -> Poll<Option<Claim>> {
    let Some(granted) = ready!(wait.poll_within(cx, limit)) else { return Poll::Ready(None) };
    let (resource, location) = (wait.primitive().0, granted.terms.location);
    Poll::Ready(Some(Claim::new(resource, resource.hold(kind, granted), kind, location)))
}

/// The future of [`Seize::preemptible`].
///
#[doc = example!(
    "let doctor = Resource::new(\"doctor\", 1);"
    "let lease = doctor.seize().preemptible().await;"
    "assert!(!lease.is_preempted());"
)]
#[derive(Debug)]
#[must_use = "a wait does nothing unless it is awaited"]
pub struct SeizeLease<'a> {
    wait: Wait<Rules<'a>>,
}

request!(SeizeLease -> Lease);

impl<'a> SeizeLease<'a> {
    fn wait(&mut self) -> Option<&mut Wait<Rules<'a>>> {
        Some(&mut self.wait)
    }

    fn poll_within(&mut self, cx: &mut Context<'_>, limit: usize) -> Poll<Option<Lease>> {
        poll_claim(&mut self.wait, Kind::Lease, cx, limit).map(|claim| claim.map(Lease))
    }
}
