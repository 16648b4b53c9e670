//! A request for a vehicle, and its options.

use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use futures::FutureExt;
use futures::future::LocalBoxFuture;
use sim_core::{Draw, misuse_at};
use sim_sync::{Member, Seize};

use super::{Dispatch, Fleet, Pickup, Trip, Vehicle};
use crate::network::PlaceId;
use crate::{Caller, positive};

type Request<'a> = Seize<'a, Member<Vehicle>>;

/// What is to be done with the vehicle. The times and speeds take the place of the fleet's.
#[derive(Clone, Copy)]
struct Plan {
    from: PlaceId,
    to: PlaceId,
    empty_speed: Option<f64>,
    loaded_speed: Option<f64>,
    loading: Option<f64>,
    unloading: Option<f64>,
    at: Caller,
}

/// The future of [`Fleet::carry`] and [`Fleet::fetch`]. Its options count until it has a vehicle.
///
#[doc = example!(
    "let site = Network::new().link(\"ward\", \"scanner\", 90.0);"
    "let porters = Fleet::new(\"porters\", &site, [\"ward\"; 2], 60.0);"
    "porters.carry(\"ward\", \"scanner\").priority(-1).class(\"urgent\").loaded_speed(45.0).await;"
    "assert_eq!(now(), 2.0);"
)]
#[must_use = "a wait does nothing unless it is awaited"]
pub struct Order<'a, T = ()> {
    fleet: &'a Fleet,
    plan: Plan,
    request: Option<Request<'a>>,
    begin: fn(Trip, Plan) -> LocalBoxFuture<'static, T>,
    trip: Option<LocalBoxFuture<'static, T>>,
}

async fn fetch(mut trip: Trip, plan: Plan) -> Trip {
    trip.drive(plan.from, plan.empty_speed, plan.at).await;
    trip
}

async fn carry(mut trip: Trip, plan: Plan) {
    trip.drive(plan.from, plan.empty_speed, plan.at).await;
    trip.handle(true, plan.loading, plan.at).await;
    trip.drive(plan.to, plan.loaded_speed, plan.at).await;
    trip.handle(false, plan.unloading, plan.at).await;
}

impl<'a> Order<'a, Trip> {
    #[track_caller]
    pub(super) fn fetch(fleet: &'a Fleet, place: PlaceId, at: Caller) -> Self {
        Self::new(fleet, (place, place), at, |trip, plan| fetch(trip, plan).boxed_local())
    }
}

impl<'a> Order<'a> {
    #[track_caller]
    pub(super) fn carry(fleet: &'a Fleet, from: PlaceId, to: PlaceId, at: Caller) -> Self {
        Self::new(fleet, (from, to), at, |trip, plan| carry(trip, plan).boxed_local())
    }

    /// Sets the speed with the load, which is drawn now.
    pub fn loaded_speed(mut self, speed: impl Draw) -> Self {
        self.plan.loaded_speed = Some(positive("a speed", speed.draw(), self.plan.at));
        self
    }

    /// Sets the time to load, which is drawn now.
    pub fn loading(mut self, time: impl Draw) -> Self {
        self.plan.loading = Some(time.draw());
        self
    }

    /// Sets the time to unload, which is drawn now.
    pub fn unloading(mut self, time: impl Draw) -> Self {
        self.plan.unloading = Some(time.draw());
        self
    }
}

impl<'a, T> Order<'a, T> {
    #[track_caller]
    fn new(
        fleet: &'a Fleet,
        (from, to): (PlaceId, PlaceId),
        at: Caller,
        begin: fn(Trip, Plan) -> LocalBoxFuture<'static, T>,
    ) -> Self {
        let mut request = fleet.seize().tag(Pickup(from));
        if fleet.0.vehicles_by.get() == Dispatch::Nearest {
            request = request.prefer(move |vehicle| vehicle.0.distance_to(from));
        }
        let (empty_speed, loaded_speed, loading, unloading) = Default::default();
        let plan = Plan { from, to, empty_speed, loaded_speed, loading, unloading, at };
        Self { fleet, plan, request: Some(request), begin, trip: None }
    }

    /// Sets the speed on the way to the load, which is drawn now.
    pub fn empty_speed(mut self, speed: impl Draw) -> Self {
        self.plan.empty_speed = Some(positive("a speed", speed.draw(), self.plan.at));
        self
    }

    /// As [`Seize::priority`].
    pub fn priority(mut self, priority: i32) -> Self {
        self.request = self.request.map(|request| request.priority(priority));
        self
    }

    /// As [`Seize::class`].
    #[track_caller]
    pub fn class(mut self, class: impl AsRef<str>) -> Self {
        if let Some(request) = self.request {
            self.request = Some(request.class(class));
        }
        self
    }

    /// As [`Seize::since`].
    #[track_caller]
    pub fn since(mut self, time: f64) -> Self {
        if let Some(request) = self.request {
            self.request = Some(request.since(time));
        }
        self
    }

    /// As [`Seize::matching`].
    pub fn matching(mut self, matches: impl Fn(&Vehicle) -> bool + 'static) -> Self {
        self.request = self.request.map(|request| request.matching(matches));
        self
    }

    /// As [`Seize::prefer`], in the place of the fleet's rule.
    pub fn prefer<K: PartialOrd>(mut self, key_of: impl Fn(&Vehicle) -> K + 'static) -> Self {
        self.request = self.request.map(|request| request.prefer(key_of));
        self
    }
}

impl<T> Future for Order<'_, T> {
    type Output = T;

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<T> {
        let plan = self.plan;
        if let Some(request) = &mut self.request {
            let member = ready!(request.poll_unpin(cx));
            self.request = None;
            self.trip = Some((self.begin)(Trip::new(self.fleet, member, plan.at), plan));
        }
        let Some(trip) = &mut self.trip else {
            misuse_at(plan.at, "a wait was polled after its end")
        };
        let output = ready!(trip.poll_unpin(cx));
        self.trip = None;
        Poll::Ready(output)
    }
}

impl<T> fmt::Debug for Order<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Order").field("on", self.fleet).finish_non_exhaustive()
    }
}
