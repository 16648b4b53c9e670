//! Units that can be taken away.

use std::fmt;
use std::future::poll_fn;
use std::panic::Location;
use std::pin::pin;
use std::rc::Rc;
use std::task::Poll;

use futures::future::Either;
use sim_core::{Hold, Primitive, Wait, WaitId, WaitList, Waiter, now, timeout};

use super::holding::State;
use super::units::Units;
use super::{Claim, Grant};
use crate::{Waiting, race};

/// The error of a [`Lease`] that was taken away. [`Lease::eviction`] says who took it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the lease was pre-empted")]
pub struct Preempted;

/// How a [`Lease`] was taken away.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Eviction {
    /// When it happened.
    pub time: f64,
    /// The request that took the units, unless a shift ended or the resource went down.
    pub by: Option<Waiting>,
    /// When a delay of its process ended, if that was in the same instant.
    work_due: Option<f64>,
}

/// Units of a [`Resource`](super::Resource) that are held until this is dropped, or until they
/// are taken away: by a request of smaller priority, the end of a shift, or a breakdown.
///
/// The victim is the lease of the worst priority, and then the newest. A request that would not
/// fit even after evictions evicts nobody.
///
#[doc = example!(
    "let doctor = Resource::new(\"doctor\", 1);"
    "let emergency = doctor.clone();"
    "Spawner::new().after(4.0).spawn(async move { emergency.serve(30.0).priority(-1).await });"
    "let lease = doctor.seize().preemptible().await;"
    "assert_eq!(lease.during(delay(10.0)).await, Err(Preempted));"
    "assert_eq!(lease.eviction().unwrap().by.unwrap().priority, -1);"
    "let _lease = lease.renew().await;"
    "assert_eq!(now(), 34.0);"
)]
#[must_use = "the units are released as soon as this is dropped"]
pub struct Lease<G = Claim>(pub(super) G);

impl<G: Grant> Lease<G> {
    /// Waits for `wait`, unless the lease is taken away first, or has been.
    ///
    /// An eviction withdraws the wait, even if that was granted in the same instant. A delay that
    /// ends in that instant is complete.
    ///
    /// # Cancel safety
    ///
    /// As for `wait`. The lease is kept.
    #[track_caller]
    pub fn during<W: IntoFuture>(
        &self,
        wait: W,
    ) -> impl Future<Output = Result<W::Output, Preempted>> + use<'_, G, W> {
        self.0.claim().resource.instrument().check_read();
        let (wait, location) = (wait.into_future(), Location::caller());
        async move {
            if self.is_preempted() {
                return Err(Preempted);
            }
            let mut wait = pin!(wait);
            if let Either::Right(value) = race(self.change(location), &mut wait).await {
                return Ok(value);
            }
            let due = self.eviction().and_then(|eviction| eviction.work_due).ok_or(Preempted)?;
            let value = timeout((due - now()).max(0.0), wait).await.map_err(|_| Preempted)?;
            self.0
                .claim()
                .resource
                .stock
                .get_mut(self.0.claim().hold())
                .request
                .details()
                .is_complete = true;
            Ok(value)
        }
    }

    /// Whether the units have been taken away.
    pub fn is_preempted(&self) -> bool {
        self.state() == State::Evicted
    }

    /// When and by whom the units were taken away, if they have been.
    pub fn eviction(&self) -> Option<Eviction> {
        let mut holding = self.0.claim().resource.stock.get_mut(self.0.claim().hold());
        (holding.state == State::Evicted)
            .then(|| holding.request.details().eviction.as_deref().cloned())?
    }

    /// Waits to get the units back, in the place in line that the request first had. It stays one
    /// request, whose time without units is measured as `interrupted`.
    ///
    /// A lease that is still held is returned at once.
    ///
    /// # Cancel safety
    ///
    /// The place in line is lost, and the lease is dropped.
    #[track_caller]
    pub fn renew(self) -> impl Future<Output = Self> {
        self.0.claim().resource.instrument().check_read();
        let location = Location::caller();
        async move {
            let (resource, hold) = (&self.0.claim().resource, self.0.claim().hold());
            // It may be evicted again before this process runs.
            while self.state() != State::Working {
                if self.is_preempted() {
                    resource.stock.set_process(resource.run(), hold, resource.run().process());
                    resource.rejoin(hold);
                    resource.review();
                } else {
                    self.change(location).await;
                }
            }
            self
        }
    }

    fn state(&self) -> State {
        self.0.claim().resource.stock.get(self.0.claim().hold()).state
    }

    /// Waits for the next eviction or renewal.
    fn change(&self, location: &'static Location<'static>) -> Wait<Change<'_>> {
        self.0.claim().resource.next_change(self.0.claim().hold(), location)
    }
}

impl<G: Grant> fmt::Debug for Lease<G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.claim().fmt(f)
    }
}

impl Units {
    pub(super) fn tell_lease_of_eviction(&self, hold: Hold, by: Option<WaitId>) {
        let by = by.and_then(|id| self.line.get(id)).map(|waiter| self.view(&waiter));
        let eviction = Eviction { time: self.run().now(), by, work_due: self.work_due(hold) };
        let mut holding = self.stock.get_mut(hold);
        let details = holding.request.details();
        (details.eviction, details.is_complete) = (Some(Box::new(eviction)), false);
        drop(holding);
        self.wake_holder(hold);
    }

    /// Ends the waits for a change in a holder's state.
    pub(super) fn wake_holder(&self, hold: Hold) {
        let mut holding = self.stock.get_mut(hold);
        if holding.request.try_details().is_some_and(|details| !details.watchers.is_empty()) {
            let watchers = std::mem::take(&mut holding.request.details().watchers);
            drop(holding);
            watchers.into_iter().for_each(|watcher| _ = self.holder_watchers().grant(watcher));
        }
    }

    fn holder_watchers(&self) -> &WaitList<()> {
        let line =
            || WaitList::on_the_side(self.instrument().unmeasured_copy("a change in its hold on"));
        self.holder_watchers.get_or_init(line)
    }

    /// Waits for a holder's next eviction, or for its work to go on.
    fn next_change(&self, hold: Hold, location: &'static Location<'static>) -> Wait<Change<'_>> {
        Wait::new(Change { units: self, hold }, ()).at(location).priority(0)
    }

    /// Waits until a new holder's member is set up for it, or its lease is taken away. One that
    /// `yields` first lets the processes run that have been woken.
    pub(super) async fn until_set_up(self: Rc<Self>, hold: Hold, mut yields: bool) {
        poll_fn(|cx| {
            if !std::mem::take(&mut yields) {
                return Poll::Ready(());
            }
            cx.waker().wake_by_ref();
            Poll::Pending
        })
        .await;
        let state = || self.stock.get(hold).state;
        while !matches!(state(), State::Working | State::Evicted) {
            let location = self.stock.get(hold).terms.location;
            self.next_change(hold, location).await;
        }
    }
}

struct Change<'a> {
    units: &'a Units,
    hold: Hold,
}

impl Change<'_> {
    fn with_watchers(&self, change: impl FnOnce(&mut Vec<WaitId>)) {
        change(&mut self.units.stock.get_mut(self.hold).request.details().watchers);
    }
}

impl Primitive for Change<'_> {
    type Request = ();
    type Output = ();

    fn list(&self) -> &WaitList<()> {
        self.units.holder_watchers()
    }

    fn joined(&self, id: WaitId) {
        self.with_watchers(|watchers| watchers.push(id));
    }

    fn review(&self) {}

    fn take(&self, _: Waiter<()>) {}

    fn withdrawn(&self, waiter: &mut Waiter<()>) {
        self.with_watchers(|watchers| watchers.retain(|id| id.place() != waiter.place()));
    }
}
