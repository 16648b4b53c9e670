//! Vehicles that fetch and carry, behind one line.

mod order;
mod paths;
mod trip;
mod vehicle;

use std::cell::{Cell, RefCell};
use std::fmt;
use std::ops::Deref;
use std::panic::Location;
use std::rc::Rc;

pub use order::Order;
pub(crate) use paths::Paths;
use sim_core::spans::Shape;
use sim_core::{Draw, Instrument, Instrumented, Run, misuse};
use sim_sync::{Activity, Breakdowns, Breaks, Choose, Discipline, Pool, Shifts, Waiting};
pub use trip::Trip;
pub use vehicle::Vehicle;
use vehicle::{Body, Counters, Shared};

use crate::Network;
use crate::network::{Map, PlaceId, or_misuse};

/// The most vehicles that a fleet can have.
const MOST_VEHICLES: usize = 1_000_000;

const NO_PREEMPTION: &str = "cannot have shifts that pre-empt, since a load cannot change vehicles";

/// How a [`Fleet`] brings vehicles and requests together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dispatch {
    /// By the distance that the vehicle has to go empty.
    Nearest,
    /// As any pool does: vehicles by its `choose`, and requests by its `discipline`.
    InTurn,
}

/// Where a request wants its vehicle, as the request's tag.
struct Pickup(PlaceId);

/// A [`Pool`] of vehicles on a [`Network`], to which it dereferences.
///
/// It also reports the time that they spend `empty`, `loading`, `loaded` and `unloading`, and
/// their `distance`.
///
#[doc = example!(
    "let site = Network::new().link(\"depot\", \"dock\", 100.0).link(\"dock\", \"rack\", 50.0);"
    "let trucks = Fleet::new(\"trucks\", &site, [\"depot\"; 2], 50.0).loading(0.5);"
    "trucks.carry(\"dock\", \"rack\").await;"
    "assert_eq!((now(), trucks.member(0).place()), (2.0 + 0.5 + 1.0, \"rack\"));"
)]
#[derive(Clone)]
pub struct Fleet(Rc<Inner>);

struct Inner {
    pool: Pool<Vehicle>,
    map: Rc<Map>,
    speed: Box<dyn Draw>,
    loaded_speed: Setting,
    /// What a vehicle does, and how long that takes if it is no move.
    empty: Activity,
    loaded: Activity,
    /// It adds to the pool's own state, which misses a wait while its process has a delay running.
    blocked: Activity,
    loading: (Activity, Setting),
    unloading: (Activity, Setting),
    /// Only a fleet that goes home has it.
    homeward: Cell<Option<Activity>>,
    vehicles_by: Cell<Dispatch>,
    is_ranked: Cell<bool>,
}

/// A speed or a time that the model may have given.
#[derive(Default)]
struct Setting(RefCell<Option<Box<dyn Draw>>>);

impl Setting {
    fn set(&self, value: impl Draw + 'static) {
        self.0.replace(Some(Box::new(value)));
    }

    fn draw(&self) -> Option<f64> {
        self.0.borrow().as_ref().map(|value| value.draw())
    }
}

impl Fleet {
    /// A fleet with one vehicle at each of `homes`. `speed` is drawn as each move begins.
    ///
    /// It is misuse unless a route leads from every place of the network to every other, since a
    /// vehicle may have to go empty between any two.
    #[track_caller]
    pub fn new(
        name: impl AsRef<str>,
        network: &Network,
        homes: impl IntoIterator<Item = impl AsRef<str>>,
        speed: impl Draw + 'static,
    ) -> Self {
        let (name, map) = (name.as_ref(), Map::of(network, &Run::current()));
        if let Err(error) = map.check_connected() {
            misuse(format_args!("Fleet `{name}` must be able to reach every place, but {error}"));
        }
        let mut places = Vec::new();
        for home in homes {
            if places.len() == MOST_VEHICLES {
                misuse(format_args!("Fleet `{name}` has more than {MOST_VEHICLES} vehicles"));
            }
            places.push(or_misuse(map.find(home.as_ref())));
        }
        let (shared, mut vehicles) = (Rc::new(Shared::new(name)), Vec::new());
        for (index, home) in places.into_iter().enumerate() {
            let Some(body) = Body::new(&map, &shared, index, home) else {
                let home = map.name(home);
                misuse(format_args!(
                    "`{home}` is full, so vehicle {index} of `{name}` cannot start there"
                ))
            };
            vehicles.push(Vehicle(body));
        }
        let pool = Pool::new(name, vehicles);
        shared.measure(pool.instrument(), map.places.iter().any(|place| place.capacity.is_some()));
        for member in pool.members() {
            let body = Rc::downgrade(&member.deref().0);
            member
                .on_downtime(move |is_down| _ = body.upgrade().inspect(|it| it.set_down(is_down)));
        }
        Self(Rc::new(Inner {
            map,
            speed: Box::new(speed),
            loaded_speed: Setting::default(),
            empty: pool.activity("empty"),
            loading: (pool.activity("loading"), Setting::default()),
            loaded: pool.activity("loaded"),
            unloading: (pool.activity("unloading"), Setting::default()),
            blocked: pool.activity("blocked"),
            homeward: Cell::new(None),
            vehicles_by: Cell::new(Dispatch::Nearest),
            is_ranked: Cell::new(false),
            pool,
        }))
    }

    /// Sets the speed with a load, where that differs.
    pub fn loaded_speed(self, speed: impl Draw + 'static) -> Self {
        self.0.loaded_speed.set(speed);
        self
    }

    /// Sets the time that each [`carry`](Self::carry) takes to load. The default is none.
    pub fn loading(self, time: impl Draw + 'static) -> Self {
        self.0.loading.1.set(time);
        self
    }

    /// The same, to unload.
    pub fn unloading(self, time: impl Draw + 'static) -> Self {
        self.0.unloading.1.set(time);
        self
    }

    /// Has a vehicle that no request takes go home. It is free on the way, and a request diverts it
    /// at the next place. The time is reported as `homeward`.
    #[track_caller]
    pub fn going_home(self) -> Self {
        self.0.homeward.set(Some(self.idle_activity("homeward")));
        self
    }

    /// Sets which idle vehicle takes a request. The default is the nearest, and
    /// [`choose`](Self::choose) decides among equals.
    pub fn vehicles_by(self, rule: Dispatch) -> Self {
        self.0.vehicles_by.set(rule);
        self
    }

    /// Sets which request a vehicle takes as it comes free. The default is in turn. The nearest is
    /// the nearest of those with the best priority.
    #[track_caller]
    pub fn requests_by(self, rule: Dispatch) -> Self {
        match rule {
            Dispatch::Nearest => self.rank(|request, _, distance| (request.priority, distance)),
            // A pool's ranking can only be replaced.
            Dispatch::InTurn if self.0.is_ranked.get() => self.rank(|_, _, _| ()),
            Dispatch::InTurn => self,
        }
    }

    /// Has a vehicle that comes free take the request with the least key, as [`Pool::rank`] does.
    /// The key is also given the distance from the vehicle to the request.
    #[track_caller]
    pub fn rank<K: PartialOrd>(
        self,
        key_of: impl Fn(&Waiting, &Vehicle, f64) -> K + 'static,
    ) -> Self {
        self.0.is_ranked.set(true);
        drop(self.0.pool.clone().rank(move |request, vehicle| {
            let (body, (next, left)) = (&vehicle.0, vehicle.0.next_place());
            let distance = |pickup: &Pickup| left + body.map.distance_from(next, pickup.0);
            key_of(request, &vehicle, request.tag().map_or(0.0, distance))
        }));
        self
    }

    /// As [`Pool::choose`].
    #[track_caller]
    pub fn choose(self, rule: Choose) -> Self {
        drop(self.0.pool.clone().choose(rule));
        self
    }

    /// As [`Pool::discipline`].
    #[track_caller]
    pub fn discipline(self, discipline: Discipline) -> Self {
        drop(self.0.pool.clone().discipline(discipline));
        self
    }

    /// As [`Pool::target`].
    #[track_caller]
    pub fn target(self, target: f64) -> Self {
        self.instrument().set_target(target);
        self
    }

    /// As [`Pool::shifts`]. A trip in hand is always finished, so shifts that pre-empt are misuse.
    #[track_caller]
    pub fn shifts(self, shifts: Shifts) -> Self {
        if shifts.preempts() {
            misuse(format_args!("{self:?} {NO_PREEMPTION}"));
        }
        drop(self.0.pool.clone().shifts(shifts));
        self
    }

    /// As [`Pool::breakdowns`]. A vehicle that is down stands where it is.
    #[track_caller]
    pub fn breakdowns(self, breakdowns: Breakdowns) -> Self {
        if breakdowns.restarts() {
            misuse(format_args!(
                "the breakdowns of {self:?} cannot `restart`, as no vehicle goes back"
            ));
        }
        drop(self.0.pool.clone().breakdowns(breakdowns));
        self
    }

    /// As [`Pool::breaks`].
    #[track_caller]
    pub fn breaks(self, breaks: Breaks) -> Self {
        drop(self.0.pool.clone().breaks(breaks));
        self
    }

    /// As [`Pool::measure_members`], and also counts each vehicle's `trips` and `distance`.
    #[track_caller]
    pub fn measure_members(self) -> Self {
        for vehicle in self.0.pool.clone().measure_members().members() {
            let counter = |name| {
                self.instrument().part(&format!("{}.{name}", vehicle.index()), Shape::Counter)
            };
            let new = || Counters { distance: counter("distance"), trips: counter("trips") };
            vehicle.0.counters.get_or_init(new);
        }
        self
    }

    /// Waits for a vehicle, which comes empty to `from`, loads, goes to `to` and unloads.
    ///
    /// # Cancel safety
    ///
    /// In line, as for [`Pool::seize`]. After that, as for dropping a [`Trip`].
    #[track_caller]
    pub fn carry(&self, from: impl AsRef<str>, to: impl AsRef<str>) -> Order<'_> {
        let (from, to) = (self.find(from.as_ref()), self.find(to.as_ref()));
        Order::carry(self, from, to, Location::caller())
    }

    /// Waits for a vehicle, and until it has come empty to `place`. The model does the rest.
    ///
    /// # Cancel safety
    ///
    /// As for [`carry`](Self::carry).
    #[track_caller]
    pub fn fetch(&self, place: impl AsRef<str>) -> Order<'_, Trip> {
        Order::fetch(self, self.find(place.as_ref()), Location::caller())
    }

    #[track_caller]
    fn find(&self, place: &str) -> PlaceId {
        or_misuse(self.0.map.find(place))
    }
}

impl Deref for Fleet {
    type Target = Pool<Vehicle>;

    fn deref(&self) -> &Pool<Vehicle> {
        &self.0.pool
    }
}

impl Instrumented for Fleet {
    fn instrument(&self) -> &Instrument {
        self.0.pool.instrument()
    }
}

impl fmt::Debug for Fleet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Fleet `{}`", self.instrument().name())
    }
}
