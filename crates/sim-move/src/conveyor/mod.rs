//! Belts that carry items of real lengths between stations.
//!
//! The [`track`] knows where items are, the [`belt`] when that changes, and the [`lines`] who waits.

mod belt;
mod drawing;
mod lines;
mod ride;
mod timer;
mod track;
mod transfer;

use std::cell::{Cell, OnceCell, RefCell};
use std::fmt;
use std::panic::Location;
use std::rc::{Rc, Weak};

use belt::{Belt, State, Station};
use hashbrown::HashSet;
use lines::Entrance;
pub use ride::{Boarding, Item, Ride};
use sim_core::spans::{MeasureKind, Shape};
use sim_core::{Instrument, Instrumented, Run, Stock, WaitList, misuse, misuse_at};
use sim_sync::{Breakdowns, Down, Resource};
use track::{Ticks, Track};

use crate::network::{Map, did_you_mean, or_misuse, similar};
use crate::showing::show_map;
use crate::{Caller, Network, positive};

/// The ticks in a unit of length, times a power of ten. Halves, thirds, sevenths and decimals of a
/// unit are all whole numbers of them.
const TICKS: f64 = 3_024_000.0;

/// A belt is between a tenth of this many ticks long and this many.
const MOST_TICKS: f64 = 1e13;

/// A belt with stations along it, which may be a loop.
///
/// It is measured as a zone is, so its `length` is the number of items on it. The line at each
/// station is `NAME.boarding_at_STATION`.
///
#[doc = example!(
    "let belt = Conveyor::new(\"belt\", [(\"in\", 0.0), (\"out\", 10.0)], 2.0).item_length(1.0);"
    "let ride = async || { belt.ride(\"in\", \"out\").await; now() };"
    "assert_eq!(join(ride(), ride()).await, (5.5, 6.0));"
)]
#[derive(Clone)]
pub struct Conveyor(Rc<Belt>);

impl Conveyor {
    /// A belt that accumulates, with each station at its distance along it. If the last has the
    /// name of the first, the belt is a loop.
    #[track_caller]
    pub fn new<S: AsRef<str>>(
        name: impl AsRef<str>,
        stations: impl IntoIterator<Item = (S, f64)>,
        speed: f64,
    ) -> Self {
        let stations = Vec::from_iter(stations);
        let stations = Vec::from_iter(stations.iter().map(|it| (it.0.as_ref(), it.1)));
        let (run, count) = (Run::current(), count_stations(name.as_ref(), &stations));
        let link = |to: usize| (to - 1, to % count, stations[to].1 - stations[to - 1].1);
        let places = stations[..count].iter().map(|station| (station.0, None));
        let show = || show_map(&run, places, (1..stations.len()).map(link));
        let first = run.shows_movement().then(show).unwrap_or(0);
        Self::build(name.as_ref(), &stations, (first..first + count as u64).collect(), speed)
    }

    /// The same along the shortest routes from each of `places` to the next. Every place on the way
    /// is a station.
    #[track_caller]
    pub fn along(
        name: impl AsRef<str>,
        network: &Network,
        places: impl IntoIterator<Item = impl AsRef<str>>,
        speed: f64,
    ) -> Self {
        let (map, mut passed) = (Map::of(network, &Run::current()), Vec::new());
        for place in places {
            let place = or_misuse(map.find(place.as_ref()));
            let Some(&(last, mut distance)) = passed.last() else {
                passed.push((place, 0.0));
                continue;
            };
            for way in or_misuse(map.route(last, place)) {
                distance += way.length;
                passed.push((way.to, distance));
            }
        }
        let stations = Vec::from_iter(passed.iter().map(|it| (map.name(it.0), it.1)));
        let count = count_stations(name.as_ref(), &stations);
        let shown = passed[..count].iter().map(|it| map.first_shown.unwrap_or(0) + it.0 as u64);
        Self::build(name.as_ref(), &stations, shown.collect(), speed)
    }

    /// `shown` has a number for each different station.
    #[track_caller]
    fn build(name: &str, stations: &[(&str, f64)], shown: Vec<u64>, speed: f64) -> Self {
        let instrument = Instrument::new(name, "Conveyor", Shape::Zone);
        let (sections, start) = (stations.len() - 1, stations[0].1);
        let length = stations[sections].1 - start;
        let mut ticks_per_unit = TICKS;
        while length * ticks_per_unit * 10.0 <= MOST_TICKS {
            ticks_per_unit *= 10.0;
        }
        while length * ticks_per_unit > MOST_TICKS {
            ticks_per_unit /= 10.0;
        }
        let ticks = |at: usize| ((stations[at].1 - start) * ticks_per_unit).round() as Ticks;
        let lengths = (0..sections).map(|section| (ticks(section + 1) - ticks(section)).max(1));
        let is_drawn = instrument.run().shows_movement();
        let track = Track::new(lengths, shown.len() == sections, is_drawn);

        let (holders, at) = (Rc::<Stock<()>>::default(), Location::caller());
        let mut lines = Vec::new();
        for station in &stations[..sections] {
            // A belt is often named after its first station, so the bare name would read twice.
            let name = format!("boarding_at_{}", station.0);
            lines.push(instrument.part_of_kind(&name, "line", Shape::Line));
        }
        let belt = Rc::new_cyclic(|own: &Weak<Belt>| {
            let mut entrances = lines.into_iter().enumerate().map(|(station, line)| {
                let (belt, holders) = (own.clone(), holders.clone());
                Rc::new_cyclic(|it| Entrance {
                    line: WaitList::for_stock(it, line),
                    station,
                    belt,
                    holders,
                })
            });
            let station = |(&(name, _), shown): (&(&str, f64), u64)| Station {
                name: name.into(),
                entrance: entrances.next(),
                shown,
            };
            Belt {
                riders: WaitList::for_stock(own, instrument.unmeasured_copy("a ride on Conveyor")),
                stations: stations.iter().zip(shown).map(station).collect(),
                instrument,
                holders: holders.clone(),
                sections,
                length,
                ticks_per_unit,
                item_length: Cell::new(None),
                stopped: OnceCell::new(),
                drive: OnceCell::new(),
                state: RefCell::new(State::new(track)),
                is_drawn,
                own: own.clone(),
                at,
            }
        });
        belt.instrument.empty_at_end(&belt, Belt::empty);
        let conveyor = Self(belt);
        conveyor.set_speed(speed);
        conveyor
    }

    /// Sets the room that an item takes up, with any gap that it needs, unless its ride gives one.
    #[track_caller]
    pub fn item_length(self, length: f64) -> Self {
        self.0.item_length.set(Some(self.0.item_ticks(length, Location::caller())));
        self
    }

    /// Has the whole belt stand while any item does, so that items keep their distances. The share
    /// of that time is `NAME.stopped.mean`.
    #[track_caller]
    pub fn non_accumulating(self) -> Self {
        let stopped = self.0.instrument.measure("stopped", MeasureKind::Level);
        self.0.change(|_| _ = self.0.stopped.set(stopped));
        self
    }

    /// Also reports the share of stays on the belt that take at most `target`, as `within_target`.
    #[track_caller]
    pub fn target(self, target: f64) -> Self {
        self.0.instrument.set_target(target);
        self
    }

    /// Makes the belt fail and be repaired, from now. While it is down nothing moves or boards.
    ///
    /// What fails is the resource `NAME.drive`, which is busy while the belt has items. A belt has
    /// no jobs, so `by_count`, `after_job` and `restart` are misuse.
    #[track_caller]
    pub fn breakdowns(self, breakdowns: Breakdowns) -> Self {
        if breakdowns.depend_on_jobs() || breakdowns.restarts() {
            misuse(format_args!(
                "{self:?} has no jobs, so its breakdowns cannot use `by_count`, `after_job` or `restart`"
            ));
        }
        drop(self.drive().clone().breakdowns(breakdowns));
        self
    }

    /// Keeps the belt down while the guard lives.
    #[track_caller]
    pub fn take_down(&self) -> Down {
        self.drive().take_down()
    }

    /// Whether it is down.
    #[track_caller]
    pub fn is_down(&self) -> bool {
        self.0.instrument.check_read();
        self.0.state.borrow().is_down
    }

    #[track_caller]
    fn drive(&self) -> &Resource {
        self.0.instrument.check();
        if self.0.drive.get().is_none() {
            let drive = Resource::new(format!("{}.drive", self.0.instrument.name()), 1);
            let belt = self.0.own.clone();
            drive.on_downtime(move |is_down| {
                belt.upgrade().inspect(|belt| belt.change(|state| state.is_down = is_down));
            });
            self.0.change(|_| _ = self.0.drive.set((drive, RefCell::default())));
        }
        &self.0.drive.get().expect("it has just been set").0
    }

    /// Changes the speed, for the items that are under way too. At 0 they stand still.
    #[track_caller]
    pub fn set_speed(&self, speed: f64) {
        self.0.instrument.check();
        if !(speed >= 0.0 && (speed * self.0.ticks_per_unit).is_finite()) {
            misuse(format_args!(
                "the speed of {self:?} must be finite and not negative, but is {speed}"
            ));
        }
        self.0.change(|state| state.speed = speed);
    }

    /// The speed at which it runs when nothing stops it.
    #[track_caller]
    pub fn speed(&self) -> f64 {
        self.0.instrument.check_read();
        self.0.state.borrow().speed
    }

    /// How many items are on it, wholly or in part.
    #[track_caller]
    pub fn items(&self) -> usize {
        self.0.instrument.check_read();
        self.0.state.borrow().items
    }

    /// How many items wait to board at `station`.
    #[track_caller]
    pub fn waiting(&self, station: impl AsRef<str>) -> usize {
        self.0.instrument.check_read();
        let entrance = &self.0.stations[self.0.find(station.as_ref())].entrance;
        entrance.as_ref().map_or(0, |entrance| entrance.line.len())
    }

    /// Waits for room at `from`, rides to `to`, and ends when the whole item is off the belt there.
    /// On a loop, a ride from a station to itself is a lap.
    ///
    /// # Cancel safety
    ///
    /// The place in line is lost. An item that is on the belt is lifted off where it is, and its
    /// stay counts as `abandoned`.
    #[inline]
    #[track_caller]
    pub fn ride(&self, from: impl AsRef<str>, to: impl AsRef<str>) -> Ride<'_> {
        let (from, to, at) =
            (self.0.find(from.as_ref()), self.0.find(to.as_ref()), Location::caller());
        Ride::new(self.0.board(from, Some(self.0.goal(from, to, at)), at))
    }

    /// Waits for room at `station`, and gives an item that stands there until it rides.
    ///
    /// # Cancel safety
    ///
    /// The place in line is lost, and room that was set aside goes to the next in line.
    #[track_caller]
    pub fn board(&self, station: impl AsRef<str>) -> Boarding<'_> {
        let station = self.0.find_entrance(station.as_ref());
        Boarding::new(&self.0, self.0.board(station, None, Location::caller()))
    }
}

/// Checks the stations of a new belt, and says how many different ones there are.
#[track_caller]
fn count_stations(name: &str, stations: &[(&str, f64)]) -> usize {
    let [first, .., last] = stations else {
        misuse(format_args!("Conveyor `{name}` needs at least two stations"))
    };
    for pair in stations.windows(2) {
        let ((before, start), (station, at)) = (pair[0], pair[1]);
        if !(at - start).is_normal() || at < start || !(last.1 - first.1).is_finite() {
            misuse(format_args!(
                "each station of Conveyor `{name}` must be further along than the one before, but \
                 `{before}` is at {start} and `{station}` at {at}"
            ));
        }
    }
    let (count, mut seen) = (stations.len() - usize::from(first.0 == last.0), HashSet::new());
    if let Some((twice, _)) = stations[..count].iter().find(|station| !seen.insert(station.0)) {
        misuse(format_args!("Conveyor `{name}` passes the station `{twice}` twice"));
    }
    count
}

impl Belt {
    #[inline]
    #[track_caller]
    fn find(&self, name: &str) -> usize {
        let Some(station) = self.stations.iter().position(|station| *station.name == *name) else {
            let hint = did_you_mean(similar(name, self.stations.iter().map(|it| &*it.name)));
            misuse(format_args!("{} has no station `{name}`{hint}", self.instrument))
        };
        station
    }

    #[track_caller]
    fn find_entrance(&self, name: &str) -> usize {
        let station = self.find(name);
        if station == self.sections {
            misuse(format_args!(
                "nothing can board {} at `{name}`, which is its end",
                self.instrument
            ));
        }
        station
    }

    /// The last section of a ride.
    #[inline]
    fn goal(&self, from: usize, to: usize, at: Caller) -> usize {
        if to <= from && self.stations.len() > self.sections {
            let [from, to] = [from, to].map(|station| &self.stations[station].name);
            misuse_at(at, format_args!("{} does not run from `{from}` to `{to}`", self.instrument));
        }
        to.checked_sub(1).unwrap_or(self.sections - 1)
    }

    fn item_ticks(&self, length: f64, at: Caller) -> Ticks {
        let ticks = (positive("an item's length", length, at) * self.ticks_per_unit).round();
        if ticks > (self.length * self.ticks_per_unit).round() {
            let (belt, whole) = (&self.instrument, self.length);
            misuse_at(
                at,
                format_args!("an item of length {length} is longer than {belt}, of {whole}"),
            );
        }
        (ticks as Ticks).max(1)
    }

    #[cold]
    fn refuse_no_length(&self, at: Caller) -> ! {
        let advice = "give the conveyor an `item_length`, or the request a `length`";
        misuse_at(at, format_args!("an item on {} has no length; {advice}", self.instrument))
    }
}

impl Instrumented for Conveyor {
    fn instrument(&self) -> &Instrument {
        &self.0.instrument
    }
}

impl fmt::Debug for Conveyor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.instrument.fmt(f)
    }
}
