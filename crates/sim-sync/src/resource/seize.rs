//! The futures that ask for units, and their options.

use std::fmt;
use std::marker::PhantomData;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, ready};

use futures::future::LocalBoxFuture;
use sim_core::{Wait, misuse, now};

use super::holding::{Granted, Kind, State};
use super::lease::Lease;
use super::request::{Request, Rules};
use super::units::Units;
use super::{Claim, Grant, Resource};
use crate::rare::Rare;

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
        impl<$($param: $bound,)? G: Grant> $name<'_, $($param,)? G> {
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
            #[inline(always)]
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

            /// Has the request count as waiting since `time`, which may be before the run began.
            /// It stands in line as if it had come then.
            #[track_caller]
            pub fn since(mut self, time: f64) -> Self {
                self.wait().into_iter().for_each(|wait| super::seize::backdate(wait, time));
                self
            }

            /// Says that the work began before the run did, as for a patient who is in a bed already.
            /// Its units are busy, but it counts as no request, wait or service.
            ///
            /// Make these before any others. One that finds no unit free is an ordinary request.
            pub fn in_progress(mut self) -> Self {
                self.wait().into_iter().for_each(super::seize::mark_in_progress);
                self
            }

            /// Gives up at once if the request would have to wait and `limit` others are in line.
            ///
            /// This comes last among the options.
            pub fn balk_at(self, limit: usize) -> Balking<Self> {
                Balking { request: self, limit }
            }
        }

        super::pool::wishes!($name $(<$param: $bound>)?);

        impl<$($param: $bound,)? G: Grant> Future for $name<'_, $($param,)? G> {
            type Output = $output;

            #[inline(always)]
            fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<$output> {
                self.poll_within(cx, usize::MAX).map(|output| output.expect("no line is that long"))
            }
        }

        impl<$($param: $bound,)? G: Grant> Future for Balking<$name<'_, $($param,)? G>> {
            type Output = Result<$output, Balked>;

            fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
                let limit = self.limit;
                self.request.poll_within(cx, limit).map(|output| output.ok_or(Balked))
            }
        }
    };
}

pub(super) use request;

#[track_caller]
pub(super) fn backdate(wait: &mut Wait<Rules<'_>>, time: f64) {
    if !(time <= now() && time.is_finite()) {
        misuse(format_args!("a request cannot have waited since {time}, as the time is {}", now()));
    }
    if let Some(request) = wait.request_mut() {
        request.details().since = Some(time);
        wait.set_place(wait.primitive().0.run().next_place());
    }
}

pub(super) fn mark_in_progress(wait: &mut Wait<Rules<'_>>) {
    if let Some(request) = wait.request_mut() {
        request.details().is_in_progress = true;
        // With a place, it joins by the route on which the line is reviewed.
        wait.set_place(wait.primitive().0.run().next_place());
    }
}

/// Takes a request out of its line, and gives the same request to `resource`.
#[track_caller]
pub(super) fn divert<'a>(wait: &mut Wait<Rules<'_>>, to: &'a Resource) -> Wait<Rules<'a>> {
    to.0.instrument().check();
    let (from, has_own_priority) = (wait.primitive().0, wait.has_own_priority());
    let Some((mut request, since)) = wait.divert() else {
        misuse("a request that has been granted cannot move to another line")
    };
    if request.wishes().is_some() {
        misuse(format_args!(
            "a request to {} cannot move, because it names members, a family or a batch of that \
             pool; make a new request with `since`",
            from.instrument()
        ));
    }
    let since = since.or(request.try_details().and_then(|details| details.since));
    request.details().key = None;
    let (terms, mut moved) = (*wait.terms(), Wait::new(Rules(&to.0), request));
    if has_own_priority {
        moved.set_priority(terms.priority);
    }
    moved.terms_mut().units = terms.units;
    moved.terms_mut().class = from.class_name(terms).and_then(|class| to.0.class(&class));
    since.inspect(|&since| backdate(&mut moved, since));
    moved
}

/// The future of [`Resource::seize`](super::Resource::seize).
///
#[doc = example!(
    "let tugs = Resource::new(\"tugs\", 3);"
    "let claim = tugs.seize().units(2).priority(-1).class(\"tanker\").await;"
    "assert_eq!(claim.units(), 2);"
)]
#[must_use = "a wait does nothing unless it is awaited"]
pub struct Seize<'a, G = Claim> {
    pub(super) wait: Wait<Rules<'a>>,
    setup: Rare<Setup>,
    grant: PhantomData<fn() -> G>,
}

/// A claim whose member is being set up. The wait is dropped first.
struct Setup {
    wait: LocalBoxFuture<'static, ()>,
    claim: Claim,
}

request!(Seize -> G);

impl<'a, G: Grant> Seize<'a, G> {
    #[inline(always)]
    #[track_caller]
    pub(super) fn new(resource: &'a Rc<Units>, request: Request) -> Self {
        Self::of(Wait::new(Rules(resource), request))
    }

    #[inline(always)]
    fn of(wait: Wait<Rules<'a>>) -> Self {
        Self { wait, setup: Rare::default(), grant: PhantomData }
    }

    #[inline]
    fn wait(&mut self) -> Option<&mut Wait<Rules<'a>>> {
        Some(&mut self.wait)
    }

    /// Asks for a [`Lease`], which a request of smaller priority can take away.
    pub fn preemptible(self) -> SeizeLease<'a, G> {
        SeizeLease(self)
    }

    /// Moves the request to the line of another resource or pool. It stays one request, keeps its
    /// options and its time of arrival, and its wait belongs to the one that serves it.
    ///
    #[doc = example!(
        "let (near, far) = (Resource::new(\"near\", 0), Resource::new(\"far\", 1));"
        "let mut request = near.seize();"
        "assert!(timeout(5.0, &mut request).await.is_err());"
        "let _claim = request.move_to(&far).await;"
        "assert_eq!(far.holders()[0].request.since, 0.0);"
    )]
    #[track_caller]
    pub fn move_to<H: Grant>(mut self, other: &impl Seizable<Grant = H>) -> Seize<'_, H> {
        Seize::of(divert(&mut self.wait, other.resource()))
    }

    #[inline(always)]
    fn poll_within(&mut self, cx: &mut Context<'_>, limit: usize) -> Poll<Option<G>> {
        self.poll_claim(Kind::Claim, cx, limit).map(|claim| claim.map(G::from_claim))
    }

    #[inline(always)]
    fn poll_claim(
        &mut self,
        kind: Kind,
        cx: &mut Context<'_>,
        limit: usize,
    ) -> Poll<Option<Claim>> {
        if !G::IS_MEMBER || self.setup.is_none() {
            let Some(granted) = ready!(self.wait.poll_within(cx, limit)) else {
                return Poll::Ready(None);
            };
            let (resource, location) = (self.wait.primitive().0, granted.terms.location);
            if !G::IS_MEMBER || granted.request.wishes().is_none() {
                let held = resource.claim(granted, kind, None);
                return Poll::Ready(Some(Claim::new(resource, held, kind, location)));
            }
            // Not returned as it is, or the usual case above would pass through memory too.
            if let Some(claim) = self.begin_with_setup(granted, kind) {
                return Poll::Ready(Some(claim));
            }
        }
        if let Some(setup) = &mut *self.setup {
            ready!(setup.wait.as_mut().poll(cx));
        }
        Poll::Ready(self.setup.take().map(|setup| setup.claim))
    }

    /// Takes a member that may need a setup, or be shared with a batch. Gives it if it is ready.
    #[inline(never)]
    fn begin_with_setup(&mut self, granted: Granted, kind: Kind) -> Option<Claim> {
        let (resource, location) = (self.wait.primitive().0, granted.terms.location);
        let yields = granted.is_ahead_of_batch();
        let claim = Claim::new(resource, resource.claim_any(granted, kind), kind, location);
        let hold = claim.hold();
        if !yields && resource.stock.get(hold).state == State::Working {
            return Some(claim);
        }
        let wait = Box::pin(resource.clone().until_set_up(hold, yields));
        *self.setup = Some(Box::new(Setup { wait, claim }));
        None
    }
}

impl<G> fmt::Debug for Seize<'_, G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Seize").field(&self.wait).finish()
    }
}

/// A [`Resource`] or a [`Pool`](super::Pool), as the place that a request moves to.
pub trait Seizable {
    /// What its requests give.
    type Grant: Grant;

    #[doc(hidden)]
    fn resource(&self) -> &Resource;
}

impl Seizable for Resource {
    type Grant = Claim;

    fn resource(&self) -> &Resource {
        self
    }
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
pub struct SeizeLease<'a, G = Claim>(Seize<'a, G>);

request!(SeizeLease -> Lease<G>);

impl<'a, G: Grant> SeizeLease<'a, G> {
    fn wait(&mut self) -> Option<&mut Wait<Rules<'a>>> {
        self.0.wait()
    }

    /// As [`Seize::move_to`].
    #[track_caller]
    pub fn move_to<H: Grant>(self, other: &impl Seizable<Grant = H>) -> SeizeLease<'_, H> {
        SeizeLease(self.0.move_to(other))
    }

    fn poll_within(&mut self, cx: &mut Context<'_>, limit: usize) -> Poll<Option<Lease<G>>> {
        let claim = ready!(self.0.poll_claim(Kind::Lease, cx, limit));
        Poll::Ready(claim.map(|claim| Lease(G::from_claim(claim))))
    }
}
