//! One vehicle: where it is, and how it drives from link to link.

use std::cell::{Cell, OnceCell, RefCell};
use std::fmt;
use std::panic::Location;
use std::rc::Rc;

use sim_core::spans::{Leg, MeasureKind, Shape, SpanEvent};
use sim_core::{Delay, Hold, Instrument, OwnMeasure, Preempt, ProcessId, Wait};

use super::paths::{Request, Wish, Zone};
use crate::network::{Map, PlaceId, Way, or_misuse};
use crate::showing::new_mover;
use crate::{Caller, positive};

/// A member of a [`Fleet`](super::Fleet).
pub struct Vehicle(pub(super) Rc<Body>);

impl Vehicle {
    /// Its place in its fleet, from 0.
    pub fn index(&self) -> usize {
        self.0.index
    }

    /// The place where it is, or that it last left.
    pub fn place(&self) -> &str {
        self.0.map.name(self.0.place.get())
    }

    /// The place where it started.
    pub fn home(&self) -> &str {
        self.0.map.name(self.0.home)
    }

    /// How far it would have to go to reach `place`. It first finishes any link that it is on.
    #[track_caller]
    pub fn distance_to(&self, place: impl AsRef<str>) -> f64 {
        self.0.distance_to(or_misuse(self.0.map.find(place.as_ref())))
    }

    /// Gives it a speed of its own in the place of its fleet's, from its next move on.
    #[track_caller]
    pub fn set_speed(&self, speed: f64) {
        self.0.speed.set(Some(positive("a speed", speed, Location::caller())));
    }
}

impl fmt::Debug for Vehicle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} at `{}`", self.0, self.place())
    }
}

/// What all the vehicles of a fleet share. The measures come once the pool has been made.
pub(super) struct Shared {
    name: Box<str>,
    distance: OnceCell<Instrument>,
    behind_idle: OnceCell<OwnMeasure>,
}

impl Shared {
    pub(super) fn new(name: &str) -> Self {
        Self { name: name.into(), distance: OnceCell::new(), behind_idle: OnceCell::new() }
    }

    #[track_caller]
    pub(super) fn measure(&self, pool: &Instrument, can_be_parked_in: bool) {
        _ = self.distance.set(pool.part("distance", Shape::Counter));
        if can_be_parked_in {
            _ = self.behind_idle.set(pool.measure("behind_idle", MeasureKind::Durations));
        }
    }
}

/// One vehicle's own counters.
pub(super) struct Counters {
    pub(super) distance: Instrument,
    pub(super) trips: Instrument,
}

/// Who moves a vehicle.
#[derive(Clone, Copy)]
pub(super) enum Driver {
    /// It has been parked since this time.
    Nobody(f64),
    /// The process of a trip. The pool stops its delays while the vehicle is down.
    Holder(ProcessId),
    /// A process that moves it while it is free to take a request.
    Own(ProcessId),
}

/// A vehicle's progress along a link.
#[derive(Clone, Copy)]
struct Progress {
    way: Way,
    /// The distance that was left at the time `since`.
    left: f64,
    since: f64,
    /// It is 0 while nobody drives.
    speed: f64,
}

pub(super) struct Body {
    pub(super) map: Rc<Map>,
    fleet: Rc<Shared>,
    pub(super) index: usize,
    pub(super) home: PlaceId,
    pub(super) speed: Cell<Option<f64>>,
    pub(super) driver: Cell<Driver>,
    pub(super) is_loaded: Cell<bool>,
    pub(super) counters: OnceCell<Counters>,
    place: Cell<PlaceId>,
    progress: Cell<Option<Progress>>,
    is_down: Cell<bool>,
    claims: RefCell<Vec<(Rc<Zone>, Hold)>>,
    mover: u64,
}

/// What a drive is told to do, beside its goal.
pub(super) struct Drive<'a> {
    pub(super) speed: f64,
    pub(super) at: Caller,
    /// Is told when the vehicle begins to move, and when it has to wait for another.
    pub(super) set_moving: &'a dyn Fn(bool),
}

impl Body {
    /// A vehicle that stands at `home`, unless that is full.
    pub(super) fn new(
        map: &Rc<Map>,
        fleet: &Rc<Shared>,
        index: usize,
        home: PlaceId,
    ) -> Option<Rc<Self>> {
        let body = Rc::new(Self {
            map: map.clone(),
            fleet: fleet.clone(),
            index,
            home,
            speed: Cell::new(None),
            driver: Cell::new(Driver::Nobody(map.run.now())),
            is_loaded: Cell::new(false),
            counters: OnceCell::new(),
            place: Cell::new(home),
            progress: Cell::new(None),
            is_down: Cell::new(false),
            claims: RefCell::default(),
            mover: new_mover(&map.run),
        });
        if let Some(zone) = map.place_zone(home) {
            let hold = zone.try_meet(&Rc::downgrade(&body), Wish::Enter(None))?;
            zone.set_process(hold, None);
            body.claims.borrow_mut().push((zone, hold));
        }
        body.show();
        Some(body)
    }

    pub(super) fn is_parked(&self) -> bool {
        matches!(self.driver.get(), Driver::Nobody(_))
    }

    /// Whether it stands at `place`.
    pub(super) fn is_at(&self, place: PlaceId) -> bool {
        self.progress.get().is_none() && self.place.get() == place
    }

    /// The first place from which it could go anywhere, and how far off that is.
    pub(super) fn next_place(&self) -> (PlaceId, f64) {
        self.progress.get().map_or((self.place.get(), 0.0), |it| (it.way.to, self.left(it)))
    }

    pub(super) fn distance_to(&self, place: PlaceId) -> f64 {
        let (next, left) = self.next_place();
        left + self.map.distance_to(next, place)
    }

    fn left(&self, progress: Progress) -> f64 {
        let time = if self.is_down.get() { 0.0 } else { self.map.run.now() - progress.since };
        (progress.left - time * progress.speed).max(0.0)
    }

    pub(super) fn set_down(&self, is_down: bool) {
        if is_down == self.is_down.get() {
            return;
        }
        let since = self.map.run.now();
        self.progress.update(|it| it.map(|it| Progress { left: self.left(it), since, ..it }));
        self.is_down.set(is_down);
        match self.driver.get() {
            Driver::Own(process) if is_down => process.stop_work(Preempt::Resume),
            Driver::Own(process) => process.resume_work(),
            _ => {}
        }
        self.show();
    }

    /// Hands the vehicle to a driver, whose process then answers for the room that it takes up.
    pub(super) fn set_driver(&self, driver: Driver) {
        if let (Driver::Nobody(parked), Some(tally)) =
            (self.driver.get(), self.fleet.behind_idle.get())
        {
            for (zone, _) in self.claims.borrow().iter().filter(|it| it.0.is_parked_in()) {
                let waited = |(_, since): (_, f64)| self.map.run.now() - since.max(parked);
                zone.first_entrant()
                    .map(waited)
                    .filter(|&it| it > 0.0)
                    .inspect(|&it| tally.record(it));
            }
        }
        self.driver.set(driver);
        let process = match driver {
            Driver::Nobody(_) => None,
            Driver::Holder(process) | Driver::Own(process) => Some(process),
        };
        self.claims.borrow().iter().for_each(|(zone, hold)| zone.set_process(*hold, process));
        if let (Driver::Own(process), true) = (driver, self.is_down.get()) {
            process.stop_work(Preempt::Resume);
        }
    }

    /// Gives up its room. At the end of a run, that tells who was driving.
    pub(super) fn release_all(&self) {
        self.claims.take().into_iter().for_each(|(zone, hold)| zone.release(hold));
    }

    /// Goes to `goal`. If this is dropped, the vehicle stands where it is.
    pub(super) async fn drive(self: &Rc<Self>, goal: PlaceId, drive: Drive<'_>) {
        let _reservations = Reservations(self);
        let route = self.map.route(self.next_place().0, goal).expect("a fleet reaches every place");
        let mut route = route.into_iter().peekable();
        (drive.set_moving)(true);
        loop {
            if let Some(Progress { way, left, .. }) = self.progress.get() {
                if left > 0.0 {
                    (&mut Moving::start(self, way, left, &drive).delay).await;
                }
                self.arrive(way, route.peek().copied(), &drive).await;
            }
            let Some(way) = route.next() else { return };
            self.reserve(way, &drive).await;
            self.claim_on(way).inspect(|(link, hold)| link.set_out(*hold));
            self.release(self.map.place_zone(way.from));
            self.progress.set(Some(Progress { way, left: way.length, since: 0.0, speed: 0.0 }));
        }
    }

    /// Leaves a link at its end, for the place there.
    async fn arrive(self: &Rc<Self>, way: Way, next: Option<Way>, drive: &Drive<'_>) {
        let link = self.claim_on(way);
        if let Some((zone, hold)) = &link {
            self.wait_for(zone, Wish::Leave(*hold), drive).await;
        }
        // Waiting at the mouth of a dead end would shut in whoever is there.
        if let Some(next) = next.filter(|it| it.link != way.link && self.map.is_dead_end(it.to)) {
            self.reserve(next, drive).await;
        }
        self.claim(self.map.place_zone(way.to), None, drive).await;
        self.release(link.map(|link| link.0));
        self.place.set(way.to);
        self.progress.set(None);
    }

    /// Claims a link, and first the place at its end if that is a dead end.
    async fn reserve(self: &Rc<Self>, way: Way, drive: &Drive<'_>) {
        let end = self.map.place_zone(way.to).filter(|_| self.map.is_dead_end(way.to));
        self.claim(end, None, drive).await;
        self.claim(self.map.link_zone(way), Some(way.from), drive).await;
    }

    async fn claim(
        self: &Rc<Self>,
        zone: Option<Rc<Zone>>,
        entrance: Option<PlaceId>,
        drive: &Drive<'_>,
    ) {
        if let Some(zone) = zone.filter(|zone| self.hold_on(zone).is_none()) {
            let hold = self.wait_for(&zone, Wish::Enter(entrance), drive).await;
            self.claims.borrow_mut().push((zone, hold));
        }
    }

    async fn wait_for(self: &Rc<Self>, zone: &Zone, wish: Wish, drive: &Drive<'_>) -> Hold {
        let vehicle = Rc::downgrade(self);
        if let Some(hold) = zone.try_meet(&vehicle, wish) {
            return hold;
        }
        (drive.set_moving)(false);
        let hold = Wait::new(zone, Request { vehicle, wish }).priority(0).at(drive.at).await;
        (drive.set_moving)(true);
        hold
    }

    fn claim_on(&self, way: Way) -> Option<(Rc<Zone>, Hold)> {
        let zone = self.map.link_zone(way)?;
        self.hold_on(&zone).map(|hold| (zone, hold))
    }

    fn hold_on(&self, zone: &Rc<Zone>) -> Option<Hold> {
        self.claims.borrow().iter().find(|claim| Rc::ptr_eq(&claim.0, zone)).map(|claim| claim.1)
    }

    fn release(&self, zone: Option<Rc<Zone>>) {
        zone.inspect(|zone| self.release_if(|other| Rc::ptr_eq(other, zone)));
    }

    fn release_if(&self, is_released: impl Fn(&Rc<Zone>) -> bool) {
        let mut claims = self.claims.borrow_mut();
        claims.extract_if(.., |it| is_released(&it.0)).for_each(|(zone, hold)| zone.release(hold));
    }

    /// Tells observers where it is and where it is going.
    pub(super) fn show(&self) {
        let place = self.place.get();
        let standing = Way { from: place, to: place, length: 0.0, link: None };
        let way = self.progress.get().map_or(standing, |progress| progress.way);
        let Some(leg) = self.map.leg(self.mover, way) else { return };
        let mut leg = Leg { is_loaded: self.is_loaded.get(), ..leg };
        if let Some(progress) = self.progress.get().filter(|_| way.length > 0.0) {
            leg.from_share = 1.0 - self.left(progress) / way.length;
            if progress.speed > 0.0 && !self.is_down.get() {
                leg.end += self.left(progress) / progress.speed;
            } else {
                leg.to_share = leg.from_share;
            }
        }
        if let Driver::Holder(process) = self.driver.get() {
            leg.subject = Some(process.number());
        }
        self.map.run.show_movement(SpanEvent::Leg(leg), &self.fleet.name, "Fleet");
    }
}

impl fmt::Display for Body {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "vehicle {} of `{}`", self.index, self.fleet.name)
    }
}

/// Gives back the room that a vehicle has claimed ahead of itself, if its drive is dropped.
struct Reservations<'a>(&'a Body);

impl Drop for Reservations<'_> {
    fn drop(&mut self) {
        let Self(body) = self;
        if !body.claims.borrow().is_empty() {
            body.map.run.run_cleanup(|| {
                let own = match body.progress.get() {
                    Some(progress) => body.map.link_zone(progress.way),
                    None => body.map.place_zone(body.place.get()),
                };
                body.release_if(|zone| !own.as_ref().is_some_and(|own| Rc::ptr_eq(own, zone)));
            });
        }
    }
}

/// A vehicle under way. When this is dropped, it has come as far as the delay has run.
struct Moving<'a> {
    body: &'a Body,
    delay: Delay,
    start: Progress,
}

impl<'a> Moving<'a> {
    fn start(body: &'a Body, way: Way, left: f64, drive: &Drive<'_>) -> Self {
        let start = Progress { way, left, since: body.map.run.now(), speed: drive.speed };
        body.progress.set(Some(start));
        body.show();
        Self { body, delay: Delay::new(left / drive.speed, drive.at), start }
    }
}

impl Drop for Moving<'_> {
    fn drop(&mut self) {
        let Self { body, delay, start } = self;
        body.map.run.run_cleanup(|| {
            let left = (delay.remaining() * start.speed).min(start.left);
            body.progress.set(Some(Progress { left, speed: 0.0, ..*start }));
            body.fleet.distance.get().inspect(|all| all.observe(start.left - left));
            body.counters.get().inspect(|own| own.distance.observe(start.left - left));
            if left > 0.0 {
                body.show();
            }
        });
    }
}
