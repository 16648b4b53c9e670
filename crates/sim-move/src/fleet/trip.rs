//! A vehicle in use, and what it does once it is free again.

use std::fmt;
use std::ops::Deref;
use std::panic::Location;
use std::rc::Rc;

use sim_core::{Delay, Draw, Spawner, current_process, misuse_at};
use sim_sync::{Activity, Member};

use super::vehicle::{Body, Drive, Driver};
use super::{Fleet, NO_PREEMPTION, Vehicle};
use crate::network::PlaceId;
use crate::{Caller, positive};

/// A vehicle that is held until this is dropped. It dereferences to the [`Vehicle`].
///
/// When it is dropped, any load counts as set down and the vehicle is free at once. One that is on
/// a link goes on to the end of it.
///
#[doc = example!(
    "let site = Network::new().link(\"store\", \"east\", 10.0).link(\"east\", \"west\", 30.0);"
    "let carts = Fleet::new(\"carts\", &site, [\"store\"], 10.0);"
    "let mut cart = carts.fetch(\"store\").await;"
    "cart.load(2.0).await;"
    "cart.go_to(\"east\").await;"
    "cart.go_to(\"west\").await;"
    "cart.unload(2.0).await;"
    "assert_eq!((now(), cart.place()), (8.0, \"west\"));"
)]
#[must_use = "the vehicle is released as soon as this is dropped; bind it with `let _trip =`"]
pub struct Trip {
    // Dropped first, so that the process of a request that takes the vehicle runs before its own.
    member: Member<Vehicle>,
    parking: Parking,
}

/// Leaves a vehicle at a place when it is dropped.
struct Parking {
    fleet: Fleet,
    vehicle: Vehicle,
    at: Caller,
}

/// Ends a vehicle's activity when it is dropped.
struct Doing<'a>(&'a Fleet, &'a Body);

impl Doing<'_> {
    fn set(&self, activity: Option<Activity>) {
        self.0.set_activity(self.1.index, activity);
    }
}

impl Drop for Doing<'_> {
    fn drop(&mut self) {
        self.1.map.run.run_cleanup(|| self.set(None));
    }
}

impl Trip {
    pub(super) fn new(fleet: &Fleet, member: Member<Vehicle>, at: Caller) -> Self {
        let body = member.0.clone();
        match body.driver.get() {
            Driver::Holder(_) => misuse_at(at, format_args!("{fleet:?} {NO_PREEMPTION}")),
            Driver::Own(process) => process.abort(),
            Driver::Nobody(_) => {}
        }
        body.set_driver(Driver::Holder(current_process()));
        body.counters.get().inspect(|own| own.trips.observe(1.0));
        Self { member, parking: Parking { fleet: fleet.clone(), vehicle: Vehicle(body), at } }
    }

    /// Goes to `place`, which counts as `loaded` between a load and an unload, and else as `empty`.
    ///
    /// # Cancel safety
    ///
    /// The vehicle stands where it is, and goes on from there.
    #[track_caller]
    pub fn go_to(&mut self, place: impl AsRef<str>) -> impl Future<Output = ()> {
        self.drive(self.parking.fleet.find(place.as_ref()), None, Location::caller())
    }

    /// Loads for `time`, which is drawn at once.
    ///
    /// # Cancel safety
    ///
    /// The time is lost, and the vehicle is as it was.
    #[track_caller]
    pub fn load(&mut self, time: impl Draw) -> impl Future<Output = ()> {
        self.handle(true, Some(time.draw()), Location::caller())
    }

    /// The same, to unload.
    #[track_caller]
    pub fn unload(&mut self, time: impl Draw) -> impl Future<Output = ()> {
        self.handle(false, Some(time.draw()), Location::caller())
    }

    /// Makes the running process the holder of a trip that another has handed to it. Moving,
    /// loading and unloading do that by themselves.
    #[track_caller]
    pub fn adopt(&self) {
        let (body, process) = (&self.parking.vehicle.0, current_process());
        if !matches!(body.driver.get(), Driver::Holder(holder) if holder == process) {
            self.member.adopt();
            body.set_driver(Driver::Holder(process));
        }
    }

    pub(super) async fn drive(&mut self, goal: PlaceId, speed: Option<f64>, at: Caller) {
        let Parking { fleet, vehicle: Vehicle(body), .. } = &self.parking;
        if body.is_at(goal) {
            return;
        }
        self.adopt();
        let activity = if body.is_loaded.get() { fleet.0.loaded } else { fleet.0.empty };
        let (doing, speed) =
            (Doing(fleet, body), speed.unwrap_or_else(|| fleet.speed_of(body, at)));
        let set_moving =
            &|is_moving| doing.set(Some(if is_moving { activity } else { fleet.0.blocked }));
        body.drive(goal, Drive { speed, at, set_moving }).await;
        self.check_member(at);
    }

    /// Loads or unloads, for `time` or else for the fleet's.
    pub(super) async fn handle(&mut self, loads: bool, time: Option<f64>, at: Caller) {
        let Parking { fleet, vehicle: Vehicle(body), .. } = &self.parking;
        let (activity, usual) = if loads { &fleet.0.loading } else { &fleet.0.unloading };
        if let Some(time) = time.or_else(|| usual.draw()) {
            self.adopt();
            let doing = Doing(fleet, body);
            doing.set(Some(*activity));
            Delay::new(time, at).await;
            self.check_member(at);
        }
        body.is_loaded.set(loads);
        body.show();
    }

    /// A vehicle's own shifts are set on the pool, where the fleet cannot refuse them.
    fn check_member(&self, at: Caller) {
        if self.member.index() != self.index() {
            misuse_at(at, format_args!("{:?} {NO_PREEMPTION}", self.parking.fleet));
        }
    }
}

impl Fleet {
    fn speed_of(&self, body: &Body, at: Caller) -> f64 {
        let loaded = || body.is_loaded.get().then(|| self.0.loaded_speed.draw()).flatten();
        let speed = body.speed.get().or_else(loaded).unwrap_or_else(|| self.0.speed.draw());
        positive(format_args!("the speed of {self:?}"), speed, at)
    }
}

impl Drop for Parking {
    fn drop(&mut self) {
        let Self { fleet, vehicle: Vehicle(body), at } = self;
        if body.map.run.is_over() {
            return body.release_all();
        }
        body.map.run.run_cleanup(|| {
            if body.is_loaded.take() {
                body.show();
            }
            let goal = fleet.0.homeward.get().map_or(body.next_place().0, |_| body.home);
            if body.is_at(goal) {
                return body.set_driver(Driver::Nobody(body.map.run.now()));
            }
            let roaming = Roaming { fleet: fleet.clone(), body: body.clone() };
            let process = Spawner::new().at(at).spawn(free_vehicle(roaming, goal, at));
            body.set_driver(Driver::Own(process.id()));
        });
    }
}

/// A free vehicle under way.
struct Roaming {
    fleet: Fleet,
    body: Rc<Body>,
}

impl Drop for Roaming {
    fn drop(&mut self) {
        let run = &self.body.map.run;
        if run.is_over() {
            self.body.release_all();
        }
        run.run_cleanup(|| self.body.set_driver(Driver::Nobody(run.now())));
    }
}

/// Takes a free vehicle to `goal`, unless a request takes it first.
async fn free_vehicle(roaming: Roaming, goal: PlaceId, at: Caller) {
    let Roaming { fleet, body } = &roaming;
    let doing = Doing(fleet, body);
    doing.set(fleet.0.homeward.get());
    body.drive(goal, Drive { speed: fleet.speed_of(body, at), at, set_moving: &|_| {} }).await;
}

impl Deref for Trip {
    type Target = Vehicle;

    fn deref(&self) -> &Vehicle {
        &self.parking.vehicle
    }
}

impl fmt::Debug for Trip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Trip").field(&self.parking.vehicle).finish()
    }
}
